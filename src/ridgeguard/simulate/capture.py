"""Placing a finger on one of four imaginary sensors."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.simulate.fields import blur, centred_grid, noise
from ridgeguard.simulate.materials import CASTS, LIVE, MATERIALS, contact
from ridgeguard.simulate.skin import SKIN_PPI, Skin, grow_skin


@dataclass(frozen=True)
class Optics:
    shape: tuple[int, int]
    ppi: int
    background: float
    ridge: float
    """Grey level under full contact."""
    vignette: float
    blur: float
    noise: float
    streaks: float = 0.0
    """Deviation of the offsets of the pixel rows."""


_OPTICS = {
    "SimA": Optics((256, 224), 500, background=255, ridge=25, vignette=0, blur=0.3, noise=1.5),
    "SimB": Optics((256, 224), 500, background=185, ridge=75, vignette=0.3, blur=0.9, noise=5),
    "SimC": Optics((240, 208), 500, 105, ridge=10, vignette=0.1, blur=0.5, noise=7, streaks=3),
    "SimD": Optics((320, 288), 750, background=232, ridge=115, vignette=0.05, blur=1.1, noise=2.5),
}
SENSORS = tuple(_OPTICS)


def check_sensor(sensor: str) -> None:
    if sensor not in SENSORS:
        raise SettingsError(f"no simulated sensor {sensor!r}, only {', '.join(SENSORS)}")


def render(
    sensor: str, material: str | None, subject: int, finger: int = 0, take: int = 0, seed: int = 0
) -> Pixels:
    """One capture of a live finger (`material` None) or of its cast."""
    check_sensor(sensor)
    if material is not None and material not in MATERIALS:
        raise SettingsError(f"no simulated material {material!r}, only {', '.join(MATERIALS)}")
    if min(seed, subject, finger, take) < 0:
        raise SettingsError("the simulator's seed, subject, finger and take can't be negative")
    optics = _OPTICS[sensor]
    scale = optics.ppi / SKIN_PPI
    skin = grow_skin(seed, subject, finger)
    kind = (None, *MATERIALS).index(material)
    rng = np.random.default_rng([seed, subject, finger, take, SENSORS.index(sensor), kind + 1])

    relief, pores = _place(rng, skin, optics.shape, scale)
    outline = _outline(rng, skin, optics.shape, scale)
    pressure = 0.09 * noise(rng, optics.shape, 40 * scale) - 0.6 * (1 - outline)
    pressure += skin.moisture + rng.uniform(-0.1, 0.1)
    surface = LIVE if material is None else CASTS[material]
    return _expose(rng, optics, outline * contact(rng, surface, relief, pores, pressure, scale))


def _place(rng: Generator, skin: Skin, shape: tuple[int, int], scale: float) -> list[Floats]:
    """The relief and pores of the skin, turned and shifted into the frame."""
    angle = math.radians(rng.uniform(-12, 12))
    cos, sin = math.cos(angle) / scale, math.sin(angle) / scale
    x, y = centred_grid(shape)
    right, down = rng.uniform(-10, 10, 2).astype(np.float32)
    x, y = x - right, y - down
    # Only the frame's corners can fall off the skin, and the finger doesn't touch there.
    height, width = skin.relief.shape
    across = np.clip(cos * x - sin * y + width / 2, 0, width - 1.001)
    along = np.clip(sin * x + cos * y + height / 2, 0, height - 1.001)
    left, top = np.floor(across), np.floor(along)
    across, along, corner = across - left, along - top, (top * width + left).astype(np.intp)

    def between_columns(flat: Floats) -> Floats:
        return np.asarray(flat.take(corner) * (1 - across) + flat[1:].take(corner) * across)

    return [
        np.asarray(between_columns(flat) * (1 - along) + between_columns(flat[width:]) * along)
        for flat in (skin.relief.ravel(), skin.pores.ravel())
    ]


def _outline(rng: Generator, skin: Skin, shape: tuple[int, int], scale: float) -> Floats:
    """1 inside the area that is pressed on the platen, fading to 0 outside."""
    x, y = centred_grid(shape)
    size = skin.size * scale * rng.uniform(0.95, 1.05)
    across = (x + rng.uniform(-6, 6)) / (92 * size)
    along = (y + rng.uniform(-6, 6)) / (114 * size)
    radius = np.abs(across) ** 2.4 + np.abs(along) ** 2.4 + 0.05 * noise(rng, shape, 30 * scale)
    return np.asarray(np.clip((1.1 - radius) * 4, 0, 1))


def _expose(rng: Generator, optics: Optics, touch: Floats) -> Pixels:
    contrast = (optics.background - optics.ridge) * rng.uniform(0.85, 1)
    grey = optics.background - contrast * blur(touch, optics.blur)
    x, y = centred_grid(optics.shape)
    grey *= 1 - optics.vignette * (x * x + y * y) / (x[0, 0] ** 2 + y[0, 0] ** 2)
    grey += optics.noise * rng.standard_normal(optics.shape, np.float32)
    grey += optics.streaks * rng.standard_normal(y.shape, np.float32)
    return np.clip(grey + 0.5, 0, 255).astype(np.uint8)

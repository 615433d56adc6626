"""Where a live finger, or a cast of it, touches the platen."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ridgeguard.fingerprint import Floats
from ridgeguard.simulate.fields import blur, noise


@dataclass(frozen=True)
class Surface:
    """Lengths are in pixels at 500 ppi."""

    pores: float = 0.0
    swelling: float = 0.0
    raggedness: float = 0.0
    grain: float = 0.0
    bubbles: int = 0
    smears: float = 0.0
    softness: float = 0.4


LIVE = Surface(pores=1.0, raggedness=0.07, grain=0.02)
CASTS = {
    "Ecoflex": Surface(swelling=0.25, raggedness=0.1, grain=0.03, bubbles=30, softness=0.8),
    "Gelatine": Surface(pores=0.1, swelling=0.3, raggedness=0.1, smears=0.7, softness=1.3),
    "Latex": Surface(swelling=-0.1, raggedness=0.45, grain=0.12, bubbles=4),
    "WoodGlue": Surface(pores=0.1, raggedness=0.28, grain=0.2, bubbles=12, smears=0.3),
}
MATERIALS = tuple(CASTS)
TESTING_ONLY = "WoodGlue"


def contact(
    rng: Generator, surface: Surface, relief: Floats, pores: Floats, pressure: Floats, scale: float
) -> Floats:
    """From 0 where nothing touches to 1 under a ridge, at `scale` times 500 ppi."""
    shape = relief.shape
    severity = rng.uniform(0.8, 1.2)
    height = relief + pressure + surface.swelling
    height += severity * surface.raggedness * noise(rng, shape, 2.5 * scale)
    if surface.smears:
        height += surface.smears * np.maximum(noise(rng, shape, 22 * scale) - 0.5, 0)
    touch = np.clip(0.5 + 1.3 * height, 0, 1) * (1 - surface.pores * pores)
    touch *= 1 - severity * surface.grain * np.abs(2 * noise(rng, shape, 1.4 * scale))
    for _ in range(surface.bubbles):
        centre = int(rng.integers(shape[1])), int(rng.integers(shape[0]))
        _draw_bubble(touch, *centre, radius=round(rng.uniform(3, 7) * scale))
    return blur(np.clip(touch, 0, 1).astype(np.float32), severity * surface.softness * scale)


def _draw_bubble(touch: np.ndarray, x: int, y: int, radius: int) -> None:
    """A hollow that doesn't touch, inside a rim of one pixel that does."""
    top, left = max(y - radius, 0), max(x - radius, 0)
    area = touch[top : y + radius + 1, left : x + radius + 1]
    down = np.abs(np.arange(area.shape[0]) + top - y)[:, None]
    across = np.abs(np.arange(area.shape[1]) + left - x)
    squared = down**2 + across**2
    area[squared <= radius**2] = 0.8
    area[squared + 2 * np.maximum(down, across) + 1 <= radius**2] = 0.05

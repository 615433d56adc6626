"""Changes to a training image that keep its label."""

import numpy as np
from numpy.random import Generator
from PIL import Image

from ridgeguard import plugins
from ridgeguard.fingerprint import Floats
from ridgeguard.formats import compress, wsq_available
from ridgeguard.plugins import ImageChange
from ridgeguard.synthetic.operations import (
    Field,
    blurred,
    envelopes,
    grid,
    smooth_noise,
    thinned,
    to_pixels,
)

_JPEG_SHARE, _WSQ_SHARE, _NOISE_SHARE = 0.09, 0.06, 0.1


def augmentation(name: str) -> ImageChange:
    """CutMix mixes labels too, so batches do it themselves."""
    built_in = {
        "none": _same,
        "cutmix": _same,
        "simple": rotated_and_zoomed,
        "texture": other_optics,
    }
    return plugins.load(name, built_in)


def other_skin(image: Floats, rng: Generator) -> Floats:
    """Wetter, drier, fainter or creased: 20 prints show few of the ways that skin can be."""
    low, high = envelopes(image)
    grey: Field = image
    top, chance = high.max(), rng.random()
    if chance < 0.45:
        grey = thinned(grey, rng) if chance < 0.25 else -thinned(-grey, rng)
    if rng.random() < 0.4:
        unevenness = (1 + 0.5 * smooth_noise(grey, rng, 8)).clip(0, 1.7)
        lift = rng.uniform(0, 0.5) * (top - low) * unevenness
        grey = grey + np.minimum((top - grey).clip(0), lift)
    for _ in range(rng.integers(1, 4) if rng.random() < 0.3 else 0):
        (y, x), angle = grid(grey.shape), rng.uniform(0, np.pi)
        away = (x - rng.choice(x)) * np.cos(angle) + (y - rng.choice(x)) * np.sin(angle)
        crease = np.exp(-np.minimum((away / rng.uniform(1, 3)) ** 2, 20)) * rng.uniform(0.6, 1)
        grey = grey + (high - grey).clip(0) * crease
    if rng.random() < 0.4:
        grey = top - (top - grey) * rng.uniform(0.4, 1)
    return grey.astype(np.float32)


def other_optics(image: Floats, rng: Generator) -> Floats:
    """Slight changes of focus and tone, and now and then compression or noise.

    Stronger ones hide the very faults that the heads must learn.
    """
    low, span = image.min(), np.ptp(image) + 1e-3
    unit = (image - low) / span
    if rng.random() < 0.3:
        unit = blurred(unit, rng.uniform(0.3, 0.5))
    grey = low + span * unit.clip(0, 1) ** float(np.exp(rng.uniform(-0.3, 0.3)))
    if (chance := rng.random()) < _WSQ_SHARE and wsq_available():
        grey = compress(to_pixels(grey), "wsq", 15)
    elif chance < _WSQ_SHARE + _JPEG_SHARE:
        grey = compress(to_pixels(grey), "jpeg", rng.uniform(70, 95))
    elif chance < _WSQ_SHARE + _JPEG_SHARE + _NOISE_SHARE:
        grey = grey + rng.standard_normal(grey.shape, np.float32) * rng.uniform(1, 5)
    return np.asarray(grey, np.float32)


def turned(image: Field, rng: Generator) -> Field:
    """One of the square's eight symmetries."""
    way = int(rng.integers(8))
    return (image.T if way & 4 else image)[:: 1 - (way & 2), :: 1 - 2 * (way & 1)]


def rotated_and_zoomed(image: Floats, rng: Generator) -> Floats:
    """The paper's simple augmentation."""
    side = len(image)
    zoom, angle = rng.uniform(1.1, 2) if rng.random() < 0.5 else 1, np.radians(rng.uniform(-25, 25))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / zoom
    margin = side // 4
    shift = margin + side / 2 - turn @ [side / 2, side / 2]
    picture = Image.fromarray(np.pad(image, margin, "symmetric"))
    matrix = np.c_[turn, shift].ravel().tolist()
    return np.array(
        picture.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    )


def cut_mix(image: Field, other: Field, rng: Generator) -> tuple[Field, float]:
    """Paste a random square of `other`, and return the share of the image that it covers."""
    side = len(image)
    half = round(side * np.sqrt(rng.random()) / 2)
    box = tuple(slice(max(0, at - half), at + half) for at in rng.integers(side, size=2))
    mixed = image.copy()
    mixed[box] = other[box]
    return mixed, mixed[box].size / mixed.size


def _same(image: Floats, _: Generator) -> Floats:
    return image

"""Changes to a training image that keep its label. Images are float grey levels."""

import cv2
import numpy as np
from numpy.random import Generator

from ridgeguard.fingerprint import Floats
from ridgeguard.formats import compress, wsq_available
from ridgeguard.preprocess.patches import windows
from ridgeguard.training.store import Prepared

_JPEG_SHARE, _WSQ_SHARE = 0.1, 0.12
_JITTER = 4  # half a mask cell
_MOST_ZOOM = 0.2  # as a natural logarithm


def draw_window(prepared: Prepared, side: int, rng: Generator, *, zoom: bool = False) -> Floats:
    """A random patch on the ridges, or for a region a random part of it."""
    if len(prepared.centres):
        centre = rng.choice(prepared.centres) + rng.uniform(-_JITTER, _JITTER, 2)
    else:
        centre = side / 2 + rng.random(2) * max(0, len(prepared.image) - side)
    zoomed = zoom and rng.random() < 0.5
    taken = round(side * np.exp(rng.uniform(-_MOST_ZOOM, _MOST_ZOOM))) if zoomed else side
    window = windows(prepared.image, centre[None], taken)[0]
    resized = cv2.resize(window, (side, side), interpolation=cv2.INTER_CUBIC) if zoomed else window
    return resized.astype(np.float32)


def turned(image: Floats, rng: Generator) -> Floats:
    """One of the square's eight symmetries."""
    image = np.rot90(image, int(rng.integers(4)))
    return np.ascontiguousarray(image[::-1] if rng.random() < 0.5 else image)


def through_other_optics(image: Floats, rng: Generator) -> Floats:
    """Random focus, tone and noise, so that the network can't lean on one sensor's."""
    low, span = image.min(), np.ptp(image) + 1e-3
    unit = (image - low) / span
    if rng.random() < 0.5:
        unit = blurred(unit, rng.uniform(0.3, 0.9))
    elif rng.random() < 0.4:
        unit = unit + rng.random() * (unit - blurred(unit, 1))
    unit = unit.clip(0, 1) ** float(np.exp(rng.uniform(-0.5, 0.5)))
    if rng.random() < 0.4:
        unit = (unit * rng.uniform(1, 1.5) - rng.uniform(0, 0.15)).clip(0, 1)
    if rng.random() < 0.5:
        unit = unit + rng.standard_normal(unit.shape, np.float32) * rng.uniform(0, 0.03)
    return np.asarray(low + unit * span, np.float32)


def maybe_compressed(image: Floats, rng: Generator) -> Floats:
    """Deployed systems compress, which removes the finest cues from both classes."""
    chance = rng.random()
    if chance >= _JPEG_SHARE + _WSQ_SHARE:
        return image
    pixels = image.round().clip(0, 255).astype(np.uint8)
    if chance < _WSQ_SHARE and wsq_available():
        return compress(pixels, "wsq", rng.uniform(8, 16)).astype(np.float32)
    return compress(pixels, "jpeg", rng.uniform(60, 95)).astype(np.float32)


def rotated_and_zoomed(image: Floats, rng: Generator) -> Floats:
    """The paper's simple augmentation."""
    side = len(image)
    zoom = rng.uniform(1.1, 2) if rng.random() < 0.5 else 1
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(-25, 25), zoom)
    moved = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(moved, np.float32)


def cut_mix(image: Floats, other: Floats, rng: Generator) -> tuple[Floats, float]:
    """Paste a random square of `other`, and return the share of the image that it covers."""
    side = len(image)
    half = round(side * np.sqrt(rng.random()) / 2)
    box = tuple(slice(max(0, at - half), at + half) for at in rng.integers(side, size=2))
    mixed = image.copy()
    mixed[box] = other[box]
    return mixed, mixed[box].size / mixed.size


def blurred(image: np.ndarray, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)

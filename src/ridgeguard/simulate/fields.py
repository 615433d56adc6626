"""Random and blurred fields that the stages of the simulator share."""

import cv2
import numpy as np
from numpy.random import Generator

from ridgeguard.fingerprint import Floats

Shape = tuple[int, ...]


def noise(rng: Generator, shape: Shape, grain: float = 1) -> Floats:
    """Noise of about unit deviation, with features about `grain` pixels wide."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def blur(field: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma))


def centred_grid(shape: Shape) -> tuple[Floats, Floats]:
    """A row of x and a column of y, measured from the middle."""
    height, width = shape
    x = np.arange(width, dtype=np.float32) - np.float32(width / 2)
    y = np.arange(height, dtype=np.float32) - np.float32(height / 2)
    return x[np.newaxis, :], y[:, np.newaxis]

"""Random and blurred fields that the stages of the simulator share."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from ridgeguard.fingerprint import Floats

Shape = tuple[int, ...]


def noise(rng: Generator, shape: Shape, grain: float = 1) -> Floats:
    """Noise of about unit deviation, with features about `grain` pixels wide."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    down, across = _stretcher(len(coarse), height), _stretcher(coarse.shape[1], width)
    return np.asarray(down @ coarse @ across.T)


def blur(field: Floats, sigma: float) -> Floats:
    """Gaussian, mirrored at the edges."""
    reach = round(4 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    kernel = (weights / weights.sum()).astype(np.float32)
    for _ in range(2):  # down the columns, which is the quick way, of the field and its transpose
        rows = np.abs(np.arange(-reach, len(field) + reach))
        mirrored = field[np.minimum(rows, 2 * (len(field) - 1) - rows)]
        field = np.einsum("yxk,k->yx", sliding_window_view(mirrored, len(kernel), 0), kernel).T
    return np.ascontiguousarray(field)


@lru_cache(maxsize=64)
def _stretcher(length: int, stretched: int) -> Floats:
    """The matrix of cubic interpolation. Pillow's softer kernel would change the grain."""
    places = (np.arange(stretched) + 0.5) * length / stretched - 0.5
    taps = np.floor(places).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(taps - places[:, None])
    weights = np.where(
        gap < 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    )
    matrix = np.zeros((stretched, length), np.float32)
    np.add.at(matrix, (np.arange(stretched)[:, None], taps.clip(0, length - 1)), weights)
    return matrix


def centred_grid(shape: Shape) -> tuple[Floats, Floats]:
    """A row of x and a column of y, measured from the middle."""
    height, width = shape
    x = np.arange(width, dtype=np.float32) - np.float32(width / 2)
    y = np.arange(height, dtype=np.float32) - np.float32(height / 2)
    return x[np.newaxis, :], y[:, np.newaxis]

"""Measures of skin that need no training, from what varies along the ridges.

A cast is rough and carries debris, so it touches the glass in its valleys too; skin doesn't. And
a live ridge is a chain of beads between pores, where a cast's is even, with a gap here and there.
"""

import math

import numpy as np

from ridgeguard.stages.filters import box, convolution, filtered, gaussian
from ridgeguard.stages.tensors import Tensor, concat, op, where

MEASURES = CLEAN_VALLEYS, EVEN_VALLEYS, BEADED_RIDGES = (
    "clean valleys",
    "even valleys",
    "beaded ridges",
)
INNER = slice(4, -4)  # where the filters have neighbours
FINE, COARSE = 0.7, 1.4  # sigmas of two sizes of detail
_STEP = 3.5  # pixels along a ridge
_VALLEYS_FROM, _RIDGES_FROM = 0.5, 0.2  # standard deviations from the mean grey


def skin_measures(patches: Tensor, side: int) -> Tensor:
    """As (count, 3), each higher for skin."""
    grey, x, y = ridge_flow(patches, side)
    along = _average_along_ridges(grey, x, y, side)
    rest = grey - along
    levels = filtered(along, gaussian(side, FINE)[INNER]).reshape(0, 1, -1)
    levels = levels / (levels.square().mean(2, keep=True) + 1e-3).sqrt()
    fine, coarse = (filtered(rest, gaussian(side, sigma)[INNER]) for sigma in (FINE, COARSE))
    valleys = op("Clip", levels - _VALLEYS_FROM, 1e-6, 1.0)
    ridges = op("Clip", -_RIDGES_FROM - levels, 1e-6, 1.0)
    bands = (rest[:, INNER, INNER] - fine, valleys), (fine - coarse, valleys), (coarse, ridges)
    return concat([skewness(*band) for band in bands], 1)


def skewness(detail: Tensor, weights: Tensor) -> Tensor:
    """As (count, 1), from squares of detail and their weights as (count, 1, pixels)."""
    detail, total = detail.reshape(0, 1, -1), weights.sum(2)
    squares = detail.square() * weights
    variance = squares.sum(2) / total + 0.01
    return (squares * detail).sum(2) / (total * variance * variance.sqrt())


def ridge_flow(patches: Tensor, side: int) -> tuple[Tensor, Tensor, Tensor]:
    """The patches less their local mean, and the x and y of the ridges' direction at half size."""
    grey = patches.float()
    grey = grey - filtered(grey, box(side, 17))
    half = (side + 1) // 2
    halving = convolution(side, *np.array([1, 4, 6, 4, 1]) / 16)[::2]
    smooth, slope = (convolution(half, *kernel) @ halving for kernel in ((3, 10, 3), (-1, 0, 1)))
    dx, dy = filtered(grey, smooth, slope), filtered(grey, slope, smooth)
    cosine, sine = (filtered(each, box(half, 9)) for each in (dx * dx - dy * dy, 2 * dx * dy))
    # From twice the angle across the ridges to the direction along them.
    cosine = cosine / (cosine.square() + sine.square() + 1e-6).sqrt()
    x, y = ((0.5 + sign * cosine).at_least(0).sqrt() for sign in (-0.5, 0.5))
    return grey, where(sine < 0, x, x * -1), y


def doubling(side: int) -> np.ndarray:
    return np.repeat(np.eye((side + 1) // 2), 2, axis=0)[:side]


def _average_along_ridges(grey: Tensor, x: Tensor, y: Tensor, side: int) -> Tensor:
    """Of each pixel and those a step ahead and behind, to the nearest half pixel.

    Fetching from an enlarged copy takes a third of the time that `GridSample` does.
    """
    rim = math.ceil(2 * _STEP)
    halves = np.arange(-rim, 2 * side - 1 + rim) / 2
    enlarged = filtered(
        grey, (1 - np.abs(halves[:, None] - np.arange(side))).clip(0).astype(np.float32)
    )
    steps = (y * (2 * _STEP)).round() * len(halves) + (x * (2 * _STEP)).round()
    steps = filtered(steps, doubling(side)).reshape(0, -1).to(np.int32)
    places = np.arange(len(halves) ** 2).reshape(len(halves), -1)[rim:-rim:2, rim:-rim:2].ravel()
    enlarged = enlarged.reshape(0, -1)
    ahead, behind = (
        op("GatherElements", enlarged, at, axis=1) for at in (places + steps, places - steps)
    )
    return (grey + (ahead + behind).reshape(0, side, side)) * (1 / 3)

"""Measures of skin that need no training: the shape of a band of detail, in valleys or ridges.

A cast is rough and carries debris, so it touches the glass in its valleys too; skin doesn't. And
a live ridge is a chain of beads between pores, where a cast's is even, with a gap here and there.
Shapes depend little on contrast, so live prints measure roughly alike on most sensors.
"""

import math
from itertools import product

import numpy as np

from ridgeguard.stages.filters import box, convolution, filtered, gaussian
from ridgeguard.stages.tensors import Tensor, concat, op, where

_STATISTICS = ("skewness", "evenness")
"""Dark specks lower the first, and bright ones raise it. Any sparse marks lower the second."""
_BANDS = ("fine roughness", "medium roughness", "coarse roughness", "fine detail", "medium detail")
"""Roughness is the part of the detail that varies along the ridges."""
MEASURES = tuple(
    f"{statistic} of {band} in {place}"
    for statistic, place, band in product(_STATISTICS, ("valleys", "ridges"), _BANDS)
)
CLEAN_VALLEYS = "skewness of fine roughness in valleys"
EVEN_VALLEYS = "skewness of medium roughness in valleys"
BEADED_RIDGES = "skewness of coarse roughness in ridges"

INNER = slice(4, -4)  # where the filters have neighbours
FINE, COARSE = 0.7, 1.4  # sigmas of two sizes of detail
_STEP = 3.5  # pixels along a ridge
_VALLEYS_FROM, _RIDGES_FROM = 0.5, 0.2  # standard deviations from the mean grey
_LEAST_VARIANCE = 0.01


def skin_measures(patches: Tensor, side: int) -> Tensor:
    """As (count, measures)."""
    grey, x, y = ridge_flow(patches, side)
    rest = grey - _average_along_ridges(grey, x, y, side)
    (rest, rest_fine, rest_coarse), (grey, fine, coarse) = (
        [each[:, INNER, INNER], *(filtered(each, gaussian(side, s)[INNER]) for s in (FINE, COARSE))]
        for each in (rest, grey)
    )
    levels = (fine - rest_fine).reshape(0, 1, -1)
    levels = levels * (1 / (levels.square().mean(2, keep=True) + 1e-3).sqrt())
    places = op("Clip", concat([levels - _VALLEYS_FROM, -_RIDGES_FROM - levels], 1), 1e-6, 1.0)
    bands = [rest - rest_fine, rest_fine - rest_coarse, rest_coarse, grey - fine, fine - coarse]
    shapes = shape_of(concat(bands, 1).reshape(0, len(bands), -1), places)
    return concat(shapes, 1).reshape(0, -1)


def shape_of(bands: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    """Skewness and evenness as (count, places, bands). Pixels are the last axis of both inputs."""
    # A column at a time is several times quicker than one narrow matrix.
    weights, bands = (places * (1 / places.sum(2, keep=True))).unsqueeze(3), bands.unsqueeze(1)
    squares = bands.square()
    size, variance, cube = (
        (power @ weights).squeeze(3) for power in (bands.abs(), squares, squares * bands)
    )
    variance = variance + _LEAST_VARIANCE
    deviation = variance.sqrt()
    return cube / (variance * deviation), size / deviation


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
    rim = 2 * math.ceil(_STEP)
    halves = np.arange(-rim, 2 * side + rim)[:, None] / 2
    rows = op("Pad", grey, [0, rim // 2, 0, 0, rim // 2 + 1, 0])
    rows = rows @ (1 - np.abs(halves - np.arange(side))).clip(0).T
    # Side by side, each row and its mean with the next lie in memory as the enlarged copy's do.
    enlarged = concat([rows[:, :-1], (rows[:, :-1] + rows[:, 1:]) * 0.5], 2).reshape(0, -1)
    steps = (y * (2 * _STEP)).round() * len(halves) + (x * (2 * _STEP)).round()
    steps = filtered(steps, doubling(side)).reshape(0, -1).to(np.int32)
    places = np.arange(len(halves) ** 2).reshape(len(halves), -1)[rim:-rim:2, rim:-rim:2].ravel()
    ahead, behind = (
        op("GatherElements", enlarged, at, axis=1) for at in (places + steps, places - steps)
    )
    return (grey + (ahead + behind).reshape(0, side, side)) * (1 / 3)

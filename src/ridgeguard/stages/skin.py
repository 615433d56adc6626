"""Measures of skin that need no training, from what varies along the ridges.

A cast is rough and carries debris, so it touches the glass in its valleys too; skin doesn't. And
a live ridge is a chain of beads between pores, where a cast's is even, with a gap here and there.
"""

from collections.abc import Sequence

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
    along, rest = split_along_ridges(patches, side, [_STEP])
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


def split_along_ridges(patches: Tensor, side: int, steps: Sequence[float]) -> tuple[Tensor, Tensor]:
    """The patches averaged over three points along the ridges for each step, and the rest."""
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
    # One row of x, y, x, y for each row of pixels: operators are slow on a last axis of 2.
    doubling = np.repeat(np.eye(half), 2, axis=0)[:side]
    as_x, as_y = (np.kron(doubling, np.eye(2)[:, [axis]]) * 2 / (side - 1) for axis in (0, 1))
    direction = doubling @ (where(sine < 0, x, x * -1) @ as_x.T + y @ as_y.T)
    grid = np.dstack(np.meshgrid(*[np.linspace(-1, 1, side)] * 2)).reshape(side, -1)
    along = grey.unsqueeze(1)
    for step in steps:
        ahead, behind = (
            op(
                "GridSample",
                along,
                places.reshape(0, side, side, 2),
                align_corners=1,
            )
            for places in (direction * step + grid, direction * -step + grid)
        )
        along = (along + ahead + behind) / 3
    return along.squeeze(1), grey - along.squeeze(1)

"""Choosing places inside the mask, and cutting patches there at the working resolution."""

import numpy as np

from ridgeguard.stages.filters import pooled, resampler, to_pixels
from ridgeguard.stages.segmentation import Segmentation
from ridgeguard.stages.tensors import Tensor, branch, concat, loop, op

WORKING_PPI = 500
_CELLS_UNDER_A_PATCH = 9
_NEARLY_BEST_COVER = 0.95


def candidate_centres(segmentation: Segmentation) -> Tensor:
    """As (2, count): y and x of each cell where a patch is about as full of ridges as any."""
    cover = pooled("Average", segmentation.mask, _CELLS_UNDER_A_PATCH, count_include_pad=1)
    cover = cover.squeeze(0, 1)
    cells = op("NonZero", cover >= _NEARLY_BEST_COVER * cover.max(), dtype=np.int64)
    return (cells.float() + 0.5) * segmentation.cell.unsqueeze(1)


def spread(candidates: Tensor, count: Tensor | int) -> Tensor:
    """As (count, 2): the middle one, then each time the one farthest from those taken.

    Distance from the middle counts against a centre, since the rim of a print touches lightly.
    """

    def distances(point: Tensor) -> Tensor:
        return (np.ones(2) @ (candidates - point).square()).sqrt()

    handicap = -0.5 * distances(candidates.mean(1, keep=True))

    def take(_: Tensor, index: Tensor, nearest: Tensor) -> tuple[bool, list[Tensor]]:
        centre = candidates.take(index, 1)
        nearest = nearest.at_most(distances(centre.unsqueeze(1)))
        return True, [(nearest + handicap).argmax(), nearest, centre]

    return loop(count, take, [handicap.argmax(), np.inf])[-1]


def corners(pixels: Tensor, centres: Tensor, side: Tensor | int) -> Tensor:
    """The top and left of the window at each centre, moved inside the image."""
    half = side.float() / 2 if isinstance(side, Tensor) else side / 2
    return (centres - half).long().at_most(pixels.shape - side).at_least(0)


def windows(pixels: Tensor, corners: Tensor, side: Tensor | int) -> Tensor:
    """Squares of the sensor's own pixels. An image that is too small for one is extended."""
    missing = (side - pixels.shape).at_least(0)

    def window(turn: Tensor) -> tuple[bool, list[Tensor]]:
        return True, [op("Slice", pixels, corners[turn], corners[turn] + side)]

    squares = loop(corners.shape[0], window)[0]
    pads = concat([[0] * 4, missing])
    return branch(
        missing.max() > 0, lambda: [op("Pad", squares, pads, mode="edge")], lambda: [squares]
    )[0]


def native_side(side: int, ppi: Tensor) -> Tensor:
    return (ppi * (side / WORKING_PPI)).round().long()


def cut(pixels: Tensor, centres: Tensor, side: int, ppi: Tensor) -> Tensor:
    """One patch for each centre. Cutting comes first, as rescaling a whole print is slow."""
    taken = native_side(side, ppi)
    squares = windows(pixels, corners(pixels, centres, taken), taken)

    def rescaled() -> list[Tensor]:
        matrix = resampler(taken, side)
        return [to_pixels(matrix @ (squares.float() @ matrix.transpose(1, 0)))]

    def halved() -> list[Tensor]:
        """The same for 1000 ppi, in a quarter of the time."""
        return [to_pixels(pooled("Average", squares.float().unsqueeze(1), 2, 2).squeeze(1))]

    return branch(
        taken.equals(side),
        lambda: [squares],
        lambda: branch(taken.equals(2 * side), halved, rescaled),
    )[0]

"""Image filters that the stages share. On small squares a matrix product is the quickest."""

from functools import cache

import numpy as np

from ridgeguard.fingerprint import Floats
from ridgeguard.stages.tensors import Tensor, arange, constant, op, where


def pooled(kind: str, images: Tensor, side: int, step: int = 1, **how: int) -> Tensor:
    """The `Average` or `Max` around each pixel of (count, channels, height, width) images."""
    pads = [(side - step) // 2] * 4
    return op(f"{kind}Pool", images, kernel_shape=[side] * 2, strides=[step] * 2, pads=pads, **how)


def dilated(mask: Tensor, side: int) -> Tensor:
    return pooled("Max", mask, side)


def eroded(mask: Tensor, side: int) -> Tensor:
    return 1 - pooled("Max", 1 - mask, side)


def span(present: Tensor) -> tuple[Tensor, Tensor]:
    """The start and stop of the ones among zeros; everything if there are none."""
    return present.argmax(), present.shape[0] - present[-1 : -(2**31) : -1].argmax()


def bounds(mask: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The top, bottom, left and right of a (1, 1, height, width) mask."""
    return *span(mask.max(0, 1, 3)), *span(mask.max(0, 1, 2))


def histogram(pixels: Tensor) -> Tensor:
    levels = pixels.reshape(-1).long()
    ones = op("Expand", 1.0, levels.shape)
    return op("ScatterElements", np.zeros(256, np.float32), levels, ones, reduction="add")


def resampler(length: Tensor, wanted: int) -> Tensor:
    """The (wanted, length) matrix that shrinks by area, and stretches linearly."""
    step = length.float() / wanted
    middles, reach = step * (np.arange(wanted)[:, None] + 0.5), step.at_least(1) / 2
    starts = arange(length).float()
    shares = ((starts + 1).at_most(middles + reach) - starts.at_least(middles - reach)).at_least(0)
    return shares / shares.sum(1, keep=True)


def to_pixels(grey: Tensor) -> Tensor:
    return (grey + 0.5).to(np.uint8)


def with_dark_ridges(pixels: Tensor, bright_ridges: Tensor) -> Tensor:
    return op("BitwiseXor", pixels, where(bright_ridges, 255, 0).to(np.uint8))


def filtered(squares: Tensor, down: np.ndarray, across: np.ndarray | None = None) -> Tensor:
    """A separable filter, from the matrix for each direction."""
    return constant(down) @ (squares @ (down if across is None else across).T)


def convolved(squares: Tensor, side: int, kernels: np.ndarray, step: int) -> Tensor:
    """Several small filters at every `step` pixels, as (count, filters, rows, columns)."""
    known = squares.reshape(-1, 1, side, side)  # the runtime then picks a quicker kernel
    return op("Conv", known, kernels, strides=[step] * 2)


@cache
def convolution(side: int, *kernel: float) -> Floats:
    """The matrix of a centred kernel, mirrored at the edges."""
    taps = np.abs(np.arange(side)[:, None] + np.arange(len(kernel)) - len(kernel) // 2)
    matrix = np.zeros((side, side), np.float32)
    np.add.at(matrix, (np.arange(side)[:, None], np.minimum(taps, 2 * side - 2 - taps)), kernel)
    return matrix


def box(side: int, width: int) -> Floats:
    return convolution(side, *[1 / width] * width)


def gaussian(side: int, sigma: float) -> Floats:
    weights = np.exp(-0.5 * (np.arange(-round(4 * sigma), round(4 * sigma) + 1) / sigma) ** 2)
    return convolution(side, *(weights / weights.sum()))

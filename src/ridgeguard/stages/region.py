"""The paper's region of interest: the box around what is darker than Otsu's threshold."""

import numpy as np

from ridgeguard.stages import filters
from ridgeguard.stages.tensors import Tensor, op, stack

_HISTOGRAM_STEP = 3


def region_box(pixels: Tensor) -> Tensor:
    """Top, bottom, left and right."""
    # A binomial blur of 5x5. A convolution would be padded to 16 channels, and take longer.
    blurred = op("Pad", pixels.float(), [2] * 4, mode="reflect")
    for _ in range(4):
        blurred = blurred[1:] + blurred[:-1]
        blurred = blurred[:, 1:] + blurred[:, :-1]
    blurred = (blurred * (1 / 256)).unsqueeze(0, 1)
    counts = filters.histogram(blurred[:, :, ::_HISTOGRAM_STEP, ::_HISTOGRAM_STEP] + 0.5)
    shares = counts / counts.sum()
    below, moment = op("CumSum", shares, 0), op("CumSum", shares * np.arange(256), 0)
    between = (moment[-1] * below - moment).square() / (below * (1 - below)).at_least(1e-6)
    # Opening with 3x3 drops specks: a pixel stays if the brightest around it is dark.
    core = filters.pooled("Max", blurred, 3) < between.argmax().float() + 0.5
    top, bottom, left, right = filters.bounds(core.float())
    return stack([(top - 1).at_least(0), bottom + 1, (left - 1).at_least(0), right + 1])


def region(pixels: Tensor, box: Tensor, side: int) -> Tensor:
    """As one image of (1, side, side)."""
    part = pixels[box[0] : box[1], box[2] : box[3]].float()
    down, across = (filters.resampler(part.shape[axis], side) for axis in (0, 1))
    return filters.to_pixels(down @ part @ across.transpose(1, 0)).unsqueeze(0)

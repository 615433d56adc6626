"""The frame: the image as the sensor gave it, without a border that was added later."""

from dataclasses import dataclass

import numpy as np

from ridgeguard.codes import Code
from ridgeguard.formats import MAX_IMAGE_PIXELS
from ridgeguard.stages.filters import span
from ridgeguard.stages.refusals import first_of
from ridgeguard.stages.tensors import Tensor, branch, stack

_SHORTEST_SIDE = 32
_BLACK = 4  # grey levels


@dataclass(frozen=True)
class Frame:
    pixels: Tensor
    """Blank, if the image's size is refused: later stages then needn't fear it."""
    corner: Tensor
    """Its top and left in the image."""
    sizes: Tensor
    """Height and width, with and without the border."""
    refusal: Tensor


def frame(image: Tensor) -> Frame:
    too_small = image.shape.min() < _SHORTEST_SIDE
    too_large = image.shape[0] * image.shape[1] > MAX_IMAGE_PIXELS
    blank = np.zeros((_SHORTEST_SIDE,) * 2, np.uint8), [0, 0]
    pixels, corner = branch(too_small | too_large, lambda: blank, lambda: _without_border(image))
    refusal = first_of((too_small, Code.TOO_SMALL), (too_large, Code.TOO_LARGE))
    return Frame(pixels, corner, stack([image.shape, pixels.shape]), refusal)


def _without_border(image: Tensor) -> list[Tensor]:
    def trimmed() -> list[Tensor]:
        top, bottom = span((image.max(1).float() > _BLACK).float())
        left, right = span((image.max(0).float() > _BLACK).float())
        top, left = top.at_most(bottom - _SHORTEST_SIDE), left.at_most(right - _SHORTEST_SIDE)
        top, left = top.at_least(0), left.at_least(0)
        bottom, right = bottom.at_least(_SHORTEST_SIDE), right.at_least(_SHORTEST_SIDE)
        return [image[top:bottom, left:right], stack([top, left])]

    darkest_corner = image.take([0, -1], 0).take([0, -1], 1).float().min()
    return branch(darkest_corner <= _BLACK, trimmed, lambda: [image, [0, 0]])

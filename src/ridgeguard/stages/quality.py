"""Whether a print can bear a verdict: on any sensor, and then on its own."""

from ridgeguard.codes import Code
from ridgeguard.stages.filters import bounds, dilated, pooled
from ridgeguard.stages.refusals import first_of
from ridgeguard.stages.segmentation import CELL_MM, Segmentation
from ridgeguard.stages.tensors import Tensor, arange, branch, loop, op, stack

_SMALLEST_FRAME_MM2 = 30
_LONGEST_FINGER_MM = 52  # the longest box for one finger on a ten-print card
_FINGERTIP_MM2, _TWO_FINGERS_MM = 70, 26
_LEAST_RIDGES_MM2, _LEAST_RIDGES_FOR_LIVE_MM2 = 8, 20
# Noise reaches 0.1 and blurred noise 0.25; poor spoofs go down to 0.14 and live prints to 0.24.
_LEAST_COHERENCE, _LEAST_COHERENCE_FOR_LIVE, _STRIPES = 0.13, 0.25, 0.97
_EDGES = 0.25  # real prints stay under 0.2
_FAINT_SHARE = 0.36  # of the sensor's usual contrast
LEAST_SHARE_OF_AREA, AMPLE_SHARE_OF_AREA = 0.15, 0.7  # of its usual area


def unusable(segmentation: Segmentation) -> Tensor:
    """Why the image can't be scored at all."""
    rows, columns = (segmentation.mask.shape[axis].float() for axis in (2, 3))
    coherence = segmentation.coherence
    return first_of(
        (rows * columns * CELL_MM**2 < _SMALLEST_FRAME_MM2, Code.TOO_SMALL),
        (segmentation.area_mm2 < _LEAST_RIDGES_MM2, Code.NO_FINGER),
        (_shows_several_fingers(segmentation), Code.SEVERAL_FINGERS),
        ((segmentation.slope > _EDGES) | (coherence >= _STRIPES), Code.NO_FINGER),
        (coherence <= _LEAST_COHERENCE, Code.UNCLEAR),
    )


def too_little(area_mm2: Tensor) -> Tensor:
    return area_mm2 < _LEAST_RIDGES_FOR_LIVE_MM2


def too_faint(contrast: Tensor, usual_contrast: Tensor) -> Tensor:
    """As the last user's residue would be."""
    return contrast < _FAINT_SHARE * usual_contrast


def too_unclear(coherence: Tensor) -> Tensor:
    return coherence < _LEAST_COHERENCE_FOR_LIVE


def _shows_several_fingers(segmentation: Segmentation) -> Tensor:
    def by_parts() -> list[Tensor]:
        first = _main_part(segmentation.mask)
        second = _main_part(segmentation.mask - first)
        is_long = _length_mm(bounds(first)) > _LONGEST_FINGER_MM
        return [is_long | (first.sum().at_most(second.sum()) * CELL_MM**2 >= _FINGERTIP_MM2)]

    is_wide = _length_mm(segmentation.bounds) >= _TWO_FINGERS_MM
    return branch(is_wide & (segmentation.area_mm2 > 0), by_parts, lambda: [False])[0]


def _length_mm(box: tuple[Tensor, Tensor, Tensor, Tensor]) -> Tensor:
    top, bottom, left, right = box
    return stack([bottom - top, right - left]).max().float() * CELL_MM


def _main_part(mask: Tensor) -> Tensor:
    """The connected part around the cell that lies deepest inside the mask."""
    depth = pooled("Average", pooled("Average", mask, 9), 9) * mask
    cells = arange(mask.reshape(-1).shape[0])
    seed = op("Reshape", cells.equals(depth.reshape(-1).argmax()).float(), mask.shape) * mask

    def grow(_: Tensor, part: Tensor) -> tuple[Tensor, list[Tensor]]:
        grown = part
        for _step in range(4):
            grown = dilated(grown, 3) * mask
        return grown.sum() > part.sum(), [grown]

    return loop(mask.shape.sum(), grow, [seed])[0]

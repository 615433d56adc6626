"""Where an image has ridges, whatever its background and polarity."""

from dataclasses import dataclass

from ridgeguard.stages.filters import bounds, dilated, eroded, pooled
from ridgeguard.stages.tensors import Tensor, op

_REDUCED_PPI = 250  # ridges are still resolved, at a sixteenth of a 1000 ppi image's pixels
_CELL = 4  # reduced pixels a side of one mask cell
CELLS_PER_INCH = _REDUCED_PPI / _CELL
CELL_MM = 25.4 / CELLS_PER_INCH
_FAINTEST_RIDGES = 1.5  # grey levels
_SHARE_OF_STRONGEST = 0.3
_FEWEST_CELLS_AROUND = 50


@dataclass(frozen=True)
class Segmentation:
    mask: Tensor
    """1 for each cell that holds ridge texture, as (1, 1, rows, columns)."""
    bounds: tuple[Tensor, Tensor, Tensor, Tensor]
    """The mask's top, bottom, left and right, in cells."""
    cell: Tensor
    """Height and width of a cell in the image's own pixels."""
    area_mm2: Tensor
    surround: Tensor
    """How many grey levels brighter than the print its background is; 0 if it has none."""
    coherence: Tensor
    """How parallel the texture inside the mask runs: near 0 for noise, near 1 for stripes."""
    slope: Tensor
    """How far its gradients all point one way: near 0 for ridges, near 1 for an edge."""


def segment(pixels: Tensor, ppi: Tensor) -> Segmentation:
    """Mask the cells whose contrast at ridge spacing is strong for this image."""
    size = pixels.shape.float()
    cells = (size / ppi * CELLS_PER_INCH).round().at_least(1)
    reduced = op("Resize", pixels, None, None, cells.long() * _CELL, mode="linear")
    reduced = reduced.float().unsqueeze(0, 1)
    detail = (reduced - pooled("Average", reduced, 5)).abs()
    contrast = pooled("Average", pooled("Average", detail, _CELL, _CELL), 3)
    strongest = pooled("Average", contrast, 5).max()
    mask = (contrast > (_SHARE_OF_STRONGEST * strongest).at_least(_FAINTEST_RIDGES)).float()
    # Closing fills smudges and creases; opening drops the lines that frames and padding leave.
    mask = dilated(eroded(dilated(mask, 3), 7), 5)
    top, bottom, left, right = box = bounds(mask)
    inside = reduced[:, :, top * _CELL : bottom * _CELL, left * _CELL : right * _CELL]
    flow = _flow(inside, mask[:, :, top:bottom, left:right])
    area = mask.sum()
    levels = pooled("Average", reduced, _CELL, _CELL)
    above = (levels - (levels * mask).sum() / area.at_least(1)) * (1 - mask)
    surround = above.sum() / (1 - mask).sum().at_least(_FEWEST_CELLS_AROUND)
    return Segmentation(mask, box, size / cells, area * CELL_MM**2, surround, *flow)


def _flow(reduced: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    # Scharr's gradients. A convolution would be padded to 16 channels, and take longer.
    # Every other row gives nearly the same means, in half the time.
    padded = op("Pad", reduced, [0, 0, 1, 1] * 2, mode="reflect")
    above, level, below = (padded[:, :, row : row - 3 : 2] for row in range(3))
    smooth, dy = above + below + 10 / 3 * level, below - above
    dx = smooth[:, :, :, 2:] - smooth[:, :, :, :-2]
    dy = dy[:, :, :, 2:] + dy[:, :, :, :-2] + 10 / 3 * dy[:, :, :, 1:-1]
    cell = [_CELL // 2, _CELL]
    xx, yy, xy, x, y = (
        pooled("Average", op("AveragePool", product, kernel_shape=cell, strides=cell), 5)
        for product in (dx * dx, dy * dy, dx * dy, dx, dy)
    )
    energy, weights = xx + yy + 1e-3, mask / mask.sum().at_least(1)
    coherence = ((xx - yy).square() + 4 * xy.square()).sqrt() / energy
    slope = ((x.square() + y.square()) / energy).sqrt()
    return (coherence * weights).sum(), (slope * weights).sum()

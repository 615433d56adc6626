"""Find where an image has ridges, whatever its background."""

from dataclasses import dataclass

import cv2
import numpy as np

from ridgeguard.fingerprint import Floats, Pixels

_REDUCED_PPI = 250  # ridges are still resolved, at a sixteenth of a 1000 ppi image's pixels
_CELL = 4  # reduced pixels a side of one mask cell
CELLS_PER_INCH = _REDUCED_PPI / _CELL
CELL_MM = 25.4 / CELLS_PER_INCH
_FAINTEST_RIDGES = 1.5  # grey levels
_SHARE_OF_STRONGEST = 0.3


@dataclass(frozen=True)
class Segmentation:
    mask: Pixels
    """1 for each cell that holds ridge texture."""
    cell: tuple[float, float]
    """Width and height of a cell in the image's own pixels."""
    coherence: float
    """How parallel the texture inside the mask runs: near 0 for noise, near 1 for stripes."""
    slope: float
    """How far its gradients all point one way: near 0 for ridges, near 1 for an edge."""

    @property
    def area_mm2(self) -> float:
        return cv2.countNonZero(self.mask) * CELL_MM**2


def segment(pixels: Pixels, ppi: float) -> Segmentation:
    """Mask the cells whose contrast at ridge spacing is strong for this image."""
    height, width = pixels.shape
    columns = max(1, round(width / ppi * CELLS_PER_INCH))
    rows = max(1, round(height / ppi * CELLS_PER_INCH))
    reduced = cv2.resize(pixels, (columns * _CELL, rows * _CELL), interpolation=cv2.INTER_LINEAR)

    def per_cell(values: np.ndarray) -> Floats:
        cells = cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)
        return cells.astype(np.float32, copy=False)

    contrast = cv2.blur(per_cell(cv2.absdiff(reduced, cv2.blur(reduced, (5, 5)))), (3, 3))
    level = max(_FAINTEST_RIDGES, _SHARE_OF_STRONGEST * float(cv2.blur(contrast, (5, 5)).max()))
    mask = (contrast > level).astype(np.uint8)
    # Closing fills smudges and creases; opening drops the lines that frames and padding leave.
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    mask = cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).astype(np.uint8)
    return Segmentation(mask, (width / columns, height / rows), *_flow(reduced, mask))


def _flow(reduced: np.ndarray, mask: Pixels) -> tuple[float, float]:
    x, y, columns, rows = cv2.boundingRect(mask)
    if not columns:
        return 0.0, 0.0
    box = reduced[y * _CELL : (y + rows) * _CELL, x * _CELL : (x + columns) * _CELL]
    dx, dy = cv2.Scharr(box, cv2.CV_32F, 1, 0), cv2.Scharr(box, cv2.CV_32F, 0, 1)
    xx, yy, xy, mean_x, mean_y = (
        cv2.blur(cv2.resize(product, (columns, rows), interpolation=cv2.INTER_AREA), (5, 5))
        for product in (dx * dx, dy * dy, dx * dy, dx, dy)
    )
    energy, inside = xx + yy + 1e-3, mask[y : y + rows, x : x + columns]
    coherence = cv2.magnitude(xx - yy, 2 * xy) / energy
    slope = cv2.magnitude(mean_x, mean_y) / np.sqrt(energy)
    return float(cv2.mean(coherence, inside)[0]), float(cv2.mean(slope, inside)[0])

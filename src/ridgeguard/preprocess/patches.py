"""Choose square patches inside the mask and cut them at the working resolution."""

import cv2
import numpy as np

from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.preprocess.segment import CELLS_PER_INCH, Segmentation

WORKING_PPI = 500
_NEARLY_BEST_COVER = 0.95


def candidate_centres(found: Segmentation, side: int) -> Floats:
    """The x and y, in pixels, of each cell where a patch is about as full of ridges as any."""
    cells = round(side / WORKING_PPI * CELLS_PER_INCH) | 1
    cover = cv2.boxFilter(
        found.mask, cv2.CV_32F, (cells, cells), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    rows, columns = np.nonzero(cover >= _NEARLY_BEST_COVER * cover.max())
    centres = np.empty((len(rows), 2), np.float32)
    centres[:, 0], centres[:, 1] = (columns + 0.5) * found.cell[0], (rows + 0.5) * found.cell[1]
    return centres


def spread(centres: Floats, count: int) -> Floats:
    """The middle one, then each time the one farthest from those taken.

    Distance from the middle counts against a centre, since the rim of a print touches lightly.
    """
    points = centres.view(np.complex64)[:, 0]
    from_middle = np.abs(points - points.mean())
    taken = [int(from_middle.argmin())]
    nearest = np.full(len(points), np.inf, np.float32)
    handicap = 0.5 * from_middle
    for _ in range(count - 1):
        np.minimum(nearest, np.abs(points - points[taken[-1]]), out=nearest)
        taken.append(int((nearest - handicap).argmax()))
    return centres[taken]


def windows(pixels: Pixels, centres: Floats, side: int) -> list[Pixels]:
    """Views of `side` pixels, moved inside the image, which is mirrored if it is smaller."""
    if min(pixels.shape) < side:
        pixels = np.pad(pixels, [(0, max(0, side - length)) for length in pixels.shape], "reflect")
    return [pixels[y : y + side, x : x + side] for x, y in corners(pixels.shape, centres, side)]


def corners(shape: tuple[int, ...], centres: Floats, side: int) -> list[tuple[int, int]]:
    """The left and top of the window at each centre."""
    right, bottom = max(0, shape[1] - side), max(0, shape[0] - side)
    return [
        (min(max(int(x - side / 2), 0), right), min(max(int(y - side / 2), 0), bottom))
        for x, y in centres.tolist()
    ]


def native_side(side: int, ppi: float) -> int:
    return max(1, round(side * ppi / WORKING_PPI))


def cut(pixels: Pixels, centres: Floats, side: int, ppi: float = WORKING_PPI) -> Pixels:
    """One patch for each centre. Cutting comes first, as rescaling a whole print is slow."""
    return np.stack(
        [resize(window, side, side) for window in windows(pixels, centres, native_side(side, ppi))]
    )


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape == (height, width):
        return pixels
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height), interpolation=method).astype(np.uint8, copy=False)

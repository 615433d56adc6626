"""How free of dark specks the valleys between ridges are.

A cast is rough and carries debris, so it touches the glass in its valleys too. Skin doesn't.
"""

from functools import cache

import cv2
import numpy as np

from ridgeguard.fingerprint import Floats, Pixels

_STEPS = (1.4, 4.2)  # two three-point averages make one of nine points along a ridge
_VALLEY_SHARE = 0.2
_SEAM = 4  # pixels that a neighbouring patch reaches
_FINE, _COARSE = 0.7, 1.4  # sigmas of the two sizes of speck


def valley_cleanness(patches: Pixels) -> Floats:
    """For each patch, the skewness of what varies along its valleys: negative for dark specks."""
    count, side, _ = patches.shape
    # One tall image costs a fraction of the calls that separate ones do.
    grey = patches.reshape(-1, side).astype(np.float32)
    grey -= cv2.blur(grey, (17, 17))
    along = _average_along_ridges(grey)
    rest = grey - along
    fine, coarse = (cv2.GaussianBlur(rest, (0, 0), sigma) for sigma in (_FINE, _COARSE))

    def inner(image: np.ndarray) -> np.ndarray:
        stack = image.reshape(count, side, side)
        return stack[:, _SEAM:-_SEAM, _SEAM:-_SEAM].reshape(count, -1)

    levels = inner(along)
    area = round(_VALLEY_SHARE * levels.shape[1])
    valleys = np.argpartition(levels, -area, axis=1)[:, -area:]
    total = np.zeros(count, np.float32)
    for band in (rest - fine, fine - coarse):
        values = np.take_along_axis(inner(band), valleys, axis=1)
        squares = values * values
        total += np.vecdot(squares, values) / area / (squares.mean(axis=1) + 0.01) ** 1.5
    return total


def _average_along_ridges(grey: np.ndarray) -> np.ndarray:
    height, width = grey.shape
    half = cv2.pyrDown(grey)
    dx, dy = cv2.Scharr(half, -1, 1, 0), cv2.Scharr(half, -1, 0, 1)
    across = cv2.phase(cv2.blur(dx * dx - dy * dy, (9, 9)), cv2.blur(2 * dx * dy, (9, 9))) / 2
    direction = cv2.merge([-np.sin(across), np.cos(across)])
    direction = cv2.resize(direction, (width, height), interpolation=cv2.INTER_NEAREST)
    grid = _grid(height, width)
    for step in _STEPS:
        ahead, behind = (
            cv2.remap(
                grey,
                cv2.scaleAdd(direction, signed, grid),
                None,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for signed in (step, -step)
        )
        grey = (grey + ahead + behind) / 3
    return grey


@cache
def _grid(height: int, width: int) -> Floats:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)

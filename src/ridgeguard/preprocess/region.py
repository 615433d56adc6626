"""The paper's region of interest."""

import cv2
import numpy as np

from ridgeguard.fingerprint import Pixels
from ridgeguard.preprocess.patches import resize

_SPECK = np.ones((3, 3), np.uint8)


def region_box(pixels: Pixels) -> tuple[int, int, int, int]:
    """Left, top, width and height of what is darker than Otsu's threshold."""
    blurred = cv2.GaussianBlur(pixels, (5, 5), 0)
    _, dark = cv2.threshold(blurred, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    left, top, width, height = cv2.boundingRect(cv2.morphologyEx(dark, cv2.MORPH_OPEN, _SPECK))
    return (left, top, width, height) if width else (0, 0, pixels.shape[1], pixels.shape[0])


def region(pixels: Pixels, side: int) -> Pixels:
    left, top, width, height = region_box(pixels)
    return resize(pixels[top : top + height, left : left + width], side, side)

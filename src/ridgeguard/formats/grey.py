"""Samples of any depth and colour, reduced to the same 8-bit grey."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats.frame import Frame

SENSOR_DEPTHS = (8, 10, 12, 14, 16)


def array_frame(array: NDArray[Any]) -> Frame:
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise ImageError(
            f"an array of shape {array.shape} is not an image: "
            "give (height, width) or (height, width, channels) with 1 to 4 channels"
        )
    return Frame(array.shape[1], array.shape[0], lambda: to_grey(np.asarray(array)))


def to_grey(samples: NDArray[Any]) -> Pixels:
    """Reduce grey or RGB samples. Alpha is dropped: compositing can erase the ridges."""
    if samples.ndim == 3:
        samples = samples[..., :3] if samples.shape[2] >= 3 else samples[..., 0]
    pixels = _to_8_bits(samples)
    if pixels.ndim == 3:
        from PIL import Image

        return np.asarray(Image.fromarray(pixels).convert("L"))
    return np.ascontiguousarray(pixels)


def from_stated_range(samples: NDArray[Any], white: int) -> Pixels:
    """Reduce samples whose container states their largest possible value."""
    if samples.max() > white:
        raise ImageError(f"the image is damaged: it has values above its stated maximum, {white}")
    if white in (255, 65535):  # 16 bits is also how 10 and 12 get stored
        return to_grey(samples.astype(np.min_scalar_type(white), copy=False))
    levels = np.arange(white + 1)
    table = levels * 256 // (white + 1) if white > 255 else np.rint(levels * 255 / white)
    return to_grey(table.astype(np.uint8)[samples])


def _to_8_bits(samples: NDArray[Any]) -> Pixels:
    if samples.dtype == np.uint8:
        return samples
    kind = samples.dtype.kind
    if kind == "b":
        return np.where(samples, np.uint8(255), np.uint8(0))
    if kind not in "uif":
        raise ImageError(f"pixels must be real numbers, not {samples.dtype.name}")
    darkest, brightest = float(samples.min()), float(samples.max())
    if not np.isfinite([darkest, brightest]).all():
        raise ImageError("the image has NaN or infinite values")
    if darkest < 0 or brightest > 65535:
        raise ImageError("pixel values must lie in 0 to 1, 0 to 255 or 0 to 65535")
    if kind == "f":
        # The margin allows for rounding in the caller's own arithmetic.
        scale = 255 if brightest < 1.001 else 1
        samples = np.rint(samples * np.float32(scale))
        brightest = round(brightest * scale)
    if brightest <= 255 and (kind == "f" or samples.itemsize == 8):  # no sensor's own types
        return samples.astype(np.uint8)
    wide = samples.astype(np.uint16, copy=False)
    return (wide >> (_depth(wide) - 8)).astype(np.uint8)


def _depth(samples: NDArray[np.uint16]) -> int:
    """How many of the 16 bits the sensor uses."""
    present = np.zeros(2**16, bool)
    present[samples] = True
    levels = np.flatnonzero(present)
    fitting = [depth for depth in SENSOR_DEPTHS if levels[-1] < 2**depth]
    # The brightest value alone would take a dark print for a shallower one.
    return next((depth for depth in fitting[::-1] if _is_widened(levels, depth)), fitting[0])


def _is_widened(levels: NDArray[np.intp], depth: int) -> bool:
    """Whether these are 8-bit levels, brought to `depth` bits in one of the usual ways."""
    narrow = levels >> (depth - 8)
    shifted = narrow << (depth - 8)
    scaled = narrow * (2**depth - 1) / 255
    ways = (shifted, shifted | narrow >> (16 - depth), np.rint(scaled), np.floor(scaled))
    return any(np.array_equal(levels, way) for way in ways)

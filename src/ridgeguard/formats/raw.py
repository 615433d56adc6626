"""Uncompressed samples: headerless files and the payloads of biometric records."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgeguard.errors import ImageError, SettingsError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import from_stated_range, to_grey
from ridgeguard.formats.limits import check_size


def headerless_frame(data: bytes, width: int, height: int) -> Frame:
    check_size(width, height)
    count = width * height
    if len(data) == count:
        return raw_frame(data, width, height, 8)
    if len(data) == (count + 1) // 2 and _is_two_pixels_a_byte(data):
        return raw_frame(data, width, height, 4, packed=True)
    if len(data) != 2 * count:
        raise ImageError(
            f"a raw {width}x{height} image has {count:,} bytes at 8 bits a pixel, twice that at 16 "
            f"and half at 4, but the file's {len(data):,} bytes are none of these"
        )
    return Frame(width, height, lambda: _decode_either_byte_order(data, width, height))


def raw_frame(data: bytes, width: int, height: int, depth: int, *, packed: bool = False) -> Frame:
    """Big-endian samples, each in whole bytes unless `packed`."""
    if not 1 <= depth <= 16:
        raise ImageError(f"a depth of {depth} bits is not supported: prints have 1 to 16")
    size = 1 if depth <= 8 else 2
    stored_bits = depth if packed else 8 * size
    expected = (width * height * stored_bits + 7) // 8
    if len(data) != expected:
        raise ImageError(
            f"the image is cut short or damaged: {width}x{height} at {depth} bits takes "
            f"{expected:,} bytes, not {len(data):,}"
        )

    def decode() -> Pixels:
        if stored_bits % 8:
            samples = _unpack_bits(data, width * height, depth)
        else:
            samples = np.frombuffer(data, f">u{size}")
        return from_stated_range(samples.reshape(height, width), 2**depth - 1)

    return Frame(width, height, decode)


def _is_two_pixels_a_byte(data: bytes) -> bool:
    """Half of an 8-bit image has the same length, but a byte's halves are no neighbours there."""
    high, low = np.divmod(np.frombuffer(data, np.uint8).astype(np.int16), 16)
    next_door, two_apart = np.abs(high - low).sum(), np.abs(np.diff(high)).sum()
    return bool(0.1 * two_apart <= next_door <= 1.5 * two_apart)


def _unpack_bits(data: bytes, count: int, depth: int) -> NDArray[Any]:
    # Eight samples fill a whole number of bytes, so each of the eight is one strided column.
    groups = (count + 7) // 8
    padded = data.ljust(groups * depth + 4, b"\0")
    samples = np.empty((groups, 8), np.uint16)
    for column in range(8):
        byte, bit = divmod(column * depth, 8)
        words = np.ndarray((groups,), ">u4", padded, byte, (depth,))
        samples[:, column] = words >> (32 - bit - depth) & (2**depth - 1)
    return samples.ravel()[:count]


def _decode_either_byte_order(data: bytes, width: int, height: int) -> Pixels:
    """Nothing states the byte order, but the wrong one overflows 12 bits or looks like noise."""
    readings = (np.frombuffer(data, f"{order}u2").reshape(height, width) for order in "<>")
    return to_grey(min(readings, key=_implausibility))


def _implausibility(samples: NDArray[Any]) -> tuple[bool, float, int]:
    brightest = int(samples.max())
    return brightest >= 2**12, _roughness(samples), brightest


def _roughness(samples: NDArray[Any]) -> float:
    """The mean step between neighbours, against the spread, over a few hundred rows."""
    values = samples[:: max(1, len(samples) // 256)].astype(np.float64).ravel()
    spread = values.std()
    return float(np.abs(np.diff(values)).mean() / spread) if spread else 0.0


def parse_size(text: str | None) -> tuple[int, int] | None:
    """Read `WIDTHxHEIGHT`."""
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX,]\s*([1-9]\d{0,5})\s*", text)):
        raise SettingsError(f"a raw size is written like 320x480, not {text!r}")
    return int(found[1]), int(found[2])

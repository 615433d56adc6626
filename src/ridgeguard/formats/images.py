"""Image formats told by their first bytes, alone or inside a biometric record."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ridgeguard.errors import ImageError
from ridgeguard.formats import bmp, jpeg, png, pnm, wsq
from ridgeguard.formats.frame import Frame


class Format(NamedTuple):
    signature: bytes
    """Long enough that the first pixels of a headerless image don't match by chance."""
    frames: Callable[[bytes], Iterator[Frame]]


def _tiff_frames(data: bytes) -> Iterator[Frame]:
    from ridgeguard.formats import tiff  # Pillow's TIFF plugin is slow to import

    return tiff.frames(data)


IMAGE_FORMATS = (
    Format(rb"\x89PNG", png.frames),
    Format(rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", bmp.frames),
    Format(rb"II[*+]\0|MM\0[*+]", _tiff_frames),
    Format(rb"\xff\xd8\xff[\xc0-\xef\xfe]", jpeg.frames),
    Format(rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", jpeg.frames_2000),
    Format(rb"P[2356]\s+[#\d]", pnm.frames),
    Format(rb"P[14]\s+[#\d]", pnm.bitmap_frames),
    Format(rb"\xff\xa0\xff[\xa2-\xa8]", wsq.frames),
)


def find_frames(data: bytes, formats: tuple[Format, ...]) -> Iterator[Frame] | None:
    for signature, frames in formats:
        if re.match(signature, data, re.DOTALL):
            return frames(data)
    return None


def embedded_frame(data: bytes, width: int, height: int) -> Frame:
    """The compressed image in a record. Its content decides: writers mix up the codes."""
    found = list(islice(find_frames(data, IMAGE_FORMATS) or (), 2))
    if len(found) != 1:
        raise ImageError("the record's image is damaged, or is not WSQ, JPEG, JPEG 2000 or PNG")
    frame = found[0]
    if (frame.width, frame.height) != (width, height):
        raise ImageError(
            f"the record is damaged: it states {width}x{height}, "
            f"but its image is {frame.width}x{frame.height}"
        )
    return frame

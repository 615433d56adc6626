"""From any source to prints: tell the format by content, check the limits, then decode."""

import math
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ridgeguard.errors import ImageError
from ridgeguard.files import StrPath
from ridgeguard.fingerprint import Fingerprint
from ridgeguard.formats import ansi_nist, base64_text, iso, limits, pillow
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import array_frame
from ridgeguard.formats.held import HELD
from ridgeguard.formats.images import IMAGE_FORMATS, Format, find_frames
from ridgeguard.formats.raw import headerless_frame

if TYPE_CHECKING:
    from PIL.Image import Image

type Source = StrPath | bytes | NDArray[Any] | Image | Fingerprint
_LONGEST_PATH = 4096


def _refusal(what: str) -> Callable[[bytes], Iterator[Frame]]:
    def refuse(_: bytes) -> Iterator[Frame]:
        raise ImageError(f"this is {what}")

    return refuse


FORMATS = (
    *IMAGE_FORMATS,
    Format(rb"FIR\0", iso.frames),
    Format(rb"1\.0{0,8}1:\d", ansi_nist.frames),
    Format(rb"FMR\0", _refusal("a minutiae template (ISO/IEC 19794-2 or ANSI 378), not an image")),
    Format(rb"FAC\0|IIR\0", _refusal("a face or iris record (ISO/IEC 19794), not a fingerprint")),
)


def read(source: Source, *, raw_size: tuple[int, int] | None = None) -> list[Fingerprint]:
    """Every print in a file, its bytes, an array or a PIL image: at least one, in file order.

    `raw_size` is the width and height of headerless 8- or 16-bit samples, and counts only when
    the content is no known format. Raises `ImageError`, with a message that leaves out the path.
    """
    # Copied, so the pixels are writable and outlive a scanner buffer that the caller reuses.
    return [replace(each, pixels=each.pixels.copy()) for each in borrow(source, raw_size)]


def borrow(source: Source, raw_size: tuple[int, int] | None = None) -> list[Fingerprint]:
    """As `read`, but the pixels may be read-only, or the caller's own."""
    if isinstance(source, Path):
        source = HELD.get(source, source)
    frames: list[Frame] = []
    for frame in _frames(source, raw_size):
        frames.append(frame)
        limits.check_size(frame.width, frame.height)
        limits.check_totals(len(frames), sum(each.width * each.height for each in frames))
    if not frames:
        raise ImageError("the file holds no finger image")
    return [Fingerprint(frame.decode(), frame.ppi, frame.position) for frame in frames]


def _frames(source: Source, raw_size: tuple[int, int] | None) -> Iterable[Frame]:
    if isinstance(source, str | os.PathLike):
        return _file_frames(load_bytes(source), raw_size)
    if isinstance(source, bytes | bytearray | memoryview):
        return _file_frames(bytes(source), raw_size)
    if isinstance(source, np.ndarray):
        return [array_frame(source)]
    if isinstance(source, Fingerprint):
        return [array_frame(source.pixels)._replace(ppi=source.ppi, position=source.position)]
    from PIL.Image import Image

    if isinstance(source, Image):
        return [pillow.image_frame(source)]
    raise ImageError(
        f"can't read a print from a value of type {type(source).__name__}: "
        "give a path, bytes, a NumPy array or a PIL image"
    )


def _file_frames(data: bytes, raw_size: tuple[int, int] | None) -> Iterable[Frame]:
    if not data:
        raise ImageError("the file is empty")
    limits.check_bytes(len(data))
    if (frames := find_frames(data, FORMATS)) is not None:
        return frames
    decoded = base64_text.decode(data)
    if decoded and (frames := find_frames(decoded, FORMATS)) is not None:
        return frames
    if raw_size:
        if decoded and len(decoded) / math.prod(raw_size) in (0.5, 1, 2):
            data = decoded
        return [headerless_frame(data, *raw_size)]
    raise ImageError(
        ("the file is base64 text, but what it holds is " if decoded else "")
        + "not a known image format (PNG, BMP, TIFF, JPEG, JPEG 2000, PGM, WSQ, ISO/IEC 19794-4 or "
        "ANSI/NIST-ITL); for a headerless raw image, state its width and height"
    )


def load_bytes(source: StrPath) -> bytes:
    if isinstance(source, str) and len(source) > _LONGEST_PATH:
        raise ImageError("this text is too long for a path: give base64 or a data URI as bytes")
    try:
        path = Path(os.fsdecode(source))
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ImageError("this is a folder, not a file")
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise ImageError("this is a pipe, socket or device, not a regular file")
        limits.check_bytes(status.st_size)
        with path.open("rb") as file:
            return file.read(status.st_size)
    except OSError as error:
        raise ImageError(f"can't read the file: {str(error.strerror).lower()}") from error
    except ValueError as error:
        raise ImageError("can't read the file: its name is not a valid path") from error

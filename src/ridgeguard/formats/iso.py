"""ISO/IEC 19794-4 finger image records, editions 2005 and 2011, and ANSI INCITS 381."""

from collections.abc import Iterator

from ridgeguard.errors import ImageError
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame, stated_ppi
from ridgeguard.formats.images import embedded_frame
from ridgeguard.formats.raw import raw_frame

NAME = "ISO/IEC 19794-4 record"
RAW, PACKED = 0, 1


def frames(data: bytes) -> Iterator[Frame]:
    record = Cursor(data, NAME)
    (version,) = record.unpack("4x4s")
    if version == b"010\0":
        return _frames_2005(record)
    if version == b"020\0":
        return _frames_2011(record)
    raise ImageError(f"the {NAME} has an unknown version: 010 (2005) and 020 (2011) are read")


def _frames_2005(record: Cursor) -> Iterator[Frame]:
    length = record.number(6)
    if length > len(record.data):
        raise record.cut_short()
    # ANSI INCITS 381 has the same magic and 4 bytes more, a product's id. So where ISO has the
    # first view's length, it still has the depth, which reads as a length of many megabytes.
    if int.from_bytes(record.data[32:36]) > len(record.data):
        record.take(4)
    fingers, unit, scale, depth, compression = record.unpack("4xBB4xH2xBB2x")
    # The header counts fingers, each with any number of views: only the bytes say how many.
    views = 0
    while views < fingers or record.has_more():
        view = _next_block(record)
        position, width, height = view.unpack("B4xHHx")
        frame = _image(view.take(view.remaining), width, height, depth, compression)
        yield frame._replace(ppi=stated_ppi(scale, unit) or frame.ppi, position=position)
        views += 1


def _frames_2011(record: Cursor) -> Iterator[Frame]:
    length, count, certified = record.unpack("IHBx")
    if length > len(record.data):
        raise record.cut_short()
    for _ in range(count):
        view = _next_block(record)
        view.take(14)  # capture time and device
        view.take(5 * view.number(1))  # quality blocks
        if certified:
            view.take(3 * view.number(1))
        position, unit, scale, depth, compression, width, height = view.unpack("BxB4xH2xBBxHH")
        frame = _image(view.take(view.number(4)), width, height, depth, compression)
        yield frame._replace(ppi=stated_ppi(scale, unit) or frame.ppi, position=position)
    if record.has_more():
        raise record.damaged(f"it holds more than the {count} images that it states")


def _next_block(record: Cursor) -> Cursor:
    return Cursor(record.take(record.number(4) - 4), NAME)


def _image(data: bytes, width: int, height: int, depth: int, compression: int) -> Frame:
    if compression in (RAW, PACKED):
        return raw_frame(data, width, height, depth, packed=compression == PACKED)
    return embedded_frame(data, width, height)

"""The structure of a WSQ file, checked before the C decoder sees it."""

import re
from collections.abc import Iterator
from functools import partial

from ridgeguard.formats import wsq_process
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame, stated_ppi

END, FRAME, BLOCK, TRANSFORM, QUANTISATION, HUFFMAN, RESTART, COMMENT = range(0xFFA1, 0xFFA9)
MAX_SEGMENTS = 1000

_MARKER = re.compile(rb"\xff[^\0]")
_PPI = re.compile(rb"\nPPI (\d{1,5})\b")


def frames(data: bytes) -> Iterator[Frame]:
    file = Cursor(data, "WSQ image")
    segments = list(_segments(file))
    markers = [marker for marker, _ in segments]
    if markers.count(FRAME) != 1 or not {TRANSFORM, QUANTISATION, HUFFMAN, BLOCK} <= set(markers):
        raise file.damaged("a table or header is missing")
    height, width = Cursor(segments[markers.index(FRAME)][1], file.name).unpack("4xHH")
    ppi = _PPI.search(b"".join(body for marker, body in segments if marker == COMMENT))
    # Comments are left out, so that free text never reaches the decoder's C parser.
    kept = (marker.to_bytes(2) + body for marker, body in segments if marker != COMMENT)
    decode = partial(wsq_process.run, b"".join((data[:2], *kept, END.to_bytes(2))), width, height)
    yield Frame(width, height, decode, stated_ppi(int(ppi[1])) if ppi else None)


def _segments(file: Cursor) -> Iterator[tuple[int, bytes]]:
    """Each marker with all that follows it, from its length on."""
    file.take(2)
    for _ in range(MAX_SEGMENTS):
        marker = file.number(2)
        if marker == END:
            return
        if not FRAME <= marker <= COMMENT:
            raise file.damaged("it has an unknown marker")
        start = file.offset
        file.take(file.number(2) - 2)
        if marker == BLOCK:
            if not (following := _MARKER.search(file.data, file.offset)):
                raise file.cut_short()
            file.offset = following.start()
        yield marker, file.data[start : file.offset]
    raise file.damaged("it has too many segments")

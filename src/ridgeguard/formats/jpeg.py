"""JPEG and JPEG 2000, refused when part of the picture is missing."""

import re
from collections.abc import Iterator
from io import BytesIO

import numpy as np

from ridgeguard.errors import ImageError, LimitError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.limits import MAX_IMAGE_PIXELS, check_size

END = b"\xff\xd9"
LOSSLESS, HUFFMAN, SCAN = 0xC3, 0xC4, 0xDA
FILL_GREY = 128
CODESTREAM, TILE_2000 = b"\xff\x4f\xff\x51", b"\xff\x90\0\x0a"
MAX_SEGMENTS = 1000
MAX_TILES_2000 = 4096

_MARKER = re.compile(rb"\xff([^\0\xff])")


def frames(data: bytes) -> Iterator[Frame]:
    from PIL.JpegImagePlugin import JpegImageFile

    segments = _segments(Cursor(data, "JPEG image"))
    is_lossless = LOSSLESS in dict(segments)
    if is_lossless:
        # NIST's encoder marks its tables as AC ones, though lossless JPEG has only the DC kind.
        mended = bytearray(data)
        for marker, body in segments:
            if marker == HUFFMAN:
                mended[body] &= 0x0F
        data = bytes(mended)

    def decode() -> Pixels:
        pixels = pillow.decode(JpegImageFile(BytesIO(data)))
        # If a cut file was given an end marker, libjpeg makes up the rest. Bytes put before
        # that marker change the picture only if the decoder was still wanting some.
        if pixels[-1, -1] == FILL_GREY or is_lossless or header.info.get("progressive"):
            body, _, rest = data.rpartition(END)
            with pillow.explained("JPEG"):
                extended = JpegImageFile(BytesIO(body + b"\x55" * 256 + END + rest))
            if not np.array_equal(pixels, pillow.decode(extended)):
                raise ImageError("the JPEG image is cut short")
        return pixels

    with pillow.explained("lossless JPEG" if is_lossless else "JPEG"):
        header = JpegImageFile(BytesIO(data))
    yield Frame(header.width, header.height, decode)


def _segments(file: Cursor) -> list[tuple[int, int]]:
    """Each marker up to the first scan, and where its body starts. An end must follow them."""
    file.take(2)
    found: list[tuple[int, int]] = []
    while len(found) < MAX_SEGMENTS and (marker := _MARKER.search(file.data, file.offset)):
        file.offset = marker.end()
        file.take(max(file.number(2) - 2, 1))
        found.append((marker[1][0], marker.end() + 2))
        if marker[1][0] == SCAN and file.data.find(END, file.offset) >= 0:
            return found
    raise file.cut_short()


def frames_2000(data: bytes) -> Iterator[Frame]:
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    file = Cursor(data, "JPEG 2000 image")
    if not data.rfind(END) > data.rfind(TILE_2000) > data.find(CODESTREAM) >= 0:
        raise file.cut_short()
    file.take(data.find(CODESTREAM))
    # The decoder allocates by the codestream's size, whatever the boxes around it say.
    right, bottom, left, top, wide, high, channels, precision = file.unpack("8x6I8xHB")
    width, height = right - left, bottom - top
    check_size(width, height)
    # It holds every channel as 32-bit numbers, and sets up every tile before it reads one.
    tiles = -(-width // max(wide, 1)) * -(-height // max(high, 1))
    if width * height * channels > MAX_IMAGE_PIXELS or tiles > MAX_TILES_2000:
        raise LimitError(
            f"the JPEG 2000 image is past the limit of {MAX_IMAGE_PIXELS:,} values in all its "
            f"channels, or of {MAX_TILES_2000:,} tiles"
        )
    if channels > 1 and precision >= 8:  # the field holds the depth less one
        raise ImageError(
            "JPEG 2000 with several channels of more than 8 bits is not supported: "
            "save the print as grey, or as PNG"
        )
    with pillow.explained("JPEG 2000"):
        if Jpeg2KImageFile(BytesIO(data)).size != (width, height):
            raise file.damaged("it states two different sizes")
    yield Frame(width, height, lambda: pillow.decode(Jpeg2KImageFile(BytesIO(data))))

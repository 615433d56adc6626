"""JPEG and JPEG 2000, refused when part of the picture is missing."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.limits import check_size

END = b"\xff\xd9"
FILL_GREY = 128
CODESTREAM, TILE_2000 = b"\xff\x4f\xff\x51", b"\xff\x90\0\x0a"


def frames(data: bytes) -> Iterator[Frame]:
    from PIL.JpegImagePlugin import JpegImageFile

    def decode() -> Pixels:
        pixels = pillow.decode(image)
        # If a cut file was given an end marker, libjpeg paints the rest grey. Bytes put before
        # that marker change the picture only if the decoder was still wanting some.
        if pixels[-1, -1] == FILL_GREY or image.info.get("progressive"):
            body, _, rest = data.rpartition(END)
            with pillow.explained("JPEG"):
                extended = JpegImageFile(pillow.StrictFile(body + b"\x55" * 256 + END + rest))
            if not np.array_equal(pixels, pillow.decode(extended)):
                raise ImageError("the JPEG image is cut short")
        return pixels

    with pillow.explained("JPEG"):
        image = JpegImageFile(pillow.StrictFile(data))
    yield Frame(image.width, image.height, decode)


def frames_2000(data: bytes) -> Iterator[Frame]:
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    file = Cursor(data, "JPEG 2000 image")
    if not data.rfind(END) > data.rfind(TILE_2000) > data.find(CODESTREAM) >= 0:
        raise file.cut_short()
    file.take(data.find(CODESTREAM))
    # The decoder allocates by the codestream's size, whatever the boxes around it say.
    right, bottom, left, top, channels, precision = file.unpack("8x4I16xHB")
    check_size(right - left, bottom - top)

    def decode() -> Pixels:
        pixels = pillow.decode(image)
        deep_colour = channels > 1 and precision >= 8  # the field holds the depth less one
        return pillow.decode_deep_colour(data, "JPEG 2000") if deep_colour else pixels

    with pillow.explained("JPEG 2000"):
        image = Jpeg2KImageFile(BytesIO(data))
    if image.size != (right - left, bottom - top):
        raise file.damaged("it states two different sizes")
    yield Frame(image.width, image.height, decode)

"""BMP, which most scanners' kits write."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame

OS2_HEADER = 12
RUN_LENGTHS = (1, 2)


def frames(data: bytes) -> Iterator[Frame]:
    from PIL.BmpImagePlugin import BmpImageFile

    with pillow.explained("BMP"):
        image = BmpImageFile(BytesIO(data))
    width, height = image.size
    offset, header = (int.from_bytes(data[at : at + 4], "little") for at in (10, 14))
    bits = data[24 if header == OS2_HEADER else 28]
    stride = (width * bits + 31) // 32 * 4
    is_rows = image.info["compression"] not in RUN_LENGTHS
    if is_rows and offset + stride * (height - 1) + (width * bits + 7) // 8 > len(data):
        raise Cursor(data, "BMP image").cut_short()
    # Some writers leave the palette out of the offset, which Pillow makes up for.
    is_plain = (
        is_rows and image.mode == "L" and bits == 8 and offset > 14 + header > 14 + OS2_HEADER
    )

    def decode() -> Pixels:
        if not is_plain:
            return pillow.decode(BmpImageFile(BytesIO(data)))
        # Plain grey rows need none of Pillow's three copies. A negative height puts the top first.
        rows = np.ndarray((height, width), np.uint8, data, offset, (stride, 1))
        return rows if data[25] == 0xFF else rows[::-1]

    yield Frame(width, height, decode)

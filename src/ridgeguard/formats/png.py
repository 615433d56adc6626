"""PNG. Its chunks are read here and only its rows by Pillow, whose plugin checks too little."""

import zlib
from collections.abc import Iterator

import numpy as np

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import to_grey

MAX_CHUNKS = 100_000
GREY, RGB, PALETTE, GREY_ALPHA, RGB_ALPHA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGB_ALPHA: 4}
# Pillow's mode and raw mode, by colour type and depth. It has no 16-bit colour, and would keep only
# the high bytes, which leaves 12-bit data black: there a second raw mode gives the low ones.
MODES = {
    (GREY, 1): ("1", "1"),
    (GREY, 2): ("L", "L;2"),
    (GREY, 4): ("L", "L;4"),
    (GREY, 8): ("L", "L"),
    (GREY, 16): ("I;16", "I;16B"),
    (RGB, 8): ("RGB", "RGB"),
    (RGB, 16): ("RGB", "RGB;16B", "RGB;16L"),
    **{(PALETTE, depth): ("P", f"P;{depth}") for depth in (1, 2, 4)},
    (PALETTE, 8): ("P", "P"),
    (GREY_ALPHA, 8): ("LA", "LA"),
    (GREY_ALPHA, 16): ("RGBA", "RGBA"),  # its four bytes, as they are
    (RGB_ALPHA, 8): ("RGBA", "RGBA"),
    (RGB_ALPHA, 16): ("RGBA", "RGBA;16B", "RGBA;16L"),
}


def frames(data: bytes) -> Iterator[Frame]:
    file = Cursor(data, "PNG image")
    chunks = _chunks(file)
    if b"acTL" in chunks:
        raise ImageError("an animated PNG is not a print: save each frame as its own file")
    if len(chunks.get(b"IHDR", ())) != 1 or b"IDAT" not in chunks:
        raise file.damaged("its header or its pixels are missing")
    header = Cursor(chunks[b"IHDR"][0], file.name)
    width, height, depth, colour, interlaced = header.unpack("IIBB2xB")
    if (colour, depth) not in MODES or (colour == PALETTE and b"PLTE" not in chunks):
        raise file.damaged("its colours are of no known kind")
    mode, *raw_modes = MODES[colour, depth]

    def decode() -> Pixels:
        from PIL import Image

        rows = b"".join(chunks[b"IDAT"])
        with pillow.explained("PNG"):
            image, *low_bytes = (
                Image.frombytes(mode, (width, height), rows, "zip", raw_mode, interlaced)
                for raw_mode in raw_modes
            )
            # Rows that Pillow doesn't reach stay zero, and it doesn't always say so.
            ends = (image.crop((0, y, width, y + 1)) for y in (height - 1, max(height - 2, 0)))
            if not all(any(row.tobytes()) for row in ends):
                size = height * (1 + (width * depth * CHANNELS[colour] + 7) // 8)
                if len(zlib.decompressobj().decompress(rows, size)) < size:
                    raise file.cut_short()
            if colour == PALETTE:
                image.putpalette(chunks[b"PLTE"][0])
            if (colour, depth) == (GREY_ALPHA, 16):
                return to_grey(np.asarray(image).view(">u2"))
            if low_bytes:
                return to_grey(np.asarray(image).astype(np.uint16) << 8 | np.asarray(low_bytes[0]))
            return pillow.decode(image)

    yield Frame(width, height, decode)


def _chunks(file: Cursor) -> dict[bytes, list[bytes]]:
    chunks: dict[bytes, list[bytes]] = {}
    file.take(8)
    for _ in range(MAX_CHUNKS):
        length, kind = file.unpack("I4s")
        body = file.take(length)
        if file.number(4) != zlib.crc32(body, zlib.crc32(kind)):
            raise file.damaged("a checksum is wrong")
        chunks.setdefault(kind, []).append(body)
        if kind == b"IEND":
            return chunks
    raise file.damaged("it has too many chunks")

"""PNG, with the checks that Pillow leaves out."""

import zlib
from collections.abc import Iterator

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame

MAX_CHUNKS = 100_000
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type


def frames(data: bytes) -> Iterator[Frame]:
    file = Cursor(data, "PNG image")
    chunks = _chunks(file)
    if b"acTL" in chunks:
        raise ImageError("an animated PNG is not a print: save each frame as its own file")
    if len(chunks.get(b"IHDR", ())) != 1 or b"IDAT" not in chunks:
        raise file.damaged("its header or its pixels are missing")
    width, height, depth, colour = Cursor(chunks[b"IHDR"][0], file.name).unpack("IIBB")

    def decode() -> Pixels:
        from PIL.PngImagePlugin import PngImageFile

        with pillow.explained("PNG"):
            image = PngImageFile(pillow.StrictFile(data))
            image.decodermaxblock = len(data)
            pixels = pillow.decode(image)
            # Rows that Pillow doesn't reach stay zero, and it doesn't always say so.
            if not any(image.crop((0, height - 1, width, height)).tobytes()):
                size = height * (1 + (width * depth * CHANNELS[colour] + 7) // 8)
                if len(zlib.decompressobj().decompress(b"".join(chunks[b"IDAT"]), size)) < size:
                    raise file.cut_short()
        return pillow.decode_deep_colour(data, "PNG") if depth == 16 and colour else pixels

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

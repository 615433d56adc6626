"""TIFF: one print a page."""

import struct
from collections.abc import Iterator, Mapping
from functools import partial
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from ridgeguard.errors import ImageError, LimitError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import to_grey
from ridgeguard.formats.limits import MAX_PRINTS, check_size
from ridgeguard.formats.pillow import WHITE_IS_ZERO

THUMBNAIL = UNCOMPRESSED = BLACK_IS_ZERO = 1
RGB = SEPARATE_PLANES = DIFFERENCES = 2
MAX_PAGES = 4 * MAX_PRINTS  # thumbnails included

Tags = Mapping[int, Any]


class _WholeReads(BytesIO):
    """On a cut directory Pillow only warns, which would hide the pages after it."""

    def read(self, size: int | None = -1, /) -> bytes:
        if len(data := super().read(size)) < (size or 0):
            raise ImageError("the TIFF image is cut short")
        return data


def frames(data: bytes) -> Iterator[Frame]:
    with pillow.explained("TIFF"):
        for page, tags in enumerate(_directories(data)):
            check_size(tags.get(Tag.TileWidth, 1), tags.get(Tag.TileLength, 1))
            if not tags.get(Tag.NewSubfileType, 0) & THUMBNAIL:
                width, height = int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength])
                yield Frame(width, height, partial(_decode, data, page, tags))


def _directories(data: bytes) -> Iterator[Tags]:
    file = _WholeReads(data)
    header = file.read(16 if b"+" in data[2:4] else 8)  # BigTIFF's is longer
    offset, seen = ImageFileDirectory_v2(header).next, set()
    while offset and offset not in seen:
        seen.add(offset)
        if len(seen) > MAX_PAGES:
            raise LimitError(f"the file holds more than the limit of {MAX_PAGES} pages")
        file.seek(offset)
        tags = ImageFileDirectory_v2(header)
        tags.load(file)
        yield tags
        offset = tags.next


def _decode(data: bytes, page: int, tags: Tags) -> Pixels:
    with pillow.explained("TIFF"):
        _check_whole(data, tags)
        is_deep = set(tags.get(Tag.BitsPerSample, ())) == {16}
        if is_deep and tags.get(Tag.PhotometricInterpretation) in (WHITE_IS_ZERO, RGB):
            return _decode_as_grey(data, tags)
        image = TiffImageFile(BytesIO(data))
        image.seek(page)
        return pillow.decode(image)


def _piece_tags(tags: Tags) -> tuple[Tag, Tag]:
    """Those that say where the page's strips or tiles start, and how long they are."""
    if Tag.StripOffsets in tags:
        return Tag.StripOffsets, Tag.StripByteCounts
    return Tag.TileOffsets, Tag.TileByteCounts


def _planes(tags: Tags) -> int:
    is_separate = tags.get(Tag.PlanarConfiguration) == SEPARATE_PLANES
    return int(tags.get(Tag.SamplesPerPixel, 1)) if is_separate else 1


def _check_whole(data: bytes, tags: Tags) -> None:
    width, height, planes = tags[Tag.ImageWidth], tags[Tag.ImageLength], _planes(tags)
    starts, lengths = (tags.get(tag, ()) for tag in _piece_tags(tags))
    wide = tags.get(Tag.TileWidth, width)
    high = tags.get(Tag.TileLength, tags.get(Tag.RowsPerStrip, height))
    pieces = ceil(width / wide) * ceil(height / high)
    if len(starts) < pieces * planes:
        raise ImageError("the TIFF image is damaged: some of its strips are missing")
    if tags.get(Tag.Compression, UNCOMPRESSED) == UNCOMPRESSED:
        # Writers get these lengths wrong, or leave them out, and Pillow goes by the size instead.
        bits = tags.get(Tag.BitsPerSample, (1,))[0] * tags.get(Tag.SamplesPerPixel, 1) // planes
        last = high if Tag.TileLength in tags else (height - 1) % high + 1
        lengths = [rows * ceil(wide * bits / 8) for rows in [high] * (pieces - 1) + [last]] * planes
    if any(start + length > len(data) for start, length in zip(starts, lengths, strict=False)):
        raise ImageError("the TIFF image is cut short")


def _decode_as_grey(data: bytes, tags: Tags) -> Pixels:
    """Pillow keeps only the high byte of 16-bit colour, and can't open all 16-bit WhiteIsZero.

    So describe each plane to it as plain grey, with a pixel's channels side by side.
    """
    width, height, planes = tags[Tag.ImageWidth], tags[Tag.ImageLength], _planes(tags)
    if tags.get(Tag.SamplesPerPixel, 1) > 4:
        raise ImageError("the TIFF image has more than 4 channels")
    channels = tags.get(Tag.SamplesPerPixel, 1) // planes
    kept = (Tag.ImageLength, Tag.Compression, Tag.RowsPerStrip, Tag.TileLength)
    grey = {tag: [tags[tag]] for tag in kept if tag in tags}
    grey |= {tag: [tags[tag] * channels] for tag in (Tag.ImageWidth, Tag.TileWidth) if tag in tags}
    grey |= {Tag.BitsPerSample: [16], Tag.PhotometricInterpretation: [BLACK_IS_ZERO]}
    samples = np.empty((height, width, planes * channels), np.uint16)
    for plane in range(planes):
        for tag in filter(tags.__contains__, _piece_tags(tags)):
            grey[tag] = np.reshape(tags[tag], (planes, -1))[plane].tolist()
        image = TiffImageFile(BytesIO(_with_directory(data, grey)))
        samples[..., plane : plane + channels] = np.asarray(image).reshape(height, width, channels)
    if tags.get(Tag.Predictor) == DIFFERENCES:
        for left in range(0, width, wide := tags.get(Tag.TileWidth, width)):
            columns = samples[:, left : left + wide]
            np.cumsum(columns, axis=1, dtype=np.uint16, out=columns)
    return to_grey(~samples if tags[Tag.PhotometricInterpretation] == WHITE_IS_ZERO else samples)


def _with_directory(data: bytes, tags: Mapping[Tag, list[int]]) -> bytes:
    """The same bytes as a TIFF of one page, which `tags` describe."""
    order = "<" if data.startswith(b"II") else ">"
    entries = lists = b""
    for tag, values in sorted(tags.items()):
        value = values[0] if len(values) == 1 else len(data) + len(lists)
        entries += struct.pack(f"{order}HHII", tag, 4, len(values), value)
        lists += struct.pack(f"{order}{len(values)}I", *values)
    header = data[:2] + struct.pack(f"{order}HI", 42, len(data) + len(lists))
    return b"".join(
        (header, data[8:], lists, struct.pack(f"{order}H", len(tags)), entries, bytes(4))
    )

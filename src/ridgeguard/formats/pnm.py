"""PBM, PGM and PPM. Pillow rescales deep ones pixel by pixel in Python, and forgets the depth."""

import re
from collections.abc import Iterator
from functools import partial
from io import BytesIO

import numpy as np

from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import from_stated_range
from ridgeguard.formats.limits import check_size

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,9})"
_HEADER = re.compile(rb"\s*P([2356])" + _NUMBER * 3 + rb"\s")
_BITMAP_HEADER = re.compile(rb"P([14])" + _NUMBER * 2 + rb"\s")
_TEXT = re.compile(rb"(?:\s++|\d{1,9}+(?!\d)|#[^\r\n]*+)*+")


def frames(data: bytes) -> Iterator[Frame]:
    file = Cursor(data, "PGM image")
    while header := _HEADER.match(data, file.offset):
        kind, width, height, white = map(int, header.groups())
        check_size(width, height)
        if not 1 <= white <= 65535:
            raise file.damaged(f"its maximum value is {white}")
        shape = (height, width, 3 if kind in (3, 6) else 1)
        file.offset = header.end()
        if kind in (2, 3):
            text = _TEXT.match(data, file.offset)
            assert text  # it may match nothing
            yield Frame(width, height, partial(_from_text, file, text[0], shape, white))
            file.offset = text.end()
        else:
            sample = np.dtype("u1" if white <= 255 else ">u2")
            samples = np.frombuffer(file.take(height * width * shape[2] * sample.itemsize), sample)
            yield Frame(width, height, partial(from_stated_range, samples.reshape(shape), white))
    if data[file.offset :].strip():
        raise file.damaged("its header doesn't match its contents")


def _from_text(file: Cursor, text: bytes, shape: tuple[int, int, int], white: int) -> Pixels:
    samples = np.fromstring(re.sub(rb"#[^\r\n]*", b"", text).strip(), np.int32, sep=" ")
    if samples.size != np.prod(shape):
        raise file.cut_short()
    return from_stated_range(samples.reshape(shape), white)


def bitmap_frames(data: bytes) -> Iterator[Frame]:
    from PIL.PpmImagePlugin import PpmImageFile

    file = Cursor(data, "PBM image")
    if not (header := _BITMAP_HEADER.match(data)):
        raise file.damaged("it states no size")
    kind, width, height = map(int, header.groups())
    file.take(header.end() + height * (width if kind == 1 else (width + 7) // 8))
    with pillow.explained("PBM"):
        yield pillow.image_frame(PpmImageFile(BytesIO(data)))

"""The ordinary formats, through Pillow.

Plugins are opened directly: `Image.open` would import them all, and apply the host program's
pixel limit in place of ours.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import to_grey
from ridgeguard.formats.limits import check_totals

NEW_SUBFILE_TYPE, BITS_PER_SAMPLE, PHOTOMETRIC = 254, 258, 262


def image_frame(image: Image.Image) -> Frame:
    return Frame(image.width, image.height, partial(_decode, image))


def png_frames(data: bytes) -> Iterator[Frame]:
    from PIL.PngImagePlugin import PngImageFile

    with _explained("PNG"):
        PngImageFile(BytesIO(data)).verify()
        yield image_frame(PngImageFile(BytesIO(data)))


def bmp_frames(data: bytes) -> Iterator[Frame]:
    from PIL.BmpImagePlugin import BmpImageFile

    with _explained("BMP"):
        yield image_frame(BmpImageFile(BytesIO(data)))


def jpeg_frames(data: bytes) -> Iterator[Frame]:
    from PIL.JpegImagePlugin import JpegImageFile

    with _explained("JPEG"):
        yield image_frame(JpegImageFile(BytesIO(data)))


def jpeg2000_frames(data: bytes) -> Iterator[Frame]:
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    with _explained("JPEG 2000"):
        yield image_frame(Jpeg2KImageFile(BytesIO(data)))


def text_pnm_frames(data: bytes) -> Iterator[Frame]:
    from PIL.PpmImagePlugin import PpmImageFile

    with _explained("PGM"):
        yield image_frame(PpmImageFile(BytesIO(data)))


def tiff_frames(data: bytes) -> Iterator[Frame]:
    from PIL.TiffImagePlugin import TiffImageFile

    def decode(page: int) -> Pixels:
        with _explained("TIFF"):
            image.seek(page)
            return _decode(image)

    with _explained("TIFF"):
        image = TiffImageFile(BytesIO(data))
        for page in count():
            try:
                image.seek(page)
            except EOFError:
                return
            check_totals(page // 2, 0)
            if not (page and image.tag_v2.get(NEW_SUBFILE_TYPE, 0) & 1):  # a thumbnail
                yield Frame(image.width, image.height, partial(decode, page))


def _decode(image: Image.Image) -> Pixels:
    with _explained(image.format or "PIL"):
        return to_grey(_samples(image))


def _samples(image: Image.Image) -> NDArray[Any]:
    if not image.mode.startswith(("I", "F")):
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    samples = np.asarray(image)
    # Pillow honours WhiteIsZero only up to 8 bits.
    if image.mode.startswith("I;16") and getattr(image, "tag_v2", {}).get(PHOTOMETRIC) == 0:
        return ~samples
    return samples


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except Exception as error:  # Pillow raises a dozen unrelated types on damaged files
        raise ImageError(f"the {name} image is cut short or damaged: {error}") from error

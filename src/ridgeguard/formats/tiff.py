"""TIFF: one print a page."""

from collections.abc import Iterator
from functools import partial

from PIL.TiffImagePlugin import BITSPERSAMPLE, TILELENGTH, TILEWIDTH, TiffImageFile

from ridgeguard.errors import ImageError, LimitError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import pillow
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.limits import MAX_PRINTS, check_size
from ridgeguard.formats.pillow import PHOTOMETRIC_TAG, WHITE_IS_ZERO

SUBFILE_TYPE_TAG, THUMBNAIL = 254, 1
BLACK_IS_ZERO = 1
MAX_PAGES = 4 * MAX_PRINTS  # thumbnails included


class _Tiff(TiffImageFile):
    def _setup(self) -> None:
        """Also open big-endian 16-bit WhiteIsZero, which `pillow.decode` then inverts."""
        tags = self.tag_v2
        if tags.get(PHOTOMETRIC_TAG) != WHITE_IS_ZERO or tags.get(BITSPERSAMPLE) != (16,):
            return super()._setup()
        tags[PHOTOMETRIC_TAG] = BLACK_IS_ZERO
        super()._setup()
        tags[PHOTOMETRIC_TAG] = WHITE_IS_ZERO


def frames(data: bytes) -> Iterator[Frame]:
    file = pillow.StrictFile(data)
    file.exact = True  # or a cut directory would only warn, and hide the pages after it
    with pillow.explained("TIFF"):
        image = _Tiff(file)
        for page in range(MAX_PAGES + 1):
            try:
                image.seek(page)
            except EOFError:
                return
            check_size(image.tag_v2.get(TILEWIDTH, 1), image.tag_v2.get(TILELENGTH, 1))
            if not image.tag_v2.get(SUBFILE_TYPE_TAG, 0) & THUMBNAIL:
                yield Frame(image.width, image.height, partial(_decode, data, page))
    raise LimitError(f"the file holds more than the limit of {MAX_PAGES} pages")


def _decode(data: bytes, page: int) -> Pixels:
    with pillow.explained("TIFF"):
        image = _Tiff(pillow.StrictFile(data))
        image.seek(page)
        boxes = {tile.extents for tile in image.tile if tile.extents}
        covered = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
        if covered < image.width * image.height:
            raise ImageError("the TIFF image is damaged: some of its strips are missing")
        deep_colour = image.mode.startswith("RGB") and image.tag_v2[BITSPERSAMPLE][0] == 16
        pixels = pillow.decode(image)
    return pillow.decode_deep_colour(data, "TIFF", page) if deep_colour else pixels

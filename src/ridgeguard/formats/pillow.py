"""What every format that Pillow decodes has in common.

Plugins are opened directly: `Image.open` would import several of them, and apply the host
program's pixel limit in place of ours.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import to_grey

if TYPE_CHECKING:
    from PIL.Image import Image

PHOTOMETRIC_TAG, WHITE_IS_ZERO = 262, 0


class StrictFile(BytesIO):
    """Fails at its end, even if the host program told Pillow to fill in truncated images."""

    exact = False
    """Whether to fail on a partial read too."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        # At the end of a file, Pillow 13.1 asks for no bytes rather than for more.
        at_end = not data and self.tell() >= len(self.getvalue())
        if (at_end and size != -1) or (self.exact and size and len(data) < size):
            raise RuntimeError("it ends too early")  # Pillow swallows OSError and EOFError
        return data


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except Exception as error:  # Pillow raises a dozen unrelated types on damaged files
        raise ImageError(
            f"the {name} image is cut short, damaged or of an unsupported kind: {error}"
        ) from error


def image_frame(image: "Image") -> Frame:
    return Frame(image.width, image.height, partial(decode, image))


def decode(image: "Image") -> Pixels:
    with explained(image.format or "PIL"):
        if image.mode == "P" and "transparency" in image.info:
            image = image.convert("RGBA")  # going straight to grey warns
        if not image.mode.startswith(("I", "F")):
            return np.asarray(image if image.mode == "L" else image.convert("L"))
        samples = np.asarray(image)
        # Pillow honours WhiteIsZero only up to 8 bits.
        inverted = getattr(image, "tag_v2", {}).get(PHOTOMETRIC_TAG) == WHITE_IS_ZERO
        return to_grey(~samples if inverted and samples.itemsize == 2 else samples)


def decode_deep_colour(data: bytes, name: str, page: int = 0) -> Pixels:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data black.

    OpenCV keeps both but prints to stderr on damage, so let Pillow decode the file first.
    """
    import cv2

    with explained(name):
        buffer = np.frombuffer(data, np.uint8)
        _, (samples,) = cv2.imdecodemulti(buffer, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
        return to_grey(samples[..., 2::-1] if samples.ndim == 3 else samples)


def bmp_frames(data: bytes) -> Iterator[Frame]:
    from PIL.BmpImagePlugin import BmpImageFile

    with explained("BMP"):
        image = BmpImageFile(StrictFile(data))
        codec, _, offset, layout = image.tile[0]

    def view_rows() -> Pixels:
        """Most scanners write plain grey rows, which need none of Pillow's three copies."""
        assert isinstance(layout, tuple)
        _, stride, direction = layout
        with explained("BMP"):
            rows = np.ndarray((image.height, image.width), np.uint8, data, offset, (stride, 1))
        return rows[::direction]

    plain = codec == "raw" and image.mode == "L" and data[28:30] == b"\x08\0"  # bits a pixel
    yield Frame(image.width, image.height, view_rows) if plain else image_frame(image)


def other_pnm_frames(data: bytes) -> Iterator[Frame]:
    from PIL.PpmImagePlugin import PpmImageFile

    with explained("PGM"):
        yield image_frame(PpmImageFile(StrictFile(data + b"\n")))

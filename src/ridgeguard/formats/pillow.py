"""What every format that Pillow decodes has in common.

Plugins are opened directly: `Image.open` would import several of them, and apply the host
program's pixel limit in place of ours. Each format checks for itself that its file is whole,
since a host program may have told Pillow to fill in cut images.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats.frame import Frame
from ridgeguard.formats.grey import to_grey

if TYPE_CHECKING:
    from PIL.Image import Image

PHOTOMETRIC_TAG, WHITE_IS_ZERO = 262, 0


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


def image_frame(image: Image) -> Frame:
    return Frame(image.width, image.height, partial(decode, image))


def decode(image: Image) -> Pixels:
    with explained(image.format or "PIL"):
        if image.mode == "P" and "transparency" in image.info:
            image = image.convert("RGBA")  # going straight to grey warns
        if not image.mode.startswith(("I", "F")):
            return np.asarray(image if image.mode == "L" else image.convert("L"))
        samples = np.asarray(image)
        # Pillow honours WhiteIsZero only up to 8 bits.
        inverted = getattr(image, "tag_v2", {}).get(PHOTOMETRIC_TAG) == WHITE_IS_ZERO
        return to_grey(~samples if inverted and samples.itemsize == 2 else samples)

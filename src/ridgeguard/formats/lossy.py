"""What lossy compression in a deployed system does to a print."""

from io import BytesIO
from typing import Any, Literal

import numpy as np

from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import wsq_process
from ridgeguard.formats.reader import read

WSQ_RATIO = 15  # the FBI's, and the only one that the codec's Python module gives
WSQ_MIN_SIDE = 81  # five levels of wavelets need this much room


def compress(pixels: Pixels, codec: Literal["jpeg", "wsq"], level: float) -> Pixels:
    """Compress and decode again. `level` is a JPEG quality, or the WSQ ratio 15."""
    grey = read(pixels)[0].pixels
    if codec == "jpeg" and 1 <= level <= 100:
        return saved_as(grey, "JPEG", quality=round(level))
    if codec == "wsq" and level == WSQ_RATIO:
        return _through_wsq(grey).copy()
    raise SettingsError(
        f"can't compress with {codec} at {level}: "
        "use jpeg with a quality of 1 to 100, or wsq with the ratio 15"
    )


def saved_as(pixels: Pixels, kind: str, **options: Any) -> Pixels:
    """Through one of Pillow's formats, with its options."""
    from PIL import Image

    file = BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return read(file.getvalue())[0].pixels


def _through_wsq(pixels: Pixels) -> Pixels:
    padded = np.pad(pixels, [(0, max(0, WSQ_MIN_SIDE - side)) for side in pixels.shape], "reflect")
    height, width = padded.shape
    result = wsq_process.run(padded.tobytes(), width, height, WSQ_RATIO)
    return result[: pixels.shape[0], : pixels.shape[1]]

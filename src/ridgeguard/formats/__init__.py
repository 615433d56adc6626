"""The one reader: any supported file, array or image in, 8-bit grey prints out."""

from ridgeguard.formats.folders import find_images, is_junk
from ridgeguard.formats.limits import MAX_BYTES, MAX_IMAGE_PIXELS, MAX_PIXELS, MAX_PRINTS
from ridgeguard.formats.lossy import compress
from ridgeguard.formats.raw import parse_size
from ridgeguard.formats.reader import Source, read
from ridgeguard.formats.wsq_helper import freeze_support
from ridgeguard.formats.wsq_process import wsq_available

__all__ = [
    "MAX_BYTES",
    "MAX_IMAGE_PIXELS",
    "MAX_PIXELS",
    "MAX_PRINTS",
    "Source",
    "compress",
    "find_images",
    "freeze_support",
    "is_junk",
    "parse_size",
    "read",
    "wsq_available",
]

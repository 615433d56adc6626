"""What one input may hold. A 1000 ppi ten-print card has 14 images and 50 million pixels."""

from ridgeguard.errors import ImageError, LimitError

MAX_BYTES = 128 * 2**20
MAX_PIXELS = 80_000_000
"""For all the prints of a file together."""
MAX_IMAGE_PIXELS = 12_000_000
"""A rolled finger at 2000 ppi, or four flat ones at 1000, has under 10 million."""
MAX_PRINTS = 64
MAX_SIDE = 65_535


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise LimitError(f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB")


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise ImageError(f"the image has no pixels: its size is {width}x{height}")
    if width * height > MAX_IMAGE_PIXELS or max(width, height) > MAX_SIDE:
        raise LimitError(
            f"a {width}x{height} image is far larger than a scanner's: the limit is "
            f"{MAX_IMAGE_PIXELS:,} pixels and {MAX_SIDE:,} a side"
        )


def check_totals(prints: int, pixels: int) -> None:
    if prints > MAX_PRINTS:
        raise LimitError(f"the file holds more than the limit of {MAX_PRINTS} prints")
    if pixels > MAX_PIXELS:
        raise LimitError(f"the file's prints together are past the limit of {MAX_PIXELS:,} pixels")

"""Reading binary records without ever running past their end."""

import re
import struct
from typing import Any

from ridgeguard.errors import ImageError

_NOT_PADDING = re.compile(rb"[^\0\r\n ]")


class Cursor:
    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        self.name = name
        self.offset = 0

    @property
    def remaining(self) -> int:
        return len(self.data) - self.offset

    def has_more(self) -> bool:
        """Whether anything but padding follows. It could be a print, which must not be missed."""
        return _NOT_PADDING.search(self.data, self.offset) is not None

    def take(self, count: int) -> bytes:
        if count < 0:
            raise self.damaged("a length is smaller than its own header")
        if count > self.remaining:
            raise self.cut_short()
        self.offset += count
        return self.data[self.offset - count : self.offset]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Read big-endian fields, as every format here stores them."""
        return struct.unpack(f">{layout}", self.take(struct.calcsize(f">{layout}")))

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def damaged(self, cause: str) -> ImageError:
        return ImageError(f"the {self.name} is damaged: {cause}")

    def cut_short(self) -> ImageError:
        return ImageError(f"the {self.name} is cut short, or a length in it is wrong")

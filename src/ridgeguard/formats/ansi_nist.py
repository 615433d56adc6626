"""ANSI/NIST-ITL transactions in the traditional encoding: the prints in Types 4 and 14."""

import re
from collections.abc import Iterator

from ridgeguard.errors import ImageError, LimitError
from ridgeguard.formats.cursor import Cursor
from ridgeguard.formats.frame import Frame, stated_ppi
from ridgeguard.formats.images import embedded_frame
from ridgeguard.formats.raw import raw_frame

NAME = "ANSI/NIST-ITL file"
END_OF_RECORD, END_OF_FIELD, END_OF_SUBFIELD = b"\x1c", b"\x1d", b"\x1e"
BINARY_TYPES = range(3, 9)
MAX_RECORDS = 1000  # the standard's own bound
MAX_FIELDS = 999
IMAGE_FIELD = 999
UNREAD_TYPES = {
    3: "a low-resolution image (Type-3)",
    5: "a black-and-white image (Type-5)",
    6: "a black-and-white image (Type-6)",
    9: "a minutiae template (Type-9)",
    10: "a photograph (Type-10)",
    13: "a latent mark (Type-13)",
    15: "a palm (Type-15)",
}

_TAG = re.compile(rb"\d{1,2}\.(\d{1,9}):")
_LENGTH = re.compile(rb"(\d{1,2})\.0{0,8}1:(\d{1,12})[\x1c\x1d]")
_NUMBER = re.compile(rb" *(\d{1,9}(?:\.\d{1,9})?) *(?:[\x1e\x1f]|\Z)")

Fields = dict[int, bytes]


def frames(data: bytes) -> Iterator[Frame]:
    file = Cursor(data, NAME)
    header = _fields(_tagged_record(file, 1))
    types = _record_types(header)
    for kind in types:
        if kind in BINARY_TYPES:
            record = file.take(file.number(4) - 4)
        else:
            record = _tagged_record(file, kind)
        if kind == 4:
            yield _type_4(Cursor(record, NAME), header)
        elif kind == 14 and IMAGE_FIELD in (fields := _fields(record)):  # none if amputated
            yield _type_14(fields)
    if file.has_more():
        raise file.damaged("it holds more records than it lists")
    if not {4, 14} & set(types):
        others = " and ".join(text for kind, text in UNREAD_TYPES.items() if kind in types)
        raise ImageError(
            f"the {NAME} has no Type-4 or Type-14 finger image" + (others and f", only {others}")
        )


def _record_types(header: Fields) -> list[int]:
    entries = header.get(3, b"").split(END_OF_SUBFIELD, MAX_RECORDS + 1)[1:]
    if len(entries) > MAX_RECORDS:
        raise LimitError(f"the {NAME} lists more than the limit of {MAX_RECORDS} records")
    return [int(_number(entry, "1.003")) for entry in entries if entry]


def _tagged_record(file: Cursor, kind: int) -> bytes:
    start = _LENGTH.match(file.data, file.offset)
    if not start or int(start[1]) != kind:
        raise ImageError(f"the {NAME} is cut short or damaged: its Type-{kind} record is missing")
    record = file.take(int(start[2]))
    if not record.endswith(END_OF_RECORD):
        raise file.damaged(f"its Type-{kind} record doesn't end where it says")
    return record[:-1]


def _fields(record: bytes) -> Fields:
    fields: Fields = {}
    offset = 0
    for _ in range(MAX_FIELDS):
        if not (tag := _TAG.match(record, offset)):
            break
        number = int(tag[1])
        end = record.find(END_OF_FIELD, tag.end())
        if number == IMAGE_FIELD or end < 0:  # image bytes may look like separators
            end = len(record)
        value = record[tag.end() : end]
        if fields.setdefault(number, value) != value and number <= 13:
            raise ImageError(f"the {NAME} is damaged: a record gives field {number} two values")
        offset = end + 1
        if offset >= len(record):
            return fields
    raise ImageError(f"the {NAME} is damaged: a field has no valid tag")


def _number(value: bytes | None, field: str) -> float:
    """The first item of a field."""
    if not (match := _NUMBER.match(value or b"")):
        raise ImageError(f"the {NAME} is damaged: field {field} is missing or is not a number")
    return float(match[1])


def _type_4(record: Cursor, header: Fields) -> Frame:
    position, native, width, height, compressed = record.unpack("2xB5xBHHB")
    data = record.take(record.remaining)
    frame = embedded_frame(data, width, height) if compressed else raw_frame(data, width, height, 8)
    # Field 1.012 is the resolution as transmitted, and 1.011 as scanned, both per millimetre.
    per_millimetre = (_NUMBER.match(header.get(field, b"")) for field in (12, 11))
    stated = [stated_ppi(10 * float(match[1]), 2) if match else None for match in per_millimetre]
    ppi = stated[0] or (stated[1] or frame.ppi if native else 500)
    return frame._replace(ppi=ppi, position=0 if position == 255 else position)


def _type_14(fields: Fields) -> Frame:
    def number(field: int) -> int:
        return int(_number(fields.get(field), f"14.{field:03}"))

    if fields.get(11, b"").strip().upper() in (b"NONE", b"0"):
        frame = raw_frame(fields[IMAGE_FIELD], number(6), number(7), number(12))
    else:
        frame = embedded_frame(fields[IMAGE_FIELD], number(6), number(7))
    ppi = stated_ppi(number(9), number(8)) if fields.get(8) and fields.get(9) else None
    return frame._replace(ppi=ppi or frame.ppi, position=number(13))

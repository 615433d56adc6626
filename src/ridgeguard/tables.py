"""Tables as spreadsheets save them, and the labels in them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ridgeguard.errors import DataError
from ridgeguard.files import StrPath

CLASS_WORDS = {
    **dict.fromkeys(("live", "alive", "real", "bonafide", "genuine"), True),
    **dict.fromkeys(("spoof", "spoofed", "fake", "attack"), False),
}
"""Whether a word means live, in labels and folder names alike."""

_ANSWERS = {"true": True, "yes": True, "false": False, "no": False}
_NO_NUMBER = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_SEPARATORS = ",;\t|"
_FORMULA = re.compile(r"['\s]*[=+\-@\t\r]")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Headings = Mapping[str, Sequence[str]]
"""The name of each column, and the other headings it may have."""


def name_key(name: str) -> str:
    """Reduce a name to what matters in comparing it: not case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running `cell` as a formula. `read_table` undoes this."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, with the line that each row came from."""

    path: Path
    separator: str
    headings: dict[str, str]
    columns: dict[str, list[str]]
    lines: list[int]

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.path}, line {self.lines[row]}: {problem}")

    def texts(self, column: str) -> list[str]:
        """The cells of a column, all empty if the file doesn't have it."""
        return self.columns.get(column) or [""] * len(self.lines)

    def numbers(self, column: str) -> list[float | None]:
        """The finite numbers of a column, with None where a cell says there is none."""
        return [self._number(row, column, cell) for row, cell in enumerate(self.texts(column))]

    def labels(self, column: str, live_label: str | None = None) -> list[bool]:
        """Whether each row is live. Labels that don't say so themselves need `live_label`."""
        cells = self.texts(column)
        keys = {cell: _label_key(cell) for cell in dict.fromkeys(cells)}
        # True and False speak for themselves only under a heading that asks the question.
        asks_if_live = name_key(self.headings[column]).removeprefix("is") in CLASS_WORDS
        meanings = CLASS_WORDS | (_ANSWERS if asks_if_live else {})
        if live_label is not None:
            live = _label_key(live_label)
            if not meanings.setdefault(live, True):
                raise DataError(f"--live-label can't be {live_label!r}, which means a spoof")
            others = {key for key in keys.values() if key and not meanings.get(key)}
            if len(others) == 1:
                meanings[others.pop()] = False
        for cell, key in keys.items():
            if not key or key not in meanings:
                raise self.error(cells.index(cell), _unclear_label(cell, live_label))
        return [meanings[keys[cell]] for cell in cells]

    def _number(self, row: int, column: str, cell: str) -> float | None:
        if cell.casefold() in _NO_NUMBER:
            return None
        if self.separator != ";" and _THOUSANDS_OR_DECIMAL.fullmatch(cell):
            raise self.error(row, f"the comma in {column} {cell!r} is ambiguous: use a point")
        try:
            number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(row, f"{column} {cell!r} is not a plain number such as 0.73")
        return number


def read_table(path: StrPath, required: Headings, optional: Headings) -> Table:
    """Read the named columns, skipping empty rows and anything above the header."""
    file = Path(path)
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            return _parse(file, text, required, optional)
    except UnicodeDecodeError as error:
        raise DataError(f'{file} is not UTF-8 text: save it as "CSV UTF-8"') from error
    except OSError as error:
        raise DataError(f"can't read {file}: {error.strerror}") from error
    except csv.Error as error:
        raise DataError(f"{file} is not valid CSV: {error}") from error


def _parse(path: Path, text: Iterator[str], required: Headings, optional: Headings) -> Table:
    header_line, separator, header = _find_header(path, text, required)
    keys = [name_key(cell) for cell in header]
    places = _locate(keys, {**required, **optional})
    for place in places.values():
        if keys.count(keys[place]) > 1:
            raise DataError(f"{path} has more than one {header[place]!r} column")
    headings = {name: header[place] for name, place in places.items()}
    table = Table(path, separator, headings, {name: [] for name in places}, [])
    fewest_cells = 1 + max(places[name] for name in required)
    rows = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    for row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells == header:
            continue
        table.lines.append(header_line + rows.line_num)
        if len(cells) < fewest_cells or any(cells[len(header) :]):
            raise table.error(-1, f"the header has {len(header)} cells, this row {len(cells)}")
        for name, place in places.items():
            table.columns[name].append(_unescaped(cells[place]) if place < len(cells) else "")
    if not table.lines:
        raise DataError(f"{path} has no rows under its header")
    return table


def _find_header(path: Path, text: Iterator[str], required: Headings) -> tuple[int, str, list[str]]:
    """The header is the first line that some separator splits into the required headings."""
    for number, line in enumerate(text, start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if len(_locate([name_key(cell) for cell in cells], required)) == len(required):
                return number, separator, [cell.strip() for cell in cells]
    raise DataError(f"{path} has no header row with the columns {' and '.join(required)}")


def _locate(keys: list[str], wanted: Headings) -> dict[str, int]:
    places: dict[str, int] = {}
    for name, aliases in wanted.items():
        for key in map(name_key, (name, *aliases)):
            if key in keys:
                places.setdefault(name, keys.index(key))
    return places


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _label_key(label: str) -> str:
    # A sign is not punctuation here: -1 and 1 are opposite classes.
    number = re.fullmatch(r"\+?(-?\d+)([.,]0*)?", label.strip())
    return number[1] if number else name_key(label)


def _unclear_label(cell: str, live_label: str | None) -> str:
    if not cell:
        return "the label is empty: write live or spoof"
    if live_label is not None:
        return (
            f"can't tell whether {cell!r} is live or spoof: "
            f"there must be just one label besides the live one, {live_label!r}"
        )
    return (
        f"can't tell whether {cell!r} is live or spoof: "
        "write live or spoof, or say which label is live with --live-label"
    )

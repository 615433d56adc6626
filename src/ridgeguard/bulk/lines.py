"""A result as a line of text, JSON or CSV."""

import csv
import io
import json
import math
from collections.abc import Iterable

from ridgeguard.detector import Result
from ridgeguard.detector.result import FIELDS
from ridgeguard.tables import as_text


def json_line(result: Result) -> str:
    return json.dumps(result.to_dict()) + "\n"


def csv_line(result: Result) -> str:
    cells = result.to_dict().values()
    return _row(as_text(cell) if isinstance(cell, str) else cell for cell in cells)


def text_line(result: Result) -> str:
    score = "" if result.score is None else f"{math.floor(result.score * 1000) / 1000:.3f}"
    line = f"{result.verdict:9}  {score:5}  {result.path}"
    if result.index or result.position:
        line += f" (print {result.index + 1}"
        line += f", position {result.position})" if result.position else ")"
    if result.code:
        line += f"  [{result.code}: {result.reason}]  {result.advice}"
    elif result.sensor:
        line += f"  [{result.sensor}]"
    line += f"  (model {result.model})"
    return printable(line) + "\n"


def printable(text: str) -> str:
    """A file's name must not start a line of its own or steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _row(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue()


CSV_HEADER = _row(FIELDS)

"""The parts of a report, and writing them as a single file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2

from ridgeguard.files import StrPath, write_atomically
from ridgeguard.version import __version__


@dataclass(frozen=True)
class Grid:
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """How many columns at the left are words rather than figures."""


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes

    @property
    def source(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Grid | Picture | None]


def write_page(path: StrPath, title: str, sections: Sequence[Section], *, simulated: bool) -> None:
    """Sections with nothing in them are left out."""
    source = (files(__package__) / "page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    shown = [section for section in sections if any(section.parts)]
    page = template.render(title=title, sections=shown, simulated=simulated, version=__version__)
    write_atomically(path, page)

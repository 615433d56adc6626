"""The parts of a report, and writing them as a single file."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path

import jinja2

from ridgeguard.evaluation.summary import Grid
from ridgeguard.files import StrPath, file_name, write_atomically
from ridgeguard.outputs import MARK
from ridgeguard.version import __version__

__all__ = ["Chart", "Grid", "Picture", "Section", "write_page"]


@dataclass(frozen=True)
class Picture:
    caption: str
    image: bytes
    """PNG."""

    @property
    def source(self) -> str:
        return _address("image/png", self.image)


@dataclass(frozen=True)
class Chart(Picture):
    """A picture whose image is SVG."""

    pdf: bytes

    @property
    def source(self) -> str:
        return _address("image/svg+xml", self.image)

    @property
    def name(self) -> str:
        return file_name("-".join(self.caption.replace(",", "").replace(":", "").lower().split()))

    @property
    def downloads(self) -> dict[str, str]:
        return {"svg": self.source, "pdf": _address("application/pdf", self.pdf)}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    """Backticks mark a command."""
    parts: Sequence[Grid | Picture | None]
    findings: Sequence[str] = ()

    @property
    def shown(self) -> list[Grid | Picture]:
        return [p for p in self.parts if isinstance(p, Picture) or (p is not None and p.rows)]


def write_page(
    path: StrPath | None,
    title: str,
    sections: Sequence[Section],
    *,
    simulated: bool,
    facts: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
    chart_folder: StrPath | None = None,
) -> None:
    """Write the page, its charts as files, or both. Sections with nothing in them are left out."""
    if path:
        source = (files(__package__) / "page.html").read_text(encoding="utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        page = template.render(
            title=title,
            sections=[section for section in sections if section.shown],
            simulated=simulated,
            facts={**(facts or {}), "Date": date.today().isoformat()},
            warnings=warnings,
            maker=f"{MARK} {__version__}",
        )
        write_atomically(path, page)
    if chart_folder:
        charts = [part for each in sections for part in each.parts if isinstance(part, Chart)]
        _write_charts(Path(chart_folder), charts)


def _write_charts(folder: Path, charts: Sequence[Chart]) -> None:
    """The folder holds only charts, as its guard has checked; an earlier run's would mislead."""
    for earlier in list(folder.glob("[0-9][0-9]-*")):
        earlier.unlink()
    for number, chart in enumerate(charts, start=1):
        write_atomically(folder / f"{number:02}-{chart.name}.svg", chart.image)
        write_atomically(folder / f"{number:02}-{chart.name}.pdf", chart.pdf)


def _address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

"""Filling the tables from the cells' score files, and writing them out."""

import csv
import io
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ridgeguard.evaluation import compute_metrics
from ridgeguard.experiments.cells import Study
from ridgeguard.experiments.designs import DESIGNS, Row
from ridgeguard.experiments.published import published_rows
from ridgeguard.outputs import Kind, opens_with
from ridgeguard.report.page import Grid
from ridgeguard.tables import as_text

MEAN, ALL_SOURCES = "Mean", "all"
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"±": r"$\pm$", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}"}
_LATEX |= {char: f"\\{char}" for char in "&%$#_{}"}

BySeed = list[float]


@dataclass(frozen=True)
class Line:
    labels: tuple[str, ...]
    values: dict[str, BySeed]
    mean: BySeed


@dataclass(frozen=True)
class Table:
    title: str
    headings: tuple[str, ...]
    sensors: list[str]
    lines: list[Line]

    def grid(self) -> Grid:
        rows = [[*line.labels, *map(_with_spread, self._figures(line))] for line in self.lines]
        return Grid(self.title, [*self.headings, *self.sensors, MEAN], rows, len(self.headings))

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        columns = [name + part for name in (*self.sensors, MEAN) for part in ("", " sd")]
        writer.writerow(map(as_text, [*self.headings, *columns]))
        for line in self.lines:
            figures = [part for values in self._figures(line) for part in _mean_and_spread(values)]
            writer.writerow([*map(as_text, line.labels), *figures])
        return text.getvalue()

    def markdown(self) -> str:
        grid = self.grid()
        rule = ["---" if at < grid.labels else "---:" for at in range(len(grid.headings))]
        head, *rows = ([_markdown(cell) for cell in row] for row in (grid.headings, *grid.rows))
        lines = (f"| {' | '.join(row)} |" for row in (head, rule, *rows))
        return "\n".join([f"### {self.title}", "", *lines, ""])

    def latex(self) -> str:
        grid = self.grid()
        head, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (grid.headings, *grid.rows))
        columns = "l" * grid.labels + "r" * (len(grid.headings) - grid.labels)
        lines = [r"\begin{table}", r"\centering", rf"\caption{{{_latex(self.title)}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
        return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])

    def _figures(self, line: Line) -> list[BySeed]:
        return [*(line.values.get(sensor, []) for sensor in self.sensors), line.mean]


def _kind(suffix: str, opening: bytes) -> Kind:
    return Kind("a table of results", (suffix,), opens_with(opening))


FORMATS = {
    _kind(".csv", rb"Preset,[^\n]*,Mean,Mean sd\r\n"): Table.csv,
    _kind(".md", rb"### [^\n]*\n\n\| Preset \|"): Table.markdown,
    _kind(".tex", rb"\\begin{table}\n.*\\hline\nPreset &"): Table.latex,
}


def fill(name: str, rows: dict[str, list[Row]], study: Study) -> Table:
    """`rows` are by system. A cross-sensor mean never includes the sensor in training."""
    design, sensors = DESIGNS[name], list(study.training)
    lines = [
        _line((system, *row.labels), _values(row, study), row.not_averaged)
        for system, own in rows.items()
        for row in own
    ]
    for labels, figures in published_rows(name, sensors):
        values = {sensor: [value] for sensor, value in figures.items()}
        lines.append(_line(("published", *labels), values, labels[0]))
    if design.is_cross_sensor:
        groups = defaultdict(list)
        for line in lines:
            groups[line.labels[0], ALL_SOURCES, line.labels[2]].append(line.mean)
        lines += [Line(labels, {}, _mean_by_seed(means)) for labels, means in groups.items()]
    return Table(design.title, ("Preset", *design.headings), sensors, lines)


def _values(row: Row, study: Study) -> dict[str, BySeed]:
    values = {}
    for sensor, cells in row.cells.items():
        counted = row.materials.get(sensor)
        rates = []
        for cell in cells:
            trials = study.trials(cell, sensor)
            if counted is not None:
                trials = [trial for trial in trials if trial.is_live or trial.material in counted]
            rates.append(getattr(compute_metrics(trials), row.rate))
        values[sensor] = [] if None in rates else rates
    return values


def _line(labels: tuple[str, ...], values: dict[str, BySeed], not_averaged: str | None) -> Line:
    return Line(labels, values, _mean_by_seed([v for s, v in values.items() if s != not_averaged]))


def _mean_by_seed(columns: Sequence[BySeed]) -> BySeed:
    return [statistics.mean(seed) for seed in zip(*filter(None, columns), strict=True)]


def _mean_and_spread(values: BySeed) -> tuple[str, str]:
    mean = f"{statistics.mean(values):.2f}" if values else ""
    return mean, f"{statistics.stdev(values):.2f}" if len(values) > 1 else ""


def _with_spread(values: BySeed) -> str:
    return " ± ".join(filter(None, _mean_and_spread(values)))


def _markdown(cell: str) -> str:
    return re.sub(r"[\\|*`<>\[\]&]|\b_|_\b", r"\\\g<0>", " ".join(cell.split()))


def _latex(cell: str) -> str:
    return "".join(_LATEX.get(char, char) for char in " ".join(cell.split()))

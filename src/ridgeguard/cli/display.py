"""Results as tables for people."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ridgeguard.bulk.lines import printable
from ridgeguard.evaluation import summary as words
from ridgeguard.evaluation.comparison import Comparison, Differences
from ridgeguard.evaluation.metrics import Metrics, Summary
from ridgeguard.evaluation.run import Evaluation
from ridgeguard.evaluation.summary import Grid

_WIDTH_IN_A_PIPE = 200
_CHANGES_SHOWN = 30


def print_json(figures: BaseModel) -> None:
    print(json.dumps(figures.model_dump(mode="json")))


def show_summary(summary: Summary) -> None:
    warnings = words.undecided_warnings(summary)
    for line in warnings:
        say(line)
    if warnings:
        _show_grid(words.code_table(summary))
    for line in summary.notices if isinstance(summary, Evaluation) else ():
        say(line)
    model = f"Model {summary.model}: " if summary.model else ""
    say(f"{model}{words.evidence(summary)}, at threshold {summary.threshold:g}")
    say(words.LEGEND)
    print()
    if len(summary.by_sensor) > 1:
        _show_grid(words.sensor_table(summary))
    _show_grid(words.rate_table("All prints", summary))
    _show_grid(words.material_table(summary))
    for sensor, metrics in words.sensors_of(summary).items():
        _show_grid(words.threshold_table(sensor, metrics))
    if not warnings:
        _show_grid(words.code_table(summary))


def show_comparison(comparison: Comparison) -> None:
    sides = {"A": comparison.a, "B": comparison.b}
    for side, summary in sides.items():
        for line in words.undecided_warnings(summary):
            say(f"{side}: {line}")
    for line in comparison.notices:
        say(line)
    for side, summary in sides.items():
        model = f"model {summary.model}" if summary.model else "an unnamed system"
        say(f"{side} is {model}, at threshold {summary.threshold:g}")
    say(f"Both judged {words.evidence(comparison.a)}. {words.LEGEND}")
    rows = _difference_rows("all", comparison, comparison.a, comparison.b)
    for sensor, own in comparison.by_sensor.items() if len(comparison.by_sensor) > 1 else ():
        rows += _difference_rows(sensor, own, *(each.by_sensor[sensor] for each in sides.values()))
    show_table(["Sensor", "Rate", "A", "B", "B less A, in points", "Finding"], rows)
    changes = [
        [c.path, "live" if c.is_live else f"spoof, {c.material}", c.verdict_a, c.verdict_b]
        for c in comparison.changed
    ]
    say(f"Prints whose verdict changed: {len(changes)}")
    if changes:
        show_table(["Print", "Truth", "A", "B"], changes[:_CHANGES_SHOWN])
    if len(changes) > _CHANGES_SHOWN:
        say(f"--json lists the other {len(changes) - _CHANGES_SHOWN}.")


def _difference_rows(sensor: str, found: Differences, a: Metrics, b: Metrics) -> list[list[str]]:
    rows = []
    for key in words.LIVDET_RATES:
        if interval := getattr(found, f"{key}_difference_interval"):
            low, high = interval
            rates = [words.brief(words.estimate(each, key)) for each in (a, b)]
            points = f"{getattr(found, f'{key}_difference'):+.1f} ({words.span(interval, '+')})"
            finding = "B is better" if high < 0 else "B is worse" if low > 0 else "may be chance"
            rows.append([sensor, words.RATES[key], *rates, points, finding])
    return rows


def _show_grid(grid: Grid) -> None:
    if grid.rows:
        say(grid.caption)
        show_table(grid.headings, grid.rows)


def show_dataset(description: dict[str, Any]) -> None:
    say(f"{description['path']}: {description['images']} images")
    rows = [
        [
            sensor,
            split,
            *(counts[key] for key in ("live", "spoof", "subjects")),
            ", ".join(f"{name} {count}" for name, count in counts["materials"].items()),
        ]
        for sensor, splits in description["sensors"].items()
        for split, counts in splits.items()
    ]
    show_table(["Sensor", "Split", "Live", "Spoof", "Subjects", "Materials"], rows)
    findings = {
        "Corrupt files": [f"{path}: {why}" for path, why in description["corrupt"].items()],
        "Groups of duplicates": [" = ".join(group) for group in description["duplicates"]],
        "Duplicates that stop a run": description["leaks"],
    }
    for heading, lines in findings.items():
        say(f"{heading}: {len(lines)}")
        for line in lines:
            say(f"  {line}")


def show_prints(prints: Sequence[dict[str, Any]]) -> None:
    keys = ("index", "width", "height", "ppi", "ppi_from_ridges", "position")
    rows = [["-" if each[key] is None else each[key] for key in keys] for each in prints]
    show_table(["Print", "Width", "Height", "Stated ppi", "ppi from ridges", "Position"], rows)


def say(line: str) -> None:
    print(printable(line))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_PIPE
    console.print(table)

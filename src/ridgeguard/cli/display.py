"""Results as tables for people."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ridgeguard.bulk.lines import printable
from ridgeguard.evaluation import Metrics
from ridgeguard.evaluation.run import Evaluation
from ridgeguard.evaluation.summary import percent, rate_rows

_WIDTH_IN_A_PIPE = 200


def show_metrics(metrics: Metrics) -> None:
    counts = metrics.counts
    say(f"{counts.live} live prints and {counts.spoof} spoofs, at threshold {metrics.threshold:g}")
    show_table(["Rate", "%", "95% interval"], rate_rows(metrics))
    if not isinstance(metrics, Evaluation):
        return
    if len(metrics.by_sensor) > 1:
        rows = [
            [name, *map(percent, (each.ace, each.ferrfake, each.ferrlive, each.eer))]
            for name, each in metrics.by_sensor.items()
        ]
        show_table(["Sensor", "ACE", "FerrFake", "FerrLive", "EER"], rows)
    for reason, count in metrics.undecided.items():
        say(f"{count} undecided: {reason}")
    if metrics.unreadable:
        say(f"{len(metrics.unreadable)} unreadable, counted as no decision")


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
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_PIPE
    console.print(table)

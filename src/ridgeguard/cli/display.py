"""Results as tables for people."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ridgeguard.bulk.lines import printable
from ridgeguard.card import Card
from ridgeguard.evaluation import Metrics
from ridgeguard.evaluation.run import Evaluation
from ridgeguard.evaluation.summary import percent, rate_rows

_WIDTH_IN_A_PIPE = 200


def show_metrics(metrics: Metrics) -> None:
    counts = metrics.counts
    _say(f"{counts.live} live prints and {counts.spoof} spoofs, at threshold {metrics.threshold:g}")
    _table(["Rate", "%", "95% interval"], rate_rows(metrics))
    if not isinstance(metrics, Evaluation):
        return
    if len(metrics.by_sensor) > 1:
        rows = [
            [name, *map(percent, (each.ace, each.ferrfake, each.ferrlive, each.eer))]
            for name, each in metrics.by_sensor.items()
        ]
        _table(["Sensor", "ACE", "FerrFake", "FerrLive", "EER"], rows)
    for reason, count in metrics.undecided.items():
        _say(f"{count} undecided: {reason}")
    if metrics.unreadable:
        _say(f"{len(metrics.unreadable)} unreadable, counted as no decision")


def show_card(path: Path, card: Card) -> None:
    settings = card.settings
    _say(f"{path}: {settings.preset} preset, seed {settings.seed}, ridgeguard {card.made_with}")
    rows = [
        [
            each.name,
            each.origin,
            f"{each.ppi} ({each.ppi_from})",
            f"{each.live_prints} / {each.spoof_prints}",
            percent(each.validation.ace if each.validation else None),
            percent(each.validation.apcer) if each.validation else each.apcer,
        ]
        for each in card.profiles
    ]
    _table(["Sensor", "From", "ppi", "Live / spoof", "Validation ACE", "APCER"], rows)
    checks = [
        [check.name, f"{check.value:g}", f"{check.limit:g}", "passed" if check.passed else "FAILED"]
        for record in card.adaptations
        for check in record.checks
    ]
    if checks:
        _table(["Check", "Value", "Limit", ""], checks)
    if unmeasured := [each.name for each in card.profiles if each.apcer == "unmeasured"]:
        _say(f"APCER is unmeasured on {', '.join(unmeasured)}: run `evaluate` with real spoofs.")
    if card.simulated:
        _say("This model learnt from simulated prints. It knows no real spoof.")


def show_dataset(description: dict[str, Any]) -> None:
    _say(f"{description['path']}: {description['images']} images")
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
    _table(["Sensor", "Split", "Live", "Spoof", "Subjects", "Materials"], rows)
    findings = {
        "Corrupt files": [f"{path}: {why}" for path, why in description["corrupt"].items()],
        "Groups of duplicates": [" = ".join(group) for group in description["duplicates"]],
        "Duplicates that stop a run": description["leaks"],
    }
    for heading, lines in findings.items():
        _say(f"{heading}: {len(lines)}")
        for line in lines:
            _say(f"  {line}")


def show_prints(prints: Sequence[dict[str, Any]]) -> None:
    keys = ("index", "width", "height", "ppi", "ppi_from_ridges", "position")
    rows = [["-" if each[key] is None else each[key] for key in keys] for each in prints]
    _table(["Print", "Width", "Height", "Stated ppi", "ppi from ridges", "Position"], rows)


def _say(line: str) -> None:
    print(printable(line))


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_PIPE
    console.print(table)

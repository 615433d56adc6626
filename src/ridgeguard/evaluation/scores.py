"""Score files, in the columns that bob.pad.base reads."""

import csv
from collections.abc import Iterable

from ridgeguard.datasets.names import UNKNOWN_MATERIAL, material_key, usual_spellings
from ridgeguard.evaluation.trials import Trial
from ridgeguard.files import StrPath, replacing
from ridgeguard.tables import as_text, read_table

_HEADER = ("claimed_id", "test_label", "is_bonafide", "attack_type", "score")
_REQUIRED = {"is_bonafide": ("is_live", "label", "class"), "score": ()}
_OPTIONAL = {"claimed_id": ("subject",), "test_label": ("path",), "attack_type": ("material",)}


def read_scores(path: StrPath, *, live_label: str | None = None) -> list[Trial]:
    """Read a score file. Spellings of one material take the one that the file uses most."""
    table = read_table(path, _REQUIRED, _OPTIONAL)
    subjects, labels, attacks = map(table.texts, _OPTIONAL)
    materials = usual_spellings(attacks, material_key)
    classes, scores = table.labels("is_bonafide", live_label), table.numbers("score")
    rows = zip(labels, classes, attacks, scores, subjects, strict=True)
    return [
        Trial(
            label, is_live, None if is_live else materials[attack] or UNKNOWN_MATERIAL, score, who
        )
        for label, is_live, attack, score, who in rows
    ]


def write_scores(path: StrPath, trials: Iterable[Trial]) -> None:
    """Write every digit of each score, so that reading gives the same metrics."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as text,
    ):
        writer = csv.writer(text)
        writer.writerow(_HEADER)
        writer.writerows(
            (
                as_text(trial.subject),
                as_text(trial.label),
                bool(trial.is_live),
                "" if trial.is_live else as_text(trial.material or UNKNOWN_MATERIAL),
                "nan" if trial.score is None else float(trial.score),
            )
            for trial in trials
        )

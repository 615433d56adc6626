"""Score files: the columns that bob.pad.base reads, then the sensor, the model and the code."""

import csv
from collections.abc import Iterable

from ridgeguard.datasets.names import UNKNOWN_MATERIAL, material_key, usual_spellings
from ridgeguard.evaluation.trials import Trial
from ridgeguard.files import StrPath, replacing
from ridgeguard.outputs import Kind, opens_with
from ridgeguard.tables import as_text, read_table

_HEADER = "claimed_id,test_label,is_bonafide,attack_type,score,sensor,model,code"
_REQUIRED = {"is_bonafide": ("is_live", "label", "class"), "score": ()}
_OPTIONAL = {
    "claimed_id": ("subject",),
    "test_label": ("path",),
    "attack_type": ("material",),
    "sensor": (),
    "model": (),
    "code": (),
}

SCORES = Kind("a score file", (".csv", ".txt"), opens_with(f"{_HEADER}\r\n".encode()))


def read_scores(path: StrPath, *, live_label: str | None = None) -> list[Trial]:
    """Read a score file. Spellings of one name take the one that the file uses most."""
    table = read_table(path, _REQUIRED, _OPTIONAL)
    subjects, labels, attacks, sensors, models, codes = map(table.texts, _OPTIONAL)
    materials, sensor_names = usual_spellings(attacks, material_key), usual_spellings(sensors)
    people = usual_spellings(subjects, str.casefold)
    classes, scores = table.labels("is_bonafide", live_label), table.numbers("score")
    return [
        Trial(
            labels[row],
            is_live,
            None if is_live else materials[attacks[row]] or UNKNOWN_MATERIAL,
            scores[row],
            people[subjects[row]],
            sensor_names[sensors[row]],
            models[row],
            codes[row],
        )
        for row, is_live in enumerate(classes)
    ]


def write_scores(path: StrPath, trials: Iterable[Trial]) -> None:
    """Write every digit of each score, so that reading gives the same metrics."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as text,
    ):
        writer = csv.writer(text)
        writer.writerow(_HEADER.split(","))
        writer.writerows(
            (
                *map(as_text, (trial.subject, trial.label)),
                bool(trial.is_live),
                as_text(trial.attack),
                "nan" if trial.score is None else float(trial.score),
                *map(as_text, (trial.sensor, trial.model, trial.code)),
            )
            for trial in trials
        )

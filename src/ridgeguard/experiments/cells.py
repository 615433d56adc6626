"""One model of a study, with its scores. A cell's folder is named by all that shapes it."""

import hashlib
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ridgeguard.datasets import Audit, Sample
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import to_png
from ridgeguard.errors import RidgeguardError
from ridgeguard.evaluation import Trial, read_scores, write_scores
from ridgeguard.evaluation.run import score_samples
from ridgeguard.files import file_name, write_atomically
from ridgeguard.making.adapt import adapt_model
from ridgeguard.making.pictures import TRAINING_IMAGES, draw_pictures
from ridgeguard.making.train import train_model
from ridgeguard.model import Model
from ridgeguard.settings import Settings
from ridgeguard.training.machine import use_one_thread
from ridgeguard.training.timing import expected_seconds, training_seconds

TARGET_PRINTS = 20
_SECONDS_A_TEST_PRINT = {"patches": 0.006, "region": 0.012}


@dataclass(frozen=True)
class Cell:
    source: str
    settings: Settings
    left_out: str | None = None
    """A material that training doesn't see."""
    base: "Cell | None" = None
    """The cell that this one adapts to all other sensors."""

    @property
    def recipe(self) -> str:
        unused = {"adaptation", "gan"} if self.base is None else set()
        return f"{self.source} {self.left_out} {self.settings.model_dump_json(exclude=unused)}"


@dataclass(frozen=True)
class Study:
    """The data, by sensor, and the folder of cells."""

    training: dict[str, list[Sample]]
    testing: dict[str, list[Sample]]
    found: Audit
    out: Path
    keeps_pictures: bool = False

    @cached_property
    def _data(self) -> dict[str, str]:
        return {
            sensor: _digest("\n".join(self.found.identify([*own, *self.testing[sensor]])))
            for sensor, own in self.training.items()
        }

    def folder(self, cell: Cell) -> Path:
        data = "".join(self._data.values()) if cell.base else self._data[cell.source]
        kind = cell.settings.adaptation.method if cell.base else "trained"
        name = f"{cell.settings.preset}-{file_name(cell.source)}-{kind}-seed{cell.settings.seed}"
        return self.out / "cells" / f"{name}-{_digest(cell.recipe + data)}"

    def model_file(self, cell: Cell) -> Path:
        return self.folder(cell) / "cell.model"

    def scores_file(self, cell: Cell, sensor: str) -> Path:
        return self.folder(cell) / f"scores-{file_name(sensor)}-{self._data[sensor]}.csv"

    def trials(self, cell: Cell, sensor: str) -> list[Trial]:
        return read_scores(self.scores_file(cell, sensor))

    def materials(self, sensor: str) -> list[str]:
        return sorted({sample.material for sample in self.training[sensor] if sample.material})

    def seconds(self, cell: Cell, sensors: list[str]) -> float:
        """What is left to do for a cell."""
        tests = sum(len(self.testing[sensor]) for sensor in sensors)
        seconds = tests * _SECONDS_A_TEST_PRINT[cell.settings.preprocessing.kind]
        if self.model_file(cell).exists():
            return seconds
        estimate = expected_seconds if cell.base else training_seconds
        return seconds + estimate(cell.settings, len(self.training[cell.source]))

    def run(self, work: tuple[Cell, list[str]]) -> None:
        """Make the cell's model, unless it is there, and score these sensors with it."""
        cell, sensors = work
        use_one_thread()
        try:
            if not self.model_file(cell).exists():
                (self._adapt if cell.base else self._train)(cell)
            model = Model.load(self.model_file(cell), warn=False)
        except RidgeguardError as error:
            raise type(error)(f"in the cell {self.folder(cell).name}: {error}") from error
        for sensor in sensors:
            # The paper has no sensor check, and an unadapted model would refuse other sensors.
            is_known = any(profile.name == sensor for profile in model.card.profiles)
            detector = Detector(model, any_sensor=cell.settings.preset == "paper" or not is_known)
            scored = score_samples(detector, self._tests(cell, sensor))
            write_scores(self.scores_file(cell, sensor), (each.trial for each in scored))

    def _train(self, cell: Cell) -> None:
        samples = self.training[cell.source]
        kept = [sample for sample in samples if sample.is_live or sample.material != cell.left_out]
        train_model(kept, self.found, cell.settings, self.model_file(cell), keep_failed=True)

    def _adapt(self, cell: Cell) -> None:
        assert cell.base
        base, path = Model.load(self.model_file(cell.base)), self.model_file(cell)
        targets = []
        for sensor, samples in self.training.items():
            if sensor != cell.source:
                live = [sample for sample in samples if sample.is_live]
                rng = random.Random(cell.settings.seed)
                targets.append(rng.sample(live, min(TARGET_PRINTS, len(live))))
        source = self.training[cell.source]
        adapted = adapt_model(
            base, targets, source, cell.settings, path, are_new=True, keep_failed=True
        )
        picture = draw_pictures(base, adapted).get(TRAINING_IMAGES) if self.keeps_pictures else None
        if picture is not None:
            write_atomically(path.with_name(TRAINING_IMAGES), to_png(picture))
        adapted.save(path)

    def _tests(self, cell: Cell, sensor: str) -> list[Sample]:
        tests = self.testing[sensor]
        if cell.left_out is None:
            return tests
        spoofs = [sample for sample in tests if sample.material == cell.left_out]
        unseen = [sample for sample in self.training[sensor] if sample.material == cell.left_out]
        return [sample for sample in tests if sample.is_live] + (spoofs or unseen)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]

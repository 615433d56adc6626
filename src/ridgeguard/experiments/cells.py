"""One model of a study, with its scores. A cell's folder is named by all that shapes it."""

import hashlib
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ridgeguard.datasets import Audit, Sample
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import to_png
from ridgeguard.errors import RidgeguardError
from ridgeguard.evaluation import Trial, read_scores, write_scores
from ridgeguard.evaluation.run import score_samples
from ridgeguard.experiments import outside
from ridgeguard.files import file_name, write_atomically
from ridgeguard.making.adapt import adapt_model
from ridgeguard.making.pictures import TRAINING_IMAGES, draw_pictures
from ridgeguard.making.train import train_model
from ridgeguard.model import Model
from ridgeguard.settings import Settings
from ridgeguard.training.machine import one_thread
from ridgeguard.training.timing import expected_seconds, training_seconds
from ridgeguard.version import release

TARGET_PRINTS = 20
_SECONDS_A_TEST_PRINT = {"patches": 0.006, "region": 0.012}


@dataclass(frozen=True)
class System:
    """A preset or an outside system, with one seed."""

    settings: Settings
    function: str | None = None
    """An outside system, which takes only the seed from the settings."""
    code: tuple[tuple[str, str], ...] = ()
    """For each function of the user's: the table of settings that names it, and its digest."""

    @property
    def name(self) -> str:
        return self.function or self.settings.preset

    def changed(self, changes: dict[str, Any]) -> System:
        return replace(self, settings=self.settings.changed(changes))


@dataclass(frozen=True)
class Cell:
    source: str
    system: System
    left_out: str | None = None
    """A material that training doesn't see."""
    only: str | None = None
    """The one material that training sees."""
    base: Cell | None = None
    """The cell that this one adapts to all other sensors."""

    @property
    def settings(self) -> Settings:
        return self.system.settings

    @property
    def has_model(self) -> bool:
        return self.system.function is None

    @property
    def recipe(self) -> str:
        unused = {"adaptation", "gan"} if self.base is None else set()
        settings = self.settings.model_dump_json(exclude=unused)
        code = [digest for table, digest in self.system.code if table not in unused]
        system = self.system.name, code, settings
        return repr((self.source, self.left_out, self.only, self.base is None, *system))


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
        kind = "adapted" if cell.base else "trained"
        name = file_name(f"{cell.system.name}-{cell.source}") + f"-{kind}-seed{cell.settings.seed}"
        return self.out / "cells" / f"{name}-{_digest(release() + cell.recipe + data)}"

    def model_file(self, cell: Cell) -> Path:
        return self.folder(cell) / "cell.model"

    def scores_file(self, cell: Cell, sensor: str) -> Path:
        return self.folder(cell) / f"scores-{file_name(sensor)}-{self._data[sensor]}.csv"

    def trials(self, cell: Cell, sensor: str) -> list[Trial]:
        return read_scores(self.scores_file(cell, sensor))

    def pooled(self, scored: Iterable[tuple[Cell, str]]) -> list[Trial]:
        return [trial for each in dict.fromkeys(scored) for trial in self.trials(*each)]

    def materials(self, sensor: str) -> list[str]:
        return sorted({sample.material for sample in self.training[sensor] if sample.material})

    def seconds(self, cell: Cell, sensors: list[str]) -> float:
        """What is left to do for a cell. An outside system's time is unknown."""
        if not cell.has_model:
            return 0
        tests = sum(len(self.testing[sensor]) for sensor in sensors)
        seconds = tests * _SECONDS_A_TEST_PRINT[cell.settings.preprocessing.kind]
        if self.model_file(cell).exists():
            return seconds
        estimate = expected_seconds if cell.base else training_seconds
        return seconds + estimate(cell.settings, len(self.training[cell.source]))

    @one_thread()
    def run(self, work: tuple[Cell, list[str]]) -> None:
        """Make the cell's model, unless it is there, and score these sensors with it."""
        cell, sensors = work
        if name := cell.system.function:
            targets = [sample for own in self._targets(cell) for sample in own]
            scorer = outside.fit(name, self._sources(cell), targets, cell.settings.seed)
        else:
            model = self._model(cell)
        for sensor in sensors:
            tests = self._tests(cell, sensor)
            trials = outside.score(name, scorer, tests) if name else _score(model, cell, tests)
            write_scores(self.scores_file(cell, sensor), trials)

    def _model(self, cell: Cell) -> Model:
        try:
            if not self.model_file(cell).exists():
                (self._adapt if cell.base else self._train)(cell)
            return Model.load(self.model_file(cell), warn=False)
        except RidgeguardError as error:
            raise type(error)(f"in the cell {self.folder(cell).name}: {error}") from error

    def _sources(self, cell: Cell) -> list[Sample]:
        seen = {cell.only} if cell.only else set(self.materials(cell.source)) - {cell.left_out}
        return [s for s in self.training[cell.source] if s.is_live or s.material in seen]

    def _targets(self, cell: Cell) -> list[list[Sample]]:
        """The live prints that each other sensor gives. Every system gets the same ones."""
        others = [own for sensor, own in self.training.items() if sensor != cell.source]
        live = [[sample for sample in own if sample.is_live] for own in others if cell.base]
        seed = cell.settings.seed
        return [random.Random(seed).sample(own, min(TARGET_PRINTS, len(own))) for own in live]

    def _train(self, cell: Cell) -> None:
        source, path = self._sources(cell), self.model_file(cell)
        train_model(source, self.found, cell.settings, path, keep_failed=True)

    def _adapt(self, cell: Cell) -> None:
        assert cell.base
        base, path = Model.load(self.model_file(cell.base), warn=False), self.model_file(cell)
        targets, source = self._targets(cell), self._sources(cell)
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


def _score(model: Model, cell: Cell, tests: list[Sample]) -> list[Trial]:
    # The paper has no sensor check, and an unadapted model would refuse other sensors.
    is_known = any(profile.name == tests[0].sensor for profile in model.card.profiles)
    detector = Detector(model, any_sensor=cell.settings.preset == "paper" or not is_known)
    return [each.trial for each in score_samples(detector, tests)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]

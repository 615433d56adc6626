"""Planning the paper's experiments, running the cells that are left, and writing the results."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ridgeguard import cluster
from ridgeguard.datasets import Sample, Split, audit, load_dataset
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.experiments.cells import Cell, Study
from ridgeguard.experiments.designs import DESIGNS, Plan, entries
from ridgeguard.experiments.overview import failed_checks, write_overview
from ridgeguard.experiments.results import fill
from ridgeguard.files import check_output, write_atomically
from ridgeguard.parallel import map_in_processes, usable_cores, usable_memory
from ridgeguard.progress import duration
from ridgeguard.settings import PRESETS, Settings, make_settings, read_config
from ridgeguard.simulate import is_simulated
from ridgeguard.training.machine import Machine, use_one_thread

_log = logging.getLogger(__name__)
_SPLITS: tuple[Split, Split] = ("train", "test")
_BYTES_A_CELL = 4 * 2**30
_SMOKE_GAN = {"filters": 4, "blocks": 1, "crop": 64, "steps": 4}
BUDGETS: dict[str, dict[str, dict[str, Any]]] = {
    "full": {"default": {}, "paper": {}},
    "small": {
        "default": {"training": {"epochs": 8}, "gan": {"steps": 150}},
        "paper": {
            "training": {"epochs": 3},
            "adaptation": {"epochs": 1},
            "gan": {"filters": 16, "blocks": 3, "crop": 96, "steps": 400},
        },
    },
    "smoke": {
        "default": {
            "training": {"epochs": 1, "least_epoch_size": 256, "validation_fraction": 0},
            "adaptation": {"epochs": 1},
            "gan": _SMOKE_GAN,
        },
        "paper": {"training": {"epochs": 1}, "adaptation": {"epochs": 1}, "gan": _SMOKE_GAN},
    },
}

Work = tuple[Cell, list[str]]
"""A cell, and the sensors that it has yet to score."""


class Reproduction:
    def __init__(
        self,
        data: Path,
        out: Path,
        preset: str | None,
        tables: str,
        seeds: str,
        budget: str,
        config: Path | None,
        live_label: str | None,
    ) -> None:
        names = [name.lower() for name in _listed(tables)]
        if not names or not DESIGNS.keys() >= set(names):
            raise SettingsError(f"the tables are {', '.join(DESIGNS)}, and not {tables!r}")
        self._budget = f"{budget}, changed by {config.name}" if config else budget
        self._settings = _settings(preset, seeds, budget, config)
        check_output(out / "report.html")
        self._study = study = _study(data, out, live_label)
        self._plan: Plan = {}
        for name in sorted(set(names), key=list(DESIGNS).index):
            design = DESIGNS[name]
            rows = {key: list(design.rows(study, own)) for key, own in self._settings.items()}
            if any(rows.values()) and (len(study.training) > 1 or not design.is_cross_sensor):
                self._plan[name] = rows
            else:
                _log.warning("Left out, for want of sensors or materials: %s", design.title)
        if not self._plan:
            raise DataError(f"{data} has too few sensors or materials for these tables")

    def describe(self) -> str:
        use_one_thread()  # as in a cell
        waves = self._waves()
        cells = [len(wave) for wave in waves]
        left = [self._left(wave) for wave in waves]
        seconds = [[self._study.seconds(*work) for work in wave] for wave in left]
        expected = sum(max([sum(wave) / _processes(), *wave]) for wave in seconds)
        return "\n".join(
            [
                f"Sensors: {', '.join(self._study.training)}",
                self._notes(),
                *(f"  {DESIGNS[name].title}" for name in self._plan),
                f"{cells[0]} models to train and {cells[1]} to adapt, "
                f"of which {sum(cells) - sum(map(len, left))} are done.",
                f"Expect about {duration(expected)} on this machine.",
            ]
        )

    def run(self, ray: str | None, *, show_prints: bool) -> str:
        """Returns the tables as Markdown."""
        study = self._study
        shows = show_prints or all(map(is_simulated, study.found.digests))
        study = replace(study, keeps_pictures=shows)
        for wave in map(self._left, self._waves()):
            for done, ((cell, _), _) in enumerate(
                zip(wave, _run(study, wave, ray), strict=True), 1
            ):
                _log.info("Finished %d of %d: %s", done, len(wave), study.folder(cell).name)
        tables = {name: fill(name, rows, study) for name, rows in self._plan.items()}
        for name, table in tables.items():
            for suffix, text in (("csv", table.csv), ("md", table.markdown), ("tex", table.latex)):
                write_atomically(study.out / f"table-{name}.{suffix}", text())
        write_overview(study.out / "report.html", self._plan, tables, study, self._notes())
        failed = failed_checks(self._plan, study)
        for model, check, value, limit in failed.rows if failed else ():
            _log.warning("Failed a check: %s: %s is %s, limit %s", model, check, value, limit)
        _log.info("The tables and report.html are in %s", study.out)
        return "\n".join(table.markdown() for table in tables.values())

    def _notes(self) -> str:
        seeds = [str(each.seed) for each in next(iter(self._settings.values()))]
        return (
            f"Presets: {', '.join(self._settings)}. Budget: {self._budget}. "
            f"Seeds: {', '.join(seeds)}; ± is their standard deviation. "
            "A cross-sensor mean leaves out the sensor in training."
        )

    def _waves(self) -> list[list[Work]]:
        """The cells that train, then those that adapt them: each once, whichever tables use it."""
        wanted: dict[str, Work] = {}
        for _, sensor, cells in entries(self._plan):
            for cell in cells:
                if cell.base:
                    wanted.setdefault(cell.base.recipe, (cell.base, []))
                sensors = wanted.setdefault(cell.recipe, (cell, []))[1]
                sensors += [sensor] if sensor not in sensors else []
        return [
            [w for w in wanted.values() if bool(w[0].base) is adapts] for adapts in (False, True)
        ]

    def _left(self, wave: list[Work]) -> list[Work]:
        study = self._study
        missing = [
            (cell, [sensor for sensor in sensors if not study.scores_file(cell, sensor).exists()])
            for cell, sensors in wave
        ]
        return [work for work in missing if work[1] or not study.model_file(work[0]).exists()]


def _run(study: Study, wave: list[Work], ray: str | None) -> Iterator[None]:
    if ray and wave:
        with cluster.connected(ray):
            yield from cluster.map_on_ray(Study.run, study, wave, gpu=True)
    elif min(_processes(), len(wave)) > 1:
        yield from map_in_processes(study.run, wave, _processes())
    else:
        yield from map(study.run, wave)


def _processes() -> int:
    if Machine().is_gpu:
        return 1
    return max(1, min(usable_cores(), usable_memory() // _BYTES_A_CELL))


def _listed(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text)


def _settings(
    preset: str | None, seeds: str, budget: str, config: Path | None
) -> dict[str, list[Settings]]:
    if not _listed(seeds) or not all(seed.isdecimal() for seed in _listed(seeds)):
        raise SettingsError(f"seeds are whole numbers, such as 0,1,2, and not {seeds!r}")
    changes = read_config(config)
    for key, value in changes.items():
        if key not in PRESETS or not isinstance(value, dict):
            raise SettingsError(f"in {config}, put {key} under a preset, as in [paper.{key}]")
    return {
        name: [
            make_settings(name, BUDGETS[budget][name])
            .changed(changes.get(name, {}))
            .changed({"seed": seed})
            for seed in dict.fromkeys(map(int, _listed(seeds)))
        ]
        for name in ([preset] if preset else ["paper", "default"])
    }


def _study(data: Path, out: Path, live_label: str | None) -> Study:
    dataset = load_dataset(data, live_label=live_label)
    found = audit(dataset.samples)
    found.refuse_leaks()
    readable = found.readable(dataset.samples)

    def of(sensor: str, split: Split) -> list[Sample]:
        own = [sample for sample in readable if (sample.sensor, sample.split) == (sensor, split)]
        if len({sample.is_live for sample in own}) < 2:
            raise DataError(f"{sensor} needs live prints and spoofs in a {split}ing split")
        return own

    training, testing = ({s: of(s, split) for s in dataset.sensors} for split in _SPLITS)
    return Study(training, testing, found, out.absolute())

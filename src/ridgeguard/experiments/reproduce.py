"""Planning the paper's experiments, running the cells that are left, and writing the results."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ridgeguard import cluster
from ridgeguard.datasets import Sample, Split, audit, load_dataset
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.evaluation import write_scores
from ridgeguard.evaluation.scores import SCORES
from ridgeguard.experiments.cells import Cell, Study
from ridgeguard.experiments.designs import DESIGNS, Plan, by_stage, entries
from ridgeguard.experiments.overview import failed_checks, write_overview
from ridgeguard.experiments.results import FORMATS, Table, fill
from ridgeguard.experiments.systems import Lineup
from ridgeguard.files import write_atomically
from ridgeguard.outputs import REPORT, guard
from ridgeguard.parallel import map_in_processes, usable_cores, usable_memory
from ridgeguard.progress import duration
from ridgeguard.simulate import is_simulated
from ridgeguard.training.machine import Machine, one_thread

_log = logging.getLogger(__name__)
_SPLITS: tuple[Split, Split] = ("train", "test")
_BYTES_A_CELL = 4 * 2**30

Work = tuple[Cell, list[str]]
"""A cell, and the sensors that it has yet to score."""


class Reproduction:
    """`processes` is how many cells may run at once; None is one for each core."""

    def __init__(
        self,
        data: Path,
        out: Path,
        lineup: Lineup,
        tables: Sequence[str] | None = None,
        live_label: str | None = None,
        processes: int | None = None,
    ) -> None:
        names = list(DESIGNS) if tables is None else [name.lower() for name in tables]
        if not names or not DESIGNS.keys() >= set(names):
            raise SettingsError(f"the tables are {', '.join(DESIGNS)}, and not {','.join(names)!r}")
        self._lineup, self._data, self._processes = lineup, data, processes or _most_processes()
        self._study = study = _study(data, out, live_label)
        self._plan: Plan = {}
        for name in sorted(set(names), key=list(DESIGNS).index):
            design = DESIGNS[name]
            rows = {key: list(design.rows(study, own)) for key, own in lineup.systems.items()}
            if any(rows.values()) and (len(study.training) > 1 or not design.is_cross_sensor):
                self._plan[name] = rows
            else:
                _log.warning(
                    "Left out, for want of sensors, materials or a preset: %s", design.title
                )
        if not self._plan:
            raise DataError(
                f"{data} has too few sensors or materials for these tables; "
                "and Table 6 needs the paper's preset"
            )

    @one_thread()  # as in a cell
    def describe(self) -> str:
        waves = self._waves()
        cells = [len(wave) for wave in waves]
        left = [self._left(wave) for wave in waves]
        seconds = [[self._study.seconds(*work) for work in wave] for wave in left]
        expected = sum(max([sum(wave) / self._processes, *wave]) for wave in seconds)
        is_all_ours = all(cell.has_model for wave in left for cell, _ in wave)
        return "\n".join(
            [
                f"Sensors: {', '.join(self._study.training)}",
                self._lineup.notes,
                *(f"  {DESIGNS[name].title}" for name in self._plan),
                f"{cells[0]} models to train and {cells[1]} to adapt, "
                f"of which {sum(cells) - sum(map(len, left))} are done.",
                f"Expect about {duration(expected)} on this machine"
                + ("." if is_all_ours else ", and the outside systems' own time."),
            ]
        )

    def run(self, ray: str | None = None, *, show_prints: bool = False) -> dict[str, Table]:
        shows = show_prints or all(map(is_simulated, self._study.found.digests))
        study = replace(self._study, keeps_pictures=shows)
        report, score_files = study.out / "report.html", self._score_files()
        table_files = {
            study.out / f"table-{name}{kind.suffixes[0]}": (name, kind)
            for name in self._plan
            for kind in FORMATS
        }
        with guard(
            (report, REPORT),
            *((path, kind) for path, (_, kind) in table_files.items()),
            *((path, SCORES) for path in score_files),
            inputs=[self._data],
        ):
            self._run_cells(study, ray)
            tables = {name: fill(name, rows, study) for name, rows in self._plan.items()}
            for path, (name, kind) in table_files.items():
                write_atomically(path, FORMATS[kind](tables[name]))
            for path, scored in score_files.items():
                write_scores(path, study.pooled(scored))
            write_overview(report, self._plan, tables, study, self._lineup.notes)
        failed = failed_checks(self._plan, study)
        for model, check, value, limit in failed.rows if failed else ():
            _log.warning("Failed a check: %s: %s is %s, limit %s", model, check, value, limit)
        _log.info("The tables, scores and report.html are in %s", study.out)
        return tables

    def _run_cells(self, study: Study, ray: str | None) -> None:
        for wave in map(self._left, self._waves()):
            outcomes = zip(wave, _run(study, wave, ray, self._processes), strict=True)
            for done, ((cell, _), _) in enumerate(outcomes, 1):
                _log.info("Finished %d of %d: %s", done, len(wave), study.folder(cell).name)

    def _score_files(self) -> dict[Path, list[tuple[Cell, str]]]:
        """One file for each system, stage and seed, with the same prints in the same order."""
        files: dict[Path, list[tuple[Cell, str]]] = {}
        for (system, stage), own in by_stage(self._plan).items():
            for cells, sensor in own:
                for cell in cells:
                    name = f"{system.replace(':', '.')}-{stage}-seed{cell.settings.seed}.csv"
                    files.setdefault(self._study.out / "scores" / name, []).append((cell, sensor))
        return files

    def _waves(self) -> list[list[Work]]:
        """The cells that train, then those that adapt them: each once, whichever tables use it."""
        wanted: dict[str, Work] = {}
        for _, sensor, cells in entries(self._plan):
            for cell in cells:
                if cell.base and cell.has_model:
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
        return [
            (cell, sensors)
            for cell, sensors in missing
            if sensors or (cell.has_model and not study.model_file(cell).exists())
        ]


def _run(study: Study, wave: list[Work], ray: str | None, processes: int) -> Iterator[None]:
    if ray and wave:
        with cluster.connected(ray):
            yield from cluster.map_on_ray(Study.run, study, wave, gpu=True)
    elif min(processes, len(wave)) > 1:
        yield from map_in_processes(study.run, wave, processes)
    else:
        yield from map(study.run, wave)


def _most_processes() -> int:
    if Machine().is_gpu:
        return 1
    return max(1, min(usable_cores(), usable_memory() // _BYTES_A_CELL))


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

"""The report of `reproduce`."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from ridgeguard.evaluation import Trial
from ridgeguard.experiments.cells import Cell, Study
from ridgeguard.experiments.designs import Plan, by_stage, entries
from ridgeguard.experiments.results import ALL_SOURCES, Table
from ridgeguard.making.pictures import TRAINING_IMAGES
from ridgeguard.model import Model
from ridgeguard.report import charts, sections
from ridgeguard.report.page import Grid, Picture, Section, write_page

_STAGES = {"4": "unadapted", "5": "adapted"}


def write_overview(
    path: Path, plan: Plan, tables: dict[str, Table], study: Study, notes: str
) -> None:
    """Tables have every seed; the charts are of the first."""
    tests = [sample for samples in study.testing.values() for sample in samples]
    runs = _runs(plan, study)
    adapted = {_name(cell): cell for cell in _first_seeds(plan) if cell.base}
    models = {name: _load(study, cell) for name, cell in adapted.items()}
    compared: dict[str, Model] = {}
    for cell in _first_seeds({"5": plan.get("5", {})}):
        model, name = models[_name(cell)], f"{cell.settings.preset}, from {cell.source}"
        compared |= {f"{name}: before": model.before_adaptation(), f"{name}: after": model}
    if not compared:
        cells = {
            f"{c.settings.preset}, {c.source}": c for c in _first_seeds(plan)[::-1] if not c.base
        }
        compared = {name: _load(study, cell) for name, cell in cells.items()}
    pictures = {name: study.folder(cell) / TRAINING_IMAGES for name, cell in adapted.items()}
    made = [Picture(name, file.read_bytes()) for name, file in pictures.items() if file.exists()]
    page = [
        Section("Across sensors", "ACE, by the sensor in training.", list(_heat_maps(tables))),
        Section("Tables", notes, [table.grid() for table in tables.values()]),
        Section(
            "Failed checks", "`train` or `adapt` would refuse these.", [failed_checks(plan, study)]
        ),
        *sections.rates(runs),
        sections.features(compared, tests),
        sections.learning_curves(models or compared),
        sections.gan_losses(models),
        sections.worst_errors(runs, show_prints=study.keeps_pictures),
        sections.undecided_prints(runs),
        sections.prints(
            tests, made if study.keeps_pictures else (), show_prints=study.keeps_pictures
        ),
    ]
    write_page(path, "The paper's experiments", page, simulated=sections.any_simulated(tests))


def failed_checks(plan: Plan, study: Study) -> Grid | None:
    cells = {cell: None for _, _, own in entries(plan) for cell in own if cell.has_model}
    rows = [
        [
            f"{_name(cell)}, seed {cell.settings.seed}",
            check.name,
            f"{check.value:g}",
            f"{check.limit:g}",
        ]
        for cell in cells
        for check in _load(study, cell).card.failed_checks
    ]
    return Grid("Failed checks", ["Model", "Check", "Value", "Limit"], rows, 2) if rows else None


def _first_seeds(plan: Plan) -> list[Cell]:
    return list(dict.fromkeys(cells[0] for _, _, cells in entries(plan) if cells[0].has_model))


def _load(study: Study, cell: Cell) -> Model:
    return Model.load(study.model_file(cell), warn=False)


def _name(cell: Cell) -> str:
    method = cell.settings.adaptation.method
    kind = f"cyclegan ({cell.settings.gan.loss})" if method == "cyclegan" else method
    return f"{cell.settings.preset}, {kind if cell.base else 'trained'}, from {cell.source}"


def _runs(plan: Plan, study: Study) -> dict[str, list[Trial]]:
    """Each system's trials, pooled over sensors."""
    groups = {f"{system}, {stage}": own for (system, stage), own in by_stage(plan).items()}
    if not groups:
        for _, sensor, cells in entries(plan):
            groups.setdefault(cells[0].system.name, []).append((cells, sensor))
    return {
        name: study.pooled((cells[0], sensor) for cells, sensor in own)
        for name, own in groups.items()
    }


def _heat_maps(tables: dict[str, Table]) -> Iterator[Picture]:
    maps: dict[str, dict[str, dict[str, float | None]]] = {}
    for name in _STAGES.keys() & tables.keys():
        for line in tables[name].lines:
            preset, source, rate = line.labels
            if rate == "ACE" and line.values and source != ALL_SOURCES:
                aces = {sensor: mean(v) if v else None for sensor, v in line.values.items()}
                maps.setdefault(f"{preset}, {_STAGES[name]}", {})[source] = aces
    for caption in sorted(maps, reverse=True):
        yield charts.heat_map(caption, maps[caption])

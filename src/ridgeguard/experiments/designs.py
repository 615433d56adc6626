"""The experiments: which cell, tested on which sensor, goes where in each table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from ridgeguard.experiments.cells import Cell, Study, System


@dataclass(frozen=True)
class Row:
    labels: tuple[str, ...]
    rate: str
    """A field of `Metrics`."""
    cells: dict[str, list[Cell]]
    """For each sensor tested, a cell for each seed."""
    not_averaged: str | None = None
    """The sensor in training, which a cross-sensor mean leaves out."""
    materials: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each sensor tested, the only spoofs that count."""


@dataclass(frozen=True)
class Design:
    title: str
    headings: tuple[str, ...]
    rows: Callable[[Study, Sequence[System]], Iterator[Row]]
    """One system's rows, given that system with each seed."""
    is_cross_sensor: bool = False


Plan = dict[str, dict[str, list[Row]]]
"""The rows of each table, by system."""

_RATES = {"Acc": "accuracy", "ACE": "ace"}


def entries(plan: Plan) -> Iterator[tuple[str, str, Sequence[Cell]]]:
    """The table, the sensor tested and the cells of every figure."""
    for table, by_system in plan.items():
        for rows in by_system.values():
            for row in rows:
                yield from ((table, sensor, cells) for sensor, cells in row.cells.items())


def by_stage(plan: Plan) -> dict[tuple[str, str], list[tuple[Sequence[Cell], str]]]:
    """For each system, on the same sensor, unadapted and adapted: its cells and tested sensors."""
    main: Plan = {table: plan[table] for table in ("materials", "4", "5") if table in plan}
    found: dict[tuple[str, str], dict[tuple[tuple[Cell, ...], str], None]] = {}
    for _, sensor, cells in entries(main):
        first = cells[0]
        stage = (
            "adapted" if first.base else "same-sensor" if sensor == first.source else "unadapted"
        )
        found.setdefault((first.system.name, stage), {})[tuple(cells), sensor] = None
    return {key: list(own) for key, own in sorted(found.items())}


def trained(sensor: str, seeds: Sequence[System], **materials: Any) -> list[Cell]:
    return [Cell(sensor, system, **materials) for system in seeds]


def adapted(sensor: str, seeds: Sequence[System], **changes: Any) -> list[Cell]:
    return [Cell(sensor, each.changed(changes), base=Cell(sensor, each)) for each in seeds]


def _others(study: Study, source: str, cells: list[Cell]) -> dict[str, list[Cell]]:
    return {sensor: cells for sensor in study.training if sensor != source}


def _variants(system: System) -> dict[str, dict[str, Any]]:
    """Table 3's labels, and the settings that each changes."""
    if system.function:
        return {"its own": {}}
    own, size = system.settings.training.augmentation, system.settings.network.patch_size
    kinds = {k: {"training": {"augmentation": k}} for k in ("none", "simple", "cutmix", own)}
    if system.name != "paper":
        return dict(kinds)
    variants = {f"{kind}, p = {size}": changes for kind, changes in kinds.items()}
    return variants | {f"{own}, p = 4": {"network": {"patch_size": 4}}}


def _augmentations(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    for label, changes in _variants(seeds[0]).items():
        changed = [system.changed(changes) for system in seeds]
        cells = {sensor: trained(sensor, changed) for sensor in study.training}
        for name, rate in _RATES.items():
            yield Row((label, name), rate, cells)


def _unadapted(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    for source in study.training:
        cells = dict.fromkeys(study.training, trained(source, seeds))
        for name, rate in _RATES.items():
            yield Row((source, name), rate, cells, not_averaged=source)


def _adapted(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    for source in study.training:
        for name, rate in _RATES.items():
            yield Row((source, name), rate, _others(study, source, adapted(source, seeds)))


def _gan_losses(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    for source in study.training if seeds[0].name == "paper" else ():
        yield Row((source, "No-GAN"), "accuracy", _others(study, source, trained(source, seeds)))
        for name, loss in (("GAN", "log"), ("LSGAN", "least-squares")):
            cells = adapted(source, seeds, adaptation={"method": "cyclegan"}, gan={"loss": loss})
            yield Row((source, name), "accuracy", _others(study, source, cells))


def _known_materials(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    cells = {sensor: trained(sensor, seeds) for sensor in study.training}
    known = {sensor: frozenset(study.materials(sensor)) for sensor in cells}
    unknown = {
        sensor: frozenset(s.material for s in study.testing[sensor] if s.material) - known[sensor]
        for sensor in cells
    }
    yield Row(("FerrFake, known materials",), "ferrfake", cells, materials=known)
    yield Row(("FerrFake, unknown materials",), "ferrfake", cells, materials=unknown)
    yield Row(("FerrLive",), "ferrlive", cells)


def _left_out(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    sensors = [sensor for sensor in study.training if len(study.materials(sensor)) > 1]
    for material in sorted({each for sensor in sensors for each in study.materials(sensor)}):
        having = [sensor for sensor in sensors if material in study.materials(sensor)]
        cells = {sensor: trained(sensor, seeds, left_out=material) for sensor in having}
        yield Row((material, "FerrFake"), "ferrfake", cells)
        yield Row((material, "FerrLive"), "ferrlive", cells)


def _across_materials(study: Study, seeds: Sequence[System]) -> Iterator[Row]:
    pairs: dict[tuple[str, str], dict[str, list[Cell]]] = {}
    for sensor, tests in study.testing.items():
        known = study.materials(sensor)
        for taught, tested in product(known, {each.material for each in tests if each.material}):
            cells = trained(sensor, seeds, only=taught if len(known) > 1 else None)
            pairs.setdefault((taught, tested), {})[sensor] = cells
    for (taught, tested), own in sorted(pairs.items()):
        yield Row((taught, tested), "ace", own, materials=dict.fromkeys(own, frozenset({tested})))


DESIGNS = {
    "3": Design("Table 3: the same sensor", ("Augmentation, patch size", "Rate"), _augmentations),
    "4": Design("Table 4: across sensors, unadapted", ("Trained on", "Rate"), _unadapted, True),
    "5": Design("Table 5: across sensors, adapted", ("Trained on", "Rate"), _adapted, True),
    "6": Design("Table 6: accuracy by GAN loss", ("Trained on", "GAN"), _gan_losses, True),
    "materials": Design("Known and unknown materials", ("Rate",), _known_materials),
    "leave-one-out": Design("One material left out of training", ("Material", "Rate"), _left_out),
    "cross-material": Design(
        "ACE by training and testing material", ("Trained on", "Tested on"), _across_materials
    ),
}

"""The experiments: which cell, tested on which sensor, goes where in each table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ridgeguard.experiments.cells import Cell, Study
from ridgeguard.settings import Settings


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
    rows: Callable[[Study, Sequence[Settings]], Iterator[Row]]
    """One preset's rows, given its settings for each seed."""
    is_cross_sensor: bool = False


Plan = dict[str, dict[str, list[Row]]]
"""The rows of each table, by preset."""

_RATES = {"Acc": "accuracy", "ACE": "ace"}


def entries(plan: Plan) -> Iterator[tuple[str, str, Sequence[Cell]]]:
    """The table, the sensor tested and the cells of every figure."""
    for table, by_preset in plan.items():
        for rows in by_preset.values():
            for row in rows:
                yield from ((table, sensor, cells) for sensor, cells in row.cells.items())


def trained(sensor: str, seeds: Sequence[Settings], left_out: str | None = None) -> list[Cell]:
    return [Cell(sensor, settings, left_out) for settings in seeds]


def adapted(sensor: str, seeds: Sequence[Settings], **changes: Any) -> list[Cell]:
    return [Cell(sensor, each.changed(changes), base=Cell(sensor, each)) for each in seeds]


def _others(study: Study, source: str, cells: list[Cell]) -> dict[str, list[Cell]]:
    return {sensor: cells for sensor in study.training if sensor != source}


def _augmentations(study: Study, seeds: Sequence[Settings]) -> Iterator[Row]:
    own, size = seeds[0].training.augmentation, seeds[0].network.patch_size
    variants = [("none", size), ("simple", size), ("cutmix", size), (own, size), (own, 4)]
    for augmentation, patch_size in dict.fromkeys(variants):
        changes = {
            "training": {"augmentation": augmentation},
            "network": {"patch_size": patch_size},
        }
        changed = [settings.changed(changes) for settings in seeds]
        cells = {sensor: trained(sensor, changed) for sensor in study.training}
        for name, rate in _RATES.items():
            yield Row((f"{augmentation}, p = {patch_size}", name), rate, cells)


def _unadapted(study: Study, seeds: Sequence[Settings]) -> Iterator[Row]:
    for source in study.training:
        cells = dict.fromkeys(study.training, trained(source, seeds))
        for name, rate in _RATES.items():
            yield Row((source, name), rate, cells, not_averaged=source)


def _adapted(study: Study, seeds: Sequence[Settings]) -> Iterator[Row]:
    for source in study.training:
        for name, rate in _RATES.items():
            yield Row((source, name), rate, _others(study, source, adapted(source, seeds)))


def _gan_losses(study: Study, seeds: Sequence[Settings]) -> Iterator[Row]:
    for source in study.training:
        yield Row((source, "No-GAN"), "accuracy", _others(study, source, trained(source, seeds)))
        for name, loss in (("GAN", "log"), ("LSGAN", "least-squares")):
            cells = adapted(source, seeds, adaptation={"method": "cyclegan"}, gan={"loss": loss})
            yield Row((source, name), "accuracy", _others(study, source, cells))


def _known_materials(study: Study, seeds: Sequence[Settings]) -> Iterator[Row]:
    cells = {sensor: trained(sensor, seeds) for sensor in study.training}
    known = {sensor: frozenset(study.materials(sensor)) for sensor in cells}
    unknown = {
        sensor: frozenset(s.material for s in study.testing[sensor] if s.material) - known[sensor]
        for sensor in cells
    }
    yield Row(("FerrFake, known materials",), "ferrfake", cells, materials=known)
    yield Row(("FerrFake, unknown materials",), "ferrfake", cells, materials=unknown)
    yield Row(("FerrLive",), "ferrlive", cells)


def _left_out(study: Study, seeds: Sequence[Settings]) -> Iterator[Row]:
    sensors = [sensor for sensor in study.training if len(study.materials(sensor)) > 1]
    for material in sorted({each for sensor in sensors for each in study.materials(sensor)}):
        cells = {s: trained(s, seeds, material) for s in sensors if material in study.materials(s)}
        yield Row((material, "FerrFake"), "ferrfake", cells)
        yield Row((material, "FerrLive"), "ferrlive", cells)


DESIGNS = {
    "3": Design("Table 3: the same sensor", ("Augmentation, patch size", "Rate"), _augmentations),
    "4": Design("Table 4: across sensors, unadapted", ("Trained on", "Rate"), _unadapted, True),
    "5": Design("Table 5: across sensors, adapted", ("Trained on", "Rate"), _adapted, True),
    "6": Design("Table 6: accuracy by GAN loss", ("Trained on", "GAN"), _gan_losses, True),
    "materials": Design("Known and unknown materials", ("Rate",), _known_materials),
    "leave-one-out": Design("One material left out of training", ("Material", "Rate"), _left_out),
}

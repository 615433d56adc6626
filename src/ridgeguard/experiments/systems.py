"""Which systems a study runs: the presets at a budget, and outside ones, each with every seed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ridgeguard.errors import SettingsError
from ridgeguard.experiments.cells import System
from ridgeguard.experiments.outside import code_digest
from ridgeguard.plugins import is_plugin
from ridgeguard.settings import PRESETS, Config, Settings, make_settings, read_config
from ridgeguard.settings.paper import PAPER_ON_CPU
from ridgeguard.training.machine import Machine

_ONE_EPOCH = {"epochs": 1}
BUDGETS: dict[str, dict[str, dict[str, Any]]] = {
    "full": {"default": {}, "paper": {}},
    "cpu": {"default": {}, "paper": PAPER_ON_CPU},
    "small": {"default": {"training": {"epochs": 8}}, "paper": PAPER_ON_CPU},
    "smoke": {
        "default": {
            "training": {"epochs": 1, "least_epoch_size": 256, "validation_fraction": 0},
            "adaptation": _ONE_EPOCH,
        },
        "paper": {
            "training": _ONE_EPOCH,
            "adaptation": _ONE_EPOCH,
            "gan": PAPER_ON_CPU["gan"] | {"steps": 4},
        },
    },
}


@dataclass(frozen=True)
class Lineup:
    systems: dict[str, list[System]]
    """By name, one for each seed."""
    notes: str
    """What a reader of the tables must know."""


def line_up(
    preset: str | None = None,
    outside: Sequence[str] = (),
    seeds: Sequence[int] = (0,),
    budget: str | None = None,
    config: Config = None,
) -> Lineup:
    presets = [] if preset == "none" else [preset] if preset else ["paper", "default"]
    if not presets and not outside:
        raise SettingsError("with no preset there is nothing to run: name an outside system")
    if not (seeds := list(dict.fromkeys(seeds))):
        raise SettingsError("give at least one seed")
    chosen = budget or ("full" if Machine().is_gpu else "cpu")
    if chosen not in BUDGETS:
        raise SettingsError(f"the budgets are {', '.join(BUDGETS)}, and not {budget!r}")
    changes = _by_preset(config)
    first = [_preset(name, BUDGETS[chosen], changes) for name in presets]
    first += [System(Settings(), name, (("system", code_digest(name)),)) for name in outside]
    systems = {each.name: [each.changed({"seed": seed}) for seed in seeds] for each in first}
    why = ", as there is no GPU (the paper's own is full)" if chosen == "cpu" and not budget else ""
    changed = ", changed by the settings given" if changes else ""
    return Lineup(
        systems,
        f"Systems: {', '.join(systems)}. "
        + (f"Budget: {chosen}{why}{changed}. " if presets else "")
        + f"Seeds: {', '.join(map(str, seeds))}; ± is their standard deviation. "
        "A cross-sensor mean leaves out the sensor in training.",
    )


def _by_preset(config: Config) -> dict[str, Any]:
    changes = read_config(config)
    for key, value in changes.items():
        if key not in PRESETS or not isinstance(value, dict):
            raise SettingsError(f"in the settings, put {key} under a preset, as in [paper.{key}]")
    return changes


def _preset(name: str, budget: dict[str, dict[str, Any]], changes: dict[str, Any]) -> System:
    settings = make_settings(name, budget.get(name)).changed(changes.get(name, {}))
    code = (
        (table, code_digest(word))
        for table in ("training", "adaptation")
        for word in _words(getattr(settings, table).model_dump(mode="json"))
        if is_plugin(word)
    )
    return System(settings, code=tuple(code))


def _words(table: dict[str, Any]) -> Iterator[str]:
    for value in table.values():
        yield from map(str, value if isinstance(value, list) else [value])

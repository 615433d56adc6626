"""Scored prints, and the groups that rates are counted over."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import PureWindowsPath

from ridgeguard.datasets import UNKNOWN_MATERIAL


@dataclass(frozen=True, slots=True)
class Trial:
    """One print shown to the detector."""

    label: str
    """What identifies the print, usually its path."""
    is_live: bool
    material: str | None
    score: float | None
    """None when there was no decision."""
    subject: str = ""
    sensor: str = ""
    model: str = ""
    """The id of the model that scored it."""
    code: str = ""
    """Why there was no decision."""

    @property
    def attack(self) -> str:
        """The material of a spoof; empty for a live print."""
        return "" if self.is_live else self.material or UNKNOWN_MATERIAL

    @property
    def source(self) -> Hashable:
        """The person, or for a spoof the cast, if known.

        The sensor is no part of it: the same people are often captured on several.
        """
        return (self.subject, self.attack) if self.subject else None

    def passes(self, threshold: float) -> bool:
        return self.score is not None and self.score >= threshold

    def verdict(self, threshold: float) -> str:
        return "undecided" if self.score is None else "live" if self.passes(threshold) else "spoof"


def by_material(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    return _grouped((trial.attack, trial) for trial in trials if not trial.is_live)


def by_sensor(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    """Empty if no trial names its sensor."""
    groups = _grouped((trial.sensor, trial) for trial in trials)
    return {name or "unnamed": own for name, own in groups.items()} if any(groups) else {}


def short_names(trials: Iterable[Trial]) -> dict[str, str]:
    """Each label without the folders that all share, which say only whose machine this was."""
    paths = {trial.label: PureWindowsPath(trial.label) for trial in trials}  # takes both slashes
    parts = {label: path.parts[bool(path.anchor) :] for label, path in paths.items()}
    shared = 0
    for names in zip(*(own[:-1] for own in parts.values()), strict=False):
        if len(set(names)) > 1:
            break
        shared += 1
    return {label: "/".join(own[shared:]) for label, own in parts.items()}


def _grouped(named: Iterable[tuple[str, Trial]]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for name, trial in named:
        groups.setdefault(name, []).append(trial)
    return dict(sorted(groups.items()))

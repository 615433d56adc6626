"""A set of labelled image files, and choosing among them."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from ridgeguard.datasets.names import Split, same_name
from ridgeguard.errors import DataError

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Sample:
    """One labelled image file."""

    path: Path
    sensor: str
    split: Split | None
    is_live: bool
    material: str | None
    """None for a live print."""
    subject: str
    """Means something only within one sensor."""


@dataclass(frozen=True)
class Dataset:
    """The samples found in a folder or listed in a manifest."""

    source: Path
    samples: list[Sample]
    is_one_split: bool = False
    """The user pointed at one split's prints, and so means them whatever the command."""
    sensor_is_guessed: bool = False

    @property
    def sensors(self) -> list[str]:
        return sorted({sample.sensor for sample in self.samples})

    def select(self, split: Split, sensor: str | None = None) -> list[Sample]:
        """The samples of one split, or all if there is no choice of splits. Never empty."""
        samples = self.samples if sensor is None else self._of_sensor(sensor)
        if self.is_one_split or all(sample.split is None for sample in samples):
            return list(samples)
        chosen = [sample for sample in samples if sample.split == split]
        if not chosen:
            of_sensor = f" of {sensor}" if sensor else ""
            raise DataError(
                f"{self.source} has no {split}ing prints{of_sensor}: "
                "to use the other split, give the path of its folder"
            )
        if unsplit := sorted({sample.sensor for sample in samples if sample.split is None}):
            _log.warning("Left out, as they are in neither split: %s", ", ".join(unsplit))
        return chosen

    def _of_sensor(self, sensor: str) -> list[Sample]:
        if self.sensor_is_guessed:
            return [replace(sample, sensor=sensor) for sample in self.samples]
        for name in self.sensors:
            if same_name(name, sensor):
                return [sample for sample in self.samples if sample.sensor == name]
        raise DataError(f"{self.source} has no sensor {sensor!r}, only {', '.join(self.sensors)}")

"""Finding corrupt and repeated images, and summing a data set up."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ridgeguard.datasets.dataset import Dataset, Sample
from ridgeguard.errors import DataError, ImageError
from ridgeguard.formats import read
from ridgeguard.parallel import map_in_threads

_log = logging.getLogger(__name__)
_LEAKS_NAMED = 10


@dataclass(frozen=True)
class Audit:
    """What decoding every file showed."""

    digests: dict[Path, list[str]]
    """The digest of each print in each readable file."""
    corrupt: dict[Path, str]
    """Why each other file can't be read."""
    duplicates: list[list[Sample]]
    """Groups of samples with identical pixels."""

    @property
    def leaks(self) -> list[str]:
        """One line for each image that sits in both splits or carries both labels."""
        lines = []
        for group in self.duplicates:
            if len({sample.is_live for sample in group}) > 1:
                problem = "both live and spoof"
            elif {"train", "test"} <= {sample.split for sample in group}:
                problem = "in both splits"
            else:
                continue
            lines.append(f"{problem}: {' = '.join(str(sample.path) for sample in group)}")
        return lines

    def refuse_leaks(self) -> None:
        if leaks := self.leaks:
            named = leaks[:_LEAKS_NAMED]
            if len(leaks) > len(named):
                named.append(f"and {len(leaks) - len(named)} more, which `inspect` lists")
            heading = "identical images would make the results wrong; keep one copy of each:"
            raise DataError("\n  ".join([heading, *named]))

    def readable(self, samples: Sequence[Sample]) -> list[Sample]:
        """`samples` without the corrupt ones, which are named and counted."""
        warn_of_corrupt({s.path: self.corrupt[s.path] for s in samples if s.path in self.corrupt})
        return [sample for sample in samples if sample.path in self.digests]

    def distinct(self, samples: Sequence[Sample]) -> list[Sample]:
        """One readable sample for each image, so that no copy lands in validation."""
        first = {tuple(self.digests[s.path]): s for s in self.readable(samples)[::-1]}
        return sorted(first.values(), key=lambda sample: (sample.sensor, sample.path))

    def digests_of(self, samples: Sequence[Sample]) -> frozenset[str]:
        return frozenset(digest for sample in samples for digest in self.digests[sample.path])

    def identify(self, samples: Sequence[Sample]) -> list[str]:
        """Lines that change with the images or their labels, but not with where they are kept."""
        return [
            f"{s.sensor} {s.is_live} {s.material} {s.subject} {self.digests.get(s.path)}"
            for s in samples
        ]


def warn_of_corrupt(corrupt: dict[Path, str]) -> None:
    for path, reason in corrupt.items():
        _log.warning("Can't read %s: %s", path, reason)
    if corrupt:
        _log.warning("Unreadable files: %d", len(corrupt))


def audit(samples: Sequence[Sample]) -> Audit:
    """Decode every file once, keeping only digests."""
    paths = list(dict.fromkeys(sample.path for sample in samples))
    digests: dict[Path, list[str]] = {}
    corrupt: dict[Path, str] = {}
    for path, outcome in zip(paths, map_in_threads(_digests_or_reason, paths), strict=True):
        if isinstance(outcome, str):
            corrupt[path] = outcome
        else:
            digests[path] = outcome
    holders: dict[str, list[Sample]] = {}
    for sample in samples:
        for digest in dict.fromkeys(digests.get(sample.path, ())):
            holders.setdefault(digest, []).append(sample)
    # Two copies of a ten-print card are one group, not ten.
    groups = dict.fromkeys(tuple(group) for group in holders.values() if len(group) > 1)
    return Audit(digests, corrupt, [list(group) for group in groups])


def describe(dataset: Dataset) -> dict[str, Any]:
    """Counts of files by sensor, split, class and material, and the audit, ready for JSON."""
    found = audit(dataset.samples)
    parts: dict[str, dict[str, list[Sample]]] = {sensor: {} for sensor in dataset.sensors}
    for sample in dataset.samples:
        parts[sample.sensor].setdefault(sample.split or "all", []).append(sample)
    return {
        "path": str(dataset.source),
        "images": len(dataset.samples),
        "sensors": {
            sensor: {split: _counts(samples) for split, samples in splits.items()}
            for sensor, splits in parts.items()
        },
        "corrupt": {str(path): reason for path, reason in found.corrupt.items()},
        "duplicates": [[str(sample.path) for sample in group] for group in found.duplicates],
        "leaks": found.leaks,
    }


def _digests_or_reason(path: Path) -> list[str] | str:
    try:
        return [fingerprint.digest() for fingerprint in read(path)]
    except ImageError as error:
        return str(error)


def _counts(samples: list[Sample]) -> dict[str, Any]:
    materials = Counter(sample.material or "" for sample in samples if not sample.is_live)
    return {
        "live": len(samples) - materials.total(),
        "spoof": materials.total(),
        "materials": dict(sorted(materials.items())),
        "subjects": len({sample.subject for sample in samples}),
    }

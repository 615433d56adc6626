"""Prepared prints, kept on disk so that memory doesn't grow with the data set."""

import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.datasets import Sample
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.profiling.prints import for_each_print
from ridgeguard.settings import Preprocessing
from ridgeguard.stages.patches import WORKING_PPI
from ridgeguard.stages.probes import InspectedPrint


@dataclass(frozen=True)
class Prepared:
    """A print with dark ridges: the region that the network sees, or the part that has ridges."""

    image: Pixels
    centres: Floats
    """Where patches may be cut; none if the network sees the whole image."""
    ppi: float = WORKING_PPI


@dataclass(frozen=True, slots=True)
class Stored:
    sample: Sample
    offset: int
    shape: tuple[int, int]
    centres: int
    ppi: float


class PrintStore:
    """Its file has no name, so not even a kill leaves prints behind."""

    def __init__(self, how: Preprocessing) -> None:
        self.how = how
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add_all(self, samples: Sequence[Sample], profile: Profile) -> list[Stored]:
        return for_each_print(
            lambda sample, found, _: self.add(sample, prepare(found, profile, self.how)),
            samples,
            profile.ppi,
        )

    def add(self, sample: Sample, prepared: Prepared) -> Stored:
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(prepared.centres.tobytes() + prepared.image.tobytes())
        height, width = prepared.image.shape
        return Stored(sample, offset, (height, width), len(prepared.centres), prepared.ppi)

    def get(self, stored: Stored) -> Prepared:
        split = 8 * stored.centres
        with self._lock:
            self._file.seek(stored.offset)
            data = self._file.read(split + stored.shape[0] * stored.shape[1])
        return Prepared(
            np.frombuffer(data, np.uint8, offset=split).reshape(stored.shape),
            np.frombuffer(data, np.float32, 2 * stored.centres).reshape(-1, 2),
            stored.ppi,
        )


def prepare(found: InspectedPrint, profile: Profile, how: Preprocessing) -> Prepared:
    if how.kind == "region":
        return Prepared(found.images(how, profile.bright_ridges)[0], np.empty((0, 2), np.float32))
    centres, reach = found.candidates.T, how.side * found.ppi / WORKING_PPI
    top, left = corner = np.maximum(centres.min(axis=0) - reach, 0).astype(int)
    bottom, right = (centres.max(axis=0) + reach).astype(int)
    part = found.pixels[top:bottom, left:right]
    part = 255 - part if profile.bright_ridges else part
    return Prepared(part, (centres - corner).astype(np.float32), found.ppi)

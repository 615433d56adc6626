"""Prepared prints, kept on disk so that memory doesn't grow with the data set."""

import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ridgeguard.datasets import Sample
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.parallel import map_in_threads
from ridgeguard.preprocess.patches import WORKING_PPI, resize
from ridgeguard.preprocess.view import View
from ridgeguard.profiling import views_of
from ridgeguard.progress import track
from ridgeguard.settings import Preprocessing


@dataclass(frozen=True)
class Prepared:
    """A print at the network's scale."""

    image: Pixels
    centres: Floats
    """Where patches may be cut; none if the network sees the whole image."""


@dataclass(frozen=True, slots=True)
class Stored:
    sample: Sample
    offset: int
    shape: tuple[int, int]
    centres: int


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

    def add_all(self, samples: Sequence[Sample], ppi: int) -> list[Stored]:
        def prepare(sample: Sample) -> list[Stored]:
            return [self.add(sample, _prepare(view, self.how)) for view in views_of(sample, ppi)]

        outcomes = track(map_in_threads(prepare, samples), len(samples), "Preparing")
        return [stored for some in outcomes for stored in some]

    def add(self, sample: Sample, prepared: Prepared) -> Stored:
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(prepared.centres.tobytes() + prepared.image.tobytes())
        height, width = prepared.image.shape
        return Stored(sample, offset, (height, width), len(prepared.centres))

    def get(self, stored: Stored) -> Prepared:
        split = 8 * stored.centres
        with self._lock:
            self._file.seek(stored.offset)
            data = self._file.read(split + stored.shape[0] * stored.shape[1])
        return Prepared(
            np.frombuffer(data, np.uint8, offset=split).reshape(stored.shape),
            np.frombuffer(data, np.float32, 2 * stored.centres).reshape(-1, 2),
        )


def _prepare(view: View, how: Preprocessing) -> Prepared:
    if how.kind == "region":
        return Prepared(view.inputs(how, 0, 1)[0], np.empty((0, 2), np.float32))
    zoom = WORKING_PPI / view.ppi
    height, width = view.pixels.shape
    image = resize(view.pixels, round(width * zoom), round(height * zoom))
    centres = view.candidates * np.float32(zoom)
    left, top = np.maximum(centres.min(axis=0) - how.side, 0).astype(int)
    right, bottom = (centres.max(axis=0) + how.side).astype(int)
    return Prepared(image[top:bottom, left:right], centres - np.array([left, top], np.float32))

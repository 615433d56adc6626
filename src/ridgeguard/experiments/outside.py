"""Other people's detectors, named as `module:function`, under the same splits as ridgeguard's."""

import hashlib
import math
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from ridgeguard import plugins
from ridgeguard.datasets import Sample
from ridgeguard.detector import Result, Verdict
from ridgeguard.errors import SettingsError
from ridgeguard.evaluation import Trial
from ridgeguard.evaluation.run import Scored
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import read
from ridgeguard.plugins import Labelled
from ridgeguard.progress import track

Scorer = Callable[[Pixels], float | None]
"""From 0 to 1, where 0.5 or more is live. None or NaN is no decision."""


class OutsideSystem(Protocol):
    """Learns from the source's prints and, when it is to adapt, the targets' live ones."""

    def __call__(
        self, source: Sequence[Labelled], target: Sequence[Pixels], rng: Generator, /
    ) -> Scorer: ...


def fit(name: str, source: Sequence[Sample], target: Sequence[Sample], seed: int) -> Scorer:
    system: OutsideSystem = plugins.load(name)
    scorer = system(
        [(each.pixels, sample.is_live) for sample in source for each in read(sample.path)],
        [each.pixels for sample in target for each in read(sample.path)],
        np.random.default_rng(seed),
    )
    if not callable(scorer):
        raise SettingsError(
            f"{name} must return a function that scores one print, not {type(scorer).__name__}"
        )
    return scorer


def score(name: str, scorer: Scorer, samples: Sequence[Sample]) -> Iterator[Trial]:
    for sample in track(samples, len(samples), "Scoring"):
        for index, each in enumerate(read(sample.path)):
            value = _checked(name, scorer(each.pixels))
            # A trial keeps no verdict: its score alone decides.
            yield Scored(sample, Result(Verdict.UNDECIDED, value, index=index, model=name)).trial


def code_digest(name: str) -> str:
    """Changes with the file of `name`, so that an edited idea never shows its earlier results."""
    plugins.load(name)
    file = getattr(sys.modules[name.partition(":")[0]], "__file__", None)
    if file is None or not Path(file).is_file():  # as in a notebook
        return uuid.uuid4().hex
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _checked(name: str, given: Any) -> float | None:
    try:
        value = math.nan if given is None else float(np.asarray(given).item())
    except TypeError, ValueError:
        raise SettingsError(
            f"{name} must score a print with one number, not {type(given).__name__}"
        ) from None
    if value < 0 or value > 1:
        raise SettingsError(
            f"{name} scored a print {value:g}: scores go from 0 to 1, and 0.5 or more is live"
        )
    return None if math.isnan(value) else value

"""A first look at one sensor's prints."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ridgeguard.card import Condition, Profile
from ridgeguard.datasets import Sample
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.formats import read
from ridgeguard.parallel import map_in_threads
from ridgeguard.preprocess.patches import WORKING_PPI, cut
from ridgeguard.preprocess.scale import estimate_ppi
from ridgeguard.preprocess.valleys import valley_cleanness
from ridgeguard.preprocess.view import View
from ridgeguard.profiling import looks
from ridgeguard.settings.fields import LEAST_PPI, MOST_PPI

_log = logging.getLogger(__name__)

FEWEST_PRINTS = FEWEST_SPOOFS = 5
_PRINTS_FOR_SCALE = 24
_PRINTS_FOR_LOOK = 160
_PRINTS_COMPRESSED = 40
_MOST_FRAMES = 8

Sensor = tuple[Profile, list[Sample]]


@dataclass(frozen=True)
class _Measured:
    is_live: bool
    frame: tuple[int, int]
    area_mm2: float
    appearances: dict[Condition, np.ndarray]
    cleanness: float


def views_of(sample: Sample, ppi: int) -> list[View]:
    """The prints in a file that could bear a verdict."""
    views = (View(each.pixels, ppi) for each in read(sample.path) if each.is_single_finger)
    return [view for view in views if not view.flaw]


def spaced(samples: Sequence[Sample], most: int) -> list[Sample]:
    """Up to `most`, the same every time, with the classes taking turns."""
    shuffled = random.Random(0).sample(list(samples), len(samples))
    live, spoof = ([s for s in shuffled if s.is_live is is_live] for is_live in (True, False))
    turns = sorted([*enumerate(live), *enumerate(spoof)], key=lambda turn: turn[0])
    return [sample for _, sample in turns[:most]]


def survey(samples: Sequence[Sample], ppi: int | None = None) -> Profile:
    """Profile the one sensor that took `samples`, leaving its network and threshold unset."""
    name = samples[0].sensor
    if ppi is not None and not LEAST_PPI <= ppi <= MOST_PPI:
        raise SettingsError(f"the resolution must be from {LEAST_PPI} to {MOST_PPI} ppi, not {ppi}")
    chosen = spaced(samples, _PRINTS_FOR_LOOK)
    scale, origin = _find_scale(chosen, ppi)

    def measure(numbered: tuple[int, Sample]) -> list[_Measured]:
        number, sample = numbered
        return [_measure(view, sample.is_live, number) for view in views_of(sample, scale)]

    found = [each for some in map_in_threads(measure, enumerate(chosen)) for each in some]
    if (usable := sum(each.is_live for each in found)) < FEWEST_PRINTS:
        raise DataError(
            f"{name} has {usable} usable live prints, and needs at least {FEWEST_PRINTS} "
            "(about 20 is better); unreadable, repeated and ridgeless images don't count"
        )
    frames = Counter(each.frame for each in found)
    largest = max(frames, key=lambda frame: frame[0] * frame[1])
    by_condition = {
        condition: [each.appearances[condition] for each in found if condition in each.appearances]
        for condition in looks.conditions()
    }
    live = sum(sample.is_live for sample in samples)
    _log.info("%s: %d live, %d spoof, %d ppi (%s)", name, live, len(samples) - live, scale, origin)
    return Profile(
        name=name,
        origin="trained",
        ppi=scale,
        ppi_from=origin,
        frames=sorted({largest, *dict(frames.most_common(_MOST_FRAMES))}),
        usual_area_mm2=round(float(np.median([e.area_mm2 for e in found if e.is_live])), 1),
        looks=[looks.fit_look(*each) for each in by_condition.items() if len(each[1]) > 2],
        valley_evidence=_separation(found),
        live_prints=live,
        spoof_prints=len(samples) - live,
    )


def _find_scale(
    samples: Sequence[Sample], given: int | None
) -> tuple[int, Literal["option", "container", "ridges"]]:
    if given:
        return given, "option"
    files = (read(sample.path) for sample in samples[:_PRINTS_FOR_SCALE])
    prints = [each for file in files for each in file if each.is_single_finger]
    if stated := Counter(p.ppi for p in prints if p.ppi and LEAST_PPI <= p.ppi <= MOST_PPI):
        return stated.most_common(1)[0][0], "container"
    return estimate_ppi(each.pixels for each in prints) or WORKING_PPI, "ridges"


def _measure(view: View, is_live: bool, number: int) -> _Measured:
    conditions = looks.conditions()[: None if number < _PRINTS_COMPRESSED else 1]
    views = {condition: looks.under(view, condition) for condition in conditions}
    height, width = view.pixels.shape
    return _Measured(
        is_live,
        (width, height),
        view.found.area_mm2,
        {name: looks.appearances(each, number) for name, each in views.items() if not each.flaw},
        float(valley_cleanness(cut(view.pixels, view.centres(8), 64, view.ppi)).mean()),
    )


def _separation(found: Sequence[_Measured]) -> float | None:
    live = np.array([each.cleanness for each in found if each.is_live])
    spoof = np.array([each.cleanness for each in found if not each.is_live])
    if len(spoof) < FEWEST_SPOOFS:
        return None
    spread = np.sqrt((live.var() + spoof.var()) / 2) + 1e-3
    return round(float((live.mean() - spoof.mean()) / spread), 3)

"""A first look at one sensor's prints."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.datasets import Sample
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.formats import read
from ridgeguard.profiling import conditions, polarity
from ridgeguard.profiling.prints import for_each_print, live_of, spaced
from ridgeguard.settings.fields import LEAST_PPI, MOST_PPI
from ridgeguard.stages.patches import WORKING_PPI
from ridgeguard.stages.probes import InspectedPrint
from ridgeguard.stages.resolution import estimate_ppi

_log = logging.getLogger(__name__)

FEWEST_PRINTS = 5
_PRINTS_FOR_SCALE = 24
_PRINTS_FOR_POLARITY = 40
_PRINTS_FOR_APPEARANCE = 160
_PRINTS_DAMAGED = 24
_MOST_FRAMES = 8
_WHITE = 252

Sensor = tuple[Profile, list[Sample]]


@dataclass(frozen=True)
class _Seen:
    is_live: bool
    frame: tuple[int, int]
    area_mm2: float
    contrast: float
    background: float
    variants: np.ndarray
    damaged: dict[str, tuple[np.ndarray, np.ndarray]]


def survey(samples: Sequence[Sample], ppi: int | None = None) -> Profile:
    """Profile the one sensor that took `samples`, leaving its network and cues unset."""
    name, live = samples[0].sensor, live_of(samples)
    if ppi is not None and not LEAST_PPI <= ppi <= MOST_PPI:
        raise SettingsError(f"the resolution must be from {LEAST_PPI} to {MOST_PPI} ppi, not {ppi}")
    chosen = spaced(samples, _PRINTS_FOR_APPEARANCE)
    scale, origin = _find_scale(chosen, ppi)
    darkness = for_each_print(
        lambda _, found, __: polarity.darkness_of_ridges(found),
        spaced(live, _PRINTS_FOR_POLARITY),
        scale,
    )
    if len(darkness) < FEWEST_PRINTS:
        raise DataError(
            f"{name} has {len(darkness)} usable live prints, and needs at least {FEWEST_PRINTS} "
            "(about 20 is better); unreadable, repeated and ridgeless images don't count"
        )
    bright_ridges = polarity.has_bright_ridges(darkness)

    def see(sample: Sample, found: InspectedPrint, number: int) -> _Seen:
        variants = conditions.variants(found, bright_ridges, number)
        damaged = conditions.damaged(found, number) if number < _PRINTS_DAMAGED else {}
        background = float(np.quantile(found.pixels[::8, ::8], 0.9))
        return _Seen(
            sample.is_live,
            found.frame,
            found.area_mm2,
            found.contrast,
            background,
            variants,
            damaged,
        )

    seen = for_each_print(see, chosen, scale)
    usual = np.median(
        [(each.area_mm2, each.contrast, each.background) for each in seen if each.is_live], axis=0
    )
    ridges = "bright" if bright_ridges else "dark"
    counts = len(live), len(samples) - len(live)
    _log.info("%s: %d live, %d spoof, %d ppi (%s), %s ridges", name, *counts, scale, origin, ridges)
    return Profile(
        name=name,
        origin="trained",
        ppi=scale,
        ppi_from=origin,
        frames=_frames([each.frame for each in seen]),
        # Sensors that whiten their background leave little else to tell them apart.
        needs_its_frame=bool(usual[2] >= _WHITE),
        bright_ridges=bright_ridges,
        usual_area_mm2=round(usual[0], 1),
        usual_contrast=round(usual[1], 1),
        conditions=conditions.fit_conditions([s.variants for s in seen], [s.damaged for s in seen]),
        live_prints=counts[0],
        spoof_prints=counts[1],
    )


def _frames(frames: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The usual ones and the largest. A swipe sensor's have any height."""
    counts = Counter(frames)
    usual = dict(counts.most_common(_MOST_FRAMES))
    if len(counts) > min(_MOST_FRAMES, len(frames) / 2):
        width, height = (
            each[0] if len(set(each)) == 1 else 0 for each in zip(*frames, strict=True)
        )
        usual[width, height] = 0
    widest, tallest = (max(lengths) for lengths in zip(*frames, strict=True))
    return sorted({(widest, tallest), *usual})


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

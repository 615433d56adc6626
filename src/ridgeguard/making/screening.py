"""Refusing prints from which no safe model can be made, before any work is spent on them."""

from collections.abc import Sequence

import numpy as np

from ridgeguard.card import FEWEST_SPOOFS
from ridgeguard.datasets import Sample
from ridgeguard.errors import DataError
from ridgeguard.policy.cues import Measures
from ridgeguard.profiling.fingers import count_fingers
from ridgeguard.profiling.prints import for_each_print, live_of, prints_of, spaced, spoofs_of
from ridgeguard.profiling.survey import Sensor
from ridgeguard.settings import Preprocessing
from ridgeguard.stages.probes import skin_measures
from ridgeguard.stages.skin import CLEAN_VALLEYS, MEASURES

_FEWEST_FINGERS = 3
_PRINTS_FOR_FINGERS, _PRINTS_SCREENED, _SUSPECTS_NAMED = 24, 200, 20
_DIRTIEST_LIVE_VALLEYS = -0.62  # under one live print in a hundred, on each of nine sensors
_FEWEST_SUSPECTS, _SHARE_OF_SUSPECTS = 2, 0.12
_CLEARLY_APART, _NOT_APART = 1.5, -0.3  # standard deviations


def screen(sensor: Sensor) -> None:
    profile, samples = sensor

    def measured(some: Sequence[Sample]) -> list[tuple[Sample, Measures]]:
        return for_each_print(
            lambda s, found, _: (
                s,
                skin_measures(found.images(Preprocessing(), profile.bright_ridges)),
            ),
            spaced(some, _PRINTS_SCREENED),
            profile.ppi,
        )

    live, spoofs = measured(live_of(samples)), measured(spoofs_of(samples))
    if len(spoofs) >= FEWEST_SPOOFS and _look_swapped([m for _, m in live], [m for _, m in spoofs]):
        raise DataError(
            f"the spoofs of {profile.name} look more like skin than its live prints do, so the "
            "labels seem swapped: check the folders' names, or --live-label"
        )
    suspects = [
        sample for sample, measures in live if measures[CLEAN_VALLEYS] < _DIRTIEST_LIVE_VALLEYS
    ]
    refuse_suspects(profile.name, suspects, len(live))

    some = spaced(live_of(samples), _PRINTS_FOR_FINGERS)
    fingers = count_fingers(
        (each for s in some for each in prints_of(s, profile.ppi)), _FEWEST_FINGERS
    )
    if fingers < _FEWEST_FINGERS:
        raise DataError(
            f"the live prints of {profile.name} seem to be of one or two fingers, "
            "so the model would reject other people: capture about 20 different fingers, "
            "from 5 people or more"
        )


def refuse_suspects(name: str, suspects: Sequence[Sample], total: int) -> None:
    """A stray one does no harm. More teach the model to pass their like."""
    if len(suspects) >= max(_FEWEST_SUSPECTS, _SHARE_OF_SUSPECTS * total):
        heading = (
            f"{len(suspects)} of {total} live prints of {name} look like spoofs, and would teach the "
            "model to pass them. Take them out, or wipe the scanner and capture them again:"
        )
        paths = sorted(str(sample.path) for sample in suspects)
        raise DataError("\n  ".join([heading, *paths[:_SUSPECTS_NAMED]]))


def _look_swapped(live: Sequence[Measures], spoofs: Sequence[Measures]) -> bool:
    a, b = (
        np.array([[each[name] for name in MEASURES] for each in group]) for group in (live, spoofs)
    )
    apart = (b.mean(axis=0) - a.mean(axis=0)) / np.sqrt((a.var(axis=0) + b.var(axis=0)) / 2 + 1e-3)
    return bool(apart.sum() > _CLEARLY_APART and apart.min() > _NOT_APART)

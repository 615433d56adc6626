"""Refusing prints from which no safe model can be made, before any work is spent on them."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from ridgeguard.card import FEWEST_SPOOFS, Profile
from ridgeguard.datasets import Sample
from ridgeguard.errors import DataError
from ridgeguard.policy.families import FAMILIES, Measures
from ridgeguard.profiling.fingers import count_fingers
from ridgeguard.profiling.prints import (
    finger_of,
    for_each_print,
    live_of,
    prints_of,
    spaced,
    spoofs_of,
)
from ridgeguard.profiling.survey import FEWEST_PRINTS, Sensor
from ridgeguard.settings import Preprocessing
from ridgeguard.stages.probes import InspectedPrint, skin_measures
from ridgeguard.stages.skin import BEADED_RIDGES, CLEAN_VALLEYS, EVEN_VALLEYS

_log = logging.getLogger(__name__)
_FEWEST_FINGERS = 3
_PERSON_FINGER_TAKE = re.compile(r"\d{1,3}_\d{1,2}_\d{1,2}")
_PRINTS_FOR_FINGERS, _PRINTS_SCREENED, _SUSPECTS_NAMED = 24, 200, 20
_DIRTIEST_LIVE_VALLEYS = -0.56  # about one live print in a hundred is dirtier
_SHARE_OF_SUSPECTS = 0.12
_SMEARED, _CLEAN = 0.5, 0.15  # the coherence and the valleys that half of gelatine casts lie under
_PLAINEST_LIVE_RIDGES = 3.4  # by the `clean` family's measures; live prints lie above 4
_MANY = 0.3  # as a share of the prints
_FAR_BELOW = 3.5  # the upper quartile, by any family's measures
_CLEARLY_APART, _NOT_APART = 1.5, -0.3  # standard deviations


def screen(sensor: Sensor) -> None:
    profile, samples = sensor
    live, spoofs = (
        _measured(profile, spaced(some, _PRINTS_SCREENED))
        for some in (live_of(samples), spoofs_of(samples))
    )
    if len(spoofs) >= FEWEST_SPOOFS and _look_swapped([m for _, m in live], [m for _, m in spoofs]):
        raise DataError(
            f"the spoofs of {profile.name} look more like skin than its live prints do, so the "
            "labels seem swapped: check the folders' names, or --live-label"
        )
    dirty = [sample for sample, each in live if each[CLEAN_VALLEYS] < _DIRTIEST_LIVE_VALLEYS]
    _refuse_suspects(profile.name, dirty, len(live))
    # Dry skin is smeared too, and wet skin plain, so only many such prints show casts.
    smeared = [
        sample
        for sample, each in live
        if each["coherence"] < _SMEARED and each[CLEAN_VALLEYS] < _CLEAN
    ]
    plain = [s for s, each in live if FAMILIES["clean"].skin_value(each) < _PLAINEST_LIVE_RIDGES]
    for suspects in (smeared, plain):
        _refuse_suspects(profile.name, suspects, len(live), 4, _MANY)

    some = spaced(live_of(samples), _PRINTS_FOR_FINGERS)
    fingers = count_fingers(
        (each for s in some for each in prints_of(s, profile.ppi)), _FEWEST_FINGERS
    )
    # Most names prove nothing, but where they agree, one pair of prints that match is enough.
    is_named_so = len(set(map(finger_of, some))) < _FEWEST_FINGERS
    is_stated = is_named_so and all(_PERSON_FINGER_TAKE.fullmatch(s.path.stem) for s in some)
    needed = min(len(some), 2 * _FEWEST_FINGERS) if is_named_so else _FEWEST_FINGERS
    if is_stated or fingers < needed:
        raise DataError(
            f"the live prints of {profile.name} seem to be of one or two fingers, "
            "so the model would reject other people: capture about 20 different fingers, "
            "from 5 people or more"
        )


def without_suspects(sensor: Sensor, *, may_refuse: bool) -> Sensor:
    """Leave out live prints that have far more of a cast's fault than the others.

    A few may be poor captures of real fingers, and losing those only makes the thresholds stricter.
    """
    profile, samples = sensor
    live = _measured(profile, live_of(samples))
    skin = np.array([[family.skin_value(m) for family in FAMILIES.values()] for _, m in live])
    is_low = (skin < np.quantile(skin, 0.75, axis=0) - _FAR_BELOW).any(axis=1)
    suspects = [sample for (sample, _), low in zip(live, is_low, strict=True) if low]
    if may_refuse:
        fewest = min(4, len(live) - FEWEST_PRINTS + 1)
        _refuse_suspects(profile.name, suspects, len(live), fewest, _MANY)
    for sample in suspects:
        _log.warning("Left out, as it looks like a spoof: %s", sample.path)
    kept = [sample for sample in samples if sample not in suspects]
    return profile.but(live_prints=len(live_of(kept))), kept


def _measured(profile: Profile, samples: Sequence[Sample]) -> list[tuple[Sample, Measures]]:
    def measure(sample: Sample, found: InspectedPrint, _: int) -> tuple[Sample, Measures]:
        patches = found.images(Preprocessing(), profile.bright_ridges)
        return sample, {"coherence": found.coherence, **skin_measures(patches)}

    return for_each_print(measure, samples, profile.ppi)


def _refuse_suspects(
    name: str,
    suspects: Sequence[Sample],
    total: int,
    fewest: int = 2,
    share: float = _SHARE_OF_SUSPECTS,
) -> None:
    """A stray one does no harm. More teach the model to pass their like."""
    if len(suspects) >= max(fewest, share * total):
        heading = (
            f"{len(suspects)} of {total} live prints of {name} look like spoofs, and would teach "
            "the model to pass them. Take them out or, if they are live, wipe the scanner and "
            "capture them again:"
        )
        paths = sorted(str(sample.path) for sample in suspects)
        raise DataError("\n  ".join([heading, *paths[:_SUSPECTS_NAMED]]))


def _look_swapped(live: Sequence[Measures], spoofs: Sequence[Measures]) -> bool:
    names = CLEAN_VALLEYS, EVEN_VALLEYS, BEADED_RIDGES
    a, b = (
        np.array([[each[name] for name in names] for each in group]) for group in (live, spoofs)
    )
    apart = (b.mean(axis=0) - a.mean(axis=0)) / np.sqrt((a.var(axis=0) + b.var(axis=0)) / 2 + 1e-3)
    return bool(apart.sum() > _CLEARLY_APART and apart.min() > _NOT_APART)

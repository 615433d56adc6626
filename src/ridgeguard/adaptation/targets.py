"""Profiling the target sensors, and placing them among those that a model has."""

import itertools
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ridgeguard import profiling
from ridgeguard.card import Card, Profile
from ridgeguard.datasets import Sample, same_name
from ridgeguard.detector.sensors import Recogniser
from ridgeguard.errors import DataError
from ridgeguard.formats import read
from ridgeguard.profiling import Sensor

_log = logging.getLogger(__name__)
_PRINTS_RECOGNISED = 40
_MOSTLY = 0.7


def enrol(
    card: Card, groups: Sequence[Sequence[Sample]], ppi: int | None, *, are_new: bool
) -> tuple[list[Profile], list[Sensor]]:
    """The profiles that stay, and a new one for each group, under a name of its own."""
    kept = list(card.profiles)
    targets: list[Sensor] = []
    for group in groups:
        profile = profiling.survey(group, ppi)
        others = [*kept, *(each for each, _ in targets)]
        known = None if are_new else _recognised_as(others, group)
        if known and known not in kept:
            raise DataError(
                f"the targets {known.name} and {profile.name} look like one sensor: "
                "put their prints in one folder"
            )
        if known and known.origin == "trained":
            raise DataError(
                f"the prints of {profile.name} already match {known.name}, which the model was "
                "trained on with real spoofs: use the model as it is, or train with them added"
            )
        if known:
            _log.info("%s takes the place of the earlier profile %s", profile.name, known.name)
            kept.remove(known)
        name = _unused(profile.name, [*kept, *(each for each, _ in targets)])
        samples = [replace(sample, sensor=name) for sample in group]
        targets.append((profile.model_copy(update={"name": name}), samples))
    return kept, targets


def source_sensors(card: Card, samples: Sequence[Sample]) -> list[Sensor]:
    """The labelled prints of each sensor that the model was trained on, by name or else by look.

    Those of other sensors are dropped: a LivDet root also holds the target's spoofs.
    """
    groups: dict[str, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(sample.sensor, []).append(sample)
    trained = [profile for profile in card.profiles if profile.origin == "trained"]
    sensors = [(p, own) for p in trained for name, own in groups.items() if same_name(name, p.name)]
    sensors = sensors or [
        (profile, own) for own in groups.values() if (profile := _recognised_as(trained, own))
    ]
    if not sensors:
        names = ", ".join(profile.name for profile in trained)
        raise DataError(f"the source holds no prints of {names}, which the model was trained on")
    if len({sample.is_live for _, own in sensors for sample in own}) < 2:
        raise DataError("the source needs both live prints and spoofs")
    return sensors


def _recognised_as(profiles: Sequence[Profile], samples: Sequence[Sample]) -> Profile | None:
    if not profiles:
        return None
    recogniser, votes = Recogniser(profiles), Counter[str | None]()
    for sample in samples[:: max(1, len(samples) // _PRINTS_RECOGNISED)]:
        pixels = read(sample.path)[0].pixels
        match = recogniser.match(pixels)
        profile = None if match.reason else match.profile
        votes[profile.name if profile and pixels.shape[::-1] in profile.frames else None] += 1
    name, count = votes.most_common(1)[0]
    is_clear = count >= _MOSTLY * votes.total()
    return next((profile for profile in profiles if is_clear and profile.name == name), None)


def _unused(name: str, profiles: Sequence[Profile]) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(each for each in names if not any(same_name(each, p.name) for p in profiles))

"""Placing the target sensors among those that a model has."""

import itertools
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.datasets import Sample, same_name
from ridgeguard.detector import Detector
from ridgeguard.errors import DataError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import read
from ridgeguard.making.sequence import by_sensor
from ridgeguard.model import Model
from ridgeguard.policy.thresholds import with_even_odds
from ridgeguard.profiling.survey import Sensor
from ridgeguard.simulate import SENSORS, is_simulated, render

_log = logging.getLogger(__name__)
_PRINTS_RECOGNISED = 40
_MOSTLY = 0.7
_SIMULATED_PRINTS = 5


def place(
    model: Model, targets: Sequence[Sensor], *, are_new: bool, replaces: bool
) -> tuple[list[Profile], list[Sensor]]:
    """The profiles that stay, and the targets, each under a name of its own."""
    kept, placed = list(model.card.profiles), list[Sensor]()
    for profile, samples in targets:
        others = [*kept, *(each for each, _ in placed)]
        known = None if are_new else _recognised_as(model, others, _some_pixels(samples))
        if known and known not in kept:
            raise DataError(
                f"the targets {known.name} and {profile.name} look like one sensor: "
                "put their prints in one folder"
            )
        if known and known.origin == "trained":
            raise DataError(
                f"the prints of {profile.name} already match {known.name}, which the model was "
                "trained on: use the model as it is, or train with them added"
            )
        if known and not replaces:
            raise DataError(
                f"the prints of {profile.name} already match {known.name}, whose thresholds come "
                f"from {known.live_prints} live prints and {known.spoof_prints} spoofs: use the "
                "model as it is, or give --replace to start that sensor again from these prints"
            )
        if known:
            _log.info("%s takes the place of the earlier profile %s", profile.name, known.name)
            kept.remove(known)
        name = _unused(profile.name, [*kept, *(each for each, _ in placed)])
        placed.append((profile.but(name=name), [replace(each, sensor=name) for each in samples]))
    return kept, placed


def refuse_simulated_source(model: Model, target: Sensor) -> None:
    if model.card.simulated and not _is_simulated(model, target):
        raise DataError(
            "this model learnt from simulated prints, and would let real spoofs in. For a real "
            "sensor put the prints in DIR/live and run `ridgeguard train DIR`: it needs no spoofs"
        )


def source_sensors(model: Model, samples: Sequence[Sample]) -> list[Sensor]:
    """The labelled prints of each sensor that the model was trained on, by name or else by look.

    Those of other sensors are dropped: a LivDet root also holds the target's spoofs.
    """
    groups = by_sensor(samples)
    trained = [profile for profile in model.card.profiles if profile.origin == "trained"]
    sensors = [(p, own) for p in trained for own in groups if same_name(own[0].sensor, p.name)]
    sensors = sensors or [
        (profile, own)
        for own in groups
        if (profile := _recognised_as(model, trained, _some_pixels(own)))
    ]
    if not sensors:
        names = ", ".join(profile.name for profile in trained)
        raise DataError(f"the source holds no prints of {names}, which the model was trained on")
    return sensors


def _is_simulated(model: Model, target: Sensor) -> bool:
    """By their mark or, since arrays and copies have none, by their look."""
    profile, samples = target
    if all(is_simulated(sample.path) for sample in samples):
        return True
    rendered = ([render(name, None, n) for n in range(_SIMULATED_PRINTS)] for name in SENSORS)
    as_taken = ([255 - p if profile.bright_ridges else p for p in prints] for prints in rendered)
    return any(_recognised_as(model, [profile], prints) for prints in as_taken)


def _some_pixels(samples: Sequence[Sample]) -> list[Pixels]:
    return [
        read(each.path)[0].pixels for each in samples[:: max(1, len(samples) // _PRINTS_RECOGNISED)]
    ]


def _recognised_as(
    model: Model, profiles: Sequence[Profile], prints: Sequence[Pixels]
) -> Profile | None:
    if not profiles:
        return None
    detector = Detector(
        model.with_profiles([with_even_odds(each).but(network=0) for each in profiles])
    )
    votes = Counter[str | None]()
    for pixels in prints:
        result = detector.check(pixels)
        is_plain = result.score is not None and (result.distance or np.inf) <= 1
        profile = next((each for each in profiles if each.name == result.sensor), None)
        votes[profile.name if is_plain and profile and profile.takes(pixels.shape) else None] += 1
    name, count = votes.most_common(1)[0]
    is_clear = count >= _MOSTLY * votes.total()
    return next((profile for profile in profiles if is_clear and profile.name == name), None)


def _unused(name: str, profiles: Sequence[Profile]) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(each for each in names if not any(same_name(each, p.name) for p in profiles))

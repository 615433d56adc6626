"""Evidence that a model works: prints held out of its training, judged as deployment would."""

import math
from collections.abc import Sequence

import numpy as np

from ridgeguard.card import FEWEST_SPOOFS, Check, Profile, Tally, Validation
from ridgeguard.datasets import Sample
from ridgeguard.detector import Detector
from ridgeguard.evaluation import Rate, rate_of
from ridgeguard.evaluation.run import Scored
from ridgeguard.parallel import map_in_threads
from ridgeguard.profiling.prints import for_each_print, live_of, spaced
from ridgeguard.stages.probes import InspectedPrint
from ridgeguard.synthetic.spoofs import made_spoof

_MOST_SPOOFS_PASSING = 35.0
MOST_MADE_SPOOFS_PASSING = 50.0  # some are made so slight that no one could tell
_LEAST_LIVE_PASSING = 50.0
_HANDFUL, _PASSING_OF_A_FAIR_MODEL, _BAD_LUCK = 30, 0.7, 0.02
_MOST_ACE_LOST = _MOST_TAKEN = 1.0
_PRINTS_CHECKED, _MADE_SPOOFS, _DRAWS = 300, 36, 2000


def at_most(name: str, value: float, limit: float) -> Check:
    return Check(name=name, value=round(value, 3), limit=limit, passed=value <= limit)


def at_least(name: str, value: float, limit: float) -> Check:
    return Check(name=name, value=round(value, 3), limit=limit, passed=value >= limit)


def judged(
    detector: Detector, samples: Sequence[Sample], most: int = _PRINTS_CHECKED
) -> list[Scored]:
    some = spaced(samples, most)
    outcomes = zip(
        some, map_in_threads(lambda each: detector.check_all(each.path), some), strict=True
    )
    return [Scored(sample, result) for sample, results in outcomes for result in results]


def validation_of(scored: Sequence[Scored]) -> Validation:
    def errors(is_live: bool) -> Tally | None:
        own = [each for each in scored if each.sample.is_live is is_live]
        if not own:
            return None
        rate = rate_of(
            [bool(each.result) != is_live for each in own], [each.trial.source for each in own]
        )
        return Tally(count=rate.count, total=rate.total, interval=rate.interval)

    return Validation(live_rejected=errors(True), spoofs_accepted=errors(False))


def on_real_prints(name: str, errors: Validation) -> list[Check]:
    checks = []
    if live := errors.live_rejected:
        passed = live.total - live.count
        title = f"{name}: live prints pass ({passed} of {live.total}, %)"
        checks.append(at_least(title, 100 * passed / live.total, least_live_passing(live.total)))
    if (spoofs := errors.spoofs_accepted) and (spoofs.total >= FEWEST_SPOOFS or spoofs.count > 1):
        checks.append(spoofs_pass(f"{name}: real", spoofs.count, spoofs.total))
    return checks


def least_live_passing(total: int) -> float:
    """Half; or of a handful, as few as bad luck may leave a fair model."""
    share, chance = _PASSING_OF_A_FAIR_MODEL, 0.0
    for passed in range(total // 2 + 1 if total <= _HANDFUL else 0):
        chance += math.comb(total, passed) * share**passed * (1 - share) ** (total - passed)
        if chance >= _BAD_LUCK:
            return min(math.floor(100 * max(passed, 1) / total), _LEAST_LIVE_PASSING)
    return _LEAST_LIVE_PASSING


def spoofs_pass(kind: str, count: int, total: int, limit: float = _MOST_SPOOFS_PASSING) -> Check:
    title = f"{kind} spoofs pass ({count} of {total}, %)"
    return at_most(title, 100 * count / total if total else 100, limit)


def made_spoofs_passing(
    alone: Detector, profile: Profile, samples: Sequence[Sample], family: str
) -> Rate:
    """A threshold at the floor of its cue's range rejects nothing, and passes them all.

    `alone` knows only this sensor.
    """

    def passes(_: Sample, found: InspectedPrint, number: int) -> bool:
        pixels = made_spoof(
            found, profile.bright_ridges, family, np.random.default_rng([number, 2])
        )
        # By the margin, so that a refusal for an odd look can't hide a threshold that is too low.
        return alone.margin(pixels, profile.ppi) >= 0

    live = spaced(live_of(samples), _MADE_SPOOFS)
    outcomes = for_each_print(passes, (live * _MADE_SPOOFS)[:_MADE_SPOOFS], profile.ppi)
    return rate_of(outcomes or [True])


def keeps_its_prints(earlier: Profile, added: Sequence[Profile]) -> Check:
    """Earlier sensors keep their network and thresholds, so only misrecognition can hurt them."""
    own = earlier.conditions[0]
    noise = np.random.default_rng(0).standard_normal((_DRAWS, len(own.mean)))
    draws = own.mean + noise @ np.linalg.inv(own.whitening)
    taken, known = np.zeros(_DRAWS, bool), len(own.mean)
    for rival in (each.conditions[0] for each in added if set(each.frames) & set(earlier.frames)):
        covariance = np.linalg.inv(np.array(rival.whitening) @ np.transpose(rival.whitening))
        offsets = draws - rival.mean[:known]
        squares = np.vecdot(offsets @ np.linalg.inv(covariance[:known, :known]), offsets)
        taken |= np.sqrt(squares) / rival.limit < np.linalg.norm(noise, axis=1) / own.limit
    return at_most(
        f"{earlier.name} is mistaken for a new sensor (%)", 100 * taken.mean(), _MOST_TAKEN
    )


def source_is_no_worse(before: Detector, after: Detector, samples: Sequence[Sample]) -> Check:
    def ace(detector: Detector) -> float:
        errors = validation_of(judged(detector, samples))
        tallies = filter(None, (errors.live_rejected, errors.spoofs_accepted))
        return 50 * sum(each.count / each.total for each in tallies)

    name = f"{samples[0].sensor} is no worse (points of ACE)"
    return at_most(name, ace(after) - ace(before), _MOST_ACE_LOST)

"""What can be tested about an adapted model without the target's spoofs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ridgeguard.card import Check, Profile
from ridgeguard.datasets import Sample
from ridgeguard.detector import Detector
from ridgeguard.detector.sensors import Gauge
from ridgeguard.evaluation import Trial, compute_metrics
from ridgeguard.parallel import map_in_threads
from ridgeguard.runtime import Session

if TYPE_CHECKING:
    from ridgeguard.training.retrain import Example

_MOST_CONFUSION = 35.0
_LEAST_LIKENESS = 0.3
_MOST_CHECKERING = 25.0
_MOST_ACE_LOST = 1.0
_LEAST_ACCEPTED = 60.0
_MOST_VALIDATION_ACE = 35.0
_PRINTS_CHECKED = 300
_DRAWS = 2000


def spoofs_stay_spoofs(examples: Sequence["Example"], judge: Session) -> Check:
    """Ranks are compared, not verdicts, since a new sensor shifts every score."""
    trials = [
        Trial("", each.is_live, None, float(judge.run(each.after)[0].mean())) for each in examples
    ]
    confusion = compute_metrics(trials).eer_pooled or 0.0
    return _at_most("made spoofs remain spoofs (EER, %)", confusion, _MOST_CONFUSION)


def ridges_are_kept(examples: Sequence["Example"]) -> Check:
    """The correlation is negative if ridges and valleys were swapped, and 0 if they were lost."""
    likeness = [_correlation(each.before[0], each.after[0]) for each in examples]
    name = "ridges are neither inverted nor lost (correlation)"
    return _at_least(name, float(np.quantile(likeness, 0.25)), _LEAST_LIKENESS)


def is_not_checkered(examples: Sequence["Example"]) -> Check:
    """Upsampling leaves patterns that repeat every 2 or 4 pixels."""
    after = np.median([_checkering(each.after[0]) for each in examples])
    before = np.median([_checkering(each.before[0]) for each in examples])
    name = "no checkerboard was added (peak over its surroundings)"
    return _at_most(name, float(after / max(before / 3, 1)), _MOST_CHECKERING)


def keeps_its_prints(earlier: Profile, added: Sequence[Profile]) -> Check:
    """Earlier sensors keep their network and threshold, so only misrecognition can hurt them."""
    look = earlier.looks[0]
    noise = np.random.default_rng(0).standard_normal((_DRAWS, len(look.whitening)))
    draws = look.mean + noise @ np.linalg.inv(look.whitening)
    own = Gauge(earlier.looks)
    rivals = [Gauge(each.looks) for each in added if set(each.frames) & set(earlier.frames)]
    taken = np.mean(
        [any(rival.distance(draw) < own.distance(draw) for rival in rivals) for draw in draws]
    )
    name = f"{earlier.name} is not mistaken for a new sensor (%)"
    return _at_most(name, 100 * float(taken), _MOST_ACE_LOST)


def source_is_no_worse(before: Detector, after: Detector, samples: Sequence[Sample]) -> Check:
    aces = [compute_metrics(_trials(detector, samples)).ace or 0.0 for detector in (before, after)]
    name = f"{samples[0].sensor} is no worse (points of ACE)"
    return _at_most(name, aces[1] - aces[0], _MOST_ACE_LOST)


def accepts_its_live_prints(detector: Detector, samples: Sequence[Sample]) -> Check:
    trials = _trials(detector, [sample for sample in samples if sample.is_live])
    accepted = 100 * float(np.mean([(trial.score or 0) >= 0.5 for trial in trials]))
    return _at_least(f"{samples[0].sensor}'s own live prints pass (%)", accepted, _LEAST_ACCEPTED)


def stops_its_spoofs(profile: Profile) -> list[Check]:
    if not profile.validation or profile.validation.ace is None:
        return []
    name = f"{profile.name}'s spoofs are told apart (ACE, %)"
    return [_at_most(name, profile.validation.ace, _MOST_VALIDATION_ACE)]


def _trials(detector: Detector, samples: Sequence[Sample]) -> list[Trial]:
    some = samples[:: max(1, len(samples) // _PRINTS_CHECKED)]
    outcomes = map_in_threads(lambda sample: detector.check_all(sample.path), some)
    return [
        Trial("", sample.is_live, sample.material, result.score)
        for sample, results in zip(some, outcomes, strict=True)
        for result in results
    ]


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    a, b = (each - cv2.GaussianBlur(each.astype(np.float32), (0, 0), 4) for each in (first, second))
    return float((a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))


def _checkering(image: np.ndarray) -> float:
    side = len(image) // 4 * 4
    power = np.abs(np.fft.fft2(image[:side, :side] * np.outer(*[np.hanning(side)] * 2))) ** 2 + 1
    half, quarter = side // 2, side // 4
    peaks = ((half, half), (half, 0), (0, half), (quarter, quarter), (quarter, 0), (0, quarter))
    around = np.arange(-4, 5)
    return max(
        float(power[y, x] / np.median(power[np.ix_(y + around, x + around)])) for y, x in peaks
    )


def _at_most(name: str, value: float, limit: float) -> Check:
    return Check(name=name, value=round(value, 3), limit=limit, passed=value <= limit)


def _at_least(name: str, value: float, limit: float) -> Check:
    return Check(name=name, value=round(value, 3), limit=limit, passed=value >= limit)

"""Setting a sensor's threshold, never from testing prints."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeguard.card import Condition, Profile, Validation
from ridgeguard.datasets import Sample
from ridgeguard.detector.scoring import logits, most_inputs
from ridgeguard.evaluation.metrics import Trial, compute_metrics
from ridgeguard.parallel import map_in_threads
from ridgeguard.preprocess.valleys import valley_cleanness
from ridgeguard.profiling.looks import under
from ridgeguard.profiling.survey import FEWEST_SPOOFS, spaced, views_of
from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing

_LIVE_SPREADS = 1.8  # about 4% of a normal distribution lies further below its mean
# The spread of a few prints is a poor estimate, and one odd print would let many spoofs in.
_LEAST_SPREAD, _LEAST_SPREAD_OF_VALLEYS, _MOST_SPREAD = 0.3, 0.35, 1.5
_TRAINED_THRESHOLDS = (0.0, 0.5)
_PRINTS_COMPRESSED, _SPOOFS_COMPRESSED = 100, 40
_SPOOFS_GAIN_MORE = 1.5


@dataclass(frozen=True)
class _Logits:
    trials: list[Trial]
    live: np.ndarray
    spoof: np.ndarray
    live_cleanness: float


def fitted(
    profile: Profile,
    samples: Sequence[Sample],
    held_out: Collection[Sample],
    early: Session,
    final: Session,
    how: Preprocessing,
) -> Profile:
    """For a network that learnt from this sensor's spoofs. `early` had not seen `held_out`.

    The threshold goes midway between the classes, within narrow bounds: few subjects say little.
    """
    found = _measure([sample for sample in samples if sample in held_out], early, profile, how)
    threshold = 0.0
    if len(found.live) and len(found.spoof):
        middle = (np.median(found.live) + np.median(found.spoof)) / 2
        threshold = float(np.clip(middle, *_TRAINED_THRESHOLDS))
    profile = _with_figures(profile.model_copy(update={"threshold": threshold}), found.trials)
    return _guarded(profile, samples, final, how)


def _guarded(
    profile: Profile, samples: Sequence[Sample], session: Session, how: Preprocessing
) -> Profile:
    """Raise the threshold for each kind of compression by as much as it lifts known spoofs."""
    spoofs = spaced([sample for sample in samples if not sample.is_live], _SPOOFS_COMPRESSED)
    captured, *others = (
        _measure(spoofs, session, profile, how, look.condition).spoof for look in profile.looks
    )
    lifts = [0.0, *(float((each - captured).sum()) / max(len(captured), 1) for each in others)]
    looks = [
        look.model_copy(update={"threshold_shift": max(lift, 0.0)})
        for look, lift in zip(profile.looks, lifts, strict=True)
    ]
    return profile.model_copy(update={"looks": looks})


def calibrated(
    profile: Profile, samples: Sequence[Sample], session: Session, how: Preprocessing
) -> Profile:
    """For a network that knows this sensor by few spoofs or none."""
    captured = _measure(samples, session, profile, how)
    least = _LEAST_SPREAD + _LEAST_SPREAD_OF_VALLEYS * profile.valley_weight
    spreads = least, max(least, _MOST_SPREAD) if how.kind == "patches" else np.inf
    threshold = _under_the_live(captured, spreads)
    some = spaced(samples, _PRINTS_COMPRESSED)
    base = captured if len(some) == len(samples) else _measure(some, session, profile, how)
    looks = [profile.looks[0]]
    for look in profile.looks[1:]:
        found = _measure(some, session, profile, how, look.condition)
        shift = _under_the_live(found, spreads) - _under_the_live(base, spreads)
        if len(found.spoof) < FEWEST_SPOOFS:
            # Compression wipes specks out of valleys, and spoofs have more to lose.
            wiped = max(found.live_cleanness - base.live_cleanness, 0)
            shift += _SPOOFS_GAIN_MORE * profile.valley_weight * wiped
        looks.append(look.model_copy(update={"threshold_shift": shift}))
    profile = profile.model_copy(update={"threshold": threshold, "looks": looks})
    # Only the source's network has seen none of these prints.
    is_fair = profile.origin == "calibrate" and len(captured.spoof) >= FEWEST_SPOOFS
    return _with_figures(profile, captured.trials) if is_fair else profile


def _under_the_live(found: _Logits, spreads: tuple[float, float]) -> float:
    """Just under the live prints or, given enough spoofs, as many spreads from each class."""
    live, spoof = found.live, found.spoof
    if len(spoof) < FEWEST_SPOOFS:
        return float(live.mean() - _LIVE_SPREADS * np.clip(live.std(), *spreads))
    share = (live.std() + 1e-3) / (live.std() + spoof.std() + 2e-3)
    return float(live.mean() - share * max(live.mean() - spoof.mean(), 0))


def _measure(
    samples: Sequence[Sample],
    session: Session,
    profile: Profile,
    how: Preprocessing,
    condition: Condition = "captured",
) -> _Logits:
    def measure(sample: Sample) -> list[tuple[Trial, float]]:
        measured = []
        for view in views_of(sample, profile.ppi):
            images = under(view, condition).inputs(how, 0, most_inputs(how))
            logit = float(logits(session, images, profile)[0].mean())
            trial = Trial("", sample.is_live, sample.material, logit)
            measured.append((trial, float(valley_cleanness(images).mean())))
        return measured

    found = [each for some in map_in_threads(measure, samples) for each in some]
    trials = [trial for trial, _ in found]
    live, spoof = ([t.score for t in trials if t.is_live is is_live] for is_live in (True, False))
    cleanness = sum(value for trial, value in found if trial.is_live) / max(len(live), 1)
    return _Logits(trials, np.array(live), np.array(spoof), cleanness)


def _with_figures(profile: Profile, trials: Sequence[Trial]) -> Profile:
    if not trials:
        return profile
    metrics = compute_metrics(trials, profile.threshold)
    figures = metrics.model_dump(include={"ace", "apcer", "bpcer", "eer"})
    validation = Validation(live=metrics.counts.live, spoof=metrics.counts.spoof, **figures)
    apcer = "unmeasured" if metrics.apcer is None else "measured"
    return profile.model_copy(update={"validation": validation, "apcer": apcer})

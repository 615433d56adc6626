"""The error rates of LivDet and ISO/IEC 30107-3, in percent.

Higher scores mean live, and a score equal to the threshold is accepted.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel, ConfigDict

from ridgeguard.errors import DataError, SettingsError
from ridgeguard.evaluation.curves import read_points
from ridgeguard.evaluation.intervals import (
    Estimate,
    Rate,
    mean_of,
    number_subjects,
    rate_of,
    share_of,
)
from ridgeguard.evaluation.trials import Trial, by_material, by_sensor

Interval = tuple[float, float]
TRIES = 5
NO_CODE = "no_score"
"""Stands in where a score file doesn't say why a print has no decision."""


class Counts(BaseModel):
    """Numbers of trials, with or without a decision."""

    live: int
    spoof: int
    live_undecided: int
    spoof_undecided: int
    by_material: dict[str, int]


@dataclass(frozen=True)
class OperatingPoint:
    """What another threshold would give on the prints with a decision."""

    threshold: float
    apcer: Rate
    bpcer: Rate


class Metrics(BaseModel):
    """Rates in percent; None where no trial stands behind one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    threshold: float
    accuracy: float | None = None
    ace: float | None = None
    ferrfake: float | None = None
    ferrlive: float | None = None
    apcer: float | None = None
    apcer_by_material: dict[str, float | None]
    bpcer: float | None = None
    apnrr: float | None = None
    bpnrr: float | None = None
    eer: float | None = None
    """Where BPCER meets the APCER of the worst material."""
    eer_pooled: float | None = None
    bpcer10: float | None = None
    bpcer20: float | None = None
    bpcer100: float | None = None
    apcer10: float | None = None
    apcer20: float | None = None
    apcer100: float | None = None
    counts: Counts
    intervals: dict[str, Interval]
    """The 95% interval of each rate above that is not None."""
    intervals_by_material: dict[str, Interval]
    rates: dict[str, Rate]
    """Those of the rates above that are a share of prints, with their counts."""
    rates_by_material: dict[str, Rate]
    operating_points: dict[str, OperatingPoint]
    tries: int
    passes_in_tries: dict[str, Estimate]
    """For each material, the chance that at least one of `tries` tries with a cast passes."""


class Summary(Metrics):
    """The rates over all prints, and for each sensor."""

    model: str | None
    """The id of the model that gave the scores, if known."""
    by_sensor: dict[str, Metrics]
    codes: dict[str, int]
    """How many prints had each code for no decision, the commonest first."""


def summarise_trials(
    trials: Iterable[Trial], threshold: float = 0.5, *, tries: int = TRIES
) -> Summary:
    trials = checked(trials)
    return Summary(
        **dict(compute_metrics(trials, threshold, tries=tries)),
        model=", ".join(sorted({trial.model for trial in trials} - {""})) or None,
        by_sensor={
            sensor: compute_metrics(own, threshold, tries=tries)
            for sensor, own in by_sensor(trials).items()
        },
        codes=dict(Counter(t.code or NO_CODE for t in trials if t.score is None).most_common()),
    )


def compute_metrics(
    trials: Iterable[Trial], threshold: float = 0.5, *, tries: int = TRIES
) -> Metrics:
    """Every rate at `threshold`, and those that don't depend on a threshold."""
    check_options(threshold, tries)
    trials = checked(trials)
    live, spoofs = [t for t in trials if t.is_live], [t for t in trials if not t.is_live]
    materials = by_material(spoofs)
    apcers, points = _apcers(spoofs, threshold), read_points(trials)
    # LivDet's rates count a print with no decision as rejected; ISO's report it apart.
    possible = {
        "accuracy": _rate(trials, lambda t: t.passes(threshold) == t.is_live),
        "ferrfake": _rate(spoofs, lambda t: t.passes(threshold)),
        "ferrlive": _rate(live, lambda t: not t.passes(threshold)),
        "apcer": _worst(apcers),
        "bpcer": _bpcer(live, threshold),
        "apnrr": _rate(spoofs, lambda t: t.score is None),
        "bpnrr": _rate(live, lambda t: t.score is None),
    }
    rates = {name: rate for name, rate in possible.items() if rate}
    estimates = {**rates, **{name: estimate for name, (_, estimate) in points.items()}}
    if live and spoofs:
        estimates["ace"] = mean_of(rates["ferrfake"], rates["ferrlive"])
    return Metrics(
        threshold=threshold,
        **{name: each.percent for name, each in estimates.items()},
        apcer_by_material=dict.fromkeys(materials) | {m: r.percent for m, r in apcers.items()},
        counts=Counts(
            live=len(live),
            spoof=len(spoofs),
            live_undecided=sum(trial.score is None for trial in live),
            spoof_undecided=sum(trial.score is None for trial in spoofs),
            by_material={name: len(own) for name, own in materials.items()},
        ),
        intervals={name: each.interval for name, each in estimates.items()},
        intervals_by_material={name: rate.interval for name, rate in apcers.items()},
        rates=rates,
        rates_by_material=apcers,
        operating_points={name: _point(live, spoofs, at) for name, (at, _) in points.items()},
        tries=tries,
        passes_in_tries={name: _in_tries(own, threshold, tries) for name, own in materials.items()},
    )


def check_options(threshold: float, tries: int = TRIES) -> None:
    if not math.isfinite(threshold):
        raise SettingsError(f"the threshold must be a finite number, not {threshold}")
    if tries < 1:
        raise SettingsError(f"there must be at least 1 try, not {tries}")


def checked(trials: Iterable[Trial]) -> list[Trial]:
    """With None for a score of NaN, which is how other systems write no decision."""
    trials = [replace(t, score=None) if math.isnan(t.score or 0) else t for t in trials]
    if any(math.isinf(trial.score or 0) for trial in trials):
        raise DataError("a score is infinite")
    return trials


def _rate(trials: Sequence[Trial], counts: Callable[[Trial], bool]) -> Rate | None:
    return rate_of(map(counts, trials), (trial.source for trial in trials)) if trials else None


def _decided(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.score is not None]


def _bpcer(live: Sequence[Trial], threshold: float) -> Rate | None:
    return _rate(_decided(live), lambda trial: not trial.passes(threshold))


def _apcers(spoofs: Sequence[Trial], threshold: float) -> dict[str, Rate]:
    return {
        name: rate
        for name, own in by_material(_decided(spoofs)).items()
        if (rate := _rate(own, lambda trial: trial.passes(threshold)))
    }


def _worst(apcers: dict[str, Rate]) -> Rate | None:
    """Any material may be the worst in truth, so the bounds are the highest of them all."""
    if not (rates := apcers.values()):
        return None
    worst = max(rates, key=lambda rate: (rate.percent, rate.high))
    return replace(worst, low=max(r.low for r in rates), high=max(r.high for r in rates))


def _point(live: Sequence[Trial], spoofs: Sequence[Trial], threshold: float) -> OperatingPoint:
    apcer, bpcer = _worst(_apcers(spoofs, threshold)), _bpcer(live, threshold)
    assert apcer and bpcer  # a curve has decided prints of both classes
    return OperatingPoint(threshold, apcer, bpcer)


def _in_tries(spoofs: Sequence[Trial], threshold: float, tries: int) -> Estimate:
    """Draw the tries from each cast's own prints. One with no decision is a try used up.

    Where a cast has too few prints, shorter runs of tries are taken as independent: that errs high.
    """
    casts = number_subjects(trial.source for trial in spoofs)
    sizes = np.bincount(casts)
    failed = np.bincount(casts, [not trial.passes(threshold) for trial in spoofs])
    run = min(tries, int(sizes.min()))
    all_fail = np.prod([np.maximum(failed - n, 0) / (sizes - n) for n in range(run)], axis=0)
    share = share_of(1 - all_fail, np.ones(len(sizes)))
    shares = share.percent, *share.interval
    return Estimate(*(100 - 100 * (1 - each / 100) ** (tries / run) for each in shares))

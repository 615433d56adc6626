"""The error rates of LivDet and ISO/IEC 30107-3, in percent.

Higher scores mean live, and a score equal to the threshold is accepted.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from ridgeguard.datasets import UNKNOWN_MATERIAL
from ridgeguard.errors import DataError, SettingsError

Values = NDArray[np.float64]
Interval = tuple[float, float]

_Z_95 = 1.959963984540054
_APCER_LIMITS = {"bpcer10": 10, "bpcer20": 5, "bpcer100": 1}


@dataclass(frozen=True, slots=True)
class Trial:
    """One print shown to the detector."""

    label: str
    """What identifies the print, usually its path."""
    is_live: bool
    material: str | None
    score: float | None
    """None when there was no decision."""
    subject: str = ""


class Counts(BaseModel):
    """Numbers of trials, with or without a decision."""

    live: int
    spoof: int
    live_undecided: int
    spoof_undecided: int
    by_material: dict[str, int]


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
    counts: Counts
    intervals: dict[str, Interval]
    """The 95% interval of each rate above that is not None."""
    intervals_by_material: dict[str, Interval]


@dataclass(frozen=True, eq=False)
class DetCurve:
    """Rates in percent at each threshold that changes one, from accepting all to none."""

    thresholds: Values
    apcer: Values
    """Of the material that is worst at each threshold."""
    apcer_pooled: Values
    bpcer: Values


class _Rate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class _Scores:
    """The sorted scores of a group of trials, and its size with the undecided ones."""

    decided: Values
    total: int

    @classmethod
    def of(cls, scores: list[float | None]) -> "_Scores":
        values = np.array(scores, dtype=np.float64)
        if np.isinf(values).any():
            raise DataError("a score is infinite")
        return cls(np.sort(values[~np.isnan(values)]), len(values))

    @property
    def undecided(self) -> int:
        return self.total - len(self.decided)

    def accepted(self, threshold: float | Values) -> Any:
        return len(self.decided) - np.searchsorted(self.decided, threshold)


@dataclass(frozen=True, eq=False)
class _Groups:
    live: _Scores
    spoof: _Scores
    materials: dict[str, _Scores]


def compute_metrics(trials: Iterable[Trial], threshold: float = 0.5) -> Metrics:
    """Every rate at `threshold`, and those that don't depend on a threshold."""
    if not math.isfinite(threshold):
        raise SettingsError(f"the threshold must be a finite number, not {threshold}")
    groups = _group(trials)
    by_material = {
        name: _rate(scores.accepted(threshold), len(scores.decided))
        for name, scores in groups.materials.items()
    }
    material_rates = {name: rate for name, rate in by_material.items() if rate}
    rates = _at_threshold(groups, threshold) | _operating_points(groups)
    if material_rates:
        rates["apcer"] = _Rate(*map(max, zip(*material_rates.values(), strict=True)))
    return Metrics(
        threshold=threshold,
        **{name: rate.value for name, rate in rates.items()},
        apcer_by_material={name: rate and rate.value for name, rate in by_material.items()},
        counts=Counts(
            live=groups.live.total,
            spoof=groups.spoof.total,
            live_undecided=groups.live.undecided,
            spoof_undecided=groups.spoof.undecided,
            by_material={name: scores.total for name, scores in groups.materials.items()},
        ),
        intervals={name: (rate.low, rate.high) for name, rate in rates.items()},
        intervals_by_material={name: (r.low, r.high) for name, r in material_rates.items()},
    )


def det_curve(trials: Iterable[Trial]) -> DetCurve | None:
    """The trade-off between the errors; None unless both classes have a decided trial."""
    return _curve(_group(trials), _percent)


def _group(trials: Iterable[Trial]) -> _Groups:
    live: list[float | None] = []
    materials: dict[str, list[float | None]] = {}
    for trial in trials:
        if trial.is_live:
            live.append(trial.score)
        else:
            materials.setdefault(trial.material or UNKNOWN_MATERIAL, []).append(trial.score)
    return _Groups(
        _Scores.of(live),
        _Scores.of([score for scores in materials.values() for score in scores]),
        {name: _Scores.of(materials[name]) for name in sorted(materials)},
    )


def _at_threshold(groups: _Groups, threshold: float) -> dict[str, _Rate]:
    live, spoof = groups.live, groups.spoof
    live_in, spoofs_in = live.accepted(threshold), spoof.accepted(threshold)
    # LivDet's rates count a print with no decision as rejected; ISO's report it apart.
    ferrfake = _rate(spoofs_in, spoof.total)
    ferrlive = _rate(live.total - live_in, live.total)
    rates = {
        "accuracy": _rate(live_in + spoof.total - spoofs_in, live.total + spoof.total),
        "ace": _mean(ferrfake, ferrlive) if ferrfake and ferrlive else None,
        "ferrfake": ferrfake,
        "ferrlive": ferrlive,
        "bpcer": _rate(len(live.decided) - live_in, len(live.decided)),
        "apnrr": _rate(spoof.undecided, spoof.total),
        "bpnrr": _rate(live.undecided, live.total),
    }
    return {name: rate for name, rate in rates.items() if rate}


def _operating_points(groups: _Groups) -> dict[str, _Rate]:
    """Read each point off the curve, and its interval off the curves of the rates' bounds."""
    readings: dict[str, list[float]] = {}
    for estimate in (_percent, _lower_bound, _upper_bound):
        curve = _curve(groups, estimate)
        if curve is None:
            return {}
        points = {
            "eer": _meeting_point(curve.apcer, curve.bpcer),
            "eer_pooled": _meeting_point(curve.apcer_pooled, curve.bpcer),
        }
        for name, limit in _APCER_LIMITS.items():
            points[name] = float(curve.bpcer[curve.apcer <= limit].min(initial=100))
        for name, value in points.items():
            readings.setdefault(name, []).append(value)
    return {name: _Rate(values[0], min(values), max(values)) for name, values in readings.items()}


def _curve(groups: _Groups, estimate: Callable[[Any, int], Any]) -> DetCurve | None:
    live, spoof = groups.live, groups.spoof
    if not (len(live.decided) and len(spoof.decided)):
        return None
    thresholds = np.append(np.union1d(live.decided, spoof.decided), np.inf)

    def apcer(scores: _Scores) -> Values:
        return np.asarray(estimate(scores.accepted(thresholds), len(scores.decided)))

    worst = np.zeros_like(thresholds)
    for scores in groups.materials.values():
        if len(scores.decided):
            worst = np.maximum(worst, apcer(scores))
    bpcer = estimate(len(live.decided) - live.accepted(thresholds), len(live.decided))
    return DetCurve(thresholds, worst, apcer(spoof), bpcer)


def _meeting_point(apcer: Values, bpcer: Values) -> float:
    """The mean of the two where they are closest; of equally close points, the strictest."""
    gap = np.abs(apcer - bpcer)
    closest = np.flatnonzero(gap <= gap.min() + 1e-9)[-1]
    return float(apcer[closest] + bpcer[closest]) / 2


def _rate(count: int, total: int) -> _Rate | None:
    if not total:
        return None
    return _Rate(*(float(f(count, total)) for f in (_percent, _lower_bound, _upper_bound)))


def _mean(first: _Rate, second: _Rate) -> _Rate:
    """The mean of independent rates, with their margins added in quadrature."""
    value = (first.value + second.value) / 2
    below = math.hypot(first.value - first.low, second.value - second.low) / 2
    above = math.hypot(first.high - first.value, second.high - second.value) / 2
    return _Rate(value, value - below, value + above)


def _percent(count: Any, total: int) -> Any:
    return 100 * count / total


def _lower_bound(count: Any, total: int) -> Any:
    """Of Wilson's interval, which unlike the normal one has width when there are no errors."""
    margin = _Z_95 * np.sqrt(count * (1 - count / total) + _Z_95**2 / 4)
    bound = 100 * (count + _Z_95**2 / 2 - margin) / (total + _Z_95**2)
    return np.where(count == 0, 0.0, bound)


def _upper_bound(count: Any, total: int) -> Any:
    return 100 - _lower_bound(total - count, total)

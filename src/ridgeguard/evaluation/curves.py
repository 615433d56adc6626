"""The errors at every threshold, and the operating points among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeguard.evaluation.intervals import Estimate, Values, number_subjects, running_shares
from ridgeguard.evaluation.trials import Trial, by_material

_ONE_IN = (10, 20, 100)


@dataclass(frozen=True, eq=False)
class DetCurve:
    """Rates in percent at each threshold that changes one, from accepting all to none."""

    thresholds: Values
    apcer: Values
    """Of the material that is worst at each threshold."""
    apcer_pooled: Values
    bpcer: Values


def det_curve(trials: Iterable[Trial]) -> DetCurve | None:
    """The trade-off between the errors; None unless both classes have a decided trial."""
    return next(iter(_curves(trials)), None)


def read_points(trials: Iterable[Trial]) -> dict[str, tuple[float, Estimate]]:
    """Each point's threshold and rate, with an interval from the curves of the rates' bounds."""
    curves = _curves(trials)
    if not curves:
        return {}
    found, *bounds = map(_points, curves)
    points = {}
    for name, (place, value) in found.items():
        values = [value, *(bound[name][1] for bound in bounds)]
        threshold = _plain_threshold(curves[0].thresholds, place)
        points[name] = threshold, Estimate(value, min(values), max(values))
    return points


def _curves(trials: Iterable[Trial]) -> list[DetCurve]:
    """The curve of the rates, then those of their lower and their upper bounds."""
    decided = sorted((t for t in trials if t.score is not None), key=lambda t: t.score or 0)
    live, spoofs = [t for t in decided if t.is_live], [t for t in decided if not t.is_live]
    if not (live and spoofs):
        return []
    thresholds = np.append(np.unique(_scores(decided)), np.inf)

    def rejected(own: Sequence[Trial]) -> Values:
        shares = running_shares(number_subjects(trial.source for trial in own))
        return shares[:, np.searchsorted(_scores(own), thresholds)]

    def accepted(own: Sequence[Trial]) -> Values:
        shares = running_shares(number_subjects(trial.source for trial in reversed(own)))
        return shares[:, len(own) - np.searchsorted(_scores(own), thresholds)]

    worst = np.max([accepted(own) for own in by_material(spoofs).values()], axis=0)
    rows = zip(worst, accepted(spoofs), rejected(live), strict=True)
    return [DetCurve(thresholds, *rates) for rates in rows]


def _scores(trials: Sequence[Trial]) -> Values:
    return np.array([trial.score for trial in trials], np.float64)


def _points(curve: DetCurve) -> dict[str, tuple[int, float]]:
    points = {
        "eer": _meeting_point(curve.apcer, curve.bpcer),
        "eer_pooled": _meeting_point(curve.apcer_pooled, curve.bpcer),
    }
    for one_in in _ONE_IN:
        # Of the thresholds that tie on the one error, each takes the best for the other.
        bpcer = float(curve.bpcer[curve.apcer <= 100 / one_in].min(initial=100))
        points[f"bpcer{one_in}"] = int(np.flatnonzero(curve.bpcer <= bpcer)[-1]), bpcer
        apcer = float(curve.apcer[curve.bpcer <= 100 / one_in].min(initial=100))
        points[f"apcer{one_in}"] = int(np.flatnonzero(curve.apcer <= apcer)[0]), apcer
    return points


def _meeting_point(apcer: Values, bpcer: Values) -> tuple[int, float]:
    """The mean of the two where they are closest; of equally close points, the strictest."""
    gap = np.abs(apcer - bpcer)
    closest = int(np.flatnonzero(gap <= gap.min() + 1e-9)[-1])
    return closest, float(apcer[closest] + bpcer[closest]) / 2


def _plain_threshold(thresholds: Values, place: int) -> float:
    """A short number with the same verdicts as the threshold at `place`, so it can be typed."""
    high = float(thresholds[place])
    low = float(thresholds[place - 1]) if place else high
    middle = (low + high) / 2 if high < np.inf else low + 0.001 * max(1, abs(low))
    rounded = (round(middle, digits) for digits in range(2, 17))
    return next((each for each in rounded if low < each <= high), high)

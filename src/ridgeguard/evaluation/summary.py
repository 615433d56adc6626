"""Metrics in words and tables, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ridgeguard.codes import Code
from ridgeguard.evaluation.intervals import Estimate, Rate
from ridgeguard.evaluation.metrics import Interval, Metrics, Summary

RATES = {
    "accuracy": "Accuracy",
    "ace": "ACE (mean of the next two)",
    "ferrfake": "FerrFake (spoofs accepted)",
    "ferrlive": "FerrLive (live prints not accepted)",
    "apcer": "APCER (worst material)",
    "bpcer": "BPCER (live prints called spoof)",
    "apnrr": "APNRR (spoofs with no decision)",
    "bpnrr": "BPNRR (live prints with no decision)",
}
LIVDET_RATES = ("ace", "ferrfake", "ferrlive")
LEGEND = "A rate reads: percent (count; 95% interval)."

_NO_RATE = "-"
_AIMS = (  # in each group the strictest is first
    {f"bpcer{100 // limit}": f"at most {limit}% of spoofs pass" for limit in (1, 5, 10)},
    {"eer": "equal errors"},
    {f"apcer{100 // limit}": f"at most {limit}% of live prints fail" for limit in (1, 5, 10)},
)
_CAUSES = {code.value: code.reason for code in Code}


@dataclass(frozen=True)
class Grid:
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """How many columns at the left are words rather than figures."""


def percent(rate: float | None) -> str:
    return _NO_RATE if rate is None else f"{rate:.2f}"


def span(interval: Interval | None, sign: str = "") -> str:
    return f"{interval[0]:{sign}.1f} to {interval[1]:{sign}.1f}" if interval else ""


def brief(rate: Estimate | None) -> str:
    """One cell of a table."""
    if rate is None:
        return _NO_RATE
    count = f"{_count(rate)}; " if isinstance(rate, Rate) else ""
    return f"{rate.percent:.1f}% ({count}{span(rate.interval)})"


def estimate(metrics: Metrics, key: str) -> Estimate | None:
    """Any rate by its name, with its count if it has one."""
    if key not in metrics.intervals:
        return None
    return metrics.rates.get(key) or Estimate(getattr(metrics, key), *metrics.intervals[key])


def sensors_of(summary: Summary) -> Mapping[str, Metrics]:
    return summary.by_sensor or {"all prints": summary}


def undecided_warnings(summary: Summary) -> list[str]:
    """Where most prints got no decision, low error rates mean only that little was judged."""
    whole = _mostly_undecided(summary)
    places = {"": whole} if whole else {}
    places = places or {f" on {n}": _mostly_undecided(m) for n, m in summary.by_sensor.items()}
    return [
        f"No decision for {which}{place}. The rates say little about telling live from spoof."
        for place, which in places.items()
        if which
    ]


def evidence(metrics: Metrics) -> str:
    """What the rates rest on."""
    kinds = {"ferrlive": ("live prints", "subjects"), "ferrfake": ("spoofs", "casts")}
    parts = [
        f"{rate.total} {prints}"
        + (f" ({sources}: {rate.subjects})" if rate.subjects < rate.total else "")
        for key, (prints, sources) in kinds.items()
        if (rate := metrics.rates.get(key))
    ]
    return " and ".join(parts)


def rate_table(caption: str, metrics: Metrics) -> Grid:
    named = {name: estimate(metrics, key) for key, name in RATES.items()}
    named |= {f"APCER, {m}": metrics.rates_by_material.get(m) for m in metrics.apcer_by_material}
    rows = [
        [name, percent(rate.percent), _count(rate), span(rate.interval)]
        for name, rate in named.items()
        if rate
    ]
    for key in ("eer", "bpcer10", "bpcer20", "bpcer100"):
        if point := metrics.operating_points.get(key):
            name = f"{key.upper()}, at threshold {point.threshold}"
            count = ", ".join(map(_count, [point.apcer] * (key == "eer") + [point.bpcer]))
            rows.append([name, percent(getattr(metrics, key)), count, span(metrics.intervals[key])])
    return Grid(caption, ["Rate", "%", "Count", "95% interval"], rows)


def sensor_table(summary: Summary) -> Grid:
    columns = {
        "apcer": "Spoofs accepted, worst material (APCER)",
        "ferrlive": "Live prints not accepted (FerrLive)",
        "bpnrr": "Live prints with no decision",
        "apnrr": "Spoofs with no decision",
        "ace": "Average error (ACE)",
    }
    rows = [
        [sensor, *(brief(estimate(metrics, key)) for key in columns)]
        for sensor, metrics in sensors_of(summary).items()
    ]
    return Grid("Each sensor", ["Sensor", *columns.values()], rows)


def material_table(summary: Summary) -> Grid:
    rows = [
        [sensor, material, brief(metrics.rates_by_material.get(material)), brief(chance)]
        for sensor, metrics in sensors_of(summary).items()
        for material, chance in metrics.passes_in_tries.items()
    ]
    in_tries = f"At least one of {summary.tries} tries passes"
    return Grid("Each material", ["Sensor", "Material", "Accepted (APCER)", in_tries], rows, 2)


def threshold_table(sensor: str, metrics: Metrics) -> Grid:
    """One row for each threshold, with the strictest aims that lead to it."""
    points, rows = metrics.operating_points, []
    for point in dict.fromkeys(points.values()):
        met = ([aim for key, aim in group.items() if points[key] == point] for group in _AIMS)
        if aims := "; ".join(own[0] for own in met if own):
            rows.append([aims, str(point.threshold), brief(point.apcer), brief(point.bpcer)])
    if rows:
        now = [brief(metrics.rates[key]) for key in ("apcer", "bpcer")]
        rows.append(["as evaluated", str(metrics.threshold), *now])
    return Grid(
        f"Thresholds for {sensor}",
        ["Aim", "Threshold", "Spoofs accepted (APCER)", "Live called spoof (BPCER)"],
        sorted(rows, key=lambda row: -float(row[1])),
    )


def code_table(summary: Summary) -> Grid:
    rows = [[code, _CAUSES.get(code, ""), str(count)] for code, count in summary.codes.items()]
    return Grid("Why prints got no decision", ["Code", "Cause", "Prints"], rows, 2)


def _count(rate: Estimate) -> str:
    return f"{rate.count} of {rate.total}" if isinstance(rate, Rate) else ""


def _mostly_undecided(metrics: Metrics) -> str:
    counts = metrics.counts
    groups = {
        "prints": (counts.live_undecided + counts.spoof_undecided, counts.live + counts.spoof),
        "live prints": (counts.live_undecided, counts.live),
        "spoofs": (counts.spoof_undecided, counts.spoof),
    }
    most = (f"{n} of {total} {kind}" for kind, (n, total) in groups.items() if n >= total / 2 > 0)
    return next(most, "")

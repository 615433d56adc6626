"""Metrics in words, for the terminal and the report alike."""

from ridgeguard.evaluation.metrics import Metrics

RATES = {
    "accuracy": "Accuracy",
    "ace": "ACE",
    "ferrfake": "FerrFake (spoofs accepted)",
    "ferrlive": "FerrLive (live prints not accepted)",
    "apcer": "APCER (worst material)",
    "bpcer": "BPCER",
    "eer": "EER",
    "bpcer10": "BPCER10",
    "bpcer20": "BPCER20",
    "bpcer100": "BPCER100",
    "apnrr": "APNRR (spoofs with no decision)",
    "bpnrr": "BPNRR (live prints with no decision)",
}


def rate_rows(metrics: Metrics) -> list[list[str]]:
    """Name, percent and 95% interval of each rate."""
    rates = [
        (name, getattr(metrics, key), metrics.intervals.get(key)) for key, name in RATES.items()
    ]
    rates += [
        (f"APCER, {name}", rate, metrics.intervals_by_material.get(name))
        for name, rate in metrics.apcer_by_material.items()
    ]
    return [
        [name, percent(rate), f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else ""]
        for name, rate, interval in rates
    ]


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.2f}"

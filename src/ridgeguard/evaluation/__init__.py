"""Judging scores: error rates, their intervals and score files."""

from ridgeguard.evaluation.curves import DetCurve, det_curve
from ridgeguard.evaluation.intervals import Estimate, Rate, rate_of
from ridgeguard.evaluation.metrics import Metrics, compute_metrics
from ridgeguard.evaluation.scores import read_scores, write_scores
from ridgeguard.evaluation.trials import Trial

__all__ = [
    "DetCurve",
    "Estimate",
    "Metrics",
    "Rate",
    "Trial",
    "compute_metrics",
    "det_curve",
    "rate_of",
    "read_scores",
    "write_scores",
]

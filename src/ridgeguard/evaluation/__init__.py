"""Judging scores: error rates, their intervals and score files."""

from ridgeguard.evaluation.metrics import DetCurve, Metrics, Trial, compute_metrics, det_curve
from ridgeguard.evaluation.scores import read_scores, write_scores

__all__ = [
    "DetCurve",
    "Metrics",
    "Trial",
    "compute_metrics",
    "det_curve",
    "read_scores",
    "write_scores",
]

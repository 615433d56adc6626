"""Making a sensor's profile from its prints: scale, looks and threshold. Needs no torch."""

from ridgeguard.profiling.survey import Sensor, survey, views_of
from ridgeguard.profiling.thresholds import calibrated, fitted

__all__ = ["Sensor", "calibrated", "fitted", "survey", "views_of"]

"""Making a sensor's profile from its prints: scale, looks and threshold. Needs no torch."""

from ridgeguard.profiling.survey import survey, views_of
from ridgeguard.profiling.thresholds import calibrated, validated

__all__ = ["calibrated", "survey", "validated", "views_of"]

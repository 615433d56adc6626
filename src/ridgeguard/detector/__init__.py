"""From a print to a verdict, without torch."""

from ridgeguard.detector.detector import Detector
from ridgeguard.detector.result import Result, Verdict, least_live

__all__ = ["Detector", "Result", "Verdict", "least_live"]

"""Tell a live finger from a fake one, also on a sensor that the model was not trained on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ridgeguard.errors import RidgeguardError
from ridgeguard.version import __version__

if TYPE_CHECKING:
    from ridgeguard.api.making import adapt, export, train, tune
    from ridgeguard.api.measuring import compare, evaluate, evaluate_scores
    from ridgeguard.detector import Detector, Result, Verdict
    from ridgeguard.experiments.api import reproduce
    from ridgeguard.formats import read

__all__ = [
    "Detector",
    "Result",
    "RidgeguardError",
    "Verdict",
    "__version__",
    "adapt",
    "compare",
    "evaluate",
    "evaluate_scores",
    "export",
    "read",
    "reproduce",
    "train",
    "tune",
]
_HOMES = {
    "api.making": ("adapt", "export", "train", "tune"),
    "api.measuring": ("compare", "evaluate", "evaluate_scores"),
    "detector": ("Detector", "Result", "Verdict"),
    "experiments.api": ("reproduce",),
    "formats": ("read",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only what it needs."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"ridgeguard.{home}"), name)
    raise AttributeError(f"module 'ridgeguard' has no attribute {name!r}")

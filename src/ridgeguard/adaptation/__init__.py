"""Adding sensors to a model. Only the methods that retrain load torch."""

from ridgeguard.adaptation.adapt import Adapted, adapt_model
from ridgeguard.adaptation.pictures import draw_pictures

__all__ = ["Adapted", "adapt_model", "draw_pictures"]

"""Whether a sensor shows ridges dark or bright, from its live prints."""

from collections.abc import Sequence

import numpy as np

from ridgeguard.settings import Preprocessing
from ridgeguard.stages.probes import InspectedPrint, skin_measures
from ridgeguard.stages.skin import CLEAN_VALLEYS, EVEN_VALLEYS

_BACKGROUND_WEIGHT = 5
_PLAINLY_BRIGHT = -0.3  # most sensors are dark, and casts lie near 0


def darkness_of_ridges(found: InspectedPrint) -> float:
    """Above 0 for dark ridges; a negative of the print gives the opposite.

    Pores and breaks lie on ridges, and valleys are clean. And where nothing touches, the sensor
    shows what it shows in valleys, though a thermal one has a mid-grey there.
    """
    patches = found.images(Preprocessing(), False, 8)
    dark, bright = skin_measures(patches), skin_measures(255 - patches)
    cleaner = sum(dark[name] - bright[name] for name in (CLEAN_VALLEYS, EVEN_VALLEYS))
    # Bounded, or specked casts would outweigh a plain background and pass for a negative.
    return float(np.clip(cleaner, -1, 1)) + _BACKGROUND_WEIGHT * found.surround / (
        found.contrast + 1
    )


def has_bright_ridges(darkness: Sequence[float]) -> bool:
    return bool(np.median(darkness) < _PLAINLY_BRIGHT)

"""What each family's cue is made of."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from ridgeguard.stages.skin import BEADED_RIDGES, CLEAN_VALLEYS, EVEN_VALLEYS

Measures = Mapping[str, float]
"""The mean of each logit and measure of skin over one print's patches."""


@dataclass(frozen=True)
class Family:
    """A head learns one sensor from few people, and a measure of skin holds on anyone but knows no
    sensor. Their errors differ, so a cue adds the head to the measures of the same fault.
    """

    head: float = 1
    usual_spread: float = 0.7
    """Of the cue, over the live prints of one sensor."""
    skin: Mapping[str, float] = field(default_factory=dict)
    """Weights that give live prints a spread of about 1."""
    faultless: float = math.inf
    """The value of those measures from which skin shows none of this fault, on any sensor."""

    def skin_value(self, measures: Measures) -> float:
        return weighted(self.skin, measures)


FAMILIES = {
    # Ridges that are plain but for a gap here and there.
    "clean": Family(
        head=0.75,
        usual_spread=1.3,
        faultless=4.6,
        skin={
            "evenness of coarse roughness in ridges": 25,
            "skewness of coarse roughness in ridges": 5.5,
            "evenness of fine detail in ridges": -12,
        },
    ),
    # Uneven valleys, and dark grain where pores would be.
    "rough": Family(
        head=1.2,
        usual_spread=1.7,
        skin={
            "evenness of medium detail in valleys": 33,
            "evenness of fine roughness in valleys": 32,
            "skewness of fine detail in valleys": 4,
            "skewness of fine detail in ridges": 2,
            "evenness of medium roughness in ridges": 14,
        },
    ),
    # Sparse dark specks. Dry skin has them too, but its ridges are broken as well.
    "dotted": Family(
        head=0.5,
        usual_spread=0.95,
        faultless=20.4,
        skin={
            "skewness of fine roughness in valleys": 4.5,
            "evenness of fine roughness in valleys": 12,
            "evenness of fine roughness in ridges": 17,
        },
    ),
}


BORROWED = "borrowed"
"""The cue for any fault, where the network knows only another sensor's real spoofs."""
_ANY_FAULT = Family(usual_spread=1.2, skin={CLEAN_VALLEYS: 2, EVEN_VALLEYS: 2, BEADED_RIDGES: 3})


def family_named(name: str) -> Family:
    """A user's own family has only its head."""
    return (FAMILIES | {BORROWED: _ANY_FAULT}).get(name, Family())


def weighted(weights: Mapping[str, float], measures: Measures) -> float:
    return sum(weight * measures[name] for name, weight in weights.items())

"""What can be tested about a CycleGAN's translations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ridgeguard.card import Check, Cue
from ridgeguard.making.checks import at_least, at_most, spoofs_pass
from ridgeguard.policy.families import weighted
from ridgeguard.policy.thresholds import Measure
from ridgeguard.synthetic.operations import blurred

if TYPE_CHECKING:
    from ridgeguard.training.teaching import Translation

_LEAST_LIKENESS = 0.3
_MOST_CHECKERING = 25.0


def spoofs_stay_spoofs(name: str, made: Sequence[Translation], measure: Measure, cue: Cue) -> Check:
    passed = [
        weighted(cue.weights, measure(each.after[None])) >= cue.threshold
        for each in made
        if not each.is_live
    ]
    return spoofs_pass(f"{name}: translated", sum(passed), len(passed))


def ridges_are_kept(made: Sequence[Translation]) -> Check:
    """The correlation is negative if ridges and valleys were swapped, and 0 if they were lost."""
    likeness = [_correlation(each.before, each.after) for each in made]
    name = "ridges are neither inverted nor lost (correlation)"
    return at_least(name, float(np.quantile(likeness, 0.25)), _LEAST_LIKENESS)


def is_not_checkered(made: Sequence[Translation]) -> Check:
    """Upsampling leaves patterns that repeat every 2 or 4 pixels."""
    after = np.median([_checkering(each.after) for each in made])
    before = np.median([_checkering(each.before) for each in made])
    name = "no checkerboard was added (peak over its surroundings)"
    return at_most(name, float(after / max(before / 3, 1)), _MOST_CHECKERING)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    a, b = (each - blurred(each, 4) for each in (first, second))
    return float((a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))


def _checkering(image: np.ndarray) -> float:
    side = len(image) // 4 * 4
    power = np.abs(np.fft.fft2(image[:side, :side] * np.outer(*[np.hanning(side)] * 2))) ** 2 + 1
    half, quarter = side // 2, side // 4
    peaks = ((half, half), (half, 0), (0, half), (quarter, quarter), (quarter, 0), (0, quarter))
    around = np.arange(-4, 5)
    return max(
        float(power[y, x] / np.median(power[np.ix_(y + around, x + around)])) for y, x in peaks
    )

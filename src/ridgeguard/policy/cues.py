"""Which cues a sensor gets, and their thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeguard.card import FEWEST_SPOOFS, REAL_SPOOFS, Cue
from ridgeguard.stages.skin import BEADED_RIDGES, CLEAN_VALLEYS, EVEN_VALLEYS

Measures = Mapping[str, float]
"""The mean of each logit and measure of skin over one print's patches."""

# A head learns this sensor from few people, and a measure of skin holds on anyone but knows no
# sensor. Their errors differ, so each head is added to the measures of the same fault.
SKIN_OF_FAMILY: dict[str, dict[str, float]] = {
    "clean": {BEADED_RIDGES: 6},
    "rough": {CLEAN_VALLEYS: 2, EVEN_VALLEYS: 2},
    "dotted": {CLEAN_VALLEYS: 4},
}
_LIVE_SPREADS = 2.6
_LIVE_SPREADS_OF_CLEAN = 2.35  # good casts lie nearest to skin, above all for a small training set
_LIVE_SPREADS_IF_COVERED = 3.4
_SPREADS_OF_DOTTED = 1.0  # it stays at 0 unless the live prints lie nearer than this
_MADE_SPOOFS_STOPPED, _FEWEST_SPREADS = 0.6, 2.3
# The spread of a few prints is a poor estimate, so it is drawn towards what sensors usually have.
_USUAL_SPREAD, _PEOPLE_OF_USUAL_SPREAD, _MOST_SPREAD = 1.4, 25, 1.7
_LOGIT_THRESHOLDS = (0.0, 0.5)
_SCATTER_ALLOWED_FOR = 0.5


@dataclass(frozen=True)
class Evidence:
    """What one sensor's prints measure."""

    live: Sequence[Measures]
    people: int
    """How many gave the live prints."""
    learnt_spoofs: Sequence[Measures] = ()


def value(cue: Cue, measures: Measures) -> float:
    return sum(weight * measures[name] for name, weight in cue.weights.items())


def values(cue: Cue, prints: Sequence[Measures]) -> np.ndarray:
    return np.array([value(cue, each) for each in prints])


def bare_cue(family: str, heads: Sequence[str]) -> Cue:
    """With no threshold yet. A network without this family's head lends its first."""
    head = family if family in heads else heads[0]
    return Cue(name=family, weights={head: 1, **SKIN_OF_FAMILY.get(family, {})})


def family_cue(cue: Cue, evidence: Evidence, made: Sequence[Measures]) -> Cue:
    """Just under the live prints, or higher if that stops most of the `made` spoofs.

    If most spoofs that the network learnt from have this fault, their own head covers it, and
    this cue can be milder.
    """
    live = values(cue, evidence.live)
    usual = _USUAL_SPREAD if cue.name in SKIN_OF_FAMILY else _USUAL_SPREAD / 2
    middle, own_spread, spread = _middle_and_spreads(live, evidence.people, usual)
    is_strict = cue.name == "clean" and not evidence.learnt_spoofs
    threshold = middle - spread * (_LIVE_SPREADS_OF_CLEAN if is_strict else _LIVE_SPREADS)
    if evidence.learnt_spoofs and np.median(values(cue, evidence.learnt_spoofs)) < threshold:
        threshold = middle - spread * _LIVE_SPREADS_IF_COVERED
    elif cue.name == "dotted" and not evidence.learnt_spoofs:
        # Dry skin has specks too, and a few dry prints would drag this far down among casts.
        threshold = middle - spread * _SPREADS_OF_DOTTED
    else:
        over_made = np.quantile(values(cue, made), _MADE_SPOOFS_STOPPED)
        threshold = max(threshold, min(over_made, middle - _FEWEST_SPREADS * own_spread))
    if cue.name == "dotted":  # above 0, neither the head nor the valleys show any specks
        threshold = min(threshold, 0)
    return cue.but(threshold=float(threshold), scale=spread)


def real_cue(live: Sequence[Measures], unseen_spoofs: Sequence[Measures], *, is_own: bool) -> Cue:
    """For the head that learnt from real spoofs: this sensor's if `is_own`, else another's.

    Spoofs that the network trained on would flatter it, so they never count.
    """
    cue = Cue(name=REAL_SPOOFS, weights={REAL_SPOOFS: 1})
    logits = values(cue, live)
    if len(unseen_spoofs) >= FEWEST_SPOOFS:
        between = (np.median(logits) + np.median(values(cue, unseen_spoofs))) / 2
        return cue.but(threshold=float(np.clip(between, *_LOGIT_THRESHOLDS) if is_own else between))
    under = float(logits.mean() - _LIVE_SPREADS * max(logits.std(), _USUAL_SPREAD / 2))
    return cue.but(threshold=min(under, _LOGIT_THRESHOLDS[1]) if is_own else under)


def quantile_cue(live: Sequence[Measures], share_rejected: float) -> Cue:
    """For logits that saturate, where no number of spreads under the mean rejects anything."""
    cue = Cue(name=REAL_SPOOFS, weights={REAL_SPOOFS: 1})
    return cue.but(threshold=float(np.quantile(values(cue, live), share_rejected)))


def shift(cue: Cue, before: Sequence[Measures], after: Sequence[Measures]) -> float:
    """Where damage takes a print that lay at the threshold, and some more for the scatter.

    The pairs are of live prints and spoofs. Damage draws all towards the middle, and so up
    towards `live` those that lay low.
    """
    x, y = values(cue, before), values(cue, after)
    near = np.exp(-0.5 * ((x - cue.threshold) / (2.5 * cue.scale)) ** 2) + 1e-3
    slope, intercept = np.polyfit(x - cue.threshold, y - x, 1, w=np.sqrt(near))
    scatter = np.sqrt(
        np.average((y - x - intercept - slope * (x - cue.threshold)) ** 2, weights=near)
    )
    return max(float(intercept + _SCATTER_ALLOWED_FOR * scatter), 0.0)


def _middle_and_spreads(live: np.ndarray, people: int, usual: float) -> tuple[float, float, float]:
    """The mean, the spread of these prints, and the spread to expect of other people's.

    One odd print must not let spoofs in, so it counts as no further out than the threshold.
    """
    reach = _LIVE_SPREADS * usual
    kept = live.clip(np.median(live) - reach, np.median(live) + reach)
    variance = np.average([kept.var(), usual**2], weights=[people, _PEOPLE_OF_USUAL_SPREAD])
    return float(kept.mean()), float(kept.std()), min(float(np.sqrt(variance)), _MOST_SPREAD)

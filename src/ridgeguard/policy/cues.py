"""Which cues a sensor gets, and their thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeguard.card import FEWEST_SPOOFS, REAL_SPOOFS, Cue
from ridgeguard.policy.families import Family, Measures, family_named, weighted

LIVE_SPREADS, _MORE_SPREADS_IF_COVERED = 2.6, 0.6
_MADE_SPOOFS_STOPPED, _FEWEST_SPREADS = 0.6, 2.3
# The spread of a few prints is a poor estimate, so it is drawn towards what sensors usually have.
_PEOPLE_OF_USUAL_SPREAD, _MOST_OVER_USUAL = 40, 1.2
_SHARE_THAT_COVERS, _PEOPLE_FOR_HALF_TRUST = 0.75, 10
_LOGIT_THRESHOLDS, _SURE_LOGIT = (0.0, 0.5), -1.5
_SCATTER_ALLOWED_FOR = 0.5


@dataclass(frozen=True)
class Evidence:
    """What one sensor's prints measure."""

    live: Sequence[Measures]
    people: int
    """How many gave the live prints."""
    learnt_spoofs: Sequence[Measures] = ()

    @property
    def trust_in_real_head(self) -> float:
        """From 0 to 1. A head that learnt from few people scores everyone else lower."""
        return self.people / (self.people + _PEOPLE_FOR_HALF_TRUST)


def values(cue: Cue, prints: Sequence[Measures]) -> np.ndarray:
    return np.array([weighted(cue.weights, each) for each in prints])


def family_cue(name: str, head: str, evidence: Evidence, made: Sequence[Measures]) -> Cue:
    """Just under the live prints, or higher if that stops most of the `made` spoofs.

    If most spoofs that the network learnt from have this fault, the cue takes in their head too,
    and can be milder.
    """
    family = family_named(name)
    cue = Cue(name=name, weights={head: family.head, **family.skin})
    middle, own_spread, spread = _middle_and_spreads(cue, evidence, family.usual_spread)
    threshold = middle - spread * LIVE_SPREADS
    if _is_covered(cue, threshold, evidence.learnt_spoofs):
        trust = evidence.trust_in_real_head
        cue = cue.but(weights={REAL_SPOOFS: trust * spread, **cue.weights})
        middle, _, spread = _middle_and_spreads(cue, evidence, (1 + trust / 2) * spread)
        spreads = LIVE_SPREADS + trust * _MORE_SPREADS_IF_COVERED
        return cue.but(threshold=middle - spread * spreads, scale=spread)
    # A few unusually good prints would ask too much of other people.
    faultless = family.faultless + family.head * np.mean([each[head] for each in evidence.live])
    threshold = float(np.clip(faultless, threshold - spread, threshold))
    over_made = np.quantile(values(cue, made), _MADE_SPOOFS_STOPPED)
    threshold = max(threshold, min(over_made, middle - _FEWEST_SPREADS * own_spread))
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
    under = float(logits.mean() - LIVE_SPREADS * max(logits.std(), Family().usual_spread))
    return cue.but(threshold=min(under, _LOGIT_THRESHOLDS[1]) if is_own else under)


def relieved(real: Cue, others: Sequence[Cue], evidence: Evidence) -> Cue:
    """The real head yields by up to one logit, where another cue backs it."""
    is_backed = any(REAL_SPOOFS in cue.weights for cue in others)
    return real.but(threshold=real.threshold - is_backed * (1 - evidence.trust_in_real_head / 2))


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


def pass_all(
    cues: Sequence[Cue], prints: Sequence[Measures], shifts: Mapping[str, float]
) -> np.ndarray:
    bars = [values(cue, prints) >= cue.threshold + shifts.get(cue.name, 0) for cue in cues]
    return np.asarray(np.all(bars, axis=0))


def _is_covered(cue: Cue, threshold: float, spoofs: Sequence[Measures]) -> bool:
    """An unsure head, as after short training, would only loosen the cue."""
    if not spoofs:
        return False
    is_sure = np.array([each[REAL_SPOOFS] < _SURE_LOGIT for each in spoofs])
    has_fault = values(cue, spoofs) < threshold
    return bool(min(is_sure.mean(), has_fault.mean()) >= _SHARE_THAT_COVERS)


def _middle_and_spreads(cue: Cue, evidence: Evidence, usual: float) -> tuple[float, float, float]:
    """The mean, the spread of these prints, and the spread to expect of other people's.

    One odd print must not let spoofs in, so it counts as no further out than the threshold.
    """
    live, people, reach = values(cue, evidence.live), evidence.people, LIVE_SPREADS * usual
    kept = live.clip(np.median(live) - reach, np.median(live) + reach)
    variance = np.average([kept.var(), usual**2], weights=[people, _PEOPLE_OF_USUAL_SPREAD])
    spread = min(float(np.sqrt(variance)), _MOST_OVER_USUAL * usual)
    return float(kept.mean()), float(kept.std()), spread

"""The offset that holds one error rate under a limit."""

import math
from collections.abc import Sequence

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.policy.cues import LIVE_SPREADS

_ERRORS_EXPECTED = 3  # with fewer, even no error at all would not show that the rate is met
_CAUTION = 1.0  # standard deviations of the count, so that the limit holds on other prints too
_HAIR = 1e-3


def prints_needed(percent: float) -> int:
    return math.ceil(100 * _ERRORS_EXPECTED / percent)


def errors_allowed(percent: float, prints: int) -> int:
    share = percent / 100
    return max(0, math.floor(share * prints - _CAUTION * math.sqrt(prints * share * (1 - share))))


def with_offset(profile: Profile, offset: float) -> Profile:
    """Damage draws a print towards the live ones, so a lower threshold needs larger shifts."""
    fall = max(0, min(0, profile.offset) - offset)
    scales = {cue.name: cue.scale for cue in profile.cues}

    def grown(name: str, shift: float) -> float:
        return shift + fall * min(shift / LIVE_SPREADS, scales[name])

    conditions = [
        each.but(shifts={name: grown(name, shift) for name, shift in each.shifts.items()})
        for each in profile.conditions
    ]
    return profile.but(offset=offset, conditions=conditions)


def strictest_offset(live: Sequence[float], percent: float) -> float:
    """The highest that rejects few enough of the live prints with these margins."""
    return float(np.sort(live)[errors_allowed(percent, len(live))]) - _HAIR


def mildest_offset(
    materials: Sequence[Sequence[float]], live: Sequence[float], percent: float
) -> float:
    """The lowest that passes few enough of each material, but no lower than helps a live print."""
    needed = (np.sort(each)[-1 - errors_allowed(percent, len(each))] for each in materials if each)
    return max(float(max(needed, default=-np.inf)) + _HAIR, min([0.0, *live]) - _HAIR)

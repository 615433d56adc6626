"""Telling which of a model's sensors took a print."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import cv2
import numpy as np

from ridgeguard.card import Look, Profile
from ridgeguard.fingerprint import Pixels
from ridgeguard.preprocess.scale import usual_ppi
from ridgeguard.preprocess.view import SEVERAL_FINGERS, View

UNKNOWN_SENSOR = (
    "the print matches no sensor in this model: "
    "add its sensor with `ridgeguard adapt` and about 20 live prints"
)
# Spoofs stray further than the live prints that a profile was made from.
_SPOOFS_STRAY = 1.3
_FRAME_SLACK = 1.15


class Gauge:
    """Measures appearance against a look, in units of its limit."""

    def __init__(self, look: Look) -> None:
        self._whitening = np.array(look.whitening) / look.limit
        self._means = np.array(look.means) @ self._whitening

    def __call__(self, appearance: np.ndarray) -> float:
        offsets = appearance @ self._whitening - self._means
        return float(np.vecdot(offsets, offsets).min()) ** 0.5


@dataclass(frozen=True)
class Match:
    view: View
    profile: Profile | None = None
    """The profile to score with; None if the print can't be scored."""
    is_known: bool = False
    reason: str | None = None
    """Why there is no profile or, beside one, why the print may not be called live."""


class Recogniser:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._gauged = [(profile, Gauge(profile.look)) for profile in profiles]

    def match(self, pixels: Pixels, *, any_sensor: bool = False) -> Match:
        """The profile that the print looks most like, trying those of its frame size first."""
        frame = pixels.shape[::-1]
        views: dict[int, View] = {}
        ranked: list[tuple[bool, float, Profile]] = []
        for fits in (True, False):
            group = []
            for profile, gauge in self._gauged:
                if (frame in profile.frames) is fits:
                    if profile.ppi not in views:
                        views[profile.ppi] = View(pixels, profile.ppi)
                    view = views[profile.ppi]
                    group.append((fits, inf if view.flaw else gauge(view.appearance), profile))
            ranked += sorted(group, key=lambda entry: entry[1])
            for _, distance, profile in ranked:
                if distance <= 1:
                    return _known(views[profile.ppi], profile)
        fits, distance, profile = ranked[0]
        view = views[profile.ppi]
        if fits and distance <= _SPOOFS_STRAY:
            return Match(view, profile, True, view.doubt if any_sensor else UNKNOWN_SENSOR)
        if any_sensor:
            view = View(pixels, usual_ppi(pixels))
            return Match(view, None if view.flaw else profile, reason=view.flaw or view.doubt)
        if view.flaw and not fits:  # the flaw may only be that of a wrong resolution
            view = View(pixels, usual_ppi(pixels))
        return Match(view, reason=view.flaw or UNKNOWN_SENSOR)


def _known(view: View, profile: Profile) -> Match:
    _, _, columns, rows = cv2.boundingRect(view.found.mask)
    extent = sorted((columns * view.found.cell[0], rows * view.found.cell[1]))
    if (extent > _FRAME_SLACK * np.sort(profile.frames).max(axis=0)).any():
        return Match(view, is_known=True, reason=SEVERAL_FINGERS)
    return Match(view, profile, True, view.doubt)

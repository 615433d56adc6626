"""Telling which of a model's sensors took a print."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import inf

import cv2
import numpy as np

from ridgeguard.card import Look, Profile
from ridgeguard.fingerprint import Pixels
from ridgeguard.preprocess.scale import ridge_ppi, usual_ppi
from ridgeguard.preprocess.view import SEVERAL_FINGERS, View

UNKNOWN_SENSOR = (
    "the print matches no sensor in this model: "
    "add its sensor with `ridgeguard adapt` and about 20 live prints"
)
# Spoofs stray further than the live prints that a profile was made from.
_SPOOFS_STRAY = 1.35
# A print that also has the sensor's frame and size needs to look less like it.
_WHOLE_FROM, _WHOLE_SLACK = 0.6, 1.3
# A whole print at 500 ppi can look like a partial one at 1000, but for its ridge spacing.
_PLAINLY_ITS_OWN, _SCALE_SLACK = 0.88, 1.55
_FRAME_SLACK = 1.15


class Gauge:
    """Measures a print's appearance against one sensor's looks."""

    def __init__(self, looks: Sequence[Look]) -> None:
        self._whitening = np.array([look.whitening for look in looks])
        self._means = np.array([[look.mean] for look in looks])
        self._limits = np.array([look.limit for look in looks])
        self._shifts = np.array([look.threshold_shift for look in looks])
        self._log_heights = np.linalg.slogdet(self._whitening)[1]

    def distance(self, appearance: np.ndarray) -> float:
        """To the nearest look, in units of its limit."""
        return float((np.sqrt(self._squares(appearance)) / self._limits).min())

    def threshold_shift(self, appearance: np.ndarray) -> float:
        """Each look's shift, weighed by how likely it is that the print was so compressed."""
        if not self._shifts.any():
            return 0.0
        likelihoods = self._log_heights - self._squares(appearance) / 2
        weights = np.exp(likelihoods - likelihoods.max())
        return float(weights @ self._shifts / weights.sum())

    def _squares(self, appearance: np.ndarray) -> np.ndarray:
        offsets = ((appearance - self._means) @ self._whitening)[:, 0]
        return np.asarray(np.vecdot(offsets, offsets))


@dataclass(frozen=True)
class Match:
    view: View
    profile: Profile | None = None
    """The profile to score with; None if the print can't be scored."""
    is_known: bool = False
    reason: str | None = None
    """Why there is no profile or, beside one, why the print may not be called live."""
    threshold: float = 0


class Recogniser:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = profiles
        self._gauges = {profile.name: Gauge(profile.looks) for profile in profiles}

    def match(self, pixels: Pixels, *, any_sensor: bool = False) -> Match:
        """The profile that the print looks most like, trying those of its frame size first."""
        frame = pixels.shape[::-1]
        view_at = cache(partial(View, pixels))
        nearest: list[tuple[float, Profile]] = []
        for fits in (True, False):
            group = [each for each in self._profiles if (frame in each.frames) is fits]
            ranked = [(self._distance(view_at(each.ppi), each), each) for each in group]
            nearest += sorted(ranked, key=lambda entry: entry[0])[:1]
            if ranked and nearest[-1][0] <= 1:
                profile = nearest[-1][1]
                if _exceeds_frame(view := view_at(profile.ppi), profile):
                    return Match(view, is_known=True, reason=SEVERAL_FINGERS)
                return self._scorable(view, profile, True, view.doubt)
        distance, profile = nearest[0]
        view, fits = view_at(profile.ppi), frame in profile.frames
        if fits and distance <= _SPOOFS_STRAY:
            return self._scorable(view, profile, True, view.doubt if any_sensor else UNKNOWN_SENSOR)
        if any_sensor or (view.flaw and not fits):  # it may be the flaw of a wrong resolution
            view = view_at(usual_ppi(pixels))
        if any_sensor and not view.flaw:
            return self._scorable(view, profile, False, view.doubt)
        return Match(view, reason=view.flaw or UNKNOWN_SENSOR)

    def _distance(self, view: View, profile: Profile) -> float:
        if view.flaw:
            return inf
        distance = self._gauges[profile.name].distance(view.appearance)
        is_whole = view.found.area_mm2 >= _WHOLE_FROM * profile.usual_area_mm2
        if is_whole and view.pixels.shape[::-1] in profile.frames:
            return distance / _WHOLE_SLACK
        if _PLAINLY_ITS_OWN < distance <= 1:
            scale = (ridge_ppi(view.pixels) or profile.ppi) / profile.ppi
            if not 1 / _SCALE_SLACK < scale < _SCALE_SLACK:
                return _SPOOFS_STRAY
        return distance

    def _scorable(self, view: View, profile: Profile, is_known: bool, doubt: str | None) -> Match:
        shift = self._gauges[profile.name].threshold_shift(view.appearance) if is_known else 0
        return Match(view, profile, is_known, doubt, profile.threshold + shift)


def _exceeds_frame(view: View, profile: Profile) -> bool:
    _, _, columns, rows = cv2.boundingRect(view.found.mask)
    extent = sorted((columns * view.found.cell[0], rows * view.found.cell[1]))
    return bool((extent > _FRAME_SLACK * np.sort(profile.frames).max(axis=0)).any())

"""One print, looked at as if it came from a sensor of a given resolution."""

import cv2
import numpy as np

from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.preprocess.appearance import WINDOWS, appearance
from ridgeguard.preprocess.patches import candidate_centres, cut, spread
from ridgeguard.preprocess.region import region
from ridgeguard.preprocess.segment import CELL_MM, segment
from ridgeguard.settings import Preprocessing

SEVERAL_FINGERS = "the image shows more than one finger: cut it into one image for each"

_SMALLEST_FRAME_MM2 = 30
_LONGEST_FINGER_MM = 52  # the longest box for one finger on a ten-print card
_FINGERTIP_MM2, _TWO_FINGERS_MM = 70, 26
_LEAST_RIDGES_MM2, _LEAST_RIDGES_FOR_LIVE_MM2 = 8, 20
# Noise reaches 0.1 and blurred noise 0.25; poor spoofs go down to 0.14 and live prints to 0.24.
_LEAST_COHERENCE, _LEAST_COHERENCE_FOR_LIVE, _STRIPES = 0.13, 0.25, 0.97
_EDGES = 0.25  # real prints stay under 0.2
_PATCH_FOR_COVER = 64


class View:
    """The mask, the places worth looking at, and whether they can bear a verdict."""

    def __init__(self, pixels: Pixels, ppi: float) -> None:
        self.pixels, self.ppi = pixels, ppi
        self.found = segment(pixels, ppi)
        self.candidates = candidate_centres(self.found, _PATCH_FOR_COVER)
        self._centres = np.empty((0, 2), np.float32)
        self._appearance: Floats | None = None

    @property
    def flaw(self) -> str | None:
        """Why no verdict can be given."""
        frame_mm2 = self.pixels.size * (25.4 / self.ppi) ** 2
        if frame_mm2 < _SMALLEST_FRAME_MM2:
            return "the image is too small to hold a finger"
        if self.found.area_mm2 < _LEAST_RIDGES_MM2:
            return "no ridges were found"
        if self._shows_several_fingers():
            return SEVERAL_FINGERS
        if self.found.slope > _EDGES or not _LEAST_COHERENCE < self.found.coherence < _STRIPES:
            return "the texture is not that of ridges"
        return None

    @property
    def doubt(self) -> str | None:
        """Why `live` can't be given. Poor spoofs look like this, so `spoof` can."""
        if self.found.area_mm2 < _LEAST_RIDGES_FOR_LIVE_MM2:
            return "too little of the finger shows"
        if self.found.coherence < _LEAST_COHERENCE_FOR_LIVE:
            return "the ridges are too unclear"
        return None

    @property
    def appearance(self) -> Floats:
        if self._appearance is None:
            self._appearance = appearance(self.pixels, self.found, self.centres(WINDOWS))
        return self._appearance

    def centres(self, count: int) -> Floats:
        """Spread-out places. A longer list starts with the shorter one."""
        if len(self._centres) < count:
            self._centres = spread(self.candidates, count)
        return self._centres[:count]

    def inputs(self, how: Preprocessing, start: int, stop: int) -> Pixels:
        """Images `start` to `stop` of those that the network is shown."""
        if how.kind == "region":
            return region(self.pixels, how.side)[None]
        return cut(self.pixels, self.centres(stop)[start:], how.side, self.ppi)

    def _shows_several_fingers(self) -> bool:
        _, _, columns, rows = cv2.boundingRect(self.found.mask)
        if max(columns, rows) * CELL_MM < _TWO_FINGERS_MM:
            return False
        parts = cv2.connectedComponentsWithStats(self.found.mask)[2][1:]
        tips = parts[parts[:, cv2.CC_STAT_AREA] * CELL_MM**2 >= _FINGERTIP_MM2]
        longest = tips[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(initial=0) * CELL_MM
        return len(tips) > 1 or bool(longest > _LONGEST_FINGER_MM)

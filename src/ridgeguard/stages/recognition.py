"""Which of a model's sensors took a print, and in what condition it arrives."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ridgeguard.card import Condition, Profile
from ridgeguard.stages.appearance import FEATURES
from ridgeguard.stages.frame import Frame
from ridgeguard.stages.inspection import BLANK, Inspection, inspect
from ridgeguard.stages.refusals import NONE
from ridgeguard.stages.tables import table
from ridgeguard.stages.tensors import Tensor, branch, constant, largest, loop, op, where

# The sensor's own frame around a whole print is evidence too, and another frame counts against.
_WHOLE_FROM, _WHOLE_SLACK, _OTHER_FRAME_SLACK = 0.6, 1.3, 0.85
_FAR = 1e3
BARRED = 1.01
"""The least distance of an image that lacks a frame which its sensor needs."""


class Recognition(NamedTuple):
    sensor: Tensor
    """The index of the nearest."""
    has_its_frame: Tensor
    distance: Tensor
    """To its nearest condition; up to 1 is that sensor's."""
    drift: Tensor
    """The same, but to its prints as they were captured."""
    chances: Tensor
    """Of each of its conditions."""
    rank: Tensor
    """Lower for a better match, at any resolution."""


def recognise(
    frame: Frame, profiles: Sequence[Profile], assumed_ppi: Tensor
) -> tuple[Inspection, Recognition]:
    """Inspect the print at each sensor's resolution, at first those that have its frame."""
    is_assumed = assumed_ppi > 0
    own_ppi = where(is_assumed, assumed_ppi.float(), table([each.ppi for each in profiles]))
    frames = table([[size[::-1] for size in each.frames] for each in profiles], -1, np.int64)
    frames = frames.unsqueeze(2)
    fits = (frames.equals(frame.sizes) | frames.equals(0)).float().min(3).max(1, 2)
    is_strip = frames.equals(frame.sizes).float().max(3) * (frames >= frame.sizes).float().min(3)
    is_strict = table([each.needs_its_frame for each in profiles])
    is_barred = is_strict * (1 - fits) * (1 - is_strip.max(1, 2))

    scales = sorted({each.ppi for each in profiles})
    at_scale = np.array([[each.ppi == ppi for each in profiles] for ppi in scales], np.float32)
    is_likely, order = largest((at_scale * fits).max(1), len(scales))
    queue = where(is_assumed, assumed_ppi.float(), constant(scales, np.float32)[order])

    def try_scale(turn: Tensor, *best: Tensor) -> tuple[Tensor, list[Tensor]]:
        inspection = inspect(frame.pixels, queue[turn])
        nearest = _nearest(inspection, profiles, own_ppi.equals(queue[turn]), fits > 0, is_barred)
        best = tuple(branch(nearest.rank < best[-1], lambda: [*inspection, *nearest], lambda: best))
        rival_has_frame = is_likely[(turn + 1).at_most(len(scales) - 1)] > 0
        return ~is_assumed & (rival_has_frame | (best[-1] > 0)), list(best)

    state = loop(len(scales), try_scale, [*BLANK, 0, False, 0.0, 0.0, 0.0, np.inf])
    return Inspection(*state[: len(BLANK)]), Recognition(*state[len(BLANK) :])


def _nearest(
    inspection: Inspection,
    profiles: Sequence[Profile],
    at_scale: Tensor,
    fits: Tensor,
    is_barred: Tensor,
) -> Recognition:
    def by_condition(read: Callable[[Condition], Any], fill: float = 0) -> Tensor:
        return table([[read(each) for each in profile.conditions] for profile in profiles], fill)

    def widened(values: Sequence[object]) -> np.ndarray:
        array = np.array(values)
        return np.pad(array, (0, FEATURES - len(array)))

    offsets = (inspection.features - by_condition(lambda each: widened(each.mean))).unsqueeze(2)
    squares = (offsets @ by_condition(lambda each: widened(each.whitening))).square().sum(2, 3)
    heights = by_condition(lambda each: np.linalg.slogdet(each.whitening)[1] + each.log_prior, -1e9)
    distances = squares.sqrt() / by_condition(lambda each: each.limit, 1)
    distances = distances + by_condition(lambda _: 0, _FAR)
    # Only in its own frame is a damaged print told from another sensor's.
    undamaged = distances + by_condition(lambda each: _FAR * bool(each.refusal))
    usual_area = table([each.usual_area_mm2 for each in profiles])
    slack = where(inspection.area_mm2 >= _WHOLE_FROM * usual_area, _WHOLE_SLACK, 1.0)
    slack = where(fits, slack, _OTHER_FRAME_SLACK)
    distance = (where(fits, distances.min(1), undamaged.min(1)) / slack).at_most(_FAR / 2)
    distance = distance.at_least(BARRED * is_barred)

    rank = where(inspection.refusal > NONE, _FAR / 2, distance)
    rank = rank + where(rank <= 1, -1 * fits.float(), _FAR * (~fits).float())
    rank = where(at_scale, rank, 2 * _FAR)
    sensor = (rank * -1).argmax()
    chances = op("Softmax", (heights - squares / 2)[sensor])
    drift = distances[sensor][0] / slack[sensor]
    return Recognition(sensor, fits[sensor], distance[sensor], drift, chances, rank[sensor])

"""Which prints are refused before scoring, once their sensor is known, and for what cause."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.codes import Code
from ridgeguard.stages import quality
from ridgeguard.stages.inspection import Inspection
from ridgeguard.stages.recognition import BARRED, Recognition
from ridgeguard.stages.refusals import NONE, first_of, number
from ridgeguard.stages.tables import table
from ridgeguard.stages.tensors import Tensor, largest, where

_SPOOFS_STRAY = 1.35  # further than the live prints that a profile was made from
_PIECES_STRAY = 3.0
_FILLED = 0.7  # of an image, by ridges
_FRAME_SLACK = 1.15
_ONE_SPOT_INCHES = 0.064  # half a patch: places as near as this all show the same


class Admission(NamedTuple):
    refusal: Tensor
    """Why the print is not scored."""
    is_its_sensors: Tensor


def admit(
    inspection: Inspection,
    recognition: Recognition,
    profiles: Sequence[Profile],
    is_assumed: Tensor,
) -> Admission:
    """The causes come in the order of how sure they are. An assumed sensor skips its own."""
    sensor, in_frame, distance = recognition.sensor, recognition.has_its_frame, recognition.distance
    is_close = distance <= where(in_frame, _SPOOFS_STRAY, 1.0)
    damage = _likeliest_damage(recognition, profiles)
    # Damage makes many sensors alike, so it is blamed only for a print that plainly shows it.
    is_near = is_close & (damage.equals(NONE) | (distance <= 1))

    usual_contrast = table([each.usual_contrast for each in profiles])[sensor]
    is_faint = quality.too_faint(inspection.contrast, usual_contrast)
    usual_area = table([each.usual_area_mm2 for each in profiles])[sensor]
    is_partial = _is_partial(inspection, usual_area, is_close | in_frame, distance)
    widest = table([np.sort(each.frames).max(axis=0)[::-1] for each in profiles])[sensor]
    exceeds_frame = (largest(inspection.extent, 2)[0] > _FRAME_SLACK * widest).float().max() > 0

    by_sensor = first_of(
        ((distance <= BARRED) & exceeds_frame, Code.SEVERAL_FINGERS),
        ((is_near | in_frame) & is_faint, Code.FAINT),
        (is_partial, Code.PARTIAL),
        (is_near & (damage > NONE), damage),
        (~is_near & in_frame & quality.too_unclear(inspection.coherence), Code.UNCLEAR),
        (~is_near, Code.UNKNOWN_SENSOR),
    )
    is_its_sensors = is_near | (in_frame & (is_faint | is_partial))
    return Admission(
        first_of(inspection.refusal, (~is_assumed, by_sensor)),
        inspection.refusal.equals(NONE) & is_its_sensors,
    )


def _likeliest_damage(recognition: Recognition, profiles: Sequence[Profile]) -> Tensor:
    """Its refusal, if the kinds that leave too little to judge are together the more likely."""
    refusals = [[number(each.refusal) for each in profile.conditions] for profile in profiles]
    refusal_of = table(refusals, NONE, np.int64)[recognition.sensor]
    chances = recognition.chances * (refusal_of > NONE).float()
    return where(chances.sum() > 0.5, refusal_of[chances.argmax()], NONE)


def _is_partial(
    inspection: Inspection, usual_area: Tensor, is_known: Tensor, distance: Tensor
) -> Tensor:
    area = inspection.area_mm2
    # A whole print of another sensor is small too at the wrong resolution, but has room around it.
    is_piece = ~is_known & (distance <= _PIECES_STRAY) & (inspection.mask.mean() > _FILLED)
    reach = (inspection.centres.max(0) - inspection.centres.min(0)).max() / inspection.ppi
    is_one_spot = is_known & (reach < _ONE_SPOT_INCHES)
    return (
        quality.too_little(area)
        | (is_known & (area < quality.LEAST_SHARE_OF_AREA * usual_area))
        | ((is_piece | is_one_spot) & (area < quality.AMPLE_SHARE_OF_AREA * usual_area))
    )

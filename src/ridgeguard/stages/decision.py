"""Which prints are refused before scoring, and what a margin then means."""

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
from ridgeguard.stages.tensors import Tensor, largest, op, where

LIVE, SPOOF, UNDECIDED = 1, 0, -1
# Spoofs stray further than the live prints that a profile was made from.
_SPOOFS_STRAY, _DAMAGE_STRAYS = 1.35, 1.0
_FRAME_SLACK = 1.15
_PIECES_STRAY, _FILLED = 3.0, 0.7
# Few places are weak evidence: under this share of the usual area, `live` needs more margin.
_AMPLE_AREA, _MARGIN_FOR_NO_AREA = 0.7, 1.5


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
    sensor, in_frame = recognition.sensor, recognition.has_its_frame
    is_near = recognition.distance <= where(in_frame, _SPOOFS_STRAY, 1.0)
    usual_area = table([each.usual_area_mm2 for each in profiles])[sensor]
    usual_contrast = table([each.usual_contrast for each in profiles])[sensor]
    widest = table([np.sort(each.frames).max(axis=0)[::-1] for each in profiles])[sensor]
    exceeds_frame = (largest(inspection.extent, 2)[0] > _FRAME_SLACK * widest).float().max() > 0

    refusals = [[number(each.refusal) for each in profile.conditions] for profile in profiles]
    refusal_of = table(refusals, NONE, np.int64)[sensor]
    damaged = recognition.chances * (refusal_of > NONE).float()
    # A whole print of another sensor is small too at the wrong resolution, but has room around it.
    is_piece = ~is_near & ~in_frame & (inspection.mask.mean() > _FILLED)
    is_piece = is_piece & (recognition.distance <= _PIECES_STRAY)
    is_piece = is_piece & (inspection.area_mm2 < _AMPLE_AREA * usual_area)
    is_partial = is_piece | (
        (is_near | in_frame) & quality.too_little(inspection.area_mm2, usual_area)
    )
    is_partial = is_partial | quality.too_little(inspection.area_mm2, usual_area * 0)
    # Damage makes many sensors alike, so it is blamed only for a print that plainly shows it.
    is_damaged = damaged.sum() > 0.5
    is_near = is_near & (~is_damaged | (recognition.distance <= _DAMAGE_STRAYS))
    is_faint = quality.too_faint(inspection.contrast, usual_contrast)
    by_sensor = first_of(
        ((recognition.distance <= BARRED) & exceeds_frame, Code.SEVERAL_FINGERS),
        ((is_near | in_frame) & is_faint, Code.FAINT),
        (is_partial, Code.PARTIAL),
        (is_near & is_damaged, refusal_of[damaged.argmax()]),
        (~is_near & in_frame & quality.too_unclear(inspection.coherence), Code.UNCLEAR),
        (~is_near, Code.UNKNOWN_SENSOR),
    )
    refusal = first_of(inspection.refusal, (~is_assumed, by_sensor))
    is_usable = inspection.refusal.equals(NONE)
    return Admission(refusal, is_usable & (is_near | (in_frame & (is_faint | is_partial))))


def decide(
    margin: Tensor,
    refusal: Tensor,
    inspection: Inspection,
    recognition: Recognition,
    profiles: Sequence[Profile],
    is_assumed: Tensor,
) -> dict[str, Tensor]:
    """Poor spoofs are unclear and unlike their sensor: such a print can be `spoof`, not `live`."""
    usual_area = table([each.usual_area_mm2 for each in profiles])[recognition.sensor]
    lacking = 1 - inspection.area_mm2 / (_AMPLE_AREA * usual_area)
    is_live = margin >= 0  # not if a damaged network gives no number
    doubt = first_of(
        (quality.too_unclear(inspection.coherence), Code.UNCLEAR),
        (quality.too_little(inspection.area_mm2, usual_area * 0), Code.PARTIAL),
        (~is_assumed & (margin < _MARGIN_FOR_NO_AREA * lacking), Code.PARTIAL),
        (~is_assumed & (recognition.distance > 1), Code.UNKNOWN_SENSOR),
    )
    code = first_of(refusal, (is_live, doubt))
    score = op("Sigmoid", margin)
    score = where(is_live, score.at_least(0.5), score.at_most(np.nextafter(np.float32(0.5), 0)))
    return {
        "verdict": where(code > NONE, UNDECIDED, where(is_live, LIVE, SPOOF)),
        "score": where(code > NONE, np.nan, score),
        "code": code,
    }

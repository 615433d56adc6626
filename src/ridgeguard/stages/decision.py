"""What a margin means."""

from collections.abc import Sequence

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.codes import Code
from ridgeguard.stages import quality
from ridgeguard.stages.inspection import Inspection
from ridgeguard.stages.recognition import Recognition
from ridgeguard.stages.refusals import NONE, first_of
from ridgeguard.stages.tables import table
from ridgeguard.stages.tensors import Tensor, op, where

LIVE, SPOOF, UNDECIDED = 1, 0, -1
# Few places are weak evidence: without an ample area, `live` needs more margin.
_MARGIN_FOR_NO_AREA = 1.5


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
    lacking = 1 - inspection.area_mm2 / (quality.AMPLE_SHARE_OF_AREA * usual_area)
    is_live = margin >= 0  # not if a damaged network gives no number
    doubt = first_of(
        (quality.too_unclear(inspection.coherence), Code.UNCLEAR),
        (quality.too_little(inspection.area_mm2), Code.PARTIAL),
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

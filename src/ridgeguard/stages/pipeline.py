"""The whole detector."""

import json
from collections.abc import Sequence

import numpy as np
import onnx

from ridgeguard.card import Card
from ridgeguard.codes import Code
from ridgeguard.stages.admission import admit
from ridgeguard.stages.cues import UNSCORED, Scores, score
from ridgeguard.stages.decision import decide
from ridgeguard.stages.frame import frame
from ridgeguard.stages.recognition import recognise
from ridgeguard.stages.refusals import NONE, first_of
from ridgeguard.stages.tensors import Tensor, branch, build, concat, where

PIXELS = {"pixels": (np.uint8, ("height", "width"))}
_PUBLIC = ("verdict", "score", "code", "sensor")


def detector_graph(card: Card, networks: Sequence[bytes]) -> bytes:
    """`assumed_ppi` scores a print of any sensor, and `least_patches` is for heat maps."""

    def stages(pixels: Tensor, assumed_ppi: Tensor, least_patches: Tensor) -> dict[str, Tensor]:
        profiles, is_assumed = card.profiles, assumed_ppi > 0

        framed = frame(pixels)
        # Segment, assess quality and measure appearance, at each sensor's resolution.
        inspection, recognition = recognise(framed, profiles, assumed_ppi)
        admission = admit(inspection, recognition, profiles, is_assumed)
        refusal = first_of(framed.refusal, admission.refusal)
        # Cut patches and score cues.
        chances = recognition.chances * (~is_assumed).float()
        arguments = framed.pixels, inspection, recognition, chances, card, networks, least_patches
        scores = Scores(*branch(refusal > NONE, lambda: UNSCORED, lambda: score(*arguments)))
        decision = decide(scores.margin, refusal, inspection, recognition, profiles, is_assumed)

        return {
            **decision,
            "sensor": where(admission.is_its_sensors, recognition.sensor, NONE),
            "distance": recognition.drift,
            **scores._asdict(),
            "mask": inspection.mask,
            "frame": concat([framed.corner, framed.pixels.shape]),
        }

    model = build(stages, PIXELS, {"assumed_ppi": 0, "least_patches": 0})
    lists = {
        "codes": list(Code),
        "advice": [code.advice for code in Code],
        "sensors": [profile.name for profile in card.profiles],
    }
    onnx.helper.set_model_props(model, {name: json.dumps(each) for name, each in lists.items()})
    return bytes(model.SerializeToString())


def for_export(graph: bytes, model_id: str, notices: Sequence[str]) -> bytes:
    """The stored graph with only its public tensors, so that no port can assume a sensor."""
    model = onnx.load_from_string(graph)
    del model.graph.input[len(PIXELS) :]
    del model.graph.output[len(_PUBLIC) :]
    for output in model.graph.output:
        output.type.tensor_type.shape.SetInParent()  # a scalar
    model.metadata_props.add(key="model", value=model_id)
    model.metadata_props.add(key="notices", value=json.dumps(notices))
    return bytes(model.SerializeToString())

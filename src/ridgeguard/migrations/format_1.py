"""Converting a model of format 1, which held networks and numbers but no whole graph."""

from typing import Any

import numpy as np

from ridgeguard.card import REAL_SPOOFS
from ridgeguard.stages.filters import filtered, gaussian
from ridgeguard.stages.skin import COARSE, FINE, INNER, doubling, ridge_flow, shape_of
from ridgeguard.stages.tensors import Tensor, build, call, concat, largest, op

_VALLEYS = "format 1 valleys"


def converted_card(old: dict[str, Any]) -> dict[str, Any]:
    """Its one cue was the logit plus a weighted measure of the valleys."""
    networks = [
        {
            "heads": [REAL_SPOOFS, _VALLEYS][: 1 + _weighs_valleys(old, index)],
            "settings": old["settings"]["network"],
        }
        for index in range(1 + max(profile["network"] for profile in old["profiles"]))
    ]
    return old | {
        "format_version": 2,
        "converted_from": 1,
        "settings": old["settings"]
        | {"validation": {p["name"]: p["validation"] for p in old["profiles"]}},
        "preprocessing": old["settings"]["preprocessing"],
        "networks": networks,
        "profiles": [_profile(each) for each in old["profiles"]],
    }


def converted_network(graph: bytes, heads: list[str], side: int) -> bytes:
    def stages(images: Tensor) -> dict[str, Tensor]:
        logits, embeddings = call(graph, images)
        valleys = [_valleys(images, side)] if _VALLEYS in heads else []
        return {"logits": concat([logits.unsqueeze(1), *valleys], 1), "embeddings": embeddings}

    return bytes(build(stages, {"images": (np.uint8, ("count", side, side))}).SerializeToString())


def _weighs_valleys(old: dict[str, Any], network: int) -> bool:
    return any(each["valley_weight"] for each in old["profiles"] if each["network"] == network)


def _valleys(patches: Tensor, side: int) -> Tensor:
    grey, x, y = ridge_flow(patches, side)
    direction = concat([filtered(each, doubling(side)).unsqueeze(3) for each in (x, y)], 3)
    direction = direction.reshape(0, -1) * (2 / (side - 1))
    grid = np.dstack(np.meshgrid(*[np.linspace(-1, 1, side)] * 2)).ravel()
    along = grey.unsqueeze(1)
    for step in (1.4, 4.2):
        ahead, behind = (
            op(
                "GridSample",
                along,
                (direction * way + grid).reshape(0, side, side, 2),
                align_corners=1,
            )
            for way in (step, -step)
        )
        along = (along + ahead + behind) / 3
    along = along.squeeze(1)
    rest = grey - along
    fine, coarse = (filtered(rest, gaussian(side, sigma)[INNER]) for sigma in (FINE, COARSE))
    levels = along[:, INNER, INNER].reshape(0, 1, -1)
    brightest, _ = largest(levels[:, :, ::3], round(0.2 * len(range(side)[INNER]) ** 2 / 3))
    valleys = (levels >= brightest[:, :, -1:]).float()
    bands = concat([rest[:, INNER, INNER] - fine, fine - coarse], 1).reshape(0, 2, -1)
    return shape_of(bands, valleys)[0].sum(2)


def _profile(old: dict[str, Any]) -> dict[str, Any]:
    kept = "name origin ppi ppi_from frames usual_area_mm2 network live_prints spoof_prints"
    darkest, _, brightest = old["looks"][0]["mean"][13:16]
    weights = {REAL_SPOOFS: 1, _VALLEYS: old["valley_weight"]}
    conditions = [
        {key: look[key] for key in ("mean", "whitening", "limit")}
        | {"name": look["condition"], "shifts": {REAL_SPOOFS: look["threshold_shift"]}}
        for look in old["looks"]
    ]
    return {key: old[key] for key in kept.split()} | {
        "usual_contrast": 64 * (brightest - darkest),
        "conditions": conditions,
        "cues": [{"name": REAL_SPOOFS, "weights": weights, "threshold": old["threshold"]}],
        "clear_margin": 1.4 + 0.7 * old["valley_weight"],
        "validation": _validation(old["validation"] or {}),
    }


def _validation(old: dict[str, Any]) -> dict[str, Any]:
    """Counts, from rates of which ACE is the mean."""
    if old.get("ace") is None or old["bpcer"] is None:
        return {}
    rates = {"live_rejected": ("live", old["bpcer"])}
    rates["spoofs_accepted"] = ("spoof", 2 * old["ace"] - old["bpcer"])
    return {
        name: {"count": round(percent * old[kind] / 100), "total": old[kind]}
        for name, (kind, percent) in rates.items()
    }

"""Converting a card of format 2, which knew three measures of skin. Its graph stays as it is."""

from typing import Any

_RENAMED = {
    "clean valleys": "skewness of fine roughness in valleys",
    "even valleys": "skewness of medium roughness in valleys",
    "beaded ridges": "skewness of coarse roughness in ridges",
}


def converted_card(old: dict[str, Any]) -> dict[str, Any]:
    return old | {
        "format_version": 3,
        "converted_from": old["converted_from"] or 2,
        "profiles": [_profile(**each) for each in old["profiles"]],
    }


def _profile(cues: list[dict[str, Any]], clear_margin: float, **kept: Any) -> dict[str, Any]:
    renamed = [
        cue | {"weights": {_RENAMED.get(name, name): w for name, w in cue["weights"].items()}}
        for cue in cues
    ]
    return kept | {"cues": renamed, "unclear_margins": (-clear_margin, clear_margin)}

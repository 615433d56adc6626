"""Converting a card of format 2, which knew three measures of skin. Its graph stays as it is."""

from typing import Any

_RENAMED = {
    "clean valleys": "skewness of fine roughness in valleys",
    "even valleys": "skewness of medium roughness in valleys",
    "beaded ridges": "skewness of coarse roughness in ridges",
}


def converted_card(old: dict[str, Any]) -> dict[str, Any]:
    def renamed(cue: dict[str, Any]) -> dict[str, Any]:
        return cue | {"weights": {_RENAMED.get(k, k): v for k, v in cue["weights"].items()}}

    return old | {
        "format_version": 3,
        "converted_from": old["converted_from"] or 2,
        "profiles": [p | {"cues": list(map(renamed, p["cues"]))} for p in old["profiles"]],
    }

"""Converting a card of format 4, whose networks had a width that no setting named."""

from typing import Any


def converted_card(old: dict[str, Any]) -> dict[str, Any]:
    networks = [
        each | {"settings": each["settings"] | {"channels": 32}} for each in old["networks"]
    ]
    return old | {
        "format_version": 5,
        "converted_from": old["converted_from"] or 4,
        "networks": networks,
    }

"""Converting a card of format 3. Its conditions describe fewer features, as any may."""

from typing import Any


def converted_card(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"format_version": 4, "converted_from": old["converted_from"] or 3}

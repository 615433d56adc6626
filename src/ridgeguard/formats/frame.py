"""A print whose header has been read, so that limits can be checked before any decoding."""

from collections.abc import Callable
from typing import NamedTuple

from ridgeguard.fingerprint import Pixels

# Outside this range a stated resolution is a placeholder, such as 0, 1, 72 or 96.
PLAUSIBLE_PPI = range(100, 10_001)
NOMINAL_PPI = (250, 500, 1000, 2000)


class Frame(NamedTuple):
    width: int
    height: int
    decode: Callable[[], Pixels]
    ppi: int | None = None
    position: int | None = None


def stated_ppi(scale: float, unit: int = 1) -> int | None:
    """Pixels per inch from a scale per inch (unit 1) or per centimetre (unit 2)."""
    if unit == 2:
        # Whole pixels per centimetre can't say 1000 ppi: records write 394, which is 1000.76.
        per_inch = scale * 2.54
        scale = next((ppi for ppi in NOMINAL_PPI if abs(ppi - per_inch) < 2.54), per_inch)
    return round(scale) if unit in (1, 2) and round(scale) in PLAUSIBLE_PPI else None

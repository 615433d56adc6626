"""What the detector says about one print."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ridgeguard.codes import Code
from ridgeguard.fingerprint import Floats


class Verdict(StrEnum):
    LIVE = "live"
    SPOOF = "spoof"
    UNDECIDED = "undecided"
    ERROR = "error"


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    score: float | None = None
    """From 0 to 1, live from 0.5. None without a decision."""
    reason: str | None = None
    """Why there is no decision."""
    sensor: str | None = None
    """The sensor that the model recognised."""
    path: str | None = None
    index: int = 0
    """Which print of its file this is."""
    position: int | None = None
    """The finger position, if the file states one."""
    code: Code | None = None
    """A stable word for why there is no decision."""
    model: str | None = None
    """The id of the model that judged."""
    distance: float | None = None
    """How unlike its sensor's profile the print is; up to 1 is usual."""
    past_limits: bool = field(default=False, repr=False)
    """Whether the error is that the input was too large."""
    embedding: Floats | None = field(default=None, repr=False, compare=False)

    @property
    def advice(self) -> str | None:
        """What the person at the scanner should do, if there is no decision."""
        return self.code.advice if self.code else None

    def __bool__(self) -> bool:
        """True only for `live`, so that `if detector.check(...)` lets no spoof in."""
        return self.verdict is Verdict.LIVE

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS} | {
            "verdict": str(self.verdict),
            "code": self.code and str(self.code),
        }


FIELDS = (
    "path",
    "verdict",
    "score",
    "reason",
    "sensor",
    "index",
    "position",
    "code",
    "advice",
    "model",
)
_WORST_FIRST = (Verdict.ERROR, Verdict.SPOOF, Verdict.UNDECIDED, Verdict.LIVE)


def least_live(results: Iterable[Result]) -> Result:
    """The result that stands for a file of several prints: live only if all are."""
    return min(results, key=lambda each: (_WORST_FIRST.index(each.verdict), each.score or 0))

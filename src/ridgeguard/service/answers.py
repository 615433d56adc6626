"""The JSON that the service sends, for verdicts and refusals alike."""

from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from ridgeguard.codes import Code
from ridgeguard.detector import Result, Verdict, least_live


class Outcome(BaseModel):
    verdict: Verdict = Field(description="Let a person in on `live` only.")
    score: float | None = Field(
        default=None, description="0 to 1, live from 0.5; null without a decision."
    )
    reason: str | None = Field(
        default=None, description="Why there is no decision, for the operator."
    )
    sensor: str | None = None
    code: str | None = Field(
        default=None, description="A stable word for why there is no decision."
    )
    advice: str | None = Field(
        default=None, description="What the person at the scanner should do."
    )
    model: str | None = Field(default=None, description="The id of the model that judged.")


class PrintOutcome(Outcome):
    index: int
    position: int | None
    picture: str | None = Field(default=None, description="With `explain`: a PNG, in base64.")


class Answer(Outcome):
    """The least live of the file's prints, and each of them."""

    prints: list[PrintOutcome]


class Cause(NamedTuple):
    code: str
    description: str
    advice: str = Code.UNREADABLE.advice


CAUSES = {
    400: Cause("bad_request", "A parameter or form is unknown or invalid"),
    401: Cause("bad_token", "The token is missing or wrong"),
    403: Cause("bad_host", "The host name is not loopback, and there is no token"),
    404: Cause("bad_request", "There is no such endpoint"),
    405: Cause("bad_request", "The endpoint takes another method"),
    408: Cause("timed_out", "The body took too long", "Try again."),
    409: Cause("bad_model", "The model file can't be used, and the old model goes on"),
    413: Cause(Code.TOO_LARGE, "Past the limits on bytes, pixels or prints"),
    415: Cause("bad_request", "The body is a form, without `touch`"),
    422: Cause(Code.UNREADABLE, "The body is no readable print"),
    500: Cause("failed", "Judging this body crashed or stalled"),
    503: Cause("busy", "The queue is full, or the workers are restarting", "Try again."),
}


class Refusal(Exception):
    def __init__(self, status: int, reason: str, **headers: str) -> None:
        super().__init__(status, reason)  # so that a worker can raise it too
        self.status, self.reason = status, reason
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def body(self) -> dict[str, Any]:
        code, _, advice = CAUSES[self.status]
        return Answer(
            verdict=Verdict.ERROR, reason=self.reason, code=code, advice=advice, prints=[]
        ).model_dump()


Judged = list[tuple[Result, str | None]]
"""Each print's result, with its picture in base64 if one was drawn."""


def answer(judged: Judged) -> tuple[int, dict[str, Any]]:
    """The status and the body."""
    prints = [
        {name: value for name, value in result.to_dict().items() if name != "path"}
        | ({"picture": picture} if picture else {})
        for result, picture in judged
    ]
    worst = least_live(result for result, _ in judged)
    status = 413 if worst.past_limits else 422 if worst.verdict is Verdict.ERROR else 200
    fields = worst.to_dict()
    return status, {name: fields[name] for name in Outcome.model_fields} | {"prints": prints}

"""The HTTP interface."""

import base64
import hashlib
import re
import time
from importlib.resources import files
from typing import Annotated, Any

import prometheus_client as prometheus
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from ridgeguard.card import Card
from ridgeguard.detector import Verdict
from ridgeguard.errors import SettingsError
from ridgeguard.formats import parse_size
from ridgeguard.service.admission import Admission, Refusal, authorise
from ridgeguard.service.pool import WorkerLostError, WorkerPool
from ridgeguard.version import __version__

_BUCKETS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5)
_IMAGE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Outcome(BaseModel):
    verdict: Verdict = Field(description="Let a person in on `live` only.")
    score: float | None = Field(description="0 to 1, live from 0.5; null without a decision.")
    reason: str | None
    sensor: str | None


class PrintOutcome(Outcome):
    index: int
    position: int | None
    picture: str | None = Field(None, description="With `explain`: a PNG, in base64.")


class Answer(Outcome):
    """The least live of the file's prints, and each of them."""

    prints: list[PrintOutcome]


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Answer, "description": description}
    for status, description in {
        400: "A parameter is invalid",
        401: "The token is missing or wrong",
        403: "The host name is not loopback, and there is no token",
        408: "The body took too long",
        413: "Past the limits on bytes, pixels or prints",
        415: "The body is a form",
        422: "The body is no readable print",
        500: "The decoder crashed on this body",
        503: "The queue is full",
    }.items()
}


def create_app(card: Card, pool: WorkerPool, admission: Admission, token: str | None) -> FastAPI:
    # The interactive docs would load scripts from another host.
    app = FastAPI(
        title="ridgeguard",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: pool.running(),
    )
    registry = prometheus.CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    named: dict[str, Any] = {"namespace": "ridgeguard", "registry": registry}
    responses = prometheus.Counter("responses", "Answers and refusals", ["status"], **named)
    verdicts = prometheus.Counter("verdicts", "Prints judged", ["verdict", "sensor"], **named)
    seconds = prometheus.Histogram("check_seconds", "Time to a verdict", buckets=_BUCKETS, **named)
    prometheus.Gauge("requests", "In progress", **named).set_function(lambda: admission.requests)
    prometheus.Gauge("workers", "Workers alive", **named).set_function(lambda: pool.alive)
    prometheus.Gauge("workers_lost", "Since the start", **named).set_function(lambda: pool.replaced)
    page = (files(__package__) / "page.html").read_text(encoding="utf-8")

    async def guard(request: Request) -> None:
        authorise(request, token)

    guarded = [Depends(guard), *([Depends(HTTPBearer(auto_error=False))] if token else [])]

    def respond(status: int, body: dict[str, Any], **headers: str) -> Response:
        responses.labels(status).inc()
        return JSONResponse(body, status, {"Cache-Control": "no-store", **headers})

    @app.exception_handler(Refusal)
    async def refuse(_: Request, refusal: Refusal) -> Response:
        body = Answer(
            verdict=Verdict.ERROR, score=None, reason=refusal.reason, sensor=None, prints=[]
        )
        return respond(refusal.status, body.model_dump(), **refusal.headers)

    @app.exception_handler(RequestValidationError)
    async def refuse_parameter(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return await refuse(request, Refusal(400, f"{problem['loc'][-1]}: {problem['msg']}"))

    @app.post(
        "/v1/check",
        response_model=Answer,
        responses=_REFUSALS,
        dependencies=guarded,
        openapi_extra={"requestBody": {"required": True, "content": _IMAGE}},
    )
    async def check(
        request: Request,
        explain: Annotated[bool, Query(description="Add a picture with the heat map.")] = False,
        raw_size: Annotated[str | None, Query(description="WxH of a headerless image.")] = None,
    ) -> Response:
        """Judge the prints in the body, which is a file in any supported format."""
        start = time.perf_counter()
        try:
            options = {"explain": explain, "raw_size": parse_size(raw_size)}
            async with admission.body_of(request) as body:
                answer = await pool.judge(body, options)
        except SettingsError as error:
            raise Refusal(400, str(error)) from None
        except ClientDisconnect:
            raise Refusal(400, "the body was cut short") from None
        except WorkerLostError:
            raise Refusal(500, "the decoder crashed or stalled on this file") from None
        for each in answer["prints"]:
            verdicts.labels(each["verdict"], each["sensor"] or "").inc()
        seconds.observe(time.perf_counter() - start)
        is_error = answer["verdict"] == Verdict.ERROR
        return respond(413 if answer.pop("past_limits") else 422 if is_error else 200, answer)

    @app.get("/health")
    async def health() -> Response:
        """200 while a worker is alive, else 503. Needs no token."""
        state, status = ("ok", 200) if pool.alive else ("restarting", 503)
        return JSONResponse({"status": state, "workers": pool.alive}, status)

    @app.get("/v1/model", dependencies=guarded)
    async def model() -> dict[str, Any]:
        """The model's card."""
        return card.summary()

    @app.get("/metrics", dependencies=guarded, response_class=Response)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        content_type = prometheus.CONTENT_TYPE_LATEST
        return Response(prometheus.generate_latest(registry), media_type=content_type)

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _policy(page)})

    return app


def _policy(page: str) -> str:
    """Allow the page its own script and style, and no other host."""
    sources = [
        f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
        for tag, text in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    ]
    fixed = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    return "; ".join(fixed + sources)

"""The HTTP interface."""

import asyncio
import base64
import hashlib
import re
import time
from importlib.resources import files
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from ridgeguard.errors import RidgeguardError, SettingsError
from ridgeguard.formats import parse_size
from ridgeguard.service.admission import Admission, authorise, discard_body
from ridgeguard.service.answers import CAUSES, Answer, Refusal, answer
from ridgeguard.service.metrics import CONTENT_TYPE, Metrics
from ridgeguard.service.pool import WorkerPool
from ridgeguard.service.worker import Job
from ridgeguard.version import __version__

_FILE = {"type": "string", "format": "binary"}
_FRAMES = {"type": "object", "properties": {"frame": {"type": "array", "items": _FILE}}}
_BODIES = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": _FRAMES},
}


def create_app(pool: WorkerPool, admission: Admission, token: str | None) -> FastAPI:
    # The interactive docs would load scripts from another host.
    app = FastAPI(
        title="ridgeguard",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: pool.running(),
    )
    metrics = Metrics(pool, admission)
    page = (files(__package__) / "page.html").read_text(encoding="utf-8")

    async def guard(request: Request) -> None:
        authorise(request, token)
        _check_parameters(request)

    guarded = [Depends(guard), *([Depends(HTTPBearer(auto_error=False))] if token else [])]

    def respond(status: int, body: dict[str, Any], **headers: str) -> Response:
        metrics.responses.labels(status).inc()
        return JSONResponse(body, status, {"Cache-Control": "no-store", **headers})

    async def refuse(request: Request, error: Exception) -> Response:
        refusal = _as_refusal(error)
        if refusal.status != 408:
            await discard_body(request)
        return respond(refusal.status, refusal.body(), **refusal.headers)

    for kind in (Refusal, RidgeguardError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, refuse)

    @app.post(
        "/v1/check",
        response_model=Answer,
        responses=_refusals(400, 401, 403, 408, 413, 415, 422, 500, 503),
        dependencies=guarded,
        openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
    )
    async def check(
        request: Request,
        explain: Annotated[bool, Query(description="Add a picture with the heat map.")] = False,
        raw_size: Annotated[str | None, Query(description="WxH of a headerless image.")] = None,
        touch: Annotated[
            bool, Query(description="Give one verdict for a form's files, or a file's pages.")
        ] = False,
    ) -> Response:
        """Judge the prints in the body, which is a file in any supported format."""
        start = time.perf_counter()
        size, kind = parse_size(raw_size), request.headers.get("content-type", "")
        form = kind if kind.lower().startswith("multipart/") else None
        if form and not touch:
            raise Refusal(415, "send the image itself as the body: a form is for ?touch=true")
        if touch and explain:
            raise Refusal(400, "a touch has no one picture: ask to explain each frame by itself")
        async with admission.body_of(request) as body:
            judged = await pool.judge(Job(body, size, explain, touch, form))
        metrics.count(result for result, _ in judged)
        metrics.seconds.observe(time.perf_counter() - start)
        return respond(*answer(judged))

    @app.get("/health")
    async def health() -> Response:
        """200 while a worker is alive, else 503. Needs no token."""
        if not (workers := pool.alive):
            return JSONResponse({"status": "restarting", "workers": 0}, 503)
        return JSONResponse({"status": "busy" if admission.is_full else "ok", "workers": workers})

    @app.get("/v1/model", dependencies=guarded)
    async def model() -> dict[str, Any]:
        """The model's id and card, and the notices to show with its verdicts."""
        model = pool.model
        return model.card.summary() | {"id": model.id, "notices": model.card.notices()}

    @app.post("/v1/reload", responses=_refusals(409), dependencies=guarded)
    async def reload() -> dict[str, Any]:
        """Read the model's file again, as SIGHUP does, and describe the new model."""
        await asyncio.to_thread(pool.reload)
        return await model()

    @app.get("/metrics", dependencies=guarded, response_class=Response)
    async def prometheus() -> Response:
        """In Prometheus's text format."""
        return Response(metrics.text(), media_type=CONTENT_TYPE)

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _policy(page)})

    return app


def _check_parameters(request: Request) -> None:
    """A client that sends `threshold` must not believe that it counted."""
    given = request.query_params
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    for name in given:
        if name not in known:
            takes = ", ".join(known) or "none"
            raise Refusal(400, f"there is no parameter {name!r}: this endpoint takes {takes}")
        if len(given.getlist(name)) > 1:
            raise Refusal(400, f"the parameter {name} is given more than once")


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case RequestValidationError():
            problem = error.errors()[0]
            return Refusal(400, f"{problem['loc'][-1]}: {problem['msg']}")
        case HTTPException(status_code=404 | 405 as status):
            return Refusal(status, CAUSES[status].description.lower(), **(error.headers or {}))
        case RidgeguardError():
            return Refusal(400 if isinstance(error, SettingsError) else 500, str(error))
    return Refusal(500, "the service failed: its log has the cause")


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {each: {"model": Answer, "description": CAUSES[each].description} for each in statuses}


def _policy(page: str) -> str:
    """Allow the page its own script and style, and no other host."""
    sources = [
        f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
        for tag, text in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    ]
    fixed = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    return "; ".join(fixed + sources)

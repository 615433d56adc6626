"""Starting the service."""

import logging
import socket
import sys
from pathlib import Path

import uvicorn

from ridgeguard.detector import Detector
from ridgeguard.errors import RidgeguardError, SettingsError
from ridgeguard.formats import MAX_BYTES
from ridgeguard.parallel import usable_cores
from ridgeguard.runtime import Device
from ridgeguard.service.admission import Admission, is_loopback
from ridgeguard.service.app import create_app
from ridgeguard.service.pool import WorkerPool

_log = logging.getLogger(__name__)
_MOST_CONNECTIONS = 2000


def run_service(
    model_path: Path,
    host: str,
    port: int,
    token: str | None,
    workers: int | None,
    queue: int,
    max_bytes: int | None,
    device: Device,
) -> None:
    token = (token or "").strip() or None
    if token is None and not is_loopback(host):
        raise SettingsError(
            f"other machines could reach {host or 'every address'}, so a token is needed: "
            "set RIDGEGUARD_TOKEN to a long random string"
        )
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold prints
    model = Detector.load(model_path, device=device).model
    pool = WorkerPool(model, workers or usable_cores(), device)
    admission = Admission(pool.size * (1 + queue), min(max_bytes or MAX_BYTES, MAX_BYTES))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_MOST_CONNECTIONS)
    except OSError as error:
        raise SettingsError(f"can't listen on {host} port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(model.card, pool, admission, token),
        loop="asyncio",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        limit_concurrency=_MOST_CONNECTIONS,
    )
    shown = f"[{host}]" if ":" in host else host
    _log.info("Serving on http://%s:%d", shown, listener.getsockname()[1])
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        raise RidgeguardError("the workers could not start")

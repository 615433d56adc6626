"""Starting the service."""

import logging
import os
import signal
import socket
import sys
from pathlib import Path

import uvicorn

from ridgeguard.allocator import keep_freed_memory
from ridgeguard.errors import SettingsError
from ridgeguard.formats import MAX_BYTES
from ridgeguard.parallel import usable_cores
from ridgeguard.runtime import Device
from ridgeguard.service.admission import Admission, is_loopback
from ridgeguard.service.app import create_app
from ridgeguard.service.connections import MOST_CONNECTIONS, Connection
from ridgeguard.service.pool import WorkerPool

_log = logging.getLogger(__name__)
_BYTES_KEPT = 2**24
_MOST_FILES = 4 * MOST_CONNECTIONS  # a burst is accepted before room is made for it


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
    os.environ.pop("RIDGEGUARD_TOKEN", None)  # the workers, which parse files, don't need it
    _set_limits()
    keep_freed_memory(_BYTES_KEPT)  # or each print's pixels would be mapped afresh
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=MOST_CONNECTIONS)
    except OSError as error:
        raise SettingsError(f"can't listen on {host} port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    pool = WorkerPool(model_path, workers or usable_cores(), device)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: pool.ask_for_reload())
    # uvicorn raises SIGTERM again once it has stopped, which would skip Python's cleaning up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    pool.start()
    admission = Admission(pool.size * (1 + queue), min(max_bytes or MAX_BYTES, MAX_BYTES))
    config = uvicorn.Config(
        create_app(pool, admission, token),
        loop="asyncio",
        http=Connection,
        ws="none",
        log_level="error",  # it warns of each client that offers HTTP/2
        access_log=False,
        proxy_headers=False,
    )
    shown = f"[{host}]" if ":" in host else host
    _log.info("Serving on http://%s:%d", shown, listener.getsockname()[1])
    for notice in pool.model.card.notices():
        _log.warning("%s", notice)
    uvicorn.Server(config).run([listener])


def _set_limits() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold prints
        files, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= files < _MOST_FILES:  # Linux gives -1 for no limit
            wanted = _MOST_FILES if most < 0 else min(_MOST_FILES, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))

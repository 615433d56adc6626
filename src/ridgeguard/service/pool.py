"""Worker processes, each judging one file at a time and replaced when it dies."""

import asyncio
import contextlib
import json
import logging
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from typing import Any

from ridgeguard.model import Model
from ridgeguard.runtime import Device
from ridgeguard.service import worker

_log = logging.getLogger(__name__)
_SECONDS_A_FILE = 60
_SECONDS_BETWEEN_STARTS = 1
_BUFFER = 2**20


class WorkerLostError(Exception):
    """The worker crashed on this file, or took too long."""


class WorkerPool:
    def __init__(self, model: Model, size: int, device: Device) -> None:
        self.size = size
        self.replaced = 0
        self._model, self._device = model.to_bytes(), device
        self._idle: asyncio.LifoQueue[Process] = asyncio.LifoQueue()  # the warmest goes first
        self._processes: set[Process] = set()
        self._restarts: set[asyncio.Task[None]] = set()

    @property
    def alive(self) -> int:
        return sum(process.returncode is None for process in self._processes)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await asyncio.gather(*(self._start() for _ in range(self.size)))
            yield
        finally:
            for task in self._restarts:
                task.cancel()
            await asyncio.gather(*map(self._stop, list(self._processes)))

    async def judge(self, data: bytes, options: dict[str, Any]) -> dict[str, Any]:
        while (process := await self._idle.get()).returncode is not None:
            self._replace(process)
        try:
            async with asyncio.timeout(_SECONDS_A_FILE):
                reply = await _exchange(process, json.dumps(options).encode(), data)
        except (EOFError, OSError) as error:
            self._replace(process)
            raise WorkerLostError from error
        except asyncio.CancelledError:
            self._replace(process)  # its next reply would be this request's
            raise
        self._idle.put_nowait(process)
        return reply

    async def _start(self) -> None:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", worker.__name__, self._device),
            stdin=PIPE,
            stdout=PIPE,
            limit=_BUFFER,
            env={key: value for key, value in os.environ.items() if key != "RIDGEGUARD_TOKEN"},
        )
        self._processes.add(process)
        _widen_pipe(process)
        try:
            await _exchange(process, self._model)
        except (EOFError, OSError):
            await self._stop(process)
            raise
        self._idle.put_nowait(process)

    async def _stop(self, process: Process) -> None:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        self._processes.discard(process)

    def _replace(self, process: Process) -> None:
        async def restart() -> None:
            await self._stop(process)
            while True:
                with contextlib.suppress(EOFError, OSError):
                    return await self._start()
                await asyncio.sleep(_SECONDS_BETWEEN_STARTS)

        _log.warning("A worker was lost; starting another")
        self.replaced += 1
        self._restarts.add(task := asyncio.create_task(restart()))
        task.add_done_callback(self._restarts.discard)


async def _exchange(process: Process, *messages: bytes) -> dict[str, Any]:
    assert process.stdin and process.stdout
    parts = [part for each in messages for part in (worker.LENGTH.pack(len(each)), each)]
    process.stdin.write(b"".join(parts))
    await process.stdin.drain()
    (length,) = worker.LENGTH.unpack(await process.stdout.readexactly(worker.LENGTH.size))
    return dict(json.loads(await process.stdout.readexactly(length)))


def _widen_pipe(process: Process) -> None:
    """Let a whole print through in one write."""
    if sys.platform == "linux":
        import fcntl

        assert process.stdin
        with contextlib.suppress(OSError):
            fcntl.fcntl(process.stdin.get_extra_info("pipe"), fcntl.F_SETPIPE_SZ, _BUFFER)

"""The worker processes: kept alive, and exchanged for those of a new model without a pause."""

import asyncio
import logging
import multiprocessing
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from pebble import ProcessExpired, ProcessPool

from ridgeguard.detector import Detector
from ridgeguard.errors import RidgeguardError
from ridgeguard.model import Model
from ridgeguard.parallel import hand_over, start_processes
from ridgeguard.runtime import Device
from ridgeguard.service.answers import Judged, Refusal
from ridgeguard.service.worker import Job, Worker

_log = logging.getLogger(__name__)
_SECONDS_A_FILE = 60
_SECONDS_TO_START = 60
_SECONDS_BETWEEN_LOOKS = 0.1


class WorkerPool:
    """pebble replaces a worker that dies or stalls at work, but gives up if one dies idle.

    So a thread watches the pool, and starts another in the same way as for a new model.
    """

    def __init__(self, path: Path, size: int, device: Device) -> None:
        self.size = size
        self.lost = self.failed_reloads = 0
        self._path, self._device = path, device
        self._reload_is_asked = False
        self._changing, self._closing = threading.Lock(), threading.Event()
        self._background = ThreadPoolExecutor()

    def start(self) -> None:
        self.model = self._load()
        self._pool = self._ready_pool(self.model)

    @property
    def alive(self) -> int:
        return min(self.size, len(multiprocessing.active_children())) if self._pool.active else 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.wrap_future(self._background.submit(self._watch))
        try:
            yield
        finally:
            self._closing.set()
            await watching
            _retire(self._pool)
            self._background.shutdown()

    async def judge(self, job: Job) -> Judged:
        deadline = time.monotonic() + _SECONDS_TO_START
        while True:
            try:
                return await _judge_in(self._pool, job)
            except ProcessExpired, TimeoutError:
                _log.warning("A worker crashed or stalled on a file; starting another")
                self.lost += 1
                raise Refusal(500, "the decoder crashed or stalled on this file") from None
            except BrokenExecutor:  # no worker had begun it, so the next pool may
                if time.monotonic() > deadline:
                    raise Refusal(503, "the workers are restarting", Retry_After="1") from None
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    def ask_for_reload(self) -> None:
        """Safe in a signal handler."""
        self._reload_is_asked = True

    def reload(self) -> None:
        """Read the model's file again. If it can't be used, the old model goes on."""
        with self._changing:
            try:
                self._switch(self._load())
            except (RidgeguardError, OSError) as error:
                self.failed_reloads += 1
                _log.error("Kept the model %s: %s", self.model.id, error)
                raise Refusal(409, f"kept the model {self.model.id}: {error}") from None
            _log.info("Loaded the model %s", self.model.id)

    def _watch(self) -> None:
        while not self._closing.wait(_SECONDS_BETWEEN_LOOKS):
            if self._reload_is_asked:
                self._reload_is_asked = False
                with suppress(Refusal):
                    self.reload()
            with self._changing:
                if not self._pool.active:
                    _log.warning("An idle worker was lost; starting the workers again")
                    try:
                        self._switch(self.model)
                        self.lost += 1
                    except (RidgeguardError, OSError) as error:
                        _log.error("%s", error)
                        self._closing.wait(1)

    def _load(self) -> Model:
        return Detector.load(self._path, device=self._device).model

    def _switch(self, model: Model) -> None:
        old, self._pool, self.model = self._pool, self._ready_pool(model), model
        self._background.submit(_retire, old)

    def _ready_pool(self, model: Model) -> ProcessPool:
        """Returns once a worker has answered."""
        try:
            pool = start_processes(Worker(model.to_bytes(), self._device), self.size)
            try:
                hand_over(pool, Job(b"")).result(_SECONDS_TO_START)
            except BaseException:
                pool.stop()
                pool.join()
                raise
        except (BrokenExecutor, ProcessExpired, TimeoutError) as error:
            raise RidgeguardError("the workers could not start") from error
        return pool


async def _judge_in(pool: ProcessPool, job: Job) -> Judged:
    judged: asyncio.Future[Judged] = asyncio.wrap_future(hand_over(pool, job, _SECONDS_A_FILE))
    # A pool that gives up leaves the jobs in its queue unanswered.
    while not (await asyncio.wait([judged], timeout=1))[0]:
        if not pool.active and judged.cancel():
            raise BrokenExecutor
    return judged.result()


def _retire(pool: ProcessPool) -> None:
    """After it has finished the jobs that it holds."""
    pool.close()
    pool.join()

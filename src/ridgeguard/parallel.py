"""Doing work side by side while results stay in order and memory stays flat."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ridgeguard.errors import RidgeguardError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 8  # beyond this the interpreter lock is the limit
_work: list[Callable[[Any], Any]] = []  # in a worker process, what it does: sent only once


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory() -> int:
    """In bytes; 0 where the system doesn't say."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 0


def in_order(
    submit: Callable[[Item], Future[Outcome]], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    """Keep up to `ahead` items submitted, and yield their outcomes in the order of `items`."""
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_in_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """For work that is mostly decoding, OpenCV or ONNX Runtime, which free the interpreter."""
    threads = min(usable_cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(lambda item: pool.submit(work, item), items, 8 * threads)


def map_in_processes(
    work: Callable[[Item], Outcome], items: Iterable[Item], processes: int
) -> Iterator[Outcome]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(processes, get_context("spawn"), _start_worker, (work,)) as pool:
        try:
            yield from in_order(lambda item: pool.submit(_work_on, item), items, 4 * processes)
        except BrokenExecutor as error:
            raise RidgeguardError("a worker process crashed or was killed") from error


def _start_worker(work: Callable[[Any], Any]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        """Otherwise a killed run would leave its workers behind."""
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from every worker
    threading.Thread(target=end_with_parent, daemon=True).start()
    _work.append(work)


def _work_on(item: object) -> Any:
    return _work[0](item)

"""Doing work side by side while results stay in order and memory stays flat."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import TypeVar

from ridgeguard.errors import RidgeguardError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 8  # beyond this the interpreter lock is the limit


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

    with ProcessPoolExecutor(processes, get_context("spawn"), _end_with_parent) as pool:
        try:
            yield from pool.map(work, items)
        except BrokenExecutor as error:
            raise RidgeguardError("a worker process was killed, perhaps for memory") from error


def _end_with_parent() -> None:
    """Otherwise a killed run would leave its workers behind."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

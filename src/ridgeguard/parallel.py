"""Doing work side by side while results stay in order and memory stays flat."""

import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from ridgeguard.errors import RidgeguardError

if TYPE_CHECKING:
    from pebble import ProcessPool


_MOST_THREADS = 8  # beyond this the interpreter lock is the limit
_work: list[Callable[[Any], Any]] = []  # in a worker process, what it does: sent only once


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def usable_memory() -> int:
    """In bytes; 0 where the system doesn't say."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 0


def in_order[Item, Outcome](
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


def map_in_threads[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item]
) -> Iterator[Outcome]:
    """For work that is mostly decoding or ONNX Runtime, which free the interpreter."""
    threads = min(usable_cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(lambda item: pool.submit(work, item), items, 8 * threads)


def map_in_processes[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], processes: int
) -> Iterator[Outcome]:
    from pebble import ProcessExpired

    pool = start_processes(work, processes)
    try:
        yield from in_order(lambda item: hand_over(pool, item), items, 4 * processes)
    except (ProcessExpired, BrokenExecutor) as error:
        raise RidgeguardError("a worker process crashed or was killed") from error
    finally:
        pool.stop()
        pool.join()


def start_processes(work: Callable[[Any], Any], processes: int) -> ProcessPool:
    """Workers that do `work` on each item handed over. They may have children of their own."""
    from multiprocessing import get_context, resource_tracker

    from pebble import ProcessPool

    def start() -> bool:
        # Workers inherit this thread's mask, so Ctrl-C draws no traceback from them as they start.
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # its start would lift the mask
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        return pool.active

    # Pickled apart, or each worker would hold up the next one's start while it imports.
    pool = ProcessPool(processes, 0, _start_worker, [pickle.dumps(work)], get_context("spawn"))
    with ThreadPoolExecutor(1) as starter:
        starter.submit(start).result()
    return pool


def hand_over(pool: ProcessPool, item: object, seconds: float | None = None) -> Future[Any]:
    """After `seconds` of work on the item, its worker is replaced."""
    try:
        return pool.schedule(_work_on, [item], timeout=seconds)
    except RuntimeError as error:
        raise BrokenExecutor from error


def _start_worker(work: bytes) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        """Otherwise a killed run would leave its workers behind."""
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # pebble's handler can't interrupt C code
    threading.Thread(target=end_with_parent, daemon=True).start()
    _work.append(pickle.loads(work))


def _work_on(item: object) -> Any:
    return _work[0](item)

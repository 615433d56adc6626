"""Progress with time left, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 10


def track[Item](
    items: Iterable[Item], total: int, what: str, status: Callable[[], str] = str
) -> Iterator[Item]:
    """A bar on a terminal, a line now and then elsewhere, and nothing unless INFO is logged."""
    if sys.stderr and sys.stderr.isatty() and _log.isEnabledFor(logging.INFO):
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(what, total=total)
            for item in items:
                yield item
                bar.update(task, advance=1, description=f"{what} {status()}")
        return
    yield from count(items, what, total, status)


def count[Item](
    items: Iterable[Item], what: str, total: int | None = None, status: Callable[[], str] = str
) -> Iterator[Item]:
    start = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown > _SECONDS_BETWEEN_LINES and done != total:
            if total is None:
                _log.info("%s: %d", what, done)
            else:
                left = duration((now - start) / done * (total - done))
                _log.info("%s: %d of %d, about %s left %s", what, done, total, left, status())
            shown = now


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"

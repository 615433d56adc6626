"""Dropping clients that keep the service waiting, which uvicorn would wait for without end."""

import asyncio
from typing import ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 2000
_SECONDS_TO_ASK = 10


class Connection(H11Protocol):
    """On h11, since httptools loses the body of a request that offers an upgrade to HTTP/2."""

    _quietest_first: ClassVar[dict[Connection, None]] = {}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self._quietest_first) >= MOST_CONNECTIONS:
            self._make_room()
        self._quietest_first[self] = None
        self._wait()

    def data_received(self, data: bytes) -> None:
        self._quietest_first[self] = self._quietest_first.pop(self, None)
        super().data_received(data)

    def on_response_complete(self) -> None:
        if not self.transport.is_closing():
            self._timer.cancel()
            self._wait()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._quietest_first.pop(self, None)
        super().connection_lost(exc)

    @property
    def _has_request(self) -> bool:
        return bool(self.cycle) and not self.cycle.response_complete and not self.flow.write_paused

    def _make_room(self) -> None:
        """Never at the cost of a request that has arrived whole: the queue bounds those."""
        for other in self._quietest_first:
            if not other._has_request or other.cycle.more_body:
                del self._quietest_first[other]
                other.transport.abort()
                return

    def _wait(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(_SECONDS_TO_ASK, self._drop_if_idle, unsent)

    def _drop_if_idle(self, unsent: int) -> None:
        is_reading = self.transport.get_write_buffer_size() != unsent
        if self._has_request or is_reading:
            self._wait()
        else:
            self.transport.abort()

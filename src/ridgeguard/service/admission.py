"""Deciding which requests get in, before their bodies cost memory."""

import asyncio
import hmac
import ipaddress
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import Request
from starlette.requests import ClientDisconnect

from ridgeguard.service.answers import Refusal

_SECONDS_TO_UPLOAD = 30
_BYTES_IN_MEMORY = 2**28


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def authorise(request: Request, token: str | None) -> None:
    if token is not None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
        if scheme.lower() != "bearer" or not matches:
            raise Refusal(401, "send the token as Authorization: Bearer", WWW_Authenticate="Bearer")
        return
    # A web page can point a name of its own at 127.0.0.1, and then read the answers.
    host = request.headers.get("host", "localhost")
    if not is_loopback(host[1:].partition("]")[0] if host[:1] == "[" else host.partition(":")[0]):
        raise Refusal(403, "without a token the service answers only to loopback host names")


async def discard_body(request: Request) -> None:
    """Closing on an unread body resets the connection, and the client never sees its refusal.

    On a connection that stays open, uvicorn discards the body after the answer.
    """
    connection = request.headers.get("connection", "").lower()
    if "close" in connection or request.scope["http_version"] == "1.0":
        with suppress(RuntimeError, TimeoutError, ClientDisconnect):  # the first: already read
            async with asyncio.timeout(_SECONDS_TO_UPLOAD):
                async for _ in request.stream():
                    pass


class Admission:
    """Bounds the requests that wait for a worker, and the bytes that all bodies hold.

    A request takes its place in the queue only once its body is whole, so that a stalled
    upload keeps nobody out.
    """

    def __init__(self, most_requests: int, most_bytes: int) -> None:
        self._most_requests, self._most_bytes = most_requests, most_bytes
        self.requests = 0
        self.uploads: dict[asyncio.Timeout, bytearray] = {}
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self.requests >= self._most_requests

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[bytes]:
        # The queue may be full already, or fill while the body arrives.
        body = b"" if self.is_full else await self._receive(request)
        if self.is_full:
            raise _busy()
        self.requests += 1
        self._bytes += len(body)
        try:
            yield body
        finally:
            self.requests -= 1
            self._bytes -= len(body)

    async def _receive(self, request: Request) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        deadline = asyncio.timeout(_SECONDS_TO_UPLOAD)
        body = self.uploads[deadline] = bytearray()
        try:
            async with deadline:
                async for chunk in request.stream():
                    body += chunk
                    self._bytes += len(chunk)
                    self._check_size(len(body))
                    if self._bytes > _BYTES_IN_MEMORY:
                        self._end_largest_upload(deadline)
            return bytes(body)
        except TimeoutError:
            raise Refusal(408, "the body took too long to arrive", Connection="close") from None
        except ClientDisconnect:
            raise Refusal(400, "the body was cut short") from None
        finally:
            self._bytes -= len(self.uploads.pop(deadline))

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise Refusal(413, f"the body is over the limit of {self._most_bytes} bytes")

    def _end_largest_upload(self, asking: asyncio.Timeout) -> None:
        largest = max(self.uploads, key=lambda each: len(self.uploads[each]))
        if largest is asking:
            raise _busy()
        if not largest.expired():
            largest.reschedule(0)


def _busy() -> Refusal:
    return Refusal(503, "the service is busy: try again", Retry_After="1")

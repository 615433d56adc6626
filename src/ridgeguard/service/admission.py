"""Deciding which requests get in, before their bodies cost memory."""

import asyncio
import hmac
import ipaddress
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import Request

_SECONDS_TO_UPLOAD = 30
_BYTES_IN_MEMORY = 2**28


class Refusal(Exception):
    def __init__(self, status: int, reason: str, **headers: str) -> None:
        self.status, self.reason = status, reason
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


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


class Admission:
    """Bounds the requests in progress, and the bytes that they hold."""

    def __init__(self, most_requests: int, most_bytes: int) -> None:
        self._most_requests, self._most_bytes = most_requests, most_bytes
        self.requests = 0
        self._bytes = 0

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[bytes]:
        # Made when raised: a stored one would keep this frame, and so the body, alive.
        too_large = partial(Refusal, 413, f"the body is over the limit of {self._most_bytes} bytes")
        busy = partial(Refusal, 503, "the service is busy: try again", Retry_After="1")
        if int(request.headers.get("content-length", 0)) > self._most_bytes:
            raise too_large()
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise Refusal(415, "send the image itself as the body, not as a form")
        if self.requests >= self._most_requests:
            raise busy()
        self.requests += 1
        chunks, size = [], 0
        try:
            async with asyncio.timeout(_SECONDS_TO_UPLOAD):
                async for chunk in request.stream():
                    size += len(chunk)
                    self._bytes += len(chunk)
                    if size > self._most_bytes:
                        raise too_large()
                    if self._bytes > _BYTES_IN_MEMORY:
                        raise busy()
                    chunks.append(chunk)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        except TimeoutError:
            raise Refusal(408, "the body took too long to arrive", Connection="close") from None
        finally:
            self.requests -= 1
            self._bytes -= size

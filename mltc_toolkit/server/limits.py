"""Bounds the size of requests' bodies, the time that they take, and the memory that they hold."""

import re
from contextlib import AsyncExitStack
from dataclasses import dataclass

import anyio
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mltc_toolkit.server.problems import Problem, problem_response

#: A request with more bytes or characters than this is a large one.
LARGE = 250_000
#: The most large bodies in memory. Further ones wait in their senders' hands.
_LARGE_AT_ONCE = 4
#: A body earns one more second of patience with this many bytes.
_BYTES_A_SECOND = 20_000
_UPLOAD_PATH = re.compile(r"/v1/projects/[^/]+/reviews/(batches|preview)")


@dataclass(frozen=True, kw_only=True)
class Limits:
    request_bytes: int
    upload_bytes: int
    #: How many seconds a client may keep the server waiting.
    timeout: float


class BodyLimits:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits
        self._large = anyio.Semaphore(_LARGE_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload = _UPLOAD_PATH.fullmatch(scope["path"])
        most = self._limits.upload_bytes if is_upload else self._limits.request_bytes
        flag = "--max-upload" if is_upload else "--max-request"
        too_large = f"The request is larger than {most / 1e6:g} MB; see {flag}"
        if int(Headers(scope=scope).get("content-length", 0)) > most:
            return await problem_response(413, too_large)(scope, receive, send)
        received = 0
        waited = 0.0
        is_whole = False

        async def receive_within_limits() -> Message:
            nonlocal received, waited, is_whole
            if is_whole:  # the app only listens for the client to leave
                return await receive()
            timeout = self._limits.timeout
            earned = received / _BYTES_A_SECOND
            start = anyio.current_time()
            try:
                with anyio.fail_after(min(timeout, timeout + earned - waited)):
                    message = await receive()
            except TimeoutError:
                raise Problem(408, "The request came too slowly; see --timeout") from None
            waited += anyio.current_time() - start
            before = received
            received += len(message.get("body", b""))
            is_whole = not message.get("more_body")
            if received > most:  # a chunked body does not announce its size
                raise Problem(413, too_large)
            if before <= LARGE < received:
                await until_answered.enter_async_context(self._large)
            return message

        async with AsyncExitStack() as until_answered:
            await self._app(scope, receive_within_limits, send)

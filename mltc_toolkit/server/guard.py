"""What every request must pass, and the headers that every response carries."""

import ipaddress
import re
from collections.abc import Collection
from dataclasses import dataclass

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mltc_toolkit.server.problems import problem_response

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        # The browser then refuses to parse any string as HTML.
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_name(header: str) -> str:
    """`::1` for `[::1]:5000`."""
    is_bare_ipv6 = header.count(":") > 1 and "]" not in header
    host = header if is_bare_ipv6 else re.sub(r":\d*$", "", header)
    return host.strip("[]").removesuffix(".").lower()


@dataclass
class Guard:
    app: ASGIApp
    max_bytes: int
    #: The names besides loopback's that requests may be addressed to; None allows any. Without
    #: this check, a web site could point its own name at 127.0.0.1 and read the answers.
    hosts: Collection[str] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            """A chunked body does not announce its size."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.max_bytes:
                raise HTTPException(413, self._too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        respond = self._refusal(Headers(scope=scope)) or self.app
        await respond(scope, receive_within_limit, send_with_headers)

    def _refusal(self, headers: Headers) -> ASGIApp | None:
        host = host_name(headers.get("host", "localhost"))
        if self.hosts is not None and not is_loopback(host) and host not in self.hosts:
            detail = f"The server does not answer to the name '{host}'; see --allow-host"
            return problem_response(400, detail)
        if int(headers.get("content-length", 0)) > self.max_bytes:
            return problem_response(413, self._too_large)
        return None

    @property
    def _too_large(self) -> str:
        return f"The request is larger than {self.max_bytes / 1e6:g} MB; see --max-request"

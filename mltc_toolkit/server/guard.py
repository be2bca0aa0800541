"""What every request must pass, and the headers that every response carries."""

import ipaddress
import re
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mltc_toolkit.server.problems import problem_response

#: Pages load nothing from other sites, and no other site may frame them.
CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    # With trusted types, the browser refuses to parse any string as HTML.
    "Content-Security-Policy": f"{CONTENT_POLICY}; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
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
    #: The names besides loopback's that requests may be addressed to; None allows any. Without
    #: this check, a web site could point its own name at 127.0.0.1 and read the answers.
    hosts: Collection[str] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(Headers(scope=scope)) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers) -> ASGIApp | None:
        host = host_name(headers.get("host", "localhost"))
        if self.hosts is None or is_loopback(host) or host in self.hosts:
            return None
        detail = f"The server does not answer to the name '{host}'; see --allow-host"
        return problem_response(400, detail)


@dataclass
class HeadAsGet:
    """Answers HEAD wherever there is a GET. Uvicorn leaves the body out."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "HEAD":
            return await self.app(scope, receive, send)
        as_get = {**scope, "method": "GET"}
        await self.app(as_get, receive, send)
        scope.update(as_get, method="HEAD")  # the access log names the route that was found

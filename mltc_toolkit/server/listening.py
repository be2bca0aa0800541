"""Opens the port, and runs an app on it."""

import asyncio
import errno
import os
import socket
import sys

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from mltc_toolkit.core.errors import MltcError

#: Past this many open connections, new requests are answered with 503.
_MAX_CONNECTIONS = 1000


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=1024)
    except (socket.gaierror, UnicodeError) as error:
        raise MltcError(f"--host takes an address of this machine, not '{host}'.") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            by = ", probably by AirPlay" if (sys.platform, port) == ("darwin", 5000) else ""
            remedy = "Choose another with --port; 0 takes a free one"
            raise MltcError(f"Port {port} on {host} is in use{by}. {remedy}.") from error
        cause = os.strerror(error.errno or 0)
        raise MltcError(
            f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port."
        ) from error
    # Connections inherit this. Without it, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def server_for(app: ASGIApp, timeout: float) -> uvicorn.Server:
    """Connections that stall are closed within `timeout` seconds."""

    class Protocol(H11Protocol):
        """Uvicorn itself waits for ever for a request's headers, and for a client to read."""

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._close_if_stalled(before=None)

        def connection_lost(self, exc: Exception | None) -> None:
            self._next_check.cancel()
            super().connection_lost(exc)

        def _close_if_stalled(self, before: object) -> None:
            unsent = self.transport.get_write_buffer_size()
            is_answering = self.cycle is not None and not self.cycle.response_complete
            now = self.cycle, is_answering, unsent
            if now == before and (unsent or not is_answering):
                self.transport.abort()
            else:
                self._next_check = self.loop.call_later(timeout / 2, self._close_if_stalled, now)

    config = uvicorn.Config(
        app,
        http=Protocol,
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,  # `Access` must see who is really connected
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)

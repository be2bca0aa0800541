"""Opens the port, and runs an app on it."""

import errno
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from mltc_toolkit.errors import MltcError


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=1024)
    except (socket.gaierror, UnicodeError) as error:
        raise MltcError(f"--host takes an address of this machine, not '{host}'.") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MltcError(
                f"Port {port} on {host} is in use. Choose another with --port; 0 takes a free one."
            ) from error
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


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=5
    )
    return uvicorn.Server(config)

"""Who may read and change reviews, and under which name."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address
from urllib.parse import unquote_to_bytes

from fastapi import Request

from mltc_toolkit.formats.files.unicode import clean_name
from mltc_toolkit.server.problems import Problem

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_MAX_NAME = 100


@dataclass(frozen=True, kw_only=True)
class Access:
    #: Whether the server listens on loopback, and answers to no other name.
    is_private: bool
    token: str = ""
    #: The header in which a proxy names the user whom it has authenticated.
    user_header: str = ""
    #: The addresses, besides loopback's, from which that header is believed.
    proxies: Sequence[IPv4Network | IPv6Network] = ()

    def admit(self, request: Request) -> str:
        """The reviewer's name, which is empty if the request gives none. Others are refused."""
        if _is_from_another_site(request):
            raise Problem(403, "Another site's page may not use the reviews")
        if user := self.proxy_user(request):
            return user
        if self.token:
            self._check_token(request)
        elif self.user_header:
            raise Problem(403, "Reviews need a user whom the server's proxy has signed in")
        elif not self.is_private or any(name in request.headers for name in _PROXY_HEADERS):
            raise Problem(
                403,
                "Other machines can reach this server, so reviews need it to be started with "
                "--token-file or --user-header",
            )
        return _name(request.headers.get("x-reviewer", ""))

    def admits(self, request: Request) -> bool:
        try:
            self.admit(request)
        except Problem:
            return False
        return True

    def proxy_user(self, request: Request) -> str:
        if not (self.user_header and request.client):
            return ""
        peer = ip_address(request.client.host)
        is_trusted = peer.is_loopback or any(peer in network for network in self.proxies)
        # With two values, one would be the client's own.
        names = request.headers.getlist(self.user_header)
        return _name(names[0]) if is_trusted and len(names) == 1 else ""

    def _check_token(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Problem(401, "Reviews need the server's token")
        if not hmac.compare_digest(token.strip().encode(), self.token.encode()):
            raise Problem(401, "That is not the server's token")


def _is_from_another_site(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` only to HTTPS and loopback, and `Origin` elsewhere."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _name(header: str) -> str:
    """Pages escape a name's UTF-8, and proxies do not."""
    name = clean_name(unquote_to_bytes(header.encode("latin-1")).decode(errors="replace"))
    if len(name) > _MAX_NAME:
        raise Problem(400, f"A reviewer's name has at most {_MAX_NAME} characters")
    return name

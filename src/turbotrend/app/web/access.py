"""Who may use the server. Loopback is no proof: any page in a browser can send requests there."""

import ipaddress
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from turbotrend.core.errors import InputError

SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    names: frozenset[str] = frozenset({"localhost"})  # that the server answers to, besides its addresses
    is_local: bool = True
    token: str | None = field(default=None, repr=False)

    @staticmethod
    def on(address: str, token: str | None = None, names: Iterable[str] = ()) -> "Access":
        """Whatever can be reached from another machine gets a token, if none was given. A proxy's name counts."""
        if token is not None and not (len(token) >= SHORTEST_TOKEN and token.isascii() and token.isprintable()):
            raise InputError(f"the token must have at least {SHORTEST_TOKEN} characters, all of them ASCII")
        known, is_local = {name.lower() for name in names}, _is_loopback(address)
        if known or not is_local:
            token = token or secrets.token_urlsafe(24)
        if not is_local:
            known |= {address.lower(), socket.gethostname().lower()}
        return Access(frozenset({"localhost", *known}), is_local, token)

    def knows(self, host: str) -> bool:
        """Whether the server answers to this name.

        An unknown one may be a stranger's, pointed at this machine so that their page can read the answers.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return "@" not in host and (
                name in self.names or ipaddress.ip_address(name).is_loopback or not self.is_local
            )
        except ValueError:
            return False

    def admits(self, token: str | None) -> bool:
        return self.token is None or secrets.compare_digest((token or "").encode(), self.token.encode())


def is_cross_site(headers: Headers) -> bool:
    """Browsers say where a request comes from, and a page can't forge that. Scripts send neither header."""
    if site := headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address.lower() == "localhost"

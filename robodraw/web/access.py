"""Who may talk to the server. It moves a machine, so a request must show the token and come from our page."""

import ipaddress
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STATIC = "/static/"
UPLOADS = "/api/files"  # it limits itself, as it reads
LARGEST_REQUEST = 2_000_000  # bytes; room for the longest text that can be set
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none';"
    " base-uri 'none'; form-action 'none'; object-src 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    host: str  # that the server listens on
    token: str = field(default_factory=lambda: secrets.token_urlsafe(18))

    def knows_host(self, name: str) -> bool:
        """Another site can point a name of its own at this computer, so only our own names are taken."""
        if name in ("localhost", "127.0.0.1", "::1", self.host.lower()):
            return True
        listening = address_of(self.host)
        if self.host == "localhost" or (listening and listening.is_loopback):
            return False
        own = socket.gethostname().lower()
        return name in (own, f"{own.partition('.')[0]}.local") or address_of(name) is not None

    def refusal(self, request: Request) -> tuple[int, str] | None:
        """The status and the reason, for a request that may not pass."""
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self.knows_host(name):
            return 403, "robodraw does not answer to this name; open the address that it printed."
        if (origin := headers.get("origin")) is not None and origin.lower().partition("://")[2] != host:
            return 403, "Another site may not use this machine; open the address that robodraw printed."
        shown = request.query_params.get("token", "")
        if not path.startswith(STATIC) and not secrets.compare_digest(shown.encode(), self.token.encode()):
            return 401, "This address lacks the present token; open the one that `robodraw serve` printed."
        too_long = int(headers.get("content-length", 0)) > LARGEST_REQUEST or "transfer-encoding" in headers
        if path != UPLOADS and too_long:
            return 413, "That request is too large; send less at once."
        return None


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """None for a name."""
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


class AccessMiddleware:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith(STATIC) else "no-store"
            await send(message)

        answer: ASGIApp | Response = self.app
        if refusal := self.access.refusal(Request(scope)):
            status, reason = refusal
            is_api = scope["path"].startswith("/api/")
            answer = JSONResponse({"error": reason}, status) if is_api else PlainTextResponse(reason, status)
        await answer(scope, receive, send_guarded)

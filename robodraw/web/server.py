"""Listening for browsers, and ending without leaving a pen on the paper."""

import re
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import uvicorn

from robodraw.core.errors import RobodrawError
from robodraw.jobs.rig import Hardware
from robodraw.web.access import Access, address_of
from robodraw.web.app import create_app
from robodraw.web.station import Settings, Station

LOOPBACK = "127.0.0.1:0"  # 0 is any free port
KEEP_ALIVE_SECONDS = 120  # longer than clients keep a connection, so that no request meets a closing one
SWITCH_SECONDS = 0.001  # for which a request's thread may keep the interpreter from the machine's sender


class Server(uvicorn.Server):
    def __init__(self, station: Station, listener: socket.socket, access: Access) -> None:
        config = uvicorn.Config(
            create_app(station, access),
            log_level="error",
            access_log=False,  # each line would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self.station, self._listener = station, listener
        port = listener.getsockname()[1]
        self.urls = [
            f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={access.token}"
            for host in reachable_at(access.host)
        ]

    def serve_forever(self) -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            self.run([self._listener])
        finally:
            sys.setswitchinterval(usual)

    def end(self) -> None:
        """The machine is told first."""
        if operator := self.station.runner.operator:
            operator.ask_for("stop")
        self.station.closing = self.should_exit = True

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.end()


@contextmanager
def open_server(settings: Settings, listen: str | None, hardware: Hardware | None = None) -> Iterator[Server]:
    """Browsers can connect from now on, and are answered once `serve_forever` is called."""
    host, port = parse_listen(listen or LOOPBACK)
    with _listening(host, port) as listener, tempfile.TemporaryDirectory(prefix="robodraw-") as scratch:
        station = Station(settings, Path(scratch), hardware)
        try:
            yield Server(station, listener, Access(host))
        finally:
            station.close()


def parse_listen(listen: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):(\d{1,5})", listen.strip(), re.ASCII)
    if not match or int(match[3]) > 65535:
        raise RobodrawError(
            f"--listen cannot be {listen}; use HOST:PORT, such as 0.0.0.0:8000 for a whole network."
        )
    return match[1] or match[2], int(match[3])


def reachable_at(host: str) -> list[str]:
    """For a host that means "every address", this computer's addresses, with loopback last."""
    if not ((address := address_of(host)) and address.is_unspecified):
        return [host]
    import ifaddr

    found = [ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str)]
    usable = [ip for ip in found if (own := address_of(ip)) and not (own.is_loopback or own.is_link_local)]
    return [*usable, "127.0.0.1"]


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise RobodrawError(
            f"Cannot listen on {host}:{port} ({reason}); give another with --listen."
        ) from error

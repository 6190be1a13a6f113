"""Lines of text over a port, and the clock that goes with that port."""

import time
from collections.abc import Callable
from typing import Protocol

from robodraw.machine.drivers.fault import LinkLost

READ_SECONDS = 0.025  # the longest that a read blocks, and so the grain of every timer
_LONGEST_REPLY = 4096  # bytes; noise at a wrong baud rate may never end its line


class Port(Protocol):
    """What robodraw needs of pyserial. A port with a `now()` of its own supplies the time."""

    timeout: float | None

    @property
    def in_waiting(self) -> int: ...
    def read(self, size: int = 1, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...


class Link:
    def __init__(self, port: Port) -> None:
        self.now: Callable[[], float] = getattr(port, "now", time.monotonic)
        self.broken = False
        self._port, self._partial = port, ""
        if port.timeout != READ_SECONDS:
            port.timeout = READ_SECONDS

    def write(self, text: str) -> None:
        try:
            self._port.write(text.encode("ascii"))
        except OSError as error:
            raise self._lost() from error

    def read(self) -> list[str]:
        """The whole lines that have come, after at most a short wait."""
        try:
            data = self._port.read(1)
            if not data:
                return []
            data += self._port.read(self._port.in_waiting)
        except OSError as error:
            raise self._lost() from error
        *lines, partial = (self._partial + data.decode("ascii", "replace")).replace("\r", "\n").split("\n")
        self._partial = partial[-_LONGEST_REPLY:]
        return [stripped for line in lines if (stripped := line.strip())]

    def gather(self, seconds: float, until: Callable[[str], object] | None = None) -> list[str]:
        """The lines that come within some time, or until one of them is the awaited one."""
        heard: list[str] = []
        deadline = self.now() + seconds
        while self.now() < deadline:
            lines = self.read()
            heard += lines
            if until and any(map(until, lines)):
                break
        return heard

    def drain(self, quiet_seconds: float) -> list[str]:
        """The lines that come before a silence."""
        heard: list[str] = []
        deadline = self.now() + 20 * quiet_seconds  # some firmware never falls silent
        while self.now() < deadline and (lines := self.gather(quiet_seconds, bool)):
            heard += lines
        return heard

    def silence(self) -> LinkLost:
        self.broken = True
        return LinkLost("The machine has stopped answering; check its cable and its power.")

    def _lost(self) -> LinkLost:
        self.broken = True
        return LinkLost("The connection to the machine was lost; check its cable and its power.")

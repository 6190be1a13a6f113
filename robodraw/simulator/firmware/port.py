"""The host's end of the simulated wire, and what can go wrong on it."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol, Self

from serial import SerialException


class Fault(NamedTuple):
    kind: Literal["link", "kill", "reset", "error", "alarm", "damage"]
    after_bytes: int = 0  # from the host, counted from when the fault is injected


class HostKilled(BaseException):
    """The program on the computer has died: none of its handlers can reach the machine."""


class FarEnd(Protocol):
    now: float

    def carry(self, data: bytes) -> None: ...
    def run_until(self, time: float, *, until_reply: bool = False) -> None: ...


class SimulatedPort:
    """Stands in for `serial.Serial`. Waiting on it is what moves the virtual clock."""

    def __init__(self, machine: FarEnd) -> None:
        self.timeout: float | None = 0.025
        self.arrived = bytearray()
        self.failure: Callable[[], BaseException] | None = None
        self._machine = machine

    def now(self) -> float:
        return self._machine.now

    @property
    def in_waiting(self) -> int:
        return len(self.arrived)

    def read(self, size: int = 1) -> bytes:
        if self.failure:
            raise self.failure()
        if len(self.arrived) < size:
            deadline = self._machine.now + (60.0 if self.timeout is None else self.timeout)
            while len(self.arrived) < size and self._machine.now < deadline:
                self._machine.run_until(deadline, until_reply=True)
        data = bytes(self.arrived[:size])
        del self.arrived[:size]
        return data

    def write(self, data: bytes) -> int:
        if not self.failure:
            self._machine.carry(data)
        if self.failure:
            raise self.failure()
        return len(data)

    def close(self) -> None:
        self.failure = self.failure or (lambda: SerialException("the port is not open"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

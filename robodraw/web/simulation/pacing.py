"""Tying the simulator's own clock to the one on the wall."""

import threading
import time

from robodraw.simulator.firmware import SimulatedPort
from robodraw.web.runner import PortWrapper

FASTEST = 10_000.0  # times the real speed; no computer keeps up, so it means "as fast as it can"
SHORTEST_SLEEP = 0.01  # s
LONGEST_DEBT = 0.25  # s; time that was lost to a question or a busy computer is not made up in a rush


class Pace:
    def __init__(self, speed: float) -> None:
        self.speed = speed
        self._due = 0.0  # on the wall's clock

    def spend(self, simulated_seconds: float) -> None:
        now = time.monotonic()
        self._due = max(self._due, now - LONGEST_DEBT) + simulated_seconds / self.speed
        if self._due > now + SHORTEST_SLEEP:
            time.sleep(self._due - now)


class PacedPort(PortWrapper):
    def __init__(self, port: SimulatedPort, pace: Pace, lock: threading.RLock) -> None:
        super().__init__(port)
        self.now, self._pace, self._lock = port.now, pace, lock

    def read(self, size: int = 1, /) -> bytes:
        with self._lock:
            began = self.now()
            data = super().read(size)
            waited = self.now() - began
        self._pace.spend(waited)
        return data

    def write(self, data: bytes, /) -> int | None:
        with self._lock:
            return super().write(data)

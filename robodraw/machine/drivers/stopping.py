"""A clean stop on any failure, and on Ctrl-C, for every driver."""

import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.link import Link


class Stopping(ABC):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._guarding = self._stopping = self._interrupted = False

    @abstractmethod
    def _stop(self, fault: MachineFault | None) -> bool:
        """End the motion as soon as the firmware allows. Returns whether the pen is then up."""

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Stop the machine if the block fails. Ctrl-C waits for a moment when no line is half sent."""
        if self._guarding:
            yield
            return
        if self._link.broken:
            raise self._link.silence()
        defer = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if defer:
            signal.signal(signal.SIGINT, lambda *_: setattr(self, "_interrupted", True))
        self._guarding = True
        try:
            yield
            if self._interrupted:
                raise KeyboardInterrupt
        except (Exception, KeyboardInterrupt) as error:
            worse = self._clean_up(error if isinstance(error, MachineFault) else None)
            if worse:
                self._clean_up(worse)
                raise worse from error
            raise
        finally:
            self._guarding = self._interrupted = False
            if defer:
                signal.signal(signal.SIGINT, signal.default_int_handler)

    def _clean_up(self, fault: MachineFault | None) -> MachineFault | None:
        """Stop. A second failure on the way matters only if it loses a position that the first had kept."""
        try:
            lifted = self._halt(fault)
        except MachineFault as second:
            return second if not second.position_kept and (fault is None or fault.position_kept) else None
        if fault:
            fault.pen_lifted = lifted
        return None

    def _halt(self, fault: MachineFault | None) -> bool:
        self._stopping = True
        try:
            return self._stop(fault)
        finally:
            self._stopping = False

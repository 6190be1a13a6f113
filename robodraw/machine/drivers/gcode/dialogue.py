"""The dialogue that every dialect shares: lines out, answers in, and a clean stop on any failure."""

import signal
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.ledger import Ledger
from robodraw.machine.drivers.gcode.writer import Command, Syntax
from robodraw.machine.drivers.link import READ_SECONDS, Link


class Dialogue(ABC):
    syntax: ClassVar[Syntax]

    def __init__(self, link: Link) -> None:
        self.now = link.now
        self._link = link
        self._unanswered: deque[Command] = deque()
        self._ledger = Ledger(Command("", done=0.0), 0)
        self._said: deque[str] = deque(maxlen=500)  # what came besides answers, since the last question
        self._silent_seconds = 0.0  # spent listening in vain; `_hear` sets it back
        self._guarding = self._stopping = self._interrupted = False

    @abstractmethod
    def _send(self, line: Command) -> None:
        """Put a line on its way, and in `_unanswered`."""

    @abstractmethod
    def _hear(self, reply: str) -> None:
        """Take in a line from the firmware, and raise MachineFault if it tells of a failure."""

    @abstractmethod
    def _check_link(self, now: float) -> None:
        """Called before each read: ask for a sign of life when one is due, and raise if none comes."""

    @abstractmethod
    def _stop(self, fault: MachineFault | None) -> bool:
        """End the motion as soon as the firmware allows. Returns whether the pen is then up."""

    def _has_room(self, line: Command) -> bool:
        return not self._unanswered

    def _answered(self) -> None:
        if self._unanswered:
            self._ledger.accept(self._unanswered.popleft())

    def _refusal(self, reason: str) -> MachineFault:
        """The firmware did not carry out the oldest unanswered line."""
        line = self._unanswered.popleft().text if self._unanswered else "a line"
        return MachineFault(f"The machine refused `{line}`: {reason}; check that the profile suits it.")

    def _restart(self) -> MachineFault:
        self._ledger.void()
        self._unanswered.clear()
        return MachineFault(
            "The controller restarted and lost its position; check its power supply and USB cable.",
            position_kept=False,
        )

    def _silence(self) -> MachineFault:
        self._link.broken = True
        return MachineFault("The machine has stopped answering; check its cable and its power.")

    def _listen(self) -> None:
        if self._interrupted and not self._stopping:
            raise KeyboardInterrupt
        began = self.now()
        self._check_link(began)
        replies = self._link.read()
        # A longer wait means that this computer was busy or asleep, which is not the machine's fault.
        self._silent_seconds += min(self.now() - began, 2 * READ_SECONDS)
        first_fault = None
        for reply in replies:  # all of them, as a failure may be followed by worse
            try:
                self._hear(reply)
            except MachineFault as fault:
                if first_fault is None or (first_fault.position_kept and not fault.position_kept):
                    first_fault = fault
        if first_fault:
            raise first_fault

    def _run(self, *lines: Command | str) -> list[str]:
        """Send lines, wait for all answers, and return what else the firmware said meanwhile."""
        with self._guard():
            self._said.clear()
            for text in lines:
                line = Command(text, barrier=text == self.syntax.barrier) if isinstance(text, str) else text
                while not self._has_room(line):
                    self._listen()
                self._send(line)
            while self._unanswered:
                self._listen()
            return list(self._said)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Stop the machine if the block fails. Ctrl-C waits for a moment when no line is half sent."""
        if self._guarding:
            yield
            return
        if self._link.broken:
            raise self._silence()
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

"""The dialogue that every G-code dialect shares: lines out, and answers in."""

from abc import abstractmethod
from collections import deque

from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.ledger import Ledger
from robodraw.machine.drivers.gcode.writer import Command, Syntax
from robodraw.machine.drivers.link import READ_SECONDS, Link
from robodraw.machine.drivers.stopping import Stopping


class Dialogue(Stopping):
    syntax: Syntax

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.now = link.now
        self._unanswered: deque[Command] = deque()
        self._ledger = Ledger(Command("", done=0.0), 0)
        self._said: deque[str] = deque(maxlen=500)  # what came besides answers, since the last question
        self._silent_seconds = 0.0  # spent listening in vain; `_hear` sets it back

    @abstractmethod
    def _send(self, line: Command) -> None:
        """Put a line on its way, and in `_unanswered`."""

    @abstractmethod
    def _hear(self, reply: str) -> None:
        """Take in a line from the firmware, and raise MachineFault if it tells of a failure."""

    @abstractmethod
    def _check_link(self, now: float) -> None:
        """Called before each read: ask for a sign of life when one is due, and raise if none comes."""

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

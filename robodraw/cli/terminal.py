"""The operator at a real terminal: single keys, questions and the progress bar."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from robodraw.cli.shared import console
from robodraw.core.errors import RobodrawError
from robodraw.core.units import format_duration
from robodraw.jobs.operator import ENTER, Operator, Request

if TYPE_CHECKING:
    import blessed

LOG_SECONDS = 30.0  # between two lines of progress in a log file
_REQUESTS: dict[str, Request] = {" ": "pause", "p": "pause", "q": "park"}


def has_keyboard() -> bool:
    """A run in the background has none: the system would suspend it for touching the terminal."""
    try:
        in_front = not hasattr(os, "tcgetpgrp") or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        in_front = True  # a terminal that is not the controlling one, or none at all
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and in_front


class TerminalOperator(Operator):
    def __init__(self, *, yes: bool) -> None:
        self.yes, self.present = yes, has_keyboard()
        self._keys: blessed.Terminal | None = None
        self._single_keys = ExitStack()
        self._question = self._last_key = ""
        self._pending: Request | None = None
        self._seconds, self._log_at = (0.0, 0.0), 0.0

    @contextmanager
    def attending(self) -> Iterator[None]:
        """Take keys one by one, and carry on unseen if the terminal is closed."""
        if self.present:
            import blessed

            # With no styling it sends the terminal no queries, whose answers could pass for keys.
            self._keys = blessed.Terminal(stream=sys.__stderr__, force_styling=None)
            self._single_keys.enter_context(self._keys.cbreak())
        try:
            with handling("SIGHUP", self._hang_up):
                yield
        finally:
            self._release_keys()

    def choose(self, question: str, keys: Sequence[str], status: str = "", *, fresh: bool = False) -> str:
        while fresh and self._read(0):
            pass
        if question != self._question or not status:
            console.print(question, style="bold")
        # A held arrow repeats faster than the machine moves, which would run on after its release.
        repeat = self._last_key if question == self._question and status else None
        self._question, key = question, self._read(0)
        while key == repeat:
            key = self._read(0)
        with _live(lambda: Text(status, "cyan")) if status else nullcontext():
            while key not in keys:
                if not self.present:
                    raise RobodrawError("Nobody is at a terminal to answer; run this in one.")
                key = self._read(0.5)
        self._last_key = key
        return key

    def enter_text(self, question: str) -> str:
        if not self._keys:
            return super().enter_text(question)
        self._release_keys()
        try:
            return console.input(Text(f"{question} ", "bold")).strip()
        except EOFError:
            raise KeyboardInterrupt from None
        finally:
            self._single_keys.enter_context(self._keys.cbreak())

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._pending, self._seconds = None, (0.0, 0.0)
        with ExitStack() as stack:
            if self.present:  # suspended, the machine would run dry and leave its pen bleeding into the paper
                stack.enter_context(handling("SIGTSTP", lambda: setattr(self, "_pending", "pause")))
            if console.is_terminal:
                stack.enter_context(_live(self._bar))
            yield

    def progress(self, seconds_done: float, seconds: float) -> None:
        self._seconds = seconds_done, seconds
        if (now := time.monotonic()) >= self._log_at:
            self._log_at = now + LOG_SECONDS
            if not console.is_terminal:
                console.print(f"Drawing: {self._time_left()}.")

    def request(self) -> Request | None:
        return self._pending or _REQUESTS.get(self._read(0))

    def _time_left(self) -> str:
        done, seconds = self._seconds
        return f"{done / seconds:.0%}, {format_duration(seconds - done)} left" if seconds else ""

    def _bar(self) -> Table:
        done, seconds = self._seconds
        row = Table.grid(padding=(0, 2))
        hint = Text("space: pause  q: park  Ctrl-C: stop" * self.present, "dim")
        row.add_row(ProgressBar(seconds or 1, done, width=18), self._time_left(), hint)
        return row

    def _read(self, seconds: float) -> str:
        if not (self._keys and self.present):
            return ""
        try:
            key = self._keys.inkey(seconds)
        except (OSError, EOFError):
            self._hang_up()
            return ""
        name = (key.name or "").removeprefix("KEY_").lower() if key.is_sequence else key.lower()
        return ENTER if key in ("\r", "\n") else name

    def _hang_up(self) -> None:
        self.present = False
        self.listening = not console.is_terminal and self.listening  # a log file is still read

    def _release_keys(self) -> None:
        with suppress(Exception):  # termios has an error of its own for a terminal that is gone
            self._single_keys.close()


def _live(content: Callable[[], RenderableType]) -> Live:
    """A line that a thread of its own redraws, so that a stalled terminal cannot stall the machine."""
    live = Live(
        console=console,
        get_renderable=content,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    live.start(refresh=True)
    return live


@contextmanager
def handling(name: str, action: Callable[[], object]) -> Iterator[None]:
    """Answer a signal, on the systems that have it."""
    number = getattr(signal, name, None)
    before = signal.signal(number, lambda *_: action()) if number else None
    try:
        yield
    finally:
        if number:
            signal.signal(number, before)

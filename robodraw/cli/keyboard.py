"""Single keys from a terminal, and the signals that tell of its fate."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

ENTER = "enter"


def has_keyboard() -> bool:
    """A run in the background has none: the system would suspend it for touching the terminal."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        return not hasattr(os, "tcgetpgrp") or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return True  # a terminal that is not the controlling one


class Keyboard:
    """A key is a lower-case character, `enter`, `escape`, an arrow such as `left`, `pgup` or `pgdown`."""

    def __init__(self) -> None:
        import blessed

        # With no styling it sends the terminal no queries, whose answers could pass for keys.
        self._terminal = blessed.Terminal(stream=sys.__stderr__, force_styling=None)
        self._single_keys = ExitStack()
        self._single_keys.enter_context(self._terminal.cbreak())

    def read(self, seconds: float) -> str:
        """Empty if none comes in that time. Raises EOFError or OSError once the terminal is gone."""
        key = self._terminal.inkey(seconds)
        name = (key.name or "").removeprefix("KEY_").lower() if key.is_sequence else key.lower()
        return ENTER if key in ("\r", "\n") else name

    @contextmanager
    def whole_lines(self) -> Iterator[None]:
        self.close()
        try:
            yield
        finally:
            self._single_keys.enter_context(self._terminal.cbreak())

    def close(self) -> None:
        with suppress(Exception):  # termios has an error of its own for a terminal that is gone
            self._single_keys.close()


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

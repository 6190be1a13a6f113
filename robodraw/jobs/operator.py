"""The person at the machine. Jobs ask and show through this, and tell things through logging."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from robodraw.core.errors import RobodrawError

ENTER = "enter"
Request = Literal["pause", "park"]


class Operator:
    """Nobody, who said --yes beforehand. The terminal and the tests put a person behind it."""

    yes = True  # ask nothing that has a default
    present = False  # somebody can press keys
    listening = True  # what is logged still reaches somebody
    rehearsal = False  # the machine is simulated, so its pens and paper look after themselves

    def choose(self, question: str, keys: Sequence[str], status: str = "", *, fresh: bool = False) -> str:
        """Wait for one of `keys`: a lower-case character, `enter`, an arrow such as `left`, or `pgup`.

        A question that was just asked is not shown again, but its `status` line is.
        With `fresh`, a key that was pressed before the question does not answer it.
        """
        raise RobodrawError("This needs somebody at the keyboard; run it in a terminal.")

    def enter_text(self, question: str) -> str:
        raise RobodrawError("This needs somebody at the keyboard; run it in a terminal.")

    def confirm(self, question: str) -> bool:
        return self.yes or self.agrees(question)

    def agrees(self, question: str) -> bool:
        """A question that --yes cannot answer."""
        return self.choose(f"{question} [y/n]", ("y", "n")) == "y"

    @contextmanager
    def watching(self) -> Iterator[None]:
        """While the machine draws: `progress` is shown, and `request` is asked several times a second."""
        yield

    def progress(self, seconds_done: float, seconds: float) -> None:
        """How far the machine has got, in its own time."""

    def request(self) -> Request | None:
        return None


class Rehearsal(Operator, ABC):
    rehearsal = True

    @abstractmethod
    def true_z(self) -> float:
        """What a person finds out by lowering the pen to the paper."""


class Declined(RobodrawError):
    def __init__(self) -> None:
        super().__init__("Cancelled; nothing more was drawn or saved.")

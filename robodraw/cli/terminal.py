"""The operator at a terminal: questions as prompts and keys, events as lines and a progress bar."""

import io
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from robodraw.cli.keyboard import ENTER, Keyboard, handling
from robodraw.cli.keyboard import has_keyboard as has_keyboard
from robodraw.cli.shared import console
from robodraw.core.errors import RobodrawError
from robodraw.core.units import format_duration, parse_length
from robodraw.jobs.events import DrawingBegan, DrawingEnded, Event, Progress
from robodraw.jobs.operator import Operator, Request, Unanswered
from robodraw.jobs.questions import Answer, Choose, Jog, PlacePen, Question

LOG_SECONDS = 30.0  # between two lines of progress in a log file
REQUESTS: dict[str, Request] = {" ": "pause", "p": "pause", "q": "park"}
ARROWS = {"right": (1, 0), "left": (-1, 0), "up": (0, 1), "down": (0, -1)}
PEN_KEYS = {"u": 1, "pgup": 1, "d": -1, "pgdown": -1}
STEPS = {"1": 0.1, "2": 1.0, "3": 10.0}  # mm
# The keys for an answer, of which the first is shown. Any other answer has its first letter.
KEYS = {
    "origin": ("y",),
    "stop": ("s", "r"),
    "reported": ("m",),
    "done": (ENTER, " "),
    "park": ("q",),
    "quit": ("q", ENTER, "escape"),
    "raise": ("u",),
    "lower": ("d",),
    "more": ("+", "="),
    "less": ("-",),
    "again": ("r",),
    **{arrow: (arrow,) for arrow in ARROWS},
}


@contextmanager
def at_terminal(yes: bool | None) -> Iterator[Operator]:
    """`yes` is None for a command that has no --yes. What could only hang is refused at once."""
    if not yes and not has_keyboard():
        instead = "" if yes is None else ", or pass --yes once the sheet and the pen are in place"
        raise RobodrawError(
            f"There is no terminal to ask in before the machine moves; run this in one{instead}."
        )
    operator = TerminalOperator(Keyboard() if has_keyboard() else None, yes=bool(yes))
    console.file = _Unfailing(operator)  # type: ignore[assignment]
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` ignores it
    try:
        with (
            handling("SIGHUP", operator.hang_up),
            handling("SIGTERM", lambda: signal.raise_signal(signal.SIGINT)),
        ):
            yield operator
    except KeyboardInterrupt:
        raise RobodrawError("Interrupted.") from None
    finally:
        signal.signal(signal.SIGINT, interrupt)
        operator.close()


class TerminalOperator(Operator):
    def __init__(self, keyboard: Keyboard | None, *, yes: bool) -> None:
        self.yes, self.present = yes, keyboard is not None
        self._keyboard = keyboard
        self._prompt = self._last_key = ""
        self._step = STEPS["2"]
        self._while_drawing = ExitStack()
        self._pending: Request | None = None
        self._progress, self._log_at = Progress(0, 0, 0), 0.0

    def answer(self, question: Question) -> Answer:
        if not question.choices:
            return self._measure(question)
        if isinstance(question, Choose):
            return self._pick(question)
        answers = {key: answer for answer in question.choices for key in _keys_of(answer)}
        pad_keys = {*ARROWS, *PEN_KEYS, *STEPS} if question.pad else set()
        while (key := self._choose(question, {*answers, *pad_keys})) not in answers:
            if key in STEPS:
                self._step = STEPS[key]
            elif key in ARROWS:
                return Jog(*(self._step * way for way in ARROWS[key]))
            elif question.pad and question.pad.has_z:
                return Jog(up=self._step * PEN_KEYS[key])
            else:
                return "raise" if PEN_KEYS[key] > 0 else "lower"
        if answers[key] not in ("raise", "lower", "more", "less", "swap"):
            self._prompt = ""  # the question is over, so the same one again is a new one
        return answers[key]

    def tell(self, event: Event) -> None:
        if isinstance(event, DrawingBegan):
            if self.present:  # suspended, the machine would run dry and leave its pen bleeding into the paper
                self._while_drawing.enter_context(
                    handling("SIGTSTP", lambda: setattr(self, "_pending", "pause"))
                )
            if console.is_terminal:
                self._while_drawing.enter_context(_live(self._bar))
        elif isinstance(event, Progress):
            self._progress = event
            if not console.is_terminal and (now := time.monotonic()) >= self._log_at:
                self._log_at = now + LOG_SECONDS
                console.print(f"Drawing: {self._time_left()}.")
        elif isinstance(event, DrawingEnded):
            self._while_drawing.close()
        else:
            super().tell(event)

    def request(self) -> Request | None:
        request, self._pending = self._pending or REQUESTS.get(self._read(0)), None
        return request

    def hang_up(self) -> None:
        """The terminal is closed. A plot carries on unseen, and a log file is still read."""
        self.present = False
        self.listening = not console.is_terminal and self.listening

    def close(self) -> None:
        self._while_drawing.close()
        if self._keyboard:
            self._keyboard.close()

    def _choose(self, question: Question, keys: set[str]) -> str:
        if (prompt := _prompt(question)) != self._prompt:
            self._show(prompt)
        # A held arrow repeats faster than the machine moves, which would run on after its release.
        key = self._read(0)
        while key and key == self._last_key:
            key = self._read(0)
        status = question.status + f"  step {self._step:g} mm" * bool(question.pad)
        with _live(lambda: Text(status, "cyan")) if status else nullcontext():
            while key not in keys:
                if not self.present:
                    raise Unanswered(question)
                key = self._read(0.5)
        self._last_key = key
        return key

    def _show(self, prompt: str) -> None:
        while self._read(0):  # a key that was pressed before a question is no answer to it
            pass
        self._prompt, self._last_key = prompt, ""
        console.print(prompt, style="bold")

    def _pick(self, question: Choose) -> str:
        numbered = {str(number): answer for number, answer in enumerate(question.choices, 1)}
        self._show(
            question.text + "".join(f"\n  {n}  {question.choices[answer]}" for n, answer in numbered.items())
        )
        prompt, usual = ("Its number [1]:", "1") if question.first_is_likeliest else ("Its number:", "")
        while (typed := self._line(prompt) or usual) not in numbered:
            console.print(f"Type a number from 1 to {len(numbered)}, or press Ctrl-C.")
        return numbered[typed]

    def _measure(self, question: Question) -> float:
        self._show(question.text)
        while True:
            try:
                return parse_length(self._line("In mm:").replace(",", "."))
            except RobodrawError as error:
                console.print(str(error), style="yellow")

    def _line(self, prompt: str) -> str:
        assert self._keyboard
        with self._keyboard.whole_lines():
            try:
                return console.input(Text(f"{prompt} ", "bold")).strip()
            except EOFError:
                raise KeyboardInterrupt from None

    def _read(self, seconds: float) -> str:
        try:
            return self._keyboard.read(seconds) if self._keyboard and self.present else ""
        except (OSError, EOFError):
            self.hang_up()
            return ""

    def _time_left(self) -> str:
        done, seconds = self._progress.seconds_done, self._progress.seconds
        return f"{done / seconds:.0%}, {format_duration(seconds - done)} left" if seconds else ""

    def _bar(self) -> Table:
        row = Table.grid(padding=(0, 2))
        hint = Text("space: pause  q: park  Ctrl-C: stop" * self.present, "dim")
        bar = ProgressBar(self._progress.seconds or 1, self._progress.seconds_done, width=18)
        row.add_row(bar, self._time_left(), hint)
        return row


def _keys_of(answer: str) -> tuple[str, ...]:
    return KEYS.get(answer, (answer[0],))


def _prompt(question: Question) -> str:
    keys = {_keys_of(answer)[0]: meaning for answer, meaning in question.choices.items()}
    if list(keys) == ["y", "n"] and not (isinstance(question, PlacePen) and question.doubt):
        lines = [f"{question.text} [y/n]"]
    else:
        names = {ENTER: "Enter", **{arrow: f"{arrow} arrow" for arrow in ARROWS}}
        lines = [question.text, *(f"  {names.get(key, key)}: {meaning}" for key, meaning in keys.items())]
    if question.picture:
        lines.append(f"  The picture is {question.picture}.")
    if question.pad:
        pen_keys = "raise and lower the pen a step" if question.pad.has_z else "pen up and down"
        lines.append(f"  Arrows: move. 1, 2, 3: steps of 0.1, 1, 10 mm. u, d: {pen_keys}.")
    return "\n".join(lines)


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


class _Unfailing(io.TextIOBase):
    """stderr, for a plot that must outlive its terminal or the reader of its pipe."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return sys.stderr.encoding

    def isatty(self) -> bool:
        return sys.stderr.isatty()

    def fileno(self) -> int:
        return sys.stderr.fileno()

    def write(self, text: str) -> int:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except OSError:
            self._operator.listening = False
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        return len(text)

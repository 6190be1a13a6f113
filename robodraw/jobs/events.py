"""All that a job tells its operator. `text` is for showing; an event without one is only for displays."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from robodraw.core.pens import Pen
from robodraw.core.units import format_duration

if TYPE_CHECKING:
    from robodraw.jobs.supervisors.report import SheetReport
    from robodraw.machine.motion.program import Program
    from robodraw.machine.sheet import Sheet
    from robodraw.pipeline import Summary


@dataclass(frozen=True)
class Event:
    @property
    def text(self) -> str:
        return ""


@dataclass(frozen=True)
class Note(Event):
    words: str

    @property
    def text(self) -> str:
        return self.words


@dataclass(frozen=True)
class Caution(Note):
    """A note that must not be missed."""


@dataclass(frozen=True)
class JobAhead(Event):
    """Told before the question that starts a job."""

    summary: "Summary"

    @property
    def text(self) -> str:
        first = self.summary.pens[:1]
        return f"{self.summary}." + (f" It starts with the {first[0]} pen." if self.has_own_pens else "")

    @property
    def has_own_pens(self) -> bool:
        return self.summary.pens not in ([], [Pen().name])


@dataclass(frozen=True)
class Resuming(Event):
    source: str
    share_done: float
    seconds_left: float
    paper: str  # in words
    pen: Pen | None

    @property
    def text(self) -> str:
        pen = f", with the {self.pen.name} pen" if self.pen else ""
        left = format_duration(self.seconds_left)
        return f"Resuming {self.source} at {self.share_done:.0%} on {self.paper}{pen}: {left} to go."


@dataclass(frozen=True)
class DrawingBegan(Event):
    """The machine is about to draw. `Progress` follows, about this program, until `DrawingEnded`."""

    program: "Program"
    sheet: "Sheet | None"
    pen: Pen
    is_repair: bool = False


@dataclass(frozen=True)
class Progress(Event):
    steps: float  # of the program, confirmed on the paper
    seconds_done: float  # in the machine's time, of the whole job
    seconds: float


@dataclass(frozen=True)
class DrawingEnded(Event):
    """The machine is still: at the end, or for a pause, a pen or a fault."""


@dataclass(frozen=True)
class SheetChanged(Event):
    """A fresh sheet is in place."""

    sheet: "Sheet"


@dataclass(frozen=True)
class SheetChecked(Event):
    """The camera has compared the sheet with the plan. The last of a job has a `picture`."""

    report: "SheetReport"
    picture: Path | None = None

    @property
    def text(self) -> str:
        return f"{self.report}. See {self.picture}." if self.picture else ""

"""What people who lay sheets and draw are told. Each text can stand alone on a screen."""

from dataclasses import dataclass
from pathlib import Path

from robodraw.core.drawing import Drawing
from robodraw.jobs.events import Event


@dataclass(frozen=True)
class AwaitingSheet(Event):
    """No answer is needed: the camera will see the sheet."""

    number: int  # from 1
    count: int | None = None  # of a batch
    name: str = ""

    @property
    def text(self) -> str:
        if self.count is None:
            return "Lay a fresh sheet in place."
        named = f", for {self.name}," if self.name else ""
        return f"Lay sheet {self.number} of {self.count}{named} in place, and take your hand away."


@dataclass(frozen=True)
class YourTurn(Event):
    is_first: bool
    rest: Drawing  # what the machine still means to draw, in the sheet's millimetres

    @property
    def text(self) -> str:
        if self.is_first:
            return "Draw the start of something, then take your hand away."
        if self.rest.strokes:
            return "Your turn: draw, and take your hand away. To pass, wave it over the sheet."
        return "The machine has done its part. Add whatever you like, or wave over the sheet to finish."


@dataclass(frozen=True)
class Answering(Event):
    subject: str | None

    @property
    def text(self) -> str:
        return f"The machine is drawing{f': {self.subject}' if self.subject else ''}. Keep your hands clear."


@dataclass(frozen=True)
class SheetFinished(Event):
    number: int
    subject: str | None
    picture: Path

    @property
    def text(self) -> str:
        return f"Drawing {self.number} is finished. Take it with you."


@dataclass(frozen=True)
class SheetFailed(Event):
    number: int
    reason: str
    picture: Path | None

    @property
    def text(self) -> str:
        return f"Drawing {self.number} could not be finished. {self.reason}"

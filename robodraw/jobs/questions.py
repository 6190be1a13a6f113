"""All that a job can ask. An operator answers by a question's type and fields; `text` is only for showing."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from robodraw.core.pens import Pen

Place = Literal["origin", "stop", "landmark", "reported"]


class Jog(NamedTuple):
    """An answer that moves the pen, in mm as seen from above: to the right, away from you, and up."""

    right: float = 0.0
    away: float = 0.0
    up: float = 0.0


class JogPad(NamedTuple):
    """Offered with a question: `Jog`, and for a pen with only two heights, "raise" and "lower"."""

    position: tuple[float, float, float]  # the machine's X, Y and Z
    has_z: bool


Answer = str | Jog | float  # a key of `choices`, a move of the `pad`, or the millimetres of `MeasureLength`


@dataclass(frozen=True, kw_only=True)
class Question:
    pad: JogPad | None = None
    picture: Path | None = None  # to be shown with it
    default: str | None = None  # what --yes answers; None where that would be a guess
    needs_hands: ClassVar[bool] = False  # a task, which somebody who is there is given even under --yes

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def choices(self) -> dict[str, str]:
        """Each answer, with its meaning in words."""
        return {"yes": "Yes", "no": "No"}

    @property
    def status(self) -> str:
        """What changes while the same question is asked again and again."""
        if self.pad is None:
            return ""
        x, y, z = self.pad.position
        return f"X {x:.1f}  Y {y:.1f}" + f"  Z {z:.1f}" * self.pad.has_z

    @property
    def refusal(self) -> str:
        """What to say when nobody can answer."""
        return "This needs somebody at the machine to answer; run it in a terminal, without --yes."


# Starting and resuming

Purpose = Literal["plot", "resume", "outline", "look", "rings", "pen", "square", "corners", "move"]
_PURPOSES: dict[Purpose, str] = {
    "plot": "Start?",
    "resume": "Carry on?",
    "outline": "Trace its outline with the pen up?",
    "look": "Look at the sheet?",
    "rings": "Draw the rings on this scrap sheet?",
    "pen": "Is there scrap paper under the pen?",
    "square": "Draw a test square on scrap paper?",
    "corners": "Next you steer the pen to the sheet's corners. Go on?",
    "move": "Go on?",
}


@dataclass(frozen=True, kw_only=True)
class Start(Question):
    """The machine knows its place, or will find it."""

    purpose: Purpose = "plot"
    first: Literal["home", "start pose", "kept"] | None = None
    default: str | None = "yes"

    @property
    def text(self) -> str:
        before = {
            "home": "The machine will first home; keep clear. ",
            "start pose": "The machine will first move to its start pose; keep clear. ",
            "kept": "The machine has kept its place, if nobody pushed it. ",
            None: "",
        }
        return before[self.first] + _PURPOSES[self.purpose]


@dataclass(frozen=True, kw_only=True)
class PlacePen(Question):
    """The machine cannot know where its pen is."""

    purpose: Purpose
    origin: str  # in words
    places: tuple[Place, ...] = ("origin",)
    doubt: str = ""  # why the pen is not simply taken to be at the origin

    @property
    def text(self) -> str:
        if self.doubt:
            return f"{self.doubt}. Where is the pen?"
        return f"Put the pen at {self.origin}. {_PURPOSES[self.purpose]}"

    @property
    def choices(self) -> dict[str, str]:
        meanings = {
            "origin": f"The pen is at {self.origin}",
            "stop": "Nothing has moved the pen since it stopped",
            "landmark": "The pen is on the point that is ringed in the picture",
            "reported": "The pen is where the machine says",
        }
        return {place: meanings[place] for place in self.places} | {"no": "Cancel"}

    @property
    def refusal(self) -> str:
        stop = "pass --pen-at stop if nothing has moved the pen since, or " * ("stop" in self.places)
        return f"{self.doubt}; {stop}put the pen at {self.origin} and pass --pen-at origin."


@dataclass(frozen=True, kw_only=True)
class OfferHoming(Question):
    """The firmware has homing on, though the profile has the pen placed by hand."""

    text = "This machine is set up to find its origin by switches. Home it?"

    @property
    def choices(self) -> dict[str, str]:
        return {"home": "Home; keep clear", "place": "I will put the pen at the origin", "no": "Cancel"}


@dataclass(frozen=True, kw_only=True)
class Unlock(Question):
    alarm: str
    origin: str  # in words

    @property
    def text(self) -> str:
        return f"The machine is locked by an alarm ({self.alarm}). If the cause is removed, unlock it?"

    @property
    def refusal(self) -> str:
        return (
            f"The machine is locked by an alarm ({self.alarm}); remove the cause, put the pen at"
            f" {self.origin} and run again with --unlock --pen-at origin."
        )


@dataclass(frozen=True, kw_only=True)
class SameMachine(Question):
    """A job is to be resumed on what may be another machine."""

    machine: str
    doubt: str

    @property
    def text(self) -> str:
        return f"{self.doubt}. Is this really the {self.machine} that began the job?"

    @property
    def refusal(self) -> str:
        return f"{self.doubt}; check --port, or if it is the same machine, add --machine {self.machine}."


@dataclass(frozen=True, kw_only=True)
class TouchPaper(Question):
    needs_hands = True
    text = "Lower the pen until it touches the paper."

    @property
    def choices(self) -> dict[str, str]:
        return {"done": "It touches", "no": "Cancel"}

    @property
    def refusal(self) -> str:
        return (
            "This machine cannot know the height of its pen until you lower it to the paper;"
            " run this in a terminal."
        )


# While the machine waits, with its motors powered


@dataclass(frozen=True, kw_only=True)
class Wait(Question):
    """The pen may be lowered meanwhile, to seat it on the paper. It is raised before anything moves."""

    needs_hands = True

    @property
    def choices(self) -> dict[str, str]:
        return {
            "done": "Carry on",
            "lower": "Lower the pen, to seat it",
            "raise": "Raise the pen",
            "park": "Park, and finish later",
        }

    @property
    def refusal(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True)
class Paused(Wait):
    reason: str = "Paused, with the pen up."

    @property
    def text(self) -> str:
        return self.reason


@dataclass(frozen=True, kw_only=True)
class ChangePen(Wait):
    pen: Pen

    @property
    def text(self) -> str:
        return f"Put in the {self.pen.name} pen."


@dataclass(frozen=True, kw_only=True)
class ReplaceDryPen(Wait):
    pen: Pen
    missing_mm: float
    whereabouts: str

    @property
    def text(self) -> str:
        return (
            f"The repair added no ink: {self.missing_mm:.0f} mm are still missing {self.whereabouts}, so the"
            f" pen is dry or does not touch the paper there; put in another {self.pen.name} pen, or level"
            " the sheet."
        )


@dataclass(frozen=True, kw_only=True)
class NewSheet(Wait):
    number: int  # from 1
    count: int
    paper: str  # in words
    name: str = ""

    @property
    def text(self) -> str:
        named = f", for {self.name}" if self.name else ""
        return f"Lay sheet {self.number} of {self.count} in place: {self.paper}{named}."


# Sharing a sheet


@dataclass(frozen=True, kw_only=True)
class ViewIsClear(Question):
    text = "Is there nothing over the sheet but the machine, ink and shadows?"


@dataclass(frozen=True, kw_only=True)
class Choose(Question):
    """One of a list."""

    options: dict[str, str] = field(default_factory=dict)
    first_is_likeliest: bool = True  # so that Enter alone may choose it

    @property
    def choices(self) -> dict[str, str]:
        return self.options


@dataclass(frozen=True, kw_only=True)
class ChooseSubject(Choose):
    text = "What shall it become?"

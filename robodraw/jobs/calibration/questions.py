"""What setting up and calibrating ask."""

from dataclasses import dataclass
from typing import Literal

from robodraw.jobs.questions import Choose, Question


@dataclass(frozen=True, kw_only=True)
class ChoosePort(Choose):
    text = "Which port is the machine on?"
    refusal = "It is not clear which port is the machine's; name it with --port."


@dataclass(frozen=True, kw_only=True)
class ChooseProfile(Choose):
    firmware: str
    refusal = "A profile is never guessed; with --yes, name one with --machine."

    @property
    def text(self) -> str:
        return f"It runs {self.firmware}. Which is nearest to your machine?"


@dataclass(frozen=True, kw_only=True)
class ReadyToMove(Question):
    homes: bool

    @property
    def text(self) -> str:
        place = "" if self.homes else " Push the pen to about the middle of the bed."
        return f"Fit a pen, clear of the bed, and lay scrap paper under it.{place} Ready to move?"


@dataclass(frozen=True, kw_only=True)
class PenRose(Question):
    text = "The pen has moved by 1 mm. Did it rise?"


@dataclass(frozen=True, kw_only=True)
class PenIs(Question):
    height: Literal["up", "down"]

    @property
    def text(self) -> str:
        return f"Is the pen {self.height} now?"


@dataclass(frozen=True, kw_only=True)
class WhichWay(Question):
    text = "Seen from where you stand, which way did the pen go over the paper?"

    @property
    def choices(self) -> dict[str, str]:
        ways = {"left": "Left", "right": "Right", "up": "Away from you", "down": "Toward you"}
        return ways | {"again": "Move it again", "no": "It did not move"}


@dataclass(frozen=True, kw_only=True)
class FarCorner(Question):
    bed: tuple[float, float]
    text = "Steer the pen to the far corner, as far as it safely goes."

    @property
    def choices(self) -> dict[str, str]:
        return {"done": "It is there", "keep": f"Keep {self.bed[0]:g} x {self.bed[1]:g} mm"}


@dataclass(frozen=True, kw_only=True)
class CheckScale(Question):
    text = "Draw a square, to check the scale with a ruler?"


@dataclass(frozen=True, kw_only=True)
class SteerFreely(Question):
    can_home: bool
    text = "Steer the pen."

    @property
    def choices(self) -> dict[str, str]:
        return ({"home": "Home"} if self.can_home else {}) | {"quit": "Quit"}


@dataclass(frozen=True, kw_only=True)
class SheetCorner(Question):
    corner: str  # such as "lower left"
    inset: float  # mm
    may_skip: bool

    @property
    def text(self) -> str:
        touches = self.pad is not None and self.pad.has_z
        action = "Lower the pen until it just touches" if touches else "Bring the pen over"
        inside = f"the point {self.inset:g} mm inside both edges at " if self.inset else ""
        return f"{action} {inside}the sheet's {self.corner} corner."

    @property
    def choices(self) -> dict[str, str]:
        return {"done": "It is there", **({"skip": "Skip this one"} if self.may_skip else {}), "no": "Cancel"}


@dataclass(frozen=True, kw_only=True)
class TunePen(Question):
    up: float
    down: float
    trying: str  # "up" or "down"
    may_swap: bool
    text = "Up should clear the paper by a millimetre or two, and down should just mark it."

    @property
    def status(self) -> str:
        return f"up {self.up:g}  down {self.down:g}  (now {self.trying})"

    @property
    def choices(self) -> dict[str, str]:
        tries = {"raise": "Try up", "lower": "Try down", "more": "Raise that value", "less": "Lower it"}
        return tries | ({"swap": "Swap them"} if self.may_swap else {}) | {"done": "Done", "no": "Cancel"}


@dataclass(frozen=True, kw_only=True)
class DrawPenTest(Question):
    text = "Draw the test pattern in the middle of the sheet?"


@dataclass(frozen=True, kw_only=True)
class PatternIsWhole(Question):
    text = "Is the pattern whole, with no lines between its parts?"


@dataclass(frozen=True, kw_only=True)
class CleanRow(Question):
    rows: int
    text = "Which row from the top is the first with whole dashes and no tails?"

    @property
    def choices(self) -> dict[str, str]:
        return {str(row): f"Row {row}" for row in range(1, self.rows + 1)} | {"no": "None"}


@dataclass(frozen=True, kw_only=True)
class MeasureLength(Question):
    """Answered in millimetres."""

    expected: float
    way: Literal["from left to right", "from near to far"]

    @property
    def text(self) -> str:
        return f"The square should measure {self.expected:g} mm {self.way}. What does it measure?"

    @property
    def choices(self) -> dict[str, str]:
        return {}


@dataclass(frozen=True, kw_only=True)
class CheckBacklash(Question):
    text = "Also draw two rows of line pairs, to measure the backlash that gives circles flat sides?"


@dataclass(frozen=True, kw_only=True)
class PairInLine(Question):
    pairs: int
    way: Literal["from left to right", "from near to far"]

    @property
    def text(self) -> str:
        return (
            f"In the row that runs {self.way}, counting from 0: which pair of lines is most nearly in line?"
        )

    @property
    def choices(self) -> dict[str, str]:
        return {str(pair): f"Pair {pair}" for pair in range(self.pairs)} | {"no": "Cannot tell"}


@dataclass(frozen=True, kw_only=True)
class LengthIsRight(Question):
    length: float

    @property
    def text(self) -> str:
        return f"{self.length:g} mm is far off. Is it right?"

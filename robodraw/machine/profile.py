"""Machines as data: a TOML file, checked key by key."""

import difflib
import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError, field_validator, model_validator

from robodraw.core import storage
from robodraw.core.drawing import MoveCosts, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.stored import Positive, Stored, explain
from robodraw.core.units import parse_paper
from robodraw.machine.reach import Reach, Rectangle, RingSector

REFERENCE = "grbl-servo"
LOWERING_STEPS = 8  # in which a servo goes down slowly

Seconds = Annotated[float, Field(ge=0, le=10)]
Dialect = Literal["grbl", "grbl-0.9", "grblhal", "fluidnc", "drawcore", "marlin", "uarm", "dexarm", "mirobot"]
Direction = Literal["right", "left", "up", "down"]
Origin = Literal["lower-left", "lower-right", "upper-left", "upper-right", "centre"]

_DIRECTIONS = {"right": (1, 0), "left": (-1, 0), "up": (0, 1), "down": (0, -1)}
_ORIGINS = {
    "lower-left": (0.0, 0.0),
    "lower-right": (1.0, 0.0),
    "upper-left": (0.0, 1.0),
    "upper-right": (1.0, 1.0),
    "centre": (0.5, 0.5),
}


class LinkSettings(Stored):
    dialect: Dialect
    baud: int = Field(115200, gt=0)
    dtr: bool = True  # the level of DTR and RTS while the port is open
    feed_scale: Positive = 1.0  # the F to send for 1 mm/min, where the firmware has a scale of its own


class Axes(Stored):
    """Which way the pen goes as X and Y grow, seen from above; `up` is away from you or an arm's base."""

    x: Direction
    y: Direction
    scale: tuple[Positive, Positive] = (1.0, 1.0)  # millimetres to ask for, per millimetre wanted

    @model_validator(mode="after")
    def _perpendicular(self) -> Self:
        if np.dot(_DIRECTIONS[self.x], _DIRECTIONS[self.y]):
            raise ValueError("x and y must be at right angles")
        return self

    @property
    def from_bed(self) -> NDArray[np.float64]:
        """The 3 x 3 matrix from bed millimetres to the machine's X and Y."""
        matrix = np.eye(3)
        matrix[:2, :2] = np.array([_DIRECTIONS[self.x], _DIRECTIONS[self.y]]) * np.array(self.scale)[:, None]
        return matrix

    def to_bed(self, points: Points) -> Points:
        """From the machine's X and Y to bed millimetres."""
        return transform(points, np.linalg.inv(self.from_bed).astype(np.float64))


class Bed(Stored):
    width: Positive
    height: Positive
    origin: Origin  # the corner at X0 Y0; the sheet's same corner goes there

    def corner_of(self, width: float, height: float) -> tuple[float, float]:
        """The lower left corner of a rectangle that is laid against the origin."""
        across, up = _ORIGINS[self.origin]
        return 0.0 - across * width, 0.0 - up * height


class Arm(Stored):
    inner_radius: Positive
    outer_radius: Positive
    swing: float = Field(90, gt=0, le=90)  # degrees to each side of straight ahead


class Motion(Stored):
    draw_feed: Positive  # mm/min
    travel_feed: Positive  # mm/min an axis
    acceleration: Positive  # mm/s^2 an axis
    junction_deviation: float = Field(0.01, ge=0)  # mm
    steps_per_mm: Positive = 80  # rounding to steps makes small corners, which cost time
    lookahead: int = Field(15, ge=1)  # moves that the firmware plans ahead
    arcs: bool = False
    longest_move: Positive | None = None  # mm; for machines that do not move in straight lines
    homing: bool = False
    home: tuple[float, float] | None = None  # the X and Y that homing ends at; left out, the firmware tells
    rest: tuple[float, float] = (0.0, 0.0)  # the X and Y where jobs start, park and end


class PenLift(Stored):
    """`up` and `down` are S values for `spindle` (M3; 0 is M5) and `servo` (M280), or heights for `z`."""

    lift: Literal["spindle", "servo", "z"]
    up: float
    down: float
    up_seconds: Seconds = 0.0  # the wait after each pen move
    down_seconds: Seconds = 0.0
    lowering_seconds: Seconds = 0.0  # spread the way down over this long, so that the pen lands softly
    firmware_seconds: Seconds = 0.0  # that the firmware itself spends on each pen command; for timing
    servo: int = Field(0, ge=0)  # the P of M280
    feed: Positive = 1000  # mm/min, of Z
    acceleration: Positive | None = None  # mm/s^2, of Z, where it differs from X and Y
    taught: bool = False  # Z counts from the paper's taught surface, since the pen could hit the table
    touch_off: bool = False  # Z counts from where the pen touches the paper as the origin is set

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.up == self.down:
            raise ValueError("up and down must differ")
        if self.lift != "z" and min(self.up, self.down) < 0:
            raise ValueError("up and down are S values, which cannot be negative")
        return self

    @property
    def lowering_feed(self) -> float:
        """mm/min of a Z pen on its way down."""
        return min(self.feed, abs(self.up - self.down) * 60 / (self.lowering_seconds or 1e-9))

    @property
    def raised_by_reset(self) -> bool:
        """A reset turns the spindle output off, which is the same as S0."""
        return self.lift == "spindle" and self.up < self.down


class Profile(Stored):
    format: Literal[1] = 1
    name: str  # the file's name without .toml
    description: str = ""
    checked: Literal["emulator", "documents", "owner"] = "owner"  # what its values rest on
    paper: str
    link: LinkSettings
    axes: Axes
    bed: Bed | None = None
    arm: Arm | None = None
    motion: Motion
    pen: PenLift

    @field_validator("paper")
    @classmethod
    def _is_paper(cls, paper: str) -> str:
        try:
            parse_paper(paper)
        except RobodrawError as error:
            raise ValueError(f"{paper!r} is not a paper size such as a4 or 200x150mm") from error
        return paper

    @model_validator(mode="after")
    def _one_reach(self) -> Self:
        if (self.bed is None) == (self.arm is None):
            raise ValueError("there must be either a [bed] or an [arm] table")
        return self

    @model_validator(mode="after")
    def _pen_suits_machine(self) -> Self:
        pen, dialect = self.pen, self.link.dialect
        if pen.lift == "servo" and dialect != "marlin":
            raise ValueError(f"pen.lift is servo (M280), which {dialect} lacks; its servo is spindle or z")
        if pen.lift == "z" and pen.touch_off and (pen.taught or self.motion.homing):
            raise ValueError("pen.touch_off must be false with homing or pen.taught, which also set Z")
        return self

    @property
    def reach(self) -> Reach:
        if self.arm:
            return RingSector(self.arm.inner_radius, self.arm.outer_radius, math.radians(self.arm.swing))
        assert self.bed
        left, bottom = self.bed.corner_of(self.bed.width, self.bed.height)
        return Rectangle((left, bottom), (left + self.bed.width, bottom + self.bed.height))

    @property
    def pen_seconds(self) -> tuple[float, float]:
        """How long the pen takes to go up, and to go down, waits included."""
        pen = self.pen
        if pen.lift != "z":
            lowering = pen.lowering_seconds + pen.firmware_seconds * (
                LOWERING_STEPS if pen.lowering_seconds else 1
            )
            return pen.firmware_seconds + pen.up_seconds, lowering + pen.down_seconds
        distance, acceleration = abs(pen.up - pen.down), pen.acceleration or self.motion.acceleration
        peaks = (min(feed / 60, math.sqrt(distance * acceleration)) for feed in (pen.feed, pen.lowering_feed))
        rising, falling = (distance / peak + peak / acceleration for peak in peaks)
        return rising + pen.up_seconds, falling + pen.down_seconds

    def changed(self, **tables: dict[str, Any]) -> Self:
        """A copy with some keys replaced, as in `changed(pen={"up": 5})`."""
        return self.model_copy(
            update={name: getattr(self, name).model_copy(update=keys) for name, keys in tables.items()}
        )

    def costs(self, mm_per_unit: float = 1.0) -> MoveCosts:
        motion = self.motion
        return MoveCosts(
            draw_speed=min(motion.draw_feed, motion.travel_feed) / 60 / mm_per_unit,
            travel_speed=motion.travel_feed / 60 / mm_per_unit,
            acceleration=motion.acceleration / mm_per_unit,
            junction_deviation=motion.junction_deviation / mm_per_unit,
            lift_seconds=sum(self.pen_seconds),
        )


def profile_files() -> dict[str, Path]:
    """Every profile that has a name: ours, then the user's."""
    folders = storage.bundled("firmware_profiles"), storage.home() / "profiles"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_profile(machine: str | Path) -> Profile:
    """The profile with this name, or in this file."""
    path = _find(str(machine), Path())
    try:
        return Profile.model_validate({**_read(path, ()), "name": path.stem})
    except ValidationError as error:
        raise RobodrawError(f"In the profile {path}, {explain(error)}; correct it and run again.") from error


def _find(machine: str, folder: Path) -> Path:
    named = profile_files()
    if machine in named:
        return named[machine]
    if (folder / machine).is_file():
        return folder / machine
    close = difflib.get_close_matches(machine, named, 1)
    advice = f"try {close[0]}, or see" if close else "see"
    raise RobodrawError(f"There is no machine or profile file {machine!r}; {advice} `robodraw machines`.")


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """A file's keys, laid over those of the profile that it extends."""
    if path.resolve() in children:
        raise RobodrawError(f"The profile {path} extends itself; rename it or change its `extends`.")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RobodrawError(
            f"The profile {path} is not readable UTF-8 TOML ({error}); correct it."
        ) from error
    if "extends" not in own:
        return own
    merged = _read(_find(str(own.pop("extends")), path.parent), (*children, path.resolve()))
    merged.pop("checked", None)  # what was checked is the parent, not this variant
    for key, value in own.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged

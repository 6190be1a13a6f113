"""The tables of a machine profile. Each limit lies far beyond any plotter, so only a slip is refused."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from robodraw.core.drawing import Points, transform
from robodraw.core.stored import Stored

LOWERING_STEPS = 8  # in which a servo goes down slowly

Seconds = Annotated[float, Field(ge=0, le=10)]
Feed = Annotated[float, Field(ge=1, le=1e6)]  # mm/min
Acceleration = Annotated[float, Field(ge=0.1, le=1e6)]  # mm/s^2
Length = Annotated[float, Field(ge=1, le=1e5)]  # mm
Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]  # mm
Backlash = Annotated[float, Field(ge=0, le=2)]  # mm
Scale = Annotated[float, Field(ge=0.02, le=20)]  # wrong steps/mm or microstep jumpers stay within this
Dialect = Literal[
    "grbl", "grbl-0.9", "grblhal", "fluidnc", "drawcore", "marlin", "uarm", "dexarm", "mirobot", "ebb"
]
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
    baud: int = Field(115200, gt=0, le=12_000_000)
    dtr: bool = True  # the level of DTR and RTS while the port is open
    check_supply: bool = True  # whether an EBB can measure its motors' supply
    command_seconds: float | None = Field(None, ge=0.0001, le=0.1)  # the least time that a move can take
    feed_scale: float = Field(1.0, ge=1e-4, le=1e3)  # the F to send for 1 mm/min


class Axes(Stored):
    """Which way the pen goes as X and Y grow, seen from above; `up` is away from you or an arm's base."""

    x: Direction
    y: Direction
    scale: tuple[Scale, Scale] = (1.0, 1.0)  # millimetres to ask for, per millimetre wanted
    backlash: tuple[Backlash, Backlash] = (0.0, 0.0)  # that X and Y lose each time they reverse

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


class Belts(Stored):
    """A hanging plotter's two belts, which limit its reach."""

    left: Coordinate  # the X of each motor
    right: Coordinate
    top: Coordinate  # the Y of both
    length: Length  # of a belt that is fully let out


class Bed(Stored):
    width: Length
    height: Length
    origin: Origin  # the corner at X0 Y0; the sheet's same corner goes there
    belts: Belts | None = None

    def corner_of(self, width: float, height: float) -> tuple[float, float]:
        """The lower left corner of a rectangle that is laid against the origin."""
        across, up = _ORIGINS[self.origin]
        return 0.0 - across * width, 0.0 - up * height


class Arm(Stored):
    inner_radius: Length
    outer_radius: Length
    swing: float = Field(90, gt=0, le=90)  # degrees to each side of straight ahead

    @model_validator(mode="after")
    def _is_ring(self) -> Self:
        if self.inner_radius >= self.outer_radius:
            raise ValueError("inner_radius must be less than outer_radius")
        return self


class Motion(Stored):
    draw_feed: Feed  # mm/min
    travel_feed: Feed  # mm/min an axis
    acceleration: Acceleration  # mm/s^2 an axis
    travel_acceleration: Acceleration | None = None  # of an EBB with its pen up, where that differs
    junction_deviation: float = Field(0.01, ge=0, le=100)  # mm
    steps_per_mm: float = Field(80, ge=0.1, le=1e5)  # rounding to steps makes small corners, which cost time
    lookahead: int = Field(15, ge=1, le=10_000)  # moves that the firmware plans ahead
    arcs: bool = False
    longest_move: float | None = Field(None, ge=0.01)  # mm; for machines that do not move in straight lines
    homing: bool = False
    homes_z: bool = True  # whether GRBL's homing also takes Z to the top of its travel
    home: tuple[Coordinate, Coordinate] | None = None  # where homing ends; left out, the firmware tells
    rest: tuple[Coordinate, Coordinate] = (0.0, 0.0)  # the X and Y where jobs start, park and end


class PenLift(Stored):
    """`up` and `down` are S values for `spindle` (M3; 0 is M5) and `servo` (M280), `z` mm, or `ebb` %."""

    lift: Literal["spindle", "servo", "z", "ebb"]
    up: float
    down: float
    up_seconds: Seconds = 0.0  # the wait after each pen move
    down_seconds: Seconds = 0.0
    lowering_seconds: Seconds = 0.0  # spread the way down over this long, so that the pen lands softly
    firmware_seconds: Seconds = 0.0  # that the firmware itself spends on each pen command; for timing
    servo: int = Field(0, ge=0, le=255)  # the P of M280
    brushless: bool = False  # which of its two kinds of servo an EBB has
    feed: Feed = 1000  # mm/min, of Z
    acceleration: Acceleration | None = None  # mm/s^2, of Z, where it differs from X and Y
    taught: bool = False  # Z counts from the paper's taught surface, since the pen could hit the table
    touch_off: bool = False  # Z counts from where the pen touches the paper as the origin is set

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.up == self.down:
            raise ValueError("up and down must differ")
        if self.lift != "z" and min(self.up, self.down) < 0:
            raise ValueError("up and down are a servo's settings, which cannot be negative")
        return self

    @property
    def largest(self) -> float:
        """The most that `up` and `down` can be. A `servo` takes degrees or, above 180, microseconds."""
        return {"z": 500, "servo": 3000, "spindle": 100_000, "ebb": 100}[self.lift]

    @property
    def driven(self) -> bool:
        """Whether a motor sets the height, and could force the pen into the table. A servo only drops it."""
        return self.lift == "z" and (self.taught or self.touch_off)

    @property
    def lowering_feed(self) -> float:
        """mm/min of a Z pen on its way down."""
        return min(self.feed, abs(self.up - self.down) * 60 / (self.lowering_seconds or 1e-9))

    @property
    def raised_by_reset(self) -> bool:
        """A reset turns the spindle output off, which is the same as S0."""
        return self.lift == "spindle" and self.up < self.down

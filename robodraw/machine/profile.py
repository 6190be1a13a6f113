"""Machines as data: a TOML file, checked key by key."""

import difflib
import math
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError, field_validator, model_validator

from robodraw.core import storage
from robodraw.core.drawing import MoveCosts
from robodraw.core.errors import RobodrawError
from robodraw.core.stored import Stored, explain
from robodraw.core.units import parse_paper
from robodraw.machine.ebb_servo import ebb_servo
from robodraw.machine.profile_tables import LOWERING_STEPS as LOWERING_STEPS
from robodraw.machine.profile_tables import Arm, Axes, Bed, LinkSettings
from robodraw.machine.profile_tables import Dialect as Dialect
from robodraw.machine.profile_tables import Motion as Motion
from robodraw.machine.profile_tables import PenLift as PenLift
from robodraw.machine.reach import HangingReach, Reach, Rectangle, RingSector

REFERENCE = "grbl-servo"
DEEPEST_PRESS = 10.0  # mm past the paper; the spring of a pen holder gives less
HIGHEST_LIFT = 100.0  # mm between a Z pen's two heights
LINE_BITS = 160  # a typical move of G-code on the wire
EBB_COMMAND_SECONDS = 0.004  # the shortest moves that its firmware takes with no gaps, from version 2.7


class Profile(Stored):
    format: Literal[1] = 1
    name: str  # the file's name without .toml
    file: str | None = None  # its resolved path, unless it is one of the named profiles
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
        if (pen.lift == "ebb") != self.host_plans:
            raise ValueError("pen.lift and link.dialect must both be ebb, or neither")
        if self.host_plans and self.arm:
            raise ValueError("an ebb machine needs a [bed] table")
        if self.host_plans and self.motion.homing and not pen.brushless:
            raise ValueError("motion.homing must be false, as this servo is on the pin of the home switch")
        if self.arm and any(self.axes.backlash):
            raise ValueError("axes.backlash must be left out for an arm, whose play is in its joints")
        if pen.lift == "z" and pen.touch_off and pen.taught:
            raise ValueError("pen.touch_off must be false with pen.taught, which also sets Z")
        return self

    @model_validator(mode="after")
    def _pen_can_be_meant(self) -> Self:
        pen, largest = self.pen, self.pen.largest
        for key, value in (("up", pen.up), ("down", pen.down)):
            if abs(value) > largest:
                raise ValueError(f"pen.{key} is {value:g}, but this lift goes no further than {largest}")
        press = pen.down if pen.up < pen.down else -pen.down
        if pen.driven and press > DEEPEST_PRESS:
            raise ValueError(
                f"pen.down is {pen.down:g}, which would press the pen {press:g} mm into the paper"
            )
        if pen.lift == "z" and abs(pen.up - pen.down) > HIGHEST_LIFT:
            raise ValueError(f"pen.up and pen.down are more than {HIGHEST_LIFT:g} mm apart")
        return self

    @property
    def host_plans(self) -> bool:
        """Whether robodraw plans the speeds, as the firmware only runs timed moves."""
        return self.link.dialect == "ebb"

    @property
    def runs_marlin(self) -> bool:
        return self.link.dialect in ("marlin", "dexarm")

    @property
    def limits_each_axis(self) -> bool:
        """Whether `travel_feed` and `acceleration` hold for each axis, and not along the pen's path."""
        return not (self.host_plans or self.runs_marlin)

    @property
    def confirms_by_stopping(self) -> bool:
        """Whether the firmware cannot tell where a moving pen is, so that only a stop proves ink drawn."""
        return self.link.dialect in ("dexarm", "mirobot") or bool(self.bed and self.bed.belts)

    @property
    def command_seconds(self) -> float:
        """The least time that one move takes, however short it is."""
        usual = EBB_COMMAND_SECONDS if self.host_plans else LINE_BITS / self.link.baud
        return self.link.command_seconds or usual

    @property
    def reach(self) -> Reach:
        if self.arm:
            return RingSector(self.arm.inner_radius, self.arm.outer_radius, math.radians(self.arm.swing))
        assert self.bed
        left, bottom = self.bed.corner_of(self.bed.width, self.bed.height)
        low, high = (left, bottom), (left + self.bed.width, bottom + self.bed.height)
        if belts := self.bed.belts:
            return HangingReach(low, high, ((belts.left, belts.top), (belts.right, belts.top)), belts.length)
        return Rectangle(low, high)

    @property
    def pen_seconds(self) -> tuple[float, float]:
        """How long the pen takes to go up, and to go down, waits included."""
        pen = self.pen
        if pen.lift == "ebb":
            return ebb_servo(pen).seconds(pen)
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
    keys = _read(path, ())
    if "file" in keys:
        raise _mistake(path, "file is not a known key")
    namesake = profile_files().get(path.stem)
    file = None if namesake and namesake.resolve() == path.resolve() else str(path.resolve())
    try:
        return Profile.model_validate({**keys, "name": path.stem, "file": file})
    except ValidationError as error:
        raise _mistake(path, explain(error)) from error


def _mistake(path: Path, words: str) -> RobodrawError:
    return RobodrawError(f"In the profile {path}, {words}; correct it and run again.")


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
    if key := _inherited_in_other_units(merged.get("pen"), own.get("pen")):
        raise _mistake(path, f"pen.lift is changed, so pen.{key} must be given too")
    for key, value in own.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged


def _inherited_in_other_units(parent: object, own: object) -> str | None:
    """The key of a pen value that would turn from a servo's setting into a height, or the reverse."""
    if not (isinstance(parent, dict) and isinstance(own, dict)):
        return None
    was_z, is_z = parent.get("lift") == "z", own.get("lift", parent.get("lift")) == "z"
    # A small height may pass for a servo's lowest setting, beside a new value for the other end.
    if was_z == is_z or (was_z and own.keys() & {"up", "down"}):
        return None
    return next((key for key in ("down", "up") if key not in own and parent.get(key)), None)

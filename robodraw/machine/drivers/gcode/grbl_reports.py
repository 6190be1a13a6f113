"""Reading what GRBL and its relatives say: status reports, settings, errors and alarms."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.profile import Profile

ALARMS = {
    1: "a limit switch was hit",
    2: "a move would leave the soft limits",
    3: "it was reset while it moved",
    4: "the probe was in the wrong state",
    5: "the probe never touched",
    6: "homing was cut short by a reset",
    7: "homing was cut short by the door",
    8: "a homing switch did not release",
    9: "a homing switch was not found",
    10: "the second switch of an axis was not found",
}

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_STATE = re.compile(r"<([A-Za-z]*)(:\d)?")
_TRIPLE = re.compile(rf"(MPos|WPos|WCO|RxRyRz\)):{_NUMBER},{_NUMBER}(?:,{_NUMBER})?")
_SETTING = re.compile(rf"\$(\d+)={_NUMBER}")


class Status(NamedTuple):
    state: str
    braking: bool | None = None  # in a hold, where the firmware tells
    machine: Vector | None = None
    work: Vector | None = None
    offset: Vector | None = None

    def position(self, offset: Vector | None) -> Vector:
        """In work coordinates, given the last offset that was reported."""
        return self.work or shifted(self.machine, offset, -1)


def shifted(point: Vector | None, offset: Vector | None, sign: int) -> Vector:
    (x, y, z), (dx, dy, dz) = point or (0.0, 0.0, 0.0), offset or (0.0, 0.0, 0.0)
    return x + sign * dx, y + sign * dy, z + sign * dz


def read_status(reply: str, inches: bool = False) -> Status:
    unit = 25.4 if inches else 1.0
    fields = {
        name: (float(x) * unit, float(y) * unit, float(z or 0) * unit)
        for name, x, y, z in _TRIPLE.findall(reply)
    }
    machine, work = fields.get("MPos"), fields.get("WPos") or fields.get("RxRyRz)")
    offset = shifted(machine, work, -1) if machine and work else fields.get("WCO")  # GRBL 0.9 gives both
    state = _STATE.match(reply)
    assert state
    braking = state[2] == ":1" if state[1] == "Hold" and state[2] else None
    return Status(state[1], braking, machine, work, offset)


def read_settings(lines: Iterable[str]) -> dict[int, float]:
    return {int(match[1]): float(match[2]) for match in map(_SETTING.match, lines) if match}


def explain(reply: str, meanings: dict[int, str]) -> str:
    """GRBL 1.1 gives a number, and 0.9 gives words."""
    detail = reply.partition(":")[2].strip()
    if not detail.isdigit():
        return detail.lower()
    return f"{meanings.get(int(detail), 'its manual gives the meaning')} ({reply})"


def z_limits(settings: dict[int, float], build: str) -> tuple[float, float]:
    """The machine Z that the soft limits allow. `build` is the answer to `$I`."""
    if not settings.get(20) or 132 not in settings:
        return -math.inf, math.inf
    zero_at_switch = re.search(r"\[OPT:[^,\]]*Z", build)
    homes_downward = int(settings.get(23, 0)) & 4
    return (0.0, settings[132]) if zero_at_switch and homes_downward else (-settings[132], 0.0)


def refined(profile: Profile, settings: dict[int, float]) -> Profile:
    """The profile with the firmware's own limits. Owners seldom set the travel, unless for soft limits."""

    def lowest(*numbers: int) -> float | None:
        return min((settings[number] for number in numbers if settings.get(number, 0) > 0), default=None)

    motion, pen = profile.motion, profile.pen
    profile = profile.changed(
        motion={
            "travel_feed": lowest(110, 111) or motion.travel_feed,
            "acceleration": lowest(120, 121) or motion.acceleration,
            "steps_per_mm": lowest(100, 101) or motion.steps_per_mm,
            "junction_deviation": lowest(11) or motion.junction_deviation,
        },
        pen={"feed": min(pen.feed, lowest(112) or pen.feed), "acceleration": lowest(122) or pen.acceleration},
    )
    if not (profile.bed and settings.get(20)):
        return profile
    pull_off = settings.get(27, 0.0)
    travel = [(settings.get(130 + axis, 1e9) - pull_off) / profile.axes.scale[axis] for axis in (0, 1)]
    width, height = travel if profile.axes.x in ("right", "left") else travel[::-1]
    return profile.changed(
        bed={"width": min(profile.bed.width, width), "height": min(profile.bed.height, height)}
    )

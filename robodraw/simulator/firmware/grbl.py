"""GRBL 1.1h, as its transcripts and its source show it."""

import math
import re
from typing import Any, ClassVar

import numpy as np

from robodraw.core.drawing import transform
from robodraw.machine.drivers.gcode.parser import GcodeError, Modes, Vector, clean, parse
from robodraw.machine.profile import Profile
from robodraw.simulator.firmware.board import SimulatedMachine, Task
from robodraw.simulator.firmware.motion import NEVER

G_CODES = {0, 1, 2, 3, 4, 10, 17, 20, 21, 28, 30, 40, 49, 53, 54, 61, 80, 90, 91, 91.1, 92, 92.1, 94}
M_CODES = {0, 1, 2, 3, 4, 5, 8, 9, 30}
LETTERS = set("FIJKLNPRSTXYZ")
Z_SWITCH = 20.0  # mm above the paper, for a pen that a motor drives
SLIP = (0.75, -0.5)  # mm that the motors lose in a stop without braking


class SimulatedGrbl(SimulatedMachine):
    banner: ClassVar[tuple[str, ...]] = ("", "Grbl 1.1h ['$' for help]")
    build: ClassVar[tuple[str, ...]] = ("[VER:1.1h.20190830:]", "[OPT:V,15,128]")
    line_characters: ClassVar[int] = 79
    reset_byte: ClassVar[str] = "\x18"
    letters: ClassVar[set[str]] = LETTERS
    m_codes: ClassVar[set[int]] = M_CODES
    _packets = re.compile(r"[?!~%\x18\x80-\xff]|[^?!~%\x18\x80-\xff\r\n]*[\r\n]|[^?!~%\x18\x80-\xff\r\n]+")

    def __init__(self, profile: Profile, **options: Any) -> None:
        motion, pen = profile.motion, profile.pen
        corners = transform(profile.reach.outline(), profile.axes.from_bed)
        low, high = corners.min(axis=0), corners.max(axis=0)
        self._toward_low = np.array(motion.home or motion.rest) <= (low + high) / 2
        self._switches = motion.home or np.where(self._toward_low, low, high).tolist()
        self.settings: dict[int, float] = {
            1: 25,
            10: 1,
            11: motion.junction_deviation,
            12: 0.002,
            13: 0,
            20: 0,
            21: 0,
            22: int(motion.homing),
            23: int(self._toward_low @ (1, 2)),
            27: 1.0,
            30: 1000,
            31: 0,
            32: 0,
            **dict.fromkeys((100, 101, 102), float(motion.steps_per_mm)),
            110: motion.travel_feed,
            111: motion.travel_feed,
            112: pen.feed,
            120: motion.acceleration,
            121: motion.acceleration,
            122: pen.acceleration or motion.acceleration,
            130: high[0] - low[0] + 1,
            131: high[1] - low[1] + 1,
            132: 200.0,
        }
        self.state = "Idle"  # or Alarm, Home, or Mute from a limit alarm until the reset
        self._power, self._spindle, self._reports = 0.0, False, 0
        self._busy = False  # with a line that it has yet to answer
        super().__init__(profile, **options)

    def _leave_servo_down(self) -> None:
        super()._leave_servo_down()
        self._power, self._spindle = self.profile.pen.down, True

    def _lose_power(self) -> None:
        super()._lose_power()
        self._drive(False)
        self._busy, self.state = False, "Alarm" if self.settings[22] else "Idle"

    def _boot(self) -> Task:
        self._reports, self._power = 0, 0.0
        self.say(*self.banner)
        if self.state == "Alarm":
            self._message("'$H'|'$X' to unlock")
        yield from ()

    def _receive(self, packet: str) -> None:
        if len(packet) > 1 or not (packet in "?!~" or packet == self.reset_byte or packet >= "\x80"):
            super()._receive(packet.replace("\x18", ""))
        elif packet == self.reset_byte:
            if self.state != "Mute" or self._wake == NEVER:  # it has yet to ask for the reset
                self._task = self._soft_reset()
        elif self.state in ("Idle", "Alarm") and packet == "?":
            self.say(self._status())
        elif self.state == "Idle" and packet == "!":
            self.planner.hold(self.now)
        elif self.planner.held and packet == "~":
            self.planner.release(self.now)

    def _soft_reset(self) -> Task:
        moving, blocked = self.planner.due != NEVER, self._busy
        if moving:
            self._alarm(3)
        self._stop_dead()
        self._came_to_rest()
        self._drive(False)
        if blocked:
            self.say("ok")  # although the line never ran
        self._busy, self.state = False, "Idle" if self.state == "Idle" else "Alarm"
        self.modes = Modes(self.planner.target, self._offset_after_reset())
        yield from self._sleep(0.5 if moving else 0.03)
        self._received = ""
        yield from self._boot()
        yield from self._serve()

    def _offset_after_reset(self) -> Vector:
        return 0.0, 0.0, 0.0

    def _trip(self) -> None:
        self._task = self._critical(1)

    def _critical(self, alarm: int) -> Task:
        self._alarm(alarm)
        self.state = "Mute"
        yield from self._sleep(0.5)
        self._message("Reset to continue")
        while True:
            yield

    def _alarm(self, number: int) -> None:
        slips = self.planner.due != NEVER and number != 2
        self._stop_dead()
        self._drive(False)
        if slips:
            x, y, z = self.planner.target
            self._believe((x + SLIP[0], y + SLIP[1], z))
        self.state = "Alarm"
        self.say(self._alarm_text(number))

    def _execute(self, line: str) -> Task:
        self._busy = True
        while self.planner.held:
            yield
        text = clean(line)
        try:
            if len(text) > self.line_characters:
                raise GcodeError(11)
            if text.startswith("$"):
                yield from self._system(text[1:])
            elif text:
                yield from self._gcode(text)
            self.say("ok")
        except GcodeError as error:
            self.say(self._error_text(error.code))
        self._busy = False

    def _gcode(self, text: str) -> Task:
        if self.state == "Alarm":
            raise GcodeError(9)
        block = g, m, words = parse(text)
        if m and not self.m_codes.issuperset(m):
            raise GcodeError(23 if max(m) > 255 else 20)
        if not (G_CODES.issuperset(g) and self.letters.issuperset(words)) or self._refuses():
            raise GcodeError(20)
        if 4 in g and "P" not in words:
            raise GcodeError(28)
        offset = self.modes.offset
        path = self.modes.follow(block)
        if m or "S" in words:
            spindle = bool({3, 4} & {*m}) or (self._spindle and not {2, 5, 30} & {*m})
            if (spindle, words.get("S", self._power)) != (self._spindle, self._power):
                yield from self._synchronise()
                self._power = words.get("S", self._power)
                self._drive(spindle)
        if 4 in g:
            yield from self._dwell(words["P"])
        if self.modes.offset != offset:
            self._reports = 0
        if path and self.settings[20] and not self._within_soft_limits(path[-1]):
            yield from self._critical(2)
        yield from self._move(path, self.modes.feed / 60 if self.modes.motion else math.inf)
        if 0 in m:
            yield from self._synchronise()
            self.planner.hold(self.now)

    def _within_soft_limits(self, point: Vector) -> bool:
        return all(-self.settings[130 + axis] <= round(at, 6) <= 0 for axis, at in enumerate(point))

    def _dwell(self, seconds: float) -> Task:
        yield from self._synchronise()
        yield from self._sleep(seconds)

    def _system(self, command: str) -> Task:
        if command not in ("X", "G") and self.planner.blocks:
            raise GcodeError(8)
        if command == "$":
            self.say(*(self._setting_text(number, value) for number, value in self.settings.items()))
        elif command == "I":
            self.say(*self.build)
        elif command == "X":
            if self.state == "Alarm":
                self._message("Caution: Unlocked")
            self.state = "Idle"
        elif command == "H":
            yield from self._home()
        elif (setting := re.fullmatch(r"(\d+)=([\d.]+)", command)) and int(setting[1]) in self.settings:
            self.settings[int(setting[1])] = type(self.settings[int(setting[1])])(float(setting[2]))
        else:
            raise GcodeError(3 if command[:1].isdigit() or "$" in command else 2)

    def _home(self) -> Task:
        if not self.settings[22]:
            raise GcodeError(5)
        self.state = "Home"
        x, y = np.where(self._toward_low, (1 - self.settings[130], 1 - self.settings[131]), -1.0).tolist()
        height, z = self._z_home()
        yield from self._seek(self._switches[0], self._switches[1], height, (x, y, z))
        self.state = "Idle"

    def _z_home(self) -> tuple[float, float]:
        """The true height at which homing leaves the pen, and what the firmware calls that."""
        pen, z = self.profile.pen, -self.settings[27]
        if pen.lift != "z" or pen.up < pen.down or not self.profile.motion.homes_z:
            return self.body.z, self.planner.target[2]
        return (Z_SWITCH if pen.driven else max(pen.up, z)), z

    def _drive(self, spindle: bool) -> None:
        self._spindle = spindle
        self.body.set_servo(self._power if spindle else 0.0, self.now)

    def _came_to_rest(self) -> None:
        self.motors_powered &= self.settings[1] == 255

    def _state_text(self) -> str:
        if self.planner.held:
            return "Hold:0" if self.planner.due == NEVER else "Hold:1"
        return "Run" if self.planner.blocks else self.state

    def _status(self) -> str:
        planner, mask = self.planner, int(self.settings[10])
        position = planner.on_steps(planner.position(self.now))
        report = f"<{self._state_text()}|" + (
            f"MPos:{self._triple(position)}" if mask & 1 else f"WPos:{self._work_triple(position)}"
        )
        if mask & 2:
            report += f"|Bf:{planner.size - len(planner.blocks)},{self.buffer_bytes - len(self._received)}"
        report += f"|FS:{planner.travelled(self.now)[1] * 60:.0f},{self._power * self._spindle:.0f}"
        extra = (f"|WCO:{self._triple(self.modes.offset)}", "|Ov:100,100,100", "")[min(self._reports % 10, 2)]
        self._reports += 1
        return report + extra + ">"

    def _triple(self, point: Vector) -> str:
        unit, digits = (25.4, 4) if self.settings[13] else (1.0, 3)
        return ",".join([f"{value / unit:.{digits}f}" for value in point])

    def _work_triple(self, point: Vector) -> str:
        (x, y, z), (dx, dy, dz) = point, self.modes.offset
        return self._triple((x - dx, y - dy, z - dz))

    def _message(self, text: str) -> None:
        self.say(f"[MSG:{text}]")

    def _setting_text(self, number: int, value: float) -> str:
        return f"${number}={value}" if isinstance(value, int) else f"${number}={value:.3f}"

    def _error_text(self, code: int) -> str:
        return f"error:{code}"

    def _alarm_text(self, number: int) -> str:
        return f"ALARM:{number}"

"""Where GRBL's relatives answer differently."""

from typing import Any, ClassVar

from robodraw.machine.drivers.gcode.parser import GcodeError, Vector, parse
from robodraw.machine.profile import Profile
from robodraw.simulator.firmware.board import Task
from robodraw.simulator.firmware.grbl import Z_SWITCH, SimulatedGrbl

_ERRORS_09 = {
    1: "Expected command letter",
    2: "Bad number format",
    3: "Invalid statement",
    5: "Setting disabled",
    8: "Not idle",
    9: "Alarm lock",
    11: "Line overflow",
    20: "Unsupported command",
    22: "Undefined feed rate",
}
_ALARMS_09 = {1: "Hard limit", 2: "Soft limit", 3: "Abort during cycle"}


class SimulatedGrbl09(SimulatedGrbl):
    banner: ClassVar[tuple[str, ...]] = ("", "Grbl 0.9i ['$' for help]")
    build = ("[0.9i.20150620:]",)
    buffer_bytes = 127

    def _status(self) -> str:
        position, state = self.planner.position(self.now), self._state_text().partition(":")[0]
        return f"<{state},MPos:{self._triple(position)},WPos:{self._work_triple(position)}>"

    def _message(self, text: str) -> None:
        self.say(f"[{text}]")

    def _setting_text(self, number: int, value: float) -> str:
        return f"{super()._setting_text(number, value)} (setting {number})"

    def _error_text(self, code: int) -> str:
        return f"error: {_ERRORS_09.get(code, f'Invalid gcode ID:{code}')}"

    def _alarm_text(self, number: int) -> str:
        return f"ALARM: {_ALARMS_09[number]}"


class SimulatedGrblHal(SimulatedGrbl):
    banner = ("", "GrblHAL 1.1f ['$' or '$HELP' for help]")
    build = ("[VER:1.1f.20260817:]", "[OPT:VNML+,100,1024,3,0]", "[FIRMWARE:grblHAL]")
    buffer_bytes = 1023
    line_characters = 255
    resets_on_open = False
    _stuck = 0  # the error with which it answers all G-code, until a blank line, a $ command or a reset
    _after_return = False

    def _boot(self) -> Task:
        self._stuck = 0
        return super()._boot()

    def _receive(self, packet: str) -> None:
        if not (packet == "\n" and self._after_return):  # CR LF is one ending
            super()._receive(packet)
        self._after_return = packet.endswith("\r")

    def _execute(self, line: str) -> Task:
        if line.strip()[:1] in ("", "$"):
            self._stuck = 0
        return super()._execute(line)

    def _gcode(self, text: str) -> Task:
        if self._stuck:
            raise GcodeError(self._stuck)
        try:
            yield from super()._gcode(text)
        except GcodeError as error:
            self._stuck = error.code
            raise

    def _offset_after_reset(self) -> Vector:
        return self.modes.offset


class SimulatedFluidNc(SimulatedGrbl):
    banner = ("", "Grbl 3.9 [FluidNC v3.9.1 (wifi) '$' for help]")
    build = ("[VER:3.9 FluidNC v3.9.1:]", "[OPT:PHS]")
    buffer_bytes = 256
    line_characters = 127

    def __init__(self, profile: Profile, **options: Any) -> None:
        pen = profile.pen
        self._low, self._high = sorted((pen.up, pen.down))
        self._has_servo = pen.lift == "z" and not pen.driven
        self.configuration = {"stepping/idle_ms": "250"}
        super().__init__(profile, **options)
        del self.settings[1], self.settings[27]
        if self._has_servo:
            self.settings[132], self.body.z_range = self._high - self._low, (self._low, self._high)
            self.configuration["axes/z/homing/mpos_mm"] = f"{self._high:.3f}"
            self.configuration["axes/z/motor0/rc_servo/min_pulse_us"] = "1000"

    def _boot(self) -> Task:
        if self.state == "Alarm":
            self.say("ALARM:14")
        return super()._boot()

    def _dwell(self, seconds: float) -> Task:
        if seconds:  # G4 P0 waits for nothing
            yield from super()._dwell(seconds)

    def _system(self, command: str) -> Task:
        path, _, value = command.lower().removeprefix("/").partition("=")
        if not command.startswith("/"):
            yield from super()._system(command)
        elif path not in self.configuration:
            raise GcodeError(3)
        elif value:
            self.configuration[path] = value
        else:
            self.say(f"$/{path}={self.configuration[path]}")

    def _z_home(self) -> tuple[float, float]:
        return (self._high, self._high) if self._has_servo else (Z_SWITCH, 0.0)

    def _within_soft_limits(self, point: Vector) -> bool:
        return super()._within_soft_limits((point[0], point[1], 0.0))  # Z has a setting of its own

    def _came_to_rest(self) -> None:
        self.motors_powered &= self.configuration["stepping/idle_ms"] == "255"

    def _sleep_through_boot(self) -> Task:
        """It is deaf for many seconds, while it talks about its configuration and its network."""
        for second in range(9):
            self._message(f"INFO: Starting, step {second}")
            yield from self._sleep(1.0)


class SimulatedDrawCore(SimulatedGrbl):
    banner = ("", "Grbl 1.1h DrawCore V2.09 ['$' for help]")

    def _execute(self, line: str) -> Task:
        if line == "V":
            self.say("DrawCore V2.09")
        elif line == "$B":
            self.say(str(int(self._button)), "ok")
            self._button = False
        else:
            yield from super()._execute(line)

    def _gcode(self, text: str) -> Task:
        if {2, 3} & {*parse(text).g}:
            raise GcodeError(20)
        return super()._gcode(text)

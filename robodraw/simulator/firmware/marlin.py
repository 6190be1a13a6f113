"""Marlin 2.1 with its stock options, and the Ender-3's and the DexArm's variants."""

import re
from functools import reduce
from operator import xor

from robodraw.machine.drivers.gcode.parser import Block, GcodeError, Modes, Vector, clean, parse
from robodraw.simulator.firmware.board import SimulatedMachine, Task
from robodraw.simulator.firmware.motion import NEVER, MarlinPlanner

BUSY_SECONDS = 2.0
_QUIET_COMMANDS = {"M17", "M84", "M110"}


class SimulatedMarlin(SimulatedMachine):
    newline = "\n"
    name = "Marlin 2.1.2.1"
    _last_number = 0

    def _lose_power(self) -> None:
        super()._lose_power()
        self._last_number, self._halted = 0, False
        self.modes.feed = 1500
        self._clamps = self.name.startswith("Marlin 1")  # even unhomed axes, at where they stood on starting

    def _boot(self) -> Task:
        self.say("start", self.name, *self._settings())
        yield from ()

    def _trip(self) -> None:
        self._task = self._halt()

    def _halt(self) -> Task:
        self._stop_dead()
        self._halted, self.motors_powered = True, False
        self.say("Error:Printer halted. kill() called!")
        while True:
            yield

    def _execute(self, line: str) -> Task:
        command = line.partition(";")[0].strip()
        if command.startswith("N"):
            if fault := self._check(command):
                yield from self._sleep(0.003)  # lines that arrive while it complains are lost too
                self._received = ""
                self.say(
                    f"Error:{fault}, Last Line: {self._last_number}", f"Resend: {self._last_number + 1}", "ok"
                )
                return
            command = self._accept(command)
        command = command.partition("*")[0].strip()
        if not command:
            return
        due = self.now + BUSY_SECONDS
        for _ in self._command(command):
            if self._halted:
                self._wake = due = NEVER
            if self.now >= due:
                self.say("echo:busy: processing")
                due = self.now + BUSY_SECONDS
            self._wake = min(self._wake, due)
            yield
        self._wake = NEVER
        self.say("ok")

    def _check(self, line: str) -> str | None:
        number, (text, star, checksum) = _leading_number(line[1:]), line.rpartition("*")
        if "M110" not in line and number != self._last_number + 1:
            repeat = self._last_number - 1 <= number <= self._last_number
            return None if repeat else "Line Number is not Last Line Number+1"
        if not star:
            return "No Checksum with line number"
        return (
            None if _leading_number(checksum) == reduce(xor, text.encode("latin-1")) else "checksum mismatch"
        )

    def _accept(self, line: str) -> str:
        """The command in a numbered line, or nothing for a repeat, which gets no answer at all."""
        number = _leading_number(line[1:])
        if "M110" not in line and number <= self._last_number:
            return ""
        self._last_number = number
        return line.lstrip("N0123456789 ")

    def _command(self, command: str) -> Task:
        code = re.match(r"[GM]\d+", command)
        try:
            if not code or (code[0] != "G92" and self._refuses()):  # a refused G92 E0 spoils nothing
                raise GcodeError(20)
            if code[0] == "G28":
                yield from self._home(command)
            else:
                yield from self._obey(code[0], parse(clean(command)))
        except GcodeError:
            self.say(f'echo:Unknown command: "{command}"')

    def _obey(self, code: str, block: Block) -> Task:
        words = block.words
        if code in ("G0", "G1", "G2", "G3", "G21", "G90", "G91", "G92"):
            yield from self._move(self._allowed(self.modes.follow(block)), self.modes.feed / 60)
            if code == "G92":
                self.say(*self._position(self.planner.position(self.now)))
        elif code == "M204" and isinstance(self.planner, MarlinPlanner):
            self.planner.path_acceleration = words.get("P", self.planner.path_acceleration)
        elif code == "M211":
            self._clamps = bool(words.get("S", self._clamps))
        elif code in ("G4", "M400"):
            yield from self._synchronise()
            yield from self._sleep(words.get("S", words.get("P", 0) / 1000))
        elif code == "M280":
            if words.get("P") != self.profile.pen.servo:
                self.say(f"Error:Servo {words.get('P', 0):g} out of range")
            else:
                self.body.set_servo(words["S"], self.now)
                yield from self._sleep(self.profile.pen.firmware_seconds)
        elif code == "M114":
            self.say(*self._position())
        elif code == "M115":
            self.say(
                f"FIRMWARE_NAME:{self.name} PROTOCOL_VERSION:1.0", "Cap:EMERGENCY_PARSER:0", "Cap:ARCS:1"
            )
        elif code == "M503":
            self.say(*self._settings())
        elif code == "M112":
            yield from self._halt()
        elif code not in _QUIET_COMMANDS:
            raise GcodeError(20)
        self.motors_powered |= code == "M17"

    def _allowed(self, path: list[Vector]) -> list[Vector]:
        """What is left of a move once it has been clamped or dropped, of which Marlin says nothing."""
        if path and self._out_of_reach(path[-1]):
            self.modes.position = self.planner.target
            return []
        if path and self._clamps:
            path = [(max(x, 0.0), max(y, 0.0), max(z, 0.0)) for x, y, z in path]
            self.modes.position = path[-1]
        return path

    def _home(self, command: str) -> Task:
        x, y = self.profile.motion.home or self.profile.motion.rest
        # With no axis named it homes Z too, and the pen meets the bed before the switch closes.
        z = self.body.z if re.search("[XY]", command) else self.body.paper_height(x, y) - 10
        yield from self._seek(x, y, z, (x, y, self.planner.target[2]))
        self.modes.offset = 0.0, 0.0, self.modes.offset[2]
        self.say(*self._position())

    def _position(self, counted: Vector | None = None) -> list[str]:
        """Of the end of the queued motion. So are the counts, but for those that follow G92."""
        x, y, z = (at - offset for at, offset in zip(self.modes.position, self.modes.offset, strict=True))
        steps = [round(at * self.planner.steps_per_mm) for at in counted or self.planner.target]
        return [f"X:{x:.2f} Y:{y:.2f} Z:{z:.2f} Count X:{steps[0]} Y:{steps[1]} Z:{steps[2]}"]

    def _settings(self) -> list[str]:
        speeds, rates, steps = self.planner.top_speeds, self.planner.accelerations, self.planner.steps_per_mm
        return [
            f"echo:  M92 X{steps:.2f} Y{steps:.2f} Z{steps:.2f}",
            "echo:  M203 X{:.2f} Y{:.2f} Z{:.2f}".format(*speeds),
            "echo:  M201 X{:.2f} Y{:.2f} Z{:.2f}".format(*rates),
            f"echo:  M205 B20000.00 S0.00 T0.00 J{self.planner.junction_deviation:.2f}",
        ]


class SimulatedEnder3(SimulatedMarlin):
    """Creality's own firmware."""

    name = "Marlin 1.1.6"


class SimulatedDexArm(SimulatedMarlin):
    name = "Marlin 2.0.5.4"
    resets_on_open = False
    _awake = False

    def _lose_power(self) -> None:
        super()._lose_power()
        self._awake = False

    def _obey(self, code: str, block: Block) -> Task:
        if code == "M1112":
            # Z0 is well above any table, but the simulated paper may lie there.
            z = max(0.0, self.body.paper_height(0, 300) + self.profile.pen.up)
            yield from self._seek(0.0, 300.0, z, (0.0, 300.0, z))
            self._awake = True
        elif code == "M888":
            self.say("The current module is PEN")
        elif code in ("G0", "G1", "G2", "G3") and not self._awake:
            self.say("Send M1112 or click HOME to initialize DexArm first before any motion.")
        elif code in ("G0", "G1") and self._out_of_reach(self._target(block)):
            self.say("XY beyond limit.....")
        else:
            self._awake &= code != "M84"
            yield from super()._obey(code, block)

    def _target(self, block: Block) -> Vector:
        trial = Modes(self.modes.position, self.modes.offset, relative=self.modes.relative, feed=1)
        trial.follow(block)
        return trial.position

    def _position(self, counted: Vector | None = None) -> list[str]:
        return [*super()._position(), "DEXARM Theta A:0.00 Theta B:0.00 Theta C:0.00"]


def _leading_number(text: str) -> int:
    digits = re.match(r"\d+", text)
    return int(digits[0]) if digits else 0

"""The uArm Swift Pro and the WLKATA Mirobot. No joints are modelled: the pen moves in straight lines."""

import re

from robodraw.machine.drivers.gcode.parser import GcodeError, clean, parse
from robodraw.simulator.firmware.board import SimulatedMachine, Task
from robodraw.simulator.firmware.grbl import LETTERS, M_CODES
from robodraw.simulator.firmware.grbl_relatives import SimulatedGrbl09

ZERO_POSE = (202.0, 0.0, 181.0)  # the Mirobot's


class SimulatedUArm(SimulatedMachine):
    newline = "\n"
    _packets = re.compile(r"\?|[^?\r\n]*[\r\n]|[^?\r\n]+")
    _mode = 0
    _supplied = True

    def _lose_power(self) -> None:
        super()._lose_power()
        self._believe((self.body.x, self.body.y, self.body.z))  # its encoders are absolute

    def _boot(self) -> Task:
        self._supplied = self.motors_powered = True
        self.say("device name : SwiftPro", "soft ver : V4.10.0", f"work mode : {self._mode}", "@1")
        yield from ()

    def _trip(self) -> None:
        self._supplied = self.motors_powered = False
        self.say("@5 V0")
        self._stop_dead()
        self._believe(self.planner.target)

    def _receive(self, packet: str) -> None:
        if packet == "?":
            self.say(
                f"<{'Run' if self.planner.blocks else 'Idle'},MPos:0.000,0.000,0.000,WPos:0.000,0.000,0.000>"
            )
        else:
            super()._receive(packet)

    def _execute(self, line: str) -> Task:
        text = clean(line)
        request = re.fullmatch(r"(?:#(\d+))?([GMPS].*)", text)
        if text.startswith("$"):
            self.say("ok")
        elif request:
            try:
                answer = self._answer(request[2])
            except GcodeError:
                answer = ""  # it has no code for most of the parser's errors
            if request[2].startswith("G2004P"):
                yield from self._sleep(float(request[2][6:]) / 1000)
            yield from self._synchronise()
            self.say((f"${request[1]} {answer}" if request[1] else answer).strip())

    def _answer(self, command: str) -> str:
        block = parse(command)
        x, y, z = self.planner.target
        queries = {"P2201": "SwiftPro", "P2203": "V4.10.0", "P2400": f"V{self._mode}"}
        if answer := (queries | {"P2220": f"X{x:.4f} Y{y:.4f} Z{z:.4f}"}).get(command):
            return f"ok {answer}"
        if block.m == [2400]:
            self._mode = int(block.words["S"])
        elif block.m == [17]:
            self._supplied = self.motors_powered = True
        elif block.g in ([0], [1], [90], [91]):
            for point in self.modes.follow(block):  # a refused target still fills the next one's gaps
                if not self._supplied or self._out_of_reach(point) or self._refuses():
                    return "E22" if self._supplied else "E24"
                self.planner.add(point, self.modes.feed / self.profile.link.feed_scale / 60, self.now)
        elif block.g != [2004]:
            return "" if block.g == [4] else "E20"
        return "ok"


class SimulatedMirobot(SimulatedGrbl09):
    banner = (
        "",
        "Grbl 0.9j ['$' for help]",
        "Wlkata Robot 20191228_2 based on Grbl 0.9j",
        "Initialized Cartesian coordinates and rotation: ",
    )
    build = ("[0.9j.20160303:]",)
    reset_byte = "%"
    letters = LETTERS | set("ABC")
    m_codes = M_CODES | {20, 21, 50}
    _homed = False

    def _lose_power(self) -> None:
        super()._lose_power()
        self._believe(ZERO_POSE)
        self._homed, self.state = False, "Idle"

    def _home(self) -> Task:
        self.state = "Home"
        yield from self._seek(*ZERO_POSE, ZERO_POSE)
        self._homed, self.state = True, "Idle"

    def _gcode(self, text: str) -> Task:
        words = parse(text).words
        self._homed |= text == "M50"
        x, y, z = (words.get(axis, at) for axis, at in zip("XYZ", self.modes.position, strict=True))
        refused = self._refuses()
        if words.keys() & set("XYZ") and not self._homed:
            self.say("", "Locked status of each axis!")
        elif words.keys() & set("XYZ") and (refused or self._out_of_reach((x, y, z))):
            self._write("\r\nGOAL OUT OF WORKSPACE!")  # its `ok` sticks to this line
        else:
            yield from super()._gcode(text)
            self._refuse_next |= refused

    def _came_to_rest(self) -> None:
        pass

    def _status(self) -> str:
        state, pose = self._state_text().partition(":")[0], self._triple(self.planner.position(self.now))
        return (
            f"<{state},Angle(ABCDXYZ):{'0.000,' * 7}Cartesian coordinate(XYZ RxRyRz):{pose},"
            "0.000,0.000,0.000,Pump PWM:0,Valve PWM:0,Motion_MODE:1>"
        )

"""The simulated hardware and owner of a Rig. Jobs cannot tell them from real ones."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from robodraw.core.pens import Pen
from robodraw.jobs import questions
from robodraw.jobs.events import Caution, DrawingBegan, Event, SheetChanged
from robodraw.jobs.operator import Operator
from robodraw.jobs.questions import Answer, Jog, Question
from robodraw.jobs.rig import Hardware
from robodraw.jobs.steering import upward
from robodraw.machine.drivers import Port
from robodraw.machine.drivers.ports import PortInfo
from robodraw.machine.profile_tables import LinkSettings
from robodraw.simulator.firmware import SimulatedMachine

if TYPE_CHECKING:
    from robodraw.simulator.camera import SimulatedCamera
    from robodraw.simulator.camera_person import SimulatedPerson
    from robodraw.vision.camera.sources import Camera

log = logging.getLogger(__name__)

PORT = "simulated"
CAMERA = "simulated"
FEEL = 0.02  # mm; how near the owner brings a pen to the paper


class SimulatedHardware(Hardware):
    def __init__(self, machine: SimulatedMachine, camera: "SimulatedCamera | None" = None) -> None:
        self.machine, self.camera = machine, camera

    def ports(self) -> list[PortInfo]:
        return [PortInfo(PORT, "The simulator", True)]

    @contextmanager
    def open_port(self, port: str, link: LinkSettings) -> Iterator[Port]:
        with self.machine.open() as opened:
            yield opened

    def open_camera(self, address: str, size: tuple[int, int] | None) -> "AbstractContextManager[Camera]":
        assert self.camera
        return nullcontext(self.camera)


class SimulatedOperator(Operator):
    """Stands by a simulated machine, does what its job asks, and notes what a preview needs."""

    yes, present = False, True

    def __init__(self, hardware: SimulatedHardware) -> None:
        self.hardware = hardware
        self.pen_changes: list[tuple[float, Pen]] = []  # from when on each was in the holder
        self.sheet_changes: list[float] = []
        self.person: SimulatedPerson | None = None  # their hands, as a camera sees them
        self.own_seconds = 0.0  # for which the machine moved at this person's hand
        self._steering_since: float | None = None
        self._last_height: float | None = None

    def answer(self, question: Question) -> Answer:
        machine, camera = self.hardware.machine, self.hardware.camera
        match question:
            case questions.PlacePen():
                if not question.default:
                    machine.place(*machine.profile.motion.rest)
                return question.default or "origin"
            case questions.TouchPaper():
                return self._lower_pen()
            case questions.ReplaceDryPen():
                return "park"  # a simulated pen skips by design, and another would do the same
            case questions.NewSheet() if camera:
                camera.new_sheet()
                return "done"
            case questions.Wait():
                return "done"
            case questions.ViewIsClear():
                return "yes" if camera and camera.hand() is None else "no"
            case _:
                return question.default or next(iter(question.choices))

    def tell(self, event: Event) -> None:
        machine, camera = self.hardware.machine, self.hardware.camera
        if self.person:
            self.person.tell(event)
        if isinstance(event, DrawingBegan):
            self.pen_changes.append((machine.now, event.pen))
            if camera:
                camera.pen_colour = event.pen.colour
        elif isinstance(event, SheetChanged):
            self.sheet_changes.append(machine.now)
        elif isinstance(event, Caution):
            log.warning("%s", event.text)

    def _lower_pen(self) -> Answer:
        machine, body = self.hardware.machine, self.hardware.machine.body
        self._steering_since = self._steering_since or machine.now
        height = (body.z - body.paper_height(body.x, body.y)) * upward(machine.profile)
        is_stuck, self._last_height = height == self._last_height, height
        if abs(height) > FEEL and not is_stuck:
            return Jog(up=-height)
        self.own_seconds += machine.now - self._steering_since
        self._steering_since = self._last_height = None
        return "no" if is_stuck else "done"

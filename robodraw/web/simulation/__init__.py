"""`serve --simulate`: the simulator's machine and camera, slowed to a speed that a person can watch."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import numpy as np

from robodraw.core.drawing import Points, transform
from robodraw.core.pens import Pen
from robodraw.jobs.rig import Hardware
from robodraw.machine.drivers import Port
from robodraw.machine.drivers.ports import PortInfo
from robodraw.machine.profile import Profile
from robodraw.machine.profile_tables import LinkSettings
from robodraw.machine.sheet import Sheet, save_taught_sheet
from robodraw.simulator.dry_run import as_taught, simulated_calibration
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.rig import SimulatedHardware
from robodraw.web.simulation.pacing import Pace, PacedPort
from robodraw.web.simulation.paper import InkOnlyPaper
from robodraw.web.state import Point, SimulatorView, StateBoard
from robodraw.web.strokes import encode_lines, from_top, machine_to_page, view_of

if TYPE_CHECKING:
    from robodraw.simulator.camera import SimulatedCamera
    from robodraw.simulator.camera_scene import Optics
    from robodraw.vision.camera.sources import Camera

HAND_SECONDS = 1.5  # for which a hand stays over the sheet after it last moved: a pause between two strokes
HAND_COLOUR = "#2b50c8"
HAND_PEN_WIDTH = 0.6  # mm
FRAME_SIZE = (1280, 720)  # px; enough for a 0.5 mm line on A4, at under half the work of full HD
INK_SCALE = 4.0  # px/mm of the sheet that it sees; such a frame shows about 3
SKIPPED_SHARE = 0.08  # of its line, by a pen that skips


class Simulation(Hardware):
    """The job's thread, the live view and the page's requests all act on it, under one lock."""

    def __init__(self, board: StateBoard, profile: Profile, sheet: Sheet, speed: float) -> None:
        self.pace, self.lock = Pace(speed), threading.RLock()
        self._board = board
        self._edition = 0
        self.build(profile, sheet)

    def build(self, profile: Profile, sheet: Sheet) -> None:
        """Put another machine on the desk. One that needs its paper taught has had that done."""
        with self.lock:
            self.sheet = self.usual_sheet = as_taught(sheet, profile)
            self.paper = InkOnlyPaper()
            self.machine = simulated_machine(profile, paper=self.paper, surface=self.sheet.surface)
            self._camera: SimulatedCamera | None = None
            self._hand: tuple[Point, float] | None = None  # in bed mm, and until when
            if self.sheet.surface:
                save_taught_sheet(profile, self.sheet)
            self.new_sheet()

    # As hardware

    def ports(self) -> list[PortInfo]:
        return SimulatedHardware(self.machine).ports()

    @contextmanager
    def open_port(self, port: str, link: LinkSettings) -> Iterator[Port]:
        with self.lock:
            opened = self.machine.open()
        with opened:
            yield PacedPort(opened, self.pace, self.lock)

    def open_camera(self, address: str, size: tuple[int, int] | None) -> "AbstractContextManager[Camera]":
        from robodraw.web.simulation.camera import PacedCamera

        return nullcontext(PacedCamera(lambda: self.camera, self.lock))

    @property
    def camera(self) -> "SimulatedCamera":
        """Made when it is first looked through, as its scene takes a second to build."""
        from robodraw.simulator.camera import SimulatedCamera

        with self.lock:
            if self._camera is None:
                self._camera = SimulatedCamera(self.machine, self.sheet, optics=_optics())
                self._camera.hand = self._hand_now
                from_machine = np.linalg.inv(self.sheet.to_machine(self.machine.profile)).astype(np.float64)
                earlier = [transform(line, from_machine) for line in self.paper.strokes]
                self._camera.draw_by_hand(earlier, self._camera.pen_width, self._camera.pen_colour)
                self._camera.draw_by_hand(self._by_hand, HAND_PEN_WIDTH, HAND_COLOUR)
            return self._camera

    def calibrate(self, profile: Profile) -> None:
        """As its owner would have done, unless the calibration at hand is for this very sheet."""
        from robodraw.vision.camera.calibration import calibration_path, load_calibration, save_calibration

        if not (calibration_path(profile).exists() and load_calibration(profile).sheet == self.sheet):
            save_calibration(profile, simulated_calibration(profile, self.sheet, optics=_optics()))

    # What a person does at the desk

    def new_sheet(self, sheet: Sheet | None = None) -> None:
        with self.lock:
            if sheet and sheet != self.sheet:
                self.sheet, self._camera = sheet, None
            self.paper.clear()
            self._by_hand: list[Points] = []
            if self._camera:
                self._camera.new_sheet()
            self.publish(paper_changed=True)

    def push_to_rest(self) -> None:
        with self.lock:
            self.machine.place(*self.machine.profile.motion.rest)

    def take_pen(self, pen: Pen) -> None:
        with self.lock:
            self.paper.colour = pen.colour
            if self._camera:
                self._camera.pen_colour = pen.colour

    def set_skipping(self, skips: bool) -> None:
        from robodraw.simulator.camera import skipping

        self.paper.takes_ink = skipping(SKIPPED_SHARE) if skips else None

    def reach_in(self, at: Point) -> None:
        x, y = transform(np.array([at]), self.sheet.to_bed @ from_top(self.sheet))[0].tolist()
        self._hand = (x, y), time.monotonic() + HAND_SECONDS

    def withdraw_hand(self) -> None:
        self._hand = None

    def draw_by_hand(self, on_page: Points) -> None:
        with self.lock:
            line = transform(np.clip(on_page, 0, self.sheet.size), from_top(self.sheet))
            self._by_hand.append(line)
            if self._camera:
                self._camera.draw_by_hand([line], HAND_PEN_WIDTH, HAND_COLOUR)
            self.publish(paper_changed=True)

    # For the page

    def encoded_paper(self) -> bytes:
        """All the ink that is really on this sheet: the person's, then the machine's."""
        with self.lock:
            by_hand, to_machine = list(self._by_hand), self.sheet.to_machine(self.machine.profile)
            drawn, colours = self.paper.strokes, self.paper.colours
            to_page = machine_to_page(self.sheet, self.machine.profile)
        lines = [transform(line, to_machine) for line in by_hand] + drawn
        return encode_lines(lines, [HAND_COLOUR] * len(by_hand) + colours, to_page)

    def publish(self, *, paper_changed: bool = False) -> None:
        with self.lock:
            self._edition += paper_changed
            view = SimulatorView(
                speed=self.pace.speed,
                skipping=self.paper.takes_ink is not None,
                pen_is_down=self.machine.pen_is_down,
                sheet=view_of(self.sheet, self.machine.profile),
                paper=self._edition,
            )
            self._board.publish(simulator=view)

    def _hand_now(self) -> Point | None:
        hand = self._hand
        return hand[0] if hand and time.monotonic() < hand[1] else None


def _optics() -> "Optics":
    from robodraw.simulator.camera_scene import Optics

    return Optics(size=FRAME_SIZE, ink_scale=INK_SCALE)

"""A small sheet under a small camera, which keeps the tests quick, and things to draw on it."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree

from robodraw import workbench
from robodraw.core.drawing import Drawing, resample, transform
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions
from robodraw.core.render import render
from robodraw.jobs.continuing import SharedSheet
from robodraw.jobs.events import SheetChecked
from robodraw.jobs.operator import Operator
from robodraw.jobs.unfinished import find_job
from robodraw.machine.profile import load_profile
from robodraw.pipeline import Plan
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.dry_run import DryRun
from robodraw.simulator.paper import Paper
from robodraw.vision.camera.calibration import save_calibration

PAPER = (148.0, 105.0)
OPTICS = Optics(size=(640, 480), tilt=20, lag=4)
TURN = np.linspace(0, 2 * np.pi, 40)
RING = np.column_stack([np.cos(TURN), np.sin(TURN)])
BOAT = [
    np.array([[25.0, 40], [123, 40], [108, 20], [42, 20], [25, 40]]),
    np.array([[70.0, 40], [70, 88], [110, 48], [70, 48]]),
    np.array([[64.0, 80], [38, 48], [64, 48], [64, 80]]),
    RING * 4 + (60, 30),
    RING * 9 + (120, 80),
]
COPY = [(resample(line, 2.0) - (74, 52)) @ [[0.9, 0.06], [-0.06, 0.9]] + (77, 50) for line in BOAT]


class Desk(DryRun):
    """A simulated rig whose camera is calibrated."""

    def __init__(self, calibration, takes_ink=None, optics=OPTICS, sheet=None):
        self.profile = load_profile("grbl-servo")
        super().__init__(self.profile, sheet or calibration.sheet, paper=Paper(takes_ink), optics=optics)
        self.camera, self.report = self.hardware.camera, None
        self.events, self.nobody = [], Operator()
        save_calibration(self.profile, calibration)
        tell = self.operator.tell

        def keep_report(event):
            self.report = event.report if isinstance(event, SheetChecked) else self.report
            self.events.append(event)
            tell(event)

        self.operator.tell = keep_report

    def plot(self, strokes=BOAT, pens=(), operator=None):
        plan = Plan(Drawing(strokes, PAPER, "mm", list(pens)), self.sheet, self.profile, 0.5)
        workbench.plot(replace(self.rig, operator=operator or self.operator), [plan], "boat")
        return self.machine.paper.strokes

    def finish(self, operator=None, **sharing):
        options = PlanOptions.parse(method="fast", paper="a6")
        shared = SharedSheet(boat_picture(), self.profile, options, ContinueOptions.parse(**sharing))
        return workbench.continue_drawing(replace(self.rig, operator=operator or self.operator), shared)

    def resume(self, operator=None, **options):
        return workbench.resume(find_job(), operator or Operator(), hardware=self.hardware, **options)


def boat_picture():
    """Of the sheet inside its margins, at 4 px/mm."""
    lines = [(line * (1, -1) + (-10, PAPER[1] - 10)) * 4 - 0.5 for line in BOAT]
    return Image.fromarray(np.uint8(255 * (1 - render(lines, (512, 340), 3).darkness)))


def share_near(lines, others, tolerance):
    points, theirs = (np.concatenate([resample(line, 0.1) for line in part]) for part in (lines, others))
    return np.mean(cKDTree(theirs).query(points)[0] <= tolerance)


def moved_between(run, start, end):
    times = np.concatenate([track.times for track in run.machine.paper.tracks])
    points = np.concatenate([track.points for track in run.machine.paper.tracks])
    places = np.column_stack([np.interp(np.linspace(start, end, 200), times, axis) for axis in points.T])
    return np.ptp(places, axis=0).max() > 0.01


def length(lines):
    return Drawing(lines, PAPER, "px").ink_length


def lens_error(calibration, renderer):
    """The worst, in mm, anywhere inside the margins."""
    places = (
        transform(np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1).T, np.diag([PAPER[0] - 20, PAPER[1] - 20, 1])) + 10
    )
    return np.hypot(*(calibration.lens.to_bed(renderer.to_pixels(places)) - places).T).max()

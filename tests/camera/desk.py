"""A small sheet under a small camera, which keeps the tests quick, and things to draw on it."""

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree

from robodraw.core.drawing import Drawing, resample, transform
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.layout import lay_out
from robodraw.machine.motion.program import compile_program
from robodraw.machine.profile import load_profile
from robodraw.simulator.camera_run import CameraRun
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.paper import Paper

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


def desk(calibration, takes_ink=None, optics=OPTICS):
    profile = load_profile("grbl-servo")
    return CameraRun(profile, calibration.sheet, calibration, paper=Paper(takes_ink), optics=optics)


def program(run, strokes=BOAT, pens=()):
    return compile_program(Drawing(strokes, PAPER, "mm", list(pens)), run.profile, run.camera.sheet)


def boat_picture():
    """Of the sheet inside its margins, at 4 px/mm."""
    lines = [(line * (1, -1) + (-10, PAPER[1] - 10)) * 4 - 0.5 for line in BOAT]
    return Image.fromarray(np.uint8(255 * (1 - render(lines, (512, 340), 3).darkness)))


def boat_layout():
    return lay_out(boat_picture(), load_profile("grbl-servo"), PlanOptions.parse(method="fast", paper="a6"))


def share_near(lines, others, tolerance):
    points, theirs = (np.concatenate([resample(line, 0.1) for line in part]) for part in (lines, others))
    return np.mean(cKDTree(theirs).query(points)[0] <= tolerance)


def length(lines):
    return Drawing(lines, PAPER, "px").ink_length


def lens_error(calibration, studio):
    """The worst, in mm, anywhere inside the margins."""
    places = (
        transform(np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1).T, np.diag([PAPER[0] - 20, PAPER[1] - 20, 1])) + 10
    )
    return np.hypot(*(calibration.lens.to_bed(studio.to_pixels(places)) - places).T).max()

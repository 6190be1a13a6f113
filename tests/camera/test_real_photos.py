"""The vision code on real paper, light and sensors."""

import cv2
import numpy as np
import pytest
from PIL import Image

from robodraw.core.drawing import Drawing, remaining
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.machine.sheet import Sheet
from robodraw.planners.continuation import spans_on_ink
from robodraw.vision import filters
from robodraw.vision.camera.calibration import Calibration, solve
from robodraw.vision.camera.compare import Inspection, coverage
from robodraw.vision.camera.lens import Lens
from robodraw.vision.camera.pattern import Pattern
from robodraw.vision.camera.photo import read_photo
from robodraw.vision.camera.sheet_camera import SheetCamera
from robodraw.vision.files import load

PHOTOS = ["ad_garlic_phone.png", "br_pencil_phone.jpg", "ct_cloud_webcam.png", "ph_arrow_phone.heic"]


def photographed(shared, name):
    """The middle of a photo, which is all paper, and an eye that takes it for a sheet at 4 px/mm."""
    frame = np.array(
        Image.fromarray(filters.thumbnail(load(shared / "pictures/paper" / name).pixels, 1100)).convert("RGB")
    )
    height, width = frame.shape[:2]
    sheet = Sheet(size=(width * 0.7 / 4, height * 0.7 / 4), corner=(0, 0))
    step = 8 / np.hypot(width, height)
    homography = ((step, 0, -step * sheet.size[0] / 2), (0, -step, step * sheet.size[1] / 2), (0, 0, 1))
    lens = Lens(
        frame=(width, height), homography=homography, centre=(width / 2, height / 2), distortion=(0, 0, 0)
    )
    return frame, SheetCamera(
        None, Calibration(lens=lens, sheet=sheet, error_mm=0, worst_mm=0, rings=0), sheet
    )


@pytest.mark.parametrize("name", PHOTOS)
def test_real_lines_count_as_present_and_real_paper_as_missing(shared, name):
    frame, eye = photographed(shared, name)
    assert eye.is_clear(frame, parked=True)
    ink = eye.ink(frame)
    graph = extract(Ink(ink.darkness * ink.known))
    real = [line for line in graph.components if len(line) > 12]
    bare = filters.depth(~ink.mask & ink.known)
    y, x = np.unravel_index(bare.argmax(), bare.shape)
    absent = np.array([[x - 20.0, y], [x + 20, y]])
    planned = coverage([*real, absent], ink.size, graph.line_width)
    inspection = Inspection(eye.contrast(frame, Ink(planned)), planned, eye.view.scale)
    present = inspection.compare(
        planned, render([*real, absent], ink.size, 1.5).mask, graph.line_width
    ).present

    def missing(lines):
        plan = Drawing(lines, ink.size, "px")
        return remaining(plan, spans_on_ink(plan, present, 0, 4)).ink_length / plan.ink_length

    assert missing([absent]) > 0.9
    assert missing(real) < 0.2  # a hand's pressure varies, and its faintest stretches count as gaps


@pytest.mark.parametrize("name", PHOTOS[2:])
def test_rings_are_found_on_real_paper_among_real_lines(shared, name):
    frame, eye = photographed(shared, name)
    lens, pattern = eye.calibration.lens, Pattern.for_sheet(eye.sheet.size, 5)
    rings = render(pattern.drawing().mapped(lens.to_pixels).strokes, lens.frame, 2.0).darkness
    frame = np.uint8(frame * (1 - 0.6 * cv2.GaussianBlur(rings, (0, 0), 1))[..., None])
    assert solve([frame], pattern, eye.sheet).error_mm < 0.1


def test_a_sheet_on_a_desk_is_read_from_a_phone_photo(shared):
    views, _ = read_photo(shared / "pictures/paper/br_small_on_desk_phone.jpg", (297, 210))
    assert 0.001 < views[0].mask.mean() < 0.1
    assert views[0].known.mean() > 0.85

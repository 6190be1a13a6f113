import re
from dataclasses import replace

import numpy as np
import pytest

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet
from robodraw.vision.camera.calibration import (
    Calibration,
    calibration_path,
    load_calibration,
    save_calibration,
    solve,
)
from robodraw.vision.camera.capture import capture
from robodraw.vision.camera.pattern import Pattern
from robodraw.vision.camera.sheet_camera import SheetCamera
from tests.camera.desk import BOAT, OPTICS, PAPER, Desk, lens_error

PATTERN = Pattern.for_sheet(PAPER, 10)
RINGS = PATTERN.drawing().strokes


def seen(calibration, lines, **optics):
    camera = Desk(calibration, optics=replace(OPTICS, **optics)).camera
    camera.draw_by_hand(lines, 0.4)
    return camera


def test_the_machine_draws_its_own_marks_and_the_error_is_reported(calibration):
    assert calibration.rings == 35
    assert calibration.error_mm < 0.1
    assert lens_error(calibration, Desk(calibration).camera.renderer) < 0.1


@pytest.mark.parametrize("paper", [(297, 210), (210, 297), (300, 100), (100, 100)])
def test_the_rings_stay_inside_the_margins(paper):
    low, high = Pattern.for_sheet(paper, 10).drawing().bounds
    assert min(low.min(), (paper - high).min()) > 10 - 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_any_turn_tilt_and_lens(calibration, seed):
    tilt, roll, barrel = np.random.default_rng(seed).uniform((-35, -180, 0), (35, 180, 0.3))
    camera = seen(calibration, RINGS, size=(800, 600), tilt=tilt, roll=roll, barrel=barrel, noise=5)
    assert lens_error(solve([capture(camera)], PATTERN, camera.sheet), camera.renderer) < 0.2


def test_a_mirrored_frame_and_a_hidden_mark_are_named(calibration, caplog):
    camera = seen(calibration, RINGS[:-1], mirrored=True)
    assert lens_error(solve([capture(camera)], PATTERN, camera.sheet), camera.renderer) < 0.2
    assert "mirrored" in caplog.text
    assert re.search("hidden.*G1", caplog.text)


def test_a_scrap_sheet_may_have_a_drawing_on_it(calibration):
    camera = seen(calibration, RINGS + BOAT[:2] + BOAT[4:])
    assert lens_error(solve([capture(camera)], PATTERN, camera.sheet), camera.renderer) < 0.2


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (BOAT, "not the grid"),
        (RINGS[:20], "Too many rings|not the grid"),
        (
            [ring + np.random.default_rng(i).normal(0, 0.6, 2) for i, ring in enumerate(RINGS)],
            "limit is 0.35 mm",
        ),
    ],
)
def test_a_poor_fit_is_refused_with_a_picture(calibration, tmp_path, lines, cause):
    camera = seen(calibration, lines)
    with pytest.raises(RobodrawError, match=cause):
        solve([capture(camera)], PATTERN, camera.sheet, tmp_path / "saw.jpg")
    assert (tmp_path / "saw.jpg").exists()


def test_a_calibration_is_kept_for_its_machine(calibration):
    profile = load_profile("grbl-servo")
    with pytest.raises(RobodrawError, match="calibrate camera"):
        load_calibration(profile)
    save_calibration(profile, calibration)
    assert load_calibration(profile) == calibration
    calibration_path(profile).write_text("{")
    with pytest.raises(RobodrawError, match="calibrate camera"):
        load_calibration(profile)


def test_the_example_of_format_1_opens():
    text = (storage.bundled("calibration") / "camera-example.jsonc").read_text()
    lens = Calibration.model_validate_json(re.sub(r"//.*", "", text)).lens
    middle = np.array([[148.5, 105.0]])
    assert lens.to_pixels(middle)[0] == pytest.approx((959.5, 539.5), abs=1)
    assert lens.to_bed(lens.to_pixels(middle * 0.1)) == pytest.approx(middle * 0.1, abs=0.01)


@pytest.mark.parametrize(
    ("optics", "shift", "cause"),
    [
        ({"aim": (2.5, 0)}, (0, 0), r"camera has moved by [12]\.\d mm"),
        ({"roll": 60}, (0, 0), "camera or the sheet has moved"),
        ({}, (0, 5), "sheet is 5 mm from"),
    ],
)
def test_a_moved_camera_or_sheet_is_named(calibration, optics, shift, cause):
    camera = seen(calibration, [], **optics)
    camera.sheet_shift = shift
    eye = SheetCamera(camera, calibration, camera.sheet)
    with pytest.raises(RobodrawError, match=cause):
        eye.check_setup(eye.capture())


def test_other_light_and_a_sheet_laid_by_hand_are_no_move(calibration):
    camera = seen(calibration, BOAT, exposure=0.5, uneven=0.05)
    camera.sheet_shift = (1.5, -1.0)
    eye = SheetCamera(camera, calibration, camera.sheet)
    frame = eye.capture()
    eye.check_setup(frame)
    assert eye.is_clear(frame, parked=True)


def test_a_larger_sheet_needs_its_own_calibration(calibration):
    with pytest.raises(RobodrawError, match="148 x 105 mm"):
        SheetCamera(Desk(calibration).camera, calibration, Sheet(size=(297, 210), corner=(0, 0)))

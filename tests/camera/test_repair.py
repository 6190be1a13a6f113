from dataclasses import replace

import numpy as np
import pytest

from robodraw.core.drawing import Pen
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.jobs.operator import Operator
from robodraw.jobs.questions import ReplaceDryPen
from robodraw.jobs.supervisors.repair import Repair
from robodraw.machine.sheet import Sheet
from robodraw.simulator.camera import skipping
from robodraw.simulator.dry_run import simulated_calibration
from robodraw.simulator.firmware import Fault
from robodraw.vision import filters
from robodraw.vision.camera.compare import Inspection, coverage
from robodraw.vision.camera.sheet_camera import SheetCamera
from robodraw.vision.camera.sources import CameraError
from tests.camera.desk import BOAT, OPTICS, PAPER, Desk, length, share_near
from tests.jobs.owner import Nobody, unfinished

FILL = [np.array([[30.0, y], [55, y]]) for y in np.arange(60, 80, 0.45)]


@pytest.mark.parametrize("colour", ["#909090", "#ffd000"])
def test_a_skipping_pen_is_made_good_with_little_ink(calibration, colour):
    run = Desk(calibration, skipping(0.15))
    ink = run.plot(pens=[Pen("any", colour)] * len(BOAT))
    assert share_near(BOAT, ink, 0.3) > 0.99
    assert length(ink) < 1.1 * length(BOAT)
    assert run.report.figures()["on_paper"] > 0.99


def test_a_clean_plot_gets_no_repair_from_a_camera_four_frames_behind(calibration):
    assert len(Desk(calibration).plot(BOAT + FILL)) == len(BOAT + FILL)


def test_nor_from_one_that_is_further_behind(calibration):
    assert len(Desk(calibration, optics=replace(OPTICS, lag=11)).plot()) == len(BOAT)


def test_gaps_in_a_solid_area_are_filled(calibration):
    assert share_near(FILL, Desk(calibration, skipping(0.15)).plot(FILL + BOAT[:1]), 0.3) > 0.98


def test_photos_wait_for_the_end_of_motion_on_one_connection(calibration):
    run = Desk(calibration, skipping(0.15))
    shoot, ports = run.camera.shoot, set()

    def checked():
        assert not run.machine.planner.blocks
        ports.add(run.machine._port if run.machine.bytes_received else None)
        return shoot()

    run.camera.shoot = checked
    run.plot()
    assert len(ports - {None}) == 1
    assert run.report.repaired_mm > 0


def test_a_greeting_in_mid_job_stops_it_without_a_repair(calibration):
    run = Desk(calibration)
    run.machine.inject(Fault("reset", 300))
    with pytest.raises(RobodrawError, match=r"restart|reset"):
        run.plot()
    assert run.report is None


def test_a_low_side_of_the_bed_is_retried_and_reported(calibration):
    run = Desk(calibration, lambda points, _: points[:, 0] < 99)
    with pytest.raises(RobodrawError, match=r"missing at the right .* does not touch"):
        run.plot()
    skipped = length(BOAT) - length(run.machine.paper.strokes)
    assert 0.9 * skipped < run.report.repaired_mm < 2.5 * skipped


def test_a_dry_pen_is_replaced_and_the_plot_made_good(calibration):
    run = Desk(calibration, lambda _, drawn: drawn < 150)

    answer = run.operator.answer

    def put_in_another(question):
        if not isinstance(question, ReplaceDryPen):
            return answer(question)
        run.machine.paper.takes_ink = None
        return "done"

    run.operator.answer = put_in_another
    run.plot()
    assert share_near(BOAT, run.machine.paper.strokes, 0.3) > 0.99


def test_with_nobody_there_a_dry_pen_stops_the_job_for_resume(calibration):
    run = Desk(calibration, lambda _, drawn: drawn < 0)
    with pytest.raises(RobodrawError, match=r"(?s)pen is dry.*robodraw resume"):
        run.plot(operator=Operator())
    run.machine.paper.takes_ink = None
    run.resume()
    assert share_near(BOAT, run.machine.paper.strokes, 0.3) > 0.99


def test_a_shared_sheet_with_our_own_fill_on_it_is_resumed(calibration):
    run = Desk(calibration)
    with pytest.raises(RobodrawError, match="robodraw resume"):
        run.plot(
            FILL + BOAT, operator=Nobody().asking("stop", lambda: len(run.machine.paper.strokes) > len(FILL))
        )
    unfinished()[0].update(shared=True)
    assert run.resume(pen_at="stop").repaired_mm == 0
    assert share_near(FILL + BOAT, run.machine.paper.strokes, 0.3) > 0.999


def test_a_job_whose_camera_failed_is_finished_without_it(calibration):
    run = Desk(calibration)
    read = run.camera.read

    def failing():
        if run.machine.paper.strokes:
            raise CameraError("The camera stopped sending pictures.")
        return read()

    run.camera.read = failing
    for attempt in (lambda: run.plot(pens=[Pen()] * 2 + [Pen("red", "#d02020")] * 3), run.resume):
        with pytest.raises(RobodrawError, match="--no-camera"):
            attempt()
    run.resume(run.operator, no_camera=True)
    assert share_near(BOAT, run.machine.paper.strokes, 0.05) > 0.999


def test_ink_too_pale_for_the_camera_is_unknown_and_not_missing(calibration):
    run = Desk(calibration, optics=replace(OPTICS, noise=6))
    assert len(run.plot(pens=[Pen("pale", "#f6f6f6")] * len(BOAT))) == len(BOAT)
    assert run.report.figures()["unknown"] > 0.9


def test_ink_under_a_hand_is_unknown_and_not_missing(calibration):
    run = Desk(calibration)
    run.camera.hand = lambda: (75, 70) if run.machine.paper.strokes else None
    assert len(run.plot()) == len(BOAT)
    assert run.report.figures()["unknown"] > 0.2


def test_ink_under_the_parked_machine_is_checked_from_another_corner(calibration):
    corner = [np.array([[6.0, 6], [6, 60], [60, 60]])]
    run = Desk(calibration, lambda _, drawn: drawn > 12)
    assert share_near(corner, run.plot(corner), 0.3) > 0.99


def test_a_sharp_shadow_hides_nothing(calibration):
    optics = replace(OPTICS, shadow=0.4)
    shaded = simulated_calibration(Desk(calibration).profile, calibration.sheet, optics=optics)
    assert share_near(BOAT, Desk(shaded, skipping(0.15), optics).plot(), 0.3) > 0.99


def test_each_pen_is_made_good_before_the_next_goes_in(calibration):
    run = Desk(calibration, skipping(0.15))
    run.plot(pens=[Pen()] * 2 + [Pen("red", "#d02020")] * 3)
    [scene] = run.recordings([calibration.sheet])
    black = scene.points[np.isin(scene.pen, [i for i, pen in enumerate(scene.pens) if pen == Pen()])]
    assert share_near(BOAT[:2], list(black[:, None]), 0.3) > 0.99


def test_an_origin_that_is_a_little_off_needs_no_repair(calibration):
    run = Desk(calibration)
    run.machine.place(2.0, -1.5)
    assert len(run.plot()) == len(BOAT)


@pytest.mark.parametrize("edges_show", [True, False])
def test_a_shifted_sheet_stops_a_long_plot_at_the_next_look(calibration, edges_show, monkeypatch):
    optics = OPTICS if edges_show else replace(OPTICS, desk=OPTICS.paper, grain=0)
    if not edges_show:
        calibration = simulated_calibration(Desk(calibration).profile, calibration.sheet, optics=optics)
    run = Desk(calibration, optics=optics)
    monkeypatch.setattr(Repair, "look_seconds", 3.0)
    after_pen = Repair.after_pen

    def look_then_knock(*arguments):
        after_pen(*arguments)
        run.camera.sheet_shift = (2.5, 0)

    monkeypatch.setattr(Repair, "after_pen", look_then_knock)
    with pytest.raises(RobodrawError, match="shifted"):
        run.plot()
    assert len(run.machine.paper.strokes) < len(BOAT)


def test_a_sheet_too_large_for_the_camera_to_see_a_millimetre_has_not_shifted(calibration):
    """The small camera's lens, eight times as far away, over A0."""
    far = np.array(calibration.lens.homography) @ np.diag([1 / 8, 1 / 8, 1])
    lens = calibration.lens.model_copy(update={"homography": far.tolist()})
    sheet = Sheet(size=(8 * PAPER[0], 8 * PAPER[1]), corner=(0, 0))
    near = SheetCamera(Desk(calibration).camera, calibration, calibration.sheet)
    eye = SheetCamera(near.camera, calibration.model_copy(update={"lens": lens, "sheet": sheet}), sheet)
    eye.sheet_edges = eye.edges.measure(near.capture())
    near.camera.sheet_shift = (0.15, 0.15)  # half a pixel
    eye.require_unmoved(near.capture(), parked=True)
    near.camera.sheet_shift = (1.0, 1.0)
    with pytest.raises(RobodrawError, match="shifted"):
        eye.require_unmoved(near.capture(), parked=True)


def test_on_a0_the_blur_around_a_line_is_not_ink_beside_its_place():
    scale = 1.58  # px/mm
    planned = coverage([np.array([[20.0, 30], [280, 170]])], (300, 200), 0.5 * scale)
    known = np.ones(planned.shape, bool)
    inspection = Inspection(Ink(filters.blur(planned, 1.6), known), planned, scale)
    blank = Ink(np.zeros_like(planned), known)
    assert inspection.unexplained(blank, 0.05) == 0
    slipped = Ink(filters.blur(planned + np.roll(planned, 15, axis=0), 1.6), known)
    assert Inspection(slipped, planned, scale).unexplained(blank, 0.05) > 100

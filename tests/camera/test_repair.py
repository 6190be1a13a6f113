from dataclasses import replace

import numpy as np
import pytest

from robodraw.core.drawing import Pen
from robodraw.core.errors import RobodrawError
from robodraw.jobs.journal import Journal, unfinished
from robodraw.jobs.operator import ENTER, Operator
from robodraw.jobs.plot import plot, resume
from robodraw.jobs.supervisors.repair import Mender
from robodraw.simulator.camera import skipping
from robodraw.simulator.camera_run import rehearse_calibration
from robodraw.simulator.firmware import Fault
from robodraw.vision.camera.sheet_camera import SheetCamera
from tests.camera.desk import BOAT, OPTICS, desk, length, program, share_near

FILL = [np.array([[30.0, y], [55, y]]) for y in np.arange(60, 80, 0.45)]


def plotted(run, strokes=BOAT, pens=()):
    run.plot(program(run, strokes, pens), run.mender)
    return run.machine.paper.strokes


@pytest.mark.parametrize("colour", ["#909090", "#ffd000"])
def test_a_skipping_pen_is_made_good_with_little_ink(calibration, colour):
    run = desk(calibration, skipping(0.15))
    ink = plotted(run, pens=[Pen("any", colour)] * len(BOAT))
    assert share_near(BOAT, ink, 0.3) > 0.99
    assert length(ink) < 1.1 * length(BOAT)
    assert run.mender.findings.figures()["on_paper"] > 0.99


def test_a_clean_plot_gets_no_repair_from_a_camera_four_frames_behind(calibration):
    assert len(plotted(desk(calibration), BOAT + FILL)) == len(BOAT + FILL)


def test_nor_from_one_that_is_further_behind(calibration):
    assert len(plotted(desk(calibration, optics=replace(OPTICS, lag=11)))) == len(BOAT)


def test_gaps_in_a_solid_area_are_filled(calibration):
    assert share_near(FILL, plotted(desk(calibration, skipping(0.15)), FILL + BOAT[:1]), 0.3) > 0.98


def test_photos_wait_for_the_end_of_motion_on_one_connection(calibration):
    run = desk(calibration, skipping(0.15))
    shoot, ports = run.camera.shoot, set()

    def checked():
        assert not run.machine.planner.blocks
        ports.add(run.machine._port)
        return shoot()

    run.camera.shoot = checked
    plotted(run)
    assert len(ports) == 1
    assert run.mender.findings.repaired_mm > 0


def test_a_greeting_in_mid_job_stops_it_without_a_repair(calibration):
    run = desk(calibration)
    run.machine.inject(Fault("reset", 300))
    with pytest.raises(RobodrawError, match=r"restart|reset"):
        plotted(run)
    assert run.mender.findings is None


def test_a_low_side_of_the_bed_is_retried_and_reported(calibration):
    run = desk(calibration, lambda points, _: points[:, 0] < 99)
    with pytest.raises(RobodrawError, match=r"missing at the right .* does not touch"):
        plotted(run)
    skipped = length(BOAT) - length(run.machine.paper.strokes)
    assert 0.9 * skipped < run.mender.findings.repaired_mm < 2.5 * skipped


def test_a_dry_pen_is_replaced_and_the_plot_made_good(calibration):
    run = desk(calibration, lambda _, drawn: drawn < 150)

    class Owner(Operator):
        present = True

        def choose(self, question, *_, **__):
            assert "pen is dry" in question
            run.machine.paper.takes_ink = None
            return ENTER

    plot(run.machine.open(), program(run), run.profile, Owner(), run.journal, run.mender)
    assert share_near(BOAT, run.machine.paper.strokes, 0.3) > 0.99


def test_with_nobody_there_a_dry_pen_stops_the_job_for_resume(calibration):
    run = desk(calibration, lambda _, drawn: drawn < 0)
    journal = Journal.new(run.profile, "port", "boat", sheet=calibration.sheet)
    with pytest.raises(RobodrawError, match=r"(?s)pen is dry.*robodraw resume"):
        plot(run.machine.open(), program(run), run.profile, Operator(), journal, run.mender)
    run.machine.paper.takes_ink = None
    resume(run.machine.open(), unfinished()[0], Operator(), Mender(run.mender.eye, 0.5))
    assert share_near(BOAT, run.machine.paper.strokes, 0.3) > 0.99


def test_a_shared_sheet_with_our_own_fill_on_it_is_resumed(calibration):
    run = desk(calibration)
    journal = Journal.new(run.profile, "port", "boat", sheet=calibration.sheet)
    watcher = Mender(run.mender.eye, 0.5)
    watcher.objection = lambda job: "Stop." if len(run.machine.paper.strokes) > len(FILL) else None
    watcher.after_objection = lambda job, reason: job.wait_for(reason)
    with pytest.raises(RobodrawError, match="robodraw resume"):
        plot(run.machine.open(), program(run, FILL + BOAT), run.profile, Operator(), journal, watcher)
    run.machine.place(0, 0)
    watcher = Mender(SheetCamera(run.camera, calibration, calibration.sheet), 0.5, shared=True)
    resume(run.machine.open(), unfinished()[0], Operator(), watcher)
    assert share_near(FILL + BOAT, run.machine.paper.strokes, 0.3) > 0.999
    assert watcher.findings.repaired_mm == 0


def test_ink_too_pale_for_the_camera_is_unknown_and_not_missing(calibration):
    run = desk(calibration, optics=replace(OPTICS, noise=6))
    assert len(plotted(run, pens=[Pen("pale", "#f6f6f6")] * len(BOAT))) == len(BOAT)
    assert run.mender.findings.figures()["unknown"] > 0.9


def test_ink_under_a_hand_is_unknown_and_not_missing(calibration):
    run = desk(calibration)
    run.camera.hand = lambda: (75, 70) if run.machine.paper.strokes else None
    assert len(plotted(run)) == len(BOAT)
    assert run.mender.findings.figures()["unknown"] > 0.2


def test_ink_under_the_parked_machine_is_checked_from_another_corner(calibration):
    corner = [np.array([[6.0, 6], [6, 60], [60, 60]])]
    run = desk(calibration, lambda _, drawn: drawn > 12)
    assert share_near(corner, plotted(run, corner), 0.3) > 0.99


def test_a_sharp_shadow_hides_nothing(calibration):
    optics = replace(OPTICS, shadow=0.4)
    shaded = rehearse_calibration(desk(calibration).profile, calibration.sheet, optics=optics)
    assert share_near(BOAT, plotted(desk(shaded, skipping(0.15), optics)), 0.3) > 0.99


def test_each_pen_is_made_good_before_the_next_goes_in(calibration):
    run = desk(calibration, skipping(0.15))
    plotted(run, pens=[Pen()] * 2 + [Pen("red", "#d02020")] * 3)
    scene = run.recording(calibration.sheet, 0.5)
    black = scene.points[np.isin(scene.pen, [i for i, pen in enumerate(scene.pens) if pen == Pen()])]
    assert share_near(BOAT[:2], list(black[:, None]), 0.3) > 0.99


def test_an_origin_that_is_a_little_off_needs_no_repair(calibration):
    run = desk(calibration)
    run.machine.place(2.0, -1.5)
    assert len(plotted(run)) == len(BOAT)


@pytest.mark.parametrize("edges_show", [True, False])
def test_a_shifted_sheet_stops_a_long_plot_at_the_next_look(calibration, edges_show):
    optics = OPTICS if edges_show else replace(OPTICS, desk=OPTICS.paper, grain=0)
    if not edges_show:
        calibration = rehearse_calibration(desk(calibration).profile, calibration.sheet, optics=optics)
    run = desk(calibration, optics=optics)
    run.mender.look_seconds = 3.0
    after_pen = run.mender.after_pen

    def look_then_knock(job, pen):
        after_pen(job, pen)
        run.camera.sheet_shift = (2.5, 0)

    run.mender.after_pen = look_then_knock
    with pytest.raises(RobodrawError, match="shifted"):
        plotted(run)
    assert len(run.machine.paper.strokes) < len(BOAT)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw import workbench
from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError
from robodraw.jobs.calibration.paper import fit_sheet
from robodraw.jobs.calibration.questions import ChoosePort, ChooseProfile, SheetCorner
from robodraw.jobs.calibration.saving import save_changes
from robodraw.jobs.events import Progress
from robodraw.jobs.operator import Unanswered
from robodraw.jobs.questions import Jog
from robodraw.jobs.rig import Rig
from robodraw.machine.defaults import load_defaults
from robodraw.machine.drivers.ports import PortInfo
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet, save_taught_sheet, taught_sheet
from robodraw.pipeline import Plan
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.rig import PORT, SimulatedHardware
from tests.jobs.owner import Nobody, Script
from tests.machine.bench import assert_same_ink

CORNERS = np.array([[0, 0], [100, 0], [100, 80], [0, 80]], float)
UARM = load_profile("uarm-swift-pro")


def rig_on(sim, *answers, profile=None):
    return Rig(
        profile or sim.profile,
        PORT,
        Script(*answers) if answers else Nobody(),
        hardware=SimulatedHardware(sim),
    )


def touches(sheet, profile=UARM):
    xy = transform(CORNERS, sheet.to_machine(profile))
    return np.column_stack([xy, xy @ sheet.surface[:2] + sheet.surface[2]])


@given(st.floats(-179, 179), st.floats(-0.02, 0.02), st.floats(-60, 20), st.integers(3, 4))
def test_a_sheet_is_recovered_from_three_or_four_corners(angle, slope, height, count):
    true = Sheet(size=(100, 80), corner=(-40, 200), angle=angle, surface=(slope, -slope / 2, height))
    found = fit_sheet(UARM, true.size, CORNERS[:count], touches(true)[:count])
    assert touches(found) == pytest.approx(touches(true), abs=1e-6)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda points: points[[1, 0, 3, 2]], "miss the corners"),
        (lambda points: points * (0.8, 0.8, 1), "miss the corners"),
        (lambda points: points + np.outer([0, 0, 1, 0], [0, 0, 4]), "off any plane"),
        (lambda points: points + np.outer([0, 1, 1, 0], [0, 0, 9]), "slope"),
    ],
)
def test_points_that_are_no_flat_sheet_are_refused(spoil, cause):
    true = Sheet(size=(100, 80), corner=(-40, 200), surface=(0, 0, 0))
    with pytest.raises(RobodrawError, match=cause):
        fit_sheet(UARM, true.size, CORNERS, spoil(touches(true)))


def test_an_arm_follows_the_tilted_sheet_that_it_was_taught():
    true = Sheet(size=(100, 80), corner=(-40, 200), angle=7, surface=(0.01, -0.015, -25))
    sim = simulated_machine(UARM, surface=true.surface)
    corners = dict(
        zip(["lower left", "lower right", "upper right", "upper left"], touches(true), strict=True)
    )

    class Teacher(Script):
        def answer(self, question):
            if not isinstance(question, SheetCorner):
                return "yes"
            if question.corner == "upper right":
                return "skip"
            way = corners[question.corner] - question.pad.position
            if np.abs(way[:2]).max() > 0.01:
                return Jog(*UARM.axes.to_bed(way[None, :2])[0])
            return Jog(up=way[2]) if abs(way[2]) > 0.01 else "done"

    workbench.calibrate_paper(Rig(UARM, PORT, Teacher(), hardware=SimulatedHardware(sim)), true.size)
    sim = simulated_machine(UARM, surface=true.surface)
    frame = np.array([[10, 10], [90, 10], [90, 70], [10, 70]], float)
    workbench.plot(rig_on(sim), [Plan(Drawing([frame], true.size), taught_sheet(UARM), UARM, 0.5)], "frame")
    assert_same_ink(sim.paper.strokes, [transform(frame, true.to_machine(UARM))], 0.1)
    assert sim.deepest < 0.1


def test_jogging_an_arm_stays_in_reach_and_descends_in_small_steps():
    sim = simulated_machine(UARM, start=(145, 0))
    height = sim.body.z
    workbench.jog(rig_on(sim, "yes", Jog(up=-10), *[Jog(0, -10)] * 3, Jog(10), "quit"))
    assert (*sim.true_position, sim.body.z) == pytest.approx((135, -10, height - 1), abs=0.02)


def test_a_machine_that_draws_at_four_fifths_is_measured_and_corrected():
    sim = simulated_machine(load_profile("grbl-servo"), gain=(0.8, 0.9))
    width, height = (lambda axis=axis: float(np.ptp(sim.paper.strokes[-1][:, axis])) for axis in (0, 1))
    tuned = workbench.calibrate_scale(rig_on(sim, "origin", "no", 8.0, "no", width, height))
    assert tuned.axes.scale == pytest.approx((1.25, 1 / 0.9), abs=1e-3)
    workbench.calibrate_scale(rig_on(sim, "origin", "no", width, height, profile=tuned))
    assert np.ptp(sim.paper.strokes[-1], axis=0) == pytest.approx((100, 100), abs=0.05)


def test_the_pen_pattern_shows_which_wait_a_servo_needs():
    sim = simulated_machine(load_profile("grbl-servo"), pen_seconds=0.28)
    rig = rig_on(sim, "origin", "lower", "less", "done", "yes", "5")
    pen = workbench.calibrate_pen(rig).pen
    assert (pen.up, pen.down, pen.up_seconds, pen.down_seconds) == (0, 990, 0.3, 0.3)
    rows = np.array([round((125.5 - stroke[0, 1]) / 9) for stroke in sim.paper.strokes if len(stroke) == 1])
    assert [(rows == row).sum() for row in range(6)] == [0, 0, 0, 0, 2, 2]  # the dots
    assert sum(isinstance(event, Progress) for event in rig.operator.events) > 100


def test_a_driven_pen_cannot_be_tuned_far_into_the_table():
    sim = simulated_machine(load_profile("grbl-z"))
    tuned = workbench.calibrate_pen(rig_on(sim, "origin", "lower", *["less"] * 30, "done", "no"))
    assert tuned.pen.down == -2 and sim.deepest < 2.02


def test_setup_finds_the_machine_a_swapped_pen_a_reversed_axis_the_travel_and_the_scale():
    sim = simulated_machine(load_profile("grbl-servo").changed(pen={"up": 1000, "down": 0}), gain=(-0.8, 0.8))

    def way():
        x, y = np.round(sim.true_position)
        return "left" if x < 0 else "right" if x else "up" if y > 0 else "down"

    def side():
        return round(float(np.ptp(sim.paper.strokes[-1][:, 0])), 1)

    pen = [lambda: "yes" if sim.pen_is_down else "no", lambda: "no" if sim.pen_is_down else "yes"]
    far_corner = [*[Jog(-10)] * 30, *[Jog(0, 10)] * 25, "done"]
    owner = Script(PORT, "grbl-servo", "yes", *pen, way, way, "origin", *far_corner, "yes", side, side)
    workbench.setup(owner, None, None, SimulatedHardware(sim))
    port, profile = owner.questions[:2]
    assert isinstance(port, ChoosePort) and isinstance(profile, ChooseProfile)
    assert "grbl-z" in profile.choices and "marlin-servo" not in profile.choices
    saved = load_profile(load_defaults().machine)
    assert (saved.pen.up, saved.pen.down, saved.axes.x, saved.axes.y) == (1000, 0, "left", "up")
    assert (saved.bed.origin, saved.bed.width, saved.bed.height, saved.paper) == (
        "lower-right",
        240,
        200,
        "a5",
    )
    assert saved.axes.scale == (1.25, 1.25) and not sim.pen_is_down


@pytest.mark.parametrize("likely", [(), (False,), (True, True), (True, False)])
def test_yes_takes_a_port_only_if_one_alone_may_be_a_plotter(likely):
    hardware = SimulatedHardware(simulated_machine(load_profile("grbl-servo")))
    hardware.ports = lambda: [PortInfo(f"port{index}", "", may) for index, may in enumerate(likely)]
    if sum(likely) == 1:
        assert workbench.setup(Nobody(), "grbl-servo", None, hardware).port == "port0"
    else:
        with pytest.raises(Unanswered if likely else RobodrawError, match="port"):
            workbench.setup(Nobody(), "grbl-servo", None, hardware)
        assert hardware.machine.bytes_received == 0


def test_saving_keeps_an_owners_comments_and_the_taught_sheet(tmp_path):
    own = tmp_path / "mine.toml"
    own.write_text('extends = "grbl-servo"\n[pen]\nup = 5  # my servo buzzes at 0\n')
    mine = save_changes(Rig(load_profile(own), PORT), {"paper": "a5", "pen": {"down": 700}})
    assert mine == load_profile(own)
    assert (mine.paper, mine.pen.up, mine.pen.down) == ("a5", 5, 700) and "buzzes" in own.read_text()
    save_taught_sheet(UARM, Sheet(size=(100, 80), corner=(0, 200), surface=(0, 0, 3)))
    assert taught_sheet(save_changes(Rig(UARM, PORT), {"pen": {"up": 4}})) == taught_sheet(UARM)


def test_backlash_is_read_off_the_gauge_and_taken_up():
    sim = simulated_machine(load_profile("grbl-servo"), backlash=0.3)
    width, height = (lambda axis=axis: float(np.ptp(sim.paper.strokes[-1][:, axis])) for axis in (0, 1))
    tuned = workbench.calibrate_scale(rig_on(sim, "origin", "yes", "3", "3", width, height))
    assert tuned.axes.backlash == (0.3, 0.3) and (width(), height()) == pytest.approx((100, 100), abs=0.03)

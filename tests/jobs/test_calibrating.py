import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError
from robodraw.jobs.calibration.paper import fit_sheet, teach_sheet
from robodraw.jobs.calibration.pen import measure_scale, tune_heights, tune_wait
from robodraw.jobs.calibration.saving import save_changes
from robodraw.jobs.calibration.setup import check_plotter, jog_by_keys
from robodraw.jobs.job import Job
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import ENTER, Operator
from robodraw.jobs.plot import plot
from robodraw.machine.motion.program import compile_program
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet, save_taught_sheet, taught_sheet
from robodraw.simulator.firmware import simulated_machine
from tests.jobs.owner import Typist
from tests.machine.bench import assert_same_ink

CORNERS = np.array([[0, 0], [100, 0], [100, 80], [0, 80]], float)
UARM = load_profile("uarm-swift-pro")


def job_on(sim, *keys, profile=None):
    profile = profile or sim.profile
    return Job(sim.open(), profile, Typist(*keys), Journal.unsaved(profile))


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
    steer = [lambda to=to: job.machine.move_to(*to) or ENTER for to in touches(true).tolist()]
    job = job_on(sim, "y", steer[0], steer[1], "s", steer[3])
    save_taught_sheet(UARM, teach_sheet(job, true.size, 0))
    sim = simulated_machine(UARM, surface=true.surface)
    frame = np.array([[10, 10], [90, 10], [90, 70], [10, 70]], float)
    program = compile_program(Drawing([frame], true.size, "mm"), UARM, taught_sheet(UARM))
    plot(sim.open(), program, UARM, Operator(), Journal.unsaved(UARM))
    assert_same_ink(sim.paper.strokes, [transform(frame, true.to_machine(UARM))], 0.1)
    assert sim.deepest < 0.1


def test_jogging_an_arm_stays_in_reach_and_descends_in_small_steps():
    sim = simulated_machine(UARM, start=(145, 0))
    height = sim.body.z
    jog_by_keys(job_on(sim, "y", "3", "d", "down", "down", "down", "right", "q"))
    assert (*sim.true_position, sim.body.z) == pytest.approx((135, -10, height - 1), abs=0.02)


def test_a_machine_that_draws_at_four_fifths_is_measured_and_corrected():
    sim = simulated_machine(load_profile("grbl-servo"), gain=(0.8, 0.9))
    width, height = (lambda axis=axis: f"{np.ptp(sim.paper.strokes[-1][:, axis]):.1f}" for axis in (0, 1))
    job = job_on(sim, "y", "eighty", width, height)
    job.begin()
    name, _ = save_changes("grbl-servo", {"axes": {"scale": measure_scale(job)}})
    assert load_profile(name).axes.scale == pytest.approx((1.25, 1 / 0.9), abs=1e-4)
    job = job_on(sim, "y", width, height, profile=load_profile(name))
    job.begin()
    measure_scale(job)
    assert np.ptp(sim.paper.strokes[-1], axis=0) == pytest.approx((100, 100), abs=0.05)


def test_the_pen_pattern_shows_which_wait_a_servo_needs():
    sim = simulated_machine(load_profile("grbl-servo"), pen_seconds=0.28)
    job = job_on(sim, "y", "d", "-", ENTER, "y", "5")
    job.begin()
    assert tune_heights(job) == {"up": 0, "down": 990}
    assert tune_wait(job) == {"up_seconds": 0.3, "down_seconds": 0.3}
    rows = np.array([round((125.5 - stroke[0, 1]) / 9) for stroke in sim.paper.strokes if len(stroke) == 1])
    assert [(rows == row).sum() for row in range(6)] == [0, 0, 0, 0, 2, 2]  # the dots


def test_a_driven_pen_cannot_be_tuned_far_into_the_table():
    sim = simulated_machine(load_profile("grbl-z"))
    job = job_on(sim, "y", "d", *"-" * 30, ENTER)
    job.begin()
    assert tune_heights(job)["down"] == -2 and sim.deepest < 2.02


def test_setup_finds_a_swapped_pen_a_reversed_axis_the_travel_and_the_scale():
    profile = load_profile("grbl-servo")
    sim = simulated_machine(profile.changed(pen={"up": 1000, "down": 0}), gain=(-0.8, 0.8))
    marks = []

    def way():
        x, y = np.round(sim.true_position)
        return "left" if x < 0 else "right" if x else "up" if y > 0 else "down"

    def side():
        marks.append(sim.paper.strokes[-1])
        return f"{np.ptp(marks[-1][:, 0]):.1f}"

    pen = [lambda: "ny"[sim.pen_is_down], lambda: "yn"[sim.pen_is_down]]
    far_corner = ["3", *["left"] * 30, *["up"] * 25, ENTER]
    changes = check_plotter(
        job_on(sim, "y", *pen, way, way, "y", *far_corner, "y", side, side, profile=profile)
    )
    saved = load_profile(save_changes("grbl-servo", changes)[0])
    assert (saved.pen.up, saved.pen.down, saved.axes.x, saved.axes.y) == (1000, 0, "left", "up")
    assert (saved.bed.origin, saved.bed.width, saved.bed.height, saved.paper) == (
        "lower-right",
        240,
        200,
        "a5",
    )
    assert saved.axes.scale == (1.25, 1.25) and not sim.pen_is_down


def test_saving_keeps_an_owners_comments_and_the_taught_sheet(tmp_path):
    own = tmp_path / "mine.toml"
    own.write_text('extends = "grbl-servo"\n[pen]\nup = 5  # my servo buzzes at 0\n')
    assert save_changes(str(own), {"paper": "a5", "pen": {"down": 700}}) == (str(own), own)
    mine = load_profile(own)
    assert (mine.paper, mine.pen.up, mine.pen.down) == ("a5", 5, 700) and "buzzes" in own.read_text()
    save_taught_sheet(UARM, Sheet(size=(100, 80), corner=(0, 200), surface=(0, 0, 3)))
    name, _ = save_changes(UARM.name, {"pen": {"up": 4}})
    assert taught_sheet(load_profile(name)) == taught_sheet(UARM)

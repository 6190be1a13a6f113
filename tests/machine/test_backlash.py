import numpy as np
import pytest

from robodraw.core.drawing import Drawing
from robodraw.machine.drivers import gcode_lines
from robodraw.machine.motion.backlash_gauge import PAIR_STEP, backlash_gauge
from robodraw.machine.motion.program import compile_program
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.sheet import Sheet
from tests.machine.bench import SHAPES, assert_same_ink, farthest, program_of, rig

COMPENSATED = {"axes": {"backlash": (0.3, 0.3)}}
ANGLES = np.linspace(0, 2 * np.pi, 721)
CIRCLE = 20 * np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


def compiled(strokes, profile):
    """Strokes about the middle of the bed: their Program, and where their ink belongs."""
    sheet = Sheet(size=(1, 1), corner=tuple(profile.reach.outline()[:4].mean(axis=0)))
    to_machine = sheet.to_machine(profile)
    wanted = [stroke @ to_machine[:2, :2].T + to_machine[:2, 2] for stroke in strokes]
    return compile_program(Drawing(strokes, (1, 1)), profile, sheet), wanted


@pytest.mark.parametrize("name", ["grbl-servo", "grbl-z", "marlin-servo", "axidraw-v3"])
def test_a_compensated_circle_is_round(name):
    errors = []
    for changes in (None, COMPENSATED):
        sim, machine, *_ = rig(name, changes, backlash=0.3)
        program, wanted = compiled([CIRCLE], sim.profile)
        machine.stream(program)
        errors.append(max(farthest(sim.paper.strokes, wanted), farthest(wanted, sim.paper.strokes)))
    assert errors[0] > 0.15 and errors[1] < 0.08


@pytest.mark.parametrize("name", ["grbl-servo", "axidraw-v3"])
def test_compensation_holds_across_pauses_and_jobs_and_is_timed(name):
    sim, machine, strokes, program = rig(name, COMPENSATED, backlash=0.3)
    machine.stream(program)
    assert sim.job_seconds == pytest.approx(estimate_seconds(program, sim.profile), rel=0.02)
    machine.set_position()
    done, pauses = 0.0, 0
    while not machine.stream(program, lambda progress, done=done: progress > done + 2.3, done):
        done, pauses = machine.progress, pauses + 1
    assert pauses > 3
    assert_same_ink(sim.paper.strokes, strokes, 0.04)


def test_a_g_code_file_is_compensated_too_and_stays_on_the_bed():
    sim, *_ = rig(changes=COMPENSATED, backlash=0.3)
    strokes = [shape + np.array([10, 10]) for shape in SHAPES]
    for line in gcode_lines(program_of(strokes, sim.profile), sim.profile):
        sim.carry(line.encode() + b"\n")
        sim.settle()
    assert_same_ink(sim.paper.strokes, strokes)
    assert not any("-" in line for line in gcode_lines(program_of(SHAPES, sim.profile), sim.profile))


@pytest.mark.parametrize(
    ("name", "backlash"), [("grbl-servo", 0.0), ("grbl-servo", 0.7), ("axidraw-v3", 0.3)]
)
def test_the_pair_of_the_gauge_that_is_in_line_gives_the_backlash(name, backlash):
    sim, machine, *_ = rig(name, backlash=backlash)
    machine.stream(compiled(backlash_gauge(), sim.profile)[0])
    ends = np.array([stroke[-1] for stroke in sim.paper.strokes]).reshape(2, -1, 2, 2)
    for axis, row in enumerate(ends):
        assert np.abs(row[:, 0, axis] - row[:, 1, axis]).argmin() * PAIR_STEP == pytest.approx(backlash)

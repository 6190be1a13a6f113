import re
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.drawing import Drawing
from robodraw.machine.drivers import gcode_lines
from robodraw.machine.drivers.gcode.parser import Modes, clean, parse
from robodraw.machine.motion.program import Op, compile_program
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import lay_sheet
from robodraw.simulator.firmware import simulated_machine
from tests.machine.bench import SHAPES, assert_same_ink, placed, program_of, ready

PROFILE = load_profile("grbl-servo")


def curves(profile):
    angles = np.linspace(0, 2 * np.pi, 10_000)
    circle = np.stack([50 + 30 * np.cos(angles), 50 + 30 * np.sin(angles)], axis=1)
    wave = np.stack([10 + 12 * angles, 15 + 4 * np.sin(3 * angles)], axis=1)
    drawing = Drawing([circle, wave, *(shape + 20 for shape in SHAPES)], (100, 100), "mm")
    return drawing, compile_program(drawing, profile, lay_sheet(profile, drawing.size, 0))


def test_numbers_have_a_point_and_no_exponent_or_negative_zero():
    lines = list(gcode_lines(program_of([np.array([[1.5, 1e-7], [-1e-7, 123.45678]])], PROFILE), PROFILE))
    assert lines[:2] == ["G21", "G90"]
    assert {"G0 X1.5 Y0", "G1 X0 Y123.457 F3000"} <= set(lines)


@pytest.mark.parametrize(("name", "dwell"), [("grbl-servo", "G4 P0.15"), ("marlin-servo", "G4 P150")])
def test_dwells_are_in_the_unit_of_the_dialect(name, dwell):
    profile = load_profile(name)
    lines = list(gcode_lines(program_of(placed(profile), profile), profile))
    assert {after for line, after in pairwise(lines) if re.match("M3|M5|M280", line)} == {dwell}


def test_a_file_ends_with_m2_only_where_that_leaves_the_pen_up():
    inverted = PROFILE.changed(pen={"up": 1000, "down": 0})
    program = program_of(placed(PROFILE), PROFILE)
    assert list(gcode_lines(program, PROFILE))[-1] == "M2"
    assert "M2" not in gcode_lines(program, inverted)


@given(st.floats(0.004, 3000), st.floats(1e-5, 2 * np.pi), st.floats(0, 6.3), st.booleans())
def test_rounding_never_spoils_an_arc(radius, sweep, phase, clockwise):
    sweep = min(sweep, 60 / radius)
    angles = phase + np.array([0, -sweep if clockwise else sweep])
    ends = radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    program = program_of([ends - ends[0] + 100.0004], PROFILE)
    op, centre = program.op.copy(), np.tile(100.0004 - ends[0], (len(program), 1))
    op[3] = Op.CLOCKWISE if clockwise else Op.ANTICLOCKWISE
    modes, length = Modes(), 0.0
    for line in gcode_lines(replace(program, op=op, centre=centre), PROFILE):
        path = np.array([modes.position, *modes.follow(parse(clean(line)))])
        length += np.linalg.norm(np.diff(path, axis=0), axis=1).sum() if modes.motion else 0
    assert length == pytest.approx(radius * sweep, rel=0.02, abs=0.03)


def test_a_dense_circle_is_simplified_and_drawn_without_stutter():
    drawing, program = curves(PROFILE)
    sim = simulated_machine(PROFILE)
    sim.record = True
    ready(sim).stream(program)
    assert_same_ink(sim.paper.strokes, drawing.strokes, 0.15)
    assert len(sim.lines) < 600 and not sim.overflows
    circle = next(track for track in sim.paper.tracks if track.inked)
    moving = circle.times[np.flatnonzero(np.diff(circle.points, axis=0).any(axis=1))[[0, -1]] + (0, 1)]
    assert np.ptp(moving) < 2 * np.pi * 30 / 50 * 1.05


def test_the_judge_accepts_the_file_and_agrees_on_its_time(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared)
    from judge import gcode

    drawing, program = curves(PROFILE)
    judged = gcode.read("\n".join(gcode_lines(program, PROFILE)))
    assert_same_ink(judged.strokes, drawing.strokes, 0.15)
    sim = simulated_machine(PROFILE)
    ready(sim).stream(program)
    assert sim.job_seconds == pytest.approx(judged.seconds, rel=0.03)
    assert estimate_seconds(program, PROFILE) == pytest.approx(judged.seconds, rel=0.03)


@pytest.mark.skipif(not shutil.which("rs274"), reason="LinuxCNC's rs274 is not installed")
@pytest.mark.parametrize(
    "name", ["grbl-servo", "grbl-z", "grbl-0.9-servo", "grblhal", "fluidnc-pen", "idraw2-a3"]
)
def test_linuxcnc_accepts_the_file(name, tmp_path):
    profile = load_profile(name)
    lines = list(gcode_lines(curves(profile)[1], profile))
    (tmp_path / "job.ngc").write_text("\n".join(lines) + "\n")
    run = subprocess.run(["rs274", "-g", "job.ngc"], cwd=tmp_path, capture_output=True, text=True, check=True)
    moves = len(re.findall("STRAIGHT_TRAVERSE|STRAIGHT_FEED|ARC_FEED", run.stdout))
    assert moves == sum(bool(re.match("G[0-3] ", line)) for line in lines)

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.machine.drivers.gcode.parser import GcodeError, Modes, clean, parse


def follow(*lines):
    modes = Modes()
    return [point for line in lines for point in modes.follow(parse(clean(line)))]


def test_case_spaces_and_comments_do_not_matter():
    assert parse(clean("n5 g01 X 1.5 (cat (1).svg) y-.5 ; X9")) == ([1], [], {"N": 5, "X": 1.5, "Y": -0.5})


def test_inches_relative_moves_and_offsets_all_end_in_millimetres():
    path = follow("G20 G0 X1", "G91 Y1", "G21 G90", "G92 X0", "G0 X1")
    assert path == [(25.4, 0, 0), (25.4, 25.4, 0), (26.4, 25.4, 0)]


def test_a_refused_line_changes_nothing():
    modes = Modes()
    with pytest.raises(GcodeError):
        modes.follow(parse("G20G91G1X1"))
    assert modes == Modes()


@given(st.floats(0.5, 200), st.floats(0.05, 6.2), st.booleans())
def test_an_arc_by_radius_is_the_arc_by_centre(radius, sweep, clockwise):
    turn = -1 if clockwise else 1
    x, y = radius * math.sin(sweep), turn * radius * (1 - math.cos(sweep))
    end = f"G{2 if clockwise else 3} F100 X{x:.9f} Y{y:.9f}"
    for shape in (f"J{turn * radius:.9f}", f"R{radius if sweep < math.pi else -radius:.9f}"):
        points = np.array([(0, 0, 0), *follow(end + shape)])[:, :2]
        assert np.hypot(*(points - (0, turn * radius)).T) == pytest.approx(radius, rel=1e-3)
        assert np.hypot(*np.diff(points, axis=0).T).sum() == pytest.approx(radius * sweep, rel=0.01)


@given(st.text("GMXYZIJRF0123-.+ (;)é", max_size=20))
def test_any_text_is_followed_or_refused_with_a_code(line):
    try:
        assert np.isfinite(follow("F100", line.replace("000", ""))).all()
    except GcodeError as error:
        assert error.code in (1, 2, 4, 22, 24, 25, 33, 34, 35)

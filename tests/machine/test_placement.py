import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError
from robodraw.machine.motion.program import Op, compile_program
from robodraw.machine.placement import place
from robodraw.machine.profile import load_profile
from robodraw.machine.reach import RingSector
from robodraw.machine.sheet import lay_sheet

A4 = (297.0, 210.0)
sides = st.integers(1, 5000)
points = st.tuples(st.integers(-400, 400), st.integers(-50, 400))


@given(sides, sides, st.sampled_from([0, 90, 180, 270, -90]))
def test_a_frame_is_centred_on_its_point_and_comes_back(width, height, rotate):
    placement = place((width, height), A4, 0.04, rotate, (148.5, 105))
    frame = Drawing([np.array([[0, 0], [width, height]]) - 0.5], (width, height), "px")
    low, high = placement.to_paper(frame).bounds
    assert np.allclose(low + high, A4)
    assert sorted(high - low) == pytest.approx(sorted([0.04 * width, 0.04 * height]))
    assert np.allclose(placement.to_pixels(placement.to_paper(frame)).strokes[0], frame.strokes[0])


@pytest.mark.parametrize(("rotate", "side"), [(0, (-1, 1)), (90, (1, 1)), (180, (1, -1)), (270, (-1, -1))])
def test_the_top_left_corner_goes_round_clockwise(rotate, side):
    corner = transform(np.zeros((1, 2)), place((100, 80), A4, 1, rotate, (148.5, 105)).matrix)[0]
    assert np.sign(corner - np.divide(A4, 2)).tolist() == list(side)


@given(points, points)
def test_an_arms_reach_is_checked_along_the_whole_segment(start, end):
    x, y = np.linspace(start, end, 4001).T
    radius, bearing = np.hypot(x, y), np.abs(np.arctan2(x, y))
    inside = ((radius >= 130) & (radius <= 360) & (bearing <= math.radians(70))).all()
    overshoot = RingSector(130, 360, math.radians(70)).overshoot(np.array([start]), np.array([end]))[0]
    assert abs(overshoot) < 0.01 or inside == (overshoot < 0)


@pytest.mark.parametrize(
    ("origin", "x", "y", "expected"),
    [
        ("lower-left", "right", "up", (10, 20)),
        ("upper-left", "right", "down", (10, 190)),
        ("upper-left", "right", "up", (10, -190)),
        ("upper-right", "down", "left", (190, 287)),
        ("centre", "right", "up", (-138.5, -85)),
    ],
)
def test_the_origin_corner_and_the_axes_decide_the_coordinates(tmp_path, origin, x, y, expected):
    file = tmp_path / "mine.toml"
    file.write_text(f'extends = "grbl-servo"\nbed.origin = "{origin}"\naxes = {{ x = "{x}", y = "{y}" }}')
    profile = load_profile(file)
    dot = Drawing([np.array([[10.0, 20.0]])], A4, "mm")
    program = compile_program(dot, profile, lay_sheet(profile, A4, 10))
    assert np.allclose(program.xy[program.op == Op.PEN_DOWN], expected)


def test_ink_out_of_reach_is_refused_with_its_overshoot():
    profile = load_profile("grbl-servo")
    line = Drawing([np.array([[10.0, 20.0], [10.0, 300.0]])], A4, "mm")
    with pytest.raises(RobodrawError, match=r"3\.0+ mm beyond the reach"):
        compile_program(line, profile, lay_sheet(profile, A4, 10))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.drawing import Drawing, pack, points_at
from robodraw.machine.motion.curves import TOLERANCE, fit_moves
from robodraw.machine.motion.program import Op, compile_program
from robodraw.machine.motion.timing import step_seconds
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import lay_sheet
from tests.shapes import circle, furthest, lines

PROFILE = load_profile("grbl-servo")
SQUARE = lines([(10, 10), (30, 10), (30, 30), (10, 30), (10, 10)])


def fitted(strokes, arcs=True, lookahead=15):
    return fit_moves(*pack(strokes), PROFILE.costs(), arcs=arcs, lookahead=lookahead)


def program_of(strokes, **motion):
    profile = PROFILE.model_copy(update={"motion": PROFILE.motion.model_copy(update=motion)})
    return compile_program(Drawing(strokes, (297, 210), "mm"), profile, lay_sheet(profile, (297, 210), 0))


def inked(program):
    return (program.op >= Op.LINE) & (program.op <= Op.ANTICLOCKWISE)


def drawing_seconds(strokes, **motion):
    program = program_of(strokes, **motion)
    return step_seconds(program, PROFILE)[inked(program)].sum()


def wander(seed):
    """A path of gentle bends, tight curls and sharp corners, at a scale from 0.01 to 1 mm a step."""
    rng = np.random.default_rng(seed)
    bends = np.repeat(rng.normal(0, 0.15, 8), 12) + rng.uniform(-3.2, 3.2, 96) * (rng.random(96) < 0.08)
    path = np.cumsum(10 ** rng.uniform(-2, 0) * np.exp(1j * np.cumsum(bends)))
    return 100 + np.stack([path.real, path.imag], axis=1)


def test_a_hundred_collinear_points_are_one_move():
    assert fitted([np.linspace((5, 5), (105, 40), 100)]).points.tolist() == [[5, 5], [105, 40]]


@pytest.mark.parametrize(("arcs", "most"), [(True, 5), (False, 130)])
def test_a_circle_of_ten_thousand_points_is_a_few_moves(arcs, most):
    moves = fitted([circle((100, 100), 50, 10_000)], arcs)
    assert len(moves.points) <= most and moves.turn.any() == arcs


@pytest.mark.parametrize("arcs", [True, False])
@pytest.mark.parametrize("radius", [2, 10, 60])
def test_circles_are_drawn_at_full_feed(radius, arcs):
    at_full_feed = 2 * np.pi * radius / 50 + 50 / 800
    assert drawing_seconds([circle((100, 100), radius, 2000)], arcs=arcs) < 1.02 * at_full_feed


def test_rounding_a_corner_halves_the_time_that_it_costs():
    straight = drawing_seconds(lines([(10, 10), (90, 10)]))
    assert drawing_seconds(SQUARE) - straight < 0.55 * (drawing_seconds(SQUARE, lookahead=1) - straight)


def test_a_machine_that_stops_at_every_point_gets_no_extra_points():
    assert np.array_equal(fitted(SQUARE, lookahead=1).points, SQUARE[0])


def test_dots_repeats_and_retraced_lines_survive():
    moves = fitted(lines([(5, 5)], [(7, 7), (7, 7)], [(0, 0), (9, 0), (3, 0)]))
    assert moves.points.tolist() == [[5, 5], [7, 7], [7, 7], [0, 0], [9, 0], [3, 0]]
    assert moves.offsets.tolist() == [0, 1, 3, 6] and moves.along.tolist() == pytest.approx(
        [0, 0, 0, 0, 9, 15]
    )
    assert fitted([]).offsets.tolist() == [0]


def test_arcs_stay_on_a_bed_whose_edge_the_drawing_touches():
    polygon = circle((0, 0), 20, 62)
    assert program_of([polygon - polygon.min(axis=0)]).chords()[0].min() > -0.005


@given(st.integers(0, 10**6), st.booleans())
def test_the_machine_keeps_within_the_tolerance_both_ways(seed, arcs):
    stroke = wander(seed)
    program = program_of([stroke], arcs=arcs)
    points, step = program.chords()
    path = points[(inked(program) | (program.op == Op.PEN_DOWN))[step]]
    assert furthest([path], [stroke], 0.1) < TOLERANCE and furthest([stroke], [path], 0.1) < TOLERANCE
    assert np.array_equal(path[[0, -1]], stroke[[0, -1]])


@given(st.integers(0, 10**6))
def test_arcs_survive_rounding_and_points_know_their_place(seed):
    stroke = wander(seed)
    moves = fitted([stroke])
    assert (np.diff(moves.along) >= 0).all()
    assert np.hypot(*(points_at(stroke, moves.along) - moves.points).T).max() < 0.2
    arcs = np.flatnonzero(moves.turn)
    start, end, centre = (
        array.round(3) for array in (moves.points[arcs - 1], moves.points[arcs], moves.centres[arcs])
    )
    assert (np.hypot(*(end - start).T) > 0.09).all()  # never taken for a full circle
    assert (np.abs(np.hypot(*(start - centre).T) - np.hypot(*(end - centre).T)) < 0.005).all()  # error:33

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Pen, stroke_lengths
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.machine.motion.program import compile_program
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import lay_sheet
from robodraw.planners.routing import plan, route
from tests.shapes import circle, furthest, lines

PROFILE = load_profile("grbl-servo")
COMB = lines(
    *([(x, 50), (x + 30, 50)] for x in range(10, 160, 30)), *([(x, 50), (x, 53)] for x in range(40, 160, 30))
)


def routed(strokes, authored=False, end=(0, 0), **options):
    context = Context(0.5, (0, 0), PROFILE.costs(), end, PlanOptions.parse(**options))
    return route(Drawing(strokes, (297, 210), "mm"), context, authored=authored).strokes


def planned(strokes, width=3, drawn=None, **options):
    context = Context(2, (0, 200), PROFILE.costs(0.25), (0, 200), PlanOptions.parse(**options))
    return plan(
        render(strokes, (200, 200), width), drawn and render(drawn, (200, 200), width), context
    ).strokes


def seconds(strokes):
    program = compile_program(Drawing(strokes, (297, 210), "mm"), PROFILE, lay_sheet(PROFILE, (297, 210), 10))
    return estimate_seconds(program, PROFILE)


def scribbles(seed):
    """Dots, lines and loops on a coarse grid, so that many of their ends meet."""
    rng = np.random.default_rng(seed)
    strokes = [10 + 8.0 * rng.integers(0, 5, (rng.integers(1, 4), 2)) for _ in range(rng.integers(1, 25))]
    return strokes + [circle(rng.uniform(20, 60, 2), 6, 12) for _ in range(rng.integers(3))]


def test_an_i_keeps_its_dot():
    strokes = planned(lines([(100, 80), (100, 160)], [(100, 55)]), width=5)
    assert sorted(len(stroke) == 1 for stroke in strokes) == [False, True]


def test_a_figure_eight_is_one_stroke():
    angles = np.linspace(0, 2 * np.pi, 300)
    eight = 100 + np.stack([45 * np.sin(2 * angles), 85 * np.sin(angles)], axis=1)
    (stroke,) = planned([eight])
    assert stroke_lengths([stroke]) == pytest.approx(stroke_lengths([eight]), rel=0.01)


def test_a_plus_sign_is_two_straight_strokes():
    strokes = planned(lines([(20, 100), (180, 100)], [(100, 20), (100, 180)]))
    assert len(strokes) == 2 and all(np.ptp(stroke, axis=0).min() < 0.3 for stroke in strokes)


@pytest.mark.parametrize("width", [1, 3])
def test_a_one_pixel_spur_adds_no_lift_and_no_detour(width):
    strokes = planned(lines([(20, 100), (180, 100)], [(90, 100), (90, 101)]), width, retrace=False)
    assert stroke_lengths(strokes) == pytest.approx([160], abs=1)


@pytest.mark.parametrize("width", [2, 3, 8])
def test_clean_lines_and_corners_are_drawn_where_they_are(width):
    shapes = [circle((140, 140), 30), *lines([(20, 20), (90, 20), (90, 90), (20, 90), (20, 20)])]
    strokes = planned(shapes, width)
    assert len(strokes) == 2
    assert furthest(strokes, shapes) < 0.5 and furthest(shapes, strokes) < 0.8


def test_continuing_draws_only_what_is_missing():
    target = lines([(20, 50), (180, 50)], [(20, 150), (180, 150)])
    assert furthest(planned(target[1:], drawn=target[:1]), target[1:]) < 1


def test_keep_direction_reverses_none_of_ten_parallel_lines():
    hatching = lines(*([(20, y), (180, y)] for y in range(20, 170, 15)))
    for strokes in (routed(hatching, keep_direction=True), planned(hatching, keep_direction=True)):
        assert [stroke[0, 0] < stroke[-1, 0] for stroke in strokes] == [True] * 10
    assert sum(stroke[0, 0] < stroke[-1, 0] for stroke in routed(hatching)) == 5


def test_keep_order_only_joins_strokes_that_follow_on():
    strokes = lines([(0, 0), (80, 80)], [(80, 80), (70, 80)], [(5, 5)], [(90, 90), (9, 9)])
    result = [stroke.tolist() for stroke in routed(strokes, keep_order=True)]
    assert result == [[[0, 0], [80, 80], [70, 80]], [[5, 5]], [[90, 90], [9, 9]]]


@pytest.mark.parametrize(("gap", "count"), [(0, 1), (0.25, 1), (0.45, 2)])
def test_ends_join_only_well_within_the_pen_width(gap, count):
    assert len(routed(lines([(10, 10), (50, 10)], [(90, 10), (50 + gap, 10)]), authored=True)) == count


@pytest.mark.parametrize(
    ("authored", "retrace", "retraced"),
    [(False, None, True), (False, False, False), (True, None, False), (True, True, True)],
)
def test_short_teeth_are_retraced_where_that_is_allowed(authored, retrace, retraced):
    strokes = routed(COMB, authored, retrace=retrace)
    assert len(strokes) == (1 if retraced else 5)
    assert stroke_lengths(strokes).sum() == pytest.approx(162 + 12 * retraced)


def test_a_loop_is_entered_at_its_nearest_point():
    (loop,) = routed([circle((100, 100), 50)], authored=True)
    assert np.hypot(*loop[0]) < 93 and np.array_equal(loop[0], loop[-1])


def test_the_pen_is_kept():
    red = Pen("red", "#ff0000")
    drawing = Drawing(COMB, (297, 210), "px", pens=[red] * len(COMB))
    assert route(drawing, Context(0.5, (0, 0), PROFILE.costs())).pens == [red]


def test_a_few_strokes_get_close_to_the_best_order_there_is():
    strokes = list(np.random.default_rng(1).uniform(10, 200, (4, 2, 2)))
    orders = itertools.product(itertools.permutations(strokes), itertools.product([1, -1], repeat=4))
    best = min(seconds([line[::way] for line, way in zip(*order, strict=True)]) for order in orders)
    assert seconds(routed(strokes)) <= 1.005 * best


def test_a_shuffled_grid_of_dots_is_visited_neighbour_by_neighbour():
    dots = np.random.default_rng(0).permutation(np.mgrid[10:160:5, 10:160:5].reshape(2, -1).T) * 1.0
    path = np.concatenate(routed(list(dots[:, None])))
    assert len(path) == 900 and stroke_lengths([path])[0] < 1.03 * 900 * 5


def test_hundreds_of_lines_from_one_point_pair_up():
    spokes = [np.array([(100, 100), tip]) for tip in circle((100, 100), 80, 301)[1:]]
    assert len(routed(spokes, authored=True)) <= 151


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_routing_keeps_the_ink_bounds_retracing_and_never_slows(seed, retrace, keep_direction):
    strokes = scribbles(seed)
    result = routed(strokes, retrace=retrace, keep_direction=keep_direction)
    assert furthest(strokes, result, step=3) < 1e-6 and furthest(result, strokes, step=3) < 0.2
    ink = stroke_lengths(strokes).sum()
    assert ink - 1e-6 <= stroke_lengths(result).sum() <= ink * (1.15 if retrace else 1) + 0.6
    assert seconds(result) <= seconds(strokes) + 0.01
    assert seconds(routed(result, True, keep_direction=keep_direction)) <= seconds(result) + 0.01


@given(st.integers(0, 10**6), st.sampled_from([None, (0, 0)]))
def test_keep_direction_keeps_every_step(seed, end):
    def steps(strokes):
        return {(*a, *b) for stroke in strokes for a, b in itertools.pairwise(stroke.tolist()) if a != b}

    strokes = scribbles(seed)
    assert steps(strokes) <= steps(routed(strokes, end=end, keep_direction=True))


def test_the_same_seed_gives_the_same_plan():
    first, second = (np.concatenate(routed(scribbles(5), seed=3)) for _ in range(2))
    assert np.array_equal(first, second)

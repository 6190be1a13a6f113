import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.drawing import Drawing, Pen, Span, remaining, resample, stroke_lengths, transform
from robodraw.core.render import render

coordinates = st.integers(0, 400).map(lambda quarter: quarter / 4)
strokes = st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=8).map(np.array)
LINE = np.array([[0.0, 0.0], [10.0, 0.0]])


@given(st.lists(strokes, min_size=1, max_size=4), st.floats(0, 1), st.floats(0, 1))
def test_what_is_done_and_what_remains_add_up_to_the_plan(lines, first, second):
    plan = Drawing(lines, (100, 100), "px")
    start, end = np.sort([first, second]) * stroke_lengths(lines)[0]
    left = remaining(plan, [Span(0, start, end)])
    assert left.ink_length == pytest.approx(plan.ink_length - (end - start), abs=1e-6)


def test_remaining_keeps_order_pens_and_undrawn_dots():
    red = Pen("red", "#ff0000")
    plan = Drawing([LINE, LINE[:1], LINE[1:]], (10, 10), "px", pens=[Pen(), Pen(), red])
    left = remaining(plan, [Span(0, 2, 4), Span(0, 3, 6), Span(1, 0, 0)])
    assert [stroke[:, 0].tolist() for stroke in left.strokes] == [[0, 2], [6, 10], [10]]
    assert left.pens == [Pen(), Pen(), red]


def test_overlap_reaches_into_what_is_done_and_joins_pieces_that_meet():
    left = remaining(
        Drawing([LINE], (10, 10), "px"), [Span(0, 0, 3), Span(0, 5, 5.5), Span(0, 8, math.inf)], 0.5
    )
    assert [stroke[:, 0].tolist() for stroke in left.strokes] == [[2.5, 8.5]]


@given(strokes, st.floats(0.5, 5))
def test_resampling_keeps_the_ends_and_the_spacing(stroke, step):
    points = resample(stroke, step)
    assert np.allclose(points[[0, -1]], stroke[[0, -1]])
    assert (np.hypot(*np.diff(points, axis=0).T) <= step + 1e-9).all()


@given(strokes)
def test_a_perspective_map_is_undone_by_its_inverse(stroke):
    matrix = np.array([[1.2, 0.1, 5], [-0.2, 0.9, 7], [1e-3, 2e-3, 1]])
    assert np.allclose(transform(transform(stroke, matrix), np.linalg.inv(matrix)), stroke)


@given(st.floats(0, math.tau), st.floats(1.5, 8))
def test_a_rendered_line_has_the_area_of_the_pens_path(angle, width):
    line = 50 + 30 * np.array([[-1], [1]]) * [math.cos(angle), math.sin(angle)]
    area = 60 * width + math.pi * width**2 / 4
    assert render([line], (100, 100), width).darkness.sum() == pytest.approx(area, rel=0.03)


def test_a_dot_is_rendered_and_ink_off_the_canvas_is_not():
    ink = render([np.array([[3.0, 1.0]]), LINE - 50], (6, 4), 1)
    assert np.argwhere(ink.mask).tolist() == [[1, 3]]

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from robodraw.sources.fills import fill_region, hatch_region

corners = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=3, max_size=9, unique=True)


def inked(strokes, pen_width):
    return shapely.union_all([shapely.LineString(stroke).buffer(pen_width / 2) for stroke in strokes])


@given(corners, st.sampled_from([0.7, 1.0, 2.5]))
def test_a_fill_has_no_gap_and_no_spill(points, pen):
    region = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    strokes = fill_region(region, pen)
    within_reach = region.buffer(-0.55 * pen).buffer(0.45 * pen)
    assert within_reach.difference(inked(strokes, 1.15 * pen)).area < 0.01 * pen**2
    assert inked(strokes, pen).difference(region.buffer(0.12 * pen)).is_empty


@pytest.mark.parametrize(
    "shape", [shapely.box(0, 0, 40, 25), shapely.Point(0, 0).buffer(20) - shapely.Point(0, 0).buffer(9)]
)
def test_a_simple_area_takes_one_stroke_and_little_spare_ink(shape):
    (stroke,) = fill_region(shape, 0.5)
    assert shapely.LineString(stroke).length * 0.5 < 1.25 * shape.area


def test_hatching_is_evenly_spaced_and_joined():
    (stroke,) = hatch_region(shapely.box(0, 1, 40, 29), 0.5, spacing=2, degrees=0)
    np.testing.assert_allclose(np.unique(stroke[:, 1].round(6)), np.arange(2, 29, 2))


def test_what_is_too_small_to_draw_gives_no_stroke():
    assert fill_region(shapely.box(0, 0, 9, 0.4), 0.5) == []
    assert hatch_region(shapely.box(0, 0.2, 9, 1.5), 0.5, spacing=2, degrees=0) == []

import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw import RobodrawError
from robodraw.core.drawing import Drawing
from robodraw.core.options import PlanOptions
from robodraw.core.options.layout import Margins
from robodraw.machine.tiles import cut_into_tiles
from tests.text.sheets import box, ink, saved, sheets, svg

GCODE = "G21\nG90\nG0 Z2\nG0 X10 Y-10\nG1 Z-1 F900\nG1 X50\nG1 Y-40\nG0 Z2\n"  # 40 x 30 mm, off the bed


def frame(width, height):
    """A picture with no size of its own, whose ink is its edge."""
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    return Drawing([corners], (width, height), "px")


def page(width, height):
    return svg('<path d="M20 30h40v10" fill="none" stroke="black"/>', width, height)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (10, 35.75, 287, 174.25)),
        ({"height": 50}, (98.5, 80, 198.5, 130)),
        ({"width": 100, "height": 20}, (128.5, 95, 168.5, 115)),
        ({"width": 100, "align": "bottom-right"}, (187, 150, 287, 200)),
        ({"width": 100, "align": "left"}, (10, 80, 110, 130)),
        ({"width": 100, "at": "2,3cm"}, (20, 30, 120, 80)),
        ({"width": 100, "at": (100, 100), "align": "centre"}, (50, 75, 150, 125)),
        ({"at": "187,20"}, (187, 20, 287, 70)),
        ({"margin": "10,20,30,77", "align": "top"}, (77, 10, 277, 110)),
        ({"margin": "55,0"}, (48.5, 55, 248.5, 155)),
        ({"height": 100, "rotate": 90, "align": "top-left"}, (10, 10, 60, 110)),
    ],
)
def test_a_picture_lands_where_it_is_put(options, expected):
    assert box(ink(frame(200, 100), **options)) == pytest.approx(expected)


def test_a_turn_is_suggested_when_it_pays_and_made_when_asked(caplog):
    caplog.set_level(logging.INFO, "robodraw")
    assert box(ink(frame(200, 100), rotate="auto")) == box(ink(frame(200, 100)))
    assert "--rotate auto" not in caplog.text
    ink(frame(100, 200))
    assert "46% larger each way; --rotate auto" in caplog.text
    assert box(ink(frame(100, 200), rotate="auto")) == pytest.approx((10, 35.75, 287, 174.25))


@pytest.mark.parametrize(
    ("size", "options", "paper", "expected"),
    [
        ((162, 114), {}, (162, 114), (20, 30, 60, 40)),
        ((210, 297), {}, (210, 297), (20, 30, 60, 40)),
        ((297, 420), {}, (420, 297), (380, 20, 390, 60)),
        ((297.0022, 210.0072), {}, (297, 210.01), (20, 30, 60, 40)),
        ((162, 114), {"paper": "a4"}, (297, 210), (20, 30, 60, 40)),
        ((210, 297), {"paper": "a4", "rotate": "auto"}, (297, 210), (257, 20, 267, 60)),
        ((162, 114), {"paper": "a4", "at": "100,50"}, (297, 210), (120, 80, 160, 90)),
        ((162, 114), {"align": "bottom-right"}, (162, 114), (112, 94, 152, 104)),
    ],
)
def test_a_page_with_a_size_is_the_sheet_unless_one_is_named(size, options, paper, expected):
    drawing = ink(page(*size), **options)
    assert drawing.size == paper
    assert box(drawing) == pytest.approx(expected, abs=0.01)


def test_layers_that_are_placed_one_at_a_time_stay_in_register():
    body = '<g id="a"><path d="M20 20h9" stroke="red"/></g><g id="b"><path d="M50 60h9" stroke="red"/></g>'
    assert box(ink(svg(body), align="top-left", layers="b")) == pytest.approx((40, 50, 49, 50))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"at": "5,5"}, (5, 5, 45, 35)),
        ({"align": "bottom-right"}, (247, 170, 287, 200)),
        ({"height": 60, "align": "top-left"}, (10, 10, 90, 70)),
        ({"rotate": 90}, (133.5, 85, 163.5, 125)),
    ],
)
def test_gcode_is_placed_by_its_ink(options, expected):
    assert box(ink(saved("off.gcode", GCODE), **options)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"at": "10"}, "X,Y"),
        ({"at": "290,10"}, "leaves no room"),
        ({"at": "200,10", "width": 100}, "--width of up to 87mm"),
        ({"height": 300}, "--height of up to 138.5mm"),
        ({"align": "left-right"}, "--align cannot"),
        ({"margin": "1,2,3,4,5"}, "TOP,RIGHT"),
        ({"margin": "110,0"}, "leaves no room"),
        ({"tiles": "0x2"}, "--tiles cannot"),
        ({"tiles": "auto"}, "needs the drawing's size"),
    ],
)
def test_a_place_that_cannot_be_is_refused(options, cause):
    with pytest.raises(RobodrawError, match=cause):
        sheets(frame(200, 100), **options)


def test_three_margins_mean_what_they_do_in_css():
    margin = PlanOptions.parse(margin="3,1,2cm").margin
    assert (margin.top, margin.right, margin.bottom, margin.left, margin) == (30, 10, 20, 10, 10)


def test_tiles_meet_at_their_margins_and_blank_ones_are_left_out():
    slope = Drawing([np.array([(0, 0), (554, 190)]) - 0.5], (554, 380), "px")
    left, right = sheets(slope, tiles="2x2", trim_marks=False)
    assert [left.name, right.name] == ["tile 1 across, 1 down", "tile 2 across, 1 down"]
    assert box(left.drawing) == pytest.approx((10, 10, 287, 105))
    assert box(right.drawing) == pytest.approx((10, 105, 287, 200))


def test_a_tile_has_trim_marks_on_the_lines_of_its_edges_and_its_place_in_the_margins(caplog):
    slope = Drawing([np.array([(0, 0), (554, 190)]) - 0.5], (554, 380), "px")
    tile, bare = (sheets(slope, tiles="2x2", trim_marks=marks)[1].drawing for marks in (None, False))
    added = tile.strokes[len(bare.strokes) :]
    points = np.concatenate(added)
    assert (np.abs(points - (148.5, 105)) > (139.3, 95.8)).any(axis=1).all()  # trimming takes all of it off
    assert len(added) > 20
    lines = sorted(stroke[0, np.ptp(stroke, axis=0).argmin()] for stroke in added[-8:])
    assert lines == pytest.approx([10, 10, 10, 10, 200, 200, 287, 287])
    assert not caplog.text.count("trim marks")
    assert len(sheets(slope, tiles="2x2", margin=2)[0].drawing.strokes) == 1
    assert "trim marks have no room" in caplog.text


def test_tiles_auto_takes_the_sheets_that_the_size_needs():
    poster = svg('<path d="M0 50H600" stroke="black"/>', 600, 100)
    for plans in sheets(poster, tiles="auto"), sheets(frame(600, 1), tiles="auto", width=600, align="top"):
        assert len(plans) == 3
    bare = sheets(poster, tiles="auto", trim_marks=False)
    assert sum(plan.drawing.ink_length for plan in bare) == pytest.approx(600)
    assert len(sheets(text="CONGRATULATIONS", text_size=100, tiles="auto")) == 4


points = st.tuples(st.integers(0, 30).map(lambda x: x * 10.0), st.integers(0, 16).map(lambda y: y * 10.0))


@given(st.lists(st.lists(points, min_size=1, max_size=6), min_size=1, max_size=5))
def test_tiles_put_together_are_the_drawing_once(strokes):
    drawing = Drawing([np.array(stroke) for stroke in strokes], (300, 160))
    tiles = cut_into_tiles(drawing, (120, 100), Margins(5, 12, 15, 8))
    together = [
        stroke + np.array([100 * column - 8, 80 * (1 - row) - 15])
        for (row, column), tile in tiles.items()
        for stroke in tile.strokes
    ]
    assert Drawing(together).ink_length == pytest.approx(drawing.ink_length)
    for point in np.concatenate(drawing.strokes):
        assert np.hypot(*(np.concatenate(together) - point).T).min() < 1e-6

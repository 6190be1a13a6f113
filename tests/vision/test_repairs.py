"""The steps after the ink network, on readings that are set here, so that no weights can hide a fault."""

import numpy as np
import pytest

from benchmarks import picture_samples as samples
from robodraw.core.render import render
from robodraw.sources.raster.solids import solid_areas
from robodraw.vision.artwork import Artwork
from robodraw.vision.colouring import with_colouring, with_touches
from robodraw.vision.sheet_finding import sheet_corners
from robodraw.vision.tidying import sure_marks, with_clean_margins


def marks(strokes, width=3):
    return render([np.array(stroke, float) for stroke in strokes], samples.SIZE, width).darkness


def test_a_small_sure_dot_stays_and_a_larger_doubtful_smear_goes():
    ink = np.zeros((40, 40), np.float32)
    ink[5:7, 5:7], ink[20:24, 20:24], ink[30, 30] = 0.9, 0.72, 1
    kept = sure_marks(ink) >= 0.5
    assert kept[5:7, 5:7].all() and kept.sum() == 4


@pytest.mark.parametrize(("drawing", "rule_stays"), [(0.98, False), (0.65, True)])
def test_a_doubtful_mark_in_the_margin_goes_unless_the_whole_drawing_is_as_doubtful(drawing, rule_stays):
    rule, note, tail = [(20, 0), (20, 479)], [(600, 20), (625, 20)], [(480, 160), (480, 10)]
    ink = drawing * marks(samples.house()) + 0.7 * marks([rule, tail]) + 0.98 * marks([note])
    inland = np.zeros(ink.shape, bool)
    inland[55:-55, 55:-55] = True
    kept = with_clean_margins(ink, ink, inland) >= 0.5
    assert kept[200, 20] == rule_stays
    assert kept[20, 610] and kept[20, 480]


def test_the_smaller_of_two_dabs_is_filled_with_the_larger():
    face, smaller = marks([samples.ring(320, 240, 170)], 12), marks([[(380, 200)]], 16)
    unseen = np.zeros_like(face)
    assert solid_areas(face + smaller, 1.3, False, unseen) is None
    solid = solid_areas(face + smaller + marks([[(260, 200)]], 21), 1.3, False, unseen)
    assert solid[200, 260] and solid[200, 380]


@pytest.mark.parametrize(("others", "filled"), [(1, True), (3, False)])
def test_like_marks_are_all_filled_or_all_traced(others, filled):
    dashes = [marks([[(x, 180), (x, 225)]], 18) for x in range(220, 270 + 50 * others, 50)]
    ink = marks([samples.ring(320, 240, 200)], 8) + sum(dashes)
    solid = solid_areas(ink, 1.3, False, dashes[0] * np.float32(0.9))
    assert [solid is not None and solid[200, x] for x in (220, 270)] == [filled, filled]


def coloured_page(colour, window):
    page, area = np.full((480, 640, 3), 255.0), np.zeros((480, 640), np.float32)
    page[window], area[window] = colour, 1
    return page, area


@pytest.mark.parametrize("visible", [True, False])
def test_a_line_in_colouring_stays_only_if_the_picture_shows_it(visible):
    page, tint = coloured_page((250, 170, 120), np.s_[100:400, 100:500])
    line = [np.array([(200.0, 250), (400, 250)])]
    pixels = samples.as_bytes(samples.drawn(line, width=4, page=page) if visible else page)
    artwork = with_colouring(Artwork(marks(line, 4), pixels, ""), pixels, tint, 0 * tint)
    assert (artwork.darkness[250, 300] >= 0.5) == visible
    assert artwork.tints.labels[200, 300] and artwork.darkness[95:105, 300].max() >= 0.5


@pytest.mark.parametrize(("odds", "kept"), [(0.35, True), (0.05, False)])
def test_a_red_mouth_is_not_lost_between_a_line_and_an_area(odds, kept):
    page, mouth = coloured_page((210, 70, 60), np.s_[300:312, 270:370])
    face = [samples.ring(320, 240, 170)]
    artwork = Artwork(marks(face), samples.as_bytes(samples.drawn(face, page=page)), "", solid=0 * mouth)
    assert (with_touches(artwork, odds * mouth, odds * mouth).darkness[306, 275:365] >= 0.5).all() == kept


@pytest.mark.parametrize(("colour", "hatched"), [((30, 150, 60), True), ((60, 50, 140), False)])
def test_a_solid_area_is_hatched_unless_it_has_the_colour_of_its_lines(colour, hatched):
    page, solid = coloured_page(colour, np.s_[220:370, 140:360])
    pixels = samples.as_bytes(samples.drawn(samples.house(), width=4, ink=(60, 50, 140), page=page))
    artwork = Artwork(np.maximum(marks(samples.house(), 4), solid), pixels, "", solid=solid)
    artwork = with_colouring(artwork, pixels, 0 * solid, solid)
    assert (artwork.tints is not None and artwork.tints.labels[250, 180] > 0) == hatched
    assert (artwork.darkness[250, 180] < 0.5) == hatched


@pytest.mark.parametrize(("beyond", "is_sheet"), [(255, False), (200, True)])
def test_a_box_near_the_edge_of_the_picture_is_a_sheet_only_if_something_else_lies_beyond(beyond, is_sheet):
    inside = np.zeros((480, 640), bool)
    inside[15:-15, 15:-15] = True
    box = np.array([(15.0, 15), (624, 15), (624, 464), (15, 464), (15, 15)])
    photo = samples.photographed(samples.drawn([box], page=np.where(inside, 255, beyond)[..., None]))
    assert (sheet_corners(photo, inside) is not None) == is_sheet

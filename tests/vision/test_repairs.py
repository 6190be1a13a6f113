"""The steps after the ink network, on readings that are set here, so that no weights can hide a fault."""

import numpy as np
import pytest

from benchmarks import picture_samples as samples
from robodraw.core.render import render
from robodraw.sources.raster.solids import solid_areas
from robodraw.vision.artwork import Artwork
from robodraw.vision.colouring import with_colouring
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


@pytest.mark.parametrize(("colour", "hatched"), [((30, 150, 60), True), ((60, 50, 140), False)])
def test_a_solid_area_is_hatched_unless_it_has_the_colour_of_its_lines(colour, hatched):
    page, solid = np.full((480, 640, 3), 255.0), np.zeros((480, 640), np.float32)
    page[220:370, 140:360], solid[220:370, 140:360] = colour, 1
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

"""The steps after the ink network, on readings that are set here, so that no weights can hide a fault."""

import numpy as np
import pytest
from scipy.special import expit

from benchmarks import picture_samples as samples
from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, transform
from robodraw.core.render import render
from robodraw.pipeline import reference_profile
from robodraw.sources.raster.solids import solid_areas
from robodraw.sources.raster.styles import traced_layers
from robodraw.vision import consensus, filters
from robodraw.vision.artwork import Artwork, Tints
from robodraw.vision.colouring import with_colouring, with_touches
from robodraw.vision.sheet_finding import sheet_corners, straighten, widened
from robodraw.vision.tidying import sure_marks, with_clean_margins, without_curled_edges, without_knots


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


def test_a_sliver_along_a_sheets_edge_goes_and_a_line_that_runs_off_the_sheet_stays():
    kept = without_curled_edges(marks([[(100, 477), (300, 475)], [(480, 160), (480, 0)]])) >= 0.5
    assert not kept[470:].any() and kept[:160, 480].all()


def test_gaps_between_passes_are_closed_but_not_a_letters_loop_or_cross_hatching():
    outline = [
        samples.ring(320, 240, 200),
        [(120, 215), (127, 230), (127, 250), (120, 265)],
        [(320, 40), (320, 150)],
    ]
    hatching = [[(300 + at, 150), (300 + at, 198)] for at in range(0, 49, 8)]
    hatching += [[(300, 150 + at), (348, 150 + at)] for at in range(0, 49, 8)]
    ink = marks([*outline, *hatching, samples.ring(580, 60, 4)], 5)
    assert ink[240, 123] < 0.5
    closed = without_knots(ink) >= 0.5
    assert closed[240, 123] and not closed[60, 580] and not closed[154:198:8, 304:348:8].any()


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


def test_a_markers_cramped_rings_are_lines_and_its_dabs_are_not():
    rings = marks([samples.ring(x, 200, 13) for x in (260, 380)], 15)
    ink = marks([samples.ring(320, 240, 170)], 10) + rings + marks([[(320, 300)]], 22)
    solid = solid_areas(ink, 1.3, False, 0 * ink)
    assert solid[300, 320] and not solid[:260].any()


@pytest.mark.parametrize(("pen", "kept"), [((30, 110, 40), True), ((235, 20, 80), False)])
def test_doubted_pink_is_a_pale_pen_unless_a_red_one_may_be_showing_through(pen, kept):
    stars = [samples.ring(x, 60, 30) for x in (100, 300, 500)]
    pixels = samples.drawn(stars, ink=(252, 195, 212), page=samples.drawn(samples.house(), ink=pen))
    logits = np.select([marks(samples.house()) > 0.5, marks(stars) > 0.5], [5, -0.3], -8).astype(np.float32)
    logits += consensus.shifts(samples.as_bytes(pixels), logits, np.ones(logits.shape, bool))
    assert (sure_marks(expit(logits))[:95] >= 0.5).any() == kept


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


def test_a_mouth_that_a_line_crosses_is_kept_whole():
    page, mouth = coloured_page((210, 70, 60), np.s_[300:312, 270:370])
    nose = [np.array([(320.0, 250), (320, 340)])]
    artwork = Artwork(marks(nose), samples.as_bytes(samples.drawn(nose, page=page)), "", solid=0 * mouth)
    odds = mouth * np.where(np.arange(640) < 320, 0.35, 0.05).astype(np.float32)
    assert (with_touches(artwork, odds, odds).darkness[306, 275:365] >= 0.5).all()


@pytest.mark.parametrize(("colour", "filled"), [((250, 200, 20), False), ((30, 40, 130), True)])
def test_a_shape_in_the_pen_of_its_lines_is_filled_only_if_it_is_dark(colour, filled):
    page, solid = coloured_page(colour, np.s_[180:300, 260:380])
    rays = [np.array([(150.0, 240), (490, 240)]), np.array([(320.0, 70), (320, 410)])]
    pixels = samples.as_bytes(samples.drawn(rays, width=6, ink=colour, page=page))
    sun = Artwork(np.maximum(marks(rays, 6), solid), pixels, "", solid=solid)
    darkness = with_colouring(sun, pixels, 0 * solid, solid).darkness
    assert (darkness[210, 290] >= 0.5) == filled and darkness[240, 180] >= 0.5


@pytest.mark.parametrize("trunk", [None, (150, 140, 120)])
def test_a_lone_dark_shape_is_filled_and_a_paler_part_never_comes_out_darker(trunk):
    page, solid = coloured_page((30, 110, 40), np.s_[60:260, 200:440])
    tail = [np.array([(430.0, 250), (470, 280)])]
    if trunk:
        page[260:450, 295:345], solid[260:450, 295:345] = trunk, 1
    pixels = samples.as_bytes(
        np.where(solid[..., None], page, samples.drawn(tail, width=5, ink=(150, 190, 150)))
    )
    tree = Artwork(np.maximum(marks(tail, 5), solid), pixels, "", solid=solid)
    inked = with_colouring(tree, pixels, 0 * solid, solid).darkness >= 0.5
    assert inked[160, 320] >= inked[350, 320] if trunk else inked[160, 320]


def test_two_crayons_are_hatched_two_ways_and_two_tones_of_one_are_not():
    page, tint = coloured_page((40, 140, 50), np.s_[100:400, 50:590])
    page[100:400, 230:410], page[100:400, 410:590] = (175, 235, 180), (190, 110, 60)
    pixels = samples.as_bytes(page)
    tints = with_colouring(Artwork(0 * tint, pixels, ""), pixels, tint, 0 * tint).tints
    labels = tints.labels[250, [140, 320, 500]]
    deep, pale, brown = np.take(tints.slants, labels - 1, mode="wrap")
    assert len(set(labels)) == 3 and deep == pale != brown


def areas_drawn(artwork):
    layers = traced_layers(artwork, Context(1.5, (0, 0), reference_profile().costs()))
    (drawing,) = (layer.content for layer in layers if isinstance(layer.content, Drawing))
    return marks(drawing.strokes, 1.5) >= 0.5


@pytest.mark.parametrize(
    ("other", "mouth", "outlined", "hatched"),
    [
        ((250, 215, 90), 0, 1, True),
        ((250, 215, 90), 1, 1, False),
        ((250, 215, 90), 0, 0, False),
        ((40, 60, 200), 0, 1, False),
    ],
)
def test_yellow_is_hatched_unless_it_is_a_face_a_glow_or_beside_a_far_deeper_colour(
    other, mouth, outlined, hatched
):
    labels, ink = np.zeros((480, 640), np.uint8), mouth * marks([[(120, 320), (230, 320)]])
    labels[100:400, 50:300], labels[100:400, 340:590] = 1, 2
    ink += filters.spread(labels * (labels > 1 - outlined), filters.TOUCHING) > 0
    palette = np.array([(255, 255, 255), (250, 230, 80), other], np.uint8)
    drawn = areas_drawn(Artwork(ink, palette[labels], "", Tints(labels, palette), solid=0 * ink))
    assert drawn[labels == 1].any() == hatched and drawn[labels == 2].any()


def test_a_broad_markers_dab_is_a_dot_that_shows_but_does_not_dwarf_the_lines():
    ink = marks([samples.ring(320, 240, 170), [(260, 200)]], 24)
    drawn = areas_drawn(Artwork(ink, samples.as_bytes(255 * (1 - ink)), "", solid=0 * ink))
    assert drawn[200, 260] and 4 <= np.sqrt(drawn.sum()) <= 8


def test_straightening_cuts_off_no_mark_but_takes_in_nothing_from_far_away():
    corners = np.array([(100.0, 50), (500, 70), (520, 430), (80, 420)])
    assert widened(corners, np.array([(300.0, 200), (630, 240)])) == pytest.approx(corners, abs=0.01)
    sheet, back = straighten(np.zeros((480, 640), np.uint8), widened(corners, np.array([(70.0, 200)])))
    ((x, y),) = transform(np.array([(70.0, 200)]), np.linalg.inv(back))
    assert 0 < x < 20 and 0 < y < len(sheet)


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

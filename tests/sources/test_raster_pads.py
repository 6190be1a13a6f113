"""A writing pad's margins and holes are left out, and long lines that were drawn on it stay whole."""

import numpy as np
import pytest

from benchmarks import picture_samples as samples
from benchmarks.picture_samples import drawn, house, photographed, ruled
from robodraw.core.drawing import resample
from robodraw.core.render import render
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.holes import without_holes
from robodraw.vision.whole_lines import with_whole_lines
from tests.sources.test_raster_paper import assert_same_lines, traced

BLUE, BLACK, GREY = (30, 30, 130), (25, 25, 25), (95, 95, 100)
SQUARES = ruled(squared=True, degrees=0, colour=(185, 190, 200))
MARGIN = np.array([(80.0, -5), (80, 485)])


def inked(strokes, width=2.5):
    return render(strokes, samples.SIZE, width).darkness > 0.5


def read(logits, picture):
    return (
        with_whole_lines(logits.astype(np.float32), photographed(picture), np.ones(logits.shape, bool), False)
        > 0.5
    )


@pytest.mark.parametrize("pen", [BLUE, BLACK])
def test_a_firm_margin_is_left_out_and_the_line_that_crosses_it_stays_whole(pen):
    page = drawn([MARGIN], width=2.5, ink=GREY, page=SQUARES)
    strokes = traced(photographed(drawn(house(), ink=pen, page=page), noise=2))
    assert_same_lines(strokes, house())
    ground = [line for line in strokes if line[:, 1].min() > 390]
    assert len(ground) == 1 and ground[0][:, 0].min() < 65


def test_faint_brings_a_margin_back():
    page = photographed(
        drawn(house(), ink=BLUE, page=drawn([MARGIN], width=2.5, ink=GREY, page=SQUARES)), noise=2
    )
    x, y = np.concatenate([resample(line, 1) for line in traced(page, faint=1.2)]).T
    assert np.count_nonzero((np.abs(x - 80) < 2) & (y < 380)) > 300


@pytest.mark.parametrize(
    ("line", "colour", "page"),
    [
        (MARGIN, GREY, (255, 255, 255)),  # a pencil horizon on plain paper
        (np.array([(80.0, 50), (80, 440)]), GREY, SQUARES),  # it stops short of the edges
        (np.array([(388.0, -5), (388, 485)]), BLUE, SQUARES),  # a table's column, in the writer's pen
    ],
)
def test_other_long_lines_are_no_margins(line, colour, page):
    picture = drawn(house(), ink=BLUE, page=drawn([line], width=2.5, ink=colour, page=page))
    truth = inked([line, *house()])
    assert read(np.where(truth, 6, -8), picture)[truth].all()


def test_a_line_that_is_drawn_along_a_margin_stays():
    side = np.array([(80.0, 100), (80, 250)])
    picture = drawn([side, *house()], ink=BLUE, page=drawn([MARGIN], width=2.5, ink=GREY, page=SQUARES))
    column = read(np.where(inked([MARGIN, *house()]), 6, -8), picture)[:, 80]
    assert column[100:250].all() and not column[:85].any() and not column[265:390].any()


def test_a_doubted_stretch_of_a_plain_line_is_kept_but_a_real_gap_is_not_bridged():
    parts = [np.array([(30.0, 60), (400, 70)]), np.array([(440.0, 71), (610, 76)])]
    logits = np.where(inked([*parts, *house()]), 5.0, -8)
    for doubt in np.s_[50:90, 150:220], np.s_[50:90, 400:440]:
        logits[doubt] = np.where(inked([np.concatenate(parts)])[doubt], -0.8, -8)
    along = read(logits, drawn(parts, width=2, ink=GREY, page=drawn(house(), ink=BLACK)))[50:90].any(axis=0)
    assert along[35:395].all() and not along[415:425].any()


def test_a_scrap_of_a_rule_that_is_otherwise_left_out_goes_too():
    logits = np.where(inked(house()), 6.0, np.where(SQUARES[..., 0] < 235, -2.9, -8))
    logits[51:54, 400:480] = 0.8
    found = read(logits, drawn(house(), ink=BLACK, page=SQUARES))
    assert not found[:90].any() and found[inked(house())].all()


@pytest.mark.parametrize("snowing", [False, True])
def test_holes_are_left_out_but_figures_in_the_margin_and_snow_stay(snowing):
    discs = inked([np.array([(x, 26.0)]) for x in (130, 320, 510)] + [np.array([(90.0, 130)])] * snowing, 17)
    lines = inked([*house(), *(np.array([(14.0, y), (28, y), (18, y + 20)]) for y in (150, 300))])
    marked = (discs | lines).astype(np.float32)
    artwork = Artwork(marked, samples.as_bytes(255 - 200 * marked), "a drawing on paper")
    inset = filters.depth(np.pad(np.ones_like(lines), 1))[1:-1, 1:-1] / len(lines)
    assert np.array_equal(without_holes(artwork, inset).marked, lines | discs & snowing)


def test_firm_rims_are_left_out_but_an_underline_at_the_edge_of_a_crop_stays():
    rims = [samples.ring(x, 26, 9)[: len(samples.ring(0, 0, 9)) // 2] for x in (130, 320, 510)]
    underline = np.array([(150.0, 474), (450, 475)])
    picture = drawn([underline, *house()], ink=BLUE, page=drawn(rims, width=2, ink=(130,) * 3))
    strokes = traced(photographed(picture, noise=2))
    assert_same_lines(strokes, [underline, *house()])
    assert min(line[:, 1].min() for line in strokes) > 100


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_on_plain_paper_of_any_shape_no_plain_ink_is_lost_and_none_appears_on_bare_paper(seed):
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(8, 700, 2).tolist())
    lines = list(rng.uniform(-0.2, 1.2, (rng.integers(1, 8), 2, 2)) * size)
    for line in lines[::2]:
        line[1, seed % 2] = line[0, seed % 2] + rng.normal(0, 10)
    truth = render(lines, size, 3).darkness > 0.5
    paper = np.ones_like(truth)
    paper[: rng.integers(len(paper) // 3)] = False
    logits = np.where(truth, filters.blur(rng.normal(2, 60, truth.shape), 6), -9).astype(np.float32)
    pixels = samples.as_bytes(drawn(lines, size, ink=rng.uniform(0, 200, 3)))
    found = with_whole_lines(logits, pixels, paper, False) > 0.5
    assert found[logits > 3].all() and not found[~truth].any()


def test_a_strip_too_long_for_opencv_to_sample_keeps_its_line():
    logits = np.full((60, 33000), -9, np.float32)
    logits[30:33], logits[10:14, 500:520] = 5, 5
    pixels = np.where(logits > 0, 40, 220).astype(np.uint8)
    assert np.array_equal(
        with_whole_lines(logits, pixels, np.ones(logits.shape, bool), False) > 0.5, logits > 0
    )

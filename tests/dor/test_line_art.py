"""Both learned planners draw line art object by object and contour by contour."""

import numpy as np
import pytest

import robodraw
from robodraw.core.render import render
from tests.dor.test_planner import gap, lines


@pytest.fixture(params=["dor", "visuomotor"])
def recover(request):
    def strokes_of(truth, size, width=3, bands=(), **options):
        ink = render(truth, size, width).over(render(bands, size, 24))
        picture = (255 - 255 * ink.darkness).astype(np.uint8)
        return robodraw.trace(picture, method=request.param, style="lines", **options).strokes

    return strokes_of


def ring(x, y, radius):
    turn = np.linspace(0, 2 * np.pi, 60)
    return np.c_[x + radius * np.cos(turn), y + radius * np.sin(turn)]


@pytest.mark.parametrize("freckles", [0, 120])  # with them, it is too large to be taken whole
def test_line_art_goes_contour_by_contour_from_the_outline_inwards(recover, freckles):
    head, sun = ring(420, 330, 260), ring(60, 60, 35)
    eyes, pupils = ([ring(x, 250, radius) for x in (330, 510)] for radius in (55, 20))
    hairline, nose = lines([236, 146, 604, 146], [420, 146, 420, 340])  # each ends on another line
    dots = [np.array([[280.0 + 20 * (n % 15), 370 + 18 * (n // 15)]]) for n in range(freckles)]
    truth = [head, *eyes, *pupils, hairline, nose, sun]
    strokes = recover(truth + dots, (720, 620))
    assert len(strokes) == len(truth) + freckles
    turns = [next(n for n, s in enumerate(strokes) if max(gap([s], [t]), gap([t], [s])) < 5) for t in truth]
    assert turns[0] == 0 and turns[-1] == len(strokes) - 1
    assert turns[1] < turns[3] and turns[2] < turns[4]


def test_a_figure_comes_before_the_horizon_behind_it(recover):
    body, head = ring(400, 300, 150), ring(400, 90, 60)
    horizon = lines([10, 200, 288, 200], [512, 200, 790, 200])
    strokes = recover([*horizon, body, head], (800, 480), script="sketch")
    assert gap([body, head], strokes[:-2]) < 5 and gap(strokes[-2:], horizon) < 5


def test_a_rim_that_ends_along_the_edge_is_no_horizon(recover):
    rim = ring(320, 320, 300)[6:] * [1, 0.7]  # its gap is on the right, where it ends upright
    figure = [*(ring(320, 224, radius) for radius in (40, 80, 120, 160)), ring(90, 224, 40)]
    assert gap(recover([rim, *figure], (640, 450))[:1], [rim]) < 5


def test_a_thin_handle_does_not_run_on_into_a_broad_saucer(recover):
    handle, saucer = lines([60, 40, 60, 200], [60, 200, 130, 420, 560, 420])
    cup = [ring(350, 190, radius) for radius in (40, 80, 120, 160)]
    strokes = recover([handle, *cup], (620, 480), bands=[saucer])
    (thin,) = (stroke for stroke in strokes if gap([handle[:1]], [stroke]) < 5)
    assert gap([thin], [handle]) < 25


def test_a_leaf_is_closed_before_its_vein_is_drawn(recover):
    leaf, vein = lines(
        [300, 560, 480, 300, 380, 40, 40, 200, 60, 560, 300, 560], [300, 560, 160, 520, 120, 300]
    )
    edge, *inside = recover(
        [leaf, vein, ring(280, 280, 90), ring(280, 280, 60), ring(280, 280, 30)], (520, 600)
    )
    assert max(gap([edge], [leaf]), gap([leaf], [edge])) < 8 and len(inside) == 4


def test_bold_line_art_is_not_taken_for_a_character(recover):
    frame = lines([20, 20, 420, 20, 420, 420, 20, 420, 20, 20])
    bars = [line for at in (120, 220, 320) for line in lines([at, 20, at, 420], [20, at, 420, at])]
    first, *others = recover([*frame, *bars], (440, 440), width=9)
    assert max(gap([first], frame), gap(frame, [first])) < 8 and len(others) == len(bars)


@pytest.mark.parametrize("recover", ["dor"], indirect=True)
def test_a_zigzag_with_barbs_at_its_tips_is_one_stroke(recover):
    zigzag = np.array([[40.0 + 30 * n, 60 + 120 * (n % 2)] for n in range(9)])
    barbs = lines(*([x, y, x, y + 5 * np.sign(y - 120)] for x, y in zigzag[1:-1]))
    assert len(recover([zigzag, *barbs], (320, 240), script="sketch")) == 1


def test_inside_a_frame_the_main_object_comes_first(recover):
    frame, cells = lines([10, 10, 790, 10, 790, 490, 10, 490, 10, 10]), range(300, 741, 55)
    grid = [line for at in cells for line in lines([at, 30, at, 470], [300, at - 270, 740, at - 270])]
    starts = np.array([stroke[0] for stroke in recover([*frame, ring(120, 120, 50), *grid], (800, 500))])
    assert gap([starts[:1]], frame) < 3 and (starts[1:-1, 0] > 290).all() and starts[-1, 0] < 180

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

import robodraw
from robodraw.core.drawing import Drawing, Pen, remaining, resample
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.planners.continuation import POOR_FIT, fit_target, spans_on_ink
from robodraw.sources.layer import Layer

SIZE = (256, 256)
TURN = np.linspace(0, 2 * np.pi, 50)
RING = np.column_stack([np.cos(TURN), np.sin(TURN)])
HOUSE = [
    np.array([[70.0, 120], [70, 195], [185, 195], [185, 120]]),
    np.array([[58.0, 120], [128, 62], [197, 120], [58, 120]]),
    np.array([[95.0, 195], [95, 150], [120, 150], [120, 195]]),
    RING * 13 + (155, 150),
    np.array([[160.0, 88], [160, 60], [174, 60], [174, 100]]),
]


def copied(strokes, scale=1.0, angle=0.0, shift=(0, 0), wobble=1.5):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    centred = [resample(stroke, 2.0) - 128 for stroke in strokes]
    return [(s + wobble * np.sin(s[:, ::-1] / 30)) @ turn * scale + 128 + shift for s in centred]


def picture(strokes, pen=2.5, zoom=1):
    ink = render([stroke * zoom for stroke in strokes], (256 * zoom,) * 2, pen)
    return np.uint8(255 * (1 - ink.darkness))


def gaps(strokes, others):
    points, theirs = (np.concatenate([resample(s, 0.5) for s in part]) for part in (strokes, others))
    return cKDTree(theirs).query(points)[0]


def rest_of(begun, target=HOUSE, method="fast", **drawn):
    return robodraw.trace(picture(target), method=method, style="lines", drawn=picture(begun, **drawn))


@pytest.mark.parametrize(
    ("scale", "angle", "x", "y"),
    [
        (0.4, 0.1, -60, 50),
        (1.4, -0.05, 0, 0),
        (0.8, 0.35, 25, -20),
        (1.1, -0.35, -15, 10),
        (0.6, -0.2, 55, 55),
    ],
)
def test_the_rest_follows_a_shifted_scaled_and_turned_start(scale, angle, x, y):
    copy = copied(HOUSE, scale, angle, (x, y))
    drawing = rest_of(copy[:2])
    assert drawing.fit > 0.75
    assert gaps(drawing.strokes, copy[2:]).max() < 4
    assert gaps(copy[2:], drawing.strokes).max() < 5


@pytest.mark.parametrize("method", ["dor", "visuomotor", "fast"])
def test_our_lines_meet_theirs_and_never_run_along_them(method):
    copy = copied(HOUSE, 0.9, 0.1, (8, -6))
    strays = [np.array([[20.0, 30], [30, 38]]), np.array([[220.0, 225], [226, 214]])]
    ours = rest_of(copy[:2] + strays, method=method).strokes
    assert gaps(ours, copy[2:]).max() < 4
    assert np.mean(gaps(ours, copy[:2]) < 2) < 0.08
    feet = [copy[2][[0]], copy[2][[-1]], copy[4][[0]], copy[4][[-1]]]
    points = np.concatenate([resample(stroke, 0.5) for stroke in ours])
    for foot in feet:
        assert gaps([point[None] for point in points[np.hypot(*(points - foot).T) < 6]], copy[:2]).min() < 2


def test_a_broad_pen_on_a_large_picture():
    copy = copied(HOUSE, 1.1, -0.1, (-10, 5))
    drawing = robodraw.trace(
        picture(HOUSE, 3, 4), method="fast", style="lines", drawn=picture(copy[:3], 12, 4)
    )
    assert gaps(drawing.strokes, [stroke * 4 for stroke in copy[3:]]).max() < 14


def test_a_finished_copy_leaves_nothing():
    assert rest_of(copied(HOUSE, 0.95, 0.05, (4, 4))).strokes == []


@pytest.mark.parametrize("marks", [[], [np.array([[30.0, 30], [38, 36]]), np.array([[200.0, 220]])]])
def test_a_blank_sheet_gets_the_whole_picture_in_place(marks):
    drawing = rest_of(marks)
    assert drawing.fit == 1
    assert max(gaps(drawing.strokes, HOUSE).max(), gaps(HOUSE, drawing.strokes).max()) < 2.5


def test_the_start_of_another_picture_fits_poorly():
    spiral = RING * np.linspace(15, 80, 50)[:, None] + 128
    assert rest_of([spiral, RING * 25 + 70]).fit < POOR_FIT


def test_one_line_of_a_close_pair_leaves_the_other():
    pair = [*HOUSE[:2], np.array([[85.0, 140], [170, 140]]), np.array([[85.0, 145], [170, 145]])]
    assert gaps(rest_of(pair[:3], pair).strokes, pair[3:]).max() < 1.5


def test_ready_layers_follow_the_warp_and_keep_their_pens():
    copy, red = copied(HOUSE, 0.85, 0.12, (10, 0)), Pen("red", "#ff0000")
    layers = [
        Layer(Pen(), render(HOUSE[:3], SIZE, 2.5)),
        Layer(red, Drawing(HOUSE[3:], SIZE, "px", pens=[red] * 2), True),
    ]
    fit = fit_target(layers, render(copy[:3], SIZE, 2.5), 1.0)
    [layer] = fit.layers
    assert set(layer.content.pens) == {red}
    assert gaps(layer.content.strokes, copy[3:]).max() < 3


def test_an_outlined_area_is_filled_and_a_copied_bold_line_is_left_alone():
    target = np.minimum(picture(HOUSE[:3], 7, 2), picture([np.array([[155.0, 150]])], 52, 2))
    copy = [2 * stroke for stroke in copied(HOUSE, 0.9, 0.05, (5, 5), wobble=0.5)]
    start = np.uint8(255 * (1 - render([*copy[:2], copy[3]], (512, 512), 2.5).darkness))
    ours = robodraw.trace(target, method="fast", style="filled", drawn=start).strokes
    middle = copy[3].mean(axis=0)
    assert gaps([middle + 15 * RING, middle[None]], ours).max() < 2
    assert gaps([copy[2]], ours).mean() < 3
    assert np.mean(gaps(copy[:2], ours) < 5) < 0.15


@given(st.integers(20, 100), st.integers(6, 100))
def test_the_gap_in_a_line_is_what_remains(start, length):
    plan = Drawing([np.array([[10.0, 50], [240, 50]]), np.array([[30.0, 90]])], SIZE, "px")
    darkness = render([plan.strokes[0] + (0, 2)], SIZE, 2).darkness
    darkness[:, start : start + length] = 0
    gap, dot = remaining(plan, spans_on_ink(plan, Ink(darkness), tolerance=2)).strokes
    assert gap[[0, -1], 0] == pytest.approx([start, start + length], abs=1.1)
    assert dot.tolist() == [[30, 90]]
    assert remaining(plan, spans_on_ink(plan, Ink(darkness, darkness > 0), tolerance=2)).strokes == []

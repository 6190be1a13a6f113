import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from robodraw.core.drawing import distances_along
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.graph import extract, split
from tests.shapes import circle, furthest, lines


def graph_of(strokes, width=3, side=128):
    return extract(render(strokes, (side, side), width))


def degrees(graph):
    return sorted(graph.degrees.tolist())


def test_blank_ink_has_an_empty_graph():
    graph = graph_of([])
    assert graph.components == [] and split(graph, 10).components == []


@pytest.mark.parametrize("width", [1.2, 2, 3, 8, 30])
@pytest.mark.parametrize("angle", [0, 17, 45, 90, 128])
def test_a_line_is_one_component_from_end_to_end(width, angle):
    half = 100 * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    line = np.array([150.3 - half, 150.3 + half])
    graph = graph_of([line], width, 300)
    assert degrees(split(graph)) == [1, 1]
    assert furthest(graph.components, [line]) < 0.5 + 0.02 * width
    assert furthest([line], graph.components) < 0.7 + 0.03 * width
    assert graph.line_width == pytest.approx(width, abs=0.5)


@pytest.mark.parametrize(("width", "ledge"), [(3, 6), (4, 7)])
def test_a_corner_just_past_a_junction_stays_square(width, ledge):
    box = np.array([(20.0, 60), (110, 60), (110, 90), (20, 90), (20, 60)])
    posts = [np.array([(x, 20.0), (x, 60)]) for x in (20 + ledge, 110 - ledge)]
    assert furthest(graph_of([box, *posts], width).components, [box, *posts]) < 0.15


@pytest.mark.parametrize("radius", [9, 40])
def test_a_circle_is_one_smooth_loop(radius):
    graph = split(graph_of([circle((63.4, 64.2), radius)]))
    assert graph.ends.tolist() == [[0, 0]]
    assert np.abs(np.hypot(*(graph.components[0] - (63.4, 64.2)).T) - radius).max() < 0.25


@pytest.mark.parametrize("width", [2, 5, 20])
def test_a_dot_is_kept_as_one_point(width):
    (dot,) = graph_of(lines([(60, 50)]), width).components
    assert dot.shape == (1, 2) and np.abs(dot - (60, 50)).max() < 0.3


@pytest.mark.parametrize("width", [2, 3, 9])
@pytest.mark.parametrize("rise", [25, 45, 80])
def test_a_crossing_is_one_junction(width, rise):
    graph = graph_of(
        lines([(20, 100 - rise), (180, 100 + rise)], [(20, 100 + rise), (180, 100 - rise)]), width, 200
    )
    assert degrees(graph) == [1, 1, 1, 1, 4]
    assert np.hypot(*(graph.nodes[graph.degrees == 4][0] - 100)) < 1


def test_the_bar_of_an_h_is_not_taken_for_a_crossing():
    graph = graph_of(lines([(60, 20), (60, 100)], [(70, 20), (70, 100)], [(60, 60), (70, 60)]))
    assert degrees(graph) == [1, 1, 1, 1, 3, 3]


@pytest.mark.parametrize("width", [2.5, 4, 10])
@pytest.mark.parametrize("stem", [20, 108])
def test_a_stem_does_not_bend_the_line_that_it_meets(width, stem):
    tee = lines([(15, 64.5), (113, 64.5)], [(64.5, 64.5), (64.5, stem)])
    assert furthest(graph_of(tee, width).components, tee) < 0.35


@pytest.mark.parametrize("width", [2, 3, 8])
@pytest.mark.parametrize(
    "corners", [[(30, 30), (160, 40), (150, 170), (25, 150)], [(100, 20), (140, 180), (60, 180)]]
)
def test_real_corners_stay_sharp_and_in_place(width, corners):
    graph = graph_of(lines([*corners, corners[0]]), width, 200)
    assert degrees(graph) == [2]
    assert len(split(graph).nodes) == len(corners)
    assert furthest(lines(*([corner] for corner in corners)), graph.components) < 1 + 0.1 * width


def test_blur_jpeg_and_pinholes_add_no_components():
    strokes = [circle((100, 100), 60), *lines([(20, 30), (180, 170)])]
    darkness = cv2.GaussianBlur(render(strokes, (200, 200), 7).darkness, (0, 0), 1.5)
    saved = io.BytesIO()
    Image.fromarray((255 * darkness).astype(np.uint8)).save(saved, "JPEG", quality=25)
    darkness = np.asarray(Image.open(saved), np.float32) / 255
    darkness[100, 100] = 0
    graph = extract(Ink(darkness))
    assert degrees(graph) == [1, 1, 4, 4]
    assert furthest(graph.components, strokes) < 1


def test_unknown_pixels_count_as_paper():
    known = np.ones((128, 128), bool)
    known[:, 64:] = False
    ink = Ink(render(lines([(10, 60), (120, 60)]), (128, 128), 3).darkness, known)
    assert extract(ink).nodes[:, 0].max() < 64


def test_split_bounds_the_length_and_loses_nothing():
    graph = graph_of([circle((64, 64), 50)])
    pieces = split(graph, max_length=40)
    lengths = [distances_along(line)[-1] for line in pieces.components]
    assert len(lengths) == 8 and max(lengths) <= 41
    assert sum(lengths) == pytest.approx(distances_along(graph.components[0])[-1])


@given(st.integers(0, 10**6), st.sampled_from([0, 0.7, 2]), st.sampled_from([1, 7, 48]))
def test_any_blots_give_a_consistent_graph_on_the_ink(seed, blur, height):
    noise = np.random.default_rng(seed).random((height, 48), np.float32)
    ink = Ink(((cv2.GaussianBlur(noise, (0, 0), blur) if blur else noise) > 0.5).astype(np.float32))
    graph = extract(ink)
    for each in (graph, split(graph, 9)):
        assert (each.degrees > 0).all()
        for line, ends in zip(each.components, each.ends, strict=True):
            assert np.array_equal(line[[0, -1]], each.nodes[ends])
    if graph.components:
        assert furthest(graph.components, list(np.argwhere(ink.mask)[:, None, ::-1] * 1.0)) < 2.5

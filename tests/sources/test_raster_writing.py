"""Small handwriting in a photo stays legible."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import robodraw
from benchmarks import picture_samples as samples
from robodraw.core.drawing import resample

WIDTH, HEIGHT = 3, 12  # px of the pen, and of a small letter
TURNS = np.linspace(0, 1, 40)
LETTERS = [
    np.vstack([(-0.35, 0), samples.ring(0, 0, 0.45, 0.85) * (1, -1)]),  # e
    np.column_stack([1.5 * TURNS - 0.75, 0.5 - np.abs(np.sin(2 * np.pi * TURNS)) ** 0.5]),  # m
    np.column_stack([0.5 * TURNS + 0.5 * np.sin(2 * np.pi * TURNS), 0.5 - 1.8 * np.sin(np.pi * TURNS)]),  # l
]
RNG = np.random.default_rng(0)
WRITING = [
    LETTERS[RNG.integers(3)] * HEIGHT + (100 + 22 * column, 150 + 45 * row) + RNG.normal(0, 1, 2)
    for row in range(6)
    for column in range(30)
]


def photo(strokes):
    return samples.photographed(samples.drawn(strokes, (1400, 1000), WIDTH, (40, 50, 120)), noise=2)


def share_drawn(truth, strokes):
    theirs, ours = (np.vstack([resample(line, 0.3) for line in lines]) for lines in (truth, strokes))
    return np.mean(KDTree(ours).query(theirs)[0] < WIDTH / 4)


@pytest.mark.parametrize("method", ["dor", "fast"])
@pytest.mark.parametrize("crop", [None, "ink"])
def test_the_pen_goes_round_each_small_loop(method, crop):
    strokes = robodraw.trace(photo(WRITING), method=method, crop=crop).strokes
    assert share_drawn(WRITING, strokes) > 0.95
    assert share_drawn(strokes, WRITING) > 0.95
    assert len(strokes) < 1.5 * len(WRITING)


def test_a_frame_around_small_writing_is_one_stroke_and_no_sheet():
    frame = np.array([(60.0, 80), (800, 80), (800, 450), (60, 450), (60, 80)])
    strokes = robodraw.trace(photo([frame, *WRITING]), method="fast").strokes
    assert share_drawn([frame], [max(strokes, key=len)]) > 0.95

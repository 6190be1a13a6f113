from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from robodraw.core.context import Context
from robodraw.core.drawing import MoveCosts, resample, stroke_lengths
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.planners.dor import orders_of, plan
from robodraw.planners.dor.layout import lay_out
from robodraw.planners.parts.components import find_lines
from robodraw.planners.parts.page import InkLayout
from robodraw.training.dor import synthesis
from robodraw.training.order.scores import compare
from robodraw.training.strokes import fit

UNTRAINED = Path(__file__).with_name("untrained-v1.safetensors")


def lines(*strokes):
    return [np.array(stroke, float).reshape(-1, 2) for stroke in strokes]


def recover(strokes, size=(128, 128), drawn=None, **options):
    context = Context(2, (0, 0), MoveCosts(300, 600, 4800, 0.06, 0.3), options=PlanOptions.parse(**options))
    return plan(render(strokes, size, 3), drawn and render(drawn, size, 3), context).strokes


def gap(strokes, others):
    """How far the first strokes stray from the others, at worst."""
    ours, theirs = (np.concatenate([resample(stroke, 1) for stroke in group]) for group in (strokes, others))
    return max(
        np.linalg.norm(chunk[:, None] - theirs, axis=2).min(axis=1).max()
        for chunk in np.array_split(ours, len(ours) // 200 + 1)
    )


def written(character, file="latin.txt"):
    form = next(form for form in synthesis.forms(file) if form.character == character)
    return form.vary(np.random.default_rng(0), 0.1)


GLYPHS = {
    "L": lines([0, 0, 0, 9, 6, 9]),
    "Z": lines([0, 0, 8, 0, 0, 9, 8, 9]),
    "i": lines([0, 3, 0, 9], [0, 0]),
    "三": lines([1, 0, 9, 0], [2, 4, 8, 4], [0, 9, 10, 9]),
    "古": lines(
        [0, 3, 12, 2.5], [6, 0, 6, 7], [2, 7, 2.5, 12], [2, 7, 10, 7, 9.5, 12], [2.5, 11.5, 9.5, 11.5]
    ),
    "林": lines(
        *([0, 3, 5, 3], [3, 0, 3, 12], [3, 3, 0, 9], [3.5, 5, 5, 7]),
        *([6, 3, 12, 3], [9, 0, 9, 12], [9, 3, 5.5, 9.5], [9, 3, 13, 9.5]),
    ),
    "n": written("n"),
    "8": written("8"),
}


@pytest.mark.parametrize("name", GLYPHS)
def test_glyphs_are_written_as_people_write_them(name):
    truth = fit(GLYPHS[name], 128)
    strokes = recover(truth)
    assert compare(strokes, truth)[0] == 1
    assert abs(len(strokes) - len(truth)) <= len(truth) // 4


scribbles = st.lists(st.lists(st.integers(8, 120), min_size=6, max_size=6), min_size=1, max_size=6)


@settings(max_examples=15)
@given(scribbles, st.sampled_from([None, UNTRAINED]))
def test_every_component_is_drawn_whatever_the_network_says(scribble, weights):
    truth = lines(*scribble)
    components = extract(render(truth, (128, 128), 3)).components
    strokes = recover(truth, weights=weights)
    assert gap(components, strokes) < 1 and gap(strokes, components) < 1


def test_a_glyphs_likely_orders_come_with_the_planners_own_first():
    truth = fit(GLYPHS["古"], 128)
    blank, orders = orders_of([render(s, (128, 128), 3) for s in ([], truth)], ["auto"] * 2, PlanOptions())
    assert blank == [] and compare(orders[0][0], truth)[0] == 1
    assert len(orders) > 1 and all(gap(truth, strokes) < 3 for strokes, _ in orders)


def test_the_network_decides_the_order():
    truth = fit(GLYPHS["林"], 128)
    assert compare(recover(truth, weights=UNTRAINED), truth)[0] == 0


def test_no_line_is_drawn_twice_when_retracing_is_off():
    truth = fit(GLYPHS["n"], 128)
    once = stroke_lengths(extract(render(truth, (128, 128), 3)).components).sum()
    assert stroke_lengths(recover(truth, retrace=False)).sum() == pytest.approx(once)
    assert stroke_lengths(recover(truth)).sum() > once + 10


def test_a_lone_dot_and_a_blank_sheet():
    (dot,) = recover(lines([60, 70]))
    assert np.abs(dot - [60, 70]).max() < 1
    assert recover([]) == []


def test_a_begun_character_is_finished_in_order():
    truth = fit(GLYPHS["林"], 128)
    assert compare(recover(truth[4:], drawn=truth[:4]), truth[4:])[0] == 1


def page_of(rows, file, pitch, turn=0.0):
    """The strokes of each glyph, in reading order."""
    matrix = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    return [
        [
            (stroke * 2.5 + [60 + column * pitch, 90 + row * 95]) @ matrix
            for stroke in written(character, file)
        ]
        for row, text in enumerate(rows)
        for column, character in enumerate(text)
        if character != " "
    ]


@pytest.mark.parametrize(
    ("rows", "file", "pitch", "turn", "script"),
    [
        (["The quick fox", "jumps in it", "by"], "latin.txt", 42, 0, "latin"),
        (["The quick fox", "jumps in it", "by"], "latin.txt", 42, -0.1, "latin"),
        (["问间鸟东乐韦", "佥亚成风页区"], "simplified.txt", 60, 0, "cjk"),
    ],
)
def test_a_page_goes_glyph_by_glyph_in_reading_order(rows, file, pitch, turn, script):
    glyphs = page_of(rows, file, pitch, turn)
    truth = [stroke for glyph in glyphs for stroke in glyph]
    ink = render(truth, (680, 400), 3)
    passages = lay_out(InkLayout.of(find_lines(extract(ink), ink)), "auto")
    assert [passage.script for passage in passages] == [script] * len(rows)
    owners = [np.argmin([gap([s[:1]], glyph) for glyph in glyphs]) for s in recover(truth, (680, 400))]
    assert owners == sorted(owners) and len(set(owners)) == len(glyphs)


def test_a_large_sketch_is_drawn_whole_with_few_lifts():
    truth = [line for at in range(20, 400, 30) for line in lines([at, 5, at + 9, 405], [5, at, 405, at + 9])]
    strokes = recover(truth, (420, 420))
    assert gap(truth, strokes) < 2.5
    assert len(strokes) <= 1.5 * len(truth)
    assert stroke_lengths(strokes).sum() < 1.1 * stroke_lengths(truth).sum()


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no NVIDIA GPU")
def test_a_gpu_gives_the_same_order():
    truth = fit(GLYPHS["林"], 128)
    assert compare(recover(truth, device="cuda"), recover(truth, device="cpu"))[1] < 0.5

"""Ready drawings as sources, and our own files read back."""

import json

import numpy as np
import pytest

import robodraw
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.pens import Pen
from robodraw.export import export
from robodraw.pipeline import plan_source, reference_profile

LINES = [
    [(90, 10), (10, 10)],
    [(50, 60)],
    [(10, 20), (10, 70), (30, 70)],
    [(80, 20), (80, 30)],
    [(5, 5), (6, 9)],
]
PENS = [Pen("fine <b>& 猫")] * 3 + [Pen("% bold"), Pen("gel", "#ffffff")]


def plan(source, **options):
    return plan_source(source, reference_profile(), PlanOptions.parse(**options))


def points(drawing):
    return [stroke.round(3).tolist() for stroke in drawing.strokes]


def test_a_script_s_drawing_is_drawn_where_and_as_it_stands():
    drawing = plan(robodraw.Drawing(LINES, (100, 80))).drawing
    assert (drawing.size, points(drawing)) == ((100, 80), [np.array(line).tolist() for line in LINES])


def test_fast_may_reorder_it():
    given, fast = (plan(robodraw.Drawing(LINES), method=method).summary for method in ("dor", "fast"))
    assert (fast.ink_mm, fast.travel_mm < given.travel_mm) == (given.ink_mm, True)


def test_a_drawing_in_pixels_is_laid_out_as_a_picture():
    drawing = plan(robodraw.Drawing([[(-0.5, -0.5), (-0.5, 9.5)]], (10, 10), "px")).drawing
    assert points(drawing) == [[[53.5, 200], [53.5, 10]]]


def test_pens_may_be_given_by_name_and_are_each_fetched_once():
    drawing = robodraw.Drawing(LINES, pens=["red", "navy", "red", "navy", "red"])
    assert plan(drawing).summary.pens == ["red", "navy"]
    assert plan(drawing, pens=1).summary.pens == ["black"]


@pytest.mark.parametrize("suffix", [".svg", ".json"])
def test_our_own_files_read_back_to_the_same_pens_and_strokes(tmp_path, suffix):
    saved = plan(robodraw.Drawing(LINES, (100, 80), pens=PENS))
    export(saved, tmp_path / f"plan{suffix}")
    again = plan(tmp_path / f"plan{suffix}").drawing
    assert (again.pens, again.size, points(again)) == (PENS, (100, 80), points(saved.drawing))


@pytest.mark.parametrize(
    ("drawing", "cause"),
    [
        (robodraw.Drawing([]), "no strokes"),
        (robodraw.Drawing([[(1, 2)], []]), "Stroke 1"),
        (robodraw.Drawing([[(1, np.nan)]]), "Stroke 0"),
        (robodraw.Drawing([[(1, 2, 3)]]), "Stroke 0"),
        (robodraw.Drawing(LINES, (0, 5)), "size"),
        (robodraw.Drawing(LINES, unit="in"), "unit"),
        (robodraw.Drawing(LINES[:1], pens=["sparkly"]), "not a pen colour"),
        (robodraw.Drawing(LINES[:1], pens=[(255, 0, 0)]), "pen cannot be"),
        (robodraw.Drawing([[(1, 1), (400, 1)]]), "--fit"),
    ],
)
def test_a_faulty_drawing_is_refused_with_its_cause(drawing, cause):
    with pytest.raises(RobodrawError, match=cause):
        plan(drawing)


@pytest.mark.parametrize(
    "text", ["", "[1]", '{"size": [9, 9]}', json.dumps({"format": 2, "size": [9, 9], "strokes": []})]
)
def test_other_json_is_refused(tmp_path, text):
    (path := tmp_path / "other.json").write_text(text)
    with pytest.raises(RobodrawError, match="not a drawing"):
        plan(path)

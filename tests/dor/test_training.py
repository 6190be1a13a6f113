import json

import numpy as np
import pytest

from robodraw.core.networks import read_header
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.planners.parts.components import MoveOrder, find_lines, make_part
from robodraw.training.dor import synthesis
from robodraw.training.order.labels import label
from robodraw.training.order.scores import compare
from robodraw.training.strokes import fit
from tests.dor.test_planner import GLYPHS, lines


def test_labels_follow_the_writer_and_leave_nothing_out():
    rng, right = np.random.default_rng(0), []
    for make in [synthesis.letter] * 50 + [synthesis.word] * 10:
        truth = fit(make(rng), 128)
        ink = render(truth, (128, 128), 3)
        part = make_part(find_lines(extract(ink), ink))
        moves, lifts = label(part.outline, truth)
        assert {move // 2 for move in moves} == set(range(len(part.curves)))
        right.append(compare(part.strokes(MoveOrder(moves, lifts)), truth)[0])
    assert np.mean(right) > 0.9


def test_scores_tell_order_from_direction():
    truth = fit(GLYPHS["三"], 128)
    assert compare(truth, truth) == (1, 0, 1, 1)
    assert compare(truth[::-1], truth)[2:] == (1, -1)
    right, dtw, direction, tau = compare([stroke[::-1] for stroke in truth], truth)
    assert (right, direction, tau) == (0, 0, 1) and dtw > 10


def test_mainland_order_moves_the_upright_of_wang_and_leaves_tu():
    top, upright, middle, foot = lines([0, 0, 1, 0], [0.5, 0, 0.5, 1], [0.1, 0.5, 0.9, 0.5], [0, 1, 1, 1])
    assert np.allclose(synthesis.mainland_order([top, upright, middle, foot]), [top, middle, upright, foot])
    assert np.allclose(synthesis.mainland_order([middle, upright, foot]), [middle, upright, foot])


@pytest.fixture
def backwards(tmp_path):
    """A writer who starts each letter where others end it."""
    rng = np.random.default_rng(0)
    rows = [
        {"id": number, "drawing": [(GLYPHS[name][0][::-1] + rng.normal(0, 0.4, (size, 2))).T.tolist()]}
        for number, (name, size) in enumerate([("L", 3), ("Z", 4)] * 60, 1)
    ]
    (tmp_path / "mine.ndjson").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "mine.ndjson"


def test_training_on_ones_own_strokes_teaches_their_order(cli, backwards, tmp_path):
    out = tmp_path / "mine.safetensors"
    assert (
        cli("train", "dor", backwards, "-o", out, "--preset=paper", "--steps=20", "--examples=60").code == 0
    )
    assert read_header(out)["config"]["side"] == 48
    assert sorted(path.name for path in tmp_path.glob("mine*")) == ["mine.ndjson", "mine.safetensors"]
    (rows,) = json.loads(cli("evaluate", "dor", backwards, "--weights", out, "--json").out).values()
    right = {row["method"]: row["right"] for row in rows if row["strokes"] == "all"}
    assert right == {"Simple rule": 0, "Im2Seq": 1, "Im2Seq + Seq2Order + IbC": 1, "True order": 1}


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["absent.ndjson", "-o", "w.safetensors"], "no stroke files"),
        (["mine.ndjson", "-o", "w.pt"], ".safetensors"),
    ],
)
def test_bad_arguments_get_one_sentence_and_no_file(cli, backwards, tmp_path, arguments, told):
    outcome = cli("train", "dor", *arguments)
    assert outcome.code == 1 and told in outcome.err and outcome.err.count("\n") == 1
    assert not list(tmp_path.glob("w.*"))

"""A user teaches each planner a dozen of their own drawings, from SVGs."""

import json

import numpy as np
import pytest

BACKWARDS = [  # from the bottom right, and a detail before the box round it, as few people draw
    [[65, 50], [35, 50]],
    [[80, 80], [20, 80], [20, 20], [80, 20], [80, 70]],
]


@pytest.fixture
def drawings(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "mine").mkdir()
    for number in range(12):
        points = (" ".join(map(str, rng.normal(stroke, 2).ravel())) for stroke in BACKWARDS)
        lines = "".join(f'<polyline points="{each}" fill="none" stroke="black"/>' for each in points)
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{lines}</svg>'
        (tmp_path / "mine" / f"{number}.svg").write_text(svg)
    return tmp_path / "mine"


def test_visuomotor_learns_their_order(cli, drawings, monkeypatch):
    monkeypatch.setattr("robodraw.training.visuomotor.ordering.MOVES", 60)
    monkeypatch.setattr("robodraw.training.visuomotor.run.EXAMPLES_A_STEP", 4)

    def scores(*weights):
        return json.loads(cli("evaluate", "visuomotor", drawings, "--json", *weights).out)["copying"]

    assert (
        cli("train", "visuomotor", drawings, "--preset=tune", "--steps=25", "-o", "w.safetensors").code == 0
    )
    before, after = scores(), scores("--weights=w.safetensors")
    assert after["cases"] >= 2 and (before["right_order"], after["right_order"]) == (0, 1)


def test_dor_trains_on_them_and_scores_those_that_it_left_out(cli, drawings):
    files = sorted(drawings.iterdir())
    assert (
        cli(
            "train", "dor", *files, "--preset=paper", "--steps=2", "--examples=20", "-o", "w.safetensors"
        ).code
        == 0
    )
    (rows,) = json.loads(cli("evaluate", "dor", *files, "--weights=w.safetensors", "--json").out).values()
    assert 2 <= rows[0]["drawings"] <= 3

import json

import numpy as np
import pytest
import torch
from PIL import Image

from robodraw.cli import main

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
EXPERIMENTS = {
    "general": ["copying"],
    "tune": ["copying"],
    "paper": ["recall", "regression", "first-line", "unseen-order", "unseen-sketch"],
    "faces": ["faces"],
}


@pytest.fixture
def data(tmp_path):
    """Faces of three strokes: an open outline, an eye and a mouth."""
    rng, turn = np.random.default_rng(0), np.linspace(0, 4.5, 12)
    face = [
        50 * np.array([np.cos(turn), np.sin(turn)]),
        [[-20, -10], [-10, -10]],
        [[-20, 0, 20], [20, 30, 20]],
    ]
    records = [
        {
            "id": str(number),
            "label": "face",
            "split": "train" if number else "test",
            "drawing": [rng.normal(stroke, 1).tolist() for stroke in face],
        }
        for number in range(9)
    ]
    (tmp_path / "faces.ndjson").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "faces.ndjson"


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=[pytest.mark.cuda, NO_GPU])])
@pytest.mark.parametrize("preset", EXPERIMENTS)
def test_each_preset_trains_and_is_evaluated(preset, device, data, tmp_path, capsys, monkeypatch):
    from robodraw.planners.visuomotor.regression import RegressionSearch
    from robodraw.training.visuomotor import experiments, face_trials

    monkeypatch.setattr(experiments, "PICTURE_SEARCH", RegressionSearch(1, 1))
    monkeypatch.setattr(face_trials, "FACE_SEARCH", RegressionSearch(1, 1))
    monkeypatch.setattr("robodraw.training.visuomotor.run.EXAMPLES_A_STEP", 3)
    weights, where = tmp_path / "weights.safetensors", ("--device", device)
    assert run("train", "visuomotor", data, "-o", weights, "--preset", preset, "--steps", 3, *where) == 0
    assert not list(tmp_path.glob("*.checkpoint"))
    assert (
        run("evaluate", "visuomotor", data, "--weights", weights, "--figures", tmp_path, "--json", *where)
        == 0
    )
    results = json.loads(capsys.readouterr().out)
    assert list(results) == EXPERIMENTS[preset]
    for name, scores in results.items():
        assert np.isfinite(list(scores.values())).all()
        assert Image.open(tmp_path / f"visuomotor-{name}.png").height >= 160


def test_the_shipped_weights_score_well(data, capsys):
    assert run("evaluate", "visuomotor", data, "--json") == 0
    scores = json.loads(capsys.readouterr().out)["copying"]
    assert scores["f1"] > 0.98 and scores["strokes"] == 1 and scores["ink"] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("preset", "advice"), [("paper", "3 to 5 strokes"), ("faces", "labelled face")])
def test_data_that_does_not_suit_an_experiment_is_refused(preset, advice, tmp_path, capsys):
    data = tmp_path / "lines.ndjson"
    data.write_text(json.dumps({"id": "1", "split": "train", "drawing": [[[0, 9], [0, 9]]]}))
    assert run("train", "visuomotor", data, "-o", tmp_path / "out.safetensors", "--preset", preset) == 1
    assert advice in capsys.readouterr().err and not (tmp_path / "out.safetensors").exists()

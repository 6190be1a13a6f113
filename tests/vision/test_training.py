"""Generated scenes tell the truth about themselves, and training on them gives usable weights."""

import json

import numpy as np
import pytest
from safetensors.torch import load_file
from typer.testing import CliRunner

import robodraw
from benchmarks import picture_samples as samples
from robodraw.cli import app
from robodraw.core.errors import RobodrawError
from robodraw.core.networks import shipped
from robodraw.training.ink import places, recipe
from robodraw.training.ink.dice import Dice
from robodraw.training.ink.scenes import KINDS, captured, generate, page
from robodraw.training.loop import Schedule
from robodraw.training.strokes import fit
from robodraw.vision.segmentation import is_photograph, load_network

LIBRARY = [fit(strokes, 1, fill=1) for strokes in (samples.house(), [samples.ring(0, 0, 1, 0.8)])]
PHOTO = samples.photographed(samples.drawn(samples.house()))


def test_scenes_are_repeatable_and_every_pixel_has_one_ground():
    scenes = [generate(np.random.default_rng(seed), LIBRARY) for seed in range(40)]
    scenes += [page(Dice(np.random.default_rng(0)), LIBRARY, kind, whole=True) for kind in KINDS]
    for scene in scenes:
        np.testing.assert_allclose(scene.ground.sum(axis=2), 1, atol=0.01)
        assert scene.ink.min() >= 0 and scene.ink.max() <= 1.001 and scene.contrast > 0
    np.testing.assert_array_equal(generate(np.random.default_rng(7), LIBRARY).pixels, scenes[7].pixels)


def test_the_shipped_network_reads_scenes_of_drawings_that_it_never_saw():
    scores = recipe.score(load_network(), LIBRARY, scenes=80)
    assert scores["writing"] > 0.75 and scores["drawing"] > 0.8 and scores["kind"] > 0.9


def test_streets_and_fields_are_taken_for_photographs():
    views = [
        captured(dice, places.place(dice).clip(0, 1), 0.15, 0.5)
        for dice in [Dice(np.random.default_rng(0))] * 20
    ]
    assert sum(is_photograph(load_network(), view) for view in views) >= 19


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "VALIDATION_SCENES", 2)
    path = tmp_path / "strokes.ndjson"
    path.write_text(json.dumps({"split": "train", "drawing": [line.T.tolist() for line in samples.house()]}))
    return path


def test_training_goes_on_from_the_weights_that_it_is_given(data):
    out = data.with_name("mine.safetensors")
    command = ["train", "ink", data, "-o", out, "--weights", shipped("ink"), "--steps", 1, "--device", "cpu"]
    result = CliRunner().invoke(app, list(map(str, command)))
    assert result.exit_code == 0, result.output
    before, after = load_file(shipped("ink")), load_file(out)
    for name in ("head.weight", "kind.stem.weight"):
        assert 0 < (after[name] - before[name]).norm() < 0.1 * before[name].norm()


def test_training_writes_weights_that_then_do_the_reading(tmp_path, data):
    out = tmp_path / "mine.safetensors"
    recipe.train_ink([data], out, Schedule(1, device="cpu", half=False))
    assert [path.name for path in sorted(tmp_path.iterdir())] == [out.name, data.name]
    usual = robodraw.trace(PHOTO, method="fast", style="lines", ink_weights=shipped("ink")).ink_length
    try:
        untrained = robodraw.trace(PHOTO, method="fast", style="lines", ink_weights=out).ink_length
    except RobodrawError as error:
        assert "No ink" in str(error)
    else:
        assert untrained != pytest.approx(usual, rel=0.1)


def test_another_networks_weights_are_refused():
    with pytest.raises(RobodrawError, match="not ink"):
        robodraw.trace(PHOTO, ink_weights=shipped("dor"))

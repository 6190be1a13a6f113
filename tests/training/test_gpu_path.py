"""What planning and training would ask of a GPU, counted without one."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import robodraw
from robodraw.core import networks
from robodraw.core.render import render
from robodraw.training import loop
from robodraw.training.dor import recipe
from tests.training.pretend_gpu import PretendGPU

WAVE = np.linspace(10, 290, 80)
SKETCH = [np.c_[WAVE, y + 20 * np.sin(WAVE / 25)] for y in (40, 100)] + [np.array([[60.0, 10], [220, 130]])]
PICTURE = (255 - 255 * render(SKETCH, (300, 140), 3).darkness).astype(np.uint8)


@pytest.fixture(autouse=True)
def fresh_weights(tmp_path, monkeypatch):
    """Loaded networks are kept by their path, and those on the pretend device must not outlive it."""
    shipped = networks.shipped

    def copied(kind):
        if not (tmp_path / kind).exists():
            (tmp_path / kind).write_bytes(shipped(kind).read_bytes())
        return tmp_path / kind

    monkeypatch.setattr(networks, "shipped", copied)


def counted(picture, monkeypatch, kind="cuda", **options):
    """The strokes, and the counts for a plan whose weights are on the device already."""
    with PretendGPU(kind, monkeypatch) as gpu:
        robodraw.trace(PICTURE[:, :100], style="lines", **options)
        gpu.counts.clear()
        return robodraw.trace(picture, style="lines", **options).strokes, gpu.counts


@pytest.mark.parametrize(
    ("method", "script", "kind"),
    [
        ("visuomotor", "auto", "cuda"),
        ("visuomotor", "auto", "mps"),
        ("dor", "latin", "cuda"),
        ("dor", "sketch", "cuda"),
    ],
)
def test_a_gpu_plans_the_same_and_is_seldom_waited_for(method, script, kind, monkeypatch):
    usual = robodraw.trace(PICTURE, method=method, script=script, style="lines", device="cpu").strokes
    strokes, counts = counted(PICTURE, monkeypatch, kind, method=method, script=script, device=kind)
    np.testing.assert_allclose(np.concatenate(strokes), np.concatenate(usual), atol=0.05)
    assert 0 < counts["syncs"] <= 20 and counts["uploads"] <= 30
    assert (counts["replays"] > 0) == (kind == "cuda")


def test_the_kitten_takes_at_most_100_syncs(shared, monkeypatch):
    _, counts = counted(
        shared / "pictures/lineart/vs_kitten.png", monkeypatch, method="visuomotor", device="cuda"
    )
    assert counts["syncs"] <= 100 and counts["uploads"] <= 100


@pytest.mark.parametrize("method", ["visuomotor", "dor"])
def test_auto_takes_a_gpu_only_for_long_work(method, monkeypatch):
    assert not counted(PICTURE, monkeypatch, method=method)[1]
    monkeypatch.setattr(networks, "GPU_START_SECONDS", 0)
    assert counted(PICTURE, monkeypatch, method=method)[1]["replays"]


@pytest.mark.parametrize(
    "command",
    [
        ["dor", "--preset=tune", "--examples=9"],
        *(["visuomotor", f"--preset={p}"] for p in ("general", "paper", "faces")),
    ],
)
def test_training_replays_graphs_that_learn_the_same_and_never_wait(command, cli, tmp_path, monkeypatch):
    face = [[[0, 9, 9], [0, 0, 9]], [[2, 3], [3, 3]], [[3, 6], [7, 7]]]
    (tmp_path / "d.ndjson").write_text(
        9 * (json.dumps({"label": "face", "split": "train", "drawing": face}) + "\n")
    )
    monkeypatch.setattr(loop, "loader_workers", lambda device: 0)
    for name in (
        "lines.EXAMPLES",
        "paper.LINE_BATCH",
        "paper.PICTURE_BATCH",
        "sketch_rnn.BATCH",
    ):
        monkeypatch.setattr(f"robodraw.training.visuomotor.{name}", 2)
    monkeypatch.setattr("robodraw.training.visuomotor.faces.BLIND_BATCH", 4)
    monkeypatch.setattr("robodraw.training.visuomotor.faces.SIGHTED_BATCH", 4)
    monkeypatch.setattr("robodraw.training.visuomotor.ordering.MOVES", 30)
    monkeypatch.setattr("robodraw.training.visuomotor.faces.STEPS", 16)
    monkeypatch.setitem(recipe.PRESETS, "tune", replace(recipe.PRESETS["tune"], moves=30, batches=1))
    monkeypatch.setattr("robodraw.training.visuomotor.run.LEAST_STEPS", 3)
    monkeypatch.setattr("robodraw.training.visuomotor.run.EXAMPLES_A_STEP", 1)
    update, waits = loop._update, {}

    def noting(gradients, batches, optimisers, *others):
        waits.setdefault(optimisers[0], []).append(gpu.counts["syncs"] - gpu.counts["captures"])
        update(gradients, batches, optimisers, *others)

    monkeypatch.setattr(loop, "_update", noting)
    for kind in ("mps", "cuda"):  # only the second has graphs
        with PretendGPU(kind, monkeypatch) as gpu:
            outcome = cli(
                "train", *command, "d.ndjson", f"-o{kind}.safetensors", "--steps=3", f"--device={kind}"
            )
        assert outcome.code == 0 and gpu.counts["uploads"]
        assert bool(gpu.counts["replays"]) == (kind == "cuda")
    for syncs in waits.values():
        assert len(syncs) > 1 and len(set(syncs)) == 1
    torch.testing.assert_close(*(load_file(tmp_path / f"{kind}.safetensors") for kind in ("mps", "cuda")))


def normal_batch(rng):
    return [{"inputs": torch.from_numpy(rng.normal(size=(8, 4))).float()}]


def test_loader_workers_give_the_same_run(monkeypatch):
    def run(workers):
        monkeypatch.setattr(loop, "loader_workers", lambda device: workers)
        torch.manual_seed(0)
        network = torch.nn.Linear(4, 1)

        def losses(step):
            return {"loss": network(step.batch["inputs"]).square().mean()}

        loop.train(network, losses, loop.Schedule(6, device="cpu"), make_batches=normal_batch)
        return network.weight

    assert torch.equal(run(0), run(2))

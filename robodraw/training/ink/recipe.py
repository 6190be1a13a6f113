"""Training the ink network, and scoring it on scenes that it has not seen."""

import functools
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import save_weights
from robodraw.training.ink.dice import SIDE, Plane
from robodraw.training.ink.figures import Library
from robodraw.training.ink.scenes import Example, generate
from robodraw.training.loop import Schedule, Step, is_first_process, train
from robodraw.training.readers import read_records
from robodraw.training.strokes import Split, fit, select
from robodraw.vision import filters
from robodraw.vision.network import Ground, InkConfig, InkNet, features_of

STEPS = 16_000
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.1
BATCH = 8
REPLAY_AFTER = 30  # steps; a scene costs as much to make as to learn from, so each is shown twice
DRAWINGS_A_FILE = 4000
GROUND_WEIGHT = 0.3  # of its loss, beside that of the ink
LINE_WEIGHT = 4  # how much more a pixel on the middle of a line counts: a gap there breaks a stroke
VALIDATION_SCENES = 300


def train_ink(data: Sequence[Path], out: Path, schedule: Schedule) -> dict[str, float]:
    """Write the weights to `out`, and return their scores on scenes made of held-out strokes."""
    library = read_library(data, "train")
    torch.manual_seed(schedule.seed)
    network = InkNet(InkConfig())
    checkpoint = out.with_suffix(".checkpoint")

    @functools.lru_cache(maxsize=2 * REPLAY_AFTER + 1)
    def fresh(number: int) -> list[Example]:
        rng = np.random.default_rng([schedule.seed, number, int(os.environ.get("RANK", 0)), 1])
        return [generate(rng, library) for _ in range(BATCH // 2)]

    def step_losses(step: Step) -> dict[str, Tensor]:
        again = [example.upside_down() for example in fresh(step.number)]
        return losses(network, fresh(step.number + REPLAY_AFTER) + again, step.device)

    train(network, step_losses, schedule, checkpoint)
    scores = score(network.cpu(), read_library(data, "validation"), VALIDATION_SCENES)
    if is_first_process():
        notes = {"data": [path.name for path in data], "steps": schedule.steps, "scores": scores}
        save_weights(out, "ink", network, network.config, notes)
        checkpoint.unlink(missing_ok=True)
    return scores


def read_library(data: Sequence[Path], split: Split) -> Library:
    library = []
    for path in data:
        records = read_records(path)
        chosen = select(records, split, DRAWINGS_A_FILE) or select(records, "train", DRAWINGS_A_FILE)
        library += [fit(record.strokes, 1, fill=1) for record in chosen]
    if not library:
        raise RobodrawError("The data holds only test drawings; give some that may be trained on.")
    return library


def losses(network: InkNet, examples: Sequence[Example], device: torch.device) -> dict[str, Tensor]:
    def batch(planes: list[Plane]) -> Tensor:
        return torch.from_numpy(np.stack(planes)).to(device)

    features = batch([features_of(example.pixels, example.contrast) for example in examples])
    ink_logits, ground_logits = network(features.permute(0, 3, 1, 2))
    ink, weights = batch([example.ink for example in examples]), batch([_weights(e) for e in examples])
    ground = batch([filters.resize(example.ground, (SIDE // 2, SIDE // 2)) for example in examples])
    ink_loss = F.binary_cross_entropy_with_logits(ink_logits, ink, weights)
    ground_loss = F.cross_entropy(ground_logits.contiguous(), ground.permute(0, 3, 1, 2))
    return {"loss": ink_loss + GROUND_WEIGHT * ground_loss, "ink": ink_loss, "ground": ground_loss}


def score(network: InkNet, library: Library, scenes: int) -> dict[str, float]:
    """The F1 of the ink's pixels for each kind of page, and how often a photograph is told from a page."""
    counts: dict[str, Plane] = defaultdict(lambda: np.zeros(2, np.float32))
    for index in range(scenes):
        example = generate(np.random.default_rng(index), library)
        features = torch.from_numpy(features_of(example.pixels, example.contrast))
        with torch.inference_mode():
            ink, ground = network(features[None].permute(0, 3, 1, 2))
        is_scene = float(ground.softmax(dim=1)[0, Ground.SCENE].mean()) > 0.5
        counts["kind"] += (is_scene == (example.kind == "photograph"), 1)
        if example.kind != "photograph":
            found, true = ink[0].numpy() > 0, example.ink >= 0.5
            counts[example.kind] += (2 * (found & true).sum(), found.sum() + true.sum())
    return {name: round(float(right / max(total, 1)), 4) for name, (right, total) in sorted(counts.items())}


def _weights(example: Example) -> Plane:
    """Nothing is asked of a photograph's ink. The middle of a line counts most, however thin it is."""
    if example.kind == "photograph":
        return np.zeros_like(example.ink)
    smooth = filters.blur(example.ink, 1.5)
    middle = (
        (example.ink > 0.7) & (smooth > 0.85 * filters.dilate(smooth, filters.square(3))) & (smooth < 0.9)
    )
    return np.asarray(1 + (LINE_WEIGHT - 1) * middle, np.float32)

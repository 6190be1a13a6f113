"""Training the ink network, and scoring it on scenes that it has not seen."""

import functools
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import read_weights, save_weights
from robodraw.training.ink.dice import SIDE, Dice, Plane
from robodraw.training.ink.figures import Library
from robodraw.training.ink.kinds import varied_batch, whole_picture
from robodraw.training.ink.scenes import PageScene, generate
from robodraw.training.loop import Schedule, Step, is_first_process, train
from robodraw.training.readers import read_records
from robodraw.training.strokes import Split, fit, select
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import (
    Ground,
    InkConfig,
    InkNet,
    KindNet,
    build,
    contrast_of,
    detail_of,
    features_of,
)
from robodraw.vision.segmentation import is_photograph

STEPS = 16_000
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.1
BATCH = 8
REPLAY_AFTER = 30  # steps; a scene costs as much to make as to learn from, so each is shown twice
DRAWINGS_A_FILE = 4000
GROUND_WEIGHT = 0.4  # of its loss, beside that of the ink
UNDER_INK = 2  # how much more the ground counts there, where it tells a line from a shape
EDGE_WEIGHT = 0.4  # where exactly a line ends hardly moves its middle, and cannot always be seen
LINE_WEIGHT = 2.5  # how much more a pixel on the middle of a line counts: a gap there breaks a stroke
SLIGHT_WEIGHT = 3  # and a dot or a skip, which has too few pixels to be learned otherwise
DOT_AREA = 50  # px
LOOKALIKE = 0.1  # of the page's contrast, from which a rule or a stain can be seen
KIND_SHARE = 0.12  # of the steps and the minutes, which go to telling a photograph
KIND_BATCH = 16
KIND_RATE = 0.5  # of the U-Net's learning rate, since it begins with the U-Net's features
KIND_DOUBT = 0.01  # in each label, so that no weight grows large on a quirk of the stand-ins
PICTURES_A_STEP, MOST_PICTURES = 4, 8000  # whole pictures; the most take 1.2 GB
VALIDATION_SCENES, VALIDATION_SEED = 300, 2**32


def train_ink(
    data: Sequence[Path], out: Path, schedule: Schedule, start: Path | None = None
) -> dict[str, float]:
    """Write the weights to `out`, and return their scores on scenes made of held-out strokes."""
    library = read_library(data, "train")
    torch.manual_seed(schedule.seed)
    network = read_weights(start, "ink", build) if start else InkNet(InkConfig())
    checkpoints = out.with_suffix(".checkpoint"), out.with_suffix(".kind.checkpoint")
    network.kind.requires_grad_(False)
    train_segmentation(network, library, _part(schedule, 1 - KIND_SHARE), checkpoints[0])
    network.kind.requires_grad_(True)
    if start is None:
        network.kind.load_state_dict(network.state_dict(), strict=False)  # the encoder
    rate = KIND_RATE * schedule.learning_rate
    train_kind(
        network.kind, library, replace(_part(schedule, KIND_SHARE), learning_rate=rate), checkpoints[1]
    )
    scores = score(network.cpu(), read_library(data, "validation"), VALIDATION_SCENES)
    if is_first_process():
        notes = {"data": [path.name for path in data], "steps": schedule.steps, "scores": scores}
        save_weights(out, "ink", network, network.config, notes)
        for checkpoint in checkpoints:
            checkpoint.unlink(missing_ok=True)
    return scores


def train_segmentation(network: InkNet, library: Library, schedule: Schedule, checkpoint: Path) -> None:
    @functools.lru_cache(maxsize=2 * REPLAY_AFTER + 1)
    def fresh(number: int) -> list[PageScene]:
        rng = np.random.default_rng([schedule.seed, number, int(os.environ.get("RANK", 0)), 1])
        return [generate(rng, library) for _ in range(BATCH // 2)]

    def step_losses(step: Step) -> dict[str, Tensor]:
        again = [example.varied(Dice(step.rng)) for example in fresh(step.number)]
        return losses(network, fresh(step.number + REPLAY_AFTER) + again, step.device)

    train(network, step_losses, schedule, checkpoint)


def train_kind(network: KindNet, library: Library, schedule: Schedule, checkpoint: Path) -> None:
    pictures: list[Pixels] = []

    def step_losses(step: Step) -> dict[str, Tensor]:
        # They are made as the run goes, so that a short one does not wait for them all.
        wanted = min(PICTURES_A_STEP * (step.number + 1) + KIND_BATCH, MOST_PICTURES)
        pictures.extend(
            whole_picture(schedule.seed, index, library) for index in range(len(pictures), wanted)
        )
        shown, labels = varied_batch(step.rng, pictures, KIND_BATCH)
        features = np.stack([features_of(pixels, contrast_of(pixels)) for pixels in shown])
        logits = network(torch.from_numpy(features).to(step.device).permute(0, 3, 1, 2))
        targets = torch.from_numpy(labels).to(step.device).clamp(KIND_DOUBT, 1 - KIND_DOUBT)
        return {"loss": F.binary_cross_entropy_with_logits(logits, targets)}

    train(network, step_losses, schedule, checkpoint)


def _part(schedule: Schedule, share: float) -> Schedule:
    minutes = schedule.minutes and share * schedule.minutes
    return replace(schedule, steps=max(round(share * schedule.steps), 1), minutes=minutes)


def read_library(data: Sequence[Path], split: Split) -> Library:
    library = []
    for path in data:
        records = read_records(path)
        chosen = select(records, split, DRAWINGS_A_FILE) or select(records, "train", DRAWINGS_A_FILE)
        library += [fit(record.strokes, 1, fill=1) for record in chosen]
    if not library:
        raise RobodrawError("The data holds only test drawings; give some that may be trained on.")
    return library


def losses(network: InkNet, examples: Sequence[PageScene], device: torch.device) -> dict[str, Tensor]:
    def batch(planes: list[Plane]) -> Tensor:
        return torch.from_numpy(np.stack(planes)).to(device)

    features = batch([features_of(example.pixels, example.contrast) for example in examples])
    ink_logits, ground_logits = network(features.permute(0, 3, 1, 2))
    ink, weights = batch([example.ink for example in examples]), batch([_weights(e) for e in examples])
    ground = batch([filters.resize(example.ground, (SIDE // 2, SIDE // 2)) for example in examples])
    ink_loss = F.binary_cross_entropy_with_logits(ink_logits, ink, weights)
    ground_losses = F.cross_entropy(ground_logits.contiguous(), ground.permute(0, 3, 1, 2), reduction="none")
    ground_loss = (ground_losses * (1 + UNDER_INK * F.avg_pool2d(ink, 2))).mean()
    return {"loss": ink_loss + GROUND_WEIGHT * ground_loss, "ink": ink_loss, "ground": ground_loss}


def score(network: InkNet, library: Library, scenes: int) -> dict[str, float]:
    """The F1 of the ink's pixels for each kind of page, and how often a photograph is told from a page."""
    counts: dict[str, Plane] = defaultdict(lambda: np.zeros(2, np.float32))
    for index in range(scenes):
        example = generate(np.random.default_rng(index), library)
        features = torch.from_numpy(features_of(example.pixels, example.contrast))
        with torch.inference_mode():
            ink = network(features[None].permute(0, 3, 1, 2)).ink
        found, true = ink[0].numpy() > 0, example.ink >= 0.5
        counts[example.kind] += (2 * (found & true).sum(), found.sum() + true.sum())
        pixels = whole_picture(VALIDATION_SEED, index, library)
        counts["kind"] += (is_photograph(network, pixels) == index % 2, 1)
    return {name: round(float(right / max(total, 1)), 4) for name, (right, total) in sorted(counts.items())}


def _weights(example: PageScene) -> Plane:
    """The middle of a line counts most, however thin it is; its edge least, unless another line is near."""
    smooth = filters.blur(example.ink, 1.5)
    middle = (
        (example.ink > 0.7) & (smooth > 0.85 * filters.dilate(smooth, filters.square(3))) & (smooth < 0.9)
    )
    inked = example.ink >= 0.5
    gap = filters.closing(inked, filters.square(3)) & ~inked
    edge = filters.spread(inked, filters.square(3)) & ~gap
    marks = filters.Blobs.of(inked)
    slight = marks.mask(marks.areas < DOT_AREA) | (example.skipped * example.ink > 0.7)
    # What only looks like a line counts as much as one, or the odds would lean towards ink.
    lookalike = (detail_of(example.pixels) < -LOOKALIKE * example.contrast) & (smooth < 0.01)
    lookalike &= example.ground[..., Ground.TINT] < 0.5
    weights = np.where(middle | lookalike, LINE_WEIGHT, np.where(edge, EDGE_WEIGHT, 1))
    return np.asarray(weights * np.where(slight, SLIGHT_WEIGHT, 1), np.float32)

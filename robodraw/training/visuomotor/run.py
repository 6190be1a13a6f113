"""From stroke files to a weights file, through the shared training loop."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import nn

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import read_weights, save_weights
from robodraw.planners.visuomotor.model import KIND, Model, PointerPicRNN
from robodraw.planners.visuomotor.presets import GENERAL, build, soften_priors
from robodraw.training.loop import Losses, MakeBatches, Schedule, is_first_process, train, training_device
from robodraw.training.readers import read_sets
from robodraw.training.strokes import Record, select
from robodraw.training.visuomotor import faces, lines, ordering, paper
from robodraw.training.visuomotor.sketch_rnn import sketch_losses

log = logging.getLogger(__name__)

SCHEDULES = {
    "general": Schedule(16300, 3e-3, muon=True),
    "tune": Schedule(200, 1e-3, anneal=0.9, muon=True),
    "paper": Schedule(7500, 3e-3, muon=True),
    "faces": Schedule(5100, 3e-3, muon=True),
}
LINE_SHARE = 6000 / 16300  # of preset general's steps
PAPER_LINE_SHARE = 2500 / 7500  # of preset paper's
BLIND_SHARE, SIGHTED_SHARE, SKETCH_SHARE = 3500 / 5100, 800 / 5100, 800 / 5100  # of preset faces'
LEAST_STEPS = 1  # of a stage
SIGHTED_RATE = 0.4  # of the learning rate, since the network can draw by then
EXAMPLES_A_STEP, LEAST_EXAMPLES = 20, 2000  # for PicRNN: no more are made than a run can use


class Stage(NamedTuple):
    name: str
    network: nn.Module
    prepare: Callable[[], tuple[Losses, MakeBatches | None]]  # called once the stages before it are trained
    share: float  # of the steps and the minutes
    rate: float = 1.0  # as a share of the learning rate


Recipe = tuple[str, Model | faces.Rivals, list[Stage]]  # the kind of weights, the networks, their training


def train_preset(
    preset: str, data: Sequence[Path], out: Path, schedule: Schedule, start: Path | None
) -> None:
    """Checkpoints lie beside `out` until it is written, so that the same command resumes."""
    records = select((record for found in read_sets(data).values() for record in found), "train")
    if not records:
        raise RobodrawError("The data has no drawings in its train split; give more drawings.")
    torch.manual_seed(schedule.seed)
    recipes = {"paper": _paper, "faces": _faces}
    recipe = recipes.get(preset, partial(_general, schedule=schedule, start=start))
    kind, model, stages = recipe(records, training_device(schedule.device))
    checkpoints = [out.with_name(f"{out.name}.{stage.name}.checkpoint") for stage in stages]
    for stage, checkpoint in zip(stages, checkpoints, strict=True):
        if is_first_process():
            log.info("Training %s.", stage.name)
        minutes = schedule.minutes and schedule.minutes * stage.share
        steps, rate = (
            max(round(schedule.steps * stage.share), LEAST_STEPS),
            schedule.learning_rate * stage.rate,
        )
        part = replace(schedule, steps=steps, learning_rate=rate, minutes=minutes)
        losses, make_batches = stage.prepare()
        train(stage.network, losses, part, checkpoint, make_batches=make_batches, as_graph=True)
    if is_first_process():
        notes = {"data": [path.name for path in data], "steps": schedule.steps, "seed": schedule.seed}
        save_weights(out, kind, model, model.config, notes | {"start": start and start.name})
        for checkpoint in checkpoints:
            checkpoint.unlink(missing_ok=True)


def _paper(records: list[Record], device: torch.device) -> Recipe:
    sketches = paper.SketchSet.choose(records)
    model = Model(sketches.config)
    line, picture = (
        partial(make, model, sketches, device) for make in (paper.line_losses, paper.picture_losses)
    )
    return (
        KIND,
        model,
        [
            Stage("LineRNN", model.line, lambda: (line(), None), PAPER_LINE_SHARE),
            Stage("PicRNN", model.picture, lambda: (picture(), None), 1 - PAPER_LINE_SHARE),
        ],
    )


def _faces(records: list[Record], device: torch.device) -> Recipe:
    chosen = faces.choose(records)
    rivals = faces.Rivals(faces.config_for(chosen))
    faces.start_at_principal_components(rivals.visuomotor, chosen)
    faces.start_blind(rivals.visuomotor)
    ours = partial(faces.visuomotor_losses, rivals.visuomotor, chosen, device)
    theirs = sketch_losses(rivals.sketch, list(map(faces.simplified, chosen)), faces.STEPS, device)
    return (
        faces.KIND,
        rivals,
        [
            Stage("blind", rivals.visuomotor, lambda: (ours(sighted=False), None), BLIND_SHARE),
            Stage(
                "sighted", rivals.visuomotor, lambda: (ours(sighted=True), None), SIGHTED_SHARE, SIGHTED_RATE
            ),
            Stage("sketch-rnn", rivals.sketch, lambda: (theirs, None), SKETCH_SHARE),
        ],
    )


def _general(records: list[Record], device: torch.device, schedule: Schedule, start: Path | None) -> Recipe:
    """With weights to `start` from, only PicRNN is tuned: following a line is the same in every hand."""
    model = read_weights(start, KIND, build) if start else Model(GENERAL)
    if model.config.preset != "general":
        raise RobodrawError(f"{start} has preset {model.config.preset}; tune weights of preset general.")
    picture = cast(PointerPicRNN, model.picture)

    def for_lines() -> tuple[Losses, MakeBatches]:
        return partial(lines.losses, model.line), lines.LineBatches([record.strokes for record in records])

    def for_order() -> tuple[Losses, MakeBatches]:
        count = min(max(len(records), LEAST_EXAMPLES), EXAMPLES_A_STEP * schedule.steps)
        batches = ordering.make_batches(model.line.to(device), records, count, schedule.seed)
        return partial(ordering.losses, picture), batches

    if start:
        soften_priors(picture)
        return KIND, model, [Stage("PicRNN", picture, for_order, 1)]
    line = Stage("LineRNN", model.line, for_lines, LINE_SHARE)
    return KIND, model, [line, Stage("PicRNN", picture, for_order, 1 - LINE_SHARE)]

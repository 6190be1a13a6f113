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
from robodraw.planners.visuomotor.presets import GENERAL, build
from robodraw.training.loop import Losses, MakeBatches, Schedule, is_first_process, train, training_device
from robodraw.training.readers import read_sets
from robodraw.training.strokes import Record, select
from robodraw.training.visuomotor import faces, lines, ordering, paper

log = logging.getLogger(__name__)

SCHEDULES = {
    "general": Schedule(8600, 3e-3, muon=True),
    "tune": Schedule(200, 1e-3, anneal=0.9, muon=True),
    "paper": Schedule(9400, 3e-3, muon=True),
    "faces": Schedule(2920, 3e-3, muon=True),
}
LINE_SHARE = 6000 / 8600  # of preset general's steps
MOTOR_SHARE, VISUAL_SHARE = 1600 / 2920, 520 / 2920  # of preset faces' steps; sketch-rnn has the rest
EXAMPLES_A_STEP, LEAST_EXAMPLES = 20, 3000  # for PicRNN: no more are made than a run can use


class Stage(NamedTuple):
    name: str
    network: nn.Module
    prepare: Callable[[], tuple[Losses, MakeBatches | None]]  # called once the stages before it are trained
    share: float  # of the steps and the minutes


def train_preset(
    preset: str, data: Sequence[Path], out: Path, schedule: Schedule, start: Path | None
) -> None:
    """Checkpoints lie beside `out` until it is written, so that the same command resumes."""
    records = select((record for found in read_sets(data).values() for record in found), "train")
    if not records:
        raise RobodrawError("The data has no drawings in its train split; give more drawings.")
    torch.manual_seed(schedule.seed)
    kind, model, stages = _stages(preset, records, schedule, start)
    checkpoints = [out.with_name(f"{out.name}.{stage.name}.checkpoint") for stage in stages]
    for stage, checkpoint in zip(stages, checkpoints, strict=True):
        if is_first_process():
            log.info("Training %s.", stage.name)
        steps, minutes = max(round(schedule.steps * stage.share), 1), schedule.minutes
        part = replace(schedule, steps=steps, minutes=minutes and minutes * stage.share)
        losses, make_batches = stage.prepare()
        train(stage.network, losses, part, checkpoint, make_batches=make_batches)
    if is_first_process():
        notes = {"data": [path.name for path in data], "steps": schedule.steps, "seed": schedule.seed}
        save_weights(out, kind, model, model.config, notes | {"start": start and start.name})
        for checkpoint in checkpoints:
            checkpoint.unlink(missing_ok=True)


def _stages(
    preset: str, records: list[Record], schedule: Schedule, start: Path | None
) -> tuple[str, Model | faces.Rivals, list[Stage]]:
    device = training_device(schedule.device)
    if preset == "paper":
        sketches = paper.SketchSet.choose(records)
        model = Model(sketches.config)
        line = Stage("LineRNN", model.line, lambda: (paper.line_losses(model, sketches, device), None), 0.21)
        picture = Stage(
            "PicRNN", model.picture, lambda: (paper.picture_losses(model, sketches, device), None), 0.79
        )
        return KIND, model, [line, picture]
    if preset == "faces":
        chosen = faces.choose(records)
        rivals = faces.Rivals(faces.config_for(chosen))
        faces.start_at_principal_components(rivals.visuomotor, chosen)
        ours = rivals.visuomotor
        stages = [
            Stage("motions", ours, lambda: (faces.motor_losses(ours, chosen, device), None), MOTOR_SHARE),
            Stage(
                "visuomotor",
                ours,
                lambda: (faces.visuomotor_losses(rivals, chosen, device), None),
                VISUAL_SHARE,
            ),
            Stage(
                "sketch-rnn",
                rivals.sketch,
                lambda: (faces.sketch_losses(rivals, chosen, device), None),
                1 - MOTOR_SHARE - VISUAL_SHARE,
            ),
        ]
        return faces.KIND, rivals, stages

    model = read_weights(start, KIND, build) if start else Model(GENERAL)
    if model.config.preset != "general":
        raise RobodrawError(f"{start} has preset {model.config.preset}; tune weights of preset general.")

    def for_lines() -> tuple[Losses, MakeBatches]:
        return partial(lines.losses, model.line), lines.LineBatches([record.strokes for record in records])

    def for_order() -> tuple[Losses, MakeBatches]:
        count = min(max(len(records), LEAST_EXAMPLES), EXAMPLES_A_STEP * schedule.steps)
        batches = ordering.make_batches(records, count, schedule.seed)
        return partial(ordering.losses, cast(PointerPicRNN, model.picture)), batches

    if preset == "tune":  # following a line is the same in every hand, so LineRNN stays as it is
        return KIND, model, [Stage("PicRNN", model.picture, for_order, 1)]
    line = Stage("LineRNN", model.line, for_lines, LINE_SHARE)
    return KIND, model, [line, Stage("PicRNN", model.picture, for_order, 1 - LINE_SHARE)]

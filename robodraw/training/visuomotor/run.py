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

log = logging.getLogger(__name__)

SCHEDULES = {
    "general": Schedule(12700, 3e-3, muon=True),
    "tune": Schedule(200, 1e-3, anneal=0.9, muon=True),
    "paper": Schedule(7500, 3e-3, muon=True),
    "faces": Schedule(4300, 3e-3, muon=True),
}
LINE_SHARE = 6000 / 12700  # of preset general's steps
PAPER_LINE_SHARE = 2500 / 7500  # of preset paper's
BLIND_SHARE = 3500 / 4300  # of preset faces' steps; sketch-rnn has the rest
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
        minutes = schedule.minutes and schedule.minutes * stage.share
        part = replace(schedule, steps=_steps_of(stage, schedule), minutes=minutes)
        losses, make_batches = stage.prepare()
        train(stage.network, losses, part, checkpoint, make_batches=make_batches, as_graph=True)
    if is_first_process():
        notes = {"data": [path.name for path in data], "steps": schedule.steps, "seed": schedule.seed}
        save_weights(out, kind, model, model.config, notes | {"start": start and start.name})
        for checkpoint in checkpoints:
            checkpoint.unlink(missing_ok=True)


def _steps_of(stage: Stage, schedule: Schedule) -> int:
    return max(round(schedule.steps * stage.share), 1)


def _stages(
    preset: str, records: list[Record], schedule: Schedule, start: Path | None
) -> tuple[str, Model | faces.Rivals, list[Stage]]:
    device = training_device(schedule.device)
    if preset == "paper":
        sketches = paper.SketchSet.choose(records)
        model = Model(sketches.config)
        line = Stage(
            "LineRNN",
            model.line,
            lambda: (paper.line_losses(model, sketches, device), None),
            PAPER_LINE_SHARE,
        )
        picture = Stage(
            "PicRNN",
            model.picture,
            lambda: (paper.picture_losses(model, sketches, device), None),
            1 - PAPER_LINE_SHARE,
        )
        return KIND, model, [line, picture]
    if preset == "faces":
        chosen = faces.choose(records)
        rivals = faces.Rivals(faces.config_for(chosen))
        faces.start_at_principal_components(rivals.visuomotor, chosen)
        ours = rivals.visuomotor
        faces.start_blind(ours)
        stages = [
            Stage("blind", ours, lambda: (faces.blind_losses(ours, chosen, device), None), BLIND_SHARE),
            Stage(
                "sketch-rnn",
                rivals.sketch,
                lambda: (faces.sketch_losses(rivals, chosen, device), None),
                1 - BLIND_SHARE,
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
        soften_priors(cast(PointerPicRNN, model.picture))
        return KIND, model, [Stage("PicRNN", model.picture, for_order, 1)]
    line = Stage("LineRNN", model.line, for_lines, LINE_SHARE)
    return KIND, model, [line, Stage("PicRNN", model.picture, for_order, 1 - LINE_SHARE)]

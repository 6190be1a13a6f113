"""From stroke files to a weights file, through the shared training loop."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import save_weights
from robodraw.planners.visuomotor.model import GENERAL, KIND, Model
from robodraw.training.loop import Losses, Schedule, is_first_process, train, training_device
from robodraw.training.readers import read_records
from robodraw.training.strokes import Record, select
from robodraw.training.visuomotor import faces, general, paper

log = logging.getLogger(__name__)

STEPS = {"general": 6000, "paper": 7000, "faces": 3000}


class Stage(NamedTuple):
    name: str
    network: nn.Module
    make_losses: Callable[[], Losses]  # called once the stages before it are trained
    share: float  # of the steps and the minutes


def train_preset(preset: str, data: Sequence[Path], out: Path, schedule: Schedule) -> None:
    """Checkpoints lie beside `out` until it is written, so that the same command resumes."""
    records = select((record for path in data for record in read_records(path)), "train")
    if not records:
        raise RobodrawError("The data has no drawings in its train split; give more drawings.")
    torch.manual_seed(schedule.seed)
    kind, model, stages = _stages(preset, records, training_device(schedule.device))
    checkpoints = [out.with_name(f"{out.name}.{stage.name}.checkpoint") for stage in stages]
    for stage, checkpoint in zip(stages, checkpoints, strict=True):
        if is_first_process():
            log.info("Training %s.", stage.name)
        steps, minutes = max(round(schedule.steps * stage.share), 1), schedule.minutes
        part = replace(schedule, steps=steps, minutes=minutes and minutes * stage.share)
        train(stage.network, stage.make_losses(), part, checkpoint)
    if is_first_process():
        notes = {"data": [path.name for path in data], "steps": schedule.steps, "seed": schedule.seed}
        save_weights(out, kind, model, model.config, notes)
        for checkpoint in checkpoints:
            checkpoint.unlink(missing_ok=True)


def _stages(
    preset: str, records: list[Record], device: torch.device
) -> tuple[str, Model | faces.Rivals, list[Stage]]:
    if preset == "general":
        model = Model(GENERAL)
        return KIND, model, [Stage("general", model, lambda: partial(general.losses, model, records), 1)]
    if preset == "paper":
        book = paper.Sketchbook.choose(records)
        model = Model(book.config)
        line = Stage("LineRNN", model.line, partial(paper.line_losses, model, book, device), 0.4)
        picture = Stage("PicRNN", model.picture, partial(paper.picture_losses, model, book, device), 0.6)
        return KIND, model, [line, picture]
    chosen = faces.choose(records)
    rivals = faces.Rivals(faces.config_for(chosen))
    ours = Stage(
        "visuomotor", rivals.visuomotor, partial(faces.visuomotor_losses, rivals, chosen, device), 0.6
    )
    theirs = Stage("sketch-rnn", rivals.sketch, partial(faces.sketch_losses, rivals, chosen, device), 0.4)
    return faces.KIND, rivals, [ours, theirs]

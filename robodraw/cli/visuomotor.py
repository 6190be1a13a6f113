"""`robodraw train visuomotor` and `robodraw evaluate visuomotor`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from robodraw.cli.shared import JsonOption, check_output, emit_json
from robodraw.cli.training import Data, DeviceName, Minutes, Out, Seed, SplitName, Steps, report_weights
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions


def train(
    data: Data,
    out: Out,
    preset: Annotated[
        Literal["general", "tune", "paper", "faces"],
        typer.Option(
            help="general: as shipped. tune: learn your order. paper, faces: the paper's experiments."
        ),
    ] = "general",
    weights: Annotated[Path | None, typer.Option(help="For tune. Default: the shipped ones.")] = None,
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
) -> None:
    """Train LineRNN and PicRNN. After an interruption, the same command carries on."""
    check_output(out, (".safetensors",), weights, *data)
    if weights and preset != "tune":
        raise RobodrawError("Only --preset tune goes on from --weights; add it, or leave out --weights.")
    from robodraw.core.networks import shipped
    from robodraw.training.visuomotor.run import SCHEDULES, train_preset

    usual = SCHEDULES[preset]
    schedule = replace(usual, steps=steps or usual.steps, seed=seed, device=device, minutes=minutes)
    train_preset(
        preset, data, out, schedule, weights or (shipped("visuomotor") if preset == "tune" else None)
    )
    report_weights(out, "--weights")


def evaluate(
    data: Data,
    weights: Annotated[
        Path | None, typer.Option(help="From `robodraw train`. Default: the shipped ones.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Cases in each experiment. Default: the preset's.")
    ] = None,
    split: SplitName = "test",
    effort: Annotated[int, typer.Option(min=0, help="For preset general: as for `robodraw trace`.")] = 1,
    figures: Annotated[Path | None, typer.Option(help="A folder for a picture of each experiment.")] = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
    as_json: JsonOption = False,
) -> None:
    """Score copying and order or, with weights of the paper's presets, run its experiments."""
    from robodraw.training.visuomotor.experiments import run_experiments
    from robodraw.training.visuomotor.figures import save_figure

    results = {}
    for result in run_experiments(
        data, PlanOptions.parse(weights=weights, effort=effort, seed=seed, device=device), split, limit
    ):
        results[result.name] = result.scores
        if figures:
            save_figure(figures / f"visuomotor-{result.name}.png", result.rows)
        if not as_json:
            typer.echo(f"{result.name}: " + ", ".join(f"{k} {v:.4g}" for k, v in result.scores.items()))
    if as_json:
        emit_json(results)

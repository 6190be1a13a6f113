"""`robodraw train visuomotor` and `robodraw evaluate visuomotor`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from robodraw.cli.shared import JsonOption, check_output, emit_json
from robodraw.cli.training import Data, DeviceName, Minutes, Out, Seed, Steps
from robodraw.core.options import PlanOptions


def train(
    data: Data,
    out: Out,
    preset: Annotated[
        Literal["general", "paper", "faces"],
        typer.Option(help="general draws any picture. paper and faces are the paper's two experiments."),
    ] = "general",
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
) -> None:
    """Train LineRNN and PicRNN. After an interruption, the same command carries on."""
    check_output(out, (".safetensors",), *data)
    from robodraw.training.loop import Schedule
    from robodraw.training.visuomotor.run import STEPS, train_preset

    schedule = Schedule(steps or STEPS[preset], 3e-3, muon=True, seed=seed, device=device, minutes=minutes)
    train_preset(preset, data, out, schedule)


def evaluate(
    data: Data,
    weights: Annotated[
        Path | None, typer.Option(help="From `robodraw train`. Default: the shipped ones.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Cases in each experiment. Default: the preset's.")
    ] = None,
    effort: Annotated[int, typer.Option(min=0, help="For preset general: as for `robodraw trace`.")] = 1,
    figures: Annotated[Path | None, typer.Option(help="A folder for a picture of each experiment.")] = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
    as_json: JsonOption = False,
) -> None:
    """Score the copying of the test split or, with the paper's presets, run the paper's experiments."""
    from robodraw.training.visuomotor.experiments import run_experiments
    from robodraw.training.visuomotor.figures import save_figure

    results = {}
    for result in run_experiments(
        data, PlanOptions.parse(weights=weights, effort=effort, seed=seed, device=device), limit
    ):
        results[result.name] = result.scores
        if figures:
            save_figure(figures / f"visuomotor-{result.name}.png", result.rows)
        if not as_json:
            typer.echo(f"{result.name}: " + ", ".join(f"{k} {v:.4g}" for k, v in result.scores.items()))
    if as_json:
        emit_json(results)

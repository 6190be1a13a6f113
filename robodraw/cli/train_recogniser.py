"""`robodraw train recogniser`."""

from pathlib import Path
from typing import Annotated

import typer

from robodraw.cli.shared import JsonOption, check_output
from robodraw.cli.training import Data, DeviceName, Minutes, Out, Seed, report_weights


def train_recogniser(
    data: Data,
    out: Out,
    weights: Annotated[
        Path | None,
        typer.Option(help="Go on from these weights, with the stress on a sketchbook's subjects."),
    ] = None,
    sketchbook: Annotated[
        Path | None, typer.Option(help="With --weights, that sketchbook. Default: the built-in one.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Training steps. Default: as shipped.")] = None,
    minutes: Minutes = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
    json: JsonOption = False,
) -> None:
    """Train the network that names unfinished drawings. Run the same command again to resume."""
    check_output(out, (".safetensors",), weights)
    from dataclasses import replace

    from robodraw.partners.sketch_files import open_sketchbook
    from robodraw.training.recogniser import recipe

    usual = recipe.TUNING if weights else recipe.GENERAL
    schedule = replace(usual, steps=steps or usual.steps, minutes=minutes, seed=seed, device=device)
    book = open_sketchbook(sketchbook) if weights or sketchbook else None
    losses = recipe.train_recogniser(data, out, schedule, weights, book)
    report_weights(out, "--recogniser", {"losses": losses} if json else None)

"""`robodraw train ink`."""

from pathlib import Path
from typing import Annotated

import typer

from robodraw.cli.shared import JsonOption, check_output, console, emit_json
from robodraw.cli.training import Data, DeviceName, Minutes, Out, Seed, Steps


def train_ink(
    data: Data,
    out: Out,
    weights: Annotated[Path | None, typer.Option(help="Start from these weights.")] = None,
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
    json: JsonOption = False,
) -> None:
    """Train the network that reads photos and scans, on scenes generated from DATA. Run again to resume."""
    check_output(out, (".safetensors",), *data)
    from robodraw.training.ink import recipe
    from robodraw.training.loop import Schedule, is_first_process

    steps = steps or recipe.STEPS
    schedule = Schedule(
        steps,
        recipe.LEARNING_RATE,
        weight_decay=recipe.WEIGHT_DECAY,
        muon=True,
        seed=seed,
        device=device,
        minutes=minutes,
    )
    scores = recipe.train_ink(data, out, schedule, weights)
    if is_first_process():
        console.print(
            "On unseen scenes: " + ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        )
        console.print(f"Wrote {out}; use it with --ink-weights.")
        if json:
            emit_json({"weights": out, "scores": scores})

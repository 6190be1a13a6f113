"""`robodraw train` and `robodraw evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from robodraw.options import Device

train_app = typer.Typer(help="Train a planner's networks on ordered strokes.", no_args_is_help=True)
evaluate_app = typer.Typer(help="Score a planner against people's strokes.", no_args_is_help=True)

Data = Annotated[
    list[Path], typer.Argument(help="Stroke files (ndjson, UNIPEN, CASIA .pot), or folders of them.")
]
Out = Annotated[Path, typer.Option("--out", "-o", help="The weights to write, a .safetensors file.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Training steps. Default: the preset's.")]
Minutes = Annotated[float | None, typer.Option(min=0.01, help="Finish by then, with fewer steps if need be.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same run.")]
DeviceName = Annotated[Device, typer.Option("--device", help="Where the networks run.")]

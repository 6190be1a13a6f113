"""`robodraw train` and `robodraw evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import typer

from robodraw.cli.shared import JsonOption, check_output, console, emit_json
from robodraw.core.errors import RobodrawError
from robodraw.core.options import Device

train_app = typer.Typer(help="Train a planner's networks on ordered strokes.", no_args_is_help=True)
evaluate_app = typer.Typer(help="Score a planner against people's strokes.", no_args_is_help=True)

Data = Annotated[
    list[Path],
    typer.Argument(help="Stroke files (SVG, JSON, ndjson, UNIPEN, CASIA .pot), or folders of them."),
]
Out = Annotated[Path, typer.Option("--out", "-o", help="The weights to write, a .safetensors file.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Training steps. Default: the preset's.")]
Minutes = Annotated[float | None, typer.Option(min=0.01, help="Finish by then, with fewer steps if need be.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same run.")]
SplitName = Annotated[Literal["test", "validation", "all"], typer.Option(help="Which drawings.")]
DeviceName = Annotated[Device, typer.Option("--device", help="Where the networks run.")]


def report_weights(out: Path, option: str, json_fields: Mapping[str, object] | None = None) -> None:
    """Says where a training run left its weights, and which option takes them."""
    from robodraw.training.loop import is_first_process

    if is_first_process():
        console.print(f"Wrote {out}; use it with {option}.")
        if json_fields is not None:
            emit_json({"weights": out, **json_fields})


@train_app.command("dor")
def train_dor(
    data: Data,
    out: Out,
    preset: Annotated[
        Literal["general", "paper", "tune"],
        typer.Option(help="general: as shipped. paper: 48 x 48, no attention. tune: go on from --weights."),
    ] = "general",
    codes: Annotated[
        Literal["none", "points", "image"], typer.Option(help="What Seq2Order is told at each step.")
    ] = "image",
    weights: Annotated[
        Path | None, typer.Option(help="Start from these weights. Default for tune: the shipped ones.")
    ] = None,
    steps: Steps = None,
    examples: Annotated[int | None, typer.Option(min=1, help="How many varied drawings to make.")] = None,
    cache: Annotated[
        Path | None, typer.Option(help="Keep those drawings in this folder, for other runs.")
    ] = None,
    minutes: Minutes = None,
    seed: Seed = 0,
    device: DeviceName = "auto",
    json: JsonOption = False,
) -> None:
    """Train Im2Seq and Seq2Order. Run the same command again to resume."""
    check_output(out, (".safetensors",), weights)
    from robodraw.core.networks import shipped
    from robodraw.training.dor import recipe

    start = weights or (shipped("dor") if preset == "tune" else None)
    if start and codes != "image":
        raise RobodrawError("A network keeps the codes that it began with; leave out --codes.")
    chosen = recipe.choose_recipe(preset, codes, steps, examples, minutes, seed, device)
    losses = recipe.train_dor(data, out, chosen, start, cache)
    report_weights(out, "--weights", {"losses": losses} if json else None)


@evaluate_app.command("dor")
def evaluate_dor(
    data: Data,
    weights: Annotated[
        list[Path] | None, typer.Option(help="Repeat it to compare several. Default: the shipped ones.")
    ] = None,
    split: SplitName = "test",
    limit: Annotated[int | None, typer.Option(min=1, help="Score this many from each of DATA.")] = None,
    device: DeviceName = "auto",
    json: JsonOption = False,
) -> None:
    """Score recovered orders against the writers', beside a simple rule and Im2Seq alone."""
    from dataclasses import asdict

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from robodraw.training.dor.scoring import evaluate
    from robodraw.training.readers import read_sets
    from robodraw.training.strokes import to_score

    results = {}
    for path, found in read_sets(data).items():
        records = to_score(found, split, limit)
        rows = evaluate(records, weights or [None], device)
        results[str(path)] = [asdict(row) for row in rows]
        if json:
            continue
        table = Table("Strokes", "Drawings", "Method", "Right", "DTW", "Direction", "Tau", "Lifts", box=None)
        table.title, table.pad_edge = Text(path.name), False
        for row in rows:
            tau = "" if row.tau is None else f"{row.tau:.2f}"
            figures = f"{row.right:.1%}", f"{row.dtw:.1f}", f"{row.direction:.1%}", tau, f"{row.lifts:.2f}"
            table.add_row(row.strokes, str(row.drawings), row.method, *figures)
        Console(width=100).print(table)
    if json:
        emit_json(results)

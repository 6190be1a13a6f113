"""`robodraw trace`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import robodraw
from robodraw.cli.shared import (
    JsonOption,
    MachineOption,
    SourcesArgument,
    WebcamOption,
    console,
    emit_json,
    with_options,
)
from robodraw.core.options import PlanOptions


@with_options(PlanOptions)
def trace(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="OUT.gcode, OUT.svg or OUT.json; {row} numbers several sheets."),
    ],
    options: dict[str, Any],
    sources: SourcesArgument = None,
    machine: MachineOption = None,
    webcam: WebcamOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plan the strokes and save them. Nothing moves."""
    result = robodraw.save(list(sources or ()), output, machine, webcam=webcam, **options)
    console.print(f"Wrote {output if result.outputs else result.output}: {result}.")
    if as_json:
        emit_json(result.as_json())

"""`robodraw trace`."""

from pathlib import Path
from typing import Annotated

import typer

from robodraw.cli.shared import (
    JsonOption,
    MachineOption,
    PictureArgument,
    check_output,
    chosen_profile,
    console,
    emit_json,
    with_plan_options,
)
from robodraw.core.options import PlanOptions


@with_plan_options
def trace(
    picture: PictureArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="OUT.gcode, OUT.svg or OUT.json.")],
    options: PlanOptions,
    machine: MachineOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plan the strokes for a picture and save them. Nothing moves."""
    from robodraw.export import SUFFIXES, export
    from robodraw.pipeline import plan_source

    check_output(output, SUFFIXES, picture)
    plan = plan_source(picture, chosen_profile(machine, real=False), options)
    summary = plan.summary
    export(plan, output)
    console.print(f"Wrote {output}: {summary}.")
    if as_json:
        emit_json({"output": output, **summary._asdict()})

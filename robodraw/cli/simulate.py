"""`robodraw simulate`."""

from dataclasses import replace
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
from robodraw.options import PlanOptions


@with_plan_options
def simulate(
    picture: PictureArgument,
    options: PlanOptions,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="A preview: OUT.png, OUT.gif or OUT.html. May be repeated."),
    ] = None,
    machine: MachineOption = None,
    as_json: JsonOption = False,
) -> None:
    """Dry-run a plot on a simulated machine, for its time and a preview."""
    from robodraw.pipeline import plan_picture, summarise
    from robodraw.simulator.dry_run import DryRun
    from robodraw.simulator.preview import SUFFIXES, save_preview

    outputs = outputs or []
    for output in outputs:
        check_output(output, SUFFIXES, picture)
    profile = chosen_profile(machine, real=False)
    plan = plan_picture(picture, profile, options)
    run = DryRun(profile)
    run.plot(plan.program)
    summary = summarise(plan.drawing, plan.program, profile)._replace(
        seconds=round(run.machine.job_seconds, 2)
    )
    console.print(f"{summary}.")
    if outputs:
        scene = replace(
            run.scene(plan.layout.sheet, plan.layout.pen_width), title=picture.name, caption=str(summary)
        )
        for output in outputs:
            save_preview(scene, output)
            console.print(f"Wrote {output}.")
    if as_json:
        emit_json({"outputs": outputs, **summary._asdict()})

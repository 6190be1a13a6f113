"""`robodraw simulate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from robodraw.cli.continuing import LeastFitOption
from robodraw.cli.plot import SourceArgument
from robodraw.cli.shared import (
    JsonOption,
    MachineOption,
    check_output,
    chosen_profile,
    console,
    emit_json,
    with_plan_options,
)
from robodraw.core.options import PlanOptions


@with_plan_options
def simulate(
    source: SourceArgument,
    options: PlanOptions,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="A preview: OUT.png, OUT.gif or OUT.html. May be repeated."),
    ] = None,
    drawn: Annotated[
        Path | None,
        typer.Option(metavar="PICTURE", help="Rehearse `continue` on a sheet that shows this start."),
    ] = None,
    skip: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Rehearse `plot --camera` with a pen that skips this much, as 0.15.",
        ),
    ] = None,
    least_fit: LeastFitOption = None,
    machine: MachineOption = None,
    as_json: JsonOption = False,
) -> None:
    """Dry-run a plot on a simulated machine, for its time and a preview."""
    from robodraw.core.drawing import transform
    from robodraw.layout import lay_out
    from robodraw.pipeline import plan_source
    from robodraw.simulator.dry_run import DryRun
    from robodraw.simulator.preview import SUFFIXES, save_preview

    outputs = outputs or []
    for output in outputs:
        check_output(output, SUFFIXES, source, drawn)
    profile = chosen_profile(machine, real=False)
    pen_width, margin = options.pen_width, options.margin
    person, camera_run = [], None
    if drawn is not None or skip is not None:
        from robodraw.simulator.camera_run import begun_lines, calibrated_run
    if drawn:
        layout = lay_out(source, profile, options)
        sheet, person = layout.sheet, begun_lines(drawn, layout)
        run: DryRun = (camera_run := calibrated_run(profile, sheet, margin, pen_width, skip))
        camera_run.camera.draw_by_hand(person, max(pen_width, 0.5))
        plan = camera_run.finish(layout, least_fit=least_fit)
        program, drawing = plan.program, plan.drawing
    else:
        plan = plan_source(source, profile, options)
        program, drawing, sheet = plan.program, plan.drawing, plan.sheet
        camera_run = None if skip is None else calibrated_run(profile, sheet, margin, pen_width, skip)
        run = camera_run or DryRun(profile)
        run.plot(program, camera_run.mender if camera_run else None)

    summary = plan.summary._replace(seconds=round(run.machine.job_seconds, 2))
    console.print(f"{summary}.")
    result: dict[str, object] = {"outputs": outputs, **summary._asdict()}
    if drawn:
        console.print(f"The start fits the picture with {drawing.fit:.2f}.")
        result["fit"] = drawing.fit
    if camera_run and (findings := camera_run.mender.findings):
        console.print(f"{findings}.")
        result |= findings.figures()
    if outputs:
        person = [transform(line, sheet.to_bed) for line in person]
        recording = replace(
            run.recording(sheet, pen_width), title=source.name, caption=str(summary), person=person
        )
        for output in outputs:
            save_preview(recording, output)
            console.print(f"Wrote {output}.")
    if as_json:
        emit_json(result)

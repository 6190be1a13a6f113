"""`robodraw simulate`."""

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
from robodraw.core.options.continuing import ContinueOptions


@with_options(ContinueOptions, PlanOptions, but=("exhibit", "gallery"))
def simulate(
    options: dict[str, Any],
    sources: SourcesArgument = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="A preview: OUT.png, OUT.gif or OUT.html. May be repeated."),
    ] = None,
    drawn: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PICTURE",
            help="Rehearse `continue` on a sheet that shows this start."
            " With --turns, each further one is what the person adds at a turn.",
        ),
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
    machine: MachineOption = None,
    webcam: WebcamOption = None,
    as_json: JsonOption = False,
) -> None:
    """Dry-run a plot on a simulated machine, for its time and a preview."""
    result = robodraw.simulate(
        list(sources or ()),
        machine,
        output=outputs or (),
        drawn=[*drawn] if drawn else None,
        skip=skip,
        webcam=webcam,
        **options,
    )
    console.print(f"{result}.")
    if result.subject:
        console.print(f"The start was taken for: {result.subject}.")
    if result.fit is not None:
        console.print(f"The start fits the picture with {result.fit:.2f}.")
    if result.on_paper is not None:
        console.print(
            f"{result.on_paper:.1%} of the plan is on the paper; {result.repaired_mm:.0f} mm were repaired."
        )
    for output in result.outputs or ():
        console.print(f"Wrote {output}.")
    if as_json:
        emit_json(result.as_json())

"""`robodraw continue`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import robodraw
from robodraw.cli.plot import report
from robodraw.cli.shared import (
    CameraOption,
    JsonOption,
    MachineOption,
    PenAtOption,
    PortOption,
    UnlockOption,
    YesOption,
    with_options,
)
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions


@with_options(ContinueOptions, PlanOptions)
def continue_drawing(
    options: dict[str, Any],
    picture: Annotated[
        Path | None,
        typer.Argument(
            metavar="PICTURE", help="What the person is copying, if anything.", show_default=False
        ),
    ] = None,
    camera: CameraOption = None,
    photo: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Instead of a camera: a photo of the whole sheet.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write OUT.gcode, OUT.svg or OUT.json instead of drawing."),
    ] = None,
    machine: MachineOption = None,
    port: PortOption = None,
    yes: YesOption = False,
    pen_at: PenAtOption = None,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Finish a drawing that a person began: their own idea, or their copy of a picture."""
    from robodraw.cli.terminal import at_terminal, has_keyboard

    options |= {"camera": camera, "photo": photo, "output": output, "pen_at": pen_at, "unlock": unlock}
    with at_terminal(yes or (output is not None and not has_keyboard())) as operator:
        result = robodraw.continue_drawing(picture, machine, port, operator=operator, **options)
    closed = f"The exhibit is closed. Drawings finished: {result.sheets}."
    report(result, as_json, closed if options["exhibit"] else "")

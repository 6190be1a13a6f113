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
    with_plan_options,
)

LeastFitOption = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Refuse a start that fits the picture less well. Default: 0.6."),
]
SubjectOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="What the drawing is, such as cat. Default: a guess.")
]
SketchbookOption = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="Finish after these drawings: a folder of SVGs or pictures, or Quick, Draw! files.",
    ),
]
TurnsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Draw N strokes, then wait for you to draw, and so on.")
]


@with_plan_options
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
    subject: SubjectOption = None,
    sketchbook: SketchbookOption = None,
    turns: TurnsOption = None,
    exhibit: Annotated[
        bool, typer.Option("--exhibit", help="Answer sheet after sheet with no keyboard, until Ctrl-C.")
    ] = False,
    gallery: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For an exhibit's pictures. Default: gallery in ROBODRAW_HOME."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write OUT.gcode, OUT.svg or OUT.json instead of drawing."),
    ] = None,
    least_fit: LeastFitOption = None,
    machine: MachineOption = None,
    port: PortOption = None,
    yes: YesOption = False,
    pen_at: PenAtOption = None,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Finish a drawing that a person began: their own idea, or their copy of a picture."""
    from robodraw.cli.terminal import at_terminal, has_keyboard

    options |= {"subject": subject, "sketchbook": sketchbook, "turns": turns, "least_fit": least_fit}
    options |= {"exhibit": exhibit, "gallery": gallery}
    options |= {"camera": camera, "photo": photo, "output": output, "pen_at": pen_at, "unlock": unlock}
    with at_terminal(yes or (output is not None and not has_keyboard())) as operator:
        result = robodraw.continue_drawing(picture, machine, port, operator=operator, **options)
    report(result, as_json)

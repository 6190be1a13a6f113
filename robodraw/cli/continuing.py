"""`robodraw continue`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robodraw.cli.camera import CameraOption, findings_for_json, open_eye, reporting
from robodraw.cli.session import UnlockOption, at_terminal, chosen_port, opened, require_someone
from robodraw.cli.shared import (
    JsonOption,
    MachineOption,
    PictureArgument,
    PortOption,
    YesOption,
    check_output,
    chosen_profile,
    console,
    emit_json,
    with_plan_options,
)
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions

if TYPE_CHECKING:
    from robodraw.pipeline import Plan

LeastFitOption = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Refuse a start that fits the picture less well. Default: 0.6."),
]


@with_plan_options
def continue_drawing(
    picture: PictureArgument,
    options: PlanOptions,
    camera: CameraOption = None,
    photo: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Instead of a camera: a photo of the whole sheet.")
    ] = None,
    turns: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Draw N strokes, then wait for you to draw, and so on."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write OUT.gcode, OUT.svg or OUT.json instead of drawing."),
    ] = None,
    least_fit: LeastFitOption = None,
    machine: MachineOption = None,
    port: PortOption = None,
    yes: YesOption = False,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Finish a drawing that a person began, fitting the picture to their lines."""
    if (camera is None) == (photo is None):
        raise RobodrawError("Say how to see the sheet: give either --camera SOURCE or --photo FILE.")
    if turns and (photo or output):
        raise RobodrawError("Taking turns needs the camera and the machine; leave out --photo and --output.")
    from robodraw.export import SUFFIXES
    from robodraw.jobs.continuing import Continuation, finish, sharing
    from robodraw.jobs.job import Job
    from robodraw.jobs.journal import Journal
    from robodraw.jobs.plot import plot
    from robodraw.jobs.position import require_taught
    from robodraw.layout import lay_out
    from robodraw.vision.camera.photo import read_photo

    profile = chosen_profile(machine, real=output is None)
    if output:
        check_output(output, SUFFIXES, picture, photo)
    else:
        require_taught(profile)
        require_someone(yes)
    port_name = "" if output else chosen_port(port)
    layout = lay_out(picture, profile, options)
    notes = {"pen_width": options.pen_width, "camera": camera}
    journal = Journal.new(profile, port_name, picture, sheet=layout.sheet, notes=notes)
    with ExitStack() as stack:
        operator, mender = stack.enter_context(at_terminal(yes or output is not None)), None
        if photo:
            views, placement = read_photo(photo, layout.sheet.size)
        else:
            mender = sharing(stack.enter_context(open_eye(str(camera), profile, layout.sheet)), layout)
            at_origin = not (output or profile.motion.homing or profile.reach.absolute)
            views, placement = [mender.preview(operator, parked=at_origin)], mender.eye.placement
        continuation = Continuation(layout, placement, least_fit)
        fit = continuation.fit(views)  # before the port is opened
        result: dict[str, object] = {"fit": fit.score, "strokes": 0}
        if mender and not output and (fit.layers or continuation.hides(fit)):
            link = stack.enter_context(opened(port_name, profile.link.baud))
            stack.enter_context(reporting(mender, profile))
            with Job(link, profile, operator, journal, mender, unlock=unlock) as job:
                job.begin(question="Look at the sheet?")
                result["fit"] = finish(job, mender, continuation, turns).drawing.fit
            result |= job.outcome._asdict() | findings_for_json(mender, profile)
        else:
            plan = continuation.plan(fit)
            if not plan.drawing.strokes:
                console.print("The drawing is finished; there is nothing to do.")
            if output:
                result |= _write(plan, output)
            elif plan.drawing.strokes:
                link = stack.enter_context(opened(port_name, profile.link.baud))
                result |= plot(link, plan.program, profile, operator, journal, unlock=unlock)._asdict()
    if as_json:
        emit_json(result)


def _write(plan: "Plan", output: Path) -> dict[str, object]:
    from robodraw.export import export

    summary = plan.summary
    export(plan, output)
    console.print(f"Wrote {output}: {summary}; the fit is {plan.drawing.fit:.2f}.")
    return {"output": output, **summary._asdict()}

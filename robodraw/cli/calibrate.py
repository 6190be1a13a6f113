"""`robodraw calibrate pen`, `paper`, `scale` and `camera`."""

from typing import Annotated

import typer

from robodraw.cli.shared import (
    CAMERA_HELP,
    JsonOption,
    MachineOption,
    PenAtOption,
    PortOption,
    UnlockOption,
    YesOption,
    console,
    emit_json,
)
from robodraw.core.options import PlanOptions
from robodraw.core.units import parse_length, parse_paper

calibrate_app = typer.Typer(help="Measure a machine's pen, paper, scale or camera.", no_args_is_help=True)


@calibrate_app.command()
def pen(machine: MachineOption = None, port: PortOption = None) -> None:
    """Find the pen's up and down values and its wait, on scrap paper."""
    from robodraw import workbench
    from robodraw.cli.terminal import at_terminal

    with at_terminal(None) as operator:
        workbench.calibrate_pen(workbench.choose_rig(machine, port, operator))


@calibrate_app.command()
def scale(machine: MachineOption = None, port: PortOption = None) -> None:
    """Draw a square, measure it with a ruler, and correct the size of all drawings."""
    from robodraw import workbench
    from robodraw.cli.terminal import at_terminal

    with at_terminal(None) as operator:
        workbench.calibrate_scale(workbench.choose_rig(machine, port, operator))


@calibrate_app.command()
def paper(
    machine: MachineOption = None,
    port: PortOption = None,
    size: Annotated[str | None, typer.Option("--paper", help="The sheet. Default: the profile's.")] = None,
    inset: Annotated[
        str, typer.Option(help="Teach points this far inside the corners, if those are out of reach.")
    ] = "0mm",
    forget: Annotated[bool, typer.Option("--forget", help="Only drop the sheet that was taught.")] = False,
) -> None:
    """Teach where the sheet lies, how it is turned and how it tilts, by steering the pen to its corners."""
    from robodraw import workbench
    from robodraw.cli.terminal import at_terminal
    from robodraw.machine.choosing import choose_profile
    from robodraw.machine.sheet import forget_taught_sheet

    if forget:
        profile = choose_profile(machine, real=True)
        forget_taught_sheet(profile)
        console.print(f"{profile.name} now has no taught sheet.")
        return
    sides, inside = parse_paper(size) if size else None, parse_length(inset)
    with at_terminal(None) as operator:
        workbench.calibrate_paper(workbench.choose_rig(machine, port, operator), sides, inside)


@calibrate_app.command("camera")
def calibrate_camera(
    camera: Annotated[str, typer.Option(metavar="SOURCE", help=CAMERA_HELP)],
    machine: MachineOption = None,
    port: PortOption = None,
    paper: Annotated[
        str | None, typer.Option(help="The scrap sheet: as large as any you will draw on.")
    ] = None,
    margin: Annotated[str, typer.Option(help="The blank border on the sheet.")] = "10mm",
    yes: YesOption = False,
    pen_at: PenAtOption = None,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Teach the camera where the paper is, from rings that the machine draws on a scrap sheet."""
    from robodraw import workbench
    from robodraw.cli.terminal import at_terminal
    from robodraw.vision.camera.calibration import calibration_path

    options = PlanOptions.parse(paper=paper, margin=margin)
    with at_terminal(yes) as operator:
        rig = workbench.choose_rig(machine, port, operator, camera=camera, pen_at=pen_at, unlock=unlock)
        found = workbench.calibrate_camera(rig, options)
    if as_json:
        figures, path = (
            found.model_dump(include={"error_mm", "worst_mm", "rings"}),
            calibration_path(rig.profile),
        )
        emit_json({**figures, "calibration": path, "picture": path.with_suffix(".jpg")})

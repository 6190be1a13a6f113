"""`robodraw calibrate pen`, `paper` and `scale`."""

from typing import Annotated, Any

import typer

from robodraw.cli.session import by_hand
from robodraw.cli.shared import MachineOption, PortOption, chosen_profile, console
from robodraw.core.errors import RobodrawError
from robodraw.core.units import parse_length, parse_paper

calibrate_app = typer.Typer(help="Measure a machine's pen, paper, scale or camera.", no_args_is_help=True)


@calibrate_app.command()
def pen(machine: MachineOption = None, port: PortOption = None) -> None:
    """Find the pen's up and down values and its wait, on scrap paper."""
    from robodraw.jobs.calibration.pen import tune_heights, tune_wait
    from robodraw.jobs.position import require_taught

    profile = chosen_profile(machine, real=True)
    require_taught(profile)
    with by_hand(profile, port) as job:
        job.begin(question="Is there scrap paper under it?")
        keys = tune_heights(job) | tune_wait(job)
    _save(machine, {"pen": keys})


@calibrate_app.command()
def scale(machine: MachineOption = None, port: PortOption = None) -> None:
    """Draw a square, measure it with a ruler, and correct the size of all drawings."""
    from robodraw.jobs.calibration.pen import measure_scale
    from robodraw.jobs.position import require_taught
    from robodraw.machine.sheet import calibration_folder

    profile = chosen_profile(machine, real=True)
    if profile.reach.absolute:
        raise RobodrawError("An arm's size errors are in its joints; calibrate it with its maker's software.")
    require_taught(profile)
    with by_hand(profile, port) as job:
        job.begin(question="Draw a test square on scrap paper?")
        found = measure_scale(job)
    _save(machine, {"axes": {"scale": found}})
    if found != profile.axes.scale and any(calibration_folder(profile).glob("*")):
        console.print(
            "The paper and the camera were calibrated at the old scale; do those again.", style="yellow"
        )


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
    from robodraw.jobs.calibration.paper import teach_sheet
    from robodraw.machine.sheet import forget_taught_sheet, lay_sheet, overshoot, save_taught_sheet

    profile = chosen_profile(machine, real=True)
    if forget:
        forget_taught_sheet(profile)
        console.print(f"{profile.name} now has no taught sheet.")
        return
    (width, height), inside = parse_paper(size or profile.paper), parse_length(inset)
    if min(width, height) < 2 * inside + 20:
        raise RobodrawError("The points to teach would be under 20 mm apart; use a smaller --inset.")
    where = lay_sheet(profile, (width, height), inside)  # which refuses a sheet that fits nowhere
    if profile.reach.absolute:
        near = where.outline()[:, 1].min()
        turned = ", its lower edge on the right" * bool(where.angle)
        console.print(
            f"Fix the sheet straight ahead of the arm{turned}, {near:.0f} mm from the base's centre."
        )
        console.print("Left, right and the arrows are as seen from the base, looking out.")
    with by_hand(profile, port) as job:
        sheet = teach_sheet(job, (width, height), inside)
    path = save_taught_sheet(profile, sheet)
    console.print(f"Saved {path}: the sheet is turned by {sheet.angle:.1f} degrees.")
    if (beyond := round(overshoot(profile, sheet, 10.0), 1)) > 0:
        console.print(
            f"Even inside a 10 mm margin it goes {beyond:g} mm out of reach; move it and teach it again, or"
            " plot with a wider --margin.",
            style="yellow",
        )


def _save(machine: str | None, changes: dict[str, Any]) -> None:
    from robodraw.jobs.calibration.saving import save_changes
    from robodraw.machine.defaults import load_defaults, save_defaults

    defaults = load_defaults()
    before = machine or defaults.machine or ""
    name, path = save_changes(before, changes)
    if defaults.machine == before:
        save_defaults(defaults.model_copy(update={"machine": name}))
    use = f"; plot with --machine {name} from now on" if machine and name != machine else ""
    console.print(f"Saved {path}{use}.")

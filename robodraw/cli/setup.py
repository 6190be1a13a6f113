"""`robodraw setup`, `jog` and `ports`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robodraw.cli.session import at_terminal, by_hand, full_port_name, opened, require_someone
from robodraw.cli.shared import JsonOption, MachineOption, PortOption, chosen_profile, console, emit_json
from robodraw.core.errors import RobodrawError

if TYPE_CHECKING:
    from robodraw.jobs.operator import Operator

BAUD_RATES = (115200, 250000)
NO_PORTS = "No serial port was found; plug the machine in, and check its USB driver (often CH340 or CP210x)."


def ports(as_json: JsonOption = False) -> None:
    """List the serial ports. None is opened, as that can restart the board on it."""
    from robodraw.machine.drivers.ports import list_ports

    found = list_ports()
    if as_json:
        emit_json({"ports": [port._asdict() for port in found]})
        return
    if not found:
        console.print(NO_PORTS)
    for port in found:
        width = max(len(other.device) for other in found)
        typer.echo(f"{port.device:{width}}  {port.description}{'  (may be a plotter)' * port.likely}")


def jog(machine: MachineOption = None, port: PortOption = None) -> None:
    """Move the pen with the arrow keys."""
    from robodraw.jobs.calibration.setup import jog_by_keys

    with by_hand(chosen_profile(machine, real=True), port) as job:
        jog_by_keys(job)


def setup(
    machine: MachineOption = None,
    port: PortOption = None,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Move nothing: check the firmware and save --machine and the port."),
    ] = False,
) -> None:
    """Find a machine, check its pen, axes and travel, and make it the default."""
    from robodraw.jobs.calibration.saving import save_changes
    from robodraw.jobs.calibration.setup import check_plotter
    from robodraw.jobs.job import Job
    from robodraw.jobs.journal import Journal
    from robodraw.machine.defaults import Defaults, save_defaults
    from robodraw.machine.profile import load_profile, profile_files

    if yes and not machine:
        raise RobodrawError("A profile is never guessed; with --yes, name one with --machine.")
    if machine:
        load_profile(machine)
    require_someone(yes)
    with at_terminal(yes) as operator:
        port = full_port_name(port or _find_port(operator))
        machine, baud = (machine, None) if machine else _find_machine(port, operator)
        profile = load_profile(machine)
        changes = {"link": {"baud": baud}} if baud and baud != profile.link.baud else {}
        with (
            opened(port, baud or profile.link.baud) as connection,
            Job(connection, profile, operator, Journal.new(profile, port, "")) as job,
        ):
            console.print(f"Connected to {job.machine.firmware} as {profile.name}.")
            if not yes and not profile.reach.absolute:  # an arm's directions and reach are fixed by its maker
                changes |= check_plotter(job)
    if changes:
        machine, path = save_changes(machine, changes)
        console.print(f"Saved what differs from {profile.name} in {path}.")
    named = machine if machine in profile_files() else str(Path(machine).resolve())
    save_defaults(Defaults(machine=named, port=port))
    next_step = "calibrate paper" if profile.pen.taught else "plot PICTURE"
    console.print(f"{machine} on {port} is now the default. Next: `robodraw {next_step}`.", style="green")


def _find_port(operator: "Operator") -> str:
    from robodraw.machine.drivers.ports import list_ports

    found = list_ports()
    found = [port for port in found if port.likely] or found
    if not found:
        raise RobodrawError(NO_PORTS)
    if operator.yes and (len(found) > 1 or not found[0].likely):
        raise RobodrawError("It is not clear which port is the machine's; name it with --port.")
    labels = [f"{port.device}  {port.description}" for port in found]
    return found[0 if operator.yes else _pick("Which port is the machine on?", labels, operator)].device


def _find_machine(port: str, operator: "Operator") -> tuple[str, int]:
    """A profile for the firmware on a port, and the baud rate at which that answers."""
    from robodraw.machine.drivers import identify
    from robodraw.machine.profile import REFERENCE, load_profile, profile_files

    for baud in BAUD_RATES:
        console.print(f"Listening on {port} at {baud} baud.")
        with opened(port, baud) as connection:
            try:
                identity = identify(connection)
                break
            except RobodrawError:
                if baud == BAUD_RATES[-1]:
                    raise
    profiles = []
    for name in sorted(profile_files(), key=lambda name: (name != REFERENCE, name)):
        try:
            profiles.append(load_profile(name))
        except RobodrawError as error:
            console.print(str(error), style="yellow")
    profiles = [profile for profile in profiles if profile.link.dialect == identity.dialect]
    labels = [f"{profile.name}: {profile.description}" for profile in profiles]
    return profiles[
        _pick(f"It runs {identity}. Which is nearest to your machine?", labels, operator)
    ].name, baud


def _pick(question: str, labels: Sequence[str], operator: "Operator") -> int:
    console.print(question, style="bold")
    numbers = [str(number + 1) for number in range(len(labels))]
    for number, label in zip(numbers, labels, strict=True):
        console.print(f"  {number}  {label}")
    while (answer := operator.enter_text("Its number [1]:") or "1") not in numbers:
        console.print(f"Type a number from 1 to {len(labels)}, or press Ctrl-C.")
    return numbers.index(answer)

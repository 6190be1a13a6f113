"""`robodraw setup`, `jog` and `ports`."""

from typing import Annotated

import typer

from robodraw.cli.shared import JsonOption, MachineOption, PortOption, console, emit_json


def ports(as_json: JsonOption = False) -> None:
    """List the serial ports. None is opened, as that can restart the board on it."""
    from robodraw.jobs.calibration.discovery import NO_PORTS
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
    from robodraw import workbench
    from robodraw.cli.terminal import at_terminal

    with at_terminal(None) as operator:
        workbench.jog(workbench.choose_rig(machine, port, operator))


def setup(
    machine: MachineOption = None,
    port: PortOption = None,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Move nothing: check the firmware and save --machine and the port."),
    ] = False,
) -> None:
    """Find a machine, check its pen, axes and travel, and make it the default."""
    from robodraw import workbench
    from robodraw.cli.terminal import at_terminal

    with at_terminal(yes) as operator:
        workbench.setup(operator, machine, port)

"""`robodraw serve`."""

import io
import os
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from robodraw.cli.shared import CameraOption, MachineOption, PortOption, console
from robodraw.core.errors import RobodrawError

SIMULATOR_SPEED = 5.0  # times the real speed, at which a small drawing takes about half a minute


def serve(
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Put a simulated machine and camera behind the page.")
    ] = False,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Open the page to a network, as with 0.0.0.0:8000, and show a QR code. Default: this"
            " computer only.",
        ),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    machine: MachineOption = None,
    port: PortOption = None,
    camera: CameraOption = None,
    simulator_speed: Annotated[
        float,
        typer.Option(min=0.1, max=10_000, metavar="TIMES", help="How many times faster than a real machine."),
    ] = SIMULATOR_SPEED,
) -> None:
    """Prepare, draw and set up in a browser, on this computer or a phone."""
    if simulate and (port or camera):
        raise RobodrawError("--simulate brings its own machine and camera; leave out --port and --camera.")
    from robodraw.cli.keyboard import handling
    from robodraw.web.server import open_server
    from robodraw.web.station import Settings

    settings = Settings(machine, port, camera, simulate, simulator_speed)
    # A closed terminal or a dropped SSH connection must not end a plot.
    with open_server(settings, listen) as server, handling("SIGHUP", _leave_terminal):
        url, *others = server.urls
        typer.echo(url)
        if listen:
            console.print(_qr_code(url), style="white on black")
        for other in others:
            console.print(f"Also at {other}")
        console.print("Whoever has this address can move the machine. Ctrl-C stops any job, and the server.")
        if not no_browser:
            threading.Thread(target=_open_browser, args=(server.urls[-1],), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _qr_code(url: str) -> str:
    import segno

    text = io.StringIO()
    segno.make(url, error="l").terminal(text, compact=True, border=2)
    return text.getvalue().rstrip("\n")


def _open_browser(url: str) -> None:
    import webbrowser

    # With no desktop, it would start a text browser in this very terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(url)


def _leave_terminal() -> None:
    for stream in sys.stdout, sys.stderr:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

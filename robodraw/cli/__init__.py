"""The `robodraw` command. Its modules import their work inside each command, so that --help is instant."""

import atexit
import gc
import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.main import get_command

from robodraw.cli import (
    calibrate,
    continuing,
    hand,
    machines,
    plot,
    serve,
    setup,
    simulate,
    trace,
    train_ink,
    train_recogniser,
    training,
    visuomotor,
)
from robodraw.cli.shared import console
from robodraw.core.errors import RobodrawError, plain_errors

HELP_FLAGS = ["-h", "--help"]

app = typer.Typer(
    help="Turn a picture into pen strokes, and draw them on a plotter or a robot arm.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": HELP_FLAGS},
    pretty_exceptions_enable=False,
)
app.command()(trace.trace)
app.command()(simulate.simulate)
app.command()(plot.plot)
app.command("continue")(continuing.continue_drawing)
app.command()(plot.resume)
app.command()(serve.serve)
app.command()(hand.hand)
app.command()(setup.setup)
app.command()(machines.machines)
app.command()(setup.ports)
app.command()(setup.jog)
app.add_typer(calibrate.calibrate_app, name="calibrate")
app.add_typer(training.train_app, name="train")
app.add_typer(training.evaluate_app, name="evaluate")
training.train_app.command("visuomotor")(visuomotor.train)
training.train_app.command("recogniser")(train_recogniser.train_recogniser)
training.train_app.command("ink")(train_ink.train_ink)
training.evaluate_app.command("visuomotor")(visuomotor.evaluate)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"robodraw {version('robodraw')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


class _ConsoleHandler(logging.Handler):
    """Through the console, so that a message lands above a progress bar and not in it."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


def _with_bare_flags(command: Any) -> Any:
    """Typer's help would show each flag as taking a <bool>."""
    for parameter in command.get_params(typer.Context(command, help_option_names=HELP_FLAGS)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _with_bare_flags(inner)
    return command


def _mend_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # or a serial port could be given the closed stream's number
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
        if mode == "w" and isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file's name need not be valid text


def main(arguments: list[str] | None = None) -> None:
    _mend_streams()
    # Imports make many objects and no garbage; searching them is much of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small to repay starting more
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it reads every installed package's list
    logger = logging.getLogger("robodraw")
    logger.handlers, logger.propagate = [_ConsoleHandler()], False
    logger.setLevel(logging.INFO)
    try:
        with plain_errors():
            _with_bare_flags(get_command(app))(arguments, prog_name="robodraw")
    except RobodrawError as error:
        console.print(str(error), style="red")
        sys.exit(1)

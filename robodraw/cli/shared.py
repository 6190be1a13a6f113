"""What the commands have in common: options, the choice of machine, and where words go."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from robodraw.errors import RobodrawError
from robodraw.options import PlanOptions

if TYPE_CHECKING:
    from robodraw.machine.profile import Profile

# No markup: file names and firmware messages are full of square brackets.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

PictureArgument = Annotated[
    Path, typer.Argument(metavar="PICTURE", help="PNG, JPEG, WebP, TIFF, BMP, GIF, HEIC or SVG.")
]
MachineOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="A profile from `robodraw machines`, or your own TOML file."),
]
PortOption = Annotated[
    str | None, typer.Option(help="A port from `robodraw ports`, or a pyserial URL such as socket://HOST:23.")
]
YesOption = Annotated[
    bool,
    typer.Option("--yes", "-y", help="Ask nothing: the sheet is in place and the pen is at the origin."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result on stdout, for scripts.")]


def with_plan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every field of PlanOptions as an option; it receives them as its `options`."""
    fields = dataclasses.fields(PlanOptions)

    @functools.wraps(command)
    def parse(**arguments: Any) -> None:
        options = PlanOptions(**{field.name: arguments.pop(field.name) for field in fields})
        command(options=options, **arguments)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    parameters = [*own, *map(_parameter, fields)]
    parse.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    parse.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return parse


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    plain_flag = [f"--{field.name.replace('_', '-')}"] if field.default is False else []
    option = typer.Option(*plain_flag, help=field.metadata["help"], rich_help_panel=field.metadata["group"])
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[field.type, option],
    )


def chosen_profile(machine: str | None, *, real: bool) -> "Profile":
    """The named profile, or the one that `setup` saved. Only a machine that is not `real` may be guessed."""
    from robodraw.machine.defaults import load_defaults
    from robodraw.machine.profile import REFERENCE, load_profile

    machine = machine or load_defaults().machine
    if machine is None and real:
        raise RobodrawError(
            "No machine is chosen; run `robodraw setup`, or pass a --machine from `robodraw machines`."
        )
    return load_profile(machine or REFERENCE)


def check_output(path: Path, suffixes: tuple[str, ...], *inputs: Path | None) -> None:
    """Refuse a bad output name before the work, not after it."""
    if path.suffix.lower() not in suffixes:
        raise RobodrawError(
            f"Cannot tell what to write from the name {path}; end it in {', '.join(suffixes)}."
        )
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise RobodrawError(f"{path} is the input itself; choose another name for the output.")


def emit_json(result: Mapping[str, object]) -> None:
    typer.echo(json.dumps(result, default=str))

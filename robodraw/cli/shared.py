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

from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.declare import flag_of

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
        options = PlanOptions.parse(**{field.name: arguments.pop(field.name) for field in fields})
        command(options=options, **arguments)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    parameters = [*own, *map(_parameter, fields)]
    parse.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    parse.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return parse


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    about, kind, default = field.metadata, field.type, field.default
    if about["metavar"]:  # text, for the option's own parser
        kind, default = str | None, f"{default:g}mm" if isinstance(default, float) else None
    plain_flag = [flag_of(field.name)] if default is False or about["metavar"] else []
    option = typer.Option(
        *plain_flag, help=about["help"], rich_help_panel=about["group"], metavar=about["metavar"]
    )
    annotation = Annotated[kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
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

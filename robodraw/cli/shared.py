"""What the commands have in common: options, the choice of machine, and where words go."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from rich.console import Console

from robodraw.core.options.declare import Options, flag_of
from robodraw.core.storage import check_output as check_output

Action = Callable[..., None]

WIDEST_CHOICES = 24  # characters; a longer list would squeeze the help, which names them anyway

# No markup: file names and firmware messages are full of square brackets.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

SourcesArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE",
        help="A picture, PDF, SVG, text, G-code file or saved drawing. Several are a sheet each.",
        show_default=False,
    ),
]
MachineOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="A profile from `robodraw machines`, or your own TOML file."),
]
PortOption = Annotated[
    str | None,
    typer.Option(
        "--port",
        metavar="PORT",
        help="A port from `robodraw ports`, or a pyserial URL such as socket://HOST:23.",
    ),
]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Ask nothing: the sheet is in place. It never stands for a guess.")
]
PenAtOption = Annotated[
    Literal["origin", "stop"] | None,
    typer.Option(
        help="Where the pen is, when the machine cannot know: at the origin, or untouched since it stopped."
    ),
]
UnlockOption = Annotated[
    bool,
    typer.Option("--unlock", help="Clear an alarm on a machine that cannot home; --yes alone never does."),
]
CAMERA_HELP = "A device number or path, a stream URL, or an HTTP URL that returns one picture a request."
CameraOption = Annotated[str | None, typer.Option(metavar="SOURCE", help=CAMERA_HELP)]
WebcamOption = Annotated[
    str | None,
    typer.Option(
        metavar="SOURCE",
        help="Photograph the sitter with this camera, such as 0, and draw a portrait.",
        rich_help_panel="Photograph",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result on stdout, for scripts.")]


def with_options(*kinds: type[Options], but: Collection[str] = ()) -> Callable[[Action], Action]:
    """Give a command each field of these classes as an option, which it receives unparsed in `options`."""
    fields = [field for kind in kinds for field in dataclasses.fields(kind) if field.name not in but]

    def decorate(command: Action) -> Action:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            options = {field.name: arguments.pop(field.name) for field in fields}
            command(options=options, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        parameters = [*own, *map(_parameter, fields)]
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return gather

    return decorate


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    about, kind, default = field.metadata, field.type, field.default
    if about["metavar"]:  # text, for the option's own parser
        kind, default = str | None, f"{default:g}mm" if isinstance(default, float) else None
    choices = "|".join(get_args(kind)) if get_origin(kind) is Literal else ""
    metavar = about["metavar"] or (field.name.upper() if len(choices) > WIDEST_CHOICES else None)
    plain_flag = [flag_of(field.name)] if default is False or about["metavar"] else []
    option = typer.Option(*plain_flag, help=about["help"], rich_help_panel=about["group"], metavar=metavar)
    annotation = Annotated[kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def emit_json(result: Mapping[str, object]) -> None:
    typer.echo(json.dumps(result, default=str))

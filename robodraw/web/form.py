"""The options form, made from the fields of PlanOptions, and the way back from it to a command line."""

import dataclasses
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.declare import flag_of, parsed
from robodraw.core.units import PAPER_MM
from robodraw.web.state import ApiModel, Choice, DraftView, SourceType, Value

FIELDS = {field.name: field for field in dataclasses.fields(PlanOptions)}
# Options of the desk and not of the picture, which stay when another is opened.
LASTING = ("paper", "margin", "pen_width", "speed", "pen_up", "pen_down", "device")
# Options that name a folder, with the one file that they need from it. The page sends that file.
FILE_IN_FOLDER = {"portrait_model": "model.safetensors"}

_EVERY_TYPE: tuple[SourceType, ...] = get_args(SourceType)
_TYPES_OF_GROUP: dict[str, tuple[SourceType, ...]] = {
    "Picture": ("drawing", "photograph", "vector"),
    "Photograph": ("photograph",),
    "SVG": ("vector",),
    "G-code": ("gcode",),
    "Text": ("text", "vector"),
    "Planner": ("drawing", "photograph", "vector", "text"),
}
_TYPES_OF_OPTION: dict[str, tuple[SourceType, ...]] = {
    "page": ("drawing", "photograph", "vector"),
    "faint": ("drawing",),
    "paper_colour": _EVERY_TYPE,
}
_IN_VIEW: dict[str, tuple[SourceType, ...]] = {
    "paper": _EVERY_TYPE,
    "pen_width": ("drawing", "photograph"),
    "method": ("drawing",),
    "faint": ("drawing",),
    "detail": ("photograph",),
    "minutes": ("photograph",),
    "brightness": ("photograph",),
    "contrast": ("photograph",),
    "fit": ("vector", "gcode"),
    "fill": ("vector",),
    "font": ("text",),
    "text_size": ("text",),
    "text_align": ("text",),
    "rows": ("text",),
}
_FACTORS = [0.25, 0.35, 0.5, 0.6, 0.7, 0.85, 1, 1.2, 1.4, 1.7, 2, 2.8, 4]
_SLIDER_STOPS = dict.fromkeys(("faint", "detail", "brightness", "contrast"), _FACTORS)
_LABELS = {
    "at": "Position",
    "faint": "Faint marks",
    "fit": "Fit to the margins",
    "fill": "Hatch filled shapes",
    "method": "Order of strokes",
    "minutes": "Time limit (min)",
    "rows": "A sheet for each row of a table",
    "text_align": "Alignment",
    "align": "Place",
    "as_portrait": "Only head and shoulders",
}
_CHOICE_LABELS = {"dor": "Like a person", "visuomotor": "By eye", "fast": "Fastest", "unbroken": "One line"}


class FormField(ApiModel):
    name: str
    label: str
    group: str
    help: str
    control: Literal["switch", "maybe", "choice", "slider", "number", "text", "file"]
    default: str
    choices: list[Choice]  # for a text, only suggestions
    stops: list[float]  # of a slider
    takes_file: bool
    types: list[SourceType]  # the sources that it means something for
    in_view: list[SourceType]  # those for which it is not folded away


def form_fields() -> list[FormField]:
    return [
        FormField(
            name=name,
            label=_LABELS.get(name, name.replace("_", " ").capitalize()),
            group=field.metadata["group"],
            help=field.metadata["help"],
            control=_control(field),
            default=_default(field),
            choices=[Choice(value=value, label=_label(value)) for value in _choices(field)],
            stops=_SLIDER_STOPS.get(name, []),
            takes_file=takes_file(name),
            types=list(
                _TYPES_OF_OPTION.get(name) or _TYPES_OF_GROUP.get(field.metadata["group"], _EVERY_TYPE)
            ),
            in_view=list(_IN_VIEW.get(name, ())),
        )
        for name, field in FIELDS.items()
    ]


def takes_file(name: str) -> bool:
    field = FIELDS[name]
    return _control(field) == "file" or bool(re.search("FILE|PATH|FOLDER", field.metadata["metavar"] or ""))


def require_no_path(name: str, value: Value) -> None:
    """A file is uploaded; only a bare name, such as that of a font, may be typed in its place."""
    if name not in FIELDS:
        raise RobodrawError(f"There is no option {name}; see /api/form.")
    if takes_file(name) and (_control(FIELDS[name]) == "file" or not re.fullmatch(r"[\w +-]+", str(value))):
        raise RobodrawError(f"{flag_of(name)} takes no path from the page; choose the file itself.")


def first_fault(options: dict[str, Value]) -> tuple[str, str] | None:
    """The name of an option that cannot be as it is, and why."""
    for name, value in options.items():
        try:
            parsed(name, value, FIELDS[name].metadata["parse"])
        except RobodrawError as error:
            return name, str(error)
    return None


def command_line(verb: Sequence[str], draft: DraftView) -> str:
    words = [*verb, *(re.sub("^-", "./-", source.name) for source in draft.sources)]
    files = {name: "." if name in FILE_IN_FOLDER else file.name for name, file in draft.files.items()}
    for name, value in (draft.options | files).items():
        if value is True:
            words.append(flag_of(name))
        elif value is not False:
            words += flag_of(name), str(value).replace("\n", "\\n")
        elif FIELDS[name].default is not False:
            words.append(flag_of(f"no_{name}"))
    return shlex.join(["robodraw", *words])


def _kinds(field: dataclasses.Field[Any]) -> tuple[Any, ...]:
    """The members of its type, without None."""
    members = (field.type,) if get_origin(field.type) in (None, Literal) else get_args(field.type)
    return tuple(member for member in members if member is not type(None))


def _control(field: dataclasses.Field[Any]) -> Any:
    kinds = _kinds(field)
    if field.name in _SLIDER_STOPS:
        return "slider"
    if Path in kinds:
        return "file"
    if kinds == (bool,):
        return "maybe" if field.default is None else "switch"
    if all(get_origin(kind) is Literal for kind in kinds):
        return "choice"
    return "text" if field.metadata["metavar"] or str in kinds else "number"


def _choices(field: dataclasses.Field[Any]) -> list[str]:
    if _control(field) == "choice":
        return [value for kind in _kinds(field) for value in get_args(kind) if value != "center"]
    if field.name == "font":
        from robodraw.sources.text.designed import BUILT_IN
        from robodraw.sources.text.hand import hand_names

        return [*BUILT_IN, *hand_names()]
    corners = [f"{down}-{across}" for down in ("top", "bottom") for across in ("left", "right")]
    return {
        "paper": [name + way for name in PAPER_MM for way in ("", "-portrait")],
        "paper_colour": ["ivory", "tan", "grey", "navy", "black"],
        "rotate": ["90", "180", "270", "auto"],
        "align": ["centre", "left", "right", "top", "bottom", *corners],
    }.get(field.name, [])


def _label(value: str) -> str:
    return _CHOICE_LABELS.get(value) or value[0].upper() + value[1:].replace("-", " ")


def _default(field: dataclasses.Field[Any]) -> str:
    default: object = field.default
    if isinstance(default, float):
        return f"{default:g} mm" if field.metadata["metavar"] == "LENGTH" else f"{default:g}"
    return "" if default is None or isinstance(default, bool) else str(default)

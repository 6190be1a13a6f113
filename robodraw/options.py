"""Everything a user can say about a plan. The CLI's options and `trace`'s keywords both come from here."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar, get_args

from robodraw.errors import RobodrawError
from robodraw.units import parse_length

Method = Literal["dor", "visuomotor", "fast"]
Style = Literal["auto", "lines", "filled", "sketch", "flow"]
Script = Literal["auto", "latin", "cjk", "sketch"]
Device = Literal["auto", "cpu", "cuda", "mps"]

Value = TypeVar("Value")


def _option(default: Value, group: str, meaning: str) -> Value:
    return field(default=default, metadata={"group": group, "help": meaning})


@dataclass(frozen=True)
class PlanOptions:
    style: Style = _option(
        "auto",
        "Picture",
        "lines: centre lines only. filled: also fill solid areas. sketch, flow: shade a photograph with"
        " hatching, or with long lines. auto picks one and says which.",
    )
    crop: str | None = _option(
        None,
        "Picture",
        "Keep LEFT,TOP,RIGHT,BOTTOM of the picture, in pixels; or 'ink' to drop blank borders.",
    )
    detail: float = _option(1.0, "Picture", "How finely a photograph is shaded, from 0.25 to 4.")
    minutes: float | None = _option(None, "Picture", "The machine time that shading a photograph may take.")
    pens: str | None = _option(
        None, "Picture", "The pens at hand, such as black,red,#0050c0, or how many colours to find."
    )
    layers: str | None = _option(None, "Picture", "Draw only these layers of an SVG: names or numbers.")
    fill: bool = _option(False, "Picture", "Hatch the filled shapes of an SVG, as well as outlining them.")
    see_through: bool = _option(
        False, "Picture", "Also draw the lines of an SVG that its filled shapes cover."
    )

    paper: str | None = _option(
        None, "Layout", "a4, a3-portrait, letter, 200x150mm... Default: the profile's."
    )
    margin: str = _option("10mm", "Layout", "The blank border on the sheet.")
    pen_width: str = _option("0.5mm", "Layout", "The width of the pen's line.")
    width: str | None = _option(None, "Layout", "The picture's width on paper. Default: as large as fits.")
    rotate: int = _option(0, "Layout", "Turn the picture clockwise by 90, 180 or 270 degrees.")
    fit: bool = _option(False, "Layout", "Scale an SVG to the margins, instead of keeping its own size.")

    method: Method = _option(
        "dor", "Planner", "dor and visuomotor draw as a person would; fast takes the least machine time."
    )
    retrace: bool | None = _option(
        None, "Planner", "Go over a line again where that beats lifting. Default: for pictures, not for SVG."
    )
    keep_order: bool = _option(False, "Planner", "Draw an SVG's paths in the file's order.")
    keep_direction: bool = _option(False, "Planner", "Never reverse an SVG path or a line of hatching.")
    script: Script = _option("auto", "Planner", "For dor: what kind of writing the picture holds.")
    effort: int = _option(1, "Planner", "For visuomotor: how much regression refines each choice; 0 is none.")
    weights: Path | None = _option(None, "Planner", "Your own weights, from `robodraw train`.")
    device: Device = _option("auto", "Planner", "Where the networks run.")
    seed: int = _option(0, "Planner", "The same seed gives the same plan.")

    def __post_init__(self) -> None:
        for name, kind in ("method", Method), ("style", Style), ("script", Script), ("device", Device):
            self._require(name, getattr(self, name) in get_args(kind), f"one of {', '.join(get_args(kind))}")
        self._require("pen_width", 0.05 <= parse_length(self.pen_width) <= 20, "0.05mm to 20mm")
        self._require("rotate", self.rotate % 90 == 0, "90, 180 or 270")
        self._require("detail", 0.25 <= self.detail <= 4, "0.25 to 4")
        self._require("minutes", self.minutes is None or 0 < self.minutes <= 6000, "more than 0, up to 6000")
        self._require("effort", 0 <= self.effort <= 100, "0 to 100")
        self._require("seed", 0 <= self.seed < 2**31, f"0 to {2**31 - 1}")

    def _require(self, name: str, is_valid: bool, allowed: str) -> None:
        if not is_valid:
            raise RobodrawError(f"--{name.replace('_', '-')} cannot be {getattr(self, name)}; use {allowed}.")

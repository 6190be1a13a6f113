"""How strokes are put in order."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from robodraw.core.options.declare import one_of, option, switch, whole

Method = Literal["dor", "visuomotor", "fast"]
Script = Literal["auto", "latin", "cjk", "sketch"]
Device = Literal["auto", "cpu", "cuda", "mps"]


@dataclass(frozen=True)
class PlannerOptions:
    method: Method = option(
        "dor",
        "Planner",
        "dor and visuomotor draw as a person would; fast takes the least machine time.",
        one_of(Method),
    )
    retrace: bool | None = option(
        None,
        "Planner",
        "Go over a line again where that beats lifting. Default: for pictures, not for SVG.",
        switch,
    )
    keep_order: bool = option(False, "Planner", "Draw an SVG's paths in the file's order.", switch)
    keep_direction: bool = option(
        False, "Planner", "Never reverse an SVG path or a line of hatching.", switch
    )
    script: Script = option(
        "auto", "Planner", "For dor: what kind of writing the picture holds.", one_of(Script)
    )
    effort: int = option(
        1,
        "Planner",
        "How widely visuomotor searches for an order. From 2, over 200,000 lines are searched too.",
        whole(0, 100),
    )
    weights: Path | None = option(None, "Planner", "Your own weights, from `robodraw train`.", Path)
    recogniser: Path | None = option(
        None, "Planner", "For continuing with no picture: weights from `robodraw train recogniser`.", Path
    )
    device: Device = option("auto", "Planner", "Where the networks run.", one_of(Device))
    seed: int = option(0, "Planner", "The same seed gives the same plan.", whole(0, 2**31 - 1))

"""The strokes of one character's ink, in a writer's order."""

import unicodedata
from dataclasses import replace

import shapely

from robodraw.core.context import Context
from robodraw.core.drawing import MoveCosts, Points
from robodraw.core.ink import Ink
from robodraw.core.options import PlanOptions, Script
from robodraw.planners import dor

TOLERANCE = 0.1  # px by which a stroke may be simplified
_UNTIMED = MoveCosts(1.0, 1.0, 1.0, 1.0, 1.0)  # dor orders writing with no regard to the machine


def recover(ink: Ink, character: str, options: PlanOptions) -> list[Points]:
    """In the ink's pixels."""
    script: Script = "cjk" if unicodedata.east_asian_width(character[0]) in "WF" else "latin"
    context = Context(1.0, (0.0, 0.0), _UNTIMED, options=replace(options, script=script, retrace=None))
    return [
        shapely.get_coordinates(shapely.simplify(shapely.linestrings(stroke), TOLERANCE))
        if len(stroke) > 2
        else stroke
        for stroke in dor.plan(ink, None, context).strokes
    ]

"""The least machine time, with no network: the component graph, then a postman's tour of it."""

from dataclasses import replace

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.core.ink import Ink
from robodraw.graph import extract, split
from robodraw.planners.routing.easing import eased
from robodraw.planners.routing.routing import route

__all__ = ["plan", "route"]

EASED_DEVIATION = 0.7  # pen widths
PIECE = 1 / 6  # of the picture's side; the pen may leave a long line part of the way along


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    graph = extract(target)
    options = replace(context.options, keep_order=False, keep_direction=False)  # pixels have neither
    # Easing will round the turns at junctions, so they cost less than the firmware's rule says.
    costs = replace(
        context.costs,
        junction_deviation=context.costs.junction_deviation + EASED_DEVIATION * context.pen_width,
    )
    pieces = split(graph, PIECE * max(target.size), corners=False)
    drawing = route(
        Drawing(pieces.components, target.size, "px"), replace(context, costs=costs, options=options)
    )
    if context.options.keep_direction:
        one_way = replace(drawing, strokes=[_rightwards_or_down(stroke) for stroke in drawing.strokes])
        drawing = route(one_way, replace(context, options=replace(options, keep_direction=True)))
    return replace(drawing, strokes=eased(drawing.strokes, graph, target, context.pen_width))


def _rightwards_or_down(stroke: Points) -> Points:
    return stroke if max(stroke[-1] - stroke[0], key=abs) >= 0 else stroke[::-1]

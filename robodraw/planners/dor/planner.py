"""Ink to components, components to parts, and each part through the networks."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing
from robodraw.core.ink import Ink
from robodraw.core.networks import load_weights
from robodraw.graph import extract
from robodraw.planners.dor.components import Lines, find_lines, make_part
from robodraw.planners.dor.layout import Kind, Passage, lay_out
from robodraw.planners.dor.model import KIND, build
from robodraw.planners.dor.search import Search, find_orders
from robodraw.planners.dor.shortcuts import Strokes, shorten_jumps, take_in_spurs, tour
from robodraw.planners.routing.easing import eased

# Writing follows the networks alone. The larger a drawing, the more its machine time counts.
SEARCHES: dict[Kind, Search] = {
    "writing": Search(),
    "figure": Search(beams=4, time_weight=2),
    "scene": Search(beams=4, time_weight=5),
}


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    graph = extract(target)
    if not graph.components:
        return Drawing([], target.size, "px")
    lines = find_lines(graph, None if drawn is None else extract(drawn))
    passages = lay_out(lines, context.options.script)
    strokes: Strokes = []
    orders = _order_objects(passages, lines, target.over(drawn), context)
    for passage, objects in zip(passages, orders, strict=True):
        if passage.kind != "writing" and context.options.retrace is not False:
            objects = [take_in_spurs(ordered, context.costs) for ordered in objects]
        if passage.kind == "scene":
            pen = (strokes[-1][-1, 0], strokes[-1][-1, 1]) if strokes else context.start
            objects = [tour([shorten_jumps(ordered) for ordered in objects], pen, context.end)]
        for ordered in objects:
            _extend(strokes, ordered)
    if all(passage.kind != "writing" for passage in passages):
        strokes = eased(strokes, graph, target, context.pen_width)
    return Drawing(strokes, target.size, "px")


def _order_objects(
    passages: list[Passage], lines: Lines, target: Ink, context: Context
) -> list[list[Strokes]]:
    """The strokes of each object of each passage. All parts of one kind go through the networks together."""
    options = context.options
    network = load_weights(options.weights, KIND, build, options.device)
    ordered: list[dict[int, Strokes]] = [defaultdict(list) for _ in passages]
    for kind, search in SEARCHES.items():
        wanted = [
            (objects[number], make_part(lines, members, target), passage.script)
            for passage, objects in zip(passages, ordered, strict=True)
            if passage.kind == kind
            for number, parts in enumerate(passage.objects)
            for members in parts
            if not lines.begun[members].all()
        ]
        if wanted:
            places, parts, scripts = zip(*wanted, strict=True)
            search = replace(search, retrace=options.retrace is not False, costs=context.costs)
            orders = find_orders(network, [part.outline for part in parts], scripts, search)
            for place, part, order in zip(places, parts, orders, strict=True):
                _extend(place, part.strokes(order.moves, order.lifts))
    return [list(objects.values()) for objects in ordered]


def _extend(strokes: Strokes, more: Strokes) -> None:
    """A line that runs on from one part into the next stays one stroke."""
    if strokes and more and np.array_equal(strokes[-1][-1], more[0][0]):
        more = [np.concatenate([strokes.pop(), more[0][1:]]), *more[1:]]
    strokes += more

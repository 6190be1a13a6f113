"""Ink to components, components to parts, and each part through the networks."""

import numpy as np

from robodraw.drawing import Drawing, Points
from robodraw.graph import extract, uncovered
from robodraw.ink import Ink
from robodraw.planners.context import Context
from robodraw.planners.dor.components import find_lines, make_part
from robodraw.planners.dor.layout import lay_out
from robodraw.planners.dor.model import KIND, build
from robodraw.planners.dor.search import Search, find_orders
from robodraw.planners.networks import load_weights

SKETCH_BEAMS = 2


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    options = context.options
    network = load_weights(options.weights, KIND, build, options.device)
    graph = extract(target) if drawn is None else uncovered(extract(target), drawn)
    if not graph.components:
        return Drawing([], target.size)
    lines = find_lines(graph, None if drawn is None else extract(drawn))
    passages = lay_out(lines, options.script)

    ordered: list[list[list[Points]]] = [[] for _ in passages]  # by passage, part and stroke
    in_regions = [passage.script == "sketch" and len(passage.parts) > 1 for passage in passages]
    retrace = options.retrace is not False
    for regions, search in (
        (False, Search(retrace=retrace)),
        (True, Search(SKETCH_BEAMS, retrace=retrace, costs=context.costs)),
    ):
        parts = [
            (index, make_part(lines, members, target))
            for index, passage in enumerate(passages)
            if in_regions[index] == regions
            for members in passage.parts
            if not lines.begun[members].all()
        ]
        scripts = [passages[index].script for index, _ in parts]
        orders = find_orders(network, [part.outline for _, part in parts], scripts, search)
        for (index, part), order in zip(parts, orders, strict=True):
            ordered[index].append(part.strokes(order.moves, order.lifts))

    strokes: list[Points] = []
    for drawings, regions in zip(ordered, in_regions, strict=True):
        pen = strokes[-1][-1] if strokes else np.array(context.start)
        for first, *rest in _nearest_first(drawings, pen) if regions else drawings:
            if strokes and np.array_equal(
                strokes[-1][-1], first[0]
            ):  # a line that runs on into the next part
                first = np.concatenate([strokes.pop(), first[1:]])
            strokes += [first, *rest]
    return Drawing(strokes, target.size)


def _nearest_first(regions: list[list[Points]], pen: Points) -> list[list[Points]]:
    starts = np.array([region[0][0] for region in regions])
    tour = []
    for _ in regions:
        nearest = int(np.hypot(*(starts - pen).T).argmin())
        starts[nearest], pen = np.inf, regions[nearest][-1][-1]
        tour.append(regions[nearest])
    return tour

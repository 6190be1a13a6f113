"""Ink to components, components to parts, and each part through the networks."""

from dataclasses import replace

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing
from robodraw.core.ink import Ink
from robodraw.core.networks import device_for, load_weights
from robodraw.graph import extract
from robodraw.planners.dor.layout import Kind, Passage, lay_out
from robodraw.planners.dor.model import KIND, Dor
from robodraw.planners.dor.search import BeamSearch, find_orders
from robodraw.planners.dor.weights import build
from robodraw.planners.parts.chaining import BARB
from robodraw.planners.parts.components import find_lines, make_part
from robodraw.planners.parts.enclosing import outlines_first
from robodraw.planners.parts.line_art import rules_for, take_in_spurs
from robodraw.planners.parts.objects import Strokes, extend, in_turn
from robodraw.planners.parts.page import InkLayout
from robodraw.planners.routing.easing import eased

# Writing follows the networks alone. In a drawing the machine's travel counts too.
SEARCHES: dict[Kind, BeamSearch] = {
    "writing": BeamSearch(),
    "drawing": BeamSearch(beams=4, retrace=False, time_weight=5),
}
LONG_PAGE, FEW_BEAMS = 1000, 3  # components, and beams then: more would double the wait, and gain little
COMPONENT_SECONDS = 4e-4  # what the networks take for a component on one core


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    graph, options = extract(target), context.options
    if not graph.components:
        return Drawing([], target.size, "px")
    page = InkLayout.of(find_lines(graph, target, drawn))
    passages = lay_out(page, options.script)
    device = device_for(options.device, COMPONENT_SECONDS * len(page.ink))
    network = load_weights(options.weights, KIND, build, device)
    ordered = {kind: iter(_order_parts(network, page, passages, kind, context)) for kind in SEARCHES}
    strokes: Strokes = []
    for passage in passages:
        parts = [next(ordered[passage.kind]) for _ in passage.regions]
        if passage.kind == "writing":
            for part in parts:
                extend(strokes, part)
        elif contours := in_turn(passage.regions, parts, context.end):
            barb = 0 if options.retrace is False else BARB * max(graph.line_width, context.pen_width)
            strokes += outlines_first(take_in_spurs(contours, barb))
    if all(passage.kind != "writing" for passage in passages):
        strokes = eased(strokes, graph, target, context.pen_width)
    return Drawing(strokes, target.size, "px")


def _order_parts(
    network: Dor, page: InkLayout, passages: list[Passage], kind: Kind, context: Context
) -> list[Strokes]:
    """The strokes of each part of the passages of one kind. They go through the networks together."""
    listed = [
        (region, passage.script) for passage in passages if passage.kind == kind for region in passage.regions
    ]
    regions = [region for region, _ in listed]
    parts = [make_part(page.lines, region.members) for region in regions]
    search, rules = replace(SEARCHES[kind], costs=context.costs), None
    if len(page.ink) > LONG_PAGE:
        search = replace(search, beams=min(search.beams, FEW_BEAMS), half=True)
    if context.options.retrace is False:
        search = replace(search, retrace=False)
    if kind == "drawing":
        rules = [rules_for(page, region, part) for region, part in zip(regions, parts, strict=True)]
    outlines, scripts = [part.outline for part in parts], [script for _, script in listed]
    orders = find_orders(network, outlines, scripts, search, rules)
    return [part.strokes(order) for part, order in zip(parts, orders, strict=True)]

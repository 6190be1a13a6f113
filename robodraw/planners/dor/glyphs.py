"""The likely orders of single glyphs, for a caller who knows more about them and chooses for itself."""

from collections.abc import Sequence

from robodraw.core.drawing import Points
from robodraw.core.ink import Ink
from robodraw.core.networks import device_for, load_weights
from robodraw.core.options import Script
from robodraw.core.options.planner import PlannerOptions
from robodraw.graph import extract
from robodraw.planners.dor.model import KIND
from robodraw.planners.dor.planner import COMPONENT_SECONDS
from robodraw.planners.dor.search import BeamSearch, find_beams
from robodraw.planners.dor.weights import build
from robodraw.planners.parts.components import find_lines, make_part

UNLIKELY = 9  # log odds behind the best order


def orders_of(
    glyphs: Sequence[Ink], scripts: Sequence[Script], options: PlannerOptions, beams: int = 16
) -> list[list[tuple[list[Points], float]]]:
    """For each glyph, its orders as strokes and log chance, with `dor`'s own first. A blank one has none."""
    parts = {}
    for index, ink in enumerate(glyphs):
        if (graph := extract(ink)).components:
            parts[index] = make_part(find_lines(graph, ink))
    seconds = COMPONENT_SECONDS * sum(len(part.curves) for part in parts.values())
    network = load_weights(options.weights, KIND, build, device_for(options.device, seconds))
    search = BeamSearch(beams, hopeless=UNLIKELY, retrace=options.retrace is not False)
    found = find_beams(
        network, [part.outline for part in parts.values()], [scripts[i] for i in parts], search
    )
    orders: list[list[tuple[list[Points], float]]] = [[] for _ in glyphs]
    for (index, part), likely in zip(parts.items(), found, strict=True):
        orders[index] = [(part.strokes(order), log_chance) for order, log_chance in likely]
    return orders

"""Preset `general` at work: LineRNN rehearses the lines, and PicRNN draws them as a person would."""

import logging
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.networks import device_for, inference, load_weights, read_header
from robodraw.core.options import PlanOptions
from robodraw.planners.parts.chaining import BARB
from robodraw.planners.parts.components import group_lines, make_part
from robodraw.planners.parts.enclosing import outlines_first
from robodraw.planners.parts.line_art import is_line_art, rules_for, take_in_spurs
from robodraw.planners.parts.objects import WHOLE, Place, Region, Strokes, find_regions, in_turn
from robodraw.planners.parts.page import InkLayout
from robodraw.planners.visuomotor.cleaning import clean
from robodraw.planners.visuomotor.model import KIND, Model, PointerPicRNN
from robodraw.planners.visuomotor.observations import InkedOutline, perceive
from robodraw.planners.visuomotor.ordering import find_orders
from robodraw.planners.visuomotor.presets import build
from robodraw.planners.visuomotor.rehearsal import rehearse

log = logging.getLogger(__name__)

SKETCH_BEAMS = 3  # orders that PicRNN follows at once, for each step of --effort
SKETCH_INK = 640  # line widths; nine in ten of people's sketches have less, even at 256 px
MOST_MISSED = 0.02  # of the ink; if LineRNN misses more, the user is warned
PIXEL_SECONDS = 2e-5  # what the networks take on one core for a pixel of ink that counts


class Copy(NamedTuple):
    strokes: list[Points]
    last_pass: float  # the share of the ink that LineRNN missed, and a rule drew


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    strokes, last_pass = copy(target, drawn, context.options, context.end)
    if last_pass:
        level = logging.WARNING if last_pass > MOST_MISSED else logging.INFO
        log.log(level, "LineRNN missed %.2f%% of the ink, which a last pass drew.", 100 * last_pass)
    return Drawing(strokes, target.size, "px")


def copy(ink: Ink, drawn: Ink | None, options: PlanOptions, end: Place | None = None) -> Copy:
    """Strokes for all of `ink`. `drawn` is on the canvas already, and `end` is where the pen goes last."""
    target = perceive(ink.darkness, ink.mask)
    to_draw = int(target.core.sum())
    model = _load(options, PIXEL_SECONDS * to_draw)
    if not to_draw:
        return Copy([], 0.0)
    with inference():
        graph, last_pass = clean(rehearse(model.line, target), target, drawn)
    page = InkLayout.of(group_lines(graph, ink, drawn))
    return Copy(_in_order(cast(PointerPicRNN, model.picture), page, options, end), last_pass)


def _in_order(picture: PointerPicRNN, page: InkLayout, options: PlanOptions, end: Place | None) -> Strokes:
    """A sketch is left to PicRNN. Line art goes object by object, and contour by contour."""
    everything, line_width = np.arange(len(page.ink)), page.lines.graph.line_width
    regions = [Region(everything, everything)] if len(everything) <= WHOLE else find_regions(page, everything)
    parts = [make_part(page.lines, region.members) for region in regions]
    outlines = [InkedOutline.of(part.outline, page.lines.ink.darkness, line_width) for part in parts]
    is_taught = len(everything) <= WHOLE and _is_tuned(options)
    by_rules = len(everything) > WHOLE or (not is_taught and is_line_art(page, SKETCH_INK))
    rules = list(map(partial(rules_for, page), regions, parts)) if by_rules else None
    retrace = options.retrace is not False
    beams = max(options.effort * (1 if rules else SKETCH_BEAMS), 1)  # rules leave little to search
    orders = find_orders(picture, outlines, beams, retrace and not rules, rules)
    strokes = in_turn(regions, [part.strokes(order) for part, order in zip(parts, orders, strict=True)], end)
    if rules and retrace:
        strokes = take_in_spurs(strokes, BARB * line_width)
    return strokes if is_taught or not strokes else outlines_first(strokes)


def _is_tuned(options: PlanOptions) -> bool:
    """Whether the weights were tuned on somebody's own drawings, whose order no rule should overrule."""
    return options.weights is not None and bool(read_header(options.weights)["notes"].get("start"))


def _load(options: PlanOptions, cpu_seconds: float) -> Model:
    model = load_weights(options.weights, KIND, build, device_for(options.device, cpu_seconds))
    if model.config.preset != "general":
        raise RobodrawError(
            f"{options.weights} has preset {model.config.preset}, which only draws what it was trained on;"
            " train with --preset general to draw pictures."
        )
    return model

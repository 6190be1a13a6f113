"""Preset `general` at work: LineRNN rehearses the lines, and PicRNN draws them as a person would."""

import logging
from itertools import compress
from typing import NamedTuple, cast

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points, stroke_lengths
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.networks import device_for, inference, load_weights
from robodraw.core.options import PlanOptions
from robodraw.graph import extract
from robodraw.planners.parts.components import group_lines, make_part
from robodraw.planners.parts.enclosing import outlines_first
from robodraw.planners.parts.objects import WHOLE, Place, Region, find_regions, in_turn
from robodraw.planners.parts.page import InkLayout
from robodraw.planners.visuomotor.cleaning import Coverage, graph_of
from robodraw.planners.visuomotor.model import KIND, Model, PointerPicRNN
from robodraw.planners.visuomotor.observations import STEP, perceive
from robodraw.planners.visuomotor.ordering import find_orders
from robodraw.planners.visuomotor.presets import build
from robodraw.planners.visuomotor.rehearsal import rehearse

log = logging.getLogger(__name__)

TRIES = 8  # orders that PicRNN imagines, for each step of --effort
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
        rehearsed = sorted(rehearse(model.line, target), key=len, reverse=True)
    coverage = Coverage(target)
    moved = stroke_lengths(rehearsed) >= STEP / 2
    lines = [stretch for line in compress(rehearsed, moved) for stretch in coverage.keep(line)]
    missed = coverage.owed_lines()  # a pen that only landed has not followed a line
    lines += [dot for line in compress(rehearsed, ~moved) for dot in coverage.keep(line[:1])]
    lines += coverage.last_pass()
    last_pass = (missed - coverage.owed_lines()) / to_draw

    # A person's lines are only shown to PicRNN and never drawn, so thinning will do for them.
    page = InkLayout.of(
        group_lines(graph_of(lines, target, drawn), None if drawn is None else extract(drawn))
    )
    everything = np.arange(len(page.ink))
    regions = [Region(everything, everything)] if len(everything) <= WHOLE else find_regions(page, everything)
    both = ink.over(drawn)
    parts = [make_part(page.lines, region.members, both) for region in regions]
    retrace = options.retrace is not False and len(everything) <= WHOLE  # as in a sketch, not in line art
    picture, outlines = cast(PointerPicRNN, model.picture), [part.outline for part in parts]
    with inference():
        orders = find_orders(picture, outlines, TRIES * options.effort or 1, retrace, options.seed)
    ordered = [part.strokes(order) for part, order in zip(parts, orders, strict=True)]
    strokes = in_turn(regions, ordered, end)
    return Copy(strokes and outlines_first(strokes), last_pass)


def _load(options: PlanOptions, cpu_seconds: float) -> Model:
    model = load_weights(options.weights, KIND, build, device_for(options.device, cpu_seconds))
    if model.config.preset != "general":
        raise RobodrawError(
            f"{options.weights} has preset {model.config.preset}, which only draws what it was trained on;"
            " train with --preset general to draw pictures."
        )
    return model

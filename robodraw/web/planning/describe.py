"""A batch of plans as the page shows it: its figures, and the box that can be dragged."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robodraw.core.drawing import Points, transform
from robodraw.core.options import PlanOptions
from robodraw.pipeline import Plan, summarise_batch
from robodraw.sources import GCODE_SUFFIXES, suffix_of
from robodraw.sources.text.font import DEFAULT_SIZE
from robodraw.web.planning.plan_files import distinct
from robodraw.web.state import Choice, PlacementBox, PlannedSheet, PlanView, SourceType
from robodraw.web.strokes import from_top, view_of

ROUNDING = 0.05  # mm by which a frame that fills the margins may pass them


def describe(revision: int, plans: Sequence[Plan], sources: Sequence[Path], options: PlanOptions) -> PlanView:
    first, summary, margin = plans[0], summarise_batch(plans), options.margin
    source_type = type_of(sources) or first.kind
    pens = dict.fromkeys(pen for plan in distinct(plans) for pen in plan.drawing.pens)
    return PlanView(
        revision=revision,
        source_type=source_type,
        sheets=[
            PlannedSheet(
                name=plan.name, sheet=view_of(plan.sheet, plan.profile), seconds=plan.summary.seconds
            )
            for plan in distinct(plans)
        ],
        sheet_count=len(plans),
        strokes=summary.strokes,
        ink_mm=summary.ink_mm,
        size_mm=(summary.width_mm, summary.height_mm),
        seconds=summary.seconds,
        pens=[Choice(value=pen.colour, label=pen.name) for pen in pens],
        pen_width=first.pen_width,
        paper_colour=options.paper_shown,
        margins=(margin.top, margin.right, margin.bottom, margin.left),
        rotation=_rotation(first),
        text_size=(options.text_size or DEFAULT_SIZE) if source_type == "text" else None,
        box=None if options.tiles or len(sources) > 1 or not first.drawing.strokes else _box(first, options),
    )


def type_of(sources: Sequence[Path]) -> SourceType | None:
    """Where the name tells it."""
    suffix = suffix_of(sources[0]) if sources else ".txt"
    return "text" if suffix == ".txt" else "gcode" if suffix in GCODE_SUFFIXES else None


def _rotation(plan: Plan) -> int:
    if plan.placement is None:
        return 0
    across, up = plan.placement.matrix[:2, 0].tolist()
    return round(math.degrees(math.atan2(-up, across))) % 360


def _box(plan: Plan, options: PlanOptions) -> PlacementBox:
    corners: Points = plan.drawing.bounds
    is_ink = False
    if plan.placement:
        frame = transform(np.array([(0, 0), plan.placement.frame]) - 0.5, plan.placement.matrix)
        room = options.margin.inside(plan.sheet.size)
        is_ink = bool((np.ptp(frame, axis=0) - room > ROUNDING).any())
        corners = corners if is_ink else frame
    on_page = transform(corners, from_top(plan.sheet))
    (left, top), (width, height) = on_page.min(axis=0).tolist(), np.ptp(on_page, axis=0).tolist()
    return PlacementBox(left=left, top=top, width=width, height=height, is_ink=is_ink)

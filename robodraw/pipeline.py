"""From a source to a plan. `robodraw.trace` and every command come through here."""

import functools
import importlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robodraw.core import storage
from robodraw.core.context import Context, Planner
from robodraw.core.drawing import Drawing, Pen, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.options import PlanOptions
from robodraw.core.options.declare import flag_of
from robodraw.core.options.picture import PictureOptions
from robodraw.core.options.planner import PlannerOptions
from robodraw.core.options.vector import VectorOptions
from robodraw.core.units import format_duration
from robodraw.layout import Layout, choose_sheet, lay_out
from robodraw.machine.motion.program import Op, Program, compile_program
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.placement import Placement
from robodraw.machine.profile import REFERENCE, Profile, load_profile
from robodraw.machine.sheet import Sheet, describe_paper, taught_sheet
from robodraw.sources import GCODE_SUFFIXES, SourceLike, suffix_of
from robodraw.sources.layer import Layer
from robodraw.sources.source import Kind

if TYPE_CHECKING:
    from robodraw.vision.files import PictureLike

PLANNERS = {"dor": "dor", "visuomotor": "visuomotor", "fast": "routing"}  # each method's package


@dataclass(frozen=True)
class Plan:
    """All that is needed to draw, preview or save one sheet."""

    drawing: Drawing  # in the sheet's millimetres
    sheet: Sheet
    profile: Profile
    pen_width: float  # mm
    kind: Kind = "drawing"
    given: Program | None = None  # the moves of a G-code file, which are followed as they stand
    name: str = ""  # in a batch: its row, page or file
    placement: Placement | None = None  # of the source's working frame
    paper_colour: str = "#ffffff"

    @functools.cached_property
    def program(self) -> Program:
        return self.given or compile_program(self.drawing, self.profile, self.sheet)

    @functools.cached_property
    def summary(self) -> "Summary":
        return summarise(self.drawing, self.program, self.profile, self.sheet, self.kind)


class Summary(NamedTuple):
    strokes: int
    pens: list[str]
    width_mm: float
    height_mm: float
    ink_mm: float
    travel_mm: float
    seconds: float
    kind: Kind
    paper_mm: tuple[float, float]
    sheets: int = 1

    def __str__(self) -> str:
        pens = f" in {len(self.pens)} pens ({', '.join(self.pens)})" if len(self.pens) > 1 else ""
        paper = f"{self.sheets} sheets, first " * (self.sheets > 1) + describe_paper(self.paper_mm)
        return (
            f"{self.strokes} stroke{'s' * (self.strokes != 1)}{pens},"
            f" {self.width_mm:.0f} x {self.height_mm:.0f} mm, {self.ink_mm / 1000:.2f} m of ink,"
            f" {format_duration(self.seconds)} on the machine; on {paper}"
        )


def plan_source(source: "SourceLike | None", profile: Profile, options: PlanOptions) -> Plan:
    if suffix_of(source) in GCODE_SUFFIXES and not options.moves:
        return _plan_gcode(Path(str(source)), profile, options)
    return plan_layout(lay_out(source, profile, options))


def plan_layout(layout: Layout) -> Plan:
    drawing = layout.placement.to_paper(plan_layers(layout.layers, None, layout.context()))
    return Plan(
        drawing,
        layout.sheet,
        layout.profile,
        layout.options.pen_width,
        layout.source.kind,
        placement=layout.placement,
        paper_colour=layout.options.paper_shown,
    )


def plan_layers(layers: Sequence[Layer], drawn: Ink | None, context: Context) -> Drawing:
    """Strokes for each layer in turn. Every pen starts and ends where the machine rests."""
    strokes: list[Points] = []
    pens: list[Pen] = []
    for pen, group in itertools.groupby(layers, lambda layer: layer.pen):
        planned = _plan_pen(list(group), drawn, context)
        strokes += planned
        pens += [pen] * len(planned)
    if drawn:
        return Drawing(strokes, drawn.size, "px", pens=pens)
    if not strokes:
        raise RobodrawError("No ink was found in the picture; check that it is the file you meant.")
    return Drawing(strokes, layers[0].content.size, "px", pens=pens)


def trace_source(picture: "SourceLike | None", options: PlanOptions, drawn: "PictureLike | None") -> Drawing:
    """`robodraw.trace`: the plan on the reference machine, in the pixels of the user's picture."""
    layout = lay_out(picture, reference_profile(), options, for_paper=False)
    source = layout.source
    if drawn is None:
        drawing = plan_layers(layout.layers, None, layout.context())
        return replace(drawing.mapped(lambda px: transform(px, source.to_picture)), size=source.picture_size)

    from robodraw.planners.continuation import fit_target
    from robodraw.sources.raster import read_ink

    canvas = read_ink(drawn)
    if np.abs(np.subtract(canvas.size, source.picture_size)).max() >= 1:
        raise RobodrawError(
            f"The picture is {source.picture_size[0]:g} x {source.picture_size[1]:g} px but `drawn` is"
            f" {canvas.size[0]} x {canvas.size[1]} px; give both in the same frame."
        )
    context = layout.context(layout.picture_placement)
    fit = fit_target(layout.layers, canvas, context.pen_width, source.to_picture)
    return replace(plan_layers(fit.layers, fit.drawn, context), size=source.picture_size, fit=fit.score)


def summarise(drawing: Drawing, program: Program, profile: Profile, sheet: Sheet, kind: Kind) -> Summary:
    width, height = np.ptp(drawing.bounds, axis=0).tolist() if drawing.strokes else (0.0, 0.0)
    travel = np.hypot(*np.diff(program.xy, axis=0)[program.op[1:] == Op.TRAVEL].T).sum()
    figures = width, height, drawing.ink_length, travel, estimate_seconds(program, profile)
    pens = [pen.name for pen, _ in itertools.groupby(drawing.pens)]
    width, height, ink, travel, seconds = (round(float(figure), 2) for figure in figures)
    return Summary(len(drawing.strokes), pens, width, height, ink, travel, seconds, kind, sheet.size)


def summarise_batch(plans: Sequence[Plan]) -> Summary:
    """The totals, with the size of the largest drawing and of the first sheet."""
    each = [plan.summary for plan in plans]
    if len(each) == 1:
        return each[0]
    return each[0]._replace(
        sheets=len(each),
        strokes=sum(one.strokes for one in each),
        pens=list(dict.fromkeys(pen for one in each for pen in one.pens)),
        width_mm=max(one.width_mm for one in each),
        height_mm=max(one.height_mm for one in each),
        ink_mm=round(sum(one.ink_mm for one in each), 2),
        travel_mm=round(sum(one.travel_mm for one in each), 2),
        seconds=round(sum(one.seconds for one in each), 2),
    )


def _plan_gcode(path: Path, profile: Profile, options: PlanOptions) -> Plan:
    from robodraw.sources.gcode import read_gcode

    for name, default in (vars(PictureOptions()) | vars(VectorOptions()) | vars(PlannerOptions())).items():
        if getattr(options, name) != default and name not in ("draws_with", "paper_colour"):
            raise RobodrawError(f"{flag_of(name)} is for pictures; leave it out for a G-code file.")
    sheet = taught_sheet(profile) or choose_sheet(profile, options)
    program = read_gcode(path, profile, options, sheet.surface, sheet)
    drawing = sheet.on_sheet(program.ink(profile))
    return Plan(
        drawing, sheet, profile, options.pen_width, "vector", program, paper_colour=options.paper_shown
    )


def _plan_pen(layers: list[Layer], drawn: Ink | None, context: Context) -> list[Points]:
    strokes: list[Points] = []
    for layer in layers:
        start = (float(strokes[-1][-1, 0]), float(strokes[-1][-1, 1])) if strokes else context.start
        here = replace(context, start=start, end=context.end if layer is layers[-1] else None)
        planned = _plan_layer(layer, drawn, here).strokes
        if strokes and planned and context.options.method != "fast" and isinstance(layers[0].content, Ink):
            from robodraw.planners.spots import with_spots_in_turn

            strokes = with_spots_in_turn(strokes, planned, context.pen_width)
        else:
            strokes += planned
    return strokes


def _plan_layer(layer: Layer, drawn: Ink | None, context: Context) -> Drawing:
    # Planners load on demand: two of them bring torch, which takes longer than all of `fast`.
    if isinstance(layer.content, Drawing):
        from robodraw.planners.routing import route

        return layer.content if layer.ordered else route(layer.content, context, authored=layer.authored)
    plan: Planner = importlib.import_module(f"robodraw.planners.{PLANNERS[context.options.method]}").plan
    return plan(layer.content, drawn, context)


@functools.cache
def reference_profile() -> Profile:
    return load_profile(storage.bundled("firmware_profiles") / f"{REFERENCE}.toml")

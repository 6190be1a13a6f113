"""From a picture to a plan. `robodraw.trace` and every command come through here."""

import functools
import importlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from robodraw import storage
from robodraw.drawing import Drawing, Pen, Points, transform
from robodraw.errors import RobodrawError
from robodraw.ink import Ink
from robodraw.machine.placement import Placement, at_own_size, centred
from robodraw.machine.profile import REFERENCE, Profile, load_profile
from robodraw.machine.program import Op, Program, compile_program
from robodraw.machine.sheet import REACH_TOLERANCE, Sheet, lay_sheet, taught_sheet
from robodraw.machine.timing import estimate_seconds
from robodraw.options import PlanOptions
from robodraw.picture import open_picture
from robodraw.picture.layer import Layer, Treatment
from robodraw.picture.source import PictureLike, Source
from robodraw.planners.context import Context, Planner
from robodraw.units import format_duration, parse_length, parse_paper


@dataclass(frozen=True)
class Layout:
    """A picture on a sheet on a machine: all that is fixed before planning."""

    source: Source
    placement: Placement
    sheet: Sheet
    profile: Profile
    options: PlanOptions

    @property
    def pen_width(self) -> float:
        """In millimetres."""
        return parse_length(self.options.pen_width)

    @property
    def picture_placement(self) -> Placement:
        """Where the user's own pixels land; `placement` is that of the working frame."""
        to_paper = self.placement.matrix @ np.linalg.inv(self.source.to_picture)
        return Placement(to_paper, self.source.picture_size, self.sheet.size)

    @functools.cached_property
    def layers(self) -> list[Layer]:
        context = self.context()
        return self.source.layers(Treatment(context.pen_width, context.costs, self.options))

    def context(self, placement: Placement | None = None) -> Context:
        """The machine's side of planning, in the pixels of the picture or of another view of the sheet."""
        placement = placement or self.placement
        to_pixels = np.linalg.inv(self.sheet.to_machine(self.profile) @ placement.matrix).astype(np.float64)
        x, y = transform(np.array([self.profile.motion.rest]), to_pixels)[0].tolist()
        scale = placement.mm_per_pixel
        return Context(self.pen_width / scale, (x, y), self.profile.costs(scale), (x, y), self.options)


@dataclass(frozen=True)
class Plan:
    drawing: Drawing  # in the sheet's millimetres
    layout: Layout

    @functools.cached_property
    def program(self) -> Program:
        return compile_program(self.drawing, self.layout.profile, self.layout.sheet)


class Summary(NamedTuple):
    strokes: int
    pens: list[str]
    width_mm: float
    height_mm: float
    ink_mm: float
    travel_mm: float
    seconds: float

    def __str__(self) -> str:
        pens = f" in {len(self.pens)} pens ({', '.join(self.pens)})" if len(self.pens) > 1 else ""
        return (
            f"{self.strokes} stroke{'s' * (self.strokes != 1)}{pens},"
            f" {self.width_mm:.0f} x {self.height_mm:.0f} mm, {self.ink_mm / 1000:.2f} m of ink,"
            f" {format_duration(self.seconds)} on the machine"
        )


def plan_picture(picture: PictureLike, profile: Profile, options: PlanOptions) -> Plan:
    layout = lay_out(picture, profile, options)
    return Plan(layout.placement.to_paper(plan_layers(layout.layers, None, layout.context())), layout)


def lay_out(picture: PictureLike, profile: Profile, options: PlanOptions) -> Layout:
    """Place a picture for a real plot: on the taught sheet if there is one, and wholly on the paper."""
    layout = _place(picture, profile, options, as_taught=True)
    ready = [layer.content for layer in layout.layers if isinstance(layer.content, Drawing)]
    for drawing in (drawing for drawing in ready if drawing.strokes):
        corners = transform(drawing.bounds, layout.placement.matrix)
        overshoot = max(-corners.min(), (corners - layout.sheet.size).max())
        if overshoot > REACH_TOLERANCE:
            page = np.array(layout.source.size) * layout.placement.mm_per_pixel
            raise RobodrawError(
                f"At its own size ({page[0]:.0f} x {page[1]:.0f} mm) the picture goes {overshoot:.1f} mm off"
                f" the {layout.sheet.size[0]:g} x {layout.sheet.size[1]:g} mm sheet; scale it with --fit,"
                " or change --paper or --rotate."
            )
    return layout


def plan_layers(layers: Sequence[Layer], drawn: Ink | None, context: Context) -> Drawing:
    """Strokes for each layer in turn. Every pen starts and ends where the machine rests."""
    strokes: list[Points] = []
    pens: list[Pen] = []
    for pen, group in itertools.groupby(layers, lambda layer: layer.pen):
        planned = _plan_pen(list(group), drawn, context)
        strokes += planned
        pens += [pen] * len(planned)
    if drawn:
        return Drawing(strokes, drawn.size, pens=pens)
    if not strokes:
        raise RobodrawError("No ink was found in the picture; check that it is the file you meant.")
    return Drawing(strokes, layers[0].content.size, pens=pens)


def trace_picture(picture: PictureLike, options: PlanOptions, drawn: PictureLike | None) -> Drawing:
    """`robodraw.trace`: the plan on the reference machine, in the pixels of the user's picture."""
    layout = _place(picture, _reference_profile(), options, as_taught=False)
    source = layout.source
    if drawn is None:
        drawing = plan_layers(layout.layers, None, layout.context())
        return replace(drawing.mapped(lambda px: transform(px, source.to_picture)), size=source.picture_size)

    from robodraw.picture.raster import read_ink
    from robodraw.planners.fitting import fit_target

    canvas = read_ink(drawn)
    if np.abs(np.subtract(canvas.size, source.picture_size)).max() >= 1:
        raise RobodrawError(
            f"The picture is {source.picture_size[0]:g} x {source.picture_size[1]:g} px but `drawn` is"
            f" {canvas.size[0]} x {canvas.size[1]} px; give both in the same frame."
        )
    context = layout.context(layout.picture_placement)
    fit = fit_target(layout.layers, canvas, context.pen_width, source.to_picture)
    return replace(plan_layers(fit.layers, fit.drawn, context), size=source.picture_size, fit=fit.score)


def summarise(drawing: Drawing, program: Program, profile: Profile) -> Summary:
    width, height = np.ptp(drawing.bounds, axis=0).tolist() if drawing.strokes else (0.0, 0.0)
    travel = np.hypot(*np.diff(program.xy, axis=0)[program.op[1:] == Op.TRAVEL].T).sum()
    figures = width, height, drawing.ink_length, travel, estimate_seconds(program, profile)
    pens = [pen.name for pen, _ in itertools.groupby(drawing.pens)]
    return Summary(len(drawing.strokes), pens, *(round(float(figure), 2) for figure in figures))


def choose_sheet(profile: Profile, paper: str | None, margin: float, *, as_taught: bool = True) -> Sheet:
    """The taught sheet if there is one, or else one laid where it fits."""
    taught = taught_sheet(profile) if as_taught else None
    size = taught.size if taught and not paper else parse_paper(paper or profile.paper)
    if min(size) <= 2 * margin:
        raise RobodrawError(
            f"A margin of {margin:g} mm leaves no room on a {size[0]:g} x {size[1]:g} mm sheet;"
            " use a smaller --margin."
        )
    return taught.model_copy(update={"size": size}) if taught else lay_sheet(profile, size, margin)


def _place(picture: PictureLike, profile: Profile, options: PlanOptions, *, as_taught: bool) -> Layout:
    margin = parse_length(options.margin)
    sheet = choose_sheet(profile, options.paper, margin, as_taught=as_taught)
    source = open_picture(picture, options)
    if source.mm_per_pixel and not options.fit and options.width is None:
        placement = at_own_size(source.size, sheet.size, source.mm_per_pixel, options.rotate)
    else:
        width = None if options.width is None else parse_length(options.width)
        placement = centred(source.size, sheet.size, margin, options.rotate, width)
    return Layout(source, placement, sheet, profile, options)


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
        from robodraw.planners.fast import route

        return route(layer.content, context, authored=layer.authored)
    plan: Planner = importlib.import_module(f"robodraw.planners.{context.options.method}").plan
    return plan(layer.content, drawn, context)


@functools.cache
def _reference_profile() -> Profile:
    return load_profile(storage.bundled("firmware_profiles") / f"{REFERENCE}.toml")

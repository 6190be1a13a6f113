"""A source on a sheet on a machine: all that is fixed before planning."""

import functools
from dataclasses import dataclass

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.layout import LayoutOptions
from robodraw.core.units import parse_paper
from robodraw.machine.placement import Placement, at_own_size, centred
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, lay_sheet, reachable_sheet, taught_sheet
from robodraw.sources import SourceLike, open_source
from robodraw.sources.layer import Layer
from robodraw.sources.source import Source

PAGE_ROUNDING = 0.05  # mm; programs write A4 as 297.0022 mm


@dataclass(frozen=True)
class Layout:
    source: Source
    placement: Placement
    sheet: Sheet
    profile: Profile
    options: PlanOptions

    @property
    def picture_placement(self) -> Placement:
        """Where the user's own pixels land; `placement` is that of the working frame."""
        to_paper = self.placement.matrix @ np.linalg.inv(self.source.to_picture)
        return Placement(to_paper, self.source.picture_size, self.sheet.size)

    @functools.cached_property
    def layers(self) -> list[Layer]:
        return self.source.layers(self.context())

    def context(self, placement: Placement | None = None) -> Context:
        return context_for(placement or self.placement, self.sheet, self.profile, self.options)


def context_for(placement: Placement, sheet: Sheet, profile: Profile, options: PlanOptions) -> Context:
    """The machine's side of planning, in the pixels of a picture or of another view of the sheet."""
    to_pixels = np.linalg.inv(sheet.to_machine(profile) @ placement.matrix).astype(np.float64)
    x, y = transform(np.array([profile.motion.rest]), to_pixels)[0].tolist()
    scale = placement.mm_per_pixel
    return Context(options.pen_width / scale, (x, y), profile.costs(scale), (x, y), options)


def lay_out(source: SourceLike, profile: Profile, options: PlanOptions, *, for_paper: bool = True) -> Layout:
    """Place a source. Without `for_paper` only the scale matters, and nothing need fit a real sheet."""
    opened = open_source(source, profile, options)
    scale = None if options.rescales else opened.mm_per_pixel
    rotate = 0 if options.rotate == "auto" else options.rotate
    if scale and for_paper and not options.paper and not taught_sheet(profile):
        sheet, rotate = _page_as_sheet(np.multiply(opened.size, scale).round(2).tolist(), profile, options)
    else:
        sheet = choose_sheet(profile, options, as_taught=for_paper)
    if scale:
        placement = at_own_size(opened.size, sheet.size, scale, rotate)
    else:
        placement = centred(opened.size, sheet.size, options.margin, rotate, options.width)
    layout = Layout(opened, placement, sheet, profile, options)
    if for_paper:
        _require_on_sheet(layout)
    return layout


def choose_sheet(profile: Profile, options: LayoutOptions, *, as_taught: bool = True) -> Sheet:
    """The taught sheet if there is one, or else one laid where it fits."""
    taught = taught_sheet(profile) if as_taught else None
    size = options.paper or (taught.size if taught else parse_paper(profile.paper))
    if min(size) <= 2 * options.margin:
        raise RobodrawError(
            f"A margin of {options.margin:g} mm leaves no room on a {size[0]:g} x {size[1]:g} mm sheet;"
            " use a smaller --margin."
        )
    return taught.model_copy(update={"size": size}) if taught else lay_sheet(profile, size, options.margin)


def _page_as_sheet(page: list[float], profile: Profile, options: LayoutOptions) -> tuple[Sheet, int]:
    """A sheet of the page's size, and the turn with which the page lies on it."""
    for unreached in (PAGE_ROUNDING, min(options.margin, min(page) / 4)):
        for rotate in (options.rotate,) if options.rotate else (0, 90):
            width, height = page[::-1] if rotate % 180 else page
            if min(page) > 0 and (sheet := reachable_sheet(profile, (width, height), unreached)):
                return sheet, rotate
    raise RobodrawError(
        f"At its own size ({page[0]:.0f} x {page[1]:.0f} mm) the page does not fit {profile.name} either way"
        " round; scale it with --fit, or name the sheet with --paper."
    )


def _require_on_sheet(layout: Layout) -> None:
    ready = [layer.content for layer in layout.layers if isinstance(layer.content, Drawing)]
    for drawing in (drawing for drawing in ready if drawing.strokes):
        corners = transform(drawing.bounds, layout.placement.matrix)
        overshoot = max(-corners.min(), (corners - layout.sheet.size).max())
        if overshoot > PAGE_ROUNDING:
            page = np.array(layout.source.size) * layout.placement.mm_per_pixel
            raise RobodrawError(
                f"At its own size ({page[0]:.0f} x {page[1]:.0f} mm) the picture goes {overshoot:.1f} mm off"
                f" the {layout.sheet.size[0]:g} x {layout.sheet.size[1]:g} mm sheet; scale it with --fit,"
                " or change --paper or --rotate."
            )

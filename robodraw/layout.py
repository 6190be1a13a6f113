"""A source on a sheet on a machine: all that is fixed before planning."""

import functools
import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.layout import (
    CENTRE,
    TOP_LEFT,
    Anchor,
    LayoutOptions,
)
from robodraw.core.units import MM_PER_PIXEL, parse_paper
from robodraw.handwriting import trace_font
from robodraw.machine.placement import Placement, Size, turned
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, lay_sheet, reachable_sheet, taught_sheet
from robodraw.machine.space import PAGE_ROUNDING, fits, fitted, on_paper, space_on, tiles_for
from robodraw.sources import GCODE_SUFFIXES, SourceLike, open_source, suffix_of, text_of
from robodraw.sources.layer import Layer
from robodraw.sources.source import Source
from robodraw.sources.text import TextPage, set_pages
from robodraw.sources.text.typesetter import Typesetter

log = logging.getLogger(__name__)

_LINE_ALIGNMENTS = {"left": 0.0, "centre": 0.5, "center": 0.5, "right": 1.0}


@dataclass(frozen=True)
class Layout:
    """With `--tiles`, the placement's paper is what lies inside the margins of all the sheets together."""

    source: Source
    placement: Placement
    sheet: Sheet
    profile: Profile
    options: PlanOptions

    @property
    def picture_placement(self) -> Placement:
        """Where the user's own pixels land; `placement` is that of the working frame."""
        to_paper = self.placement.matrix @ np.linalg.inv(self.source.to_picture)
        return Placement(to_paper, self.source.picture_size, self.placement.paper)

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


def lay_out(
    source: "SourceLike | None", profile: Profile, options: PlanOptions, *, for_paper: bool = True
) -> Layout:
    """Place a source on one sheet. Without `for_paper` only the scale matters, not a real sheet."""
    for name, given in ("--rows", options.rows), ("--tiles", options.tiles):
        if given:
            raise RobodrawError(f"{name} makes several sheets, and this makes one drawing; leave it out.")
    layouts = lay_out_pages(source, profile, Typesetter(options, trace_font), for_paper=for_paper)
    if len(layouts) > 1:
        raise RobodrawError(
            f"The text takes {len(layouts)} sheets, and this makes one drawing; use a smaller --text-size"
            " or a larger --paper."
        )
    return layouts[0]


def lay_out_pages(
    source: "SourceLike | None", profile: Profile, typesetter: Typesetter, *, for_paper: bool = True
) -> list[Layout]:
    """One layout, or one for each page of a text. With no source, the text is that of `--text`."""
    if (text := text_of(source, typesetter.options)) is not None:
        layouts = _lay_out_text(text, profile, typesetter, for_paper)
    else:
        assert source is not None
        layouts = [_lay_out_picture(source, profile, typesetter, for_paper)]
    for layout in layouts if for_paper else ():
        _require_on_sheet(layout)
    return layouts


def choose_sheet(profile: Profile, options: LayoutOptions, *, as_taught: bool = True) -> Sheet:
    """The taught sheet if there is one, or else one laid where it fits."""
    taught = taught_sheet(profile) if as_taught else None
    size = options.paper or (taught.size if taught else parse_paper(profile.paper))
    if min(options.margin.inside(size)) <= 0:
        raise RobodrawError(
            f"The --margin leaves no room on a {size[0]:g} x {size[1]:g} mm sheet; use a smaller one."
        )
    return taught.model_copy(update={"size": size}) if taught else lay_sheet(profile, size, options.margin)


def _lay_out_text(text: str, profile: Profile, typesetter: Typesetter, for_paper: bool) -> list[Layout]:
    options = typesetter.options
    sheet = choose_sheet(profile, options, as_taught=for_paper)
    align = _LINE_ALIGNMENTS.get(options.text_align or "")
    default = CENTRE if options.fit else Anchor(align or 0.0, 0.0)
    space = space_on(sheet.size, options, default)
    space.require_room(options.width, options.height)
    if options.tiles == "auto" and options.fit and not (options.width or options.height):
        raise RobodrawError("--tiles auto needs the text's size; give --text-size, --width or --height.")

    @functools.cache
    def pages_at(rotate: int) -> list[TextPage]:
        room = turned((options.width or space.room[0], options.height or space.room[1]), rotate)
        fixed_width = turned((options.width or 0, options.height or 0), rotate)[0] > 0
        return set_pages(text, room, space.anchor.across if align is None else align, typesetter, fixed_width)

    if options.rotate != "auto":
        rotate = options.rotate
    else:  # only a text that is fitted can grow by a turn
        rotate = 90 * (options.fit and pages_at(90)[0].size[0] > pages_at(0)[0].size[0] * (1 + 1e-6))
    layouts = []
    for page in pages_at(rotate):
        own = space_on(sheet.size, options, default, on_paper(page.size, MM_PER_PIXEL, rotate))
        layouts.append(Layout(page, own.place(page.size, MM_PER_PIXEL, rotate), sheet, profile, options))
    return layouts


def _lay_out_picture(source: SourceLike, profile: Profile, typesetter: Typesetter, for_paper: bool) -> Layout:
    options = typesetter.options
    opened = open_source(source, profile, _with_tiled_paper(profile, options), typesetter)
    scale = opened.mm_per_pixel
    if scale is None or options.rescales or isinstance(options.tiles, tuple):
        return _scaled(opened, choose_sheet(profile, options, as_taught=for_paper), profile, options)

    is_page = suffix_of(source) not in GCODE_SUFFIXES and not options.tiles  # G-code has only its ink's box
    if is_page and for_paper and not options.paper and not taught_sheet(profile):
        sheet, rotate = _page_as_sheet(opened, scale, profile, options)
    else:
        sheet = choose_sheet(profile, options, as_taught=for_paper)
        rotate = _turn_to_fit(opened.size, scale, sheet, options)
    size = on_paper(opened.size, scale, rotate)
    space = space_on(sheet.size, options, size=size)
    if is_page and not options.places:  # corner on corner, as a printer would put it
        space = space._replace(at=(0.0, 0.0), anchor=TOP_LEFT)
    layout = Layout(opened, space.place(opened.size, scale, rotate), sheet, profile, options)
    if not (is_page and options.places) or fits(size, options.margin.inside(sheet.size)):
        return layout
    # The page has no room to move, so its ink is placed: that of all its layers, which stay in register.
    whole = (
        open_source(source, profile, replace(options, layers=None), typesetter) if options.layers else opened
    )
    ink = _ink_box(replace(layout, source=whole))
    return replace(layout, placement=space.place(opened.size, scale, rotate, ink))


def _scaled(source: Source, sheet: Sheet, profile: Profile, options: PlanOptions) -> Layout:
    placement = fitted(source.size, sheet.size, options)
    if source.kind == "vector" and source.mm_per_pixel is None and not options.rescales:
        log.info(
            "The drawing has no size in mm or inches, so it is scaled to %.0f x %.0f mm, %.0f%% of its size"
            " at 96 pixels an inch; --width sets another.",
            *on_paper(source.size, placement.mm_per_pixel),
            100 * placement.mm_per_pixel / MM_PER_PIXEL,
        )
    return Layout(source, placement, sheet, profile, options)


def _with_tiled_paper(profile: Profile, options: PlanOptions) -> PlanOptions:
    """A raster is read as finely as its paper can show, and tiles make that paper larger."""
    if not options.tiles:
        return options
    side = options.width or options.height or 1.0
    space = space_on(choose_sheet(profile, options).size, options, size=(side, side))
    return replace(options, paper=space.paper)


def _page_as_sheet(
    source: Source, scale: float, profile: Profile, options: LayoutOptions
) -> tuple[Sheet, int]:
    """A sheet of the page's size, or else of what `--crop` keeps, and the page's turn on it."""
    turns = (0, 90) if options.rotate == "auto" or not options.rotate else (options.rotate,)
    for frame in source.picture_size, source.size:
        width, height = (max(round(side, 2), 0.01) for side in on_paper(frame, scale))
        for unreached in (PAGE_ROUNDING, min(options.margin, width / 4, height / 4)):
            for rotate in turns:
                if sheet := reachable_sheet(profile, turned((width, height), rotate), unreached):
                    if rotate and len(turns) > 1:
                        log.info("The page is turned a quarter clockwise, as only that fits the machine.")
                    return sheet, rotate
    raise RobodrawError(
        f"At its own size ({width:.0f} x {height:.0f} mm) the page does not fit {profile.name}"
        f"{' either way round' * (len(turns) > 1)}; scale it with --fit, spread it with --tiles auto, or"
        " name the sheet with --paper."
    )


def _turn_to_fit(frame: Size, scale: float, sheet: Sheet, options: LayoutOptions) -> int:
    """What `--rotate auto` means at a fixed size: turned if only that fits, or if it takes fewer tiles."""
    if options.rotate != "auto":
        return options.rotate
    sizes = {rotate: on_paper(frame, scale, rotate) for rotate in (0, 90)}
    if options.tiles:
        return min(sizes, key=lambda rotate: math.prod(tiles_for(sizes[rotate], sheet.size, options)))
    return min(sizes, key=lambda rotate: not fits(sizes[rotate], sheet.size))


def _ink_box(layout: Layout) -> Points | None:
    """The corners, in pixels, of the strokes that are ready before planning."""
    ready = [layer.content for layer in layout.layers if isinstance(layer.content, Drawing)]
    corners = [drawing.bounds for drawing in ready if drawing.strokes]
    return Drawing(corners).bounds if corners else None


def _require_on_sheet(layout: Layout) -> None:
    if (ink := _ink_box(layout)) is None:
        return
    corners, paper = transform(ink, layout.placement.matrix), layout.placement.paper
    overshoot = max(-corners.min(), (corners - paper).max())
    if overshoot > PAGE_ROUNDING:
        page = on_paper(layout.source.size, layout.placement.mm_per_pixel)
        remedy = (
            "--rotate auto" if fits(turned(page, 90), paper) and not fits(page, paper) else "a larger --paper"
        )
        raise RobodrawError(
            f"At its own size ({page[0]:.0f} x {page[1]:.0f} mm) the picture goes {overshoot:.1f} mm off the"
            f" {paper[0]:g} x {paper[1]:g} mm sheet; scale it with --fit, or use"
            f" {'another --at' if layout.options.at else remedy}."
        )

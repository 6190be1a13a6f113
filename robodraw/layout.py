"""A source on a sheet on a machine: all that is fixed before planning."""

import functools
import logging
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.layout import CENTRE, MOST_TILES, TOP_LEFT, Alignment, Anchor, LayoutOptions, Margins
from robodraw.core.units import MM_PER_PIXEL, parse_paper
from robodraw.handwriting import trace_font
from robodraw.machine.placement import Placement, Size, place, turned
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, lay_sheet, reachable_sheet, taught_sheet
from robodraw.sources import GCODE_SUFFIXES, SourceLike, open_source, suffix_of, text_of
from robodraw.sources.layer import Layer
from robodraw.sources.source import Source
from robodraw.sources.text import set_pages
from robodraw.sources.text.scribe import Scribe

log = logging.getLogger(__name__)

PAGE_ROUNDING = 0.05  # mm; programs write A4 as 297.0022 mm
WORTH_TURNING = 1.25  # times the size each way, from which --rotate auto is suggested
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


class _Space(NamedTuple):
    """Where a drawing may go."""

    paper: Size
    at: Size  # where its anchor goes, from the paper's top left corner
    anchor: Anchor
    room: Size  # how large it can be there


def context_for(placement: Placement, sheet: Sheet, profile: Profile, options: PlanOptions) -> Context:
    """The machine's side of planning, in the pixels of a picture or of another view of the sheet."""
    to_pixels = np.linalg.inv(sheet.to_machine(profile) @ placement.matrix).astype(np.float64)
    x, y = transform(np.array([profile.motion.rest]), to_pixels)[0].tolist()
    scale = placement.mm_per_pixel
    return Context(options.pen_width / scale, (x, y), profile.costs(scale), (x, y), options)


def lay_out(
    source: "SourceLike | None", profile: Profile, options: PlanOptions, *, for_paper: bool = True
) -> Layout:
    """Place a source on one sheet. Without `for_paper` only the scale matters, and it need fit no real sheet."""
    for name, given in ("--rows", options.rows), ("--tiles", options.tiles), ("--copies", options.copies > 1):
        if given:
            raise RobodrawError(f"{name} makes several sheets, and this makes one drawing; leave it out.")
    layouts = lay_out_pages(source, profile, Scribe(options, trace_font), for_paper=for_paper)
    if len(layouts) > 1:
        raise RobodrawError(
            f"The text takes {len(layouts)} sheets, and this makes one drawing; use a smaller --text-size or a"
            " larger --paper."
        )
    return layouts[0]


def lay_out_pages(
    source: "SourceLike | None", profile: Profile, scribe: Scribe, *, for_paper: bool = True
) -> list[Layout]:
    """One layout, or one for each page of a text. With no source, the text is that of `--text`."""
    if (text := text_of(source, scribe.options)) is not None:
        layouts = _lay_out_text(text, profile, scribe, for_paper)
    else:
        assert source is not None
        layouts = [_lay_out_picture(source, profile, scribe, for_paper)]
    for layout in layouts if for_paper else ():
        _require_on_sheet(layout)
    return layouts


def choose_sheet(profile: Profile, options: LayoutOptions, *, as_taught: bool = True) -> Sheet:
    """The taught sheet if there is one, or else one laid where it fits."""
    taught = taught_sheet(profile) if as_taught else None
    size = options.paper or (taught.size if taught else parse_paper(profile.paper))
    if min(options.margin.inside(size)) <= 0:
        raise RobodrawError(
            f"The margins leave no room on a {size[0]:g} x {size[1]:g} mm sheet; use a smaller --margin."
        )
    return taught.model_copy(update={"size": size}) if taught else lay_sheet(profile, size, options.margin)


def _lay_out_text(text: str, profile: Profile, scribe: Scribe, for_paper: bool) -> list[Layout]:
    options = scribe.options
    sheet = choose_sheet(profile, options, as_taught=for_paper)
    align = _LINE_ALIGNMENTS.get(options.text_align or "")
    default = TOP_LEFT if options.at else CENTRE if options.fit else Anchor(align or 0.0, 0.0)
    space = _space(sheet, options, default, (MOST_TILES, MOST_TILES))
    _require_room(space)
    for flag, wanted, most in zip(("--width", "--height"), (options.width, options.height), space.room, strict=True):
        if wanted and wanted > most + 1e-6:
            raise _no_room(flag, wanted, most)
    room = options.width or space.room[0], options.height or space.room[1]
    across = space.anchor.across if align is None else align
    rotate = 0 if options.rotate == "auto" else options.rotate
    pages = set_pages(text, turned(room, rotate), across, scribe, fixed_width=bool(options.width and not rotate % 180))
    layouts = []
    for page in pages:
        space = _space(sheet, options, default, _tiles_for(_on_paper(page, MM_PER_PIXEL, rotate), sheet, options))
        placement = place(page.size, space.paper, MM_PER_PIXEL, rotate, space.at, space.anchor)
        layouts.append(Layout(page, placement, sheet, profile, options))
    return layouts


def _lay_out_picture(source: SourceLike, profile: Profile, scribe: Scribe, for_paper: bool) -> Layout:
    options = scribe.options
    opened = open_source(source, profile, _with_tiled_paper(profile, options), scribe)
    if opened.mm_per_pixel is None or options.rescales or isinstance(options.tiles, tuple):
        return _scaled(opened, choose_sheet(profile, options, as_taught=for_paper), profile, options)

    scale = opened.mm_per_pixel
    is_page = suffix_of(source) not in GCODE_SUFFIXES  # the frame of G-code is only the box around its ink
    if is_page and for_paper and not (options.paper or options.tiles or taught_sheet(profile)):
        sheet, rotate = _page_as_sheet(opened, scale, profile, options)
    else:
        sheet = choose_sheet(profile, options, as_taught=for_paper)
        rotate = _turn_to_fit(opened, scale, sheet, options)
    size = _on_paper(opened, scale, rotate)
    space = _space(sheet, options, TOP_LEFT if options.at else CENTRE, _tiles_for(size, sheet, options))
    if is_page and not options.places and not options.tiles:  # corner on corner, as a printer would put it
        space = space._replace(at=(0.0, 0.0), anchor=TOP_LEFT)
    layout = Layout(opened, place(opened.size, space.paper, scale, rotate, space.at, space.anchor), sheet, profile, options)
    if is_page and options.places and not _fits(size, options.margin.inside(sheet.size)) and not options.tiles:
        # The page has no room to move, so its ink is placed: that of all its layers, which stay in register.
        whole = open_source(source, profile, replace(options, layers=None), scribe) if options.layers else opened
        ink = _ink_box(replace(layout, source=whole))
        layout = replace(layout, placement=place(opened.size, space.paper, scale, rotate, space.at, space.anchor, ink))
    return layout


def _scaled(source: Source, sheet: Sheet, profile: Profile, options: PlanOptions) -> Layout:
    """As large as `--width` and `--height` say, or else as the margins allow."""
    default = TOP_LEFT if options.at else CENTRE
    if options.tiles == "auto" and not (options.width or options.height):
        raise RobodrawError("--tiles auto needs the drawing's size; give --width or --height, or --tiles 2x2.")
    space = _space(sheet, options, default, (MOST_TILES, MOST_TILES))
    _require_room(space)
    wanted = options.width or math.inf, options.height or math.inf
    sized = options.width is not None or options.height is not None

    def largest(rotate: int, within: Size = space.room) -> float:
        return float(np.divide(within, turned(source.size, rotate)).min())

    gain = largest(90) / largest(0)
    rotate = (90 if gain > 1 + 1e-6 and options.tiles != "auto" else 0) if options.rotate == "auto" else options.rotate
    scale = largest(rotate, wanted) if sized else largest(rotate)
    if scale > largest(rotate) * (1 + 1e-9):
        most = _on_paper(source, largest(rotate), rotate)
        flag, side = ("--width", 0) if options.width else ("--height", 1)
        raise _no_room(flag, wanted[side], most[side])
    if not options.rotate and not sized and gain >= WORTH_TURNING:
        log.info("Turned, it would be %.0f%% larger each way; --rotate auto does that.", 100 * (gain - 1))
    size = _on_paper(source, scale, rotate)
    if source.kind == "vector" and source.mm_per_pixel is None and not options.rescales:
        log.info(
            "The drawing has no size in mm or inches, so it is scaled to %.0f x %.0f mm, %.0f%% of its size at 96"
            " pixels an inch; --width sets another.",
            *size,
            100 * scale / MM_PER_PIXEL,
        )
    space = _space(sheet, options, default, _tiles_for(size, sheet, options))
    return Layout(source, place(source.size, space.paper, scale, rotate, space.at, space.anchor), sheet, profile, options)


def _space(sheet: Sheet, options: LayoutOptions, default: Anchor, needed: tuple[int, int]) -> _Space:
    """`needed` is the number of sheets across and down that `--tiles auto` stands for."""
    paper, margins = sheet.size, options.margin
    if options.tiles:
        across, down = needed if options.tiles == "auto" else options.tiles
        tile = margins.inside(paper)
        paper, margins = (tile[0] * across, tile[1] * down), Margins(0.0)
    anchor = (options.align or Alignment()).anchor(default)
    low, share = np.array([margins.left, margins.top]), np.array(anchor)
    high = low + margins.inside(paper)
    at = np.array(options.at) if options.at else low + (high - low) * share
    before = np.divide(at - low, share, out=np.full(2, np.inf), where=share > 0)
    after = np.divide(high - at, 1 - share, out=np.full(2, np.inf), where=share < 1)
    width, height = np.minimum(before, after).tolist()
    return _Space(paper, (float(at[0]), float(at[1])), anchor, (width, height))


def _require_room(space: _Space) -> None:
    if min(space.room) <= 0:
        raise RobodrawError(
            f"--at {space.at[0]:g},{space.at[1]:g} leaves no room inside the margins of the {space.paper[0]:g} x"
            f" {space.paper[1]:g} mm sheet; it is measured from the top left corner."
        )


def _no_room(flag: str, wanted: float, most: float) -> RobodrawError:
    return RobodrawError(
        f"The drawing cannot be {wanted:g} mm {'wide' if flag == '--width' else 'high'} inside the margins of this"
        f" sheet; use a {flag} of up to {math.floor(most * 10 + 1e-6) / 10:g}mm, a larger --paper, or --tiles auto."
    )


def _tiles_for(size: Size, sheet: Sheet, options: LayoutOptions) -> tuple[int, int]:
    reach = np.add(size, options.at or 0.0) - PAGE_ROUNDING
    across, down = np.clip(np.ceil(reach / options.margin.inside(sheet.size)), 1, MOST_TILES).tolist()
    return int(across), int(down)


def _with_tiled_paper(profile: Profile, options: PlanOptions) -> PlanOptions:
    """A raster is read as finely as its paper can show, and tiles make that paper larger."""
    if not options.tiles:
        return options
    side = options.width or options.height or 1.0
    sheet = choose_sheet(profile, options)
    return replace(options, paper=_space(sheet, options, CENTRE, _tiles_for((side, side), sheet, options)).paper)


def _page_as_sheet(source: Source, scale: float, profile: Profile, options: LayoutOptions) -> tuple[Sheet, int]:
    """A sheet of the page's size, and the turn with which the page lies on it."""
    turns = (0, 90) if options.rotate == "auto" or not options.rotate else (options.rotate,)
    whole, cropped = (np.multiply(size, scale).round(2).tolist() for size in (source.picture_size, source.size))
    for page in whole, cropped:
        for unreached in (PAGE_ROUNDING, min(options.margin, min(page) / 4)):
            for rotate in turns:
                if min(page) > 0 and (sheet := reachable_sheet(profile, turned((page[0], page[1]), rotate), unreached)):
                    if rotate and len(turns) > 1:
                        log.info("The page is turned a quarter clockwise, as only that fits the machine.")
                    return sheet, rotate
    raise RobodrawError(
        f"At its own size ({cropped[0]:.0f} x {cropped[1]:.0f} mm) the page does not fit {profile.name}"
        f"{' either way round' * (len(turns) > 1)}; scale it with --fit, spread it with --tiles auto, or name the"
        " sheet with --paper."
    )


def _turn_to_fit(source: Source, scale: float, sheet: Sheet, options: LayoutOptions) -> int:
    """What `--rotate auto` means at a fixed size: turned if only that fits, or if it takes fewer tiles."""
    if options.rotate != "auto":
        return options.rotate
    sizes = {rotate: _on_paper(source, scale, rotate) for rotate in (0, 90)}
    if options.tiles:
        return min(sizes, key=lambda rotate: math.prod(_tiles_for(sizes[rotate], sheet, options)))
    return min(sizes, key=lambda rotate: not _fits(sizes[rotate], sheet.size))


def _on_paper(source: Source, scale: float, rotate: int) -> Size:
    return turned((source.size[0] * scale, source.size[1] * scale), rotate)


def _fits(size: Size, room: Size) -> bool:
    return bool((np.subtract(size, room) <= PAGE_ROUNDING).all())


def _ink_box(layout: Layout) -> Points | None:
    """The corners, in pixels, of the strokes that are ready before planning."""
    ready = [layer.content for layer in layout.layers if isinstance(layer.content, Drawing)]
    corners = [drawing.bounds for drawing in ready if drawing.strokes]
    return Drawing(corners).bounds if corners else None


def _require_on_sheet(layout: Layout) -> None:
    if (ink := _ink_box(layout)) is None:
        return
    corners, (width, height) = transform(ink, layout.placement.matrix), layout.placement.paper
    overshoot = max(-corners.min(), (corners - (width, height)).max())
    if overshoot > PAGE_ROUNDING:
        page = _on_paper(layout.source, layout.placement.mm_per_pixel, 0)
        turn = "--rotate auto" if _fits(page, (height, width)) and not _fits(page, (width, height)) else "--paper"
        raise RobodrawError(
            f"At its own size ({page[0]:.0f} x {page[1]:.0f} mm) the picture goes {overshoot:.1f} mm off the"
            f" {width:g} x {height:g} mm sheet; scale it with --fit, or use {'another --at' if layout.options.at else turn}."
        )

"""Where a drawing may go on a sheet, or on the sheets that tile it, and how large it can be there."""

import logging
import math
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.core.options.layout import (
    CENTRE,
    MOST_TILES,
    TOP_LEFT,
    Alignment,
    Anchor,
    LayoutOptions,
    Margins,
)
from robodraw.machine.placement import Placement, Size, place, turned

log = logging.getLogger(__name__)

PAGE_ROUNDING = 0.05  # mm; programs write A4 as 297.0022 mm
WORTH_TURNING = 1.25  # times the size each way, from which --rotate auto is suggested
UNLIMITED = math.inf, math.inf


class Space(NamedTuple):
    paper: Size  # the sheet or, with tiles, what lies inside the margins of all of them
    at: Size  # where the drawing's anchor goes, from the paper's top left corner
    anchor: Anchor
    room: Size  # how large the drawing can be there

    def place(self, frame: Size, mm_per_pixel: float, rotate: int, part: Points | None = None) -> Placement:
        return place(frame, self.paper, mm_per_pixel, rotate, self.at, self.anchor, part)

    def require_room(self, width: float | None = None, height: float | None = None) -> None:
        if min(self.room) <= 0:
            raise RobodrawError(
                f"--at {self.at[0]:g},{self.at[1]:g} leaves no room inside the margins of the"
                f" {self.paper[0]:g} x {self.paper[1]:g} mm sheet; it is measured from the top left corner."
            )
        for side, wanted in enumerate((width, height)):
            if wanted and wanted > self.room[side] + 1e-6:
                raise _too_large(side, wanted, self.room[side])


def space_on(sheet: Size, options: LayoutOptions, default: Anchor = CENTRE, size: Size = UNLIMITED) -> Space:
    """`default` applies with neither `--at` nor `--align`. `size` is what `--tiles auto` must hold."""
    paper, margins = sheet, options.margin
    if options.tiles:
        across, down = tiles_for(size, sheet, options) if options.tiles == "auto" else options.tiles
        tile = margins.inside(sheet)
        paper, margins = (tile[0] * across, tile[1] * down), Margins(0.0)
    anchor = (options.align or Alignment()).anchor(TOP_LEFT if options.at else default)
    low, share = np.array([margins.left, margins.top]), np.array(anchor)
    high = low + margins.inside(paper)
    at = np.array(options.at) if options.at else low + (high - low) * share
    before = np.divide(at - low, share, out=np.full(2, np.inf), where=share > 0)
    after = np.divide(high - at, 1 - share, out=np.full(2, np.inf), where=share < 1)
    width, height = np.minimum(before, after).tolist()
    return Space(paper, (float(at[0]), float(at[1])), anchor, (width, height))


def fitted(frame: Size, sheet: Size, options: LayoutOptions) -> Placement:
    """A frame with no size of its own: as large as `--width` and `--height` say, or as the margins allow."""
    sized = options.width is not None or options.height is not None
    if options.tiles == "auto" and not sized:
        raise RobodrawError(
            "--tiles auto needs the drawing's size; give --width or --height, or --tiles 2x2."
        )
    space = space_on(sheet, options)
    space.require_room()
    wanted = options.width or math.inf, options.height or math.inf

    def scale_within(room: Size, rotate: int) -> float:
        return float(np.divide(room, turned(frame, rotate)).min())

    gain = scale_within(space.room, 90) / scale_within(space.room, 0)
    if options.rotate != "auto":
        rotate = options.rotate
    elif sized:  # a turn changes which of its sides has that size, so it is the last resort
        rotate = 90 * (scale_within(wanted, 0) > scale_within(space.room, 0) * (1 + 1e-9))
    else:
        rotate = 90 * (gain > 1 + 1e-6)
    largest = scale_within(space.room, rotate)
    scale = scale_within(wanted, rotate) if sized else largest
    if scale > largest * (1 + 1e-9):
        side = 0 if options.width else 1
        raise _too_large(side, wanted[side], largest * turned(frame, rotate)[side])
    if not options.rotate and not sized and gain >= WORTH_TURNING:
        log.info("Turned, it would be %.0f%% larger each way; --rotate auto does that.", 100 * (gain - 1))
    return space_on(sheet, options, size=on_paper(frame, scale, rotate)).place(frame, scale, rotate)


def tiles_for(size: Size, sheet: Size, options: LayoutOptions) -> tuple[int, int]:
    """The sheets across and down that a drawing of this size takes."""
    reach = np.add(size, options.at or 0.0) - PAGE_ROUNDING
    across, down = np.clip(np.ceil(reach / options.margin.inside(sheet)), 1, MOST_TILES).tolist()
    return int(across), int(down)


def on_paper(frame: Size, mm_per_pixel: float, rotate: int = 0) -> Size:
    return turned((frame[0] * mm_per_pixel, frame[1] * mm_per_pixel), rotate)


def fits(size: Size, room: Size) -> bool:
    return bool((np.subtract(size, room) <= PAGE_ROUNDING).all())


def _too_large(side: int, wanted: float, most: float) -> RobodrawError:
    flag, word = (("--width", "wide"), ("--height", "high"))[side]
    return RobodrawError(
        f"The drawing cannot be {wanted:g} mm {word} inside the margins of this sheet; use a {flag} of up to"
        f" {math.floor(most * 10 + 1e-6) / 10:g}mm, a larger --paper, or --tiles auto."
    )

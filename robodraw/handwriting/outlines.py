"""A TTF or OTF font as single lines: a glyph is rendered on first use, and `dor` finds its strokes."""

import functools
from pathlib import Path

import cv2
import numpy as np
import shapely
from fontTools.ttLib import TTFont, TTLibError
from PIL import Image, ImageDraw, ImageFont

from robodraw.core.drawing import Points, cut, distances_along, points_at
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.options import PlanOptions
from robodraw.handwriting.strokes import recover
from robodraw.sources.text.designed import with_dots
from robodraw.sources.text.font import Font
from robodraw.sources.text.glyph import Glyph

PIXELS_PER_EM = 160  # the hairlines of a serif face are then about three pixels wide
BORDER = 12  # px
CORNER_SLOPE = 0.3  # px of depth for each px along; a line deepens faster only on leaving a corner
MEASURING_SIZE = 2048  # px to the em, at which advances are not rounded to speak of


def outline_font(path: Path, face: int, options: PlanOptions) -> Font:
    # Only these options bear on a glyph's strokes, so a font is traced once for any number of plans.
    planning = PlanOptions(
        weights=options.weights if options.method == "dor" else None, device=options.device
    )
    return _outline_font(path.resolve(), path.stat().st_mtime_ns, face, planning)


@functools.lru_cache(maxsize=16)
def _outline_font(path: Path, _changed: int, face: int, options: PlanOptions) -> Font:
    try:
        with TTFont(path, fontNumber=face, lazy=True) as tables:
            codes = set(tables.getBestCmap() or ())
        drawn, measured = (
            ImageFont.truetype(path, size, face, layout_engine=ImageFont.Layout.BASIC)
            for size in (PIXELS_PER_EM, MEASURING_SIZE)
        )
    except (TTLibError, OSError, KeyError, AssertionError) as error:
        raise RobodrawError(f"{path.name} is not a TTF or OTF font with outlines; choose another.") from error

    @functools.cache
    def width(text: str) -> float:
        return measured.getlength(text) / MEASURING_SIZE

    @functools.cache
    def own(character: str) -> list[Glyph]:
        if len(character) > 1 or ord(character) not in codes:
            return []
        ink, origin = _render(drawn, character)
        depth = cv2.distanceTransform(ink.mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        lines = _without_hooks(recover([[ink]], [character], options)[0], depth)
        strokes = [(line - origin) * (1, -1) / PIXELS_PER_EM for line in lines]
        return [Glyph(with_dots(strokes), advance=width(character))] if strokes else []

    def kerning(before: str, after: str) -> float:
        return width(before + after) - width(before) - width(after)

    return Font(
        drawn.getname()[0] or path.name, own, space=width(" ") if ord(" ") in codes else 0.3, kerning=kerning
    )


def _render(font: ImageFont.FreeTypeFont, character: str) -> tuple[Ink, np.ndarray]:
    """Its ink, and where the left end of its baseline is in that."""
    left, top, right, bottom = (int(side) for side in font.getbbox(character, anchor="ls"))
    origin = BORDER - left, BORDER - top
    image = Image.new("L", (right - left + 2 * BORDER, bottom - top + 2 * BORDER))
    ImageDraw.Draw(image).text(origin, character, 255, font, anchor="ls")
    return Ink((np.asarray(image) / 255).astype(np.float32)), np.array(origin) - 0.5


def _without_hooks(lines: list[Points], depth: np.ndarray) -> list[Points]:
    trimmed = []
    for line in lines:
        others = shapely.MultiLineString([other for other in lines if other is not line and len(other) > 1])
        trimmed.append(_trimmed(_trimmed(line, others, depth)[::-1], others, depth)[::-1])
    return trimmed


def _trimmed(line: Points, others: shapely.MultiLineString, depth: np.ndarray) -> Points:
    """Without the hook with which a centre line starts in the corner of a stem that is cut on a slant."""
    length = float(distances_along(line)[-1])
    along = np.arange(0, min(3 * float(depth.max()), length / 3) + 1e-9)
    columns, rows = np.clip(np.rint(points_at(line, along)), 0, np.array(depth.shape[::-1]) - 1).astype(int).T
    deepest = int(np.argmax(depth[rows, columns] - CORNER_SLOPE * along))
    start, place = float(along[deepest]), (rows[deepest], columns[deepest])
    # The ink also deepens towards a crossing, and the top of a t is no hook.
    at_junction = others.distance(shapely.Point(place[::-1])) < depth[place]
    return cut(line, start, length) if start and not at_junction else line

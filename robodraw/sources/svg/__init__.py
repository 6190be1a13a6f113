"""SVG files as layers of ready strokes.

fontTools reads the paths and tinycss2 and cssselect2 the styles. Whole-file readers were no fit: those that
keep geometry ignore clips and most CSS and make an object of every point, and usvg's bindings only rasterise.
"""

import logging
import math
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Pen, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Mask
from robodraw.core.options import PlanOptions
from robodraw.core.pens import rgb
from robodraw.sources.colours import Colours
from robodraw.sources.layer import Layer
from robodraw.sources.source import Kind, Source
from robodraw.sources.svg.choices import choose_layers, choose_pens
from robodraw.sources.svg.document import Document
from robodraw.sources.svg.lines import Lines, clip_to_box, merge
from robodraw.sources.svg.shapes import Shapes
from robodraw.sources.svg.tree import DAMAGED, NONE, Tree
from robodraw.sources.svg.values import PHYSICAL_UNITS, PIXELS_PER_MM, Box, length, unit_of, view_box
from robodraw.sources.text.scribe import Scribe

log = logging.getLogger(__name__)

_LUMA = np.array([0.299, 0.587, 0.114])
_UNSIZED_PAGE = Box(0, 0, 300, 150)  # what percentages refer to, as in a browser


def open_svg(path: Path, options: PlanOptions, scribe: Scribe | None = None) -> Source:
    try:
        return SvgSource(path, options, scribe or Scribe(options))
    except RecursionError:
        raise RobodrawError(
            f"{path.name} refers to itself or nests its groups too deeply; ungroup it and export it again."
        ) from None


class SvgSource:
    """Inside this package the page's corner is at (0, 0), in CSS pixels of 1/96 inch."""

    kind: Kind = "vector"

    def __init__(self, path: Path, options: PlanOptions, scribe: Scribe) -> None:
        document = Document(path)
        page = _page(document.root)
        self._name, self._tree = path.name, Tree(document, page or _UNSIZED_PAGE, scribe)
        self._chosen = choose_layers(self._tree.layers, options.layers)
        if not self._tree.shapes:
            raise self._nothing_to_draw()
        self._page = np.array([(0, 0), page[2:]], float) if page else np.array([[-np.inf] * 2, [np.inf] * 2])
        crop = options.crop
        self._frame = self._ink_box() if crop == "ink" or (crop is None and not page) else self._page
        if isinstance(crop, tuple):
            self._frame = np.reshape(crop.within(tuple(self._page[1])), (2, 2))

        width, height = (self._frame[1] - self._frame[0]).tolist()
        self.size = width, height
        self.picture_size = (page.width, page.height) if page else self.size
        self.to_picture = np.eye(3)
        self.to_picture[:2, 2] = self._frame[0]
        physical = any(unit_of(document.root.get(side, "")) in PHYSICAL_UNITS for side in ("width", "height"))
        self.mm_per_pixel = 1 / PIXELS_PER_MM if physical else None

    def layers(self, context: Context) -> list[Layer]:
        options = context.options
        fill = options.fill or options.style == "filled"
        if options.style in ("sketch", "flow"):
            log.warning("--style %s is for photographs; an SVG is drawn as its own lines.", options.style)
        shapes = Shapes(self._tree, context.pen_width, fill_unset=fill)
        if np.isfinite(self._page).all():
            shapes.drop_background(self._page)
        chosen = self._chosen[shapes.layer]
        lines, colours = _visible_lines(shapes, options.see_through, fill)
        lines, cut = clip_to_box(lines.take(chosen[lines.shapes]), self._frame, shapes.pen_width / 2)
        areas = {}
        if fill and shapes.filled.any():
            from robodraw.sources.svg.visible import Visibility

            areas = dict(Visibility(shapes).fills(chosen, self._frame, options.see_through))
            areas = {shape: area for shape, area in areas.items() if area.area > 0}
        if not len(lines.points) and not areas:
            raise self._nothing_to_draw()
        self._report(shapes, cut if options.crop in (None, "ink") else 0, fill)

        owners = np.append(lines.shapes[lines.starts], np.array(list(areas), np.int64))
        inks = np.concatenate(
            [colours[lines.shapes[lines.starts]], _fill_inks(shapes.fill_colour[list(areas)])]
        )
        pens, pen_of = choose_pens(inks, shapes.layer[owners], self._tree.layers, options.pens)
        corner = self._frame[0] + 0.5
        strokes: dict[Pen, list[Points]] = defaultdict(list)
        outlines = lines._replace(points=lines.points - corner).strokes()
        for stroke, pen in zip(outlines, pen_of.tolist(), strict=False):
            strokes[pens[pen]].append(stroke)
        for (shape, area), pen in zip(areas.items(), pen_of[len(outlines) :].tolist(), strict=True):
            strokes[pens[pen]] += [stroke - corner for stroke in _filling(area, shapes, shape, pens[pen])]
        return [
            Layer(pen, Drawing(own, self.size, "px", pens=[pen] * len(own)), authored=True)
            for pen, own in strokes.items()
            if own
        ]

    def _ink_box(self) -> Points:
        """Around the ink of every layer, so that each lands in the same place when plotted alone."""
        shapes = Shapes(self._tree, math.inf, fill_unset=False)  # the curves' ends only, for the scale
        extent = float(np.ptp(shapes.outlines.points, axis=0).max()) if len(shapes.outlines.points) else 0.0
        shapes = Shapes(self._tree, max(extent / 1000, 1e-3), fill_unset=False)
        if np.isfinite(self._page).all():
            shapes.drop_background(self._page)
        points = clip_to_box(_visible_lines(shapes, True, False)[0], self._page, 0.0)[0].points
        if not len(points):
            raise self._nothing_to_draw()
        rim = float(np.ptp(points, axis=0).max()) / 500 or 0.5
        return np.array([points.min(axis=0) - rim, points.max(axis=0) + rim])

    def _report(self, shapes: Shapes, cut: int, fill: bool) -> None:
        for what, count in (self._tree.left_out + Counter({DAMAGED: shapes.lost})).items():
            log.warning("Left out of the drawing (%d): %s.", count, what)
        if cut:
            log.warning("The SVG's page cuts off %d of its lines; enlarge it to draw them whole.", cut)
        if not fill and (shapes.filled & ~shapes.like_paper(shapes.fill_colour)).any():
            log.info("Filled shapes are only outlined; --fill fills them too.")

    def _nothing_to_draw(self) -> RobodrawError:
        if left_out := +self._tree.left_out:
            return RobodrawError(f"Nothing in {self._name} can be drawn; left out: {'; '.join(left_out)}.")
        return RobodrawError(
            f"No ink was found in {self._name}; check that what you chose is visible and on the page."
        )


def _page(root: Element) -> Box | None:
    """The size that the file states. A side that is missing, or a percentage, follows from the viewBox."""
    width, height = (length(root.get(side)) for side in ("width", "height"))
    if view := view_box(root):
        scale = width / view.width if width > 0 else height / view.height if height > 0 else 1.0
        width, height = width or view.width * scale, height or view.height * scale
    return Box(0, 0, width, height) if 0 < width < math.inf and 0 < height < math.inf else None


def _visible_lines(shapes: Shapes, see_through: bool, fill: bool) -> tuple[Lines, Colours]:
    """The lines that show, and the colour of each shape's."""
    lines = shapes.lines()
    pale_stroke, pale_fill = shapes.like_paper(shapes.stroke_colour), shapes.like_paper(shapes.fill_colour)
    by_stroke = shapes.stroked & ~(pale_stroke & shapes.filled)
    colours = np.where(by_stroke[:, None], shapes.stroke_colour, _fill_inks(shapes.fill_colour))
    if not shapes.filled.any() and not shapes.clips:
        return lines, colours

    from robodraw.sources.svg.visible import Visibility

    visibility = Visibility(shapes)
    if shapes.clips:
        lines = visibility.clipped(lines)
    if not see_through and visibility.opaque.any():
        lines = visibility.uncovered(lines)
    # A shape of the paper's colour shows only against a fill, and is drawn as that fill's edge.
    pale = np.where(by_stroke, pale_stroke, pale_fill)[lines.shapes]
    if pale.any() and not pale.all():
        against, ground = visibility.on_ink(lines.take(pale))
        colours[ground != NONE] = _fill_inks(shapes.fill_colour[ground[ground != NONE]])
        white_pen = (by_stroke & (ground == NONE))[lines.shapes]  # a bare white line was meant to be drawn
        lines = merge([lines.take(~pale | white_pen), against.take(~(fill & by_stroke)[against.shapes])])
    return lines, colours


def _fill_inks(colours: Colours) -> Colours:
    """Grey and near-black fills are shading, which calls for no pen of its own."""
    coloured: Mask = (np.ptp(colours, axis=1) > 40) & (colours.max(axis=1) > 100)
    return colours * coloured[:, None]


def _filling(area: object, shapes: Shapes, shape: int, pen: Pen) -> list[Points]:
    """Solid, or hatched as much lighter as the fill is lighter than the pen."""
    from robodraw.sources.fills import fill_region, hatch_region

    contrast = abs((shapes.paper - shapes.fill_colour[shape]) @ _LUMA) * shapes.fill_opacity[shape]
    share = contrast / max(255 - float(rgb(pen) @ _LUMA), 1.0)
    if share > 0.7:
        return fill_region(area, shapes.pen_width)
    return hatch_region(area, shapes.pen_width, shapes.pen_width / max(share, 0.1))

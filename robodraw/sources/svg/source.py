"""An SVG file as a Source: its page, and the strokes of each pen."""

import logging
import math
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from fontTools.misc.transform import Identity

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Pen, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.sources.layer import Layer
from robodraw.sources.source import Kind, Source
from robodraw.sources.svg.choices import choose_layers, choose_pens, layer_groups
from robodraw.sources.svg.document import Document
from robodraw.sources.svg.inks import cuts_letters, fill_inks, visible_lines
from robodraw.sources.svg.lines import Lines, clip_to_box
from robodraw.sources.svg.pages import choose_page, is_physical, listed, pages_of, stated_size
from robodraw.sources.svg.scene import DAMAGED, Setting
from robodraw.sources.svg.shapes import Shapes
from robodraw.sources.svg.style import Style, apply_style_sheets
from robodraw.sources.svg.tree import TreeWalker
from robodraw.sources.svg.values import PIXELS_PER_MM, Box, fit_view
from robodraw.sources.text.typesetter import Typesetter

log = logging.getLogger(__name__)

_UNSIZED_PAGE = Box(0, 0, 300, 150)  # what percentages refer to, as in a browser


def open_svg(path: Path, options: PlanOptions, typesetter: Typesetter | None = None) -> Source:
    try:
        return SvgSource(path, options, typesetter or Typesetter(options))
    except RecursionError:
        raise RobodrawError(
            f"{path.name} nests its groups too deeply; ungroup it and export it again."
        ) from None


class SvgSource:
    """Inside this package the page's corner is at (0, 0), in CSS pixels of 1/96 inch."""

    kind: Kind = "vector"

    def __init__(self, path: Path, options: PlanOptions, typesetter: Typesetter) -> None:
        self._name, self._document = path.name, Document(path)
        self._has_row = typesetter.row is not None  # a name that is filled in must never be cut short
        root = self._document.root
        imports = apply_style_sheets(root)
        size = stated_size(root)
        self._pages = pages_of(root, size or _UNSIZED_PAGE)
        page = choose_page(self._pages, options.page).box
        matrix, view = fit_view(root, size or _UNSIZED_PAGE)
        matrix = Identity.translate(-page.left, -page.top).transform(matrix)

        tree = TreeWalker(self._document, typesetter)
        tree.layer_groups = layer_groups(root, options.layers)
        tree.visit_root(Setting(Style(), matrix, view))
        self._scene = tree.scene
        self._scene.left_out["style sheet outside the file (embed it)"] += imports
        self._chosen = choose_layers(self._scene.layers, options.layers)
        for layer, refusal in self._scene.refusals.items():
            if self._chosen[layer]:
                raise refusal
        if not self._scene.shapes:
            raise self._nothing_to_draw()

        self._page = np.array([(0, 0), page[2:]], float) if size else np.array([[-np.inf] * 2, [np.inf] * 2])
        # A background fills the viewBox, which may be narrower than the page.
        viewed = np.array(matrix.transformPoints(view.corners[::2])).clip(*self._page)
        self._background = (self._page if len(self._pages) > 1 else viewed) if size else None
        crop = options.crop
        self._frame = self._ink_box() if crop == "ink" or (crop is None and not size) else self._page
        if isinstance(crop, tuple):
            self._frame = np.reshape(crop.within(tuple(self._page[1])), (2, 2))
        width, height = (self._frame[1] - self._frame[0]).tolist()
        self.size = width, height
        self.picture_size = (page.width, page.height) if size else self.size
        self.to_picture = np.eye(3)
        self.to_picture[:2, 2] = self._frame[0]
        self.mm_per_pixel = 1 / PIXELS_PER_MM if is_physical(root) else None

    def layers(self, context: Context) -> list[Layer]:
        options, file_layers = context.options, self._scene.layers
        fill = options.fill or options.style == "filled"
        if options.style not in ("auto", "lines", "filled"):
            log.warning("--style %s is for photographs; an SVG is drawn as its own lines.", options.style)
        shapes = self._shapes(context.pen_width, fill)
        chosen = self._chosen[shapes.layer]
        if self._has_row and cuts_letters(shapes, chosen, self._page):
            raise RobodrawError("The text runs off the page; make it smaller or give it more room.")
        lines, colours = visible_lines(shapes, chosen, self._frame, options.see_through, fill)
        lines, cut = clip_to_box(lines, self._frame, shapes.pen_width / 2)
        fills = None
        if fill and shapes.inked.any():
            from robodraw.sources.svg.fills import Fills

            fills = Fills(shapes, chosen, self._frame, options.see_through)
        areas = list(fills.shown) if fills else []
        if not len(lines.points) and not areas:
            raise self._nothing_to_draw()
        self._report(shapes, cut, options, fill)

        drawn, filled = lines.shapes[lines.starts], np.array(areas, np.int64)
        inks = np.concatenate([colours[drawn], fill_inks(shapes.fill_colour[filled])])
        in_layer = shapes.layer[np.append(drawn, filled)]
        pens, pen_of = choose_pens(inks, in_layer, file_layers, options.pens)
        is_plan = np.array([*(layer.is_pen for layer in file_layers), False])[in_layer].all()
        keeps_order = shapes.letter | (is_plan and options.method != "fast")

        corner = self._frame[0] + 0.5
        strokes: dict[Pen, tuple[list[Points], list[Points]]] = defaultdict(lambda: ([], []))
        outlines = lines._replace(points=lines.points - corner).strokes()
        for stroke, pen, ordered in zip(outlines, pen_of.tolist(), keeps_order[drawn].tolist(), strict=False):
            strokes[pens[pen]][ordered].append(stroke)
        for shape, pen in zip(areas, pen_of[len(outlines) :].tolist(), strict=True):
            assert fills
            strokes[pens[pen]][0].extend(stroke - corner for stroke in fills.strokes(shape, pens[pen]))
        return [
            Layer(
                pen,
                Drawing(own, self.size, "px", pens=[pen] * len(own)),
                authored=True,
                ordered=bool(ordered),
            )
            for pen, both in strokes.items()
            for ordered, own in enumerate(both)
            if own
        ]

    def _shapes(self, pen_width: float, fill: bool) -> Shapes:
        shapes = Shapes(self._scene, self._document, pen_width, fill_unset=fill)
        if self._background is not None:
            shapes.drop_background(self._background)
        return shapes

    def _ink_box(self) -> Points:
        """Around the ink of every layer, so that each lands in the same place when plotted alone."""
        ends = Shapes(self._scene, self._document, math.inf, False).outlines.points  # which give the scale
        ends = ends.clip(*self._page)
        shapes = self._shapes(max(float(np.ptp(ends, axis=0).max()) / 1000 if len(ends) else 0, 1e-3), False)
        lines: Lines = visible_lines(shapes, shapes.drawn, self._page, True, False)[0]
        points = clip_to_box(lines, self._page, 0.0)[0].points
        if not len(points):
            raise self._nothing_to_draw()
        rim = float(np.ptp(points, axis=0).max()) / 500 or 0.5
        return np.array([points.min(axis=0) - rim, points.max(axis=0) + rim])

    def _report(self, shapes: Shapes, cut: int, options: PlanOptions, fill: bool) -> None:
        in_mask = np.array([*(window.kind != "clip" for window in shapes.windows), False])[shapes.shaping]
        faded = shapes.uneven | ((shapes.fill_opacity > 0) & (shapes.fill_opacity < 1))
        shaded = shapes.uneven & shapes.drawn & (shapes.stroked | fill)
        unlike_a_viewer = {
            DAMAGED: shapes.lost,
            "shading of a gradient (it is drawn in one even tone)": int(shaded.sum()),
            "fading of a mask (what it fades is drawn in full)": int(np.sum(faded & in_mask)),
        }
        for what, count in (self._scene.left_out + Counter(unlike_a_viewer)).items():
            log.warning("Left out of the drawing (%d): %s.", count, what)
        if len(self._pages) > 1 and options.page is None:
            log.warning(
                "The SVG has the pages %s; drawing the first, and --page chooses another.",
                listed(self._pages),
            )
        elif cut and len(self._pages) == 1 and options.crop in (None, "ink"):
            log.warning("The SVG's page cuts off %d of its lines; enlarge it to draw them whole.", cut)
        if not fill and shapes.inked.any():
            log.info("Filled shapes are only outlined; --fill fills them too.")

    def _nothing_to_draw(self) -> RobodrawError:
        if left_out := +self._scene.left_out:
            return RobodrawError(f"Nothing in {self._name} can be drawn; left out: {'; '.join(left_out)}.")
        advice = "check that what you chose is visible and on the page"
        if len(self._pages) > 1:
            advice += f", or give --page one of {listed(self._pages)}"
        return RobodrawError(f"No ink was found in {self._name}; {advice}.")

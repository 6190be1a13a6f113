"""A scene as a table with a row for each shape, and the shapes' outlines."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.sources.svg.document import Document
from robodraw.sources.svg.lines import Lines, dash, merge, ranges
from robodraw.sources.svg.paint import paints
from robodraw.sources.svg.scene import NONE, Scene, Setting
from robodraw.sources.svg.style import Style
from robodraw.sources.svg.values import length

log = logging.getLogger(__name__)

LUMA = np.array([0.299, 0.587, 0.114])
_FLATNESS = 1 / 50  # of the pen's width
_SAME_COLOUR = 12  # levels of 255
_WHOLE_PAGE = 0.98  # of its area; exporters leave a pixel at the edge, or round the corners


class Shapes:
    def __init__(self, scene: Scene, document: Document, pen_width: float, fill_unset: bool) -> None:
        """`fill_unset`: whether a shape is filled when the file does not say, as it is in a viewer."""
        self.pen_width, self.tolerance, self.windows = pen_width, pen_width * _FLATNESS, scene.windows
        self._settings, self._rows = list(scene.settings), np.array(scene.shapes, np.int64)
        numbers: dict[Style, int] = {}
        styles = [numbers.setdefault(setting.style, len(numbers)) for setting in self._settings]
        self._styles, self._style_of = list(numbers), np.array(styles, np.int64)[self._rows]
        places = np.array(
            [(s.window, s.shaping, s.layer, s.role == "letter", s.role == "area") for s in self._settings]
        )
        self.window, self.shaping, self.layer, letter, area = places[self._rows].T
        self.letter: Mask = letter > 0
        self._outlined: Mask = area == 0

        painted = [paints(style, document) for style in self._styles]
        table = np.array([(*stroke.colour, *stroke[1:], *fill.colour, *fill[1:]) for stroke, fill in painted])
        colours = table[:, [0, 1, 2, 5, 6, 7]].astype(np.uint8)[self._style_of]
        self.stroke_colour, self.fill_colour = colours[:, :3], colours[:, 3:]
        self.stroke_opacity, self.fill_opacity = table[self._style_of, 3], table[self._style_of, 8]
        self.uneven: Mask = (table[:, 4] + table[:, 9] > 0)[self._style_of]  # it has a gradient
        has_width = self.column(lambda style: length(style.stroke_width, 1, 1) != 0, bool)
        self.stroked: Mask = (self.stroke_opacity > 0) & has_width

        matrices = np.array([setting.matrix for setting in self._settings], float)[self._rows]
        self.outlines, self.lost = scene.outlines.flatten(matrices, self.tolerance)
        self.has_area: Mask = (
            np.bincount(self.outlines.shapes[~self.outlines.starts], minlength=len(self._rows)) > 1
        )
        fill_stated = self.column(lambda style: bool(style.fill), bool)
        # A plotter's file may give its lines no paint at all, so a line with none stated is drawn.
        fills = (self.fill_opacity > 0) & (self.has_area | (~fill_stated & (self.stroke_opacity == 0)))
        self.drawn: Mask = (self.shaping == NONE) & (self.stroked | fills)
        self.filled: Mask = self.drawn & self.has_area & fills & (fill_stated | fill_unset)
        self.paper = np.array([255, 255, 255])

    @property
    def inked(self) -> Mask:
        """Which shapes have a fill that shows against the paper."""
        return self.filled & ~self.like_paper(self.fill_colour)

    def column(self, read: Callable[[Style], Any], kind: type = float) -> NDArray[Any]:
        return np.array([read(style) for style in self._styles], kind)[self._style_of]

    def style(self, shape: int) -> Style:
        return self._styles[int(self._style_of[shape])]

    def outlines_of(self, chosen: Mask) -> Lines:
        return self.outlines.take(chosen[self.outlines.shapes])

    def like_paper(self, colours: NDArray[np.uint8]) -> Mask:
        return np.asarray(np.abs(colours - self.paper).max(axis=-1) < _SAME_COLOUR)

    def stroke_widths(self) -> NDArray[np.float64]:
        return np.array([s.ruler.any(s.style.stroke_width, 1) * s.scale for s in self._settings])[self._rows]

    def drop_background(self, page: Points) -> None:
        """Plain shapes behind all the rest, as large as the page, stand for the paper."""
        for shape in np.flatnonzero(self.drawn)[:-1]:
            fill, stroke = self.fill_colour[shape].astype(int), self.stroke_colour[shape]
            plain = not self.stroked[shape] or np.abs(stroke - fill).max() < _SAME_COLOUR
            stated = self.filled[shape] or not self.stroked[shape]
            if not (
                plain and stated and self._covers(shape, page) and self._sees_all(self.window[shape], page)
            ):
                break
            self.drawn[shape] = self.filled[shape] = False
            self.paper = np.rint(self.paper + (fill - self.paper) * self.fill_opacity[shape]).astype(int)
        if self.paper.min() < 255 - _SAME_COLOUR:
            log.info("Took the SVG's background for the colour of the paper.")

    def lines(self) -> Lines:
        """Each shape's stroke with its dashes or, for want of a stroke, the whole edge of its fill."""
        lines = self.outlines_of(self.drawn & self._outlined)
        first, after = lines.offsets[:-1], lines.offsets[1:]
        closing = (self.filled & ~self.stroked)[lines.shapes[first]] & (after - first > 2)
        if closing.any():
            first, after = first[closing], after[closing]
            lines = Lines(
                np.insert(lines.points, after, lines.points[first], axis=0),
                np.insert(lines.starts, after, False),
                np.insert(lines.shapes, after, lines.shapes[first]),
            )
        dashed = self.stroked & self.column(lambda style: style.stroke_dasharray != "none", bool)
        patterns = {row: self._dashes(self._settings[row]) for row in np.unique(self._rows[dashed]).tolist()}
        shapes: dict[tuple[float, ...], list[int]] = defaultdict(list)
        for shape in np.flatnonzero(dashed).tolist():
            shapes[patterns[self._rows[shape]]].append(shape)
        dashed[shapes.pop((), [])] = False
        parts, bounds = (
            [],
            np.searchsorted(lines.shapes, np.arange(len(dashed) + 1)),
        )
        for (offset, *steps), own in shapes.items():
            line, nth = ranges(bounds[np.add(own, 1)] - bounds[own])
            parts.append(dash(lines.take(bounds[own][line] + nth), np.array(steps), offset))
        return merge([lines.take(~dashed[lines.shapes]), *parts]) if parts else lines

    def _dashes(self, setting: Setting) -> tuple[float, ...]:
        """The offset, then dashes and gaps in turn. Nothing if the pen would close every gap."""
        style, ruler = setting.style, setting.ruler
        scale = (1.0 if style.vector_effect == "non-scaling-stroke" else setting.scale) * style.dash_scale
        steps = [ruler.any(step) * scale for step in style.stroke_dasharray.replace(",", " ").split() * 2]
        offset = ruler.any(style.stroke_dashoffset) * scale
        if (
            max(steps[1::2], default=0) < self.pen_width / 2
            or min(steps) < 0
            or not math.isfinite(sum(steps) + offset)
        ):
            return ()
        return offset, *(max(step, self.tolerance) if i % 2 == 0 else step for i, step in enumerate(steps))

    def _covers(self, shape: int, page: Points) -> bool:
        first, after = np.searchsorted(self.outlines.shapes, [shape, shape + 1])
        x, y = self.outlines.points[first:after].clip(*page).T
        area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
        return bool(
            self.outlines.starts[first:after].sum() == 1 and area > _WHOLE_PAGE * np.prod(page[1] - page[0])
        )

    def _sees_all(self, window: int, page: Points) -> bool:
        if window == NONE:
            return True
        around, kind = self.windows[window]
        parts = np.flatnonzero(self.shaping == window)
        whole = kind == "clip" and any(
            self._covers(shape, page) for shape in parts[self.window[parts] == NONE]
        )
        return whole and self._sees_all(around, page)

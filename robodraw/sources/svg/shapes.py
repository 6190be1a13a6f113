"""A tree as a table with a row for each shape, and the shapes' outlines."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.sources.svg.lines import Lines, dash, merge
from robodraw.sources.svg.style import Paint, paints
from robodraw.sources.svg.tree import NONE, Setting, Tree
from robodraw.sources.svg.values import length, lengths

log = logging.getLogger(__name__)

_FLATNESS = 1 / 50  # of the pen's width


class Shapes:
    def __init__(self, tree: Tree, pen_width: float, fill_unset: bool) -> None:
        """`fill_unset`: whether a shape is filled when the file does not say, as it is in a viewer."""
        self.pen_width, self.tolerance = pen_width, pen_width * _FLATNESS
        self.clips = tree.clips
        self._settings, self._rows = list(tree.settings), np.array(tree.shapes, np.int64)
        painted = {style: paints(style, tree.document) for style in {s.style for s in self._settings}}
        self.stroke_colour, stroke_opacity = self._paint(lambda s: painted[s.style][0])
        self.fill_colour, self.fill_opacity = self._paint(lambda s: painted[s.style][1])
        self.clip, self.shaping, self.layer = self.column(lambda s: (s.clip, s.shaping, s.layer), np.int32).T
        self.stroked: Mask = stroke_opacity > 0
        self.drawn: Mask = (self.shaping == NONE) & (self.stroked | (self.fill_opacity > 0))
        self.outlines, self.lost = tree.outlines.flatten(self.column(lambda s: s.matrix), self.tolerance)
        has_area = np.bincount(self.outlines.shapes[~self.outlines.starts], minlength=len(self._rows)) > 1
        fill_counts = self.column(lambda s: fill_unset or bool(s.style.fill), bool)
        self.filled: Mask = self.drawn & has_area & (self.fill_opacity > 0) & fill_counts
        self.paper = np.array([255, 255, 255])

    def column(self, read: Callable[[Setting], Any], kind: type = float) -> NDArray[Any]:
        return np.array([read(setting) for setting in self._settings], kind)[self._rows]

    def outlines_of(self, chosen: Mask) -> Lines:
        return self.outlines.take(chosen[self.outlines.shapes])

    def like_paper(self, colours: NDArray[np.uint8]) -> Mask:
        return np.asarray(np.abs(colours - self.paper).max(axis=1) < 12)

    def stroke_widths(self) -> NDArray[np.float64]:
        return self.column(lambda s: length(s.style.stroke_width, default=1) * _scale(s))

    def drop_background(self, page: Points) -> None:
        """A plain rectangle behind all the rest, as large as the page, stands for the paper."""
        first = int(np.argmax(self.drawn))
        if self.drawn.sum() < 2 or self.stroked[first] or self.clip[first] != NONE:
            return
        corners = self.outlines.points[self.outlines.shapes == first]
        reach = np.abs(corners - page.mean(axis=0)) / (page[1] - page[0])
        if (
            len(corners) in (4, 5)
            and (reach > 0.495).all()
            and len(np.unique(corners > page.mean(0), axis=0)) == 4
        ):
            self.drawn[first] = self.filled[first] = False
            if not self.like_paper(self.fill_colour[[first]])[0]:
                log.info("Took the SVG's background for the colour of the paper.")
                self.paper = self.fill_colour[first].astype(int)

    def lines(self) -> Lines:
        """Each shape's stroke with its dashes or, for want of a stroke, the whole edge of its fill."""
        lines = self.outlines_of(self.drawn)
        first, after = lines.offsets[:-1], lines.offsets[1:]
        closing = (self.filled & ~self.stroked)[lines.shapes[first]] & (after - first > 2)
        first, after = first[closing], after[closing]
        lines = Lines(
            np.insert(lines.points, after, lines.points[first], axis=0),
            np.insert(lines.starts, after, False),
            np.insert(lines.shapes, after, lines.shapes[first]),
        )
        patterns: dict[tuple[float, ...], list[int]] = defaultdict(list)
        for row, setting in enumerate(self._settings):
            if setting.style.stroke_dasharray != "none" and (pattern := self._dashes(setting)):
                patterns[pattern].append(row)
        parts = []
        for (offset, *steps), rows in patterns.items():
            chosen = (np.isin(self._rows, rows) & self.stroked)[lines.shapes]
            parts.append(dash(lines.take(chosen), np.array(steps), offset))
            lines = lines.take(~chosen)
        return merge([lines, *parts]) if parts else lines

    def _dashes(self, setting: Setting) -> tuple[float, ...]:
        """The offset, then dashes and gaps in turn. Nothing if the pen would close every gap."""
        steps = [step * _scale(setting) for step in lengths(setting.style.stroke_dasharray) * 2]
        offset = length(setting.style.stroke_dashoffset) * _scale(setting)
        if (
            max(steps[1::2], default=0) < self.pen_width / 2
            or min(steps) < 0
            or not math.isfinite(sum(steps) + offset)
        ):
            return ()
        return offset, *(max(step, self.tolerance) if i % 2 == 0 else step for i, step in enumerate(steps))

    def _paint(self, read: Callable[[Setting], Paint]) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        return self.column(lambda s: read(s).colour, np.uint8), self.column(lambda s: read(s).opacity)


def _scale(setting: Setting) -> float:
    a, b, c, d, *_ = setting.matrix
    return math.sqrt(abs(a * d - b * c))

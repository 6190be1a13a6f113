"""What shows of each shape, once it is clipped and the shapes above have covered it."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import shapely

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Mask
from robodraw.sources.svg.lines import Lines
from robodraw.sources.svg.regions import Region, Regions, TooTangled, enclosed, grown, split_by
from robodraw.sources.svg.shapes import Shapes
from robodraw.sources.svg.tree import NONE

log = logging.getLogger(__name__)

MOST_COVERS = 50_000


class Visibility:
    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.sliver = shapes.pen_width / 4
        blends = shapes.column(lambda s: s.style.mix_blend_mode != "normal", bool)
        self.opaque: Mask = shapes.filled & (shapes.fill_opacity > 0.95) & ~blends

    def clipped(self, lines: Lines) -> Lines:
        clip, windows = self.shapes.clip, grown(self._windows, self.shapes.tolerance)
        lines, window = split_by(lines, windows, lambda shape, region: clip[shape] == region)
        outside = (window == NONE) & (clip[lines.shapes[lines.segments]] != NONE)
        return lines.without(lines.segments[outside], self.sliver)

    def uncovered(self, lines: Lines) -> Lines:
        try:
            if self.opaque.sum() > MOST_COVERS:
                raise TooTangled
            # Covers shrink a little, so that a line which runs along the edge of one stays whole.
            covers = grown(self._areas_of(self.opaque), -self.shapes.tolerance)
            split, cover = split_by(lines, covers, np.less)
        except TooTangled:
            log.warning(
                "The SVG has too many filled shapes to work out what they cover, so every line is drawn."
            )
            return lines
        hidden = split.segments[cover != NONE]
        if not len(hidden):
            return lines
        log.info("Left out the lines that lie behind filled shapes; --see-through draws them too.")
        return split.without(hidden, self.sliver)

    def on_ink(self, lines: Lines) -> tuple[Lines, Indices]:
        """The parts of paper-coloured lines that show against a fill, and each shape's fill, or NONE."""
        lines, below = split_by(lines, self._areas_of(self.opaque | self._inked), np.greater)
        shows = (below != NONE) & self._inked[below]
        ground = np.full(len(self.opaque), NONE)
        ground[lines.shapes[lines.segments[shows]]] = below[shows]
        return lines.without(lines.segments[~shows], self.sliver), ground

    def fills(self, chosen: Mask, frame: Points, see_through: bool) -> Iterator[tuple[int, Region]]:
        """Each of the chosen shapes that has a fill to draw, with the part of it that shows."""
        shapes = self.shapes
        covers = self._areas_of(self.opaque & ~(see_through & self._inked))
        scored = shapes.outlines_of(shapes.drawn & shapes.stroked & shapes.like_paper(shapes.stroke_colour))
        widths = np.maximum(shapes.stroke_widths(), shapes.pen_width)
        for shape, line in zip(scored.shapes[scored.starts], scored.strokes(), strict=True):
            groove = shapely.linestrings(np.vstack([line, line[-1]])).buffer(widths[shape] / 2)
            covers[shape] = shapely.union_all([covers[shape], groove])
        tree = shapely.STRtree(covers)
        for shape in np.flatnonzero(chosen & self._inked).tolist():
            area = self._areas[shape].intersection(shapely.box(*frame.ravel()))
            near = tree.query(area)
            yield shape, area.difference(shapely.union_all(covers[near[near > shape]]))

    def _areas_of(self, chosen: Mask) -> Regions:
        return np.where(chosen, self._areas, shapely.Polygon())

    @cached_property
    def _inked(self) -> Mask:
        return self.shapes.filled & ~self.shapes.like_paper(self.shapes.fill_colour)

    @cached_property
    def _areas(self) -> Regions:
        shapes = self.shapes
        even_odd = shapes.column(lambda s: s.style.fill_rule == "evenodd", bool)
        areas = enclosed(shapes.outlines_of(shapes.filled), even_odd)
        clipped = shapes.filled & (shapes.clip != NONE)
        if clipped.any():
            areas[clipped] = shapely.intersection(areas[clipped], self._windows[shapes.clip[clipped]])
        return areas

    @cached_property
    def _windows(self) -> Regions:
        """What each clip lets through."""
        shapes = self.shapes
        even_odd = shapes.column(lambda s: s.style.clip_rule == "evenodd", bool)
        areas = enclosed(shapes.outlines_of(shapes.shaping != NONE), even_odd)
        parts = defaultdict(list)
        for shape in np.flatnonzero(shapes.shaping != NONE):
            parts[shapes.shaping[shape]].append(areas[shape])
        windows = np.empty(len(shapes.clips), object)
        for clip, around in enumerate(shapes.clips):
            window = shapely.union_all(parts[clip])
            windows[clip] = window if around == NONE else window.intersection(windows[around])
        return windows

"""What shows of each shape, once it is clipped and masked, and the shapes above have covered it."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import shapely

from robodraw.core.drawing import Indices
from robodraw.core.ink import Mask
from robodraw.sources.svg.areas import BARE, Areas
from robodraw.sources.svg.lines import Lines, merge
from robodraw.sources.svg.regions import Region, Regions, enclosed, lines_of, only_area, strokes_as_areas
from robodraw.sources.svg.scene import NONE
from robodraw.sources.svg.shapes import LUMA, Shapes

log = logging.getLogger(__name__)

OPAQUE = 0.95
FAINT = 0.1  # of full strength; what a mask lets through more weakly than this is not drawn


class Visibility:
    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self._sliver = shapes.pen_width / 4
        self._rows = np.arange(len(shapes.drawn))
        blends = shapes.column(lambda style: style.mix_blend_mode != "normal", bool)
        self._opaque: Mask = shapes.filled & (shapes.fill_opacity > OPAQUE) & ~blends
        self._inked: Mask = shapes.inked
        self._even_odd = shapes.column(lambda style: style.fill_rule == "evenodd", bool)

    def clipped(self, lines: Lines) -> Lines:
        """A fill with no stroke is drawn as its edge, and so gains the window's edge where that cuts it."""
        shapes, window = self.shapes, self.shapes.window
        seen = window[lines.shapes] != NONE
        if not seen.any():
            return lines
        windows = Areas(self._window_rings, np.ones(len(shapes.windows), bool), shapes.tolerance)
        inside = windows.keep(lines.take(seen), window, window + 1, self._all_of(windows))[0]
        parts = [lines.take(~seen), inside.without_slivers(lines, self._sliver)]

        edged = np.zeros(len(window), bool)
        edged[lines.shapes[seen]] = True
        edged &= shapes.has_area & ~shapes.stroked
        if edged.any():
            areas = Areas(shapes.outlines_of(edged), self._even_odd, shapes.tolerance)
            rims, boxes = shapely.boundary(self._windows), shapely.box(*areas.boxes[edged].T)
            shapely.prepare(rims)
            near = shapely.intersects(rims[window[edged]], boxes)
            rows = self._rows[edged][near]
            cuts = lines_of(shapely.intersection(rims[window[rows]], boxes[near]))
            cuts = cuts._replace(shapes=rows[cuts.shapes])
            within = areas.keep(cuts, self._rows, self._rows + 1, self._all_of(areas), both_sides=True)[0]
            parts.append(within.without_slivers(cuts, self._sliver))
        return merge(parts)

    def uncovered(self, lines: Lines) -> Lines:
        if not len(lines.points) or not self._opaque[lines.shapes[0] + 1 :].any():
            return lines
        shown = self._outside(lines, self._opaque)
        if lines.length - shown.length < self._sliver and shown.starts.sum() >= lines.starts.sum():
            return lines
        log.info("Left out the lines that lie behind filled shapes; --see-through draws them too.")
        return shown.without_slivers(lines, self._sliver)

    def on_ink(self, lines: Lines) -> tuple[Lines, Indices]:
        """The parts of paper-coloured lines that show against a fill, and each shape's fill, or NONE."""
        areas = self._areas(self._opaque | self._inked)
        inked = np.pad(self._inked, (0, areas.count + 1 - len(self._inked)))
        shown, ground = areas.keep(lines, np.zeros_like(self._rows), self._rows, inked)
        return shown.without_slivers(lines, self._sliver), ground

    def regions(self, chosen: Mask) -> Regions:
        """The area of each chosen shape within its window."""
        areas = enclosed(self.shapes.outlines_of(chosen), self._even_odd)
        seen = chosen & (self.shapes.window != NONE)
        if seen.any():
            cut = shapely.intersection(areas[seen], self._windows[self.shapes.window[seen]])
            areas[seen] = np.array([*map(only_area, cut), None], object)[:-1]
        return areas

    def _outside(self, lines: Lines, covering: Mask) -> Lines:
        covers, top = self._areas(covering), np.full_like(self._rows, len(self._rows))
        return covers.keep(lines, self._rows + 1, top, ~self._all_of(covers))[0]

    def _areas(self, chosen: Mask) -> Areas:
        """The chosen shapes under their own numbers, followed by the windows that they are seen through."""
        shapes, rows = self.shapes, len(chosen)
        rings = shapes.outlines_of(chosen)
        if (shapes.window[chosen] == NONE).all():
            return Areas(rings, self._even_odd, shapes.tolerance)
        rims, count = self._window_rings, len(shapes.windows)
        window = np.append(np.where(shapes.window == NONE, BARE, shapes.window + rows), np.full(count, BARE))
        rings = merge([rings, rims._replace(shapes=rims.shapes + rows)])
        return Areas(rings, np.append(self._even_odd, np.ones(count, bool)), shapes.tolerance, window)

    @staticmethod
    def _all_of(areas: Areas) -> Mask:
        return np.arange(areas.count + 1) < areas.count

    @cached_property
    def _window_rings(self) -> Lines:
        return lines_of(shapely.boundary(self._windows))

    @cached_property
    def _windows(self) -> Regions:
        """What each window lets through."""
        shapes = self.shapes
        layers: dict[int, list[tuple[int, Region, bool]]] = defaultdict(list)
        for shape, area, shows in self._window_parts():
            layers[shapes.shaping[shape]].append((shapes.window[shape], area, shows))
        windows = np.full(len(shapes.windows), None, object)

        def solved(number: int) -> Region:
            if windows[number] is None:
                through: list[Region] = []
                for own, area, shows in layers[number]:
                    area = area if own == NONE else only_area(area.intersection(solved(own)))
                    if shows:
                        through.append(area)
                    elif through:
                        through = [shapely.union_all(through).difference(area)]
                window = through[0] if len(through) == 1 else shapely.union_all([shapely.Polygon(), *through])
                around = shapes.windows[number].around
                windows[number] = only_area(window if around == NONE else window.intersection(solved(around)))
            return windows[number]

        for number in range(len(windows)):
            solved(number)
        return windows

    def _window_parts(self) -> Iterator[tuple[int, Region, bool]]:
        """In order, each area that a shape paints in a window, and whether it opens or shuts that part."""
        shapes = self.shapes
        shaping = shapes.shaping != NONE
        kinds = np.array([window.kind for window in shapes.windows] + [""])[shapes.shaping]
        in_mask = shaping & (kinds != "clip")
        even_odd = np.where(
            in_mask, self._even_odd, shapes.column(lambda style: style.clip_rule == "evenodd", bool)
        )
        fills = enclosed(shapes.outlines_of(shaping & ~shapes.letter), even_odd)
        lines = shapes.outlines_of((in_mask & shapes.stroked) | (shaping & shapes.letter))
        strokes = strokes_as_areas(lines, shapes.stroke_widths()) if len(lines.points) else None
        for shape in np.flatnonzero(shaping).tolist():
            if not in_mask[shape]:
                yield (
                    shape,
                    fills[shape] if strokes is None or not shapes.letter[shape] else strokes[shape],
                    True,
                )
                continue
            paints = [(fills[shape], shapes.fill_colour[shape], shapes.fill_opacity[shape])]
            if strokes is not None:
                paints.append((strokes[shape], shapes.stroke_colour[shape], shapes.stroke_opacity[shape]))
            for area, colour, opacity in paints:
                strength = opacity * (1.0 if kinds[shape] == "alpha" else colour @ LUMA / 255)
                shows = strength > FAINT or shapes.uneven[shape]
                if shows or opacity > OPAQUE:
                    yield shape, area, shows

"""The strokes of `--fill`: each fill, where the shapes above leave it showing."""

import numpy as np
import shapely

from robodraw.core.drawing import Pen, Points
from robodraw.core.ink import Mask
from robodraw.core.pens import rgb
from robodraw.sources.fills import SPACING, fill_region, hatch_region
from robodraw.sources.svg.areas import BARE
from robodraw.sources.svg.lines import Lines, clip_to_box
from robodraw.sources.svg.regions import Region, only_area, strokes_as_areas
from robodraw.sources.svg.shapes import LUMA, Shapes
from robodraw.sources.svg.visible import Visibility

SOLID = 0.7  # of the pen's darkness; a lighter fill is hatched
LIGHTEST = 0.1
MANY_COVERS = 100  # from here on it pays to find first which of them show at all
MOST_SAMPLES = 2_000_000
TANGLED = 5000  # crossings of an outline, past which its polygon would take seconds to build


class Fills(Visibility):
    """`shown` has the area of each chosen fill, or None for one that is hatched without building it."""

    def __init__(self, shapes: Shapes, chosen: Mask, frame: Points, see_through: bool) -> None:
        super().__init__(shapes)
        self._frame, self._boxes = frame, shapes.outlines.boxes(len(chosen))
        self._covering = covering = self._opaque & ~(see_through & self._inked)
        buried = covering & ~self._on_top() if covering.sum() > MANY_COVERS else ~shapes.filled
        wanted, tangled = chosen & self._inked & ~buried, self._tangled()
        areas = self.regions((covering | wanted) & ~buried & ~tangled)
        covers = np.where(covering, areas, shapely.Polygon())
        covers[covering & tangled] = shapely.box(*self._boxes[covering & tangled].T)
        scoring = shapes.drawn & shapes.stroked & shapes.like_paper(shapes.stroke_colour)
        if scoring.any():
            widths = np.maximum(shapes.stroke_widths(), shapes.pen_width)
            grooves = strokes_as_areas(self.clipped(shapes.outlines_of(scoring)), widths)
            covers[scoring] = shapely.union(covers[scoring], grooves[scoring])
        tree, page = shapely.STRtree(covers), shapely.box(*frame.ravel())
        self.shown: dict[int, Region | None] = {}
        for shape in np.flatnonzero(wanted).tolist():
            area = areas[shape].intersection(page)
            above = (near := tree.query(area))[near > shape]
            if tangled[shape] or tangled[above].any():
                self.shown[shape] = None
            elif (area := area.difference(shapely.union_all([shapely.Polygon(), *covers[above]]))).area > 0:
                self.shown[shape] = only_area(area)

    def strokes(self, shape: int, pen: Pen) -> list[Points]:
        """Solid, or hatched as much lighter as the fill is lighter than the pen."""
        shapes, area = self.shapes, self.shown[shape]
        contrast = abs((shapes.paper - shapes.fill_colour[shape]) @ LUMA) * shapes.fill_opacity[shape]
        share = contrast / max(255 - float(rgb(pen) @ LUMA), 1.0)
        spacing = shapes.pen_width * (SPACING if share > SOLID else 1 / max(share, LIGHTEST))
        if area is None:
            return self._hatching(shape, spacing)
        if share > SOLID:
            return fill_region(area, shapes.pen_width)
        return hatch_region(area, shapes.pen_width, spacing)

    def _hatching(self, shape: int, spacing: float) -> list[Points]:
        """Lines across the shape's box, cut as any others are."""
        (left, top), (right, bottom) = self._boxes[shape].reshape(2, 2).clip(*self._frame)
        rows = np.repeat(np.arange(top + spacing / 2, bottom, spacing), 2)
        starts = np.arange(len(rows)) % 2 == 0
        lines = Lines(
            np.stack([np.where(starts, left, right), rows], axis=1), starts, np.full(len(rows), shape)
        )
        own = self._areas(self._rows == shape)
        inside = own.keep(lines, self._rows, self._rows + 1, self._all_of(own))[0]
        shown = self._outside(inside, self._covering).without_slivers(lines, self.shapes.pen_width)
        return clip_to_box(shown, self._frame, 0.0)[0].strokes()

    def _on_top(self) -> Mask:
        """Which covers show anywhere over an area that the pen could fill."""
        (left, top), (right, bottom) = self._frame
        step = max(self.shapes.pen_width / 2, np.sqrt((right - left) * (bottom - top) / MOST_SAMPLES))
        samples = np.mgrid[left:right:step, top:bottom:step].reshape(2, -1).T + step / 2
        tops = self._areas(self._covering).topmost(samples, len(self._rows))
        return np.bincount(tops[tops != BARE], minlength=len(self._rows)) > 0

    def _tangled(self) -> Mask:
        """A scribble of length L in a box of area A crosses itself about L^2 / (pi A) times."""
        outlines = self.shapes.outlines
        steps = np.hypot(*np.diff(outlines.points, axis=0, prepend=0).T) * ~outlines.starts
        lengths = np.bincount(outlines.shapes, steps, len(self._rows))
        sizes = np.maximum(self._boxes[:, 2:] - self._boxes[:, :2], self.shapes.pen_width)
        tangled: Mask = self.shapes.filled & (lengths**2 > np.pi * TANGLED * sizes.prod(axis=1))
        for shape in np.flatnonzero(tangled):
            own = self.shapes.outlines_of(self._rows == shape)
            rings = shapely.linestrings(own.points, indices=np.cumsum(own.starts) - 1)
            tangled[shape] = not shapely.is_simple(rings).all()
        return tangled

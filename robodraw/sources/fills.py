"""Strokes that cover a region: solid, or hatched to a lighter tone."""

from collections.abc import Iterator

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon, affinity

from robodraw.core.drawing import Points, cut

SPACING = 0.88  # pen widths between passes: the overlap takes up rounding and a machine's play
TOLERANCE = 0.04  # pen widths that a simplified pass may stray
SMALLEST_GAP = 0.01  # square pen widths; ink spreads over less than this
LONGEST_LINK = 30  # pen widths; further than this, lifting is quicker than drawing across
NEAR_LINK = 1 / 16  # of that, where the next pass is looked for first, since it is nearly always there
LONGEST_TURN = 2.5  # spacings along the edge between two lines of hatching; more would look like an outline
LINK_SPILL = 0.25  # pen widths that such a turn may cut a corner by, with its ink still under the outline
GAP_REACH = 0.6  # pen widths around a gap: a little over the pen's radius, so that it rejoins its ring
CORNER_STEPS = 4  # chords to a quarter circle, which keeps within TOLERANCE


def fill_region(region: Geometry, pen_width: float) -> list[Points]:
    """The outline, half a pen inside the region, then rings within it until no paper shows.

    Parts narrower than the pen are left out, since drawing them would spill.
    """
    strokes = []
    for inset in _polygons(_offset(shapely.make_valid(region), -pen_width / 2, pen_width)):
        allowed = inset.buffer(TOLERANCE * pen_width, quad_segs=2)
        strokes += _join(list(_rings(inset, pen_width)), allowed, LONGEST_LINK * pen_width)
    return strokes


def hatch_region(region: Geometry, pen_width: float, spacing: float, degrees: float = 45) -> list[Points]:
    """Parallel lines `spacing` apart, joined along the region's edge. The outline is not drawn."""
    strokes = []
    for inset in _polygons(_offset(shapely.make_valid(region), -pen_width / 2, pen_width)):
        left, top, right, bottom = affinity.rotate(inset, degrees, origin=(0, 0)).bounds
        rows = np.arange(np.ceil(top / spacing), bottom / spacing) * spacing
        across = shapely.MultiLineString([[(left - 1, y), (right + 1, y)] for y in rows])
        pieces = shapely.get_parts(affinity.rotate(across, -degrees, origin=(0, 0)).intersection(inset))
        lines = [piece for piece in pieces if piece.length > pen_width]
        strokes += _join(lines, inset.buffer(LINK_SPILL * pen_width, quad_segs=2), LONGEST_TURN * spacing)
    return strokes


def _polygons(region: Geometry) -> list[Polygon]:
    return [part for part in shapely.get_parts(region) if part.area > 0]


def _offset(region: Geometry, distance: float, pen_width: float) -> Geometry:
    return region.buffer(distance, quad_segs=CORNER_STEPS).simplify(TOLERANCE * pen_width)


def _rings(outermost: Polygon, pen_width: float) -> Iterator[LineString]:
    waiting = [outermost]
    while waiting:
        shape = waiting.pop()
        yield from shapely.get_rings(shape)
        bare = shape.buffer(-pen_width / 2, quad_segs=CORNER_STEPS)
        if bare.area < SMALLEST_GAP * pen_width**2:
            continue
        inner = _offset(shape, -SPACING * pen_width, pen_width)
        # At sharp corners and in narrows the next ring falls short, so there it is drawn out to the gap.
        missed = shapely.get_parts(bare.difference(inner.buffer(pen_width / 2, quad_segs=CORNER_STEPS)))
        gaps = missed[shapely.area(missed) > SMALLEST_GAP * pen_width**2]
        if len(gaps):
            reach = shapely.multipolygons(gaps).buffer(GAP_REACH * pen_width, quad_segs=2).intersection(bare)
            inner = shapely.union_all([inner, *_polygons(reach)]).simplify(TOLERANCE * pen_width)
        waiting += _polygons(inner)


def _join(paths: list[LineString], allowed: Geometry, longest_link: float) -> list[Points]:
    """Go on to the nearest path that the pen can reach without leaving `allowed`; else lift."""
    shapely.prepare(allowed)
    entries = np.array([path if path.is_closed else path.boundary for path in paths], object)
    tree = shapely.STRtree(entries)
    waiting = np.ones(len(paths), bool)

    def onward(pen: Point) -> int | None:
        for reach in (NEAR_LINK * longest_link, longest_link):
            near = tree.query(pen.buffer(reach, quad_segs=1))
            near = near[waiting[near]]
            links = shapely.shortest_line(entries[near], pen)
            lengths = np.where(shapely.covers(allowed, links), shapely.length(links), np.inf)
            if len(near) and lengths.min() <= reach:
                return int(near[lengths.argmin()])
        return None

    strokes = []
    for first, path in enumerate(paths):
        pieces: list[Points] = []
        pen = Point(path.coords[0])
        index = first if waiting[first] else None
        while index is not None:
            waiting[index] = False
            pieces.append(_entered(paths[index], pen))
            pen = Point(pieces[-1][-1])
            index = onward(pen)
        if pieces:
            strokes.append(np.concatenate(pieces))
    return strokes


def _entered(path: LineString, pen: Point) -> Points:
    """The path's points, starting as near to the pen as it can."""
    points: Points = shapely.get_coordinates(path)
    if not path.is_closed:
        start, end = np.hypot(*(points[[0, -1]] - pen.coords[0]).T)
        return points if start <= end else points[::-1]
    start = shapely.line_locate_point(path, pen)
    return cut(np.concatenate([points, points[1:]]), start, start + path.length)

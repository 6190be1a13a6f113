"""The areas that shapes enclose, and the lines inside and outside them. Importing this loads shapely."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, unpack
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Mask
from robodraw.core.plane import Complex, as_complex
from robodraw.sources.svg.lines import Lines

Region: TypeAlias = Any  # a shapely geometry
Regions: TypeAlias = NDArray[np.object_]
Applies: TypeAlias = Callable[[Indices, Indices], Mask]  # to pairs of a shape and a region

_BATCH = 1024
_MOST_OVERLAPS = 30_000_000


class TooTangled(RobodrawError):
    pass


def enclosed(lines: Lines, even_odd: Mask) -> Regions:
    """The area of each shape, by its fill rule. Empty for a shape that has none of `lines`."""
    regions = np.full(len(even_odd), shapely.Polygon(), object)
    rings: dict[int, list[Points]] = defaultdict(list)
    for shape, ring in zip(
        lines.shapes[lines.starts].tolist(), unpack(lines.points, lines.offsets), strict=True
    ):
        if len(ring) > 2:
            rings[shape].append(np.concatenate([ring, ring[:1]]))
    for shape, own in rings.items():
        simple = len(own) == 1 and (polygon := shapely.polygons(own[0])).is_valid
        regions[shape] = polygon if simple else _wound(own, even_odd[shape])
    return regions


def _wound(rings: list[Points], even_odd: bool) -> Region:
    faces = shapely.get_parts(
        shapely.polygonize([shapely.union_all([shapely.linestrings(r) for r in rings])])
    )
    (x0, y0), (x1, y1) = (
        np.concatenate([ring[part] for ring in rings]).T for part in (np.s_[:-1], np.s_[1:])
    )
    filled = []
    for face, (x, y) in zip(faces, shapely.get_coordinates(shapely.point_on_surface(faces)), strict=True):
        at = np.flatnonzero((y0 <= y) != (y1 <= y))
        rise = y1[at] - y0[at]
        winding = np.sign(rise)[x0[at] + (y - y0[at]) / rise * (x1[at] - x0[at]) > x].sum()
        if winding % 2 if even_odd else winding:
            filled.append(face)
    return shapely.union_all(filled)


def grown(regions: Regions, distance: float) -> Regions:
    return np.asarray(shapely.buffer(regions, distance, join_style="mitre"))


def split_by(lines: Lines, regions: Regions, applies: Applies) -> tuple[Lines, Indices]:
    """The lines, split where they cross the regions that apply to them, and the highest of those
    regions that each segment lies in, or -1. Unlike shapely's own, this keeps their order and direction."""
    polygons, of_region = shapely.get_parts(regions, return_index=True)
    rings, of_polygon = shapely.get_rings(polygons, return_index=True)
    corners, of_ring = shapely.get_coordinates(rings, return_index=True)
    sides = np.flatnonzero(of_ring[1:] == of_ring[:-1])
    side_regions = of_region[of_polygon[of_ring[sides]]]

    segments, points, corners = lines.segments, as_complex(lines.points), as_complex(corners)
    tree = shapely.STRtree(_segments(corners, sides))
    crossed, shares = [segments[:0]], [np.empty(0)]
    for segment, side in _overlaps(tree, segments, lambda batch: _segments(points, batch)):
        relevant = applies(lines.shapes[segment], side_regions[side])
        segment, side = segment[relevant], sides[side[relevant]]
        ours, theirs = points[segment + 1] - points[segment], corners[side + 1] - corners[side]
        apart, skew = (corners[side] - points[segment]).conj(), (ours.conj() * theirs).imag
        with np.errstate(divide="ignore", invalid="ignore"):
            along_ours, along_theirs = (apart * theirs).imag / skew, (apart * ours).imag / skew
        crossing = (along_ours > 0) & (along_ours < 1) & (np.abs(along_theirs - 0.5) <= 0.5 + 1e-9)
        crossed.append(segment[crossing])
        shares.append(along_ours[crossing])
    lines = lines.split(np.concatenate(crossed), np.concatenate(shares))

    shapely.prepare(polygons)
    highest = np.full(len(lines.points), -1)
    middles = _overlaps(
        shapely.STRtree(polygons), lines.segments, lambda batch: shapely.points(lines.middles(batch))
    )
    for segment, polygon in middles:
        relevant = applies(lines.shapes[segment], of_region[polygon])
        segment, polygon = segment[relevant], polygon[relevant]
        inside = shapely.contains_xy(polygons[polygon], lines.middles(segment))
        np.maximum.at(highest, segment[inside], of_region[polygon[inside]])
    return lines, highest[lines.segments]


def _segments(points: Complex, starts: Indices) -> Regions:
    ends = points[starts[:, None] + (0, 1)]
    return np.asarray(shapely.linestrings(np.stack([ends.real, ends.imag], axis=2)))


def _overlaps(
    tree: Any, items: Indices, build: Callable[[Indices], Regions]
) -> Iterator[tuple[Indices, Indices]]:
    """Each item with each member of the tree whose box it overlaps, in batches to bound the memory."""
    total = 0
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        item, member = tree.query(build(batch))
        total += len(item)
        if total > _MOST_OVERLAPS:
            raise TooTangled(
                "Too many of the SVG's shapes overlap to cut one by another; flatten or simplify it."
            )
        yield batch[item], member

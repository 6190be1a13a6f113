"""The areas that shapes enclose, as shapely's polygons. Importing this loads shapely."""

from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from robodraw.core.ink import Mask
from robodraw.sources.svg.areas import BARE, Areas
from robodraw.sources.svg.lines import Lines

Region: TypeAlias = Any  # a shapely geometry
Regions: TypeAlias = NDArray[np.object_]


def enclosed(lines: Lines, even_odd: Mask) -> Regions:
    """The area of each shape, by its fill rule. Empty for a shape that has none of `lines`."""
    regions = np.full(len(even_odd), shapely.Polygon(), object)
    sizes = np.diff(lines.offsets)
    lines = lines.take(np.repeat(sizes > 2, sizes))
    if not len(lines.points):
        return regions
    owners, offsets = lines.shapes[lines.starts], lines.offsets
    polygons = shapely.polygons(shapely.linearrings(lines.points, indices=np.cumsum(lines.starts) - 1))
    simple = (np.bincount(owners)[owners] == 1) & shapely.is_valid(polygons)
    regions[owners[simple]] = polygons[simple]
    for shape in np.unique(owners[~simple]).tolist():
        first, after = np.searchsorted(owners, [shape, shape + 1])
        rings = lines.take(np.arange(offsets[first], offsets[after]))
        regions[shape] = _wound(rings, shapely.get_exterior_ring(polygons[first:after]), even_odd[shape])
    return regions


def _wound(rings: Lines, outlines: Regions, even_odd: bool) -> Region:
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(outlines)]))
    if not len(faces):
        return shapely.Polygon()
    hair = float(np.ptp(rings.points, axis=0).max()) * 1e-9
    area = Areas(rings._replace(shapes=np.zeros_like(rings.shapes)), np.array([even_odd]), hair)
    filled = area.topmost(shapely.get_coordinates(shapely.point_on_surface(faces))) != BARE
    return shapely.union_all(faces[filled]) if filled.any() else shapely.Polygon()


def only_area(region: Region) -> Region:
    """Without the lines and points that are left where areas only touch."""
    if region.geom_type.endswith("Polygon"):
        return region
    return shapely.union_all([shapely.Polygon(), *(part for part in shapely.get_parts(region) if part.area)])


def lines_of(geometries: Regions) -> Lines:
    """The lines in geometries, each belonging to the shape that has its geometry's index."""
    parts, owner = shapely.get_parts(geometries, return_index=True)
    parts, owner = parts[lines := np.isin(shapely.get_type_id(parts), (1, 2))], owner[lines]
    points, part = shapely.get_coordinates(parts, return_index=True)
    return Lines(points, np.diff(part, prepend=-1) > 0, owner[part])


def strokes_as_areas(lines: Lines, widths: NDArray[np.float64]) -> Regions:
    """What each shape's stroke covers in a viewer."""
    regions = np.full(len(widths), shapely.Polygon(), object)
    if len(lines.points):
        paths = shapely.linestrings(lines.points, indices=np.cumsum(lines.starts) - 1)
        shapes, owner = np.unique(lines.shapes[lines.starts], return_inverse=True)
        regions[shapes] = shapely.buffer(shapely.multilinestrings(paths, indices=owner), widths[shapes] / 2)
    return regions

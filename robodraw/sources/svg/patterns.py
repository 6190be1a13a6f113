"""Pattern fills: one tile is worked out as a small picture, and then repeated over the shape."""

import math
from typing import TYPE_CHECKING, NamedTuple, cast
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from fontTools.misc.transform import Identity

from robodraw.core.drawing import Points
from robodraw.sources.svg.document import check_limits
from robodraw.sources.svg.lines import clip_to_box
from robodraw.sources.svg.paint import with_templates
from robodraw.sources.svg.regions import Region, lines_of
from robodraw.sources.svg.scene import Role, Setting, Window
from robodraw.sources.svg.shapes import Shapes
from robodraw.sources.svg.style import Style, style_at
from robodraw.sources.svg.values import RELATIVE, Box, fit_view, length, region, view_box
from robodraw.sources.svg.visible import Visibility

if TYPE_CHECKING:
    from robodraw.sources.svg.tree import TreeWalker

MOST_TILES = 100_000  # in one shape; on A4 such tiles are 0.8 mm wide, which a pen draws as an even tone
_TILE_PENS = 10  # a tile is flattened as if it were this many pens across
_SNAP = 1e-6  # of a tile; so that what meets at a seam has the same numbers on both sides


class _Part(NamedTuple):
    """What one shape leaves in a tile whose corner is at (0, 0)."""

    style: Style
    segments: Points  # (n, 2, 2)
    area: Region


def add_pattern(tree: "TreeWalker", shape: Element, reference: Element, host: Setting) -> Setting:
    """Add the pattern inside a shape, and return the setting for the rest of that shape."""
    scene, pattern = tree.scene, with_templates(reference, tree.document)
    unfilled = host._replace(style=host.style._replace(fill="none"))
    if (box := tree.bounds(shape, host)) is None or min(box[2:]) <= 0:
        return unfilled
    tile = region(
        pattern.attrib, host.ruler, box if pattern.get("patternUnits") != "userSpaceOnUse" else None
    )
    own = {
        "transform": pattern.get("patternTransform", ""),
        "transform-origin": pattern.get("transform-origin", "0 0"),
    }
    to_host = tree.transform(shape, own, host).translate(tile.left, tile.top)
    if not (0 < min(tile[2:]) < math.inf and 0 < host._replace(matrix=to_host).scale < math.inf):
        return host  # whose paint may name a colour to fall back on
    corners = np.array(to_host.inverse().transformPoints(box.corners)) / tile[2:]
    low, high = np.floor(corners.min(axis=0) + _SNAP), np.ceil(corners.max(axis=0) - _SNAP)
    if not np.prod(high - low) <= MOST_TILES:
        scene.left_out["pattern too fine for a pen (its shape counts as filled with grey)"] += 1
        return host._replace(style=host.style._replace(fill="rgba(0,0,0,.5)"))
    places = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T * tile[2:]

    port = Box(0, 0, *tile[2:])
    to_tile, view = fit_view(pattern, port) if view_box(pattern) else (Identity, host.viewport)
    if pattern.get("patternContentUnits") == RELATIVE and not view_box(pattern):
        to_tile = Identity.scale(box.width, box.height)
    key = reference, to_tile, port, view
    with tree.entering(reference) as allowed:
        if not allowed:
            return unfilled
        if key not in tree.known:
            tree.known[key] = _tile(
                tree, pattern, Setting(style_at(reference, tree.document), to_tile, view), port
            )

    window = scene.new_window(Window(host.window))
    tree.add_outline(scene.outlines, shape, host)
    scene.end_shape(
        Setting(Style(clip_rule=host.style.fill_rule), host.matrix, host.viewport, shaping=window)
    )
    inside = host._replace(matrix=host.matrix.transform(to_host), window=window)
    for part in cast(list[_Part], tree.known[key]):
        opacity = part.style.opacity * host.style.opacity * length(host.style.fill_opacity, 1, 1)
        _repeat(
            tree,
            part,
            places,
            min(tile[2:]) * _SNAP,
            inside._replace(style=part.style._replace(opacity=opacity)),
        )
    return unfilled


def _tile(tree: "TreeWalker", pattern: Element, setting: Setting, port: Box) -> list[_Part]:
    branch = tree.branch()
    branch.visit_children(pattern, setting)
    tree.scene.left_out += branch.scene.left_out
    if not branch.scene.shapes:
        return []
    shapes = Shapes(branch.scene, tree.document, min(port[2:]) / _TILE_PENS, fill_unset=True)
    visibility, frame = Visibility(shapes), np.array([(0, 0), port[2:]])
    lines = shapes.lines()
    lines = visibility.clipped(lines.take(shapes.stroked[lines.shapes]))
    lines = clip_to_box(lines, frame, min(port[2:]) * _SNAP)[0]
    segments, widths = lines.segments, shapes.stroke_widths()
    areas = shapely.intersection(visibility.regions(shapes.filled), shapely.box(*frame.ravel()))
    return [
        _Part(
            shapes.style(row)._replace(
                stroke_dasharray="none", stroke_width=str(widths[row]), fill_rule="evenodd"
            ),
            lines.points[segments[lines.shapes[segments] == row, None] + (0, 1)],
            areas[row],
        )
        for row in np.flatnonzero(shapes.drawn).tolist()
    ]


def _repeat(tree: "TreeWalker", part: _Part, places: Points, grid: float, setting: Setting) -> None:
    """Copies join across their seams, so that a stripe is one shape and a hatch line is one stroke."""
    scene, style = tree.scene, setting.style
    check_limits(points=len(places) * (2 * len(part.segments) + shapely.get_num_coordinates(part.area)))
    if part.area.area > 0:
        pieces = [piece for piece in shapely.get_parts(part.area) if piece.area > 0]
        copies = np.repeat(np.array(pieces, object), len(places))
        shifts = np.repeat(np.tile(places, (len(pieces), 1)), shapely.get_num_coordinates(copies), axis=0)
        copies = shapely.transform(copies, lambda points: np.round((points + shifts) / grid) * grid)
        joined = shapely.union_all(shapely.make_valid(copies))
        scene.outlines.add_lines(
            lines_of(shapely.simplify(shapely.boundary(shapely.get_parts(joined)), grid))
        )
        role: Role = "area" if len(part.segments) else "shape"
        scene.end_shape(setting._replace(style=style._replace(stroke="none"), role=role))
    if len(part.segments):
        ends = np.round((part.segments + places[:, None, None]) / grid).reshape(-1, 2, 2) @ (1, 1j)
        ends = np.unique(np.sort(ends), axis=0) * grid  # a line along a seam is in both tiles
        segments = shapely.linestrings(np.stack([ends.real, ends.imag], axis=2))
        dots = ends[:, 0] == ends[:, 1]
        joined = shapely.simplify(
            shapely.line_merge(shapely.multilinestrings(segments[~dots])), 2 * grid, preserve_topology=False
        )
        scene.outlines.add_lines(lines_of(np.append(segments[dots], joined)))
        scene.end_shape(setting._replace(style=style._replace(fill="none")))

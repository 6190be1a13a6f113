"""Arrowheads and other markers, at the vertices of a path."""

import cmath
import math
from itertools import pairwise
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from robodraw.sources.svg.document import tag
from robodraw.sources.svg.outlines import Outlines, Point
from robodraw.sources.svg.scene import Setting
from robodraw.sources.svg.style import overflows, style_at
from robodraw.sources.svg.values import Box, fit_view, radians

if TYPE_CHECKING:
    from robodraw.sources.svg.tree import TreeWalker

_DEFAULT_SIZE = 3.0


class _Vertices(Outlines):
    """Also notes the vertices as the path gives them, and where it closes."""

    def __init__(self) -> None:
        super().__init__()
        self._inside_arcs: set[int] = set()
        self._closing: set[int] = set()

    def arcTo(self, rx: float, ry: float, rotation: float, large: bool, sweep: bool, end: Point) -> None:
        before = len(self)
        super().arcTo(rx, ry, rotation, large, sweep, end)
        self._inside_arcs.update(range(before, len(self) - 1))

    def closePath(self) -> None:
        super().closePath()
        self._closing.add(len(self) - 1)

    def with_directions(self, closed: bool) -> list[tuple[complex, float]]:
        """Each vertex, with the angle halfway between the path's directions before and after it."""
        nodes, starts, on_path = self.nodes()
        vertices = []
        for first, after in pairwise([*starts, len(nodes)]):
            steps = [end - start for start, end in pairwise(nodes[first:after])]
            moving = [step for step in steps if step] or [1 + 0j]
            loop = closed or after - 1 in self._closing
            coming, going = [moving[-1 if loop else 0]], [moving[0 if loop else -1]]
            for ahead, behind in zip(steps, reversed(steps), strict=True):
                coming.append(ahead or coming[-1])
                going.append(behind or going[-1])
            for index, before, beyond in zip(range(first, after), coming, reversed(going), strict=True):
                if on_path[index] and index not in self._inside_arcs:
                    vertices.append((nodes[index], cmath.phase(before) + cmath.phase(beyond / before) / 2))
        return vertices


def add_markers(tree: "TreeWalker", shape: Element, setting: Setting) -> None:
    if tag(shape) not in ("path", "line", "polyline", "polygon"):
        return
    outline, style = _Vertices(), setting.style
    tree.add_outline(outline, shape, setting)
    vertices = outline.with_directions(closed=tag(shape) == "polygon")
    places = {"start": vertices[:1], "mid": vertices[1:-1], "end": vertices[-1:]}
    for (place, chosen), reference in zip(
        places.items(), (style.marker_start, style.marker_mid, style.marker_end), strict=True
    ):
        marker = tree.document.named(reference)
        if marker is None or tag(marker) != "marker":
            if reference:
                tree.scene.left_out["set of markers that is not in the file (embed it)"] += 1
            continue
        orient = marker.get("orient", "0").strip()
        turn = math.pi * (orient == "auto-start-reverse" and place == "start")
        for point, direction in chosen:
            with tree.entering(marker) as allowed:
                if allowed:
                    _place(
                        tree,
                        marker,
                        point,
                        direction + turn if orient[:4] == "auto" else radians(orient),
                        setting,
                    )


def _place(tree: "TreeWalker", marker: Element, point: complex, angle: float, host: Setting) -> None:
    ruler = host.ruler
    size = (
        ruler.x(marker.get("markerWidth"), _DEFAULT_SIZE),
        ruler.y(marker.get("markerHeight"), _DEFAULT_SIZE),
    )
    scale = 1.0 if marker.get("markerUnits") == "userSpaceOnUse" else ruler.any(host.style.stroke_width, 1)
    if min(*size, scale) <= 0:
        return
    port = Box(0, 0, *size)
    to_port, view = fit_view(marker, port)
    x, y = to_port.transformPoint((ruler.x(marker.get("refX")), ruler.y(marker.get("refY"))))
    matrix = host.matrix.translate(point.real, point.imag).rotate(angle).scale(scale).translate(-x, -y)
    style = style_at(marker, tree.document)._replace(
        context=host.style.as_context().context, opacity=host.style.opacity
    )
    setting = host._replace(style=style, matrix=matrix)
    if not overflows(marker, tree.document):
        setting = tree.scene.through(port, setting)
    tree.visit_children(marker, setting._replace(matrix=matrix.transform(to_port), viewport=view))

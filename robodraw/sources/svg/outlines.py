"""Shapes as lines and cubic curves, gathered one by one and flattened all at once."""

import math
import re
from array import array
from collections.abc import Mapping, Sequence

import numpy as np
from fontTools.svgLib.path import parse_path
from fontTools.svgLib.path.arc import EllipticalArc

from robodraw.sources.svg.document import check_limits
from robodraw.sources.svg.lines import Floats, Lines, ranges
from robodraw.sources.svg.values import Box, Ruler, numbers

Point = tuple[float, float]
SHAPES = frozenset({"path", "line", "polyline", "polygon", "rect", "circle", "ellipse"})

_MOVE, _LINE, _CONTROL, _CURVE = range(4)
_CUBIC = bytes([_CONTROL, _CONTROL, _CURVE])
_MOST_PIECES = 2000  # of one curve; more could only be needed far off the page
_FINE = 1e-4  # of a shape's size
_FAR = 1e12  # beyond this, a coordinate is an overflow in the program that wrote it
_NOT_POINTS = re.compile(r"[^-+.,\d\seEpx]")  # such as the NaN that a sketch's program wrote
_NOT_A_PATH = re.compile(r"[^-+.,\d\seEMmZzLlHhVvCcSsQqTtAa]")
_PAIR = r" ?-?\d++\.?\d*+[ ,]-?\d++\.?\d*+"
_PLAIN_LINES = re.compile(rf"M{_PAIR}(?:(?: ?[ML]| ){_PAIR})*+ ?")
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
# Cubics of an eighth of a turn follow a circle to 4 parts in a million.
_EIGHTH = [
    complex(1, 4 / 3 * math.tan(math.pi / 16)),
    complex(1, -4 / 3 * math.tan(math.pi / 16)) * 1j**0.5,
    1j**0.5,
]
_QUARTERS = [[p * 1j ** (quarter + half) for half in (0, 0.5) for p in _EIGHTH] for quarter in range(4)]


class Outlines:
    """The methods in camel case are fontTools' pen protocol, which its path parser calls."""

    def __init__(self) -> None:
        self._coordinates = array("d")
        self._kinds = bytearray()
        self._ends = array("q")

    def __len__(self) -> int:
        return len(self._kinds)

    def add(self, name: str, attributes: Mapping[str, str], ruler: Ruler) -> None:
        """Add one of `SHAPES`. A damaged path raises ValueError, and keeps what came before the damage."""
        get = attributes.get
        if name == "path":
            self._path(get("d", ""))
        elif name == "line":
            self.polyline((ruler.x(get("x1")), ruler.y(get("y1")), ruler.x(get("x2")), ruler.y(get("y2"))))
        elif name in ("polyline", "polygon"):
            text, *damage = _NOT_POINTS.split(get("points", ""), maxsplit=1)
            values = numbers(text)
            whole = values[: len(values) // 2 * 2]
            self.polyline(whole + whole[:2] if name == "polygon" or len(whole) == 2 else whole)
            if damage or len(values) % 2:
                raise ValueError(text)
        elif name == "rect":
            self.rectangle(ruler.box(attributes, 0), *_radii(attributes, ruler))
        else:
            rx, ry = [ruler.any(get("r"))] * 2 if name == "circle" else _radii(attributes, ruler)
            x, y = ruler.x(get("cx")), ruler.y(get("cy"))
            if rx > 0 and ry > 0:
                self.moveTo((x + rx, y))
                for quarter in range(4):
                    self._quarter(quarter, x, y, rx, ry)

    def add_lines(self, lines: Lines) -> None:
        self._coordinates.frombytes(lines.points.tobytes())
        self._kinds += np.where(lines.starts, _MOVE, _LINE).astype(np.uint8).tobytes()

    def nodes(self) -> tuple[list[complex], list[int], list[bool]]:
        """The points as given, where each subpath starts among them, and which are not control points."""
        kinds = np.array(self._kinds)
        points = np.array(self._coordinates).view(complex)
        return points.tolist(), np.flatnonzero(kinds == _MOVE).tolist(), (kinds != _CONTROL).tolist()

    def polyline(self, coordinates: Sequence[float]) -> None:
        if coordinates:
            self._coordinates.extend(coordinates)
            self._kinds.append(_MOVE)
            self._kinds += bytes([_LINE]) * (len(coordinates) // 2 - 1)

    def rectangle(self, box: Box, rx: float = 0.0, ry: float = 0.0) -> None:
        left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
        if box.width <= 0 or box.height <= 0:
            return
        if rx <= 0 or ry <= 0:
            self.polyline((left, top, right, top, right, bottom, left, bottom, left, top))
            return
        rx, ry = min(rx, box.width / 2), min(ry, box.height / 2)
        left, top, right, bottom = left + rx, top + ry, right - rx, bottom - ry
        self.moveTo((left, box.top))
        for quarter, x, y in (3, right, top), (0, right, bottom), (1, left, bottom), (2, left, top):
            self.lineTo((x + rx * (1j**quarter).real, y + ry * (1j**quarter).imag))
            self._quarter(quarter, x, y, rx, ry)

    def end_shape(self) -> None:
        self._ends.append(len(self._kinds))
        check_limits(points=len(self._kinds))

    def flatten(self, matrices: Floats, tolerance: float) -> tuple[Lines, int]:
        """Lines within `tolerance` of the shapes, and how many shapes were lost to impossible numbers.

        `matrices` has a row for each shape: a, b, c, d, e, f as in SVG.
        """
        kinds = np.frombuffer(self._kinds, np.uint8)
        shapes = np.repeat(np.arange(len(self._ends)), np.diff(self._ends, prepend=0).astype(np.int64))
        local = np.frombuffer(self._coordinates).reshape(-1, 2)
        with np.errstate(all="ignore"):
            nodes = local[:, :1] * matrices[shapes, 0:2] + local[:, 1:] * matrices[shapes, 2:4]
            nodes += matrices[shapes, 4:6]
        lost = np.unique(shapes[~(np.abs(nodes) < _FAR).all(axis=1)])
        bare_move = (kinds == _MOVE) & np.append(kinds[1:] == _MOVE, True)
        kept = ~bare_move & ~np.isin(shapes, lost)
        nodes, kinds, shapes = nodes[kept], kinds[kept], shapes[kept]

        curves = np.flatnonzero(kinds == _CURVE)
        controls = nodes[curves[:, None] + np.arange(-3, 1)]
        bend = np.linalg.norm(np.diff(controls, 2, axis=1), axis=2).max(axis=1)
        pieces = (
            np.ceil(np.sqrt(0.75 * bend / tolerance)).clip(1, _MOST_PIECES).astype(np.int64)
        )  # Wang's bound
        counts = (kinds != _CONTROL).astype(np.int64)
        counts[curves] = pieces
        check_limits(points=counts.sum())
        source = np.repeat(np.arange(len(kinds)), counts)
        points = nodes[source]
        curve, step = ranges(pieces)
        t = ((step + 1) / pieces[curve])[:, None]
        points[kinds[source] == _CURVE] = sum(
            math.comb(3, k) * t**k * (1 - t) ** (3 - k) * controls[curve, k] for k in range(4)
        )
        return Lines(points, kinds[source] == _MOVE, shapes[source]), len(lost)

    def flatten_finely(self, matrices: Floats) -> Lines:
        """For measuring, before any pen is known."""
        ends = self.flatten(matrices, math.inf)[0]
        if _CURVE not in self._kinds or not len(ends.points):
            return ends
        return self.flatten(matrices, (float(np.ptp(ends.points, axis=0).max()) or 1.0) * _FINE)[0]

    def moveTo(self, point: Point) -> None:
        self._coordinates.extend(point)
        self._kinds.append(_MOVE)

    def lineTo(self, point: Point) -> None:
        self._coordinates.extend(point)
        self._kinds.append(_LINE)

    def curveTo(self, first: Point, second: Point, end: Point) -> None:
        self._coordinates.extend(first + second + end)
        self._kinds += _CUBIC

    def qCurveTo(self, control: Point, end: Point) -> None:
        (x0, y0), (x1, y1), (x2, y2) = self._coordinates[-2:], control, end
        self.curveTo(((x0 + 2 * x1) / 3, (y0 + 2 * y1) / 3), ((x2 + 2 * x1) / 3, (y2 + 2 * y1) / 3), end)

    def arcTo(self, rx: float, ry: float, rotation: float, large: bool, sweep: bool, end: Point) -> None:
        before = len(self._kinds)
        EllipticalArc(complex(*self._coordinates[-2:]), rx, ry, rotation, large, sweep, complex(*end)).draw(
            self
        )
        if len(self._kinds) == before:  # an arc with no radius is a line
            self.lineTo(end)
        self._coordinates[-2], self._coordinates[-1] = end

    def closePath(self) -> None:
        if self._kinds[-1] == _MOVE:  # "M x y Z" is a dot
            self.lineTo((self._coordinates[-2], self._coordinates[-1]))

    def endPath(self) -> None:
        pass

    def _path(self, data: str) -> None:
        if _PLAIN_LINES.fullmatch(data):  # most of a large plot, and five times as quick to read so
            for part in data.replace(",", " ").replace("L", " ").split("M")[1:]:
                self.polyline(list(map(float, part.split())))
            return
        data, *damage = _NOT_A_PATH.split(data, maxsplit=1)
        if "a" not in data and "A" not in data:  # an arc's flags may be run together as 01
            data = _LEADING_ZEROS.sub("", data)  # fontTools would read 007 as three numbers
        try:
            parse_path(data, self)
        except (IndexError, ArithmeticError) as error:
            raise ValueError(data) from error
        if damage and damage != ["one"]:  # d="none" is an empty path
            raise ValueError(data)

    def _quarter(self, quarter: int, x: float, y: float, rx: float, ry: float) -> None:
        self._coordinates.extend([v for p in _QUARTERS[quarter] for v in (x + rx * p.real, y + ry * p.imag)])
        self._kinds += _CUBIC * 2


def _radii(attributes: Mapping[str, str], ruler: Ruler) -> tuple[float, float]:
    """A radius that is missing or negative is the same as the other."""
    rx, ry = ruler.x(attributes.get("rx"), -1), ruler.y(attributes.get("ry"), -1)
    return (ry if rx < 0 else rx), (rx if ry < 0 else ry)

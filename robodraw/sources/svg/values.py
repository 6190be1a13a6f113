"""The values of SVG's attributes: lengths, transforms and view boxes."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fontTools.misc.transform import Transform

from robodraw.sources.svg.document import NUMBER

PIXELS_PER_MM = 96 / 25.4
PHYSICAL_UNITS = {"mm": 96 / 25.4, "cm": 960 / 25.4, "q": 24 / 25.4, "in": 96.0, "pt": 96 / 72, "pc": 16.0}
RELATIVE = "objectBoundingBox"
_DEGREES = {"rad": 180 / math.pi, "grad": 0.9, "turn": 360.0}
_UNIT = re.compile(r"[%a-df-z]")
_QUANTITY = re.compile(rf"({NUMBER.pattern})(?:\s*(%|[a-zA-Z]+))?")


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def corners(self) -> list[tuple[float, float]]:
        right, bottom = self.left + self.width, self.top + self.height
        return [(self.left, self.top), (right, self.top), (right, bottom), (self.left, bottom)]

    @property
    def from_unit_square(self) -> Transform:
        return Transform(self.width, 0, 0, self.height, self.left, self.top)


class Ruler(NamedTuple):
    """What relative units refer to. Each method gives a length in user units, or `default` for none."""

    viewport: Box
    font_size: float

    def x(self, text: str | None, default: float = 0.0) -> float:
        return length(text, self.viewport.width, default, self)

    def y(self, text: str | None, default: float = 0.0) -> float:
        return length(text, self.viewport.height, default, self)

    def any(self, text: str | None, default: float = 0.0) -> float:
        """A length that has no direction, such as a radius."""
        return length(text, math.hypot(*self.viewport[2:]) / math.sqrt(2), default, self)

    def box(self, element: Element | Mapping[str, str], share: float = 1.0) -> Box:
        """Its x, y, width and height. A side that is not given is that `share` of the viewport's."""
        get, (_, _, across, down) = element.get, self.viewport
        return Box(
            self.x(get("x")),
            self.y(get("y")),
            self.x(get("width"), share * across),
            self.y(get("height"), share * down),
        )


def region(attributes: Mapping[str, str], ruler: Ruler, bounds: Box | None) -> Box:
    """The rectangle of a mask or a pattern, given in user units or as shares of a shape's `bounds`."""
    if bounds is None:
        return ruler.box(attributes, 0)
    x, y, width, height = Ruler(Box(0, 0, 1, 1), ruler.font_size).box(attributes, 0)
    left, top = bounds.from_unit_square.transformPoint((x, y))
    return Box(left, top, width * bounds.width, height * bounds.height)


def radians(angle: str) -> float:
    return math.radians(next(iter(numbers(angle)), 0.0) * _DEGREES.get(unit_of(angle), 1.0))


def numbers(text: str) -> list[float]:
    return list(map(float, NUMBER.findall(text)))


def unit_of(text: str) -> str:
    match = _QUANTITY.match(text.strip())
    return (match[2] or "").lower() if match else ""


def lengths(
    text: str, whole: float = 0.0, font_size: float = 16.0, viewport: Box | None = None
) -> list[float]:
    """A list of lengths in user units; `whole` is what 100% comes to."""
    units = {**PHYSICAL_UNITS, "%": whole / 100, "em": font_size, "rem": 16.0}
    units["ex"] = units["ch"] = font_size / 2
    if viewport:
        across, down = viewport.width / 100, viewport.height / 100
        units |= {"vw": across, "vh": down, "vmin": min(across, down), "vmax": max(across, down)}
    return [float(number) * units.get(unit.lower(), 1.0) for number, unit in _QUANTITY.findall(text)]


def length(text: str | None, whole: float = 0.0, default: float = 0.0, ruler: Ruler | None = None) -> float:
    if text is None:
        return default
    try:
        return float(text)
    except ValueError:
        found = lengths(text, whole, ruler.font_size, ruler.viewport) if ruler else lengths(text, whole)
        return found[0] if found else default


def parse_transform(text: str, viewport: Box) -> Transform:
    """An SVG or a CSS transform list. Raises ValueError for one that is not flat or not well formed."""
    matrix = Transform()
    for name, arguments in re.findall(r"(\w+)\s*\(([^)]*)\)", text.lower()):
        values = numbers(arguments)
        turning = name.startswith(("rotate", "skew"))
        angles = [radians(match[0]) for match in _QUANTITY.finditer(arguments)] if turning else []
        match name, len(values):
            case "matrix", 6:
                matrix = matrix.transform(values)
            case "translate", 1 | 2 if not _UNIT.search(arguments):
                matrix = matrix.translate(*values)
            case ("translate", 1 | 2) | ("translatex", 1):
                across, down = lengths(arguments, viewport.width), lengths(arguments, viewport.height)
                matrix = matrix.translate(across[0], *down[1:])
            case "translatey", 1:
                matrix = matrix.translate(0, *lengths(arguments, viewport.height))
            case "scale", 1 | 2:
                matrix = matrix.scale(*values)
            case "scalex", 1:
                matrix = matrix.scale(values[0], 1)
            case "scaley", 1:
                matrix = matrix.scale(1, values[0])
            case "rotate", 1 | 3:
                x, y = values[1:] or (0, 0)
                matrix = matrix.translate(x, y).rotate(angles[0]).translate(-x, -y)
            case ("skew", 1 | 2) | ("skewx", 1):
                matrix = matrix.skew(*angles)
            case "skewy", 1:
                matrix = matrix.skew(0, angles[0])
            case _:
                raise ValueError(text)
    return matrix


def parse_origin(text: str, viewport: Box) -> tuple[float, float]:
    """A `transform-origin` in its reference box."""
    words = [*text.split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[-1] in ("left", "right"):
        words.reverse()
    shares = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
    x, y = shares.get(words[0], words[0]), shares.get(words[-1], words[-1])
    return viewport.left + length(x, viewport.width), viewport.top + length(y, viewport.height)


def view_box(element: Element) -> Box | None:
    values = numbers(element.get("viewBox") or element.get("viewbox", ""))
    return Box(*values) if len(values) == 4 and min(values[2:]) > 0 else None


def fit_view(element: Element, port: Box) -> tuple[Transform, Box]:
    """The map from an element's own coordinates onto its viewport (SVG 2, 8.2), and what it views."""
    view = view_box(element)
    if view is None:
        return Transform().translate(port.left, port.top), port
    rule = element.get("preserveAspectRatio", "").lower()
    across, down = port.width / view.width, port.height / view.height
    if "none" not in rule:
        across = down = max(across, down) if "slice" in rule else min(across, down)
    x, y = (0.0 if f"{axis}min" in rule else 1.0 if f"{axis}max" in rule else 0.5 for axis in "xy")
    left = port.left + x * (port.width - view.width * across) - view.left * across
    top = port.top + y * (port.height - view.height * down) - view.top * down
    return Transform(across, 0, 0, down, left, top), view

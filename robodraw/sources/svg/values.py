"""The values of SVG's attributes: lengths, transforms and view boxes."""

import math
import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fontTools.misc.transform import Transform

from robodraw.sources.svg.document import NUMBER

PIXELS_PER_MM = 96 / 25.4
PHYSICAL_UNITS = {"mm": 96 / 25.4, "cm": 960 / 25.4, "q": 24 / 25.4, "in": 96.0, "pt": 96 / 72, "pc": 16.0}
_DEGREES = {"rad": 180 / math.pi, "grad": 0.9, "turn": 360.0}
_QUANTITY = re.compile(rf"({NUMBER.pattern})(?:\s*(%|[a-zA-Z]+))?")


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def numbers(text: str) -> list[float]:
    return list(map(float, NUMBER.findall(text)))


def unit_of(text: str) -> str:
    match = _QUANTITY.match(text.strip())
    return (match[2] or "").lower() if match else ""


def lengths(text: str, whole: float = 0.0, font_size: float = 16.0) -> list[float]:
    """A list of lengths in user units; `whole` is what 100% comes to."""
    units = {**PHYSICAL_UNITS, "%": whole / 100, "em": font_size, "ex": font_size / 2, "rem": 16.0}
    return [float(number) * units.get(unit.lower(), 1.0) for number, unit in _QUANTITY.findall(text)]


def length(text: str | None, whole: float = 0.0, default: float = 0.0) -> float:
    if text is None:
        return default
    try:
        return float(text)
    except ValueError:
        return next(iter(lengths(text, whole)), default)


def parse_transform(text: str, viewport: Box) -> Transform:
    """An SVG or a CSS transform list. Raises ValueError for one that is not flat or not well formed."""
    matrix = Transform()
    for name, arguments in re.findall(r"(\w+)\s*\(([^)]*)\)", text.lower()):
        values = numbers(arguments)
        angles = [math.radians(value * _DEGREES.get(unit_of(arguments), 1.0)) for value in values]
        match name, len(values):
            case "matrix", 6:
                matrix = matrix.transform(values)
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
    """A `transform-origin`."""
    words = [*text.split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[-1] in ("left", "right"):
        words.reverse()
    shares = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
    x, y = shares.get(words[0], words[0]), shares.get(words[-1], words[-1])
    return length(x, viewport.width), length(y, viewport.height)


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

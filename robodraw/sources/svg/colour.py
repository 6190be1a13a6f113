"""CSS colours as sRGB."""

import re
from functools import lru_cache

import numpy as np
import tinycss2
from tinycss2.color4 import Color, parse_color

Colour = tuple[int, int, int]
BLACK: Colour = (0, 0, 0)

# CSS Color 4, section 18: from XYZ under each white to linear sRGB.
_FROM_XYZ = {
    "xyz-d65": np.array([[3.241, -1.537, -0.499], [-0.969, 1.876, 0.042], [0.056, -0.204, 1.057]]),
    "xyz-d50": np.array([[3.134, -1.617, -0.491], [-0.979, 1.916, 0.033], [0.072, -0.229, 1.405]]),
}
_XYZ_OF = {"oklab": "xyz-d65", "oklch": "xyz-d65", "lab": "xyz-d50", "lch": "xyz-d50"}
_HEX = re.compile(r"#([0-9a-fA-F]{6})$")


@lru_cache(maxsize=4096)
def parse_colour(text: str) -> tuple[Colour, float] | None:
    """The colour and its alpha; None if it is not one. Paper is light, so `light-dark()` gives its first."""
    if match := _HEX.match(text):  # generated files may have a million of these
        red, green, blue = bytes.fromhex(match[1])
        return (red, green, blue), 1.0
    value = tinycss2.parse_one_component_value(text.partition(" icc-color")[0], skip_comments=True)
    if value.type == "function" and value.lower_name == "light-dark":
        comma = next((i for i, token in enumerate(value.arguments) if token == ","), None)
        return parse_colour(tinycss2.serialize(value.arguments[:comma]).strip())
    colour = parse_color(value)
    if not isinstance(colour, Color):
        return None
    if xyz := _XYZ_OF.get(colour.space, colour.space if colour.space in _FROM_XYZ else ""):
        bands = (_FROM_XYZ[xyz] @ [part or 0 for part in colour.to(xyz).coordinates]).clip(0, 1) ** (1 / 2.2)
    else:  # the wider RGB spaces are near enough to sRGB for choosing a pen
        bands = (colour.to("srgb") if colour.space in ("hsl", "hwb") else colour).coordinates
    red, green, blue = (round(255 * min(max(band or 0, 0), 1)) for band in bands)
    return (red, green, blue), colour.alpha

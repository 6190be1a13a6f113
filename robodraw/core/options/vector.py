"""How an SVG or a G-code file is read."""

from dataclasses import dataclass

from robodraw.core.options.declare import option, switch


@dataclass(frozen=True)
class VectorOptions:
    layers: str | None = option(None, "SVG", "Draw only these layers: names or numbers.", str, "NAMES")
    fill: bool = option(False, "SVG", "Hatch the filled shapes, as well as outlining them.", switch)
    see_through: bool = option(False, "SVG", "Also draw the lines that filled shapes cover.", switch)

"""How an SVG or a G-code file is read."""

from dataclasses import dataclass

from robodraw.core.options.declare import option, switch


@dataclass(frozen=True)
class VectorOptions:
    layers: str | None = option(None, "SVG", "Draw only these layers: names or numbers.", str, "NAMES")
    page: str | None = option(
        None,
        "Picture",
        "Which page of a PDF, a TIFF or an Inkscape file to draw: its number, or in Inkscape its name."
        " Default: the first.",
        str,
        "PAGE",
    )
    fill: bool = option(False, "SVG", "Hatch the filled shapes, as well as outlining them.", switch)
    see_through: bool = option(False, "SVG", "Also draw the lines that filled shapes cover.", switch)
    draws_with: str | None = option(
        None,
        "G-code",
        "The command with which a G-code file lowers its pen, such as Z0, 'M3 S90' or G1. Default: worked out"
        " from the file.",
        str,
        "COMMAND",
    )

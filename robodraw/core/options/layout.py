"""Where a drawing goes on the sheet. Lengths are in millimetres."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from robodraw.core.options.declare import length, option, switch
from robodraw.core.units import parse_paper


def _quarter_turn(degrees: Any) -> int:
    if not isinstance(degrees, Integral) or int(degrees) % 90:
        raise ValueError("90, 180 or 270")
    return int(degrees) % 360


@dataclass(frozen=True)
class LayoutOptions:
    paper: tuple[float, float] | None = option(
        None,
        "Layout",
        "a4, a3-portrait, letter, 200x150mm... Default: the taught sheet, the file's own page, or the"
        " profile's.",
        parse_paper,
        "SIZE",
    )
    margin: float = option(10.0, "Layout", "The blank border on the sheet.", length(), "LENGTH")
    pen_width: float = option(0.5, "Layout", "The width of the pen's line.", length(0.05, 20), "LENGTH")
    width: float | None = option(
        None, "Layout", "The picture's width on paper. Default: as large as fits.", length(), "LENGTH"
    )
    rotate: int = option(0, "Layout", "Turn the picture clockwise by 90, 180 or 270 degrees.", _quarter_turn)
    fit: bool = option(
        False,
        "Layout",
        "Scale an SVG, a G-code file or a saved drawing to the margins, instead of keeping its own size.",
        switch,
    )

    @property
    def rescales(self) -> bool:
        """Whether a source that has a size of its own gives it up."""
        return self.fit or self.width is not None

    @property
    def moves(self) -> bool:
        """Whether a source that has a place of its own, as G-code has, gives it up."""
        return self.rescales or bool(self.rotate)

"""Single-line SVG fonts, such as those of Inkscape's Hershey Text."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.sources.text.curves import bezier
from robodraw.sources.text.font import Font
from robodraw.sources.text.glyph import Glyph

Point = tuple[float, float]


def read_svg_font(path: Path) -> Font:
    try:
        font = ElementTree.parse(path).find(".//{*}font")
        if font is None:
            raise RobodrawError(f"{path.name} holds no <font>; choose an SVG font, not a drawing.")
        face = font.find("{*}font-face")
        em = float(1000 if face is None else face.get("units-per-em", 1000))
        usual = font.get("horiz-adv-x", "0")
        drawn = {glyph.get("unicode", ""): glyph for glyph in reversed(font.findall(".//{*}glyph"))}
        advances = {
            character: float(glyph.get("horiz-adv-x", usual)) / em for character, glyph in drawn.items()
        }
        kerning = _kerning(font, drawn, em)
    except (ElementTree.ParseError, OSError, ValueError, ZeroDivisionError) as error:
        raise RobodrawError(
            f"{path.name} cannot be read as an SVG font ({error}); check the file."
        ) from error

    def own(character: str) -> list[Glyph]:
        if character not in drawn:
            return []
        pen = _Flattener(em)
        try:
            for shape in drawn[character].iter():
                parse_path(shape.get("d", ""), pen)
        except (ValueError, IndexError, TypeError) as error:
            raise RobodrawError(f"The glyph of {character} in {path.name} is damaged; mend it.") from error
        return [Glyph(strokes, advance=advances[character])] if (strokes := pen.strokes()) else []

    return Font(path.name, own, space=advances.get(" ", 0.3), kerning=lambda a, b: kerning.get((a, b), 0.0))


def _kerning(
    font: ElementTree.Element, drawn: dict[str, ElementTree.Element], em: float
) -> dict[tuple[str, str], float]:
    by_name = {glyph.get("glyph-name"): character for character, glyph in drawn.items()}

    def side(pair: ElementTree.Element, which: int) -> list[str]:
        named = [by_name[name] for name in pair.get(f"g{which}", "").split(",") if name in by_name]
        listed = pair.get(f"u{which}", "")
        return named + ([listed] if listed == "," else listed.split(","))

    return {
        (before, after): -float(pair.get("k", 0)) / em
        for pair in font.findall("{*}hkern")
        for before in side(pair, 1)
        for after in side(pair, 2)
    }


class _Flattener(BasePen):  # type: ignore[misc]
    """A fontTools pen that gathers polylines, in ems."""

    def __init__(self, em: float) -> None:
        super().__init__()
        self._em = em
        self._lines: list[list[complex]] = []

    def strokes(self) -> list[Points]:
        strokes = [np.array([(point.real, point.imag) for point in line]) for line in self._lines]
        return [stroke for stroke in strokes if len(stroke) > 1 and np.isfinite(stroke).all()]

    def _moveTo(self, point: Point) -> None:
        self._lines.append([complex(*point) / self._em])

    def _lineTo(self, point: Point) -> None:
        self._lines[-1].append(complex(*point) / self._em)

    def _curveToOne(self, *points: Point) -> None:
        self._lines[-1] += bezier(self._lines[-1][-1], *(complex(*point) / self._em for point in points))

    def _closePath(self) -> None:
        self._lines[-1].append(self._lines[-1][0])

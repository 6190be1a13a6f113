"""The letters of an SVG `<text>`, each with the style and the position that its spans give it."""

import re
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from robodraw.sources.svg.document import tag
from robodraw.sources.svg.style import Style, declared, inherit
from robodraw.sources.svg.values import Box, lengths, numbers
from robodraw.sources.text.font import characters_of
from robodraw.sources.text.rows import FIELD, Row

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_SHIFTS = {"sub": -0.2, "super": 0.4}  # ems up
_BASELINES = {  # how far the alphabetic baseline is below each of the others, in ems
    **dict.fromkeys(("text-before-edge", "before-edge", "text-top"), 0.95),
    **dict.fromkeys(("text-after-edge", "after-edge", "text-bottom", "ideographic"), -0.25),
    "hanging": 0.75,
    "mathematical": 0.45,
    "central": 0.35,
    "middle": 0.25,
}


@dataclass(frozen=True, eq=False)
class TextSpan:
    style: Style
    rise: float = 0.0  # from baseline-shift, which adds up
    baseline: str = ""
    decorations: frozenset[str] = frozenset()
    keeps_spaces: bool = False
    path: Element | None = None  # the textPath that it lies on

    @property
    def drop(self) -> float:
        """How far its letters stand below the position that is given."""
        return _BASELINES.get(self.baseline, 0.0) * self.style.font_size - self.rise


@dataclass
class Letter:
    character: str  # "\n" starts a new line, and "" holds the place of a field
    span: TextSpan
    moves: dict[str, float] = field(default_factory=dict)  # x, y, dx, dy, rotate
    fitted: Element | None = None  # the innermost element around it with a textLength
    from_cell: bool = False


def letters_of(text: Element, style: Style, viewport: Box) -> list[Letter]:
    letters: list[Letter] = []
    _gather(text, _span(text, style, TextSpan(style)), viewport, letters)
    while letters and letters[-1].character == " " and not letters[-1].span.keeps_spaces:
        letters.pop()
    return letters


def filled(letters: list[Letter], row: Row) -> list[Letter]:
    """With each field replaced by its cell, in the style and the place of its opening brace."""
    result: list[Letter] = []
    done = 0
    starts = [index for index, letter in enumerate(letters) for _ in letter.character]
    for match in FIELD.finditer("".join(letter.character for letter in letters)):
        first, end = starts[match.start()], starts[match.end() - 1] + 1
        brace = letters[first]
        turn = {"rotate": brace.moves["rotate"]} if "rotate" in brace.moves else {}
        cell = [
            replace(brace, character=each, moves=turn, from_cell=True)
            for each in characters_of(row.value(match))
        ]
        result += [*letters[done:first], replace(brace, character=""), *cell]
        done = end
    return result + letters[done:]


def _span(element: Element, style: Style, outer: TextSpan) -> TextSpan:
    own = declared(element)
    shift = own.get("baseline-shift", "") if tag(element) != "text" else ""
    rise = _SHIFTS.get(shift, 0.0) * style.font_size + sum(
        lengths(shift, style.font_size, style.font_size)[:1]
    )
    aligned = own.get("alignment-baseline", "")
    keeps = element.get(_XML_SPACE, "preserve" if outer.keeps_spaces else "") == "preserve"
    return TextSpan(
        style,
        outer.rise + rise,
        aligned if aligned in _BASELINES else style.dominant_baseline,
        outer.decorations.union(own.get("text-decoration", "").split()),
        keeps or style.white_space in ("pre", "pre-wrap", "break-spaces"),
        element if tag(element) == "textPath" else outer.path,
    )


def _gather(element: Element, span: TextSpan, viewport: Box, letters: list[Letter]) -> None:
    def add(words: str | None) -> None:
        breaks = span.style.white_space.startswith(("pre", "break"))
        words = re.sub(r"[\t\r]" if breaks else r"[\t\r\n]", " ", words or "")
        if not span.keeps_spaces:
            words = re.sub(" +", " ", words)
            words = words.lstrip(" ") if not letters or letters[-1].character in " \n" else words
        letters.extend(Letter(character, span) for character in characters_of(words))

    first = len(letters)
    add(element.text)
    for child in element:
        own = declared(child)
        if tag(child) in ("tspan", "a", "textPath") and own.get("display") != "none":
            _gather(child, _span(child, inherit(span.style, own), span), viewport, letters)
        add(child.tail)

    inside = letters[first:]
    if "textLength" in element.attrib:
        for letter in inside:
            letter.fitted = element if letter.fitted is None else letter.fitted
    if tag(element) == "textPath":
        return
    turns = numbers(element.get("rotate", ""))
    given = {"rotate": turns + turns[-1:] * len(inside)}  # the last turn is that of all the rest
    for name in "x", "y", "dx", "dy":
        whole = viewport.width if "x" in name else viewport.height
        given[name] = lengths(element.get(name, ""), whole, span.style.font_size)
    for name, values in given.items():
        for letter, value in zip(inside, values, strict=False):
            letter.moves.setdefault(name, value)  # the innermost span wins

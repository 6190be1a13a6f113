"""Text in a single-line Hershey font, in which a pen writes each letter once instead of outlining it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.svg.document import tag
from robodraw.sources.svg.style import Style, declared, inherit
from robodraw.sources.svg.values import Box, lengths

_UNITS_PER_EM = np.array([33.0, 30.0])  # gives the width and the height of a common sans-serif
_BASELINE = 9
_ALIKE = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212\u00d7", "''\"\"----x") | {0xDF: "ss"}
_ACCENTS = {  # in the font's units, from the middle of the letter's top
    "\N{COMBINING GRAVE ACCENT}": [[(-2, -7), (2, -3)]],
    "\N{COMBINING ACUTE ACCENT}": [[(2, -7), (-2, -3)]],
    "\N{COMBINING CIRCUMFLEX ACCENT}": [[(-4, -3), (0, -7), (4, -3)]],
    "\N{COMBINING CARON}": [[(-4, -7), (0, -3), (4, -7)]],
    "\N{COMBINING TILDE}": [[(-5, -4), (-2, -6), (2, -4), (5, -6)]],
    "\N{COMBINING DIAERESIS}": [[(-3, -5), (-3, -4)], [(3, -5), (3, -4)]],
    "\N{COMBINING RING ABOVE}": [[(0, -3), (-2, -5), (0, -7), (2, -5), (0, -3)]],
}


class Glyph(NamedTuple):
    strokes: list[Points]  # in ems, from the left of the baseline
    advance: float


@dataclass
class _Letter:
    character: str
    style: Style
    moves: dict[str, float] = field(default_factory=dict)  # x, y, dx, dy


def write(text: Element, style: Style, viewport: Box) -> tuple[list[tuple[Style, list[Points]]], set[str]]:
    """The strokes of each letter of a `<text>`, and the characters that the font lacks."""
    letters: list[_Letter] = []
    _gather(text, style, viewport, letters)
    if letters and letters[-1].character == " ":
        letters.pop()
    written, missing, cursor = [], set(), np.zeros(2)
    for chunk in _chunks(letters):
        glyphs = [_glyph(letter.character) for letter in chunk]
        advances = [(g.advance if g else 0.6) * c.style.font_size for g, c in zip(glyphs, chunk, strict=True)]
        lead = {"middle": 0.5, "end": 1.0}.get(chunk[0].style.text_anchor, 0.0) * sum(advances)
        cursor = np.array([chunk[0].moves.get("x", cursor[0]) - lead, chunk[0].moves.get("y", cursor[1])])
        for letter, glyph, advance in zip(chunk, glyphs, advances, strict=True):
            cursor += letter.moves.get("dx", 0.0), letter.moves.get("dy", 0.0)
            if glyph is None:
                missing.add(letter.character)
            elif glyph.strokes:
                written.append((letter.style, [cursor + s * letter.style.font_size for s in glyph.strokes]))
            cursor[0] += advance
    return written, missing


def _gather(element: Element, style: Style, viewport: Box, letters: list[_Letter]) -> None:
    def add(words: str | None) -> None:
        words = re.sub(r"[ \t\r\n]+", " ", unicodedata.normalize("NFKC", words or "").translate(_ALIKE))
        if not letters or letters[-1].character == " ":
            words = words.lstrip(" ")
        letters.extend(_Letter(character, style) for character in words)

    first = len(letters)
    add(element.text)
    for child in element:
        own = declared(child)
        if tag(child) in ("tspan", "a") and own.get("display") != "none":
            _gather(child, inherit(style, own), viewport, letters)
        add(child.tail)
    for name in "x", "y", "dx", "dy":
        values = lengths(
            element.get(name, ""), viewport.width if "x" in name else viewport.height, style.font_size
        )
        for letter, value in zip(letters[first:], values, strict=False):
            letter.moves.setdefault(name, value)  # the innermost span wins


def _chunks(letters: list[_Letter]) -> Iterator[list[_Letter]]:
    """The runs that `text-anchor` aligns: each starts at a letter with a position of its own."""
    starts = [i for i, letter in enumerate(letters) if i == 0 or letter.moves.keys() & {"x", "y"}]
    return (letters[start:end] for start, end in zip(starts, [*starts[1:], len(letters)], strict=False))


@cache
def _glyph(character: str) -> Glyph | None:
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base not in _font() or not _ACCENTS.keys() >= set(marks):
        return None
    strokes, advance = _font()[base]
    if marks and base in "ij":
        strokes = strokes[1:]  # the accent replaces the dot
    for mark in marks:
        top = np.array([advance / 2, np.concatenate(strokes)[:, 1].min()])
        strokes = strokes + [top + np.array(stroke) for stroke in _ACCENTS[mark]]
    return Glyph([stroke / _UNITS_PER_EM for stroke in strokes], advance / _UNITS_PER_EM[0])


@cache
def _font() -> dict[str, Glyph]:
    from HersheyFonts import HersheyFonts

    return {
        character: Glyph([np.array(s, float) - (g.left_offset, _BASELINE) for s in g.strokes], g.char_width)
        for character, g in HersheyFonts(load_default_font="futural").all_glyphs.items()
    }

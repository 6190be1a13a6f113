"""Make the letters that a font lacks from those that it has: accents, bars, and ligatures such as æ."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.sources.text.designed import accent
from robodraw.sources.text.glyph import Glyph

ACCENT_GAP = 0.085  # ems between a letter and its accent
STACK_GAP = 0.045  # and between two accents
TALL = 0.6  # ems; over a letter as tall as this, accents are flatter, to stay clear of the line above
FLATTER = 0.8
_ABOVE = 230  # Unicode's combining class
_CARON, _CIRCUMFLEX, _CEDILLA, _HORN, _OGONEK = "\u030c", "\u0302", "\u0327", "\u031b", "\u0328"

# Letters that Unicode does not take apart: the base, the accent's name, and how high on the base it lies.
_CROSSED = {
    "ø": ("o", "slash", 0.5),
    "Ø": ("O", "slash", 0.5),
    "đ": ("d", "bar", 0.82),
    "Đ": ("D", "bar", 0.5),
    "ħ": ("h", "bar", 0.8),
    "Ħ": ("H", "long bar", 0.76),
    "ł": ("l", "oblique bar", 0.55),
    "Ł": ("L", "oblique bar", 0.5),
    "ŧ": ("t", "bar", 0.42),
    "Ŧ": ("T", "bar", 0.48),
    "ŀ": ("l", "middle dot", 0.5),
    "Ŀ": ("L", "middle dot", 0.5),
}
_LIGATURES = {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"}
_DOTLESS = {"\u0131": "i", "\u0237": "j"}


def composed(character: str, own: Callable[[str], Sequence[Glyph]]) -> list[Glyph]:
    """A glyph for each sample of the character's base; none if the base or an accent is unknown."""
    base, *marks = list(unicodedata.normalize("NFD", character))
    glyphs = list(own(base)) or _derived(base, own)
    if not all(accent(_name(mark)) for mark in marks):
        return []
    if base in "ij" and any(unicodedata.combining(mark) == _ABOVE for mark in marks):
        glyphs = [_dotless(glyph) for glyph in glyphs]
    return [_accented(glyph, base, marks) for glyph in glyphs]


def _derived(letter: str, own: Callable[[str], Sequence[Glyph]]) -> list[Glyph]:
    if letter in _CROSSED:
        base, name, height = _CROSSED[letter]
        return [_crossed(glyph, base, name, height) for glyph in own(base)]
    if letter in _LIGATURES:
        return [_ligature(*pair) for pair in zip(*map(own, _LIGATURES[letter]), strict=False)]
    return [_dotless(glyph) for glyph in own(_DOTLESS[letter])] if letter in _DOTLESS else []


def _name(mark: str) -> str:
    return unicodedata.name(mark, "").lower().removeprefix("combining ").removesuffix(" accent")


def _accented(glyph: Glyph, base: str, marks: list[str]) -> Glyph:
    (left, bottom), (right, top) = glyph.bounds
    middle = glyph.accent_x if glyph.accent_x is not None else sum(_span(glyph, 0.7, 1)) / 2
    if base == "d":  # its accents go over the bowl or beside the stem, never on the stem
        middle = (left + _span(glyph, 0.9, 1)[0]) / 2
    squash = (1.0, FLATTER if top > TALL else 1.0)
    floor, under, added = top + ACCENT_GAP * squash[1], "", []
    for mark in marks:
        name = _name(mark)
        if mark == _CARON and base in "dlLt":  # Czech and Slovak write it as an apostrophe
            name, at = "side caron", (_span(glyph, 0.85, 1)[1], max(top, 0.72))
        elif mark == _HORN:
            at = (_span(glyph, 0.88, 0.96)[1], bottom + 0.92 * (top - bottom))
        elif mark == _OGONEK:
            at = (_span(glyph, 0, 0.04)[1], bottom)
        elif mark == _CEDILLA and base == "g":
            name, at = "turned comma above", (middle, floor)
        elif unicodedata.combining(mark) != _ABOVE:
            if mark == _CEDILLA and base in "GKkLlNnRr":  # Latvian's is a comma
                name = "comma below"
            feet = _span(glyph, 0, 0.05 if name == "cedilla" else 0.6)
            at = (right + 0.04, 0.0) if base == "y" else (sum(feet) / 2, min(bottom, 0.0))
        else:
            # Vietnamese sets a tone beside a circumflex, where it takes less height.
            beside = under == _CIRCUMFLEX and name in ("acute", "grave", "hook above")
            x, y = (middle + 0.19, floor - 0.08) if beside else (middle, floor)
            added += [stroke * squash + (x, y) for stroke in accent(name)]
            floor, under = np.concatenate(added)[:, 1].max() + STACK_GAP, mark
            continue
        added += [stroke + at for stroke in accent(name)]
    return replace(glyph, marks=glyph.marks + added)


def _crossed(glyph: Glyph, base: str, name: str, height: float) -> Glyph:
    low, high = glyph.bounds
    left, right = _span(glyph, height - 0.05, height + 0.05)
    y = low[1] + height * (high[1] - low[1])
    if name in ("slash", "long bar"):  # drawn for a letter one em square
        strokes = [
            stroke * (right - left, high[1] - low[1]) + ((left + right) / 2, y) for stroke in accent(name)
        ]
    else:
        x = left if base == "D" else (left + right) / 2
        strokes = [
            stroke + np.array([x if glyph.accent_x is None else glyph.accent_x, y]) for stroke in accent(name)
        ]
    return replace(glyph, marks=glyph.marks + strokes)


def _ligature(first: Glyph, second: Glyph) -> Glyph:
    """The second letter pushed against the first."""
    shift = np.array([_span(first, 0.35, 0.65)[1] - _span(second, 0.35, 0.65)[0], 0.0])
    advance = None if second.advance is None else second.advance + shift[0]
    return Glyph(first.strokes + [stroke + shift for stroke in second.strokes], advance=advance)


def _dotless(glyph: Glyph) -> Glyph:
    """Without whatever lies wholly above its tallest stroke."""
    stem = max(glyph.strokes, key=lambda stroke: np.ptp(stroke[:, 1]))
    kept = [stroke for stroke in glyph.strokes if stroke is stem or stroke[:, 1].min() < stem[:, 1].max()]
    return replace(glyph, strokes=kept, marks=[])


def _span(glyph: Glyph, low: float, high: float) -> tuple[float, float]:
    """The leftmost and rightmost ink between two heights, given as shares of the glyph's own."""
    points: Points = np.concatenate([resample(stroke, 0.005) for stroke in glyph.strokes])
    share = (points[:, 1] - glyph.bounds[0, 1]) / max(np.ptp(glyph.bounds[:, 1]), 1e-6)
    outside = np.maximum(np.maximum(low - share, share - high), 0)
    across = points[outside <= outside.min(), 0]
    return float(across.min()), float(across.max())

"""How each character is usually written: what a person's own is sized by, checked against and ordered by."""

import functools
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.text.designed import built_in
from robodraw.sources.text.forms import forms

DOT_SIZE = 0.05  # ems; a shorter stroke is a dot
SMALL_SIZE = 0.3  # ems; a sign that is no larger than this is told from a letter by its size alone
_FONT_SHARE = 0.1  # how common the built-in fonts' form of a character counts as, beside the listed ones


class UsualShape(NamedTuple):
    """Of the print font's glyph, in ems."""

    bottom: float
    top: float
    width: float
    dots: int  # or accents, which may be as small as dots

    @property
    def is_small(self) -> bool:
        return max(self.width, self.top - self.bottom) <= SMALL_SIZE


@functools.cache
def usual(character: str) -> UsualShape | None:
    """None for a character of a script that the built-in fonts lack."""
    samples = built_in("print").samples(character)
    if not samples:
        return None
    glyph = samples[0]
    (left, bottom), (right, top) = (
        corner(np.concatenate(glyph.alone), axis=0) for corner in (np.min, np.max)
    )
    dots = sum(np.ptp(stroke, axis=0).max() < DOT_SIZE for stroke in glyph.strokes) + len(glyph.marks)
    return UsualShape(float(bottom), float(top), float(right - left), int(dots))


@functools.cache
def ways_of_writing(character: str) -> list[tuple[list[Points], float]]:
    """Upright strokes with y down, at any scale, and the share of people who write it so."""
    listed = [form for form in forms("latin.txt") if form.character == character]
    total = sum(float(form.tag) for form in listed)
    ways = [(form.strokes, float(form.tag) / total) for form in listed]
    for name in "print", "script":
        for glyph in built_in(name).samples(character):
            ways.append(([stroke * (1, -1) for stroke in glyph.strokes + glyph.marks], _FONT_SHARE))
    return ways

"""Break a text into lines that fit a column, and lines into pages. Lengths are in ems, with y down."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.text.font import characters_of
from robodraw.sources.text.writing import FontWriter, Writing

ASCENT, DESCENT = 0.78, 0.25  # kept free above and below any line, so that its place is not up to its letters
TAB = " " * 4
_NO_BREAK = "\u00a0\u2007\u202f"
_BREAK_AFTER = "-/\u2010\u2013\u2014"


class SetLine(NamedTuple):
    strokes: list[Points]  # from the left end of its baseline; no ink is further left
    width: float
    ascent: float
    descent: float
    text: str


class TextBlock(NamedTuple):
    strokes: list[Points]  # from its top left corner
    size: tuple[float, float]


def wrap(text: str, writer: FontWriter, width: float) -> list[SetLine]:
    """A word that is wider than the column gets a line of its own, which is then too wide."""
    lines = []
    for paragraph in text.split("\n"):
        line = _Growing()
        for spaces, word in _words(paragraph.replace("\t", TAB).rstrip()):
            written, gap = writer.line(word), writer.line(spaces).advance
            if not line.add(written, gap, spaces + word, width):
                lines.append(line.finished())
                line = _Growing()
                line.add(written, 0.0, word, width)
        lines.append(line.finished())
    return lines


def paginate(lines: list[SetLine], height: float, spacing: float) -> list[list[SetLine]]:
    """As many lines a page as fit, and at least one. A blank line at a page's foot or head is dropped."""
    pages: list[list[SetLine]] = [[]]
    for line in lines:
        if pages[-1] and math.isfinite(height) and _height([*pages[-1], line], spacing) > height + 1e-9:
            pages.append([])
        if line.strokes or pages[-1] or len(pages) == 1:
            pages[-1].append(line)
    for page in pages:
        while page and not page[-1].strokes:
            page.pop()
    return [page for page in pages if page]


def stack(lines: list[SetLine], spacing: float, align: float, width: float | None = None) -> TextBlock:
    """`align` runs from 0, flush left, to 1, flush right, in a column of `width` or the widest line."""
    column = max(line.width for line in lines) if width is None else width
    first = _first_baseline(lines, spacing)
    strokes = [
        stroke + np.array([align * (column - line.width), first + row * spacing])
        for row, line in enumerate(lines)
        for stroke in line.strokes
    ]
    return TextBlock(strokes, (column, _height(lines, spacing)))


def _first_baseline(lines: list[SetLine], spacing: float) -> float:
    return max(line.ascent - row * spacing for row, line in enumerate(lines))


def _height(lines: list[SetLine], spacing: float) -> float:
    return _first_baseline(lines, spacing) + max(
        row * spacing + line.descent for row, line in enumerate(lines)
    )


class _Growing:
    def __init__(self) -> None:
        self.strokes: list[Points] = []
        self.low, self.high = np.array([0.0, -ASCENT]), np.array([0.0, DESCENT])
        self.x, self.text = 0.0, ""

    def add(self, word: Writing, gap: float, text: str, width: float) -> bool:
        """Add the word, unless it is not the first and would make the line too wide."""
        start = np.array([self.x + gap, 0.0])
        ink = np.concatenate([*word.strokes, [(word.advance, 0.0)]]) + start
        low, high = np.minimum(self.low, ink.min(axis=0)), np.maximum(self.high, ink.max(axis=0))
        if self.text and high[0] - low[0] > width:
            return False
        self.strokes += [stroke + start for stroke in word.strokes]
        self.low, self.high, self.x, self.text = low, high, start[0] + word.advance, self.text + text
        return True

    def finished(self) -> SetLine:
        (left, top), (right, bottom) = self.low.tolist(), self.high.tolist()
        strokes = [stroke - (left, 0.0) for stroke in self.strokes] if left else self.strokes
        return SetLine(strokes, right - left, -top, bottom, self.text)


def _words(paragraph: str) -> Iterator[tuple[str, str]]:
    """The pieces between which a line may break, each with the spaces before it."""
    for spaces, run in re.findall(rf"([^\S{_NO_BREAK}]*)([\S{_NO_BREAK}]+)", paragraph):
        word, before = "", ""
        for character in characters_of(run):
            if word and _may_break(word, before, character[0]):
                yield spaces, word
                spaces, word = "", ""
            word, before = word + character, character[0]
        yield spaces, word


def _may_break(word: str, before: str, after: str) -> bool:
    """After a hyphen inside a word, and between Chinese or Japanese characters, but never at punctuation."""
    if unicodedata.category(after)[0] not in "LN" and unicodedata.category(after) != "Ps":
        return False
    if before in _BREAK_AFTER:
        return len(word) > 2 and after.isalpha()
    wide = any(unicodedata.east_asian_width(side) in "WF" for side in (before, after))
    return wide and unicodedata.category(before) not in ("Ps", "Pi")

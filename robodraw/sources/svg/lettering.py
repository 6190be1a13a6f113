"""SVG text in single-line fonts, in which a pen writes each letter once instead of outlining it.

A line is set along an axis and across it, and only then put on the page: level, downward or along a path.
"""

import itertools
import logging
import math
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from robodraw.core.drawing import Points, distances_along, points_at, resample
from robodraw.core.errors import RobodrawError
from robodraw.core.plane import as_complex, as_points
from robodraw.core.units import MM_PER_PIXEL
from robodraw.sources.svg.document import Document, tag
from robodraw.sources.svg.spans import Letter, filled, letters_of
from robodraw.sources.svg.style import Style, declared
from robodraw.sources.svg.values import Box, length, lengths, unit_of
from robodraw.sources.text.glyph import slanted
from robodraw.sources.text.paragraph import stack, wrap
from robodraw.sources.text.typesetter import Typesetter

log = logging.getLogger(__name__)

Written = list[tuple[Style, list[Points]]]

ITALIC_SLANT = 0.2  # ems to the right for each em of height
LINE_HEIGHT = 1.25  # ems, where the file gives none; Inkscape's default
CENTRE_LINE = 0.35  # ems above the baseline; text that runs downward is centred on it
_DECORATIONS = {"underline": 0.12, "line-through": -0.27, "overline": -0.9}  # ems below the baseline
_ANCHORS = {"middle": 0.5, "end": 1.0}


class _TextRun(NamedTuple):
    """Letters that are written in one go. Their strokes start at the left end of their baseline."""

    first: Letter
    strokes: list[Points]
    advance: float


def write(
    text: Element,
    style: Style,
    viewport: Box,
    typesetter: Typesetter,
    path_of: Callable[[Element], Points | None] | None = None,
    scale: float = 1.0,
) -> Written:
    """The strokes of a `<text>` in its user units, of which one is `scale` pixels of the page."""
    letters = letters_of(text, style, viewport)
    if typesetter.row is not None:
        letters = filled(letters, typesetter.row)
    setter = _Setter(typesetter, scale, style.writing_mode.startswith(("tb", "vertical")))
    column = length(declared(text).get("inline-size"), viewport.width)
    # Inkscape also gives each wrapped line a place, which holds until a row changes the words.
    if letters and column > 0 and (typesetter.row or not any("y" in letter.moves for letter in letters[1:])):
        return setter.column(text, letters, column, viewport)
    setter.fit_lengths(letters, viewport)
    return [piece for chunk in _chunks(letters) for piece in setter.chunk(chunk, path_of)]


def write_block(
    text: str,
    style: Style,
    box: Box,
    typesetter: Typesetter,
    across: float = 0.5,
    down: float = 0.5,
    scale: float = 1.0,
) -> Written:
    """Plain text wrapped in a box; `across` and `down` run from 0, at its left and top, to 1."""
    setter = _Setter(typesetter, scale)
    size = setter.size(style)
    if size <= 0:
        return []
    words = text if typesetter.row is None else typesetter.row.fill(text)
    block = stack(
        wrap(words, typesetter.writer(style.font_family), box.width / size), setter.leading(style), across
    )
    spare = np.array([box.width, box.height]) - np.multiply(block.size, size)
    corner = spare * (across, down) + (box.left, box.top)
    return [(style, [stroke * size + corner for stroke in block.strokes])] if block.strokes else []


def words_in(path: Path) -> str:
    """All the text of a file, in which to look for fields."""
    elements = Document(path).root.iter()
    holders = [element for element in elements if tag(element) in ("text", "flowRoot", "foreignObject")]
    return "\n".join("".join(holder.itertext()) for holder in holders)


class _Setter:
    """Sets the chunks of one text in turn. Its cursor is along the lines and across them."""

    def __init__(self, typesetter: Typesetter, scale: float, downward: bool = False) -> None:
        self._typesetter, self._scale, self._downward = typesetter, scale, downward
        self._cursor = np.zeros(2)
        self._line_start = 0.0
        self._pushed = 0.0  # how far the lines that cells added or emptied have moved the later ones
        self._fits: dict[Element | None, tuple[float, float]] = {}  # added letter spacing, and stretch
        self._path: Element | None = None
        self._along_path = np.zeros(2)

    def size(self, style: Style) -> float:
        wanted = self._typesetter.options.text_size
        return wanted / MM_PER_PIXEL / self._scale if wanted and self._scale > 0 else style.font_size

    def leading(self, style: Style) -> float:
        """In ems."""
        given = lengths(style.line_height, style.font_size, style.font_size)
        if not given or given[0] <= 0 or style.font_size <= 0:
            return LINE_HEIGHT
        return given[0] / style.font_size if unit_of(style.line_height) else given[0]

    def column(self, text: Element, letters: list[Letter], width: float, viewport: Box) -> Written:
        style = next((letter for letter in letters if letter.character), letters[0]).span.style
        size, anchor = self.size(style), _ANCHORS.get(style.text_anchor, 0.0)
        words = "".join(letter.character for letter in letters)
        lines = wrap(words, self._typesetter.writer(style.font_family), width / size) if size > 0 else []
        x, y = length(text.get("x"), viewport.width), length(text.get("y"), viewport.height)
        strokes = [
            (stroke + np.array([-anchor * line.width, row * self.leading(style)])) * size + (x, y)
            for row, line in enumerate(lines)
            for stroke in line.strokes
        ]
        return [(style, strokes)] if strokes else []

    def fit_lengths(self, letters: list[Letter], viewport: Box) -> None:
        for element, group in itertools.groupby(letters, lambda letter: letter.fitted):
            if element is None:
                continue
            own = [letter for letter in group if letter.character]
            wanted = length(element.get("textLength"), viewport.width, -1)
            natural = sum(run.advance for run in self._runs(own))
            if wanted >= 0 and natural > 0:
                stretches = element.get("lengthAdjust") == "spacingAndGlyphs"
                spread = (wanted - natural) / max(len(own) - 1, 1)
                self._fits[element] = (0.0, wanted / natural) if stretches else (spread, 1.0)

    def chunk(self, letters: list[Letter], path_of: Callable[[Element], Points | None] | None) -> Written:
        first, style = letters[0], letters[0].span.style
        self._start(letters)
        runs = list(self._runs(letters))
        reach = sum(run.advance + self._moves(run.first, "d")[0] for run in runs)
        anchor = _ANCHORS.get(style.text_anchor, 0.0) * reach
        if first.span.path is None:
            self._cursor[0] -= anchor
            return [(own, [self._on_page(stroke) for stroke in strokes]) for own, strokes in self._set(runs)]
        path = path_of(first.span.path) if path_of else None
        if path is None or distances_along(path)[-1] <= 0:
            log.warning("A text is left out, as the path that it lies on is missing.")
            return []
        return self._on_path(runs, path[::-1] if first.span.path.get("side") == "right" else path, anchor)

    def _start(self, letters: list[Letter]) -> None:
        """Move the cursor to where a chunk begins."""
        first, style = letters[0], letters[0].span.style
        line = self.leading(style) * self.size(style)
        along, across = ("y", "x") if self._downward else ("x", "y")
        if first.character == "\n":
            self._cursor = np.array([self._line_start, self._cursor[1] + line])
            self._pushed += line if first.from_cell else 0.0
        if along in first.moves:
            self._cursor[0] = self._line_start = first.moves[along]
        if across in first.moves:
            self._cursor[1] = self._moves(first, "")[1] + self._pushed
            emptied = any(not letter.character for letter in letters)
            if emptied and not "".join(letter.character for letter in letters).strip():
                self._pushed -= line
        self._path = self._path if first.span.path is self._path else None

    def _moves(self, letter: Letter, prefix: str) -> tuple[float, float]:
        x, y = (letter.moves.get(prefix + axis, 0.0) for axis in "xy")
        return (y, -x) if self._downward else (x, y)

    def _runs(self, letters: list[Letter]) -> Iterator[_TextRun]:
        groups: list[list[Letter]] = []
        for before, letter in zip([None, *letters], letters, strict=False):
            apart = before is None or letter.span is not before.span or letter.moves
            if apart or self._is_upright(letter) or self._is_upright(groups[-1][-1]):
                groups.append([])
            groups[-1].append(letter)
        return (self._run(group) for group in groups)

    def _is_upright(self, letter: Letter) -> bool:
        """Chinese and Japanese stay upright in a line that runs downward."""
        return self._downward and unicodedata.east_asian_width(letter.character[:1] or " ") in "WF"

    def _run(self, letters: list[Letter]) -> _TextRun:
        first, style = letters[0], letters[0].span.style
        size, words = self.size(style), "".join(letter.character for letter in letters).replace("\n", "")
        if size <= 0 or not words:
            return _TextRun(first, [], 0.0)
        spread, stretch = self._fits.get(first.fitted, (0.0, 1.0))
        letter_spacing, word_spacing = (
            sum(lengths(value, size, size)[:1]) for value in (style.letter_spacing, style.word_spacing)
        )
        writer = self._typesetter.writer(style.font_family)
        strokes, advance = writer.line(words, (letter_spacing + spread) / size, word_spacing / size)
        if style.font_style.startswith(("italic", "oblique")) and not writer.font.slant:
            strokes = [slanted(stroke, -ITALIC_SLANT) for stroke in strokes]
        if self._is_upright(first):
            middle = complex(advance / 2, -CENTRE_LINE)
            strokes = [as_points((as_complex(stroke) - middle) * -1j + middle) for stroke in strokes]
        rules = [height for name, height in _DECORATIONS.items() if name in first.span.decorations]
        strokes += [np.array([[0.0, height], [advance, height]]) for height in rules]
        turn = np.exp(1j * math.radians(first.moves.get("rotate", 0.0)))
        strokes = [as_points(as_complex(stroke * (size * stretch, size)) * turn) for stroke in strokes]
        return _TextRun(first, strokes, advance * size * stretch)

    def _set(self, runs: list[_TextRun]) -> Written:
        written = []
        for first, strokes, advance in runs:
            self._cursor += self._moves(first, "d")
            drop = first.span.drop + self._downward * CENTRE_LINE * self.size(first.span.style)
            origin = self._cursor + np.array([0.0, drop])
            if strokes:
                written.append((first.span.style, [stroke + origin for stroke in strokes]))
            self._cursor[0] += advance
        return written

    def _on_page(self, points: Points) -> Points:
        return points[:, ::-1] * (-1, 1) if self._downward else points

    def _on_path(self, runs: list[_TextRun], path: Points, anchor: float) -> Written:
        first, total = runs[0].first, float(distances_along(path)[-1])
        element, size = first.span.path, self.size(first.span.style)
        assert element is not None
        offset = length(element.get("startOffset"), total)
        along = self._along_path[0] if self._path is element else offset
        given = first.moves.get("y" if self._downward else "x")
        self._cursor = np.array([(along if given is None else offset + given) - anchor, 0.0])
        written, lost = [], False
        for style, strokes in self._set(runs):
            kept = [
                stroke for stroke in strokes if 0 <= (stroke[:, 0].min() + stroke[:, 0].max()) / 2 <= total
            ]
            lost |= len(kept) < len(strokes)
            written += [(style, [_bent(stroke, path, size) for stroke in kept])] if kept else []
        if lost and self._typesetter.row:
            raise RobodrawError(
                "The text runs off the end of its path; make the path longer or the text smaller."
            )
        if lost:
            log.warning("A text runs off the end of its path, and is cut there as a viewer cuts it.")
        self._path, self._along_path, self._cursor = element, self._cursor, path[-1].astype(np.float64)
        return written


def _chunks(letters: list[Letter]) -> Iterator[list[Letter]]:
    """The runs that `text-anchor` aligns: each starts a line or a path, or has a position of its own."""
    starts = [
        index
        for index, letter in enumerate(letters)
        if index == 0
        or letter.character == "\n"
        or letter.moves.keys() & {"x", "y"}
        or letter.span.path is not letters[index - 1].span.path
    ]
    return (letters[start:end] for start, end in itertools.pairwise([*starts, len(letters)]))


def _bent(stroke: Points, path: Points, size: float) -> Points:
    """From along a path and across it onto the page. The path's heading is taken over a letter's width."""
    along, across = resample(stroke, size / 30).T
    on_path = np.clip(along, 0, distances_along(path)[-1])
    behind, here, ahead = (as_complex(points_at(path, on_path + side * size / 3)) for side in (-1, 0, 1))
    heading = np.exp(1j * np.angle(ahead - behind))
    return as_points(here + heading * (along - on_path + 1j * across))

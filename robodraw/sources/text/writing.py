"""Write words as strokes in a writer's order: spaced or joined, and in a person's hand never twice alike."""

import functools
import itertools
import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points, pack, unpack
from robodraw.sources.text.curves import curve
from robodraw.sources.text.font import Font
from robodraw.sources.text.glyph import Glyph, slanted
from robodraw.sources.text.spacing import sides, step

BEARING = 0.45  # gaps of white at each end of a word, in a font that is spaced by its shapes

# How much a hand varies, as standard deviations. No draw goes past two of them.
SIZE_SPREAD = 0.025  # of a letter's size
SLANT_SPREAD = 0.025  # ems across for each em up: 1.4 degrees
BASELINE_SPREAD = 0.014  # ems
SPACE_SPREAD = 0.12  # of the space between words
STEADINESS = 0.75  # the share of a letter's size, slant and baseline that carries over to the next


class Writing(NamedTuple):
    """In ems, from the left end of the baseline, with y down as on a page."""

    strokes: list[Points]
    advance: float


class FontWriter:
    """Writes in one font. In a hand, what it writes depends on its seed and on what it has written."""

    def __init__(self, font: Font, seed: str = "") -> None:
        self.font = font
        self._random = random.Random(seed)
        self._turns: dict[str, list[Glyph]] = {}
        self._last: dict[str, Glyph] = {}
        self._drift = [0.0, 0.0, 0.0]  # of size, slant and baseline

    def line(self, text: str, letter_spacing: float = 0.0, word_spacing: float = 0.0) -> Writing:
        strokes: list[Points] = []
        x = 0.0
        for blank, run in itertools.groupby(self.font.spell(text), str.isspace):
            if blank:
                x += sum(self._space(space) + letter_spacing + word_spacing for space in run)
            else:
                word = self._word(list(run), letter_spacing / self.font.stretch)
                strokes += [stroke + np.array([x, 0.0]) for stroke in word.strokes]
                x += word.advance + letter_spacing
        return Writing(strokes, x)

    def _space(self, space: str) -> float:
        if space == "\N{IDEOGRAPHIC SPACE}":
            return 1.0
        return self.font.space * (1 + SPACE_SPREAD * self._noise() if self.font.handwritten else 1)

    def _word(self, characters: Sequence[str], letter_spacing: float) -> Writing:
        font, glyphs = self.font, [self._choose(characters, index) for index in range(len(characters))]
        joins = [bool(a.exit and b.entry) for a, b in itertools.pairwise(glyphs)]
        strokes: list[Points] = []
        marks: list[Points] = []
        x = 0.0 if glyphs[0].advance is not None else BEARING * font.gap - sides(glyphs[0])[0]
        for index, glyph in enumerate(glyphs):
            joined, joining = index > 0 and joins[index - 1], index < len(joins) and joins[index]
            if joined:
                distance, link = _link(glyphs[index - 1], glyph, letter_spacing)
                strokes[-1] = np.concatenate([strokes[-1], link + np.array([x, 0.0])])
                x += distance
            elif index:
                x += self._step(glyphs[index - 1], glyph, characters[index - 1 : index + 1]) + letter_spacing
            placed = self._placed([*_with_ends(glyph, joined, joining), *glyph.marks], glyph, x)
            body, marks = placed[: len(glyph.strokes)], marks + placed[len(glyph.strokes) :]
            if joined:
                body[0] = np.concatenate([strokes.pop(), body[0][1:]])
            strokes += body
            if not joining:  # the pen is up, so it goes back to dot and cross
                strokes, marks = strokes + marks, []
        last = glyphs[-1]
        x += last.advance if last.advance is not None else sides(last)[1] + BEARING * font.gap
        points, offsets = pack(strokes)
        return Writing(
            unpack(slanted(points * (font.stretch, 1), font.slant) * (1, -1), offsets), x * font.stretch
        )

    def _step(self, before: Glyph, after: Glyph, pair: Sequence[str]) -> float:
        if before.advance is None:
            return step(before, after, self.font.gap)
        return before.advance + (self.font.kerning(*pair) if self.font.kerning else 0.0)

    def _choose(self, word: Sequence[str], index: int) -> Glyph:
        character = word[index]
        if self.font.block_capitals and character.isupper():
            beside = [*word[max(index - 1, 0) : index], *word[index + 1 : index + 2]]
            if any(other.isupper() or other.isdigit() for other in beside):
                return self.font.block_capitals.samples(character)[0]
        return self._next_sample(character)

    def _next_sample(self, character: str) -> Glyph:
        """Each sample has its turn before any comes again, and none comes twice running."""
        samples = self.font.samples(character)
        if len(samples) == 1:
            return samples[0]
        if not self._turns.get(character):
            turns = self._turns[character] = self._random.sample(samples, len(samples))
            if turns[-1] is self._last.get(character):
                turns.reverse()
        self._last[character] = self._turns[character].pop()
        return self._last[character]

    def _placed(self, strokes: list[Points], glyph: Glyph, x: float) -> list[Points]:
        if not self.font.handwritten:
            return [stroke + np.array([x, 0.0]) for stroke in strokes]
        fresh = math.sqrt(1 - STEADINESS**2)
        self._drift = [STEADINESS * drift + fresh * self._noise() for drift in self._drift]
        size, slant, rise = np.clip(self._drift, -2, 2) * (SIZE_SPREAD, SLANT_SPREAD, BASELINE_SPREAD)
        foot = np.array([glyph.bounds[:, 0].mean(), 0.0])
        return [slanted((stroke - foot) * (1 + size), slant) + foot + (x, rise) for stroke in strokes]

    def _noise(self) -> float:
        return min(max(self._random.gauss(), -2), 2)


def _with_ends(glyph: Glyph, joined: bool, joining: bool) -> list[Points]:
    strokes = list(glyph.strokes)
    if glyph.entry and not joined:
        strokes[0] = np.concatenate([glyph.entry.opening, strokes[0]])
    if glyph.exit and not joining:
        strokes[-1] = np.concatenate([strokes[-1], glyph.exit.closing])
    return strokes


@functools.lru_cache(maxsize=1 << 14)
def _link(before: Glyph, after: Glyph, letter_spacing: float) -> tuple[float, Points]:
    """How far apart two joined letters stand, and the line from the first to the second."""
    assert before.exit and after.entry
    lead = after.entry.high if before.exit.high else after.entry.low
    start = complex(*after.strokes[0][0])
    distance = before.exit.node.point.real + before.exit.room + lead.gap + letter_spacing - start.real
    return distance, curve([before.exit.node, *(node.moved(start + distance) for node in lead.nodes)])[1:]

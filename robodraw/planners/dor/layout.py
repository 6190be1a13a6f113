"""Divide a picture into the parts that the networks order: writing into glyphs, sketches into regions."""

from typing import Literal, NamedTuple

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.ink import Mask
from robodraw.core.options import Script
from robodraw.planners.dor import writing
from robodraw.planners.parts.line_art import FINE, is_line_art
from robodraw.planners.parts.objects import WHOLE, Region, find_regions, halved
from robodraw.planners.parts.page import InkLayout, weighted_median

Kind = Literal["writing", "drawing"]


class Passage(NamedTuple):
    """A line of glyphs in reading order, or a drawing."""

    regions: list[Region]
    kind: Kind
    script: Script


def lay_out(page: InkLayout, script: Script) -> list[Passage]:
    everything = np.arange(len(page.ink))
    if script != "sketch" and (passages := _read(page, everything, script)):
        return passages
    if len(everything) > WHOLE:
        return [_scene(page, everything)]
    is_figure = script == "sketch" or (script == "auto" and is_line_art(page))
    return [Passage([Region(everything, everything)], "drawing" if is_figure else "writing", script)]


def _read(page: InkLayout, everything: Indices, script: Script) -> list[Passage]:
    """Lines of writing from the top down, with any figures among them; nothing if this is not writing."""
    pieces = page.pieces(everything)
    height = page.letter_height(pieces)
    if len(pieces) >= 6:
        page = writing.levelled(page, height)
    # A border or a figure beside the text would run all the lines together.
    tall = np.array([page.extent(piece)[1] > 5 * height for piece in pieces])[page.lines.pieces]
    if script == "auto" and _is_mostly_one_shape(page, [piece for piece in pieces if not tall[piece[0]]]):
        return []
    rows = writing.find_rows(page, everything[~tall], height)
    inks = page.inks(rows)
    written = np.array([_is_writing(page, row) for row in rows])
    if not written.any() or (
        (script == "auto" or len(everything) <= WHOLE) and _is_one_figure(page, rows, written)
    ):
        return []
    heights = np.array([page.extent(row)[1] for row in rows])
    if script == "auto":
        scores = np.array([writing.chineseness(page, row) for row in rows])
        script = "cjk" if weighted_median(scores, inks * written) > 1 else "latin"
    usual = weighted_median(heights, inks * written)
    written |= (heights < 1.7 * usual) & [len(row) <= WHOLE for row in rows]  # a paragraph's last word
    find = writing.find_characters if script == "cjk" else writing.find_letters
    passages = [
        _line(page, find(page, row), script) if text else _scene(page, row)
        for row, text in zip(rows, written, strict=True)
    ]
    if tall.any():
        passages.append(_scene(page, everything[tall]))
    return passages if len({id(r.of_object) for passage in passages for r in passage.regions}) > 1 else []


def _is_mostly_one_shape(page: InkLayout, pieces: list[Indices]) -> bool:
    """Whether most of the ink is in one piece that is too tall, for its pen, to be a glyph or a word."""
    inks = page.inks(pieces)
    height = page.extent(pieces[inks.argmax()])[1]
    return bool(inks.max() > inks.sum() / 2 and height > FINE * page.lines.graph.line_width)


def _is_writing(page: InkLayout, row: Indices) -> bool:
    """Several glyphs wide and no more intricate than they are; and if dense, in separate characters."""
    width, height = page.extent(row)
    if width < 1.7 * height or len(row) > 70 * width / height:
        return False
    wide = [piece for piece in page.pieces(row) if page.extent(piece)[0] > 1.6 * height]
    return writing.crossings(page, row) < 3 or page.inks(wide).sum() < 0.4 * page.ink[row].sum()


def _is_one_figure(page: InkLayout, rows: list[Indices], written: Mask) -> bool:
    """A glyph or a sketch may fall into rows too, but few and short ones, or mere bars and dots."""
    inks, total = page.inks(rows), page.ink.sum()
    widths, heights = np.array([page.extent(row) for row in rows]).T
    if inks[written].sum() < 0.5 * total:
        return True
    if len(page.ink) > WHOLE:
        return False
    if len(rows) == 1:
        return bool(len(page.ink) <= 12 and (widths[0] < 3 * heights[0] or inks[0] < 0.9 * total))
    full = written & (inks > 1.5 * widths) & (heights > 0.4 * heights.max())
    if np.ptp(page.points, axis=(0, 1)).max() > FINE * page.lines.graph.line_width:
        return bool(inks[full].sum() < 0.6 * total)
    return bool(
        inks[full].sum() < 0.85 * total
        or (widths / heights)[full].sum() < 9
        or heights[full].min() < 0.6 * heights.max()
    )


def _line(page: InkLayout, glyphs: list[Indices], script: Script) -> Passage:
    regions = [Region(part, glyph) for glyph in glyphs for part in halved(page, glyph, WHOLE)]
    return Passage(regions, "writing", script)


def _scene(page: InkLayout, members: Indices) -> Passage:
    return Passage(find_regions(page, members), "drawing", "sketch")

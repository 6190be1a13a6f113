"""Divide a picture into the parts that the networks order: writing into glyphs, sketches into regions."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.ink import Mask
from robodraw.core.options import Script
from robodraw.planners.dor import writing
from robodraw.planners.dor.components import Lines
from robodraw.planners.dor.page import Page, grouped, weighted_median

WHOLE, REGION = 100, 48  # the most components in a picture that is taken whole, and in a region of one
FINE = 80  # line widths across, from which a picture is more than a glyph as people write one
MAP_SIDE, MAP_PEN = 200, 4  # lines that merge on such a map belong to one object

Kind = Literal["writing", "figure", "scene"]  # a figure is a drawing that is taken whole


class Passage(NamedTuple):
    """Parts, grouped into objects. Writing keeps their order; a scene's may be drawn in any."""

    objects: list[list[Indices]]
    kind: Kind
    script: Script


def lay_out(lines: Lines, script: Script) -> list[Passage]:
    page, everything = Page.of(lines), np.arange(len(lines.chains))
    if script != "sketch" and (passages := _read(page, everything, script)):
        return passages
    if len(everything) > WHOLE:
        return [_scene(page, everything)]
    side = page.extent(everything).max()
    intricate = side > FINE * lines.graph.line_width and page.ink.sum() > 4 * side
    is_figure = script == "sketch" or (script == "auto" and intricate)
    return [Passage([[everything]], "figure" if is_figure else "writing", script)]


def _read(page: Page, everything: Indices, script: Script) -> list[Passage]:
    """Lines of writing from the top down, with any figures among them; nothing if this is not writing."""
    pieces = page.pieces(everything)
    height = page.letter_height(pieces)
    if len(pieces) >= 6:
        page = writing.levelled(page, height)
    # A border or a figure beside the text would run all the lines together.
    tall = np.array([page.extent(piece)[1] > 5 * height for piece in pieces])[page.lines.pieces]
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
        Passage([_regions(page, glyph, WHOLE) for glyph in find(page, row)], "writing", script)
        if text
        else _scene(page, row)
        for row, text in zip(rows, written, strict=True)
    ]
    if tall.any():
        passages.append(_scene(page, everything[tall]))
    return passages if sum(len(passage.objects) for passage in passages) > 1 else []


def _is_writing(page: Page, row: Indices) -> bool:
    """Several glyphs wide and no more intricate than they are; and if dense, in separate characters."""
    width, height = page.extent(row)
    if width < 1.7 * height or len(row) > 70 * width / height:
        return False
    wide = [piece for piece in page.pieces(row) if page.extent(piece)[0] > 1.6 * height]
    return writing.crossings(page, row) < 3 or page.inks(wide).sum() < 0.4 * page.ink[row].sum()


def _is_one_figure(page: Page, rows: list[Indices], written: Mask) -> bool:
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


def _scene(page: Page, members: Indices) -> Passage:
    """An object is what lies close together, with all that it encloses."""
    curves = [page.lines.graph.components[member] for member in members]
    points = np.concatenate(curves)
    low, scale = points.min(axis=0), (MAP_SIDE - 1) / max(np.ptp(points, axis=0).max(), 1)
    mapped = [((curve[[*range(0, len(curve), 8), -1]] - low) * scale).astype(np.int32) for curve in curves]
    canvas = np.zeros((MAP_SIDE, MAP_SIDE), np.uint8)
    cv2.polylines(canvas, mapped, False, (1,), MAP_PEN)
    cv2.fillPoly(canvas, cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], (1,))
    columns, rows = np.array([curve[0] for curve in mapped]).T
    labels = np.asarray(cv2.connectedComponents(canvas)[1], np.int64)[rows, columns]
    return Passage([_regions(page, group, REGION) for group in grouped(members, labels)], "scene", "sketch")


def _regions(page: Page, members: Indices, most: int) -> list[Indices]:
    """Halve a sketch until its regions are small enough, keeping shapes whole, or failing that, lines."""
    if len(members) <= most:
        return [members]
    for labels in (page.lines.pieces[members], page.lines.chains[members], members):
        units, sizes = np.unique(labels, return_inverse=True, return_counts=True)[1:]
        if sizes.max() <= max(0.6 * len(members), REGION):
            break
    middles = page.points[members, 2]
    centres = np.stack([np.bincount(units, middles[:, axis]) / sizes for axis in (0, 1)], axis=1)
    order = np.argsort(centres[:, centres[units].std(axis=0).argmax()], kind="stable")
    count = 1 + np.abs(sizes[order].cumsum()[:-1] - len(members) / 2).argmin()
    nearer = np.isin(units, order[:count])
    return _regions(page, members[nearer], most) + _regions(page, members[~nearer], most)

"""How a drawing differs from writing: a stroke follows one contour, and outlines come before their details.

The networks of both planners learned from glyphs and quick sketches, where the pen runs on through any
junction. In line art these rules say which moves are open, and the networks choose among them.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from robodraw.core.drawing import Indices, Points, stroke_lengths
from robodraw.planners.parts.components import Part
from robodraw.planners.parts.features import Features, pick
from robodraw.planners.parts.objects import Region, Strokes, find_objects, on_outline
from robodraw.planners.parts.page import InkLayout, grouped

FINE = 80  # line widths across, from which a picture is more than a glyph or a quick sketch
LEAST_INK = 4  # times the longer side: as much as a square has
MANY_AREAS = 10  # enclosed by its lines, which sets bold line art apart from a dense character
OPENING, OUTLINE, DETAIL, OTHER_OBJECT = range(4)  # a component's rank; the lowest is drawn first
LARGE = 0.5  # of the widest span among an outline's contours; a smaller one does not open a drawing
FOCUS_CELLS = 32  # across an object
FOCUS_BLUR = 3.0  # in those cells: about the size of a face in a figure


def is_line_art(page: InkLayout, sketch_ink: float = 0) -> bool:
    """Whether a drawing has more to it than those that the networks learned from.

    Fine lines must also add up to `sketch_ink` line widths.
    """
    graph, ink, side = page.lines.graph, page.ink.sum(), page.extent(np.arange(len(page.ink))).max()
    fine = side > FINE * graph.line_width and ink > max(LEAST_INK * side, sketch_ink * graph.line_width)
    closed_areas = len(graph.components) - np.count_nonzero(graph.degrees) + page.lines.pieces.max() + 1
    bold = ink > LEAST_INK * FINE * graph.line_width and closed_areas >= MANY_AREAS
    return bool(fine or bold)


def rules_for(page: InkLayout, region: Region, part: Part) -> Indices:
    """(N, 2): the contour and the rank of each of a part's components, for `ContourRules`."""
    return np.stack([page.lines.contours, _ranks(page, region)], axis=1)[part.sources]


def _ranks(page: InkLayout, region: Region) -> Indices:
    """For each component of the page: the main object's opening contour, its outline, its details, the rest.

    The opening contour is a large one, near and above the densest ink: in a figure, the top of the head.
    """
    ranks = np.full(len(page.ink), OTHER_OBJECT)
    if region.layer in ("frame", "details") or np.ptp(page.lines.contours[region.members]) == 0:
        return ranks
    main = find_objects(page, region.members)[0] if region.layer == "whole" else region.members
    outline = on_outline(page, main) | (region.layer == "outline")
    ranks[main] = np.where(outline, OUTLINE, DETAIL)
    contours = grouped(main[outline], page.lines.contours[main[outline]])
    spans = np.array([np.hypot(*page.extent(contour)) for contour in contours])
    focus = _focus(page, region.of_object)
    offsets = [page.points[contour].reshape(-1, 2) - focus for contour in contours]
    distances = np.array([(np.hypot(*offset.T) + offset[:, 1]).mean() for offset in offsets])  # and how low
    ranks[contours[np.where(spans >= LARGE * spans.max(), distances, np.inf).argmin()]] = OPENING
    return ranks


def _focus(page: InkLayout, members: Indices) -> Points:
    """Where an object's ink is densest."""
    places, weights = page.points[members].reshape(-1, 2), np.repeat(page.ink[members], page.points.shape[1])
    low, cell = places.min(axis=0), page.extent(members).max() / FOCUS_CELLS
    columns, rows = ((places - low) / cell).astype(np.int64).T
    density = np.zeros((FOCUS_CELLS + 1,) * 2)
    np.add.at(density, (columns, rows), weights)
    blurred = cv2.GaussianBlur(density, (0, 0), FOCUS_BLUR, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(low + cell * (np.array(np.unravel_index(blurred.argmax(), blurred.shape)) + 0.5))


class ContourRules:
    """Which moves may come next. Shapes are as in `features`, and T counts the orders being tried."""

    def __init__(self, features: Features, rules: Tensor) -> None:
        """`rules` is (B, N, 2), from `rules_for`."""
        contours, ranks = rules.repeat_interleave(2, 1).unbind(2)
        self.ranks = ranks[:, None]
        same = contours[:, :, None] == contours[:, None]  # (B, 2N, 2N)
        self.onward = features.joined & torch.nn.functional.pad(same, (0, 0, 0, 1))  # (B, 2N + 1, 2N)
        self.same = same.float()
        # Moves of one contour that leave the same point: each follows the reverse of the other.
        self.siblings = self.onward[:, :-1].unflatten(1, (-1, 2)).flip(2).flatten(1, 2).float()

    def open_moves(self, undrawn: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """The moves that may follow `last`, and those before which the pen lifts: both (B, T, 2N)."""
        free = undrawn.repeat_interleave(2, 2)
        onward = pick(self.onward, last) & (free > 0)
        is_end = (free @ self.siblings) % 2 * free
        entries = (is_end > 0) | (is_end @ self.same == 0)  # a closed contour may begin anywhere
        due = self.ranks == self.ranks.where(free > 0, OTHER_OBJECT).amin(2, keepdim=True)
        return onward.where(onward.any(2, keepdim=True), entries & due & (free > 0)), ~onward


def take_in_spurs(strokes: Strokes, longest: float) -> Strokes:
    """Draw each branch up to `longest`, there and back, as the pen passes it: it is a barb, not a contour."""
    lengths = stroke_lengths(strokes)
    ascending = np.argsort(lengths, kind="stable").tolist()
    longest_through = {place: index for index in ascending for place in (strokes[index] @ [1, 1j]).tolist()}
    grown = dict(enumerate(strokes))
    for index in ascending:
        if lengths[index] > longest:
            break
        for way in (1, -1):
            plain = strokes[index][::way]
            host = longest_through[complex(*plain[0])]
            if host != index:
                at = int((grown[host] == plain[0]).all(axis=1).argmax())
                back = plain[:0] if np.array_equal(plain[0], plain[-1]) else plain[:0:-1]
                detour = [grown.pop(index)[::way][:-1], back]
                grown[host] = np.concatenate([grown[host][:at], *detour, grown[host][at:]])
                break
    return list(grown.values())

"""How a drawing differs from writing: a stroke follows one contour, and outlines come before their details.

The networks learned from glyphs and quick sketches, where the pen runs on through any junction. In line art
these rules say which moves are open, and the networks choose among them.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from robodraw.core.drawing import Indices, Points, stroke_lengths
from robodraw.planners.parts.features import Features, pick
from robodraw.planners.parts.objects import Region, Strokes, find_objects, on_outline
from robodraw.planners.parts.page import InkLayout, grouped

OPENING, OUTLINE, DETAIL, OTHER_OBJECT = range(4)  # a component's rank; the lowest is drawn first
LARGE = 0.5  # of the widest span among an outline's contours; a smaller one does not open a drawing
FOCUS_CELLS, FOCUS_BLUR = (
    32,
    3.0,
)  # across an object, and in those cells: about the size of a face in a figure


def ranks_of(page: InkLayout, region: Region) -> Indices:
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


class Contours:
    """Which moves a beam may make next. Shapes are as in `parts.features`, and T counts the beams."""

    def __init__(self, features: Features, contours: Tensor, ranks: Tensor) -> None:
        """`contours` and `ranks` are (B, N)."""
        contours, self.ranks = contours.repeat_interleave(2, 1), ranks.repeat_interleave(2, 1)[:, None]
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

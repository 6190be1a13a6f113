"""One sheet over several turns: which ink is new, and what remains of our last answer."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import cKDTree

from robodraw.core.drawing import Drawing, Points, Span, remaining
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink, Mask
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.planners.continuation.attaching import Surroundings, attach
from robodraw.planners.continuation.claims import REACH, claim, unclaimed
from robodraw.planners.continuation.cover import spans_outside, within
from robodraw.planners.continuation.outlines import without_areas
from robodraw.planners.continuation.samples import Samples, directed
from robodraw.planners.continuation.sketch import Sketch, clusters, lines_through_junctions, shape_of
from robodraw.vision import filters

MOST_LINES = 1000
CROSSING = 5.0  # where two lines cross, they are near for less than this many times that nearness
# In line widths:
SAME_INK = 1.5  # ink this near to an earlier line is that line, seen again
SPECK = 5.0  # a smaller mark on its own is dirt
# Shares of the sheet's longer side:
MISREAD = 0.006  # how far from its true place a camera may show a line
WIDEST_LINE = 0.06  # a wider mark is a filled area, and is read by its edge
ONE_MARK = 0.02  # lines this near to each other belong together
ON_PLAN = 0.025  # a line this near to one that we have still to draw is their go at it
SMALLEST_IDEA = 0.04  # once a drawing is under way, a smaller mark is a detail of it
EDGE = 0.015  # kept clear where no room is given
LARGEST_INSIDE = 0.5  # of the sheet; a larger closed line is a frame, and not the outline of a thing


@dataclass(frozen=True)
class SeenLines:
    """What one view of the sheet shows."""

    seen: Ink
    paper: Surroundings
    additions: list[Points]  # new lines that belong to what was there
    ideas: list[list[Points]]  # the other new lines, in groups that touch


class SheetMemory:
    """Nothing changes until `drew`, so a view may be answered as often as is needed."""

    def __init__(self, pen_width: float, room: Mask | None) -> None:
        self._pen_width, self._room = pen_width, room
        self._old: list[Points] = []
        self._rest = Drawing([], unit="px")
        self._last: SeenLines | None = None
        self._offered: tuple[Ink, Drawing] | None = None

    @property
    def is_begun(self) -> bool:
        return bool(self._old)

    def look(self, seen: Ink) -> SeenLines:
        if self._last is None or self._last.seen is not seen:
            self._last = self._read(seen)
        return self._last

    def _read(self, seen: Ink) -> SeenLines:
        side = max(seen.size)
        lines, new, width = self._lines(seen)
        if len(new) > MOST_LINES:
            raise RobodrawError(
                f"The sheet shows {len(new)} new lines, which is too many to be the start of a drawing; use"
                " plain paper and even light."
            )
        groups = [[new[i] for i in group] for group in clusters(list(map(shape_of, new)), ONE_MARK * side)]
        additions, ideas = [], []
        for group, belongs in zip(groups, self._belong(groups, seen), strict=True):
            if belongs:
                additions += group
            else:
                ideas.append(group)
        if all(Sketch(group).size < min(SPECK * width, SMALLEST_IDEA * side) for group in ideas):
            ideas = []
        return SeenLines(seen, Surroundings(lines, self._room_box(seen), width), additions, ideas)

    def hides(self, look: SeenLines) -> bool:
        """Whether part of our room is out of sight where there may be new ink, or where ours may go."""
        if look.seen.known is None:
            return False
        hidden = ~look.seen.known if self._room is None else ~look.seen.known & self._room
        lines = [line for group in look.ideas for line in group]
        if lines:
            thing = Sketch(lines + self._rest.strokes)
            (left, top), (right, bottom) = np.maximum(
                np.add(thing.bounds, [[-thing.size], [thing.size]]), 0
            ).astype(int)
            hidden = hidden[top:bottom, left:right]
        return bool(hidden.sum() > (SMALLEST_IDEA * max(look.seen.size)) ** 2)

    def carried_on(self, look: SeenLines) -> Drawing:
        """What remains of the last answer, without what the person has drawn of it since or is in its way."""
        rest = replace(self._rest, size=look.seen.size)
        new = look.additions + [line for group in look.ideas for line in group]
        if not rest.strokes or not new:
            return rest
        size = min(Sketch(self._old + rest.strokes).size, max(look.seen.size) / 2)
        shapes = shapely.STRtree([shape_of(stroke) for stroke in rest.strokes])
        near = np.unique(shapes.query(list(map(shape_of, new)), "dwithin", 2 * REACH * size)[1])
        if not len(near):
            return rest
        sketch, start = Sketch([rest.strokes[index] for index in near]), Sketch(new)
        claims = claim(sketch, Sketch(look.additions), size) if look.additions else unclaimed(sketch, size)
        pieces = attach(sketch, claims, start, replace(look.paper, lines=new), size).pieces
        kept = [(index, rest.strokes[index]) for index in np.setdiff1d(np.arange(len(rest.strokes)), near)]
        kept = sorted(kept + [(near[piece.part], piece.points) for piece in pieces], key=lambda pair: pair[0])
        return replace(rest, strokes=[line for _, line in kept], pens=[rest.pens[index] for index, _ in kept])

    def in_room(self, seen: Ink, answer: Drawing) -> Drawing:
        """Without what is out of our room or out of sight."""
        allowed = np.ones(seen.darkness.shape, bool) if self._room is None else self._room
        return remaining(
            answer, spans_outside(answer, allowed if seen.known is None else allowed & seen.known)
        )

    def offer(self, seen: Ink, answer: Drawing) -> None:
        """Keep a view and our answer to it, for `drew`."""
        self._offered = seen, answer

    def drew(self, part: Drawing) -> None:
        if self._offered:
            seen, self._rest = self._offered
            self._old, self._offered = self._old + self._lines(seen)[1], None
        self._old, self._last = self._old + part.strokes, None
        # A whole stroke is known by its points, since hatching lies too close to be told apart by place.
        drawn = {stroke.tobytes() for stroke in part.strokes}
        whole = [
            Span(i, 0, np.inf) for i, stroke in enumerate(self._rest.strokes) if stroke.tobytes() in drawn
        ]
        self._rest = remaining(self._rest, whole)
        if len(whole) < len(drawn) and self._rest.strokes:
            samples = Samples.of(self._rest.strokes, 1.0)
            done = samples.without_short(_gaps(samples.points, part.strokes) < 0.75, CROSSING)
            self._rest = remaining(self._rest, samples.spans(done))

    def _lines(self, seen: Ink) -> tuple[list[Points], list[Points], float]:
        """All the lines on the sheet, those that are new, and their width."""
        ink, edges = without_areas(seen, WIDEST_LINE * max(seen.size))
        graph = extract(ink)
        lines, width = edges + lines_through_junctions(graph), max(graph.line_width, self._pen_width)
        if not self._old or not lines:
            return lines, lines, width
        samples, same = Samples.of(lines, 1.0), max(SAME_INK * width, MISREAD * max(seen.size))
        old = samples.without_short(_gaps(samples.points, self._old) < same, CROSSING * same)
        return lines, remaining(Drawing(lines, unit="px"), samples.spans(old)).strokes, width

    def _inside(self, size: tuple[int, int]) -> Mask:
        """Where the drawing, drawn or planned, is near or all around."""
        outline = render(self._old + self._rest.strokes, size, 2 * ONE_MARK * max(size)).mask
        blanks = filters.Blobs.of(np.pad(~outline, 1, constant_values=True))
        outside = (blanks.areas > LARGEST_INSIDE * outline.size) | (np.arange(len(blanks.areas)) == 1)
        return ~blanks.mask(outside)[1:-1, 1:-1]

    def _belong(self, groups: list[list[Points]], seen: Ink) -> list[bool]:
        """Whether each group is part of the drawing: a detail, inside it, or a line that we had planned."""
        if not self._old or not groups:
            return [False] * len(groups)
        side, inside = max(seen.size), self._inside(seen.size)
        old, old_size = cKDTree(Samples.of(self._old, 2.0).points), Sketch(self._old).size
        planned = Samples.of(self._rest.strokes, 2.0)
        plan = cKDTree(directed(planned.points, planned.tangents, ON_PLAN * side))
        verdicts = []
        for group in groups:
            marks = Samples.of(group, 2.0)
            on_plan = plan.query(directed(marks.points, marks.tangents, ON_PLAN * side))[0] < ON_PLAN * side
            covered = within(marks.points, inside)
            attached = old.query(marks.points)[0].min() < ONE_MARK * side / 2
            size = Sketch(group).size
            is_trimming = attached and size < old_size / 3
            verdicts.append(size < SMALLEST_IDEA * side or is_trimming or (on_plan | covered).mean() > 0.5)
        return verdicts

    def _room_box(self, seen: Ink) -> Points:
        if self._room is None or not self._room.any():
            edge = max(EDGE * max(seen.size), self._pen_width) + 1
            return np.array([[edge, edge], np.subtract(seen.size, 1 + edge)])
        columns, rows = (np.flatnonzero(self._room.any(axis=axis)) for axis in (0, 1))
        return np.array([[columns[0] + 2.0, rows[0] + 2.0], [columns[-1] - 2.0, rows[-1] - 2.0]])


def _gaps(points: Points, lines: list[Points]) -> Points:
    return np.asarray(cKDTree(Samples.of(lines, 1.0).points).query(points)[0])

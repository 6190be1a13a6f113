"""Order, direct and join strokes for the least time on the machine."""

import logging
from dataclasses import replace

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Indices, Points, pack, unpack
from robodraw.core.plane import Flags, as_complex, count_up, kept_offsets, tips_of
from robodraw.planners.routing.ends import Ends
from robodraw.planners.routing.greedy import greedy_tour
from robodraw.planners.routing.links import (
    NEAR_PLACES,
    Links,
    find_links,
    inked_links,
    link_seconds,
    neighbours,
)
from robodraw.planners.routing.loops import closed_strokes, with_best_seams
from robodraw.planners.routing.nearest import nearest_order
from robodraw.planners.routing.search import improve

log = logging.getLogger(__name__)

RETRACE_SHARE = 0.148  # of the ink that is drawn once
KICKS_PER_LINE, MOST_KICKS = 8, 2000
KICK_WORK = 1_500_000  # kicks times lines; an exchange rewrites a share of the whole tour
MOST_SEARCHED = 200_000  # lines; the search takes 15 s for this many, and minutes for a million
LOOP_ROUNDS = 2
# Many orders take almost the same time, and a toll on distance picks the one that travels least. It must be
# small where a lift is weighed against retracing.
TRAVEL_TOLL, RETRACING_TOLL = 4.0, 0.1


def route(drawing: Drawing, context: Context, *, authored: bool = False) -> Drawing:
    """The same ink, all of one pen, in an order that is no slower than the given one.

    An artist's own (`authored`) lines are not retraced unless the options ask for it.
    """
    if not drawing.strokes:
        return drawing
    options = context.options
    points, offsets = _without_repeats(*pack(drawing.strokes))
    if options.keep_order or (len(offsets) > MOST_SEARCHED and options.effort < 2):
        points, offsets = _in_turn(points, offsets, 2 * np.arange(len(offsets) - 1), context)
        if not options.keep_order:
            log.info("So many lines are taken nearest first; --effort 2 searches longer for a quicker plot.")
            ends = as_complex(points[tips_of(offsets)])
            entries = nearest_order(ends, complex(*context.start), options.keep_direction)
            points, offsets = _in_turn(points, offsets, entries, context)
    else:
        retrace = not authored if options.retrace is None else options.retrace
        points, offsets = _reorder(points, offsets, context, retrace and not options.keep_direction, effort=1)
        points, offsets = _settle_loops(points, offsets, context)
    strokes = unpack(points, offsets)
    return replace(drawing, strokes=strokes, pens=drawing.pens[:1] * len(strokes))


def _in_turn(points: Points, offsets: Indices, entries: Indices, context: Context) -> tuple[Points, Indices]:
    """The lines in the order of these ends, joined where one touches the next."""
    touching = Ends.of(points, offsets, context).touch(entries[:-1] ^ 1, entries[1:])
    return _assemble(points, offsets, entries, np.append(True, ~touching))


def _reorder(
    points: Points, offsets: Indices, context: Context, retrace: bool, effort: float
) -> tuple[Points, Indices]:
    """Solve the postman's problem as a tour of lines, in which a link between two lines may be inked."""
    timed = Ends.of(points, offsets, context)
    ends = replace(timed, toll=(RETRACING_TOLL if retrace else TRAVEL_TOLL) / context.costs.travel_speed)
    near = ends.near_pairs(np.arange(len(ends.points)), NEAR_PLACES)
    inked = inked_links(ends, near, retrace)
    choices = neighbours(ends, near, inked)
    given = np.roll(np.arange(len(ends.points)), 2)
    tour = min(
        given, greedy_tour(ends, choices), key=lambda tour: link_seconds(ends, inked, *_links(tour)).sum()
    )
    kicks = int(effort * min(KICKS_PER_LINE * len(offsets), MOST_KICKS, KICK_WORK / len(offsets)))
    tour = improve(tour, ends, choices, kicks, context.options.seed)
    # The ends of the long lifts are seldom near neighbours, yet they are the best partners for each other.
    far = ends.near_pairs(_ends_of_dearest_lifts(ends, inked, tour), NEAR_PLACES)
    inked = _within_retrace_budget(ends, inked, tour)
    tour = improve(tour, ends, neighbours(ends, _united(near, far), inked), kicks, context.options.seed)
    inked = _within_retrace_budget(ends, inked, tour)
    tour = min(given, tour, key=lambda tour: link_seconds(timed, inked, *_links(tour)).sum())

    before, entries = (side[:-1] for side in _links(tour))
    rows = find_links(inked, before, entries)
    steps = np.full(
        (len(rows), inked.via.shape[1] + 1), -1
    )  # the lines retraced to reach a line, then itself
    via, backwards = inked.via[rows[rows >= 0]], (inked.a[rows[rows >= 0]] != before[rows >= 0])[:, None]
    steps[rows >= 0, :-1], steps[:, -1] = np.where(backwards, via[:, ::-1] ^ 1, via), entries
    lifted = np.broadcast_to(rows[:, None] < 0, steps.shape)
    return _assemble(points, offsets, steps[steps >= 0], lifted[steps >= 0])


def _links(tour: Indices) -> tuple[Indices, Indices]:
    return tour[1::2], np.roll(tour, -2)[::2]


def _united(*pairs: tuple[Indices, Indices]) -> tuple[Indices, Indices]:
    keys = np.sort(np.concatenate([a << 32 | b for a, b in pairs]))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys >> 32, keys & 0xFFFFFFFF


def _ends_of_dearest_lifts(ends: Ends, inked: Links, tour: Indices) -> Indices:
    a, b = _links(tour)
    lifts = np.flatnonzero(find_links(inked, a, b) < 0)
    dearest = lifts[np.argsort(-ends.lifting(a[lifts], b[lifts]), kind="stable")[: len(a) // 10 + 20]]
    return np.append(a[dearest], b[dearest])


def _within_retrace_budget(ends: Ends, inked: Links, tour: Indices) -> Links:
    """If the tour retraces too much, allow only those of its retraces that save the most for their length."""
    rows = find_links(inked, *_links(tour))
    rows = rows[rows >= 0]
    rows = rows[inked.retraced[rows] > 0]
    budget = RETRACE_SHARE * ends.lengths.sum()
    if inked.retraced[rows].sum() <= budget:
        return inked
    savings = ends.lifting(inked.a[rows], inked.b[rows]) - inked.seconds[rows]
    rows = rows[np.argsort(inked.retraced[rows] / savings, kind="stable")]
    affordable = rows[np.cumsum(inked.retraced[rows]) <= budget]
    return inked.only(np.union1d(np.flatnonzero(inked.retraced == 0), affordable))


def _settle_loops(points: Points, offsets: Indices, context: Context) -> tuple[Points, Indices]:
    """Where a loop is entered bears on the best order, and the order on where to enter: take turns."""
    for rounds_left in range(LOOP_ROUNDS, -1, -1):
        ends = Ends.of(points, offsets, context)
        if not len(closed_strokes(ends)):
            break
        points = with_best_seams(points, offsets, ends)
        if rounds_left:
            points, offsets = _reorder(points, offsets, context, retrace=False, effort=0.2)
    return points, offsets


def _assemble(points: Points, offsets: Indices, entries: Indices, lifted: Flags) -> tuple[Points, Indices]:
    """Strokes from lines, each entered by the given end, after a lift or straight from the line before."""
    line, backwards = entries // 2, entries % 2
    counts = np.diff(offsets)[line]
    firsts = np.repeat(offsets[line] + backwards * (counts - 1), counts)
    path = points[firsts + np.repeat(1 - 2 * backwards, counts) * count_up(counts)]
    return _without_repeats(path, np.append((np.cumsum(counts) - counts)[lifted], len(path)))


def _without_repeats(points: Points, offsets: Indices) -> tuple[Points, Indices]:
    kept = np.append(True, (points[1:, 0] != points[:-1, 0]) | (points[1:, 1] != points[:-1, 1]))
    kept[offsets[:-1]] = True
    return points[kept], kept_offsets(offsets, kept)

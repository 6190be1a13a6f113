"""Enter each closed stroke at the best point for the strokes before and after it."""

import numpy as np

from robodraw.core.drawing import Indices, Points
from robodraw.core.jit import jit
from robodraw.core.plane import Complex, as_complex, count_up, unit
from robodraw.planners.routing.ends import Ends, Lift, Seconds, lift_seconds, turn_seconds


def closed_strokes(ends: Ends) -> Indices:
    gaps = np.abs(ends.points[: ends.finish : 2] - ends.points[1 : ends.finish : 2])
    return np.flatnonzero((gaps <= 1e-3 * ends.max_gap) & (ends.lengths > ends.max_gap))


def with_best_seams(points: Points, offsets: Indices, ends: Ends) -> Points:
    """The points of the same strokes, in the same order and direction, with the closed ones rotated."""
    loops = closed_strokes(ends)
    counts = np.diff(offsets)[loops] - 1  # the last point repeats the first
    first, size, place = np.repeat(offsets[loops], counts), np.repeat(counts, counts), count_up(counts)
    path = as_complex(points)
    here = path[first + place]
    turns = unit(here - path[first + (place - 1) % size]), unit(path[first + place + 1] - here)
    seams = np.zeros(len(loops), np.int64)
    bounds = np.concatenate([[0], np.cumsum(counts)])
    _choose(here, turn_seconds(*turns, ends.costs), bounds, loops, ends.points.copy(), ends.lift, seams)
    rotated = points.copy()
    rotated[first + place] = points[first + (place + np.repeat(seams, counts)) % size]
    rotated[offsets[loops + 1] - 1] = rotated[offsets[loops]]
    return rotated


@jit
def _choose(
    points: Complex,
    turns: Seconds,
    bounds: Indices,
    loops: Indices,
    ends: Complex,
    lift: Lift,
    seams: Indices,
) -> None:
    """A seam on a corner saves slowing down for that corner. Each choice bears on the next, so go twice."""
    for visit in range(2 * len(loops)):
        loop = visit % len(loops)
        first = 2 * loops[loop]
        best = np.inf
        for index in range(bounds[loop], bounds[loop + 1]):
            arrive = lift_seconds(points[index] - ends[first - 1], lift)
            seconds = arrive + lift_seconds(ends[first + 2] - points[index], lift) - turns[index]
            if seconds < best:
                best, seams[loop] = seconds, index - bounds[loop]
                ends[first] = ends[first + 1] = points[index]

"""The ways from one line's end to another's: carry straight on, go back over other lines, or lift."""

from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.plane import Lengths, count_up
from robodraw.planners.routing.ends import Ends, Seconds

NEAR_PLACES = 7
RETRACED_LINES = 6  # in one link, at most
PATHS_PER_END = 5  # of each number of lines
MOST_PATHS = 1_500_000  # bounds the memory that a huge drawing takes
RETRACE_SLOWNESS = 1.1  # lines have bends of their own


class Links(NamedTuple):
    a: Indices
    b: Indices
    seconds: Seconds
    retraced: Lengths
    via: Indices  # (links, RETRACED_LINES): the end by which each retraced line is entered, then -1

    def only(self, rows: Indices) -> "Links":
        return Links(self.a[rows], self.b[rows], self.seconds[rows], self.retraced[rows], self.via[rows])

    def keys(self) -> Indices:
        return pair_keys(self.a, self.b)


class Neighbours(NamedTuple):
    """The links worth trying from end `e`, cheapest first, in rows `bounds[e]` to `bounds[e + 1]`."""

    bounds: Indices
    others: Indices
    seconds: Seconds


def pair_keys(a: Indices, b: Indices) -> Indices:
    """One number for each pair of ends, whichever comes first."""
    return np.asarray(np.minimum(a, b) << 32 | np.maximum(a, b))


def inked_links(ends: Ends, near: tuple[Indices, Indices], retrace: bool) -> Links:
    """The cheapest link with the pen down for each pair of ends that has one, sorted by key."""
    a, b = (side[ends.touch(*near)] for side in near)
    found = [_direct(ends, a, b)]
    if retrace and len(a):
        every = np.arange(ends.finish)  # an end also leads back into its own line
        turns = _direct(ends, np.append(a, every), np.append(b, every))
        turns = turns.only(np.argsort(turns.a, kind="stable"))
        bounds = np.searchsorted(turns.a, np.arange(ends.finish + 1))
        # Where an even number of ends meet they can pair off, so retracing starts only at the others.
        odd = np.diff(bounds) % 2
        paths = turns.only(np.flatnonzero(odd[turns.a]))
        for depth in range(min(RETRACED_LINES, max(MOST_PATHS // (PATHS_PER_END * int(odd.sum()) + 1), 1))):
            paths = _extended(ends, paths, turns, bounds, depth)
            found.append(paths)
    links = Links(*map(np.concatenate, zip(*found, strict=True)))
    useful = np.flatnonzero((links.a // 2 != links.b // 2) & (links.seconds < ends.lifting(links.a, links.b)))
    useful = useful[np.argsort(links.seconds[useful], kind="stable")]
    return links.only(useful[np.unique(links.keys()[useful], return_index=True)[1]])


def _direct(ends: Ends, a: Indices, b: Indices) -> Links:
    return Links(a, b, ends.carrying_on(a, b), np.zeros(len(a)), np.full((len(a), RETRACED_LINES), -1))


def _extended(ends: Ends, paths: Links, turns: Links, bounds: Indices, depth: int) -> Links:
    """Each path taken on over the line that it had reached, while that still beats lifting."""
    counts = np.diff(bounds)[paths.b ^ 1]
    path = np.repeat(np.arange(len(counts)), counts)
    entry = paths.b[path]
    turn = bounds[entry ^ 1] + count_up(counts)
    a, b, length = paths.a[path], turns.b[turn], ends.lengths[entry // 2]
    seconds = paths.seconds[path] + RETRACE_SLOWNESS * length / ends.costs.draw_speed + turns.seconds[turn]
    kept = np.flatnonzero(seconds < ends.lifting(a, b))
    kept = kept[_by_end_then_cost(a[kept], seconds[kept])]
    kept = kept[count_up(np.bincount(a[kept])) < PATHS_PER_END]
    via = paths.via[path[kept]]
    via[:, depth] = entry[kept]
    return Links(a[kept], b[kept], seconds[kept], paths.retraced[path[kept]] + length[kept], via)


def find_links(inked: Links, a: Indices, b: Indices) -> Indices:
    """The row of `inked` for each pair, or -1 where the pen must lift."""
    keys, wanted = np.append(inked.keys(), -1), pair_keys(a, b)
    rows = np.searchsorted(keys[:-1], wanted)
    return np.where(keys[rows] == wanted, rows, -1)


def link_seconds(ends: Ends, inked: Links, a: Indices, b: Indices) -> Seconds:
    rows = find_links(inked, a, b)
    return np.where(rows < 0, ends.lifting(a, b), np.append(inked.seconds, 0)[rows])


def neighbours(ends: Ends, near: tuple[Indices, Indices], inked: Links) -> Neighbours:
    a, b = (side[find_links(inked, *near) < 0] for side in near)
    seconds = np.concatenate([inked.seconds, inked.seconds, ends.lifting(a, b)])
    a, b = np.concatenate([inked.a, inked.b, a]), np.concatenate([inked.b, inked.a, b])
    order = _by_end_then_cost(a, seconds)
    return Neighbours(np.searchsorted(a[order], np.arange(len(ends.points) + 1)), b[order], seconds[order])


def _by_end_then_cost(end: Indices, seconds: Seconds) -> Indices:
    return np.argsort(end + seconds / (1 + seconds), kind="stable")  # far quicker than two sort keys

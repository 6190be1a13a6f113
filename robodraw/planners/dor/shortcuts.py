"""Machine time for drawings: a hand comes back for a spur cheaply, and a plotter does not."""

from itertools import pairwise

import numpy as np

from robodraw.core.drawing import MoveCosts, Points, stroke_lengths

Strokes = list[Points]
Place = tuple[float, float]

JOURNEY_SECONDS = 0.25  # with the pen up, to a stroke nearby
FAR = 0.15  # of an object's side


def take_in_spurs(strokes: Strokes, costs: MoveCosts) -> Strokes:
    """Draw a short branch, there and back, as the pen passes it, where that is quicker than a lift."""
    lengths = stroke_lengths(strokes)
    ascending = np.argsort(lengths, kind="stable").tolist()
    longest_through = {place: index for index in ascending for place in (strokes[index] @ [1, 1j]).tolist()}
    grown = dict(enumerate(strokes))
    for index in ascending:
        if lengths[index] / costs.draw_speed > costs.lift_seconds + JOURNEY_SECONDS:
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


def shorten_jumps(strokes: Strokes) -> Strokes:
    """Keep each run of nearby strokes as it is, and put the runs in an order with little travel."""
    ends = np.array([stroke[[0, -1]] for stroke in strokes])
    jumps = np.hypot(*(ends[1:, 0] - ends[:-1, 1]).T)
    far = FAR * np.ptp(np.concatenate(strokes), axis=0).max()
    cuts = [0, *(np.flatnonzero(jumps > far) + 1).tolist(), len(strokes)]
    return tour([strokes[first:end] for first, end in pairwise(cuts)])


def tour(runs: list[Strokes], start: Place | None = None, end: Place | None = None) -> Strokes:
    """Put whole runs in order by inserting each where it adds the least travel, and then again."""
    starts = np.array([complex(*run[0][0]) for run in runs] + [complex(*end) if end else np.nan])
    ends = np.array([complex(*run[-1][-1]) for run in runs] + [complex(*start) if start else np.nan])
    order: list[int] = []
    for new in sorted(range(len(runs)), key=lambda index: -sum(map(len, runs[index]))) * 3:
        if len(order) == len(runs):
            order.remove(new)
        before, after = ends[[-1, *order]], starts[[*order, -1]]
        legs = np.nan_to_num(np.abs([starts[new] - before, after - ends[new], after - before]))
        order.insert(int(np.argmin(legs[0] + legs[1] - legs[2])), new)
    return [stroke for index in order for stroke in runs[index]]

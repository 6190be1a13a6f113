"""Improve a tour by exchanging up to seven of its links at a time, and kick it out of local optima.

A tour lists the ends in the order passed: lines lie between places 2i and 2i + 1, links between 2i + 1 and
2i + 2. An exchange is a list of new links, as pairs of ends. With two it is 2-opt, with three Or-opt and
Or-3opt; longer ones are the alternating paths by which a postman's matching of odd junctions improves.
"""

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.jit import jit
from robodraw.core.plane import Complex
from robodraw.planners.routing.ends import Ends, Lift, Seconds, lift_seconds
from robodraw.planners.routing.links import Neighbours

# Links tried at each step of an exchange: in the first pass, and after a kick.
BREADTH = np.array([[40, 8, 4, 2, 2, 1, 0], [12, 4, 2, 0, 0, 0, 0]])
LONGEST = 2 * BREADTH.shape[1]  # ends in an exchange
JOURNAL = 64  # exchanges that may follow one kick
SEEK = 30  # links that a kick may pass to find a lift, which costs less to break than a line
GAIN = 1e-6  # seconds; less is rounding

Prices = tuple[Indices, Indices, Seconds, Complex, Lift]  # the neighbour lists, then what a lift costs
Rows = Indices  # scratch space, unpacked by name where it is used


def improve(tour: Indices, ends: Ends, neighbours: Neighbours, kicks: int, seed: int) -> Indices:
    """A tour that is no slower, from the job's start to its finish."""
    tour, places = tour.copy(), np.argsort(tour)
    dice = np.random.default_rng(seed).integers(1 << 30, size=(kicks + 1, 4))
    prices = neighbours.bounds, neighbours.others, neighbours.seconds, ends.points, ends.lift
    per_end, per_move = np.zeros((3, len(tour)), np.int64), np.zeros((3, LONGEST), np.int64)
    journal = np.zeros((JOURNAL + 1, LONGEST + 1), np.int64)
    _search(tour, places, prices, dice, np.zeros(len(tour)), np.zeros(LONGEST), per_end, per_move, journal)
    if places[ends.finish] % 2:
        tour = tour[::-1]
    return np.roll(tour, -int(np.argmax(tour == ends.finish)))


@jit
def _search(
    tour: Indices,
    places: Indices,
    prices: Prices,
    dice: Indices,
    paid: Seconds,
    gains: Seconds,
    per_end: Rows,
    per_move: Rows,
    journal: Rows,
) -> None:
    """`paid` prices the link at each end. A row of `journal` undoes an exchange, and ends in its length."""
    waiting, queued, spare = per_end[0], per_end[1], per_end[2]
    move, cursors, twins = per_move[0], per_move[1], per_move[2]
    for end in range(len(tour)):
        paid[end] = _price(end, _mate(end, tour, places), prices)
        waiting[end], queued[end] = tour[end], 1
    count = len(tour)
    for kick in range(len(dice)):  # the first pass has no kick and keeps all that it finds
        length = _kick(tour, places, prices, paid, dice[kick], cursors, move) if kick else 0
        change, entries = 0.0, 0
        while length or count:
            if not length:
                count -= 1
                queued[waiting[count]] = 0
                if entries < JOURNAL:
                    length = _find(
                        waiting[count], min(kick, 1), tour, places, prices, paid, move, cursors, gains, twins
                    )
                continue
            undo = journal[entries]
            undo[-1] = 0
            for index in range(length):
                end = move[index]
                mate = _mate(end, tour, places)
                if end < mate:
                    undo[undo[-1]], undo[undo[-1] + 1] = end, mate
                    undo[-1] += 2
                if not queued[end]:
                    waiting[count], queued[end] = end, 1
                    count += 1
            change += _exchange(tour, places, prices, paid, move, length, twins, spare)
            entries, length = entries + (kick > 0), 0
        while entries and change > GAIN:
            entries -= 1
            _exchange(tour, places, prices, paid, journal[entries], journal[entries, -1], twins, spare)


@jit
def _mate(end: int, tour: Indices, places: Indices) -> int:
    place = places[end] + (1 if places[end] & 1 else -1)
    return int(tour[0 if place == len(tour) else place])


@jit
def _price(a: int, b: int, prices: Prices) -> float:
    bounds, others, seconds, points, lift = prices
    for row in range(bounds[a], bounds[a + 1]):
        if others[row] == b:
            return float(seconds[row])
    return lift_seconds(points[b] - points[a], lift)


@jit
def _find(
    first: int,
    stage: int,
    tour: Indices,
    places: Indices,
    prices: Prices,
    paid: Seconds,
    move: Indices,
    cursors: Indices,
    gains: Seconds,
    twins: Indices,
) -> int:
    """Fill `move` with an exchange that breaks the link at `first` and saves time; return its length, or 0.

    As in Lin and Kernighan's search, a loose end is linked to a neighbour, which loosens that one's mate,
    for as long as the links broken cost more than those made.
    """
    bounds, others, seconds, points, lift = prices
    move[0] = _mate(first, tour, places)
    depth, cursors[0], gains[0] = 0, bounds[move[0]], paid[first]
    while depth >= 0:
        loose, row = move[2 * depth], cursors[depth]
        if (
            row >= min(bounds[loose + 1], bounds[loose] + BREADTH[stage, depth])
            or gains[depth] - seconds[row] <= GAIN
        ):
            depth -= 1
            continue
        cursors[depth] += 1
        other = others[row]
        fresh = other != first
        for index in range(2 * depth):
            fresh = fresh and move[index] != other
        if not fresh:
            continue
        place = places[other] + (1 if places[other] & 1 else -1)
        loose = tour[0 if place == len(tour) else place]
        move[2 * depth + 1], move[2 * depth + 2], move[2 * depth + 3] = other, loose, first
        gain = gains[depth] - seconds[row] + paid[other]
        closing = lift_seconds(points[loose] - points[first], lift) if gain > lift[0] else lift[0]
        for row in range(bounds[first], bounds[first + 1]):
            if seconds[row] >= min(gain, closing):
                break
            if others[row] == loose:
                closing = seconds[row]
        if gain - closing > GAIN and _is_one_tour(places, move, 2 * depth + 4, twins):
            return 2 * depth + 4
        if BREADTH[stage, depth + 1]:
            depth += 1
            cursors[depth], gains[depth] = bounds[loose], gain
    return 0


@jit
def _kick(
    tour: Indices, places: Indices, prices: Prices, paid: Seconds, dice: Indices, cuts: Indices, move: Indices
) -> int:
    """A double bridge over four links that lie near each other; 0 if the dice chose a link twice."""
    bounds, others, _, _, lift = prices
    end = dice[0] % len(tour)
    for bridge in range(4):
        if bridge and bounds[end + 1] > bounds[end]:
            end = others[bounds[end] + dice[bridge] % (bounds[end + 1] - bounds[end])]
        for _ in range(SEEK if dice[bridge] >> 20 & 3 else 0):
            if paid[end] >= lift[0]:
                break
            end = _mate(end, tour, places) ^ 1
        cut = (places[end] - 1 + (places[end] & 1)) % len(tour)  # the place of the link's earlier end
        slot = bridge
        while slot and cuts[slot - 1] >= cut:
            if cuts[slot - 1] == cut:
                return 0
            cuts[slot] = cuts[slot - 1]
            slot -= 1
        cuts[slot] = cut
        end = _mate(end, tour, places) ^ 1
    for bridge in range(4):
        move[2 * bridge] = tour[cuts[bridge]]
        move[2 * bridge + 1] = tour[(cuts[bridge ^ 2] + 1) % len(tour)]
    return 8


@jit
def _is_one_tour(places: Indices, move: Indices, length: int, twins: Indices) -> bool:
    """Pair up in `twins` the ends of the stretches between the broken links, then walk the new links."""
    for index in range(length):
        if places[move[index]] & 1:
            continue
        nearest = len(places)
        for other in range(length):
            ahead = places[move[other]] - places[move[index]]
            ahead += len(places) if ahead <= 0 else 0
            if ahead < nearest:
                nearest, twins[index] = ahead, other
        twins[twins[index]] = index
    index, walked = twins[0] ^ 1, 2
    while index:
        index, walked = twins[index] ^ 1, walked + 2
    return walked == length


@jit
def _exchange(
    tour: Indices,
    places: Indices,
    prices: Prices,
    paid: Seconds,
    move: Indices,
    length: int,
    twins: Indices,
    spare: Indices,
) -> float:
    """Leave the longest stretch where it is, and write the others after it. Returns the seconds added."""
    change = 0.0
    for index in range(length):
        price = _price(move[index], move[index ^ 1], prices)
        change += (price - paid[move[index]]) / 2
        paid[move[index]] = price
    _is_one_tour(places, move, length, twins)
    size, longest, last = len(tour), -1, 0
    for index in range(length):
        span = (places[move[index]] - places[move[twins[index]]]) % size
        if places[move[index]] & 1 and span > longest:
            longest, last = span, index
    index, count = last ^ 1, 0
    while twins[index] != last:
        place, stop = places[move[index]], places[move[twins[index]]]
        step = -1 if place & 1 else 1
        for _ in range((step * (stop - place)) % size + 1):
            spare[count] = tour[place]
            count += 1
            place = size - 1 if place + step < 0 else 0 if place + step == size else place + step
        index = twins[index] ^ 1
    place = places[move[last]]
    for index in range(count):
        place = 0 if place + 1 == size else place + 1
        tour[place], places[spare[index]] = spare[index], place
    return change

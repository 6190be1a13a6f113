"""The fewest straight moves for a stroke, with their corners rounded as far as the tolerance allows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.jit import jit
from robodraw.core.plane import Complex, Lengths, count_up, kept_offsets, unit

LONG_SPAN = 256  # points
SHORTEST_MOVE = 0.04  # mm; about three motor steps. A shorter move's direction is mostly rounding.
CHORD_PER_ROOT_RADIUS = 0.12  # shorter chords gain less in turn than they lose to that rounding


class Polygon(NamedTuple):
    """Packed strokes."""

    points: Complex
    offsets: Indices
    along: Lengths  # where on the original path each point belongs


def simplified(path: Polygon, tolerance: float) -> tuple[Polygon, Lengths]:
    """Douglas and Peucker's polygon, and how far the path strays from the move that ends at each point."""
    errors = np.full(len(path.points), -1.0)
    errors[path.offsets[:-1]] = 0
    _simplify(path.points, path.offsets, tolerance, errors, np.empty(len(errors), np.int64))
    kept = errors >= 0
    offsets = kept_offsets(path.offsets, kept)
    return Polygon(path.points[kept], offsets, path.along[kept]), errors[kept]


@jit
def _simplify(points: Complex, offsets: Indices, tolerance: float, errors: Lengths, stack: Indices) -> None:
    for stroke in range(len(offsets) - 1):
        first, stack[0] = offsets[stroke], offsets[stroke + 1] - 1
        depth = 1 if stack[0] > first else 0
        while depth:
            last = stack[depth - 1]
            chord = points[last] - points[first]
            inverse = 1 / max(chord.real**2 + chord.imag**2, 1e-18)
            margin = (last - first) // 4 if last - first > LONG_SPAN else 0
            worst, central, split, central_split = 0.0, 0.0, first, first
            for index in range(first + 1, last):
                offset = points[index] - points[first]
                share = (offset.real * chord.real + offset.imag * chord.imag) * inverse
                offset -= min(max(share, 0.0), 1.0) * chord
                squared = offset.real**2 + offset.imag**2
                if squared > worst:
                    worst, split = squared, index
                if squared > central and first + margin <= index <= last - margin:
                    central, central_split = squared, index
            if worst <= tolerance**2:
                errors[last], first = math.sqrt(worst), last
                depth -= 1
            else:
                # Splitting near the middle keeps a spiral or a long zigzag from taking quadratic time.
                at_an_edge = central_split == first + margin or central_split == last - margin
                stack[depth] = (
                    central_split if central > max(tolerance**2, worst / 4) and not at_an_edge else split
                )
                depth += 1


def turns_of(polygon: Polygon) -> NDArray[np.float64]:
    """The signed turn at each point, in radians; none at a stroke's ends."""
    steps = np.diff(polygon.points)
    turns = np.zeros(len(polygon.points))
    turns[1:-1] = np.angle(steps[1:] * steps[:-1].conj())
    turns[polygon.offsets[:-1]] = turns[polygon.offsets[1:] - 1] = 0
    return turns


def rounded(
    polygon: Polygon,
    errors: Lengths,
    tolerance: float,
    free_turn: float,
    horizon: float,
    chord_per_root: float,
) -> Polygon:
    """Spread each turn of more than `free_turn` over several points round a circle that touches both moves.

    Chords shorter than cbrt(horizon * radius^2) would fill the firmware's look-ahead, and so slow it down.
    """
    points, signed = polygon.points, turns_of(polygon)
    turns = np.minimum(np.abs(signed), math.pi - 1e-3)
    at = np.flatnonzero(turns > free_turn)
    lengths = np.abs(np.diff(points))
    slack = tolerance - np.maximum(errors[at], errors[at + 1])
    reach = np.zeros(len(points))  # from the corner to where the circle touches
    reach[at] = np.minimum(slack / np.tan(turns[at] / 4), np.minimum(lengths[at - 1], lengths[at]))
    shares = np.minimum(lengths / np.maximum(reach[:-1] + reach[1:], 1e-12), 1)  # two corners share a move
    radii = reach[at] * np.minimum(shares[at - 1], shares[at]) / np.tan(turns[at] / 2)
    chords = np.maximum(chord_per_root * np.sqrt(radii), SHORTEST_MOVE)
    chords = np.maximum(chords, np.cbrt(horizon * radii**2))
    fitting = turns[at] / (2 * np.arctan2(chords, 2 * radii))
    counts = np.ones(len(points), np.int64)
    counts[at] = np.maximum(np.minimum(np.ceil(turns[at] / free_turn), np.floor(fitting + 0.3)), 1)

    at, radii = at[counts[at] > 1], radii[counts[at] > 1]
    pieces = counts[at]
    corner, radius = np.repeat(at, pieces), np.repeat(radii, pieces)
    share = (count_up(pieces) + 0.5) / counts[corner]
    heading, side = unit(points[corner] - points[corner - 1]), np.sign(signed[corner])
    touch = radius * np.tan(turns[corner] / 2)
    spoke = -1j * side * np.exp(1j * signed[corner] * share) / np.cos(turns[corner] / counts[corner] / 2)
    new_points, along = np.repeat(points, counts), np.repeat(polygon.along, counts)
    rows = np.repeat(counts > 1, counts)
    new_points[rows] += heading * (radius * (1j * side + spoke) - touch)
    along[rows] += touch * (2 * share - 1)
    return Polygon(new_points, kept_offsets(polygon.offsets, counts), along)

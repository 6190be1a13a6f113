"""Replace runs of straight moves by arcs, wherever that is as true and no slower."""

import math

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.jit import jit
from robodraw.core.plane import Complex, Lengths
from robodraw.machine.motion.polygon import Polygon, turns_of

FEWEST_LINES, MOST_LINES = 3, 64  # an arc takes as many bytes as two lines
SHORTEST_CHORD = 0.1  # mm; rounding could close a shorter arc into a full circle
LARGEST_RADIUS = 500.0  # mm; firmware computes arcs in 32-bit floats
SHARPEST_TURN = 0.8  # radians at one point of a run
CHORD_SAG = 0.002  # mm; GRBL cuts an arc into chords that sag this much ($12)
DROPPED = 2

Bounds = tuple[float, float, float, float]


def find_arcs(
    polygon: Polygon, path: Polygon, tolerance: float, free_turn: float
) -> tuple[NDArray[np.int8], Complex]:
    """For each point of `polygon`, the sense and centre of the arc that ends there, or `DROPPED` inside one.

    No arc strays from the original `path` by more than the tolerance, or leaves its bounding box.
    """
    directions, centres = np.zeros(len(polygon.points), np.int8), np.zeros(len(polygon.points), np.complex128)
    x, y = path.points.real, path.points.imag
    box = float(x.min()), float(y.min()), float(x.max()), float(y.max())
    after = np.searchsorted(path.along, polygon.along)
    on_path = np.interp(polygon.along, path.along, path.points)
    _find(
        polygon.points,
        polygon.offsets,
        turns_of(polygon),
        path.points,
        after,
        on_path,
        box,
        tolerance,
        free_turn,
        directions,
        centres,
    )
    return directions, centres


@jit
def _find(
    points: Complex,
    offsets: Indices,
    turns: Lengths,
    path: Complex,
    after: Indices,
    on_path: Complex,
    box: Bounds,
    tolerance: float,
    free_turn: float,
    directions: NDArray[np.int8],
    centres: Complex,
) -> None:
    for stroke in range(len(offsets) - 1):
        first, end = offsets[stroke], offsets[stroke + 1] - 1
        arriving = 0j
        while first < end:
            best, leaving, sharpest = first + 1, points[first + 1] - points[first], 0.0
            for last in range(first + 2, min(first + MOST_LINES, end) + 1):
                sharpest = max(sharpest, abs(turns[last - 1]))
                if sharpest > SHARPEST_TURN:
                    break
                if last - first < FEWEST_LINES:
                    continue
                middle, chord = points[(first + last) // 2] - points[first], points[last] - points[first]
                area = 2 * (middle.conjugate() * chord).imag
                if abs(area) < 1e-9 or abs(chord) < SHORTEST_CHORD:
                    continue
                spoke = (abs(chord) ** 2 * middle - abs(middle) ** 2 * chord) * complex(0, 1 / area)
                centre, radius, sense = points[first] + spoke, abs(spoke), 1 if area > 0 else -1
                starting, ending = -1j * sense * spoke, 1j * sense * (points[last] - centre)
                half_sweep = _angle(starting, chord)
                if radius > LARGEST_RADIUS or half_sweep > 0.55 * math.pi:
                    break
                if _strays(
                    path, after[first], after[last], on_path[first], on_path[last], centre, radius, tolerance
                ):
                    break
                # The firmware's chords must turn no more sharply than the lines did, here or at either end.
                chords = max(int(half_sweep * math.sqrt(radius / (2 * CHORD_SAG))), 1)
                half_turn = half_sweep / chords
                inward = complex(math.cos(half_turn), sense * math.sin(half_turn))
                starting, ending = starting * inward, ending * inward.conjugate()
                if (
                    2 * half_turn <= max(0.6 * free_turn, 1.1 * sharpest)
                    and (
                        first == offsets[stroke]
                        or _angle(arriving, starting) <= max(free_turn, 1.1 * abs(turns[first]))
                    )
                    and (
                        last == end
                        or _angle(ending, points[last + 1] - points[last])
                        <= max(free_turn, 1.1 * abs(turns[last]))
                    )
                    and not _leaves(box, points[first], chord, centre, radius, sense)
                ):
                    best, leaving = last, ending
                    directions[last], centres[last] = sense, centre
            for inner in range(first + 1, best):
                directions[inner] = DROPPED
            first, arriving = best, leaving


@jit
def _angle(a: complex, b: complex) -> float:
    turn = b * a.conjugate()
    return abs(math.atan2(turn.imag, turn.real))


@jit
def _strays(
    path: Complex,
    first: int,
    stop: int,
    start: complex,
    end: complex,
    centre: complex,
    radius: float,
    tolerance: float,
) -> bool:
    """Whether the path from `start`, over its points `first` to `stop`, to `end` leaves the circle."""
    inner, outer = max(radius - tolerance, 0.0) ** 2, (radius + tolerance) ** 2
    here = start - centre
    for index in range(first, stop + 1):
        step = (path[index] if index < stop else end) - centre - here
        share = -(here * step.conjugate()).real / max(step.real**2 + step.imag**2, 1e-18)
        nearest = here + min(max(share, 0.0), 1.0) * step
        here += step
        if nearest.real**2 + nearest.imag**2 < inner or here.real**2 + here.imag**2 > outer:
            return True
    return False


@jit
def _leaves(box: Bounds, start: complex, chord: complex, centre: complex, radius: float, sense: int) -> bool:
    """Whether an arc bulges out of the box, which might be the very edge of the machine's reach."""
    left, bottom, right, top = box
    spoke = complex(radius)
    for _ in range(4):
        point = centre + spoke
        inside = (
            left - CHORD_SAG <= point.real <= right + CHORD_SAG
            and bottom - CHORD_SAG <= point.imag <= top + CHORD_SAG
        )
        if not inside and sense * ((point - start) * chord.conjugate()).imag < 0:
            return True
        spoke *= 1j
    return False

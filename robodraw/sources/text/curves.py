"""Smooth curves through points with headings, in which fonts are drawn and letters are joined."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points

FLATNESS = 0.0005  # ems between a curve and its chords: 0.05 mm in letters 70 mm tall


class Node(NamedTuple):
    point: complex
    heading: float | None = None  # radians anticlockwise from the right; None at a corner or a free end

    def moved(self, by: complex) -> "Node":
        return Node(self.point + by, self.heading)


def curve(nodes: Sequence[Node]) -> Points:
    """A polyline through the nodes. Two nodes at one point make a cusp, with a heading for each side."""
    points = [nodes[0].point]
    for start, end in pairwise(nodes):
        if start.point != end.point:
            points += bezier(start.point, *_handles(start, end), end.point)
    return np.array([(point.real, point.imag) for point in points])


def bezier(start: complex, first: complex, second: complex, end: complex) -> list[complex]:
    """The points of a cubic after its start, in as many steps as Wang's formula asks for."""
    bend = max(abs(start - 2 * first + second), abs(first - 2 * second + end))
    steps = max(math.ceil(math.sqrt(0.75 * bend / FLATNESS)), 1)
    return [
        (1 - t) ** 3 * start + 3 * (1 - t) ** 2 * t * first + 3 * (1 - t) * t**2 * second + t**3 * end
        for t in (step / steps for step in range(1, steps + 1))
    ]


def _handles(start: Node, end: Node) -> tuple[complex, complex]:
    """Hobby's spline, as in METAFONT. An end with no heading mirrors the other, which makes an arc."""
    chord = end.point - start.point
    direction = cmath.phase(chord)
    leaving = None if start.heading is None else math.remainder(start.heading - direction, math.tau)
    arriving = None if end.heading is None else math.remainder(direction - end.heading, math.tau)
    theta = leaving if leaving is not None else arriving or 0.0
    phi = arriving if arriving is not None else theta
    return (
        start.point + chord * cmath.rect(_velocity(theta, phi), theta),
        end.point - chord * cmath.rect(_velocity(phi, theta), -phi),
    )


def _velocity(theta: float, phi: float) -> float:
    """The length of a handle, in chords."""
    sin_theta, sin_phi, cos_theta, cos_phi = math.sin(theta), math.sin(phi), math.cos(theta), math.cos(phi)
    swing = math.sqrt(2) * (sin_theta - sin_phi / 16) * (sin_phi - sin_theta / 16) * (cos_theta - cos_phi)
    golden = (math.sqrt(5) - 1) / 2
    return (2 + swing) / (3 * (1 + golden * cos_theta + (1 - golden) * cos_phi))

"""A picture's components as a page layout sees them: a few points and an amount of ink each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points
from robodraw.planners.parts.components import GroupedGraph, spaced_points

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class InkLayout:
    """Its methods take groups of components, as arrays of their indices."""

    lines: GroupedGraph
    points: Points  # (components, 5, 2)
    ink: Numbers

    @classmethod
    def of(cls, lines: GroupedGraph) -> "InkLayout":
        points = spaced_points(lines.graph.components, 5)
        lengths = np.linalg.norm(np.diff(points, axis=1), axis=2).sum(axis=1)
        return cls(lines, points, lengths + lines.graph.line_width)

    def turned(self, angle: float) -> "InkLayout":
        cos, sin = np.cos(angle), np.sin(angle)
        return replace(self, points=self.points @ [[cos, -sin], [sin, cos]])

    def extent(self, group: Indices) -> Numbers:
        """Width and height."""
        return np.asarray(np.maximum(np.ptp(self.points[group], axis=(0, 1)), self.lines.graph.line_width))

    def spans(self, groups: Sequence[Indices], axis: int) -> Numbers:
        """(groups, 2): where each begins and ends along an axis."""
        return np.array([[end(self.points[group, :, axis]) for end in (np.min, np.max)] for group in groups])

    def inks(self, groups: Sequence[Indices]) -> Numbers:
        return np.array([self.ink[group].sum() for group in groups])

    def pieces(self, group: Indices) -> list[Indices]:
        return grouped(group, self.lines.pieces[group])

    def letter_height(self, pieces: Sequence[Indices]) -> float:
        """The usual height of a piece; neither the many dots nor one large figure decides it."""
        heights = np.array([self.extent(piece)[1] for piece in pieces])
        return weighted_median(heights, np.sqrt(self.inks(pieces)))


def grouped(members: Indices, labels: Indices) -> list[Indices]:
    """Members by label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(members[order], np.flatnonzero(np.diff(labels[order])) + 1)


def weighted_median(values: Numbers, weights: Numbers) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))

"""The opening of an eye or a mouth, as two smooth arcs between two corners. Points are complex numbers."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import Places, as_points, at
from robodraw.sources.shading.strokes import Floats

ALONG = np.linspace(0, 1, 25)
ROUNDS, TRIES, KEPT = 9, 300, 30  # of the search, which draws each round's tries around the best of the last


class Almond(NamedTuple):
    """Each arc runs from the left corner to the right, along the last axis."""

    upper: Places
    lower: Places

    def across(self, *shares: float) -> Places:
        """Arcs at these shares of the way from the upper to the lower, along a new first axis."""
        return self.upper + np.multiply.outer(shares, self.lower - self.upper)

    @property
    def heights(self) -> Floats:
        return np.abs(self.lower - self.upper)

    @property
    def width(self) -> Floats:
        return np.asarray(np.abs(self.upper[..., -1] - self.upper[..., 0]))

    def inside(self, shape: tuple[int, ...]) -> Mask:
        corners = np.rint(16 * as_points(np.concatenate([self.upper, self.lower[::-1]]))).astype(np.int32)
        return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], (1,), shift=4).astype(bool)


def tones(grid: Grid, places: Places) -> Floats:
    return at(grid, as_points(places)).reshape(places.shape)


def downwards(arcs: Places) -> Places:
    """Unit steps across them."""
    steps = np.gradient(arcs, axis=-1)
    return np.asarray(1j * steps / (np.abs(steps) + 1e-9))


class Shapes(NamedTuple):
    """What is likely. A shape is seven numbers, in lengths of the span from corner to corner.

    They are each corner's shift along and down, the depth of each arc, and how far the upper one leans.
    """

    usual: tuple[float, ...]
    spread: tuple[float, ...]
    faith: float  # by which a shape is worth less when it is one spread from the usual


def best_almond(middle: complex, span: complex, likely: Shapes, worth: Callable[[Almond], Floats]) -> Almond:
    """By the cross-entropy method. `worth` is given many at once."""
    usual, spread = np.array(likely.usual), np.array(likely.spread)
    random, mean, deviation = np.random.default_rng(0), usual, spread
    for _ in range(ROUNDS):
        shapes = mean + deviation * random.normal(size=(TRIES, len(usual)))
        oddness = (((shapes - usual) / spread) ** 2).sum(axis=1)
        worths = worth(_almonds(shapes, middle, span)) - likely.faith * oddness
        best = shapes[np.argsort(-worths)[:KEPT]]
        mean, deviation = best.mean(axis=0), (best.std(axis=0) + deviation / 2) / 1.5
    return _almonds(mean, middle, span)


def _almonds(shapes: Floats, middle: complex, span: complex) -> Almond:
    left_x, left_y, right_x, right_y, upper, lower, lean = shapes.T[..., None]
    left, right = left_x - 0.5 + 1j * left_y, right_x + 0.5 + 1j * right_y
    chord, bulge = left + (right - left) * ALONG, 4j * ALONG * (1 - ALONG)
    top = chord + bulge * upper * (1 + lean * (2 * ALONG - 1))
    return Almond(middle + span * top, middle + span * (chord + bulge * np.maximum(lower, upper)))

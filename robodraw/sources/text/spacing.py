"""Space two neighbours by their shapes, so that the white between any two looks about the same."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Mask
from robodraw.sources.text.glyph import Glyph

BAND = 0.02  # ems of height in which a glyph's left and right edges are measured
HEIGHTS = np.arange(-0.6, 1.3, BAND)
DEPTH = 0.11  # ems: white that lies deeper inside a letter is the letter's own, as in a c
TUCK = 0.22  # ems: how far a small letter may go under the arm of a T
X_HEIGHT, LOWEST_JUDGED = 0.5, 0.3  # ems
CLEARANCE = 0.62  # gaps: the nearest that any ink comes to its neighbour's
_RISES = np.abs(HEIGHTS[:, None] - HEIGHTS)


class _Edges(NamedTuple):
    """For each of HEIGHTS; infinitely far inward where there is no ink."""

    left: NDArray[np.float64]
    right: NDArray[np.float64]


@functools.lru_cache(maxsize=1 << 16)
def step(before: Glyph, after: Glyph, gap: float) -> float:
    """From one glyph's origin to the next one's. Two upright strokes end up `gap` apart."""
    (body, whole), (next_body, next_whole) = _edges(before), _edges(after)
    # The white is judged above the baseline, as high as the shorter of the two reaches.
    top = max(min(before.bounds[1, 1], after.bounds[1, 1]), LOWEST_JUDGED)
    judged = (top >= HEIGHTS) & (HEIGHTS > -BAND / 2)
    gap *= 1 + max(top - X_HEIGHT, 0)  # capitals and figures need more air
    even = gap + _felt_edge(body.right, before, judged) + _felt_edge(-next_body.left, after, judged)

    clearance = CLEARANCE * gap
    near = clearance > _RISES
    reach = (whole.right[:, None] - next_whole.left)[near] + np.sqrt(clearance**2 - _RISES[near] ** 2)
    return float(max(even, reach.max()))


@functools.lru_cache(maxsize=1 << 14)
def sides(glyph: Glyph) -> tuple[float, float]:
    """Where a glyph seems to begin and end, beside the space between two words."""
    body, _ = _edges(glyph)
    judged = (max(glyph.bounds[1, 1], LOWEST_JUDGED) >= HEIGHTS) & (HEIGHTS > -BAND / 2)
    left, right = (_felt_edge(edge, glyph, judged, DEPTH / 2) for edge in (-body.left, body.right))
    return -left, right


def _felt_edge(edge: NDArray[np.float64], glyph: Glyph, judged: Mask, tuck: float = TUCK) -> float:
    """Where the eye takes a ragged right edge to be. A narrow sign such as a quote counts as a post."""
    above = edge[HEIGHTS > -2 * BAND]
    outermost = above.max() if np.isfinite(above).any() else edge.max()
    half_width = np.ptp(glyph.bounds[:, 0]) / 2
    floor = max(edge[judged].max() - min(DEPTH, half_width), outermost - min(tuck, half_width))
    return float(np.maximum(edge[judged], floor).mean())


@functools.lru_cache(maxsize=1 << 14)
def _edges(glyph: Glyph) -> tuple[_Edges, _Edges]:
    """Those of the letter itself, and with its accents, which need only keep clear."""
    body = glyph.alone[: len(glyph.alone) - len(glyph.marks)]
    return _measure(body or glyph.alone), _measure(glyph.alone)


def _measure(strokes: list[Points]) -> _Edges:
    x, y = np.concatenate([resample(stroke, BAND / 2) for stroke in strokes]).T
    bands = np.clip(np.rint((y - HEIGHTS[0]) / BAND), 0, len(HEIGHTS) - 1).astype(np.int64)
    left, right = np.full(len(HEIGHTS), np.inf), np.full(len(HEIGHTS), -np.inf)
    np.minimum.at(left, bands, x)
    np.maximum.at(right, bands, x)
    return _Edges(left, right)

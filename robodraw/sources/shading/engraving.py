"""Smooth tone as an engraver cuts it: parallel lines at one pitch, which swell in shadow and end in light.

Regular lines read as a tone, where lines that follow the shading would read as wrinkles. Each line in turn
takes the widths that lower the squared difference between the blurred ink and the blurred tone.
"""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Mask
from robodraw.core.jit import jit
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, blur
from robodraw.sources.shading.strokes import Floats, spans

SWEEPS = 4
EYE = 1.15  # pitches: the blur at which tones are compared, times root 2 since the error is squared
SHARP = 0.12  # the share of the error that is taken with no blur across the lines
# For no pass of the pen up to three: the least and the most width that they make, and what their time costs.
THINNEST, THICKEST = np.array([0, 1, 1.001, 2.001]), np.array([0, 1, 1.95, 2.7])
TOLLS = np.array([0, 0.02, 0.07, 0.12])
# Every fourth line starts at a paler tone than every second, so that pale tones settle on an even pattern.
FIRST_THRESHOLDS = np.array([0.25, 0.75, 0.4, 0.75])


def engrave(tone: Grid, area: Mask, relief: Grid, slant: float, pitch: float, price: float) -> list[Points]:
    """Lines in `area` that cover `tone` of the paper. They are pushed sideways by `relief`, in cells."""
    if not area.any():
        return []
    places = _ruling(area, relief, slant, pitch)  # (lines, steps, 2)
    across = np.gradient(places, axis=0)
    gaps = np.linalg.norm(across, axis=2)
    allowed = _sampled(area.astype(np.float32), places, cv2.BORDER_CONSTANT) > 0.6
    widths = _widths(_sampled(blur(tone, pitch / 4), places) * gaps / PEN * allowed, allowed, price)
    swells = across / gaps[..., None] * PEN / 2 * (widths - 1).clip(0)[..., None]
    strokes = []
    for line, swell, width in zip(places, swells, widths, strict=True):
        for path, drawn in (line - swell, width > 0), (line + swell, width > 1), (line, width > 2):
            strokes += [path[start:end] for start, end in spans(drawn) if end - start > 1]
    return strokes


def _ruling(area: Mask, relief: Grid, slant: float, pitch: float) -> Floats:
    along = np.array([math.cos(slant), math.sin(slant)])
    normal = along[::-1] * (-1, 1)
    cells = np.argwhere(area)[:, ::-1]
    reach = float(np.abs(relief).max()) + 2 * pitch
    lengthwise, sideways = cells @ along, cells @ normal
    steps = np.arange(lengthwise.min() - 1, lengthwise.max() + 2)
    lines = np.arange(sideways.min() - reach, sideways.max() + reach, pitch)
    straight = steps[None, :, None] * along + lines[:, None, None] * normal
    return np.asarray(straight - gaussian_filter1d(_sampled(relief, straight), 4, axis=1)[..., None] * normal)


def _sampled(grid: Grid, places: Floats, border: int = cv2.BORDER_REPLICATE) -> Floats:
    x, y = np.moveaxis(places, 2, 0).astype(np.float32, order="C")
    return np.asarray(cv2.remap(grid, x, y, cv2.INTER_LINEAR, None, border), float)


def _widths(wanted: Floats, allowed: Mask, price: float) -> Floats:
    """In pen widths, for each step of each line."""
    reach = math.ceil(3 * EYE)
    coupling = (1 - SHARP) * np.exp(-0.5 * (np.arange(-reach, reach + 1) / EYE) ** 2)
    coupling[reach] = 0
    first = FIRST_THRESHOLDS[np.arange(len(wanted)) % 4, None]
    widths = np.where(wanted > first, wanted.clip(1, THICKEST[-1]), 0)
    for _ in range(SWEEPS):
        for phase in 0, 2, 1, 3:  # lines four apart hardly see each other, and are revised together
            rows = np.s_[phase::4]
            owed = np.asarray(cv2.filter2D(wanted - widths, -1, coupling[:, None]), float)[rows]
            best = wanted[rows] + gaussian_filter1d(owed, 3, axis=1)
            misfit = best[..., None] - best[..., None].clip(THINNEST, THICKEST)
            costs = misfit**2 + TOLLS
            costs[~allowed[rows], 1:] = np.inf
            passes = _cheapest_passes(costs.reshape(-1, len(TOLLS)), price).reshape(best.shape)
            widths[rows] = gaussian_filter1d(best, 1.5, axis=1).clip(THINNEST[passes], THICKEST[passes])
    return widths


@jit
def _cheapest_passes(costs: Floats, price: float) -> Indices:
    """Viterbi: the number of passes at each step, when each pass that begins costs a lift."""
    steps, states = costs.shape
    totals, came_from = np.zeros((steps + 1, states)), np.zeros((steps, states), np.int64)
    for step in range(steps):
        for state in range(states):
            cheapest = np.inf
            for last in range(states):
                total = totals[step, last] + price * max(state - last, 0)
                if total < cheapest:
                    cheapest, came_from[step, state] = total, last
            totals[step + 1, state] = cheapest + costs[step, state]
    passes = np.zeros(steps, np.int64)  # every line ends outside the area, with none
    for step in range(steps - 1, 0, -1):
        passes[step - 1] = came_from[step, passes[step]]
    return passes

"""Smooth tone as an engraver cuts it: parallel lines at one pitch, which swell in shadow and end in light.

Regular lines read as a tone, where lines that follow the shading would read as wrinkles, and a line by itself
as a scratch. So the lines come only in patches: every second line in a pale one, and all in a dark one.
"""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Mask
from robodraw.core.jit import jit
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, mean_within
from robodraw.sources.shading.strokes import Floats, spans
from robodraw.vision import filters

PITCH = 3.8  # cells
PALE, FULL = 0.12, 0.18  # the tones from which every second line is drawn, and the others may be
NARROWEST_PALE, NARROWEST_FULL = 15, 8  # cells across a patch
SWEEPS = 4
EYE = 1.15  # pitches: the blur at which tones are compared, times root 2 since the error is squared
SHARP = 0.12  # the share of the error that is taken with no blur across the lines
FEWEST_LINES = 3  # side by side in a patch
SHORTEST = 9  # cells
# For no pass of the pen up to three: the least and the most width that they make, and what their time costs.
THINNEST, THICKEST = np.array([0, 1, 1.001, 2.001]), np.array([0, 1, 1.95, 2.7])
TOLLS = np.array([0, 0.02, 0.07, 0.12])


def engrave(tone: Grid, ground: Grid, area: Mask, relief: Grid, slant: float, price: float) -> list[Points]:
    """Lines in `area` that cover `tone` of the paper. They are pushed sideways by `relief`, in cells.

    The pale patches lie on the smoother tone of the `ground`.
    """
    if not area.any():
        return []
    places = _ruling(area, relief, slant)  # (lines, steps, 2)
    across = np.gradient(places, axis=0)
    gaps = np.linalg.norm(across, axis=2)
    tone = mean_within(tone, area, PITCH / 3)
    full = _patches((tone > FULL) & area, NARROWEST_FULL, places)
    fewest = np.zeros_like(full)
    fewest[::2] = _patches((ground > PALE) & area, NARROWEST_PALE, places[::2])
    patch = full | filters.dilate(fewest, np.ones((3, 1), np.uint8))
    widths = _widths(_sampled(tone, places) * gaps / PEN * patch, fewest, np.where(full, 3, fewest), price)
    swells = across / gaps[..., None] * PEN / 2 * (widths - 1).clip(0)[..., None]
    strokes = []
    for line, swell, width in zip(places, swells, widths, strict=True):
        for path, inked in (line - swell, width > 0), (line + swell, width > 1), (line, width > 2):
            strokes += [path[start:end] for start, end in spans(inked) if end - start > 1]
    return strokes


def _patches(dark: Mask, narrowest: float, places: Floats) -> Mask:
    """Which steps of these lines are `dark`, without slivers, specks and lines that have no neighbours."""
    broad = filters.opening(dark, filters.disc(narrowest))
    broad = dark & filters.dilate(broad, filters.disc(narrowest / 2))  # with its corners again
    drawn = _sampled(broad.astype(np.float32), places, cv2.BORDER_CONSTANT) > 0.6
    drawn = filters.opening(drawn, np.ones((1, SHORTEST), np.uint8))
    paired = filters.dilate(drawn, np.ones((1, 2 * SHORTEST + 1), np.uint8))
    drawn &= np.roll(paired, 1, axis=0) | np.roll(paired, -1, axis=0)
    blobs = filters.Blobs.of(filters.dilate(drawn, np.ones((1, SHORTEST), np.uint8)))
    return drawn & blobs.mask(blobs.boxes[:, 3] >= FEWEST_LINES)


def _ruling(area: Mask, relief: Grid, slant: float) -> Floats:
    along = np.array([math.cos(slant), math.sin(slant)])
    normal = along[::-1] * (-1, 1)
    cells = np.argwhere(area)[:, ::-1]
    reach = float(np.abs(relief).max()) + 2 * PITCH
    lengthwise, sideways = cells @ along, cells @ normal
    steps = np.arange(lengthwise.min() - 1, lengthwise.max() + 2)
    lines = np.arange(sideways.min() - reach, sideways.max() + reach, PITCH)
    straight = steps[None, :, None] * along + lines[:, None, None] * normal
    return np.asarray(straight - gaussian_filter1d(_sampled(relief, straight), 4, axis=1)[..., None] * normal)


def _sampled(grid: Grid, places: Floats, border: int = cv2.BORDER_REPLICATE) -> Floats:
    x, y = np.moveaxis(places, 2, 0).astype(np.float32, order="C")
    return np.asarray(cv2.remap(grid, x, y, cv2.INTER_LINEAR, None, border), float)


def _widths(wanted: Floats, fewest: Mask, most: Indices, price: float) -> Floats:
    """In pen widths, for each step of each line, with the `fewest` passes to the `most`."""
    reach = math.ceil(3 * EYE)
    coupling = (1 - SHARP) * np.exp(-0.5 * (np.arange(-reach, reach + 1) / EYE) ** 2)
    coupling[reach] = 0
    counts = np.arange(len(TOLLS))
    tolls = np.where((counts < fewest[..., None]) | (counts > most[..., None]), np.inf, TOLLS)
    widths = np.where(wanted > 0.75, wanted.clip(1, THICKEST[-1]), fewest)
    for _ in range(SWEEPS):
        for phase in 1, 3, 0, 2:  # lines four apart hardly see each other, and are revised together
            rows = np.s_[phase::4]
            owed = np.asarray(cv2.filter2D(wanted - widths, -1, coupling[:, None]), float)[rows]
            best = wanted[rows] + gaussian_filter1d(owed, 3, axis=1)
            costs = (best[..., None] - best[..., None].clip(THINNEST, THICKEST)) ** 2 + tolls[rows]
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

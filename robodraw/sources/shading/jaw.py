"""The line of a jaw. Skin on skin has too faint an edge to be traced, so it is sought where it must lie."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import STEP, Grid
from robodraw.sources.shading.grid import at, blur
from robodraw.sources.shading.sitters import Face
from robodraw.sources.shading.strokes import clipped

ANGLES = np.radians(np.arange(-72, 73, 2))  # of the rays from the middle of a face, either side of the chin
REACHES = np.linspace(0.74, 1.1, 37)  # along each, in shares of the way to the edge of the face's map
SOFTNESS = 1 / 90  # face widths
USUAL, STRAYING = (
    0.9,
    0.17,
)  # the map takes in some neck; so far from the usual reach, an edge counts for half
CLEAR = 2.0  # usual slopes, past which an edge counts for little more, or a collar's would win
BEND = 0.15  # the price of a step in reach from one ray to the next, in such edges
SMOOTHING = 4  # rays
SHORTEST = 0.2  # face widths


def jaw(tone: Grid, face: Face, tilt: float, free: Mask) -> list[Points]:
    """The path across the rays with the steepest slopes of tone, by the Viterbi algorithm, where `free`."""
    middle = np.array([face.x, face.y])
    rays = np.column_stack([np.sin(ANGLES - tilt), np.cos(ANGLES - tilt)])
    inside = _along(face.mask.astype(np.float32), middle + rays[:, None] * np.arange(face.width)[:, None])
    edge = rays * gaussian_filter1d(inside.sum(axis=1), SMOOTHING, mode="nearest")[:, None]
    tones = _along(blur(tone, SOFTNESS * face.width), middle + edge[:, None] * REACHES[:, None])
    slopes = np.gradient(tones, axis=1).clip(0)  # a chin casts a shadow
    gains = np.tanh(slopes / (CLEAR * slopes.mean() + 1e-9)) / (1 + ((REACHES - USUAL) / STRAYING) ** 2)
    prices = BEND * np.subtract.outer(*[np.arange(len(REACHES))] * 2) ** 2
    for ray in range(1, len(gains)):
        gains[ray] += (gains[ray - 1] - prices).max(axis=1)
    path = [int(gains[-1].argmax())]
    for earlier in gains[-2::-1]:
        path.insert(0, int((earlier - prices[path[0]]).argmax()))
    reaches = gaussian_filter1d(REACHES[path], SMOOTHING / 2, mode="nearest")
    return clipped([resample(middle + edge * reaches[:, None], STEP)], free, SHORTEST * face.width)


def _along(grid: Grid, places: Points) -> Points:
    return at(grid, places.reshape(-1, 2)).reshape(places.shape[:2])

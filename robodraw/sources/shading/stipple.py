"""A tone as dots, spread by weighted Lloyd relaxation (Secord, 2002).

Every dot costs a lift, so pen-point dots would take many hours to reach a tone. These swell with it instead.
"""

import math

import cv2
import numpy as np
from PIL import Image

from robodraw.core.drawing import Points
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, as_points, at, blur
from robodraw.sources.shading.strokes import Floats
from robodraw.vision import filters

DOTS_A_CELL = 0.036  # in black: about 1.8 mm apart for a 0.5 mm pen
DARKEST = 0.52  # the share of the paper that dots cover in black; more would make them touch
PALEST = 0.04  # the tone below which there are none
CROWDING = 0.65  # the power of the tone by which dots multiply; their size makes up the rest
LARGEST = 1.4  # times the usual area for its tone, so that a lone dot in a pale area is no blot
ROUNDS = 12
CELLS_A_DOT = 30  # where they are densest, on the grid on which they are spread
TURN = 0.9 * PEN  # between the turns that fill a dot
POINTS_A_TURN = 10


def stipple(tone: Grid, fineness: float, seed: int) -> list[Points]:
    density = DOTS_A_CELL * fineness * tone**CROWDING * (tone > PALEST)
    centres, masses = spread(density, tone * (tone > PALEST), seed)
    masses = np.minimum(
        masses, LARGEST * at(blur(tone, 3), centres) ** (1 - CROWDING) / (DOTS_A_CELL * fineness)
    )
    return [
        _dot(centre, math.sqrt(DARKEST * mass / math.pi))
        for centre, mass in zip(centres, masses, strict=True)
    ]


def spread(density: Grid, tone: Grid, seed: int) -> tuple[Points, Floats]:
    """Evenly spaced points, `density` to a cell, and how much of the `tone` lies nearest to each."""
    zoom = math.sqrt(CELLS_A_DOT * max(float(density.max()), 1e-6))
    small = filters.scaled(density.astype(np.float32), zoom)
    area = density.size / small.size
    # Error diffusion starts them with the right number everywhere; the noise keeps it from forming rows.
    start = 255 * small * area * np.random.default_rng(seed).uniform(0.7, 1.3, small.shape)
    dithered = np.floor(start + np.random.default_rng(seed + 1).random(small.shape)).astype(np.uint8)
    points = np.argwhere(np.asarray(Image.fromarray(dithered).convert("1"))).astype(float)
    if not len(points):
        return points, np.empty(0)
    y, x = np.indices(small.shape).reshape(2, -1)
    pull = small.ravel().astype(float) ** 2 + 1e-12  # points settle at the root of the weight
    for _ in range(ROUNDS):
        free = np.ones(small.shape, np.uint8)
        free[tuple(np.rint(points).astype(int).T)] = 0
        labels = cv2.distanceTransformWithLabels(free, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
        nearest = labels.ravel() - 1
        sums = [np.bincount(nearest, pull * values) for values in (1, y, x)]
        points = np.column_stack(sums[1:]) / sums[0][:, None]
    masses = np.bincount(nearest, filters.resize(tone, small.shape).ravel() * area).astype(float)
    return (points[:, ::-1] + 0.5) * np.divide(density.shape, small.shape)[::-1] - 0.5, masses


def _dot(centre: Floats, radius: float) -> Points:
    """Once around its edge, and then inwards until no paper shows."""
    reach = radius - PEN / 2
    if reach < 0.15 * PEN:
        return centre[None]
    turns = 1 + max(reach - PEN / 2, 0) / TURN + 0.5 * (reach > PEN / 2)
    around = np.linspace(0, turns, math.ceil(turns * POINTS_A_TURN * max(reach / PEN, 1) ** 0.5) + 1)
    path = (reach - TURN * (around - 1).clip(0)).clip(0) * np.exp(2j * np.pi * around)
    return np.asarray(centre + as_points(path))

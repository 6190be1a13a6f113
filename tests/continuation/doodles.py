"""Starts as a visitor might draw them, none of which is in the sketchbook."""

import numpy as np
from scipy.spatial import cKDTree

from robodraw.core.drawing import resample
from robodraw.core.render import render

TURN = np.linspace(0, 2 * np.pi, 80)


def ring(x, y, width, height=None, wobble=0.03):
    radius = 1 + wobble * np.sin(3 * TURN + x)
    return np.column_stack([x + width * radius * np.sin(TURN), y - (height or width) * radius * np.cos(TURN)])


def line(*coordinates):
    return np.array(coordinates, float).reshape(-1, 2)


def cloud(x, y, width):
    radius = 1 + 0.22 * np.abs(np.sin(4 * TURN))
    return np.column_stack([x + width * radius * np.cos(TURN), y + 0.5 * width * radius * np.sin(TURN)])


def picture(strokes, size=(400, 400), pen=2.5):
    return np.uint8(255 * (1 - render(strokes, size, pen).darkness))


def points(strokes):
    return np.concatenate([resample(stroke, 0.5) for stroke in strokes])


def gaps(strokes, others):
    return cKDTree(points(others)).query(points(strokes))[0]


CAT = [ring(200, 220, 80, 68), line(140, 174, 138, 104, 186, 153), line(218, 153, 268, 108, 262, 177)]
HOUSE = [line(120, 190, 122, 320, 284, 318, 280, 188, 120, 190), line(120, 190, 198, 96, 280, 188)]

"""Other hands, pens and scanners for the same strokes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from robodraw.core.drawing import Points, pack, resample, unpack
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.training.strokes import fit

SIDE = 128


def lean(rng: Generator, amount: float) -> Points:
    """A 2 x 2 matrix that slants, turns and stretches."""
    slant, turn, stretch = rng.normal(0, amount * np.array([0.12, 0.05, 0.12]))
    return np.array([[np.exp(stretch), turn], [slant - turn, 1]])


def rewrite(strokes: Sequence[Points], rng: Generator, brush: bool) -> list[Points]:
    """Bend the whole, move and lengthen each stroke so that other ones touch, and join some up."""
    carelessness = rng.uniform(0, 1)
    moved: list[Points] = []
    ticks = rng.uniform(0.2, 1) if brush and rng.random() < 0.5 else 0
    gaps = rng.uniform(0, 3.5) if brush and rng.random() < 0.6 else 0
    joining = 0.3 if rng.random() < 0.06 else 0
    for stroke in fit(strokes, SIDE):
        line = resample(stroke, 2.0) if len(stroke) < 12 else stroke
        if len(line) > 3:
            line = _restyle(line, rng, carelessness, ticks, gaps)
        line = line + rng.normal(0, carelessness * (1.3 if brush else 2), 2)
        if moved and rng.random() < joining and np.hypot(*(line[0] - moved[-1][-1])) < 0.5 * SIDE:
            line = np.vstack([moved.pop(), line])
        moved.append(line)
    points, offsets = pack(moved)
    waves = np.sin(points @ rng.normal(0, 3 / SIDE, (2, 4)) + rng.uniform(0, 7, 4))
    points = (points + waves @ rng.normal(0, 2 if brush else 3.5, (4, 2))) @ lean(rng, 0.5)
    if brush:
        points[:, 1] -= points[:, 0] * rng.uniform(-0.02, 0.12)  # written bars rise to the right
    return fit(unpack(points, offsets), SIDE)


def _restyle(line: Points, rng: Generator, carelessness: float, ticks: float, gaps: float) -> Points:
    for _ in range(2):  # each end in turn
        line = line[::-1]
        reach = rng.normal(-gaps, 1.5 * carelessness)
        away = np.hypot(*(line - line[0]).T)
        inner = int(np.argmax(away > max(-reach, 2)))
        if 0 < inner < len(line) / 2:
            tip = line[0] + (line[0] - line[inner]) / away[inner] * reach
            line = np.vstack([tip, line[inner:]])
    if rng.random() < ticks:  # a brush lands from the upper left, and bows its line
        bow = np.sin(np.linspace(0, np.pi, len(line)))[:, None] * rng.normal(0, 0.8, 2)
        return np.vstack([line[0] - rng.uniform([1, 0.5], [4, 4]), line + bow])
    if rng.random() < 0.05 * carelessness:  # a pen skids as it lands
        return np.vstack([line[0] + rng.normal(0, 4, 2), line])
    return line


def photograph(strokes: Sequence[Points], rng: Generator, fine: bool) -> Ink:
    """The strokes under a pen of any width, sometimes blurred and noisy."""
    width = (
        rng.uniform(1.6, 3)
        if fine
        else rng.uniform(2.4, 3.6)
        if rng.random() < 0.55
        else rng.uniform(1.7, 6.5)
    )
    darkness = render(strokes, (SIDE, SIDE), width).darkness
    if rng.random() < 0.3:
        blurred = np.asarray(cv2.GaussianBlur(darkness, (0, 0), rng.uniform(0.4, 1.2)))
        noise = rng.standard_normal(darkness.shape, np.float32) * rng.uniform(0, 0.05)
        darkness = (
            (blurred / max(np.median(blurred[darkness > 0.9]), 0.3) + noise).clip(0, 1).astype(np.float32)
        )
    return Ink(darkness)

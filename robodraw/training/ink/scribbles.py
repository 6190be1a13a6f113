"""Colouring without lifting the hand: to and fro, or round and round, with slivers of paper left between."""

from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.training.ink.dice import Dice, Plane, blank, turned
from robodraw.training.ink.figures import CENTRE, Strokes
from robodraw.training.ink.pens import Tool, draw
from robodraw.vision import filters

LAYERS = 3  # of strokes that are drawn apart, so that neighbours darken where they overlap


def scribbled(dice: Dice, area: Mask, tool: Tool) -> Plane:
    """How much of the tool's density is left on the paper."""
    depths = filters.depth(area)
    tool = replace(tool, width=min(tool.width, float(depths.max())), passes=1, stray=0, skip=0, nib=0)
    spacing = max(tool.width * dice.between(0.45, 1.15), 1.2)
    within = depths > tool.width / 2
    rounds = _rounds(dice, depths, tool.width / 2, spacing)
    strokes = rounds if dice.chance(0.35) else _swings(dice, within, spacing) + rounds[: dice.chance(0.5)]
    amount = blank()
    for layer in range(LAYERS):
        amount += draw(dice, strokes[layer::LAYERS], tool).amount
    return np.asarray(np.minimum(amount, amount ** dice.between(0.15, 0.8)), np.float32)


def _rounds(dice: Dice, depths: Plane, inset: float, spacing: float) -> Strokes:
    """From the outline inwards."""
    strokes = []
    for level in np.arange(inset, min(depths.max(), 150), spacing):
        inside = (depths > level).view(np.uint8)
        for contour in cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            points = contour[:: min(1 + len(contour) // 12, 6), 0].astype(float)
            strokes.append(np.vstack([points, points[:1]]) + dice.rng.normal(0, min(level, spacing) / 3, 2))
    return strokes


def _swings(dice: Dice, within: Mask, spacing: float) -> Strokes:
    """Across the area, each bowed by the wrist and askew to the one before."""
    angle, bow = dice.angle(), dice.rng.normal(0, 0.002)
    along, across = turned(np.argwhere(within)[:, ::-1] - CENTRE, -angle).T
    rows = (across - bow * along**2) / spacing
    on_row = np.abs(rows - np.rint(rows)) * spacing < 0.7
    along, rows = along[on_row], np.rint(rows[on_row])
    strokes = []
    for row in np.unique(rows):
        places = np.sort(along[rows == row])
        for run in np.split(places, np.flatnonzero(np.diff(places) > 4) + 1):
            ends = run[[0, -1]] + dice.rng.normal(0, min(spacing / 2 + 1, 4), 2)
            x = np.linspace(ends[0], ends[1], 8)
            y = spacing * (row + np.linspace(-0.4, 0.4, 8) * (-1) ** row + dice.rng.normal(0, 0.25))
            strokes.append(turned(np.column_stack([x, y + bow * x**2]), angle) + CENTRE)
    return strokes

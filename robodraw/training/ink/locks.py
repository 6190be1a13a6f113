"""Narrow colouring: hair, a trunk or a trouser leg, in many strokes side by side. It is no broad line."""

from dataclasses import replace

import numpy as np

from robodraw.training.ink.artwork import Front
from robodraw.training.ink.compositions import INKED_IN
from robodraw.training.ink.dice import SIDE, Dice, blank, coloured, turned
from robodraw.training.ink.figures import Strokes
from robodraw.training.ink.pens import CRAYONS, LUMA, draw
from robodraw.training.ink.scribbles import LAYERS
from robodraw.vision import filters


def add_locks(dice: Dice, front: Front) -> None:
    pen = front.tool
    tool = replace(pen, width=min(pen.width * dice.scale(0.7, 1.5), 6), passes=1, stray=0, skip=0, nib=0)
    if dice.chance(0.5):
        tool = replace(tool, density=dice.near(dice.pick(CRAYONS), 0.2) * dice.scale(0.5, 1.8))
    breadth = min(max(pen.width, 2) * dice.scale(3.2, 7), 45)
    strokes = [line for _ in range(dice.count(1, 3)) for line in _lock(dice, breadth, tool.width)]
    amount, inked = blank(), blank()
    for layer in range(LAYERS):
        marks = draw(dice, strokes[layer::LAYERS], tool)
        amount, inked = amount + marks.amount, np.maximum(inked, marks.label)
    density = coloured(np.minimum(amount, amount ** dice.between(0.2, 0.8)), tool.density)
    closed = filters.closing(inked > 0.5, filters.disc(breadth / 3))
    area = filters.opening(closed, filters.disc(breadth / 2.5))
    if not area.any():
        return
    colour = np.median(density[area], axis=0)
    front.density += density
    if colour @ LUMA > pen.strength:  # or the lines would show through it
        front.ink = front.ink * ~area
    if colour.min() > INKED_IN:
        front.solid, front.ink = np.maximum(front.solid, area), np.maximum(front.ink, closed)
    else:
        front.tint = np.maximum(front.tint, area)


def _lock(dice: Dice, breadth: float, width: float) -> Strokes:
    """Along an arc, fanning out, and each of its own length."""
    length, at, angle = breadth * dice.scale(2.5, 12), dice.point(-SIDE / 5), dice.angle()
    bow, fan = dice.rng.normal(0, 0.35), dice.between(0, 0.5)
    strokes = []
    for aside in np.arange(-breadth / 2, breadth / 2, max(width, 1) * dice.between(0.4, 1)):
        along = np.linspace(-1 + dice.between(0, 0.3), 1 - dice.between(0, 0.5), 14)
        off = aside * (1 + fan * along) + dice.rng.normal(0, breadth / 10) * along
        strokes.append(
            turned(np.column_stack([along * length / 2, off + bow * length * along**2 / 2]), angle) + at
        )
    return strokes

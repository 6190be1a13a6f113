"""A small part of a large drawing: a line or two that pass through, with nothing near to vouch for them."""

from dataclasses import replace

import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.training.ink import figures
from robodraw.training.ink.artwork import Front
from robodraw.training.ink.dice import SIDE, Dice, turned
from robodraw.training.ink.figures import CENTRE, Library
from robodraw.training.ink.pens import BLUE, choose_tool
from robodraw.vision import filters


def fragment_page(dice: Dice, library: Library) -> Front:
    tool = choose_tool(dice, dice.pick(["ballpoint"] * 4 + ["pencil"] * 3 + ["marker", "crayon"]), 1)
    tool = replace(tool, width=dice.scale(1, 4 if dice.chance(0.7) else 8), passes=1, stray=0, skip=0)
    if dice.chance(0.3):
        tool = replace(tool, density=dice.near(BLUE, 0.08) ** dice.between(0.6, 1.6) * dice.scale(0.3, 2.2))
    front = Front(tool, dice.tilt())
    for _ in range(dice.pick([1, 1, 2, 3])):
        quick = replace(tool, density=tool.density * dice.between(0.5, 1), easing=dice.between(0.15, 0.6))
        front.add_lines(dice, [_passing_line(dice, front.angle)], quick)
    front.tool = replace(tool, density=(tool.density + quick.density) / 2)  # which the rules are paler than
    if dice.chance(0.4):  # far from the middle of the photo, and out of focus
        front.density = filters.blur(front.density, dice.between(0.7, 1 + tool.width / 3))
    elif dice.chance(0.5):  # a label or a symbol, which is firm and sharp, or it would be show-through
        front.add_lines(dice, figures.crowd(dice, library, tool.width)[:6], tool)
    return front


def _passing_line(dice: Dice, angle: float) -> Points:
    """The side or the corner of a frame, a connector or a wide curve, perhaps right beside the margin."""
    aside = dice.between(-1, 1) * SIDE / 2 if dice.chance(0.8) else SIDE / 2 - dice.between(2, 15)
    line = np.array([[-SIDE, 0], [SIDE if dice.chance(0.6) else dice.between(-50, 90), 0]])
    if line[1, 0] < SIDE and dice.chance(0.7):
        line = np.vstack([line, line[1] + (dice.between(-15, 15), dice.pick([-SIDE, SIDE]))])
    line = resample(line, 3)
    line[:, 1] += aside + dice.pick([0, 0, 1]) * dice.rng.normal(0, 0.003) * line[:, 0] ** 2
    if dice.chance(0.92):  # without a ruler
        along = np.arange(len(line))[:, None]
        for period, sway in (dice.between(12, 40), dice.scale(1, 6)), (dice.between(2, 5), 0.3):
            line += sway * dice.between(0.3, 1) * np.sin(along / period + dice.rng.uniform(0, 7, 2))
    heading = dice.angle() if dice.chance(0.2) else angle + dice.count(0, 3) * np.pi / 2
    return np.asarray(turned(line, heading + dice.rng.normal(0, 0.02)) + CENTRE)

"""What is around a page and over it: desks and hands. All are RGB reflectances, 0 to 1."""

import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.dice import (
    SIDE,
    Colour,
    Dice,
    Plane,
    blank,
    coloured,
    spread,
    turned,
)
from robodraw.training.ink.pens import Tool, draw
from robodraw.training.ink.things import SKIN, WOOD, leaves, natural_colour
from robodraw.vision import filters


def desk(dice: Dice, paper: Colour, tidy: bool) -> Plane:
    kind = dice.pick(
        ["wood", "wood", "wood", "cloth", "plain", "pale", "pale", "lid", "plain" if tidy else "clutter"]
    )
    if kind == "clutter":
        return leaves(dice, dice.count(3, 250))
    if kind == "lid":
        return spread(blank() + dice.scale(0.005, 0.12))
    if kind == "wood":
        grain = dice.noise(dice.scale(1, 6), dice.scale(6, 50), dice.tilt()) + 0.4 * dice.noise(30)
        texture = dice.warped(grain, dice.between(0, 5), 70) * dice.scale(0.04, 0.3)
        return coloured(
            np.exp(texture), dice.near(WOOD, 0.08) ** dice.between(0.5, 2.2) * dice.between(0.2, 0.9)
        )
    texture = dice.clouds(dice.scale(2, 25), 0.9) * dice.scale(0.004, 0.3 if kind == "cloth" else 0.04)
    if kind == "pale":
        return coloured(np.exp(texture), dice.near(paper.tolist(), 0.025) * dice.between(0.78, 0.98))
    return coloured(np.exp(texture), natural_colour(dice) * 0.8)


def sheet(dice: Dice, whole: bool) -> Plane:
    """The signed distance into a sheet that is all in view, or of which only a side or a corner is."""
    angle = dice.tilt()
    centre = figures.CENTRE + dice.rng.normal(0, 10, 2)
    distance = blank() + SIDE
    for side in range(4):
        if whole or side == 0 or dice.chance(0.35):
            turn = angle + (side if whole or side else dice.count(0, 3)) * np.pi / 2
            reach = dice.between(45, 112) if whole or dice.chance(0.4) else dice.between(85, 115)
            edge = dice.ramp(turn + dice.rng.normal(0, 0.05), centre) + reach
            distance = np.minimum(distance, edge)
    return distance + dice.scale(0.1, 3) * dice.clouds(90, dice.pick([0.1, 0.1, 0.6]))


def arm(dice: Dice) -> tuple[Plane, Plane]:
    """A hand, a sleeve or a pen that reaches in from the frame: its cover and its look."""
    angle, width = dice.angle(), dice.scale(14, 70)
    wrist = figures.CENTRE - turned(np.array([dice.between(50, 130), 0]), angle)
    limb = np.array([[-SIDE, 0.0], [0, 0]])
    cover = draw(dice, [turned(limb, angle) + wrist], Tool(width, np.ones(3, np.float32))).label
    if dice.chance(0.7):
        tips = [turned(np.array([[0.0, 0], [width * 1.1, 0]]), angle + 0.3 * k) for k in range(-2, 3)]
        fingers = [tip * dice.between(0.7, 1.2) + wrist for tip in tips]
        cover = np.maximum(cover, draw(dice, fingers, Tool(width / 4, np.ones(3, np.float32))).label)
    colour = dice.near(SKIN, 0.06) * dice.between(0.25, 0.95) if dice.chance(0.7) else natural_colour(dice)
    shade = (0.35 + 0.65 * filters.blur(cover, width / 7)) * np.exp(dice.scale(0.03, 0.2) * dice.clouds(20))
    return filters.blur(cover, dice.scale(0.5, 2)), coloured(shade, colour)

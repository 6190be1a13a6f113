"""Lined, squared and dotted paper, with its margin, and the lines that people draw along its rules."""

from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.training.ink import figures
from robodraw.training.ink.artwork import DARKEST_RULE, Front
from robodraw.training.ink.dice import SIDE, Colour, Dice, Plane, blank, coloured, filled, step
from robodraw.training.ink.pens import BLACK, BLUE, GREEN, PINK, RED, SKY, THINNEST_LABEL
from robodraw.vision import filters

ACROSS, DOWN = 0.0, np.pi / 2  # the two ways in which rules run


class Grid(NamedTuple):
    """Where the rules lie, on a page that curls and is seen askew."""

    dice: Dice
    pitch: float
    angle: float
    origin: Points
    bow: Plane
    perspective: float

    def offset(self, way: float) -> Plane:
        """In px on the flat page, from the rule through the origin."""
        ramp = self.dice.ramp(self.angle + way, self.origin)
        return np.asarray((ramp + self.bow) * (1 + self.perspective * ramp / SIDE), np.float32)

    def lines(self, way: float, width: float, every: int = 1) -> Plane:
        offset, apart = self.offset(way), every * self.pitch
        return step(width / 2 - np.abs(offset - apart * np.rint(offset / apart)))


def ruling(dice: Dice, front: Front, strength: float) -> Plane:
    """Its density. Coloured rules may be as dark as the writing; those in the ink's colour are paler."""
    kind = dice.pick(["lined"] * 7 + ["squared"] * 6 + ["dotted"])
    widest = 40 if not front.ink.any() else 130 if kind == "lined" else 90  # a line by itself is ink
    pitch = max(dice.scale(6, widest) if dice.chance(0.6) else dice.between(16, 55), 3 * front.tool.width)
    width = min(dice.scale(0.8, 5), max(pitch / 8, 0.8), 1.5 * front.tool.width)
    # A rule far finer than the pen is no stroke of it, however dark.
    strength *= min(max(front.tool.width / width / 3, 1), 1.5)
    bow = dice.scale(0.03, 3) * dice.noise(250)
    if dice.chance(0.12):  # towards the spine
        bow += dice.between(-25, 25) * np.square(dice.ramp(front.angle + DOWN).clip(0) / SIDE)
    grid = Grid(
        dice, pitch, front.angle + dice.rng.normal(0, 0.03), dice.point(), bow, dice.rng.normal(0, 0.04)
    )
    usual = [BLUE, BLUE, SKY] if kind == "lined" else [BLACK] * 3
    hue = dice.near(dice.pick([*usual, *usual, BLACK, BLUE, SKY, GREEN, RED]), dice.scale(0.03, 0.15))
    # Where several rules are in view, their even spacing gives them away.
    darkest = (0.8 if _is_like_the_ink(hue, front) else 1.4) * (1 if pitch < SIDE / 5 else 0.55)
    darkness = min(strength * dice.between(0.05, darkest), DARKEST_RULE)
    rules = _rules(dice, grid, kind, width)
    for _ in range(dice.pick([0, 1, 1, 2, 3] if kind == "squared" else [0, 0, 1]) * front.ink.any()):
        _add_box(dice, front, grid)
    margin = np.zeros_like(front.density)
    if dice.chance(0.65):
        way = dice.pick([DOWN, DOWN, ACROSS])
        margin = _margin(dice, front, grid, way, width, hue * darkness, strength)
        if dice.chance(0.3):  # the rules end there
            rules *= step(grid.offset(way) * dice.pick([1, -1]))
    return coloured(rules, hue * darkness) + margin


def exercise_book(dice: Dice, front: Front) -> Plane:
    """The density of a few rules from close by. They may be as dark as a pencil, but are finer."""
    bow, perspective = dice.scale(0.03, 2) * dice.noise(250), dice.rng.normal(0, 0.06)
    grid = Grid(dice, dice.scale(14, 75), front.angle, dice.point(), bow, perspective)
    width = min(max(front.tool.width * dice.between(0.25, 0.8), 0.6), grid.pitch / 12)
    rules = _rules(dice, grid, dice.pick(["lined"] * 4 + ["squared"]), width)
    hue = dice.near(dice.pick([BLACK, BLACK, BLACK, BLUE, SKY]), 0.06)
    return coloured(rules, hue * min(front.tool.strength * dice.between(0.2, 1), DARKEST_RULE / 2))


def squared_pad(dice: Dice, front: Front) -> Plane:
    """The density of the commonest squared paper: pale, fine rules, of which a bolder one is the margin."""
    bow, perspective = dice.scale(0.03, 2) * dice.noise(300), dice.rng.normal(0, 0.03)
    grid = Grid(dice, dice.between(12, 48), front.angle, dice.point(), bow, perspective)
    width, strength = (
        dice.between(0.6, 1 + grid.pitch / 35),
        front.tool.strength * min(front.tool.width / 2, 1),
    )
    hue = dice.near(dice.pick([BLACK, BLACK, BLACK, BLACK, BLUE, SKY, GREEN]), 0.05)
    darkness = min(strength * dice.scale(0.1, 0.6), DARKEST_RULE / 2)
    rules = darkness * _rules(dice, grid, dice.pick(["squared"] * 4 + ["lined"]), width)
    if dice.chance(0.6):
        offset = grid.offset(dice.pick([ACROSS, DOWN])) + dice.pick([0, 0, 0, dice.between(0, grid.pitch)])
        bold = min(darkness * dice.scale(1.2, 4), strength * (0.7 if _is_like_the_ink(hue, front) else 1.1))
        margin = step(width * dice.between(0.5, 1.3) - np.abs(offset)) * (1 + 0.06 * dice.noise(1))
        rules = np.maximum(rules * step(offset + SIDE * 9 * dice.chance(0.8)), margin * max(bold, darkness))
    for _ in range(dice.pick([0, 0, 1, 1, 2])):
        _add_box(dice, front, grid)
    return coloured(rules, hue)


def _is_like_the_ink(hue: Colour, front: Front) -> bool:
    return bool(np.abs(hue / hue.sum() - front.tool.density / front.tool.density.sum()).sum() < 0.2)


def _rules(dice: Dice, grid: Grid, kind: str, width: float) -> Plane:
    rules = grid.lines(ACROSS, width)
    if kind != "lined":
        rules = (np.maximum if kind == "squared" else np.minimum)(rules, grid.lines(DOWN, width))
    if kind == "squared" and grid.pitch < 14 and dice.chance(0.4):
        rules = rules * 0.6 + 0.5 * np.maximum(grid.lines(ACROSS, width, 5), grid.lines(DOWN, width, 5))
    if dice.chance(0.2):  # those on the back
        behind = np.roll(rules, dice.count(2, round(grid.pitch)), (0, 1))
        rules += dice.between(0.1, 0.4) * filters.blur(behind, 0.8)
    if dice.chance(0.25):  # the head of the page has none, and nor may its sides
        for way in (ACROSS, DOWN)[: dice.pick([1, 1, 2])]:
            rules *= step(grid.offset(way) * dice.pick([1, -1]) + dice.pick([width, width, grid.pitch / 2]))
    if dice.chance(0.15):  # a label, correcting fluid or a glare hides some
        patch = filled([figures.blob(dice, dice.scale(20, 110)) + dice.point()])
        rules *= 1 - filters.blur(patch, dice.scale(0.5, 8))
    for size in (dice.scale(1, 3), dice.scale(4, 200)):  # the printer's screen, and uneven inking
        rules *= np.clip(1 + dice.scale(0.02, 0.35) * dice.noise(size), 0, 2)
    return rules


def _margin(
    dice: Dice, front: Front, grid: Grid, way: float, width: float, rule: Colour, strength: float
) -> Plane:
    """Right across the page and perfectly even: in red, or bolder than the rules but in their colour."""
    if dice.chance(0.7):
        firmest = strength * (0.75 if _is_like_the_ink(rule, front) else 1.3)
        colour = rule * max(min(dice.scale(1.2, 5), firmest / float(rule.mean())), 1)
    else:
        colour = dice.near(dice.pick([RED, RED, PINK]), 0.15)
        colour *= min(strength * dice.between(0.25, 0.7 if _is_like_the_ink(colour, front) else 2.2), 1)
    width *= dice.between(1, 2.2)
    line = blank()
    for number in range(dice.pick([1, 1, 1, 1, 2, 3])):
        line += step(width / 2 - np.abs(grid.offset(way) - number * (2 * width + 2)))
    return coloured(line, colour)


def _add_box(dice: Dice, front: Front, grid: Grid) -> None:
    """A box or a line drawn on the rules, which is ink."""
    outside, cells = [], round(100 / grid.pitch)
    for way in ACROSS, DOWN:
        middle, half = dice.count(-cells, cells), dice.count(0, 2 * cells)
        outside.append(np.abs(grid.offset(way) - middle * grid.pitch) - half * grid.pitch)
    off = np.abs(np.maximum(*outside) + dice.scale(0.35, 3) * dice.noise(120))
    front.ink = np.maximum(front.ink, step(max(front.tool.width / 2, THINNEST_LABEL) - off))
    pressure = np.exp(front.tool.fade * dice.noise(40)) * (1 + 0.5 * front.tool.grain * dice.noise(1))
    pressure *= np.exp(dice.between(0.08, 0.25) * dice.noise(dice.scale(3, 12)))  # unlike print, it wavers
    pressure *= min(dice.between(0.4, 1.25), 1)  # along a ruler, people press less
    front.density += coloured(step(max(front.tool.width, 1) / 2 - off) * pressure, front.tool.density)

"""Paper and all that is on it but is not ink: grain, stains, creases and the back's writing."""

from dataclasses import replace

import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.artwork import Front
from robodraw.training.ink.dice import Colour, Dice, Plane, X, Y, blank, coloured, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import BLACK, SEPIA, Tool, draw
from robodraw.training.ink.ruling import ruling
from robodraw.vision import filters

# Densities in red, green and blue.
WHITE, CREAM, AGED, BROWN = (0.05, 0.05, 0.05), (0.05, 0.09, 0.22), (0.14, 0.28, 0.55), (0.3, 0.55, 0.95)
LEGAL_PAD, RUST = (0.04, 0.06, 0.45), (0.55, 1, 1.6)


def paper_colour(dice: Dice, aged: bool) -> Colour:
    if not aged and dice.chance(0.5):
        return dice.near(WHITE, 0.3)
    if dice.chance(0.06):
        return dice.rng.uniform(0.03, 0.9, 3).astype(np.float32)
    return dice.near(dice.pick([*[WHITE] * 6, CREAM, CREAM, AGED, AGED, BROWN, LEGAL_PAD]), 0.15)


def flaws(dice: Dice, front: Front, library: Library, worn: bool, ruled: bool, amount: float) -> Plane:
    """Their density. Most are in proportion to the ink, and all but the ruling to the `amount`."""
    strength = min(front.tool.strength * min(front.tool.width / 2, 1), 1.6)
    wear = 1 if worn else 0.1 if front.tint.any() else 0.3
    grey = _grain(dice) * min(strength * dice.scale(0.004 if ruled else 0.012, 0.13 if worn else 0.09), 0.12)
    if dice.chance(0.25):
        grey += _creases(dice) * min(dice.scale(0.1, 0.9), 1.2 * strength)
    density = spread(grey)
    density += hole_rim(dice, front) * dice.chance(0.2 * ruled)
    if dice.chance(0.4 * wear):
        density += coloured(_stains(dice), _dirt(dice) * min(dice.scale(0.08, 0.9), 0.8 * strength))
    if dice.chance(0.4 * wear):
        density += coloured(_specks(dice, front.tool), _dirt(dice) * strength * dice.scale(0.15, 0.8))
    if dice.chance(0.75 * max(wear, 0.8 * ruled)):  # a notebook's paper is thin
        hue = front.tool.density / front.tool.strength if dice.chance(0.6) else _dirt(dice)
        # Through thin paper it is as sharp as the front, and so is pencil that was rubbed out or inked over.
        sharp = dice.chance(0.6 if ruled else 0.35) and not front.tint.any()
        share = dice.scale(0.06, 0.24 if ruled else 0.16) if sharp else dice.between(0.08 + 0.1 * worn, 0.6)
        density += coloured(_show_through(dice, front, library, sharp), hue * strength * share)
    return density * amount + (ruling(dice, front, strength) if ruled else 0)


def _dirt(dice: Dice) -> Colour:
    return dice.near(dice.pick([BLACK, SEPIA, RUST]), 0.08)


def _grain(dice: Dice) -> Plane:
    grain = dice.noise(dice.scale(0.8, 2.5)) + dice.between(0, 0.8) * dice.clouds(dice.scale(6, 50))
    if dice.chance(0.3):  # laid lines, fibres, or a scanner's streaks
        grain += dice.between(0.3, 1) * dice.noise(dice.scale(1, 4), dice.scale(3, 60), dice.tilt())
    if dice.chance(0.25):
        grain *= np.exp(0.45 * dice.noise(70))
    return grain


def _stains(dice: Dice) -> Plane:
    """Foxing, smears, and water marks with their darker rims."""
    size = dice.scale(7, 110)
    depth = dice.clouds(size, dice.between(0.15, 0.6)) - dice.between(0.2, 1.2) - 8 / size
    softness = dice.scale(0.04, 1.5) + 2 / size
    stain = step(depth, softness)
    if size > 25 and dice.chance(0.5):
        stain *= 0.6 + 0.5 * np.exp(-np.abs(depth) * dice.between(2, 8))
    return np.asarray(
        stain * np.clip(1 + dice.scale(0.03, 0.5) * dice.noise(dice.scale(1, 4)), 0, 2), np.float32
    )


def _specks(dice: Dice, tool: Tool) -> Plane:
    """Dust, toner and flecks in the pulp: smaller than a dot of the pen, and often in swarms."""
    size = dice.between(0.8, max(min(tool.width / 2.5, 2.5), 1))
    swarm = dice.between(0, 0.7) * dice.noise(dice.scale(15, 80))
    return step(dice.noise(size) + swarm - dice.between(2.3, 3.8), 0.8)


def _creases(dice: Dice) -> Plane:
    """A fold has a lit side and a shaded one, which fade away from it."""
    shade = blank()
    for _ in range(dice.pick([1, 1, 1, 2, 4])):
        across = dice.ramp(dice.pick([dice.tilt(), dice.tilt() + np.pi / 2, dice.angle()]))
        across += dice.scale(0.2, 4) * dice.clouds(70, 0.3)
        side = step(across, dice.scale(1, 6))
        slope = np.exp(-np.abs(across) / dice.scale(3, 50)) * (side * 1.3 - dice.between(0.1, 0.6))
        valley = np.exp(-np.square(across / dice.scale(0.8, 5))) * dice.between(-0.3, 0.5)
        shade += (slope + valley) * np.clip(0.7 + 0.4 * dice.noise(80), 0, 1.3)
    return shade


def hole_rim(dice: Dice, front: Front) -> Plane:
    """Of a punched hole with white behind it: a crescent of shadow, which is sharp only on the outside."""
    (x, y), radius, lamp = dice.point(-10).tolist(), dice.scale(7, 30), dice.angle()
    inset = radius - np.hypot(X - x, Y - y)
    facing = (np.cos(np.arctan2(Y - y, X - x) - lamp) - dice.between(-0.6, 0.5)).clip(0, 1)
    shadow = step(inset) * facing * np.exp(-inset.clip(0) / dice.between(1, 1 + radius / 8))
    return spread(shadow * min(dice.scale(0.1, 0.7), front.tool.strength))


def _show_through(dice: Dice, front: Front, library: Library, sharp: bool) -> Plane:
    """The same hand from behind: mirrored, and blurred and mottled by the paper."""
    tool = replace(
        front.tool, width=front.tool.width * (1 if sharp else dice.scale(0.9, 2.5)), passes=1, pooling=0
    )
    if dice.chance(0.12):
        back = figures.printed(dice, dice.scale(12, 50), False, -front.angle)
    elif dice.chance(0.15):
        back = draw(dice, figures.diagram(dice, tool.width, -front.angle), tool).amount
    elif dice.chance(0.2):
        back = draw(dice, figures.doodles(dice, library, tool.width), tool).amount
    else:
        angle = -front.angle + (np.pi / 2 if dice.chance(0.3) else 0)
        heights = (3.5, 8) if sharp else (2.6, 16)
        words = figures.writing(dice, library, front.tool.width, angle, heights, dice.pick([0, 0.3, 0.6]))
        back = draw(dice, words, replace(tool, grain=0, skip=0) if sharp else tool).amount
    blur = dice.between(0.3, 1) if sharp else 0.6 + tool.width * dice.scale(0.06, 0.6)
    back = filters.blur(np.ascontiguousarray(back[:, ::-1]), blur)
    mottle = dice.between(0.05, 0.45) * dice.noise(dice.scale(1, 3)) + dice.between(0, 0.35) * dice.noise(20)
    return np.asarray(back * np.clip(1 + mottle * dice.pick([0, 1] if sharp else [1]), 0, 1.6), np.float32)

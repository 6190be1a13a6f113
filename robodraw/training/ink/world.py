"""What is not a page: desks, hands, and stand-ins for photographs. All are RGB reflectances, 0 to 1."""

import cv2
import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.dice import (
    SIDE,
    Colour,
    Dice,
    Plane,
    X,
    Y,
    blank,
    coloured,
    filled,
    spread,
    step,
    turned,
)
from robodraw.training.ink.pens import Tool, draw
from robodraw.vision import filters

WOOD, SKIN, FOLIAGE, SKY, GREY = (1, 0.66, 0.38), (1, 0.72, 0.58), (0.7, 1, 0.45), (0.55, 0.75, 1), (1, 1, 1)


def desk(dice: Dice, paper: Colour) -> Plane:
    kind = dice.pick(["wood", "wood", "wood", "cloth", "plain", "pale", "pale", "lid", "clutter"])
    if kind == "clutter":
        return photograph(dice)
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
    return coloured(np.exp(texture), _colour(dice) * 0.8)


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
    colour = dice.near(SKIN, 0.06) * dice.between(0.25, 0.95) if dice.chance(0.7) else _colour(dice)
    shade = (0.35 + 0.65 * filters.blur(cover, width / 7)) * np.exp(dice.scale(0.03, 0.2) * dice.clouds(20))
    return filters.blur(cover, dice.scale(0.5, 2)), coloured(shade, colour)


def photograph(dice: Dice) -> Plane:
    """Dead leaves (Lee, Mumford and Huang 2001): shaded, textured things of all sizes in a heap."""
    picture = _leaves(dice, dice.count(3, 250))
    if dice.chance(0.3):  # a background out of focus
        picture = filters.blur(picture, dice.scale(1, 6))
    layout = dice.pick(["full", "full", "subject", "subject", "backdrop", "backdrop", "horizon", "horizon"])
    if layout in ("backdrop", "horizon"):
        colour = dice.near(dice.pick([GREY, GREY, SKY, _colour(dice).tolist()]), 0.04)
        light = dice.scale(0.003, 0.2) * dice.clouds(dice.scale(40, 200), dice.between(0.1, 0.6))
        plain = coloured(np.exp(light), colour * dice.pick([1.2, 0.95, 0.8, 0.6, 0.3, 0.05]))
        skyline = dice.ramp(dice.rng.normal(0, 0.1), dice.point(-40)) + dice.scale(1, 20) * dice.clouds(40)
        picture = plain if layout == "backdrop" else mixed(plain, picture, step(skyline))
    for _ in range(dice.count(1, 3) if layout in ("subject", "backdrop") else dice.count(0, 1)):
        if dice.chance(0.25):
            picture = _with_head(dice, picture)
            break
        radius = dice.between(28, 110)
        outline = filled([figures.blob(dice, radius) + figures.CENTRE + dice.rng.normal(0, 30, 2)])
        outline = dice.warped(outline, dice.scale(0.3, 5), dice.scale(3, 30))
        roundness = 1 - dice.between(0, 1.2) * (1 - _soft(outline, radius / 4))
        picture = mixed(picture, _leaves(dice, dice.count(4, 200)) * spread(roundness.clip(0.1, 1)), outline)
    if dice.chance(0.12):  # stars, lamps, sparkle
        picture += spread(filters.blur(step(dice.noise(dice.scale(1, 4)) - dice.between(2.3, 3.2)), 0.7))
    if dice.chance(0.15):  # twigs, wires, whiskers
        twigs = [figures.rounded(dice.point() + dice.rng.normal(0, 30, (4, 2)), 2) for _ in range(6)]
        cover = draw(dice, twigs, Tool(dice.scale(0.6, 4), np.ones(3, np.float32), 0.4)).amount
        picture = mixed(picture, coloured(blank() + 1, _colour(dice)), cover.clip(0, 1))
    return picture


def mixed(under: Plane, over: Plane, cover: Plane) -> Plane:
    return under + (over - under) * spread(cover)


def _with_head(dice: Dice, picture: Plane) -> Plane:
    """A face is pale and smooth, with dark marks on it, and yet it is no drawing."""
    size, centre = dice.between(20, 90), figures.CENTRE + dice.rng.normal(0, 15, 2)

    def oval(x: float, y: float, width: float, height: float, softness: float) -> Plane:
        across, down = (X - float(centre[0])) / size - x, (Y - float(centre[1])) / size - y
        return step(1 - np.hypot(across / width, down / height), softness)

    picture = mixed(picture, _leaves(dice, dice.count(1, 90)), oval(0, 2.4, 1.7, 1.3, 0.03))
    strands = dice.warped(dice.noise(dice.scale(1, 3), 12, dice.rng.normal(1.5, 0.5)), 8, 40)
    hair = np.exp(dice.between(0.1, 0.4) * strands + 0.4 * dice.clouds(25))
    locks = oval(0, dice.between(-0.4, 0.3), dice.between(0.8, 1.2), dice.between(0.9, 1.5), 0.3)
    locks = step(locks - 0.5 + 0.15 * strands * (locks > 0), 0.3)
    picture = mixed(picture, coloured(hair, dice.near(WOOD, 0.1) * dice.scale(0.06, 0.7)), locks)
    shade = (0.6 + 0.4 * oval(dice.between(-0.4, 0.4), 0, 0.9, 1.1, 1)) * np.exp(0.07 * dice.clouds(size / 3))
    for x in (-0.3, 0.3):
        shade *= 1 - dice.between(0.1, 0.4) * oval(x, -0.1, 0.22, 0.14, 1.5)
        shade *= 1 - 0.8 * oval(x, -0.1, 0.12, 0.05, 0.8)
        shade *= 1 - dice.between(0.2, 0.7) * oval(x, -0.28, 0.2, 0.04, 1)
    shade *= (1 - 0.4 * oval(0, 0.3, 0.14, 0.05, 1.5)) * (1 - 0.5 * oval(0, 0.56, 0.25, 0.06, 0.8))
    skin = dice.near(SKIN, 0.05) ** dice.between(0.4, 1.3) * dice.between(0.4, 1.1)
    face = np.maximum(oval(0, 0.1, 0.72, 0.88, 0.06), oval(0, 1, 0.38, 0.6, 0.1))
    return dice.warped(mixed(picture, coloured(shade, skin), face), size / 25, size / 2)


def _soft(plane: Plane, sigma: float) -> Plane:
    return filters.resize(filters.blur(filters.resize(plane, (SIDE // 4, SIDE // 4)), sigma / 4), plane.shape)


def _colour(dice: Dice) -> Colour:
    hue = dice.near(dice.pick([WOOD, SKIN, SKIN, FOLIAGE, SKY, GREY, GREY]), dice.scale(0.03, 0.6))
    return np.asarray(hue / hue.max() * dice.between(0.08, 1), np.float32)


def _leaves(dice: Dice, count: int) -> Plane:
    labels = np.zeros((SIDE, SIDE), np.uint8)
    built, angle = dice.chance(0.35), dice.tilt()
    sizes = np.sort(1.5 + 110 * dice.rng.random(count) ** dice.between(3, 9))[::-1]
    for label, size in enumerate(sizes.tolist(), 1):
        degrees = np.degrees(angle if built else dice.angle())
        length = 2 * size if dice.chance(0.75) else dice.scale(15, 150)  # a strap, a mast or a fold
        box = dice.point().tolist(), (length, max(size * dice.scale(0.2, 2), 1)), float(degrees)
        if built:
            cv2.fillConvexPoly(labels, cv2.boxPoints(box).astype(np.int32), (label,))
        else:
            cv2.ellipse(labels, box, (label,), cv2.FILLED)
    palette = np.array([_colour(dice) for _ in range(dice.count(1, 5))])
    colours = palette[dice.rng.integers(len(palette), size=count + 1)]
    colours *= np.exp(dice.rng.normal(0, dice.between(0.2, 0.9), (count + 1, 1)))
    slope_x, slope_y, rough, furry = (
        dice.rng.normal(size=(4, count + 1)).astype(np.float32).take(labels, axis=1)
    )
    fur = dice.noise(dice.scale(1, 3), dice.scale(1, 10), dice.angle())
    shade = 0.25 * np.sin((slope_x * X + slope_y * Y) / 40)
    shade += dice.scale(0.02, 0.3) * rough * dice.clouds(dice.scale(4, 25), 0.8)
    shade += dice.scale(0.01, 0.2) * furry * fur
    if dice.chance(0.5):  # the dark crack where one thing lies on another
        cracks = filters.spread(labels, filters.square(3)) > 0
        shade -= dice.between(0.3, 1.5) * filters.blur(cracks * step(dice.noise(25)), dice.between(0.5, 1.5))
    leaves = colours.take(labels, axis=0) * spread(np.exp(shade))
    if not built:
        leaves = dice.warped(leaves, dice.scale(0.5, 5), dice.scale(10, 50))
    soft = filters.blur(leaves, dice.scale(1, 4))  # folds and cheeks have no edge
    leaves = mixed(leaves, soft, step(dice.noise(40) + dice.between(-2.5, 0.5), 1.5))
    return leaves * spread(np.exp(dice.between(0.05, 0.4) * dice.clouds(dice.scale(20, 90))))

"""Stand-ins for what people photograph: surfaces, heaps and heads.

All are RGB reflectances, 0 to about 1.
"""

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
    mixed,
    spread,
    step,
)
from robodraw.vision import filters

WOOD, SKIN, FOLIAGE, SKY, GREY = (1, 0.66, 0.38), (1, 0.72, 0.58), (0.7, 1, 0.45), (0.55, 0.75, 1), (1, 1, 1)
WHITE = np.ones(3, np.float32)


def natural_colour(dice: Dice) -> Colour:
    hue = dice.near(dice.pick([WOOD, SKIN, SKIN, FOLIAGE, SKY, GREY, GREY]), dice.scale(0.02, 0.7))
    hue **= dice.pick([1, 1, 1, 1, 3])  # fruit, flowers and plastic
    return np.asarray(hue / hue.max() * dice.between(0.08, 1), np.float32)


def surface(dice: Dice) -> Plane:
    """Grass, fur, gravel, cloth, water or brick, which fills the view."""
    size, angle = dice.scale(1.5, 14), dice.angle()
    kind = dice.pick(["rough", "rough", "fibres", "fibres", "pebbles", "woven", "woven", "striped"])
    if kind == "rough":
        relief = dice.clouds(3 * size, dice.between(0.7, 1.3))
    elif kind == "fibres":
        relief = dice.noise(min(size, 4), dice.scale(2, 10), angle) + dice.noise(3 * size, 2, angle)
        relief = dice.warped(relief, dice.scale(1, 14), dice.scale(12, 60))
    elif kind == "striped":
        stripes = np.sin(dice.ramp(dice.tilt()) / size * 2) + dice.between(-0.8, 0.8)
        relief = dice.warped(dice.between(2, 6) * (step(stripes, 0.5) - 0.5), dice.scale(0.1, 8), 50)
    elif kind == "pebbles":
        relief = 3 * np.sqrt(np.abs(dice.noise(2 * size))) - 2.5 + 0.5 * dice.noise(size)
    else:
        rows, columns = (
            np.abs(np.sin(dice.ramp(angle + turn) / size / dice.scale(0.5, 2))) for turn in (0, 1.5)
        )
        relief = dice.warped(
            np.asarray(4 * np.minimum(rows, columns) ** 0.4 - 2.5, np.float32), dice.scale(0.2, 5), 60
        )
        relief += 0.7 * dice.clouds(2 * size, 0.8)
    patches = step(dice.clouds(dice.scale(8, 90), 0.7) + dice.between(0, 0.6) * relief, dice.scale(0.5, 4))
    one, other = (coloured(blank() + 1, natural_colour(dice)) for _ in range(2))
    shade = dice.between(0.08, 0.4) * relief + dice.between(0.05, 0.35) * dice.clouds(dice.scale(25, 100))
    return mixed(one, other, patches * dice.between(0, 1)) * spread(np.exp(shade))


def leaves(dice: Dice, count: int) -> Plane:
    """Dead leaves (Lee, Mumford and Huang 2001): shaded, textured things of all sizes in a heap."""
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
    palette = np.array([natural_colour(dice) for _ in range(dice.count(1, 5))])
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
    heap = colours.take(labels, axis=0) * spread(np.exp(shade))
    if not built:
        heap = dice.warped(heap, dice.scale(0.5, 5), dice.scale(10, 50))
    soft = filters.blur(heap, dice.scale(1, 4))  # folds and cheeks have no edge
    heap = mixed(heap, soft, step(dice.noise(40) + dice.between(-2.5, 0.5), 1.5))
    return heap * spread(np.exp(dice.between(0.05, 0.4) * dice.clouds(dice.scale(20, 90))))


def with_head(dice: Dice, picture: Plane) -> Plane:
    """A face is pale and smooth, with dark marks on it, and yet it is no drawing."""
    size, centre = dice.between(20, 110), figures.CENTRE + dice.rng.normal(0, 15, 2)

    def oval(x: float, y: float, width: float, height: float, softness: float) -> Plane:
        across, down = (X - float(centre[0])) / size - x, (Y - float(centre[1])) / size - y
        return step(1 - np.hypot(across / width, down / height), softness)

    picture = mixed(picture, leaves(dice, dice.count(1, 90)), oval(0, 2.4, 1.7, 1.3, 0.03))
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


def soft(plane: Plane, sigma: float) -> Plane:
    """A wide blur, made quickly."""
    return filters.resize(filters.blur(filters.resize(plane, (SIDE // 4, SIDE // 4)), sigma / 4), plane.shape)

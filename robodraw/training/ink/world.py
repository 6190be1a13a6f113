"""What is around a page and over it: desks and hands. All are RGB reflectances, 0 to 1."""

import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.dice import (
    SIDE,
    Colour,
    Dice,
    Plane,
    X,
    blank,
    coloured,
    mixed,
    spread,
    step,
    turned,
)
from robodraw.training.ink.pens import Tool, draw
from robodraw.training.ink.things import SKIN, WOOD, leaves, natural_colour
from robodraw.vision import filters

PALE_DESK = 0.65  # of the brightness of the sheet


def is_pale(desk: Plane, paper: Plane) -> bool:
    return float(desk.mean()) > PALE_DESK * float(paper.mean())


def lid(dice: Dice) -> Plane:
    """A scanner's, open or black."""
    return spread(blank() + dice.scale(0.005, 0.12))


def behind_holes(dice: Dice, paper: Colour) -> Plane:
    """A scanner's lid, the desk, or the next page in the shade."""
    if dice.chance(0.2):  # as white as the page, so that only the rim's shadow shows
        return coloured(blank() + dice.between(0.95, 1.05), paper)
    if dice.chance(0.4):
        shade = np.exp(dice.between(0, 0.6) * dice.noise(dice.scale(8, 30))).clip(0, 1)
        pages = coloured(shade * dice.between(0.35, 0.95), dice.near(paper.tolist(), 0.05))
        through = step(dice.noise(dice.scale(12, 40)), 0.3) * dice.chance(0.5)  # their holes do not line up
        return mixed(pages, desk(dice, paper, tidy=True) * dice.between(0.3, 1), through)
    return lid(dice) if dice.chance(0.4) else desk(dice, paper, tidy=True)


def desk(dice: Dice, paper: Colour, tidy: bool) -> Plane:
    kind = dice.pick(
        [
            "wood",
            "wood",
            "wood",
            "cloth",
            "pattern",
            "plain",
            *["pale"] * 4,
            "lid",
            "plain" if tidy else "clutter",
        ]
    )
    if kind == "clutter":
        return leaves(dice, dice.count(3, 250))
    if kind == "lid":
        return lid(dice)
    if kind == "pattern":
        return _patterned(dice)
    if kind == "wood":
        grain = dice.noise(dice.scale(1, 6), dice.scale(6, 50), dice.tilt()) + 0.4 * dice.noise(30)
        if dice.chance(0.4):  # dark veins and the joints of planks, which are no pen's lines
            grain -= dice.between(1, 3) * step(grain * dice.pick([1, -1]) - dice.between(0.6, 1.6), 0.5)
        texture = dice.warped(grain, dice.between(0, 5), 70) * dice.scale(0.04, 0.55)
        return coloured(
            np.exp(texture), dice.near(WOOD, 0.08) ** dice.between(0.5, 2.2) * dice.between(0.2, 0.9)
        )
    texture = dice.clouds(dice.scale(2, 25), 0.9) * dice.scale(0.004, 0.3 if kind == "cloth" else 0.04)
    if kind == "pale":
        if dice.chance(0.4):  # birch or laminate
            texture = dice.noise(dice.scale(1, 4), dice.scale(6, 50), dice.tilt()) * dice.scale(0.005, 0.04)
        return coloured(np.exp(texture), dice.near(paper.tolist(), 0.025) * dice.between(0.78, 0.98))
    return coloured(np.exp(texture), natural_colour(dice) * 0.8)


def _patterned(dice: Dice) -> Plane:
    """A tablecloth, a rug or a cutting mat: checks, a trellis or spots, which are no drawing."""
    angle, pitch = dice.tilt(), dice.scale(2, 14)
    waves = [np.cos(dice.ramp(angle + turn) / pitch) for turn in (0, np.pi / 2)]
    field = dice.pick([waves[0] + waves[1], np.maximum(*waves), waves[0], dice.noise(3 * pitch)])
    level = field - dice.between(0, 0.9)
    figure = step(level if dice.chance(0.5) else 0.2 - np.abs(level), 1 / pitch)
    ground = coloured(np.exp(dice.scale(0.02, 0.2) * dice.noise(2)), natural_colour(dice) * 0.7)
    return mixed(ground, coloured(blank() + 0.9, natural_colour(dice)), figure * dice.between(0.3, 1))


def sheet(dice: Dice, whole: bool) -> Plane:
    """The signed distance into a sheet that is all in view, or of which only a side or a corner is."""
    angle = dice.tilt()
    centre = figures.CENTRE + dice.rng.normal(0, 10, 2)
    distance = blank() + SIDE
    first, mostly_desk = dice.count(0, 3), not whole and dice.chance(0.15)
    for side in range(4):
        if whole or side == 0 or dice.chance(0.35):
            turn = angle + (first + side) * np.pi / 2
            reach = dice.between(45, 112) if whole or dice.chance(0.4) else dice.between(85, 115)
            reach = dice.between(-90, 45) if mostly_desk and side == 0 else reach
            edge = dice.ramp(turn + dice.rng.normal(0, 0.05), centre) + reach
            distance = np.minimum(distance, edge)
    return distance + dice.scale(0.1, 3) * dice.clouds(90, dice.pick([0.1, 0.1, 0.6]))


def holes(dice: Dice, edge: Plane | None, far: bool, ruled: bool) -> tuple[Plane, Plane, Plane]:
    """The signed distances from a row of holes and from any wire through them; and the strip that it binds.

    They lie beside the sheet's `edge`, or else beside the frame.
    """
    radius = dice.between(1.5, 5) if far else dice.scale(3, 22)
    spiral = dice.chance(0.6)
    inset = radius * dice.between(
        1.8, 8 if (far or ruled) and not spiral else 4
    )  # further in, a disc is a drawing
    if edge is None:
        edge = np.rot90(X, dice.count(0, 3))
    y, x = np.unravel_index(np.abs(edge - inset + 0.1 * dice.noise(1)).argmin(), edge.shape)
    down, across = np.array(np.gradient(filters.blur(np.ascontiguousarray(edge), 8)))[:, y, x].tolist()
    pitch = radius * (dice.between(2.8, 4.5) if spiral else dice.between(15, 30))
    heading, at = np.arctan2(down, across), np.array([x, y], float)
    along, outward = dice.ramp(heading, at), dice.ramp(heading + np.pi / 2, at)

    def from_nearest(offset: Plane) -> Plane:
        return np.asarray(np.abs(offset - pitch * np.rint(offset / pitch)), np.float32)

    punched = np.asarray(np.hypot(from_nearest(along), outward) - radius, np.float32)
    if not spiral:
        return punched, blank() + SIDE, blank()
    if dice.chance(0.5):
        punched = np.asarray(np.maximum(from_nearest(along), np.abs(outward)) - radius, np.float32)
    strip = step(outward + 1.5 * radius)
    if dice.chance(0.15):  # torn out
        return punched, blank() + SIDE, strip
    strands = from_nearest(along + dice.between(-0.5, 0.5) * outward) - dice.pick([0, 0.5]) * radius
    ends = np.maximum(np.abs(outward - inset) - inset, 0)
    return punched, np.hypot(strands, ends) - radius * dice.between(0.12, 0.45), strip


def wire(dice: Dice, outside: Plane) -> tuple[Plane, Plane]:
    """The cover and the look of a notebook's spiral, which gleams along its middle."""
    gleam = step(-outside / -outside.min() - 0.6, 0.5) * np.clip(dice.noise(12) + dice.between(-1, 1), 0, 1)
    return step(-outside), spread(dice.pick([dice.scale(0.02, 0.4), dice.between(0.2, 0.9)]) + 0.6 * gleam)


def binding(dice: Dice, under: Plane, edge: Plane, paper: Colour) -> Plane:
    """The desk, with what shows of a notebook around its top page: the other pages, then the cover."""
    pages = dice.scale(1, 12)
    uneven = edge + dice.between(0, 2) * dice.noise(150)
    cover = coloured(np.exp(0.05 * dice.noise(3)), natural_colour(dice) * dice.between(0.1, 0.9))
    # On a desk as pale as the page, a narrow rim of the cover could not be told from a drawn frame.
    rim = dice.between(25, 60) if is_pale(under, paper) else dice.scale(1, 20)
    under = mixed(under, cover, step(uneven + pages + rim) * dice.chance(0.7))
    leaves_seen = 0.8 + dice.between(0.03, 0.2) * np.sin(uneven * dice.between(1, 2.5))
    return mixed(under, coloured(leaves_seen.astype(np.float32), paper), step(uneven + pages))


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

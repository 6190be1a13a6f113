"""Streets, squares and fields in perspective. Their straight edges and small dark figures are no drawing."""

import cv2
import numpy as np

from robodraw.core.drawing import Points
from robodraw.training.ink import figures, things
from robodraw.training.ink.dice import SIDE, Dice, Plane, X, Y, blank, coloured, filled, mixed, spread, step
from robodraw.vision import filters

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * SIDE


def place(dice: Dice) -> Plane:
    horizon, built = dice.between(40, 190), dice.chance(0.75)
    sky = dice.near(dice.pick([things.SKY, things.SKY, things.GREY, things.SKIN]), 0.05) * dice.between(
        0.6, 1
    )
    haze = (Y / horizon * dice.between(0.2, 0.9) + dice.scale(0.02, 0.4) * dice.clouds(50)).clip(0, 1)
    picture = mixed(coloured(blank() + 1, sky), spread(blank() + dice.between(0.7, 1)), haze)
    picture = mixed(picture, _ground(dice, horizon), step(Y - horizon, dice.scale(1, 6)))
    for drop in np.sort(dice.rng.exponential(12, dice.count(2, 9) if built else dice.count(0, 2))) + 2:
        add = _with_building if built and dice.chance(0.8) else _with_tree
        picture = add(dice, picture, horizon, float(drop))
    for drop in np.sort(dice.rng.uniform(5, max(SIDE - horizon, 45), dice.pick([0, 1, 1, 2, 4, 12]))):
        picture = _with_passer_by(dice, picture, horizon + drop, drop * dice.between(0.8, 1.6))
    picture = mixed(picture, spread(filters.grey(picture)), blank() + dice.between(0, 0.5))
    return picture * np.float32(dice.pick([1.15, 1, 1, 0.8, 0.6]))


def _plaster(dice: Dice) -> Plane:
    """A pale surface with some grain and some dirt."""
    grain = filters.grey(things.surface(dice)) + 0.03
    tone = (grain / grain.mean()) ** dice.scale(0.05, 0.7) * np.exp(
        dice.scale(0.02, 0.12) * dice.clouds(50, 0.8)
    )
    hue = things.natural_colour(dice)
    return coloured(tone, (hue / hue.max()) ** dice.scale(0.1, 1) * dice.between(0.4, 0.95))


def _ground(dice: Dice, horizon: float) -> Plane:
    texture = _plaster(dice) if dice.chance(0.8) else things.surface(dice)
    if dice.chance(0.55):  # paving, boards or furrows
        for places in (X, Y)[: dice.count(1, 2)]:
            joints = places % (SIDE / dice.count(2, 14)) < dice.scale(1, 5)
            texture = texture * spread(1 - dice.between(-0.3, 0.5) * joints.astype(np.float32))
    away = dice.scale(40, 200) / (Y - horizon).clip(1)
    at = (X - dice.between(0, SIDE) + 1j * SIDE) * away * np.exp(1j * dice.angle())
    across, down = (np.asarray(part % SIDE, np.float32) for part in (at.real, at.imag))
    ground = np.asarray(cv2.remap(texture, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP), np.float32)
    return mixed(ground, filters.blur(ground, 1.5), step(away - 2, 2))


def _facade(dice: Dice) -> Plane:
    """Rows of windows, each with a frame, a shadow under its lintel and something dim behind it."""
    wall, behind = _plaster(dice), things.leaves(dice, 60) * dice.scale(0.1, 0.8)
    across, down = (np.abs(at * dice.count(2, 8) / SIDE % 1 - 0.5) for at in (X, Y))
    wide, high = dice.between(0.12, 0.45), dice.between(0.18, 0.4)
    window, frame = (((across < wide + rim) & (down < high + rim)).astype(np.float32) for rim in (0, 0.05))
    wall = wall * spread(1 + dice.between(-0.4, 0.4) * frame - dice.between(0, 0.4) * step(down - 0.46, 0.03))
    behind = behind * spread(0.4 + 0.6 * np.roll(window, dice.count(2, 8), axis=0))
    behind += dice.scale(0.02, 0.3)
    wall = mixed(wall, behind, window * step(across - dice.pick([-1, 0.02]), 0.01))
    shops = step(Y - dice.between(150, 260)) * step(dice.noise(30, 6, np.pi / 2) + 0.5, 0.05)
    wall = mixed(wall, things.leaves(dice, 150) * dice.between(0.3, 0.9), shops)
    if dice.chance(0.3):
        letters = figures.printed(dice, dice.scale(12, 40), True, 0)
        sign = step(dice.between(10, 50) - np.abs(Y - dice.between(40, 190)))
        board = mixed(_plaster(dice), coloured(blank() + 1, things.natural_colour(dice)), letters)
        wall = mixed(wall, board, sign)
    return filters.blur(wall * spread(1 - dice.between(0, 0.5) * (Y / SIDE) ** 3), 0.8)


def _with_building(dice: Dice, picture: Plane, horizon: float, drop: float) -> Plane:
    """Its near corner stands `drop` px below the horizon, and a wall recedes from there on each side."""
    corner, storeys = dice.between(0, SIDE), dice.scale(3, 14)
    for way in -1, 1:
        far, end = drop * dice.between(0.4, 1), corner + way * drop * dice.scale(2, 12)
        tops, feet = [(corner, -storeys * drop), (end, -storeys * far)], [(end, far), (corner, drop)]
        outline = np.add([*tops, *feet], (0, horizon))
        matrix = cv2.getPerspectiveTransform(CORNERS, outline.astype(np.float32))
        wall = cv2.warpPerspective(_facade(dice), matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        picture = _stood(dice, picture, np.asarray(wall, np.float32) * dice.between(0.55, 1.1), [outline])
    return picture


def _with_tree(dice: Dice, picture: Plane, horizon: float, drop: float) -> Plane:
    """Or a lamp post, if it has no crown."""
    foot, height = np.array([dice.between(0, SIDE), horizon + drop]), drop * dice.between(2, 7)
    trunk = foot + np.array([[-1, 0], [1, 0], [1, -1], [-1, -1]]) * (0.4 + drop / 15, height)
    picture = _stood(dice, picture, _plaster(dice) * 0.4, [trunk])
    crown = filled([figures.blob(dice, height * dice.pick([0.03, 0.4, 0.7])) + foot - (0, height)])
    return mixed(picture, things.leaves(dice, 250) * 0.6, dice.warped(crown, 3, 3))


def _with_passer_by(dice: Dice, picture: Plane, ground: float, height: float) -> Plane:
    foot = np.array([dice.between(20, SIDE - 20), ground])

    def limb(x: float, y: float, wide: float, long: float, lean: float = 0) -> Points:
        turns = np.linspace(0, 2 * np.pi, 16)
        along = long * np.sign(np.sin(turns)) * np.abs(np.sin(turns)) ** 0.7
        across = x + wide * np.cos(turns) + lean * along
        return np.asarray(foot + height * np.column_stack([across, along - y]))

    stride = dice.between(0, 0.3)
    legs = [limb(way * (0.04 + stride / 5), 0.26, 0.05, 0.27, way * stride) for way in (-1, 1)]
    coat = [
        limb(0, 0.65, 0.115, 0.21),
        *(limb(way * 0.12, 0.63, 0.035, 0.17, way * stride) for way in (-1, 1)),
    ]
    for outlines, colour in (
        (legs, things.natural_colour(dice) * dice.scale(0.15, 0.8)),
        (coat, things.natural_colour(dice) * dice.scale(0.15, 1)),
        ([limb(0, 0.94, 0.055, 0.06)], things.natural_colour(dice) * 0.3),
        ([limb(0.01, 0.91, 0.042, 0.055)], dice.near(things.SKIN, 0.05) * dice.between(0.3, 0.9)),
    ):
        folds = np.exp(0.25 * dice.clouds(max(height / 10, 2))) * (0.5 + filters.blur(filled(outlines), 2))
        picture = _stood(dice, picture, coloured(folds, 0.8 * colour) + 0.03, outlines)
    return picture


def _stood(dice: Dice, picture: Plane, thing: Plane, outlines: list[Points]) -> Plane:
    """With a soft shadow at its foot."""
    cover = filled(outlines)
    shadow = filters.blur(cover, 3) * step(Y - max(float(outline[:, 1].max()) for outline in outlines) + 8, 8)
    return mixed(picture * spread(1 - dice.between(0.2, 0.8) * shadow), thing, cover)

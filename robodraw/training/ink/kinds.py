"""Whole pictures, half of them pages and half stand-ins for photographs, for telling the two apart."""

import cv2
import numpy as np

from robodraw.training.ink import figures, scenes, things
from robodraw.training.ink.dice import SIDE, Dice, Plane, blank, coloured, filled, mixed, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import Tool, draw
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import GLANCE, Ground

PAGES = {"writing": 0.12, "drawing": 0.2, "colouring": 0.47, "print": 0.17, "chalk": 0.04}


def whole_pictures(seed: int, library: Library, count: int) -> list[Pixels]:
    """Pages at the even places and photographs at the odd ones."""
    rolls = (Dice(np.random.default_rng([seed, index])) for index in range(count))
    return [(_photograph if index % 2 else _page)(dice, library) for index, dice in enumerate(rolls)]


def varied_batch(rng: np.random.Generator, pictures: list[Pixels], size: int) -> tuple[Pixels, Plane]:
    """Some of `whole_pictures`, combined, cropped and retouched; and 1 for each that is a photograph."""
    dice, labels = Dice(rng), np.arange(size) % 2
    pages, photographs = pictures[0::2], pictures[1::2]
    shown = [
        _cluttered(dice, photographs, pages) if label else _crowded(dice, pages) for label in labels.tolist()
    ]
    return np.stack([_retouched(dice, pixels) for pixels in shown]), labels.astype(np.float32)


def _page(dice: Dice, library: Library) -> Pixels:
    kind = str(dice.rng.choice(list(PAGES), p=list(PAGES.values())))
    while True:
        scene = scenes.page(dice, library, kind, whole=True)
        covered = float(np.maximum(scene.ink, scene.ground[..., Ground.TINT]).mean())
        # Few people bring a blank page, and a dark one with no paper left is as well shaded as traced.
        heavy = covered > 0.5 and _level(scene.pixels, 40) < 0.6 * _level(scene.pixels, 98)
        if dice.chance(0.3 if covered == 0 else 0.05 if heavy else 1):
            return scene.pixels


def _photograph(dice: Dice, library: Library) -> Pixels:
    layout = dice.pick(["heap", "heap", "surface", "landscape", "landscape", *["backdrop"] * 5])
    if layout == "backdrop":
        picture = _backdrop(dice)
    elif layout == "surface":
        picture = things.surface(dice)
    else:
        picture = things.leaves(dice, dice.count(3, 250))
    if layout == "landscape":
        picture = _backdrop(dice) if dice.chance(0.7) else picture
        for height in np.sort(dice.rng.uniform(60, 200, dice.count(1, 2))):
            skyline = dice.ramp(dice.rng.normal(0, 0.1), np.array([SIDE / 2, height]))
            skyline += dice.scale(0.5, 20) * dice.clouds(40)
            land = things.surface(dice) if dice.chance(0.6) else things.leaves(dice, 200)
            picture = mixed(picture, land, step(skyline))
    if layout != "backdrop" and dice.chance(0.6):  # small things, and the grain of large ones
        fine = filters.grey(things.surface(dice)) + 0.02
        amount = step(dice.noise(70) + dice.between(0, 1.5), 0.5) * dice.between(0.3, 1)
        picture *= spread((fine / filters.blur(fine, 3)) ** amount)
    if dice.chance(0.15):  # a background out of focus
        picture = filters.blur(picture, dice.scale(1, 6))
    if dice.chance(0.12):  # twigs, wires, masts
        twigs = [figures.rounded(dice.point() + dice.rng.normal(0, 30, (4, 2)), 2) for _ in range(6)]
        cover = draw(dice, twigs, Tool(dice.scale(0.6, 4), things.WHITE, 0.4)).amount
        picture = mixed(picture, coloured(blank() + 1, things.natural_colour(dice)), cover.clip(0, 1))
    built = dice.chance(0.35)
    if built:
        picture = things.machinery(dice, picture)
    if dice.chance(0.2):
        picture = things.with_head(dice, picture)
    elif not built or dice.chance(0.3):
        for _ in range(dice.pick([1, 1, 2, 3] if layout == "backdrop" else [0, 1, 1, 2])):
            picture = things.with_thing(dice, picture, library)
    if dice.chance(0.08):  # stars, lamps, sparkle
        picture += spread(filters.blur(step(dice.noise(dice.scale(1, 4)) - dice.between(2.3, 3.2)), 0.7))
    if dice.chance(0.12):  # a sign, a label or a caption
        letters = figures.printed(dice, dice.scale(8, 40), dice.chance(0.5), dice.tilt())
        where = figures.blob(dice, dice.between(25, 80)) + dice.point(-30)
        picture = mixed(picture, spread(blank() + dice.pick([0.05, 1])), letters * filled([where]))
    return scenes.captured(dice, picture.clip(0, 1), 0.15, 0.5)


def _backdrop(dice: Dice) -> Plane:
    """A wall, a table top, the sky or a studio's white."""
    if dice.chance(0.25):
        return spread(blank() + 1)
    hue = dice.near(
        dice.pick([things.GREY, things.GREY, things.SKY, (things.natural_colour(dice) ** 0.6).tolist()]), 0.04
    )
    light = dice.scale(0.01, 0.2) * dice.clouds(dice.scale(40, 200), dice.between(0.1, 0.6))
    if dice.chance(0.5):  # sand, grass, water, cloth or plaster
        grain = dice.noise(dice.scale(1, 3), dice.pick([1, 1, 3, 8]), dice.tilt()) + 0.5 * dice.clouds(10, 1)
        light += dice.scale(0.03, 0.25) * grain
    return coloured(np.exp(light), hue * dice.pick([0.95, 0.8, 0.8, 0.8, 0.6, 0.6, 0.3, 0.05]))


def _cropped(dice: Dice, pictures: list[Pixels]) -> Pixels:
    height, width = (min(dice.count(SIDE * 3 // 4, SIDE * 5 // 4), SIDE) for _ in range(2))
    top, left = dice.count(0, SIDE - height), dice.count(0, SIDE - width)
    pixels = filters.resize(dice.pick(pictures)[top : top + height, left : left + width], (GLANCE, GLANCE))
    return np.asarray(cv2.flip(pixels, 1), np.uint8) if dice.chance(0.5) else pixels


def _crowded(dice: Dice, pages: list[Pixels]) -> Pixels:
    page = _cropped(dice, pages)
    if dice.chance(0.25):  # more drawn on the same sheet
        other = _cropped(dice, pages)
        if _level(other, 60) > 0.9 * _level(other, 98):
            return _overlaid(page, other)
    return _on_black(page) if dice.chance(0.12) and _level(page, 25) > 0.85 * _level(page, 90) else page


def _on_black(page: Pixels) -> Pixels:
    """As a tablet shows it in its dark theme."""
    white = np.asarray(cv2.convertScaleAbs(page, alpha=255 / _level(page, 40)), np.uint8)
    return np.asarray(cv2.normalize(filters.inverted(white), white, 255, 0, cv2.NORM_INF), np.uint8)


def _cluttered(dice: Dice, photographs: list[Pixels], pages: list[Pixels]) -> Pixels:
    """The world has lines, print and flat colours in it too. They do not make a drawing of it."""
    pixels = _cropped(dice, photographs)
    for _ in range(dice.pick([0, 0, 0, 0, 1, 1, 2])):
        other = _cropped(dice, photographs)
        if dice.chance(0.5):
            page = _cropped(dice, pages)
            other = _overlaid(dice.pick([pixels, other]), page if dice.chance(0.6) else 255 - page)
        outline = figures.blob(dice, dice.between(0.15, 0.6) * GLANCE) + dice.rng.uniform(0, GLANCE, 2)
        cover = filled([outline])[:GLANCE, :GLANCE].copy()
        pixels = np.asarray(cv2.blendLinear(other, pixels, cover, 1 - cover), np.uint8)
    return pixels[..., dice.rng.permutation(3)].copy() if dice.chance(0.1) else pixels


def _overlaid(under: Pixels, page: Pixels) -> Pixels:
    return np.asarray(cv2.multiply(under, page, scale=1 / _level(page, 70)), np.uint8)


def _level(pixels: Pixels, percentile: int) -> int:
    levels = np.sort(pixels[::6, ::6, 1], axis=None)
    return max(int(levels[len(levels) * percentile // 100]), 40)


def _retouched(dice: Dice, pixels: Pixels) -> Pixels:
    """What happens to either kind must not tell them apart."""
    sharpening = dice.between(-0.8, 1.3)
    pixels = _blend(pixels, filters.blur(pixels, dice.between(0.6, 1.2)), -sharpening)
    if dice.chance(0.6):
        greying = 1 if dice.chance(0.1) else dice.between(-0.6, 0.6)
        pixels = _blend(pixels, filters.rgb(filters.grey(pixels)), greying)
    white, black = (
        _level(pixels, 95) / dice.between(0.6, 1.08),
        dice.pick([0.08, -0.15, -0.6]) * dice.between(0, 1),
    )
    curve = ((np.arange(256) / white - black) / (1 - black)).clip(0, 1) ** dice.scale(0.65, 1.4)
    pixels = np.asarray(cv2.LUT(pixels, (255 * curve).astype(np.uint8)), np.uint8)
    if dice.chance(0.12):  # a border, or the bars of a screenshot
        level = dice.pick([0, 255, 255])
        for edge in (pixels, pixels[::-1], pixels.swapaxes(0, 1), pixels.swapaxes(0, 1)[::-1]):
            edge[: dice.count(1, 20) * dice.chance(0.6)] = level
    return pixels


def _blend(one: Pixels, other: Pixels, share: float) -> Pixels:
    """A share below 0 goes away from `other`."""
    return np.asarray(cv2.addWeighted(one, 1 - share, other, share, 0), np.uint8)

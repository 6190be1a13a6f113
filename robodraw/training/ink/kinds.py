"""Whole pictures, half of them pages and half stand-ins for photographs, for telling the two apart."""

from itertools import pairwise

import cv2
import numpy as np

from robodraw.training.ink import bodies, figures, places, scenes, things, world
from robodraw.training.ink.dice import SIDE, Dice, Plane, blank, coloured, filled, mixed, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import Tool, draw
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import Ground

SHOWN = 192  # px along a picture in training: a crop of a scene, reduced a little
PLACES = 0.16  # of the photographs
PAGES = {
    "writing": 0.12,
    "drawing": 0.16,
    "colouring": 0.04,
    "picture": 0.48,
    "comic": 0.1,
    "print": 0.07,
    "chalk": 0.03,
}


def whole_picture(seed: int, index: int, library: Library) -> Pixels:
    """A page for an even index, and a photograph for an odd one."""
    return (_photograph if index % 2 else _page)(Dice(np.random.default_rng([seed, index])), library)


def varied_batch(rng: np.random.Generator, pictures: list[Pixels], size: int) -> tuple[Pixels, Plane]:
    """Some of the whole `pictures`, combined, cropped and retouched; and 1 for each photograph."""
    dice, labels = Dice(rng), np.arange(size) % 2
    pages, photographs = pictures[0::2], pictures[1::2]
    shown = [
        _cluttered(dice, photographs, pages) if label else _crowded(dice, pages, photographs)
        for label in labels.tolist()
    ]
    return np.stack([_retouched(dice, pixels) for pixels in shown]), labels.astype(np.float32)


def _page(dice: Dice, library: Library) -> Pixels:
    kind = str(dice.rng.choice(list(PAGES), p=list(PAGES.values())))
    while True:
        scene = scenes.page(dice, library, kind, whole=True)
        # Few people bring a blank page; and one that is dark all over, or has no lines, is as well shaded.
        tinted = float(scene.ground[..., Ground.TINT].mean())
        blank_page = not scene.ink.any() and not tinted
        level = _level(scene.pixels, 50)
        dark = level < (0.25 + 0.3 * tinted) * 255 or level < 0.55 * _level(scene.pixels, 97)
        if kind == "chalk":
            dark = not 0.015 < scene.ink.mean() < 0.2 or scene.ground[..., Ground.PAPER].mean() < 0.8
        lined = scene.ink.mean() > 0.004 + 0.03 * tinted
        if dice.chance(0.03 if dark else 1 if lined else 0.2 if blank_page else 0):
            return scene.pixels


def _photograph(dice: Dice, library: Library) -> Pixels:
    if dice.chance(PLACES):
        return scenes.captured(dice, places.place(dice).clip(0, 1), 0.15, 0.5)
    layout = dice.pick(["heap", "heap", "surface", "landscape", "landscape", *["backdrop"] * 5])
    if layout == "backdrop":
        picture = _backdrop(dice)
        for _ in range(dice.pick([0, 0, 0, 1, 2])):  # a table's edge, a floor or the corner of a room
            picture = mixed(picture, _backdrop(dice), step(dice.ramp(dice.tilt()), dice.scale(1, 6)))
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
    if dice.chance(0.25):  # a background out of focus
        picture = filters.blur(picture, dice.scale(1, 6))
    if layout != "backdrop" and dice.chance(0.3):  # twigs, wires, masts
        twigs = [
            figures.rounded(dice.point() + dice.rng.normal(0, 30, (4, 2)), 2)
            for _ in range(dice.count(2, 25))
        ]
        cover = draw(dice, twigs, Tool(dice.scale(0.6, 4), things.WHITE, 0.4)).amount
        picture = mixed(picture, coloured(blank() + 1, things.natural_colour(dice)), cover.clip(0, 1))
    if dice.chance(0.12 if layout == "backdrop" else 0.35):
        picture = bodies.with_bodies(dice, picture, library, crowded=True)
    if dice.chance(0.12):
        picture = things.with_head(dice, picture)
    elif dice.chance(0.97 if layout == "backdrop" else 0.55):
        picture = bodies.with_bodies(dice, picture, library, crowded=False)
    if dice.chance(0.1):  # stars, lamps, sparkle
        picture = picture * dice.pick([1, 0.3, 0.05])
        picture += spread(filters.blur(step(dice.noise(dice.scale(1, 4)) - dice.between(2.3, 3.2)), 0.7))
    if dice.chance(0.12):  # a sign, a label or a caption
        letters = figures.printed(dice, dice.scale(8, 40), dice.chance(0.5), dice.tilt())
        where = figures.blob(dice, dice.between(25, 80)) + dice.point(-30)
        picture = mixed(picture, spread(blank() + dice.pick([0.05, 1])), letters * filled([where]))
    if dice.chance(0.3):  # the colour of a lamp, and its falling off
        lamp = dice.near(things.WOOD, 0.1) ** dice.between(-0.4, 1)
        picture = picture * coloured(np.exp(0.2 * dice.noise(200)), lamp / lamp.max())
    if dice.chance(0.25):
        picture = scenes.lit(dice, picture, balanced=True)
    return scenes.captured(dice, picture.clip(0, 1), 0.15, 0.5)


def _backdrop(dice: Dice) -> Plane:
    """A wall, a table top, the sky or a studio's white."""
    if dice.chance(0.3):
        return spread(blank() + 1)
    if dice.chance(0.25):
        return world.desk(dice, things.WHITE * 0.9, tidy=True)
    hue = dice.near(
        dice.pick([things.GREY, things.GREY, things.SKY, (things.natural_colour(dice) ** 0.6).tolist()]), 0.04
    )
    light = dice.scale(0.01, 0.2) * dice.clouds(dice.scale(40, 200), dice.between(0.1, 0.6))
    if dice.chance(0.5):  # sand, grass, water, cloth or plaster
        grain = dice.noise(dice.scale(1, 3), dice.pick([1, 1, 3, 8]), dice.tilt()) + 0.5 * dice.clouds(10, 1)
        light += dice.scale(0.03, 0.25) * grain
    return coloured(np.exp(light), hue * dice.pick([0.95, 0.95, 0.8, 0.8, 0.8, 0.6, 0.3, 0.05]))


def _cropped(dice: Dice, pictures: list[Pixels]) -> Pixels:
    height, width = (min(dice.count(SIDE * 3 // 4, SIDE * 5 // 4), SIDE) for _ in range(2))
    top, left = dice.count(0, SIDE - height), dice.count(0, SIDE - width)
    pixels = filters.resize(dice.pick(pictures)[top : top + height, left : left + width], (SHOWN, SHOWN))
    return np.asarray(cv2.flip(pixels, 1), np.uint8) if dice.chance(0.5) else pixels


def _crowded(dice: Dice, pages: list[Pixels], photographs: list[Pixels]) -> Pixels:
    if dice.chance(0.25):
        return _panelled(dice, pages, photographs)
    page = _cropped(dice, pages)
    if not _mostly_bare(page):
        return page
    if dice.chance(0.25) and _mostly_bare(other := _cropped(dice, pages)):  # more drawn on the same sheet
        return _overlaid(page, other)
    if dice.chance(0.25):
        return _with_silhouette(dice, page)
    return (
        _on_black(page)
        if dice.chance(0.08) and _level(page, 15) > 0.85 * _level(page, 90) > _level(page, 2)
        else page
    )


def _with_silhouette(dice: Dice, page: Pixels) -> Pixels:
    """A logo or a stencil, which is as dark as a body against the light, but flat."""
    outline, centre = figures.blob(dice, dice.between(35, 95)), dice.rng.normal(SHOWN / 2, 12, 2)
    shape = filled([outline + centre]) - filled([outline * dice.pick([0, 0.4, 0.7]) + centre])
    paper = _blend(page, filters.blur(filters.closing(page, filters.square(15)), 8), dice.pick([0, 1, 1]))
    ink = 1 - shape[:SHOWN, :SHOWN, None].clip(0) * (1 - dice.near(things.GREY, 0.3) * dice.scale(0.01, 0.25))
    return np.asarray(paper * ink, np.uint8)


def _panelled(dice: Dice, pages: list[Pixels], photographs: list[Pixels]) -> Pixels:
    """A comic's page, or a sheet of small drawings: far finer detail than one scene has."""
    sheet = np.full((2 * SHOWN, 2 * SHOWN, 3), 255, np.uint8)
    framed, gutter, margin = dice.chance(0.8), dice.count(1, 5), dice.count(-8, 20)
    shaded = dice.pick([0, 0.5, 0.9])  # the share of the panels that are painted in tones

    def cuts(count: int) -> list[tuple[int, int]]:
        edges = np.linspace(margin, 2 * SHOWN - margin, count + 1).clip(0, 2 * SHOWN)
        edges[1:-1] += dice.rng.uniform(-25, 25, count - 1)
        return [(int(start) + gutter * framed, int(end) - gutter * framed) for start, end in pairwise(edges)]

    for top, bottom in cuts(dice.count(2, 4)):
        for left, right in cuts(dice.count(1, 3)):
            tries = [_cropped(dice, pages) for _ in range(3)]
            page = max(tries, key=lambda one: one[::6, ::6].std() if framed else _level(one, 30))
            if framed and dice.chance(shaded):
                page = _overlaid(_cropped(dice, photographs), page)
            side = max(bottom - top, right - left)
            panel = filters.resize(_whitened(page, 85 if framed else 60), (side, side))
            sheet[top:bottom, left:right] = panel[: bottom - top, : right - left]
            if framed:
                cv2.rectangle(sheet, (left, top), (right, bottom), (0, 0, 0), dice.pick([1, 1, 2]))
    for _ in range(framed * dice.count(1, 9)):
        _add_balloon(dice, sheet)
    if dice.chance(0.8 if shaded else 0.45):  # in black and screen tones
        levels = np.interp(np.arange(256), (dice.between(0, 110), dice.between(150, 245)), (0, 255)).astype(
            np.uint8
        )
        sheet = filters.rgb(levels[filters.grey(sheet)])
    return filters.scaled(sheet, 0.5)


def _add_balloon(dice: Dice, sheet: Pixels) -> None:
    x, y = dice.rng.integers(20, len(sheet) - 20, 2).tolist()
    wide, high = dice.count(12, 36), dice.count(12, 40)
    for level, thickness in ((255, cv2.FILLED), (0, 1)):
        cv2.ellipse(sheet, ((x, y), (2.0 * wide, 2.0 * high), 0), (level,) * 3, thickness, cv2.LINE_AA)
    for row in range(y - high // 2, y + high * 2 // 3, 7):
        words, start = "".join(dice.rng.choice(list("AEHMORSTW  "), wide // 4)), (x - wide * 2 // 3, row)
        cv2.putText(sheet, words, start, cv2.FONT_HERSHEY_PLAIN, 0.5, (0, 0, 0), 1, cv2.LINE_AA)


def _whitened(page: Pixels, percentile: int) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(page, alpha=255 / _level(page, percentile)), np.uint8)


def _mostly_bare(page: Pixels) -> bool:
    return _level(page, 40) > 0.85 * _level(page, 98)


def _on_black(page: Pixels) -> Pixels:
    """As a tablet shows it in its dark theme."""
    white = _whitened(page, 40)
    return np.asarray(cv2.normalize(filters.inverted(white), white, 255, 0, cv2.NORM_INF), np.uint8)


def _cluttered(dice: Dice, photographs: list[Pixels], pages: list[Pixels]) -> Pixels:
    """The world has lines, print and flat colours in it too. They do not make a drawing of it."""
    pixels = _cropped(dice, photographs)
    for _ in range(dice.pick([0, 0, 0, 0, 0, 1, 2, 3])):
        other = _cropped(dice, photographs)
        if dice.chance(0.5):  # further away
            halves = [filters.scaled(_cropped(dice, photographs), 0.5) for _ in range(4)]
            other = np.vstack([np.hstack(halves[:2]), np.hstack(halves[2:])])
        if dice.chance(0.5):
            page = _cropped(dice, pages)
            other = _overlaid(dice.pick([pixels, other]), page if dice.chance(0.6) else 255 - page)
        outline = figures.blob(dice, dice.between(0.15, 0.6) * SHOWN) + dice.rng.uniform(0, SHOWN, 2)
        cover = filled([outline])[:SHOWN, :SHOWN].copy()
        pixels = np.asarray(cv2.blendLinear(other, pixels, cover, 1 - cover), np.uint8)
    return pixels


def _overlaid(under: Pixels, page: Pixels) -> Pixels:
    return np.asarray(cv2.multiply(under, page, scale=1 / _level(page, 70)), np.uint8)


def _level(pixels: Pixels, percentile: int) -> int:
    levels = np.sort(pixels[::6, ::6, 1], axis=None)
    return max(int(levels[len(levels) * percentile // 100]), 40)


def _retouched(dice: Dice, pixels: Pixels) -> Pixels:
    """What happens to either kind must not tell them apart."""
    if dice.chance(0.25):  # or any green would be foliage
        pixels = pixels[..., dice.rng.permutation(3)].copy()
    sharpening = dice.between(-1, 1.2)
    pixels = _blend(pixels, filters.blur(pixels, dice.between(0.6, 1.2)), -sharpening)
    if dice.chance(0.6):
        greying = dice.between(-1.2, 0) if dice.chance(0.3) else dice.between(-0.3, 0.5)
        pixels = _blend(pixels, filters.rgb(filters.grey(pixels)), greying)
    white, black = dice.scale(0.9, 1.25) * 255, dice.pick([0.08, 0.08, -0.15, -0.4]) * dice.between(0, 1)
    curve = ((np.arange(256) / white - black) / (1 - black)).clip(0, 1) ** dice.scale(0.75, 1.3)
    pixels = np.asarray(cv2.LUT(pixels, (255 * curve).astype(np.uint8)), np.uint8)
    if dice.chance(0.15):  # a small file, or a shaky hand
        pixels = filters.resize(filters.scaled(pixels, dice.between(0.5, 0.8)), pixels.shape)
    if dice.chance(0.12):  # a border, or the bars of a screenshot
        level = dice.pick([0, 255, 255])
        for edge in (pixels, pixels[::-1], pixels.swapaxes(0, 1), pixels.swapaxes(0, 1)[::-1]):
            edge[: dice.count(1, 20) * dice.chance(0.6)] = level
    return pixels


def _blend(one: Pixels, other: Pixels, share: float) -> Pixels:
    """A share below 0 goes away from `other`."""
    return np.asarray(cv2.addWeighted(one, 1 - share, other, share, 0), np.uint8)

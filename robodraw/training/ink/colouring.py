"""Colouring-in: crayon, felt pen, wash, shading in pencil, and a printer's flat colours and screens."""

import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.dice import (
    SIDE,
    Colour,
    Dice,
    Plane,
    blank,
    coloured,
    filled,
    spread,
    step,
    turned,
)
from robodraw.training.ink.pens import CRAYONS, LUMA, Tool, draw
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

BY_HAND = ("crayon", "crayon", "scribble", "scribble", "felt", "wash")
PRINTED = ("flat", "flat", "flat", "halftone")


def colouring(
    dice: Dice, strokes: figures.Strokes, lines: Plane, tool: Tool, medium: str, only: Plane | None
) -> tuple[Plane, Plane]:
    """The density of colours about the lines that `tool` drew, or `only` there; and where they lie."""
    palette = _palette(dice, tool)
    if only is not None:
        density = coloured(only, palette[0])
    else:
        density = _spaces(dice, lines, palette) if dice.chance(0.5) else _figures(dice, strokes, palette)
    if medium not in PRINTED:
        density = dice.warped(density, dice.between(0.3, 2), dice.scale(4, 25))
        if medium != "wash" and dice.chance(0.4):  # past the edges, and short of them
            density = dice.warped(density, dice.between(1, 3), dice.between(2, 4))
    return density * spread(_texture(dice, medium)), step(filters.strongest(density) - 0.1, 0.1)


def halftone(dice: Dice, coverage: Plane) -> Plane:
    """Dots on a slanted grid that cover this share of the paper."""
    angle, frequency = dice.angle(), 2 * np.pi / dice.scale(2.5, 8)
    screen = np.cos(dice.ramp(angle) * frequency) + np.cos(dice.ramp(angle + np.pi / 2) * frequency)
    return step(coverage - (screen / 4 + 0.5), 0.15 * frequency)


def _palette(dice: Dice, tool: Tool) -> Colour:
    """A row a colour. Most are pale enough for the lines to show on them."""
    if dice.chance(0.1):  # shaded with the pen itself
        palette = np.array([tool.density * dice.between(0.25, 0.7) for _ in range(3)])
    else:
        palette = np.array([dice.near(dice.pick(CRAYONS), 0.3) * dice.scale(0.25, 2.4) for _ in range(7)])
    # Anything darker is solid ink. A clear hue may be darker than a grey.
    darkest = max(tool.strength * 0.7, dice.between(0.4, 1.3))
    darkest = np.minimum(darkest, 0.8 + 1.1 * np.ptp(palette, axis=1) / palette.max(axis=1))
    return np.asarray(palette * np.minimum(1, darkest / (palette @ LUMA))[:, None], np.float32)


def _spaces(dice: Dice, lines: Plane, palette: Colour) -> Plane:
    """As in a colouring book: each space between the lines has one colour, or none."""
    borders = lines >= 0.5
    for _ in range(dice.count(0, 6)):  # patches with no outline
        patch = filled([figures.blob(dice, dice.scale(8, 110)) + dice.point()]) > 0.5
        borders |= filters.spread(patch, filters.square(3))
    if borders.all():
        return spread(blank())
    spaces = Blobs.of(~borders, connectivity=4)
    chosen = dice.rng.random(len(spaces.areas)) < dice.between(0.3, 1)
    chosen[1 + spaces.areas[1:].argmax()] &= dice.chance(0.35)  # the background
    colours = palette[dice.rng.integers(len(palette), size=len(chosen))] * chosen[:, None]
    return colours.take(filters.extend(spaces.labels, ~borders), axis=0)


def _figures(dice: Dice, strokes: figures.Strokes, palette: Colour) -> Plane:
    """As a child does it: sky and ground, and what each stroke goes round, whether or not it closes."""
    labels = np.zeros((SIDE, SIDE), np.uint8)
    shapes = []
    for side in (1, -1):
        if dice.chance(0.3):
            skyline = side * dice.ramp(dice.rng.normal(0, 0.08), figures.CENTRE) + 8 * dice.noise(70)
            shapes.append(skyline > dice.between(-10, 90))
    largest = sorted(strokes, key=lambda stroke: -np.ptp(stroke, axis=0).prod())[:24]
    share = dice.between(0.25, 1)
    shapes += [filled([stroke]) > 0.5 for stroke in largest if dice.chance(share)]
    for _ in range(dice.count(0, 4)):
        shapes.append(filled([figures.blob(dice, dice.scale(6, 45)) + dice.point()]) > 0.5)
    for shape in shapes:
        labels[filters.opening(shape, filters.square(3))] = dice.count(0, len(palette))
    return np.vstack([np.zeros(3, np.float32), palette]).take(labels, axis=0)


def _texture(dice: Dice, medium: str) -> Plane:
    """How thickly the colour lies, around 1."""
    if medium == "halftone":
        return 1.6 * halftone(dice, blank() + dice.between(0.25, 0.7))
    if medium in ("flat", "wash"):
        unevenness = dice.scale(0.01, 0.1 if medium == "flat" else 0.35)
        return np.asarray(np.exp(unevenness * dice.clouds(dice.scale(20, 90), 0.3)), np.float32)
    if medium == "scribble":
        one, other = (_scribble(dice) for _ in range(2))
        return np.asarray(one + (other - one) * step(dice.noise(90), 0.3), np.float32)
    streaks = dice.noise(dice.scale(1.2, 5), dice.scale(5, 30), dice.angle())
    streaks = dice.warped(streaks, dice.between(0, 8), 60) * dice.between(0.15, 0.6)
    tooth = dice.noise(dice.between(1, 2)) * (dice.between(0.15, 0.5) if medium == "crayon" else 0.05)
    return np.asarray(np.clip(1 + streaks + tooth + 0.2 * dice.noise(25), 0, 1.8), np.float32)


def _scribble(dice: Dice) -> Plane:
    """To and fro over the whole scene, with paper showing between the strokes."""
    tool = Tool(dice.scale(1.2, 6), np.ones(3, np.float32), fade=0.35, grain=dice.between(0.1, 0.7))
    rows = np.arange(-0.7 * SIDE, 0.7 * SIDE, tool.width * dice.between(0.7, 1.3))
    ends = np.resize([-0.7 * SIDE, 0.7 * SIDE], len(rows))
    zigzag = np.column_stack([ends, rows + dice.rng.normal(0, 1.5 * tool.width, len(rows))])
    strokes = draw(dice, [turned(zigzag, dice.angle()) + figures.CENTRE], tool).amount
    return np.asarray(dice.warped(strokes, dice.between(0, 6), 70) + dice.between(0.05, 0.4), np.float32)

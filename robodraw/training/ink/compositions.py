"""Whole coloured pictures, as a child or a comic has them: things before a sky, each space in its colour."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.training.ink import figures, motifs
from robodraw.training.ink.artwork import Front
from robodraw.training.ink.colouring import BY_HAND, PRINTED, Spaces, coloured_in
from robodraw.training.ink.dice import SIDE, Colour, Dice, coloured, filled, turned
from robodraw.training.ink.figures import CENTRE, SQUARE, Library, Strokes
from robodraw.training.ink.pens import (
    BLACK,
    CRAYONS,
    GREEN,
    LIME,
    LUMA,
    ORANGE,
    SEPIA,
    SKY,
    Tool,
    choose_tool,
)
from robodraw.vision import filters

BARE = np.zeros(3, np.float32)
NARROWEST_SPACE = 2  # px, on average; a narrower shape is only a line
INKED_IN = 1.3  # the density, in its clearest channel, from which colouring is solid ink


class Collage:
    """Parts laid one over another, each with a colour for its spaces and perhaps a pen for its lines."""

    def __init__(self) -> None:
        self.spaces: Spaces = np.zeros((SIDE, SIDE), np.int32)
        self.colours: list[Colour] = [BARE]  # of each space
        self.lines: list[tuple[Points, int, int]] = []  # with its pen, and the last space that leaves it seen

    def lay(self, strokes: Strokes, colours: list[Colour], pen: int, outlined: bool) -> None:
        lines = []
        for stroke, colour in zip(sorted(strokes, key=motifs.area, reverse=True), colours, strict=True):
            roomy = motifs.area(stroke) > NARROWEST_SPACE * np.hypot(*np.ptp(stroke, axis=0))
            if roomy:
                cv2.fillPoly(self.spaces, [np.rint(stroke).astype(np.int32)], (len(self.colours),))
                self.colours.append(colour)
            if outlined or not roomy:
                lines.append(stroke)
        self.lines += [(line, pen, len(self.colours) - 1) for line in lines]

    def seen_lines(self) -> dict[int, Strokes]:
        """For each pen."""
        seen: dict[int, Strokes] = defaultdict(list)
        for line, pen, last in self.lines:
            x, y = np.rint(line).astype(int).clip(0, SIDE - 1).T
            clear = self.spaces[y, x] <= last
            ends = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2)
            seen[pen] += [line[start:end] for start, end in ends]
        return seen


def composed_page(dice: Dice, library: Library, zoom: float, comic: bool) -> Front:
    medium = dice.pick(PRINTED if comic else BY_HAND)
    strength = dice.scale(*{"pencil": (0.25, 1.2), "felt": (0.7, 2.2)}.get(medium, (0.4, 1.9)))
    crayons = [dice.pick(CRAYONS) for _ in range(dice.pick([1, 2, 4, 6, 9, 9, 12]))]
    crayons = [BLACK] * 3 if dice.chance(0.12) else crayons  # shaded in pencil
    palette = [dice.near(crayon, 0.25) * strength * dice.scale(0.5, 1.5) for crayon in crayons]
    if medium != "pencil" and dice.chance(0.35):  # black, for hair, clothes and shadows
        palette.append(dice.near(BLACK, 0.08) * dice.between(1, 2.8))
    pens = _pens(dice, zoom, comic, palette)
    collage, size = Collage(), dice.scale(120, 340) * zoom
    lone = dice.chance(0.1 if comic else 0.35)
    if dice.chance(0.75 if comic else 0.2 if lone else 0.55):
        _lay_scenery(dice, collage, palette, strength)
    size = max(size, dice.between(130, 210)) if lone else size
    own_colours, unlined = dice.pick([0, 0, 0.3, 1]) * (not comic), dice.pick([0, 0, 0, 0, 0.3, 0.6])
    filling = dice.pick([0.4, 0.7, 0.9, 1])
    for at in [CENTRE] if lone else _places(dice, size):
        motif = motifs.person(dice) if lone and dice.chance(0.5) else motifs.choose_motif(dice, library)
        reach, lean = size * (1 if lone else dice.scale(0.45, 1.5)), dice.rng.normal(0, 0.12)
        outlined, main = not dice.chance(unlined / (1 + lone)), dice.count(0, len(palette) - 1)
        for part in motif:
            own = main if dice.chance(0.4) else dice.count(0, len(palette) - 1)
            colours = [palette[own], *(dice.pick(palette) for _ in part[1:])]
            colours = [colour * (not outlined or dice.chance(filling)) for colour in colours]
            strokes = [freehand(dice, turned(stroke * reach, lean) + at, comic) for stroke in part]
            collage.lay(strokes, colours, 1 + own if dice.chance(own_colours) else 0, outlined)
    balloons = _lay_panels(dice, collage) if comic else []

    front = Front(pens[0], 0.0)
    for pen, strokes in collage.seen_lines().items():
        front.add_lines(dice, strokes, pens[pen])
    if balloons:
        letters = figures.printed(dice, max(size / 11, 4), dice.chance(0.3), 0) * filled(balloons)
        front.density += coloured(letters, pens[0].density)
        front.ink = np.maximum(front.ink, np.minimum(2 * letters, 1))
    densities = np.array(collage.colours, np.float32)
    front.density += coloured_in(dice, collage.spaces, densities, medium, zoom)
    front.tint = (densities.max(axis=1) > 0).astype(np.float32)[collage.spaces]
    front.solid = (densities.min(axis=1) > INKED_IN).astype(np.float32)[collage.spaces]
    front.ink = np.maximum(front.ink, front.solid)
    if dice.chance(0.3):  # a margin that was left white
        margin = filters.blur(filled([SQUARE * (SIDE / 2 - dice.between(3, 15)) + CENTRE]), 1)
        front.keep(margin)
    return front


def _pens(dice: Dice, zoom: float, comic: bool, palette: list[Colour]) -> list[Tool]:
    """The pen for outlines, and then each colour as a pen. All are firm enough to show on the colouring."""
    if comic:
        first = Tool(max(dice.scale(1.5, 6) * zoom, 0.7), dice.near(BLACK, 0.1) * dice.between(1.5, 4), 0.25)
    else:
        first = choose_tool(dice, dice.pick(["ballpoint", "pencil", "pencil", "marker", "crayon"]), zoom)
        hue = dice.near(BLACK, 0.08) if dice.chance(0.7) else first.density / first.strength
        firm = max(first.strength, dice.between(0.5, 1.5) * float(np.median(palette @ LUMA)))
        first = replace(first, width=min(first.width, 11 * zoom), density=hue * firm, skip=0)
    crayon = replace(first, width=max(dice.scale(2.5, 9) * zoom, 0.9), passes=1)
    return [first, *(replace(crayon, density=colour * dice.between(1.1, 1.9)) for colour in palette)]


def _places(dice: Dice, size: float) -> list[Points]:
    """Roughly on a grid, as people keep things apart."""
    across = min(max(round(SIDE / size * dice.between(1, 1.7)), 2), 5)
    cells = dice.rng.permutation(np.indices((across, across)).reshape(2, -1).T)
    cells = cells[: max(round(len(cells) * dice.between(0.45, 1)), 3)]
    return list((cells + dice.rng.normal(0.5, 0.22, cells.shape)) * SIDE / across)


def freehand(dice: Dice, stroke: Points, steady: bool) -> Points:
    points = resample(stroke, 2.5)
    knots = dice.rng.normal(0, 0.4 if steady else 0.9, (2, len(points) // 8 + 2))
    along = np.arange(len(points)) / 8
    wobble = np.column_stack([np.interp(along, np.arange(len(row)), row) for row in knots])
    return np.asarray(points + wobble, float)


def _lay_scenery(dice: Dice, collage: Collage, palette: list[Colour], strength: float) -> None:
    """The sky, as a band or down to the ground; then hills, water or a floor."""
    bands = [(-20, dice.pick([dice.between(15, 80), SIDE + 20]), SKY)] * dice.chance(0.8)
    for top in np.sort(dice.rng.uniform(70, 205, dice.pick([0, 1, 1, 2, 3]))):
        bands.append((top, SIDE + 20, dice.pick([GREEN, LIME, LIME, SKY, SEPIA, ORANGE])))
    across = np.linspace(-20, SIDE + 20, 7)
    for top, bottom, usual in bands:
        upper, lower = (np.column_stack([across, y + dice.rng.normal(0, 9, 7)]) for y in (top, bottom))
        outline = freehand(
            dice, figures.rounded(np.vstack([upper - (0, 15 * (top < 0)), lower[::-1]]), 2), False
        )
        colour = dice.near(usual, 0.25) * strength if dice.chance(0.7) else dice.pick(palette)
        collage.lay([outline], [colour * dice.between(0.25, 0.8)], 0, dice.chance(0.35))


def _lay_panels(dice: Dice, collage: Collage) -> Strokes:
    """Speech balloons, and the gutters between panels. Returns where the words go."""
    words = []
    for _ in range(dice.count(0, 4)):
        oval, at = figures.ring(40) * dice.scale(14, 50) * (1, 0.6), dice.point(-15)
        collage.lay([oval + at], [BARE], 0, True)
        words.append(0.8 * oval + at)
    width = dice.between(1.5, 6)
    for turn in dice.pick([[], [1], [1, 0], [1, 0, 0], [1, 1, 0]]):
        gutter = turned(SQUARE * (width, SIDE), turn * np.pi / 2) + dice.point(-30)
        collage.lay([resample(gutter, 2.5)], [BARE], 0, True)
    return words

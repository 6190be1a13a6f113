"""One thing as a small child draws it, filling a parent's snapshot: in broad markers, crayon or pencil."""

from dataclasses import replace

import numpy as np

from robodraw.training.ink import figures, motifs
from robodraw.training.ink.artwork import Front
from robodraw.training.ink.compositions import BARE, INKED_IN, Collage, freehand
from robodraw.training.ink.dice import SIDE, Dice, coloured, turned
from robodraw.training.ink.figures import CENTRE, Library
from robodraw.training.ink.pens import BLACK, CRAYONS, LUMA, YELLOW, Tool, choose_tool
from robodraw.training.ink.scribbles import scribbled
from robodraw.vision import filters

OUTLINE_PEN = 0  # the others each have a colour


def snapshot_page(dice: Dice, library: Library) -> Front:
    medium = dice.pick(["marker", "marker", "marker", "crayon", "pencil", "pencil", "pencil"])
    size = dice.scale(300, 650) if dice.chance(0.3) else dice.between(120, 260)  # from close by, or whole
    pens = _pens(dice, medium, size)
    filling, unlined = dice.pick([0, 0.4, 1, 1]), dice.pick([0, 0, 0.3] if medium == "pencil" else [0, 1, 1])
    collage, at, lean = Collage(), CENTRE + dice.rng.normal(0, size / 14, 2), dice.tilt()
    pen = dice.count(1, len(pens) - 1)
    for part in _motif(dice, library):
        pen = pen if dice.chance(0.5) else dice.count(1, len(pens) - 1)
        strokes = [freehand(dice, turned(stroke * size, lean) + at, False) for stroke in part]
        filled, own = dice.chance(filling), dice.chance(unlined)
        colours = [pens[pen].density if filled else BARE] * len(strokes)
        collage.lay(strokes, colours, pen if own else OUTLINE_PEN, not (filled and own))

    front = Front(pens[pen if unlined == 1 else OUTLINE_PEN], lean + dice.pick([0, np.pi / 2]))
    laid, lines = np.array(collage.colours), collage.seen_lines()
    for number, tool in enumerate(pens):
        area, earlier = (laid == tool.density).all(axis=1)[collage.spaces], front.ink
        for half in lines[number][::2], lines[number][1::2]:  # a marker is darker where it crosses itself
            front.add_lines(dice, half, tool)
        front.ink = np.maximum(earlier, front.ink * ~area)  # a line is lost in colouring by the same pen
        if area.any() and not area.all():
            front.density += coloured(scribbled(dice, area, tool), tool.density)
            front.tint = np.maximum(front.tint, area)
    front.solid = (laid.min(axis=1) > INKED_IN).astype(np.float32)[collage.spaces]
    front.ink = np.maximum(front.ink, front.solid)
    if dice.chance(0.3):  # cheeks, buttons or apples, paler than the lines
        spots = np.zeros((SIDE, SIDE), bool)
        for _ in range(dice.count(1, 4)):
            spots[tuple(dice.point(-SIDE / 6).astype(int))] = True
        spots = filters.dilate(spots, filters.disc(front.tool.width * 2 + dice.scale(6, 25)))
        spots &= front.tint == 0
        colour = dice.near(dice.pick(CRAYONS[4:]), 0.2) * dice.scale(0.15, 0.7)
        if spots.any():
            front.density += coloured(scribbled(dice, spots, pens[1]), colour)
            front.tint = np.maximum(front.tint, spots)
    return front


def _motif(dice: Dice, library: Library) -> motifs.Motif:
    if dice.chance(0.2):
        return [[figures.blob(dice, 0.55)]]
    if dice.chance(0.15):  # a sun, which is mostly disc
        disc = dice.between(0.15, 0.35)
        rays = [
            np.array([ray * disc, ray * dice.between(0.45, 0.6)]) for ray in figures.ring(dice.count(7, 14))
        ]
        return [rays[1:], [figures.ring(24) * disc]]
    return motifs.choose_motif(dice, library)


def _pens(dice: Dice, medium: str, size: float) -> list[Tool]:
    tool = choose_tool(dice, medium, 1)
    widths = {"marker": (0.018, 0.08), "crayon": (0.012, 0.04), "pencil": (0.006, 0.02)}[medium]
    tool = replace(tool, width=min(size * dice.scale(*widths), 24), passes=1, stray=0, skip=0)
    strength = dice.scale(*{"marker": (0.35, 2), "crayon": (0.3, 1.4), "pencil": (0.12, 0.9)}[medium])
    hues = [dice.near(dice.pick([*CRAYONS, YELLOW, YELLOW]), 0.2) for _ in range(dice.pick([1, 2, 4]))]
    colours = [hue * strength * dice.scale(0.6, 1.4) for hue in hues]
    firm = max(tool.strength, max(float(colour @ LUMA) for colour in colours) * dice.between(0.8, 1.8))
    outline = replace(tool, density=dice.near(BLACK, 0.06) * firm)
    if medium == "pencil":
        outline = replace(outline, passes=dice.pick([1, 1, 2]))
    elif dice.chance(0.5):  # drawn first in a fine pen
        outline = replace(outline, width=max(tool.width * dice.between(0.15, 0.5), 1))
    return [outline, *(replace(tool, density=colour) for colour in colours)]

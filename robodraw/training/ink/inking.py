"""A drawing in one pen alone, in which only the shape tells a line from a part that was inked in."""

from dataclasses import replace

import numpy as np

from robodraw.core.drawing import resample
from robodraw.training.ink import figures, motifs
from robodraw.training.ink.artwork import Front
from robodraw.training.ink.compositions import BARE, Collage, freehand
from robodraw.training.ink.dice import SIDE, Dice, Plane, coloured, filled, turned
from robodraw.training.ink.figures import CENTRE, SQUARE, Library, Strokes
from robodraw.training.ink.pens import Tool, choose_tool
from robodraw.training.ink.scribbles import scribbled
from robodraw.vision import filters

NARROWEST_PATCH = 2.3  # pen widths; anything narrower is a line that was gone over


def inked_page(dice: Dice, library: Library) -> Front:
    medium = dice.pick([*["marker"] * 5, "crayon", "ballpoint", "pencil"])
    size = dice.scale(280, 700) if dice.chance(0.4) else dice.between(130, 250)  # from close by, or whole
    tool = choose_tool(dice, medium, 1)
    width = size * dice.scale(*(0.018, 0.06) if medium in ("marker", "crayon") else (0.006, 0.02))
    firm = tool.density * max(1, dice.between(0.55, 1.2) / tool.strength)
    tool = replace(tool, width=min(width, 18), density=firm, passes=1, stray=0, skip=0)
    if tool.chisel:
        tool = replace(tool, width=min(1.6 * width, 26), swell=0.2)

    front, collage, filling = Front(tool, dice.tilt()), Collage(), dice.pick([0, 0, 0.15, 0.3])
    at = CENTRE + dice.rng.normal(0, max(size - 170, 20) / 3, 2)
    for part in motifs.person(dice) if dice.chance(0.4) else motifs.choose_motif(dice, library):
        strokes = [freehand(dice, turned(stroke * size, front.angle) + at, False) for stroke in part]
        collage.lay(strokes, [firm if dice.chance(filling) else BARE for _ in strokes], 0, True)
    lines = collage.seen_lines()[0]
    if dice.chance(0.25):
        lines = _frame(dice) + lines * dice.chance(0.4)
        front.tool = tool = replace(tool, width=dice.scale(2.5, 12), density=firm * dice.between(1, 2))
    for half in lines[::2], lines[1::2], _gone_over(dice, lines, tool.width):
        front.add_lines(dice, half, tool)
    if dice.chance(0.4):  # where the pen rested
        rests = [line[:1] for line in lines if dice.chance(0.4)]
        front.add_lines(dice, rests, replace(tool, width=tool.width * dice.between(1.1, 1.7), nib=0))

    patches = np.array(collage.colours)[collage.spaces, 0] + _patches(dice, tool).round() > 0
    patches[0, 0] = False  # so that it has an edge
    if patches.any():
        amount = np.maximum(scribbled(dice, patches, tool), patches * dice.between(0.5, 1))
        front.density = np.maximum(front.density, coloured(amount.astype(np.float32), tool.density))
        lined = patches | filters.dilate(patches, filters.disc(tool.width)) & (front.ink > 0.5)
        cores = filters.erode(lined, filters.disc(NARROWEST_PATCH * tool.width))
        front.solid = np.float32(1) * (lined & filters.dilate(cores, filters.disc(4 * tool.width)))
        front.ink = np.maximum(front.ink, patches)
    return front


def _frame(dice: Dice) -> Strokes:
    """A corner or a side of a box or a table, as near to the picture's edge as a sheet's would be."""
    near, far = dice.rng.uniform(6, 55, 2), SIDE + dice.rng.uniform(-30, 200, 2)
    box = SQUARE * (far - near) / 2 + (far + near) / 2
    rows = np.arange(near[1], far[1], dice.scale(30, 300))[1:]
    lines = [box, *(np.array([(near[0], y), (far[0], y)]) for y in rows)]
    angle, ruled = dice.count(0, 3) * np.pi / 2 + dice.rng.normal(0, 0.02), dice.chance(0.6)
    return [
        turned((line if ruled else freehand(dice, line, True)) - CENTRE, angle) + CENTRE for line in lines
    ]


def _gone_over(dice: Dice, lines: Strokes, width: float) -> Strokes:
    """Stretches that were drawn again, a little to one side, and fingers that spread from an end."""
    again, share = [], dice.pick([0, 0.3, 0.8])
    for line in lines:
        points = resample(line, width / 2)
        if dice.chance(share):
            start = dice.count(0, len(points) - 1)
            again.append(points[start : start + dice.count(4, 40)] + dice.rng.normal(0, width / 2.5, 2))
        if len(points) > 8 and dice.chance(share / 4):
            reach = (points[-1] - points[-5]) * dice.between(1, 2.5)
            again += [points[-1] + [(0, 0), turned(reach, turn)] for turn in dice.rng.normal(0, 0.7, 4)]
    return again


def _patches(dice: Dice, tool: Tool) -> Plane:
    """Noses, hair, windows and blocks, from the smallest that can be told to a third of the page."""
    outlines = []
    for _ in range(dice.pick([0, 0, 1, 1, 2, 3])):
        radius = 1.4 * tool.width + dice.scale(2, dice.pick([15, 30, 70]))
        block = turned(SQUARE * radius * dice.rng.uniform(0.7, 1.2, 2), dice.tilt())
        outlines.append((block if dice.chance(0.35) else figures.blob(dice, radius)) + dice.point(-SIDE / 8))
    return filled(outlines)

"""Colouring-in: pencil, crayon, felt pen and paint stroke by stroke; a printer's flat colours and screens."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points
from robodraw.core.jit import jit
from robodraw.training.ink import figures
from robodraw.training.ink.dice import SIDE, Colour, Dice, Plane, blank, coloured, filled, spread, step
from robodraw.training.ink.pens import CRAYONS, LUMA, Tool
from robodraw.training.ink.scribbles import scribbled
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

Spaces = NDArray[np.int32]  # (SIDE, SIDE): which space of the drawing each pixel lies in
Range = tuple[float, float]


class Medium(NamedTuple):
    width: Range  # px of a stroke, from close by
    spacing: Range  # widths from one stroke to the next
    fade: float  # how much the pressure varies between strokes
    tooth: Range  # how much of the paper's grain shows


MEDIA = {
    "pencil": Medium((1.5, 5), (0.7, 2.8), 0.5, (0.15, 0.6)),
    "crayon": Medium((3, 12), (0.5, 1.7), 0.4, (0.25, 0.8)),
    "felt": Medium((4, 16), (0.5, 1.05), 0.12, (0.01, 0.12)),
    "paint": Medium((10, 40), (0.4, 0.7), 0.2, (0.01, 0.12)),
}
BY_HAND = ("pencil", "pencil", "crayon", "crayon", "crayon", "felt", "felt", "paint")
PRINTED = ("flat", "flat", "graded", "graded", "halftone")


def colouring(
    dice: Dice, lines: Plane, tool: Tool, medium: str, zoom: float, only: Plane | None
) -> tuple[Plane, Plane]:
    """The density of colours between the lines that `tool` drew, or `only` there; and where they lie."""
    palette = _palette(dice, tool)
    if only is None:
        spaces, colours = _between(dice, lines, palette)
    else:
        spaces, colours = (only > 0.5).astype(np.int32), palette[:2] * np.array([[0], [1]], np.float32)
    tinted = (colours.max(axis=1) > 0).astype(np.float32)[spaces]
    return coloured_in(dice, spaces, colours, medium, zoom), tinted


def coloured_in(dice: Dice, spaces: Spaces, colours: Colour, medium: str, zoom: float) -> Plane:
    """The density that is left when each space gets its row of `colours`."""
    if medium in PRINTED:
        return np.asarray(filters.blur(colours[spaces], 0.5) * spread(_printed(dice, spaces, medium)))
    kind, count = MEDIA[medium], len(colours)
    if dice.chance(0.25):
        tool = Tool(max(zoom * dice.scale(*kind.width), 1.5), colours[0], 0.1, kind.fade, 0, kind.tooth[0])
        return _each_scribbled(dice, spaces, colours, tool)
    widths = np.maximum(zoom * dice.scale(*kind.width) * np.exp(dice.rng.normal(0, 0.2, count)), 0.9)
    spacings = dice.between(*kind.spacing) * np.exp(dice.rng.normal(0, 0.15, count))
    angles = dice.angle() + dice.rng.normal(0, dice.pick([0.3, 2, 2]), count)
    hand = np.array(
        [kind.fade, dice.scale(0.05, 0.45), dice.scale(0.5, 6) * zoom, dice.scale(40, 300) * zoom]
    )
    amount, owners = blank(), spaces.copy()
    starts = dice.rng.integers(SIDE, size=(SIDE**2 // 4, 2))
    styles = np.column_stack([widths * colours.any(axis=1), spacings, angles])
    _scribble(spaces, starts, styles, hand, dice.rng.normal(size=(512, 5)), amount, owners)
    amount **= dice.between(0.4, 0.9)  # a second layer adds less than the first
    amount += (dice.scale(0.02, 0.6) * (1 - amount)) * (owners == spaces)  # smeared, or finer than a pixel
    tooth = dice.noise(dice.between(0.9, 1.2 + 2 * zoom), dice.scale(1, 3), dice.angle())
    amount *= np.clip(1 + dice.between(*kind.tooth) * math.sqrt(zoom) * tooth, 0, 2)
    amount *= np.exp(dice.scale(0.06, 0.45) * dice.clouds(dice.scale(25, 120) * zoom, 0.4))
    density = filters.blur(colours[owners], 0.5) * spread(amount)
    if dice.chance(0.3):  # a second colour, worked into the first
        density *= np.exp(0.25 * np.dstack([dice.noise(50 * zoom, 3, float(angles[0])) for _ in range(3)]))
    return np.asarray(density, np.float32)


def _each_scribbled(dice: Dice, spaces: Spaces, colours: Colour, tool: Tool) -> Plane:
    """A colour at a time, over all of its spaces."""
    distinct, owners = np.unique(colours, axis=0, return_inverse=True)
    density = spread(blank())
    for index, colour in enumerate(distinct):
        area = owners.ravel()[spaces] == index
        area[0, 0] = False  # so that it has an edge
        if colour.any() and area.any():
            density += coloured(scribbled(dice, area, tool), colour)
    return density


def _printed(dice: Dice, spaces: Spaces, medium: str) -> Plane:
    """How thickly a printer's colour lies, around 1."""
    if medium == "halftone":
        angle, frequency = dice.angle(), 2 * np.pi / dice.scale(2.5, 8)
        screen = np.cos(dice.ramp(angle) * frequency) + np.cos(dice.ramp(angle + np.pi / 2) * frequency)
        return 1.6 * step(dice.between(0.25, 0.7) - (screen / 4 + 0.5), 0.15 * frequency)
    unevenness = dice.scale(0.01, 0.08) * dice.clouds(dice.scale(20, 90), 0.3)
    if medium == "graded":
        phases = dice.rng.uniform(0, 2 * np.pi, spaces.max() + 1).astype(np.float32)
        unevenness += 0.4 * np.sin(dice.ramp(dice.tilt()) / dice.scale(20, 70) + phases[spaces])
    return np.asarray(np.exp(unevenness), np.float32)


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


def _between(dice: Dice, lines: Plane, palette: Colour) -> tuple[Spaces, Colour]:
    """As in a colouring book: each space between the lines has one colour, or none."""
    borders = lines >= 0.5
    for _ in range(dice.count(0, 6)):  # patches with no outline
        patch = filled([figures.blob(dice, dice.scale(8, 110)) + dice.point()]) > 0.5
        borders |= filters.spread(patch, filters.square(3))
    borders[0, 0] = False
    spaces = Blobs.of(~borders, connectivity=4)
    chosen = dice.rng.random(len(spaces.areas)) < dice.between(0.3, 1)
    chosen[1 + spaces.areas[1:].argmax()] &= dice.chance(0.35)  # the background
    colours = palette[dice.rng.integers(len(palette), size=len(chosen))] * chosen[:, None]
    return filters.extend(spaces.labels, ~borders), colours


@jit
def _scribble(
    spaces: Spaces,
    starts: Indices,
    styles: Points,
    hand: Points,
    noise: Points,
    amount: Plane,
    owners: Spaces,
) -> None:
    """From each start that is still bare, a stroke both ways until it runs a little out of its space."""
    fade, waver, overshoot, length = hand
    done = np.zeros(spaces.shape, np.bool_)
    for index in range(len(starts)):
        row, column = starts[index]
        space = spaces[row, column]
        width, spacing, angle = styles[space]
        if done[row, column] or width == 0:
            continue
        press, turn, bend, first, second = noise[index % len(noise)]
        press, angle = math.exp(fade * press) * min(spacing, 1.4), angle + waver * turn
        steep = abs(math.sin(angle)) > abs(math.cos(angle))
        slope = math.tan(math.pi / 2 - angle) if steep else math.tan(angle)
        slant = math.hypot(1, slope)
        half, clear = width * slant / 2, 0.75 * width * spacing * slant
        for way, past in ((1, first), (-1, second)):
            spare = overshoot * abs(past)
            for travelled in range(way < 0, int(length) + 2):
                along = (row if steep else column) + way * travelled
                middle = (column if steep else row) + way * travelled * slope + bend * travelled**2 / 400
                if not (0 <= along < SIDE and 0 <= middle < SIDE) or spare < 0:
                    break
                if (spaces[along, int(middle)] if steep else spaces[int(middle), along]) != space:
                    spare -= 1
                reach = max(half + 1, clear)
                for across in range(max(int(middle - reach), 0), min(int(middle + reach) + 1, SIDE)):
                    y, x = (along, across) if steep else (across, along)
                    inside, off = spaces[y, x] == space, abs(across - middle)
                    done[y, x] |= inside and off < clear
                    if off < half + 0.5 and (inside or (off < 1.5 and styles[spaces[y, x], 0] == 0)):
                        amount[y, x] += press * min(half + 0.5 - off, 1.0)
                        owners[y, x] = space

"""Pens, pencils, markers and crayons, and the marks that they leave."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Indices, Points, pack, resample
from robodraw.core.jit import jit
from robodraw.training.ink.dice import SIDE, Colour, Dice, Plane, blank, step
from robodraw.training.ink.figures import Strokes
from robodraw.vision import filters

THINNEST_LABEL = 0.95  # px of radius: a hairline is labelled wide enough to hold together
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

# Each ink's density in red, green and blue, up to a factor.
BLACK, SEPIA, BLUE, RED = (1, 1, 1), (0.75, 1, 1.2), (1.2, 1, 0.45), (0.25, 1.2, 1.1)
GREEN, PURPLE, ORANGE, SKY = (1.4, 0.6, 0.9), (0.9, 1.3, 0.5), (0.1, 0.7, 1.8), (1.4, 0.6, 0.25)
PINK, YELLOW, LIME, BROWN = (0.12, 1.1, 0.5), (0.05, 0.25, 1.8), (0.9, 0.25, 1.7), (0.55, 1.1, 1.5)
INKS = (*[BLACK] * 6, SEPIA, SEPIA, BLUE, BLUE, BLUE, RED, RED, GREEN, PURPLE, ORANGE, SKY, PINK, LIME)
CRAYONS = (BLACK, SEPIA, BROWN, BLUE, PURPLE, PINK, *(RED, GREEN, LIME, ORANGE, SKY, YELLOW) * 2)


@dataclass(frozen=True)
class Tool:
    width: float
    density: Colour
    swell: float = 0.1  # how much the width wanders
    fade: float = 0.15  # and the density
    nib: float = 0.0  # how much thinner and paler an upstroke is
    chisel: float = 0.0  # how much paler a chisel tip's broad strokes are; it is fine both up and down
    grain: float = 0.0  # how much it skips over the paper's tooth
    pooling: float = 0.0  # how much paler the middle of a line is than its edges
    streaks: float = 0.0  # how much paler the grooves are that a drying felt tip leaves along a line
    skip: float = 0.0  # px: the gaps that it leaves now and then, which the eye closes
    easing: float = 0.0  # how much paler a long stretch gets where the hand hurries
    passes: int = 1  # how often a sketcher goes over each line
    stray: float = 0.0  # px by which the short strokes of a rough sketch leave the line that they feel for

    @property
    def strength(self) -> float:
        return float(self.density @ LUMA)


class Imprint(NamedTuple):
    amount: Plane  # of the tool's density
    label: Plane  # 1 on the line as it was meant


def choose_tool(dice: Dice, kind: str, zoom: float) -> Tool:
    """`zoom` is below 1 for a view from far away."""
    ink = dice.near(dice.pick(INKS), dice.scale(0.02, 0.2))
    if kind == "ballpoint":
        width, density = dice.scale(1.2, 6), ink * dice.scale(0.3, 2.2)
        tool = Tool(width, density, fade=dice.between(0.05, 0.4), grain=dice.between(0, 0.3))
        tool = replace(tool, passes=dice.pick([1, 1, 1, 2, 3]))
    elif kind == "nib":
        ink = dice.near(dice.pick([BLACK, BLACK, SEPIA, SEPIA, ink.tolist()]), 0.08)
        tool = Tool(dice.scale(2.2, 12), ink * dice.scale(0.18, 2.8), dice.between(0.1, 0.35))
        tool = replace(tool, fade=dice.between(0.1, 0.5), nib=dice.between(0.2, 0.9))
        tool = replace(tool, grain=dice.pick([0, 0.1, 0.3]), pooling=dice.pick([0, 0, 0.3, 0.6]))
    elif kind == "marker":
        tool = Tool(
            dice.scale(4, 24), ink * dice.scale(0.6, 3), dice.between(0.02, 0.15), dice.between(0, 0.2)
        )
        tool = replace(
            tool, grain=dice.pick([0, 0.1, 0.25]), nib=dice.pick([0, 0, 0.3]), pooling=dice.pick([0, 0, 0.3])
        )
        tool = replace(tool, streaks=dice.pick([0, 1]) * dice.between(0.2, 0.8))
        if dice.chance(0.25):
            tool = replace(tool, nib=dice.between(0.4, 0.85), chisel=dice.between(0.1, 0.7))
    elif kind == "pencil":
        tool = Tool(dice.scale(1.2, 7), dice.near(BLACK, 0.03) * dice.scale(0.14, 1.1), 0.2)
        tool = replace(tool, fade=dice.between(0.15, 0.45), grain=dice.between(0.2, 0.8))
        tool = replace(tool, passes=dice.pick([1, 1, 2, 2, 3]))
        tool = replace(tool, skip=dice.pick([0, 1, 1]) * dice.between(1, 3) * tool.width * zoom)
    else:
        tool = Tool(dice.scale(3, 16), dice.near(dice.pick(CRAYONS), 0.2) * dice.scale(0.5, 1.6), 0.15, 0.25)
        tool = replace(tool, grain=dice.between(0.5, 1), passes=dice.pick([1, 1, 1, 2]))
    if kind != "marker" and dice.chance(0.25):
        tool = replace(tool, easing=dice.between(0.3, 0.75))
    if tool.passes > 1 and kind != "crayon" and dice.chance(0.6):
        tool = replace(tool, stray=dice.between(0.5, 1) * min(1.8 + 0.6 * tool.width * zoom, 5), skip=0)
    return replace(tool, width=max(tool.width * zoom, dice.between(0.6, 1.1)))


def draw(dice: Dice, strokes: Strokes, tool: Tool) -> Imprint:
    if not strokes:
        return Imprint(blank(), blank())
    points, offsets = pack(strokes)
    wander = dice.between(0.4, 1) * min(0.5 * tool.width + 1.2, 3.2) if tool.passes > 1 else 0
    # The direction of a full stroke: for a nib, down and a little to the left.
    nib_angle = dice.angle() if tool.chisel else dice.rng.normal(2.1, 0.3)
    tip = tool.width / 2, tool.swell, tool.fade, tool.nib, nib_angle, tool.chisel
    amount = blank()
    for index in range(tool.passes):
        inked, label = blank(), blank()
        shape = np.array([*tip, wander, tool.skip])
        _stamp(points, offsets, shape, dice.rng.normal(size=(1024, 4)), inked, label)
        amount += inked * (dice.between(0.3, 1) if index else 1 / tool.passes**0.3)
    if tool.stray:
        shape[-2:] = 0
        for _ in range(2):
            inked, flicks = blank(), _flicks(dice, strokes, tool.stray)
            _stamp(*pack(flicks), shape, dice.rng.normal(size=(1024, 4)), inked, blank())
            amount = 0.85 * amount + inked * dice.between(0.3, 0.8)
    if tool.easing:
        amount *= 1 - tool.easing * step(dice.noise(dice.scale(40, 140)) - 0.3, 1.2)
    if tool.pooling and tool.width > 4:
        amount *= 1 - tool.pooling * step(filters.blur(label, tool.width / 4) - 0.78, 0.3)
    if tool.streaks and tool.width > 4:
        across = filters.depth(label > 0.5) * dice.between(0.8, 2.5) + 1.5 * dice.noise(5 * tool.width)
        dryness = step(dice.noise(6 * tool.width) + 0.5, 2)
        amount *= 1 - tool.streaks * dryness * step(np.cos(across) + 0.2, 1.2)
    if tool.grain:
        tooth = dice.noise(dice.between(0.8, 1.4 + tool.width / 8))
        amount *= np.clip(1 + tool.grain * 0.8 * tooth, 0, 1.7)
        if dice.chance(0.4):  # it lifts off the paper now and then
            amount *= step(dice.between(1.4, 2) - dice.noise(dice.between(2.5, 4)), 0.4)
    return Imprint(amount, label)


def _flicks(dice: Dice, strokes: Strokes, stray: float) -> Strokes:
    """Short strokes along the lines, each beside its line, askew to it, and straighter than it."""
    flicks = []
    for stroke in strokes[:40]:
        points, count = resample(stroke, 3), dice.count(5, 18)
        for start in range(0, len(points), count):
            piece = points[max(start - 2, 0) : start + count]
            ends = piece[[0, -1]] + dice.rng.normal(0, stray, (2, 2))
            line, chord = (
                np.linspace(ends[0], ends[1], len(piece)),
                np.linspace(piece[0], piece[-1], len(piece)),
            )
            flicks.append(line + (piece - chord) * dice.between(0.7, 1.05))
    return flicks


@jit
def _stamp(
    points: Points, offsets: Indices, shape: Points, noise: Points, inked: Plane, label: Plane
) -> None:
    """Press a round tip along each stroke. `label` follows the stroke itself, and `inked` the hand."""
    radius, swell, fade, nib, nib_angle, chisel, wander, skip = shape
    pace = max(0.4, radius / 4)
    along = 0.0  # in periods of the hand's unsteadiness
    for stroke in range(len(offsets) - 1):
        along += 3
        first, last = offsets[stroke], offsets[stroke + 1] - 1
        thin = travelled = 0.0
        run = (8 + 3 * abs(noise[stroke % 1024, 0])) * (skip + radius)  # from one skip to the next
        for index in range(first, max(last, first + 1)):
            x0, y0 = points[index]
            dx, dy = points[min(index + 1, last), 0] - x0, points[min(index + 1, last), 1] - y0
            steps = int(math.hypot(dx, dy) / pace) + 1
            askew = (math.atan2(dy, dx) - nib_angle) * (2 if chisel else 1)
            upstroke = nib * min(1.0, (0.5 if chisel else 0.9) * (1 - math.cos(askew)))
            for part in range(steps):
                x, y = x0 + dx * part / steps, y0 + dy * part / steps
                along += math.hypot(dx, dy) / steps / (14 + 5 * radius)
                travelled += math.hypot(dx, dy) / steps
                thin += (upstroke - thin) * min(1.0, pace / (1.5 * radius))
                if min(x, y) < -2 * radius - 3 or max(x, y) > SIDE + 2 * radius + 3:
                    continue
                a, b, share = noise[int(along) % 1023], noise[int(along) % 1023 + 1], along % 1
                size = radius * math.exp(swell * (a[0] + (b[0] - a[0]) * share)) * (1 - 0.85 * thin)
                press = math.exp(fade * max(a[1] + (b[1] - a[1]) * share, -2))
                press *= 1 - (chisel * max(1 - 1.5 * thin, 0.0) if chisel else 0.6 * thin)
                off_x, off_y = a[2] + (b[2] - a[2]) * share, a[3] + (b[3] - a[3]) * share
                press *= min(1.0, max(size, 0.25) / 0.5)
                if skip == 0 or travelled % run < run - skip - radius:
                    _disc(inked, x + wander * off_x, y + wander * off_y, max(size, 0.5), press)
                _disc(label, x, y, max(size + 0.6 * wander, THINNEST_LABEL), 1.0)


@jit
def _disc(plane: Plane, x: float, y: float, radius: float, value: float) -> None:
    for row in range(max(int(y - radius), 0), min(int(y + radius + 1.5), SIDE)):
        for column in range(max(int(x - radius), 0), min(int(x + radius + 1.5), SIDE)):
            cover = min(radius + 0.5 - math.sqrt((column - x) ** 2 + (row - y) ** 2), 1.0)
            plane[row, column] = max(plane[row, column], cover * value)

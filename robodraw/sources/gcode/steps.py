"""Toolpaths whose pen lift is known, as one Program."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from robodraw.core.drawing import Indices, Pen, Points, transform
from robodraw.core.ink import Mask
from robodraw.core.pens import named_pen
from robodraw.core.plane import as_complex
from robodraw.machine.motion.program import Op, Program
from robodraw.machine.profile import Motion
from robodraw.sources.gcode.lift import LiftRule
from robodraw.sources.gcode.toolpath import HEIGHT, PEN_COMMENT, Levels, MoveKind


class NumberedSteps(NamedTuple):
    """Steps of a Program, with the line of the file that each came from."""

    op: NDArray[np.uint8]
    xy: Points
    centre: Points
    feed: Levels
    line: Indices


def build_program(
    readings: Sequence[LiftRule], motion: Motion, to_machine: NDArray[np.float64]
) -> tuple[Program, Indices]:
    """The steps from rest to rest, and the file's line for each."""
    op, xy, centre, feed, line = map(np.concatenate, zip(*map(_rows, readings), strict=True))
    xy, centre = transform(xy, to_machine), transform(centre, to_machine)
    arcs = (op == Op.CLOCKWISE) | (op == Op.ANTICLOCKWISE)
    centre[~arcs] = 0
    if np.linalg.det(to_machine) < 0:
        op[arcs] = Op.CLOCKWISE + Op.ANTICLOCKWISE - op[arcs]

    # A pause between strokes is for changing the pen, which is done at rest.
    strokes_before, pauses = np.cumsum(op == Op.PEN_DOWN), np.flatnonzero(op == Op.CHANGE_PEN)
    prompts = [prompt for reading in readings for prompt in reading.path.prompts.values()]
    pens = _pens(strokes_before[pauses].tolist(), prompts, int(strokes_before[-1]))
    changes = pauses[np.diff(strokes_before[pauses], append=strokes_before[-1]) > 0]
    changes = changes[strokes_before[changes] > 0]
    copies = np.ones(len(op), np.int64)
    copies[pauses], copies[changes], xy[changes] = 0, 2, motion.rest
    source = np.concatenate([[0], np.repeat(np.arange(len(op)), copies), [-1, -1]])
    op, xy, centre, feed, line = op[source], xy[source], centre[source], feed[source], line[source]
    op[np.flatnonzero(op[1:-2] == Op.CHANGE_PEN)[::2] + 1] = Op.TRAVEL
    op[[0, -2, -1]], xy[[0, -2, -1]] = (Op.PEN_UP, Op.TRAVEL, Op.BARRIER), motion.rest

    kept = np.append(True, (op[1:] != Op.TRAVEL) | (op[:-1] != Op.TRAVEL) | (xy[1:] != xy[:-1]).any(axis=1))
    op, xy, centre, feed, line = op[kept], xy[kept], centre[kept], feed[kept], line[kept]
    stroke = np.append([0, 0], np.cumsum(op[1:-1] == Op.PEN_UP))
    along = _distances_along(op, xy, centre)
    return Program(op, xy, centre, stroke, along, pens, None, np.minimum(feed, motion.draw_feed)), line


def _rows(reading: LiftRule) -> NumberedSteps:
    """Each step becomes up to six: travel, pen down, the move that draws, pen up, travel, and a pause."""
    path, count = reading.path, len(reading.path.step)
    moving = np.zeros(count, bool)
    moving[path.moves] = True
    first, last = reading.strokes
    down = (
        np.cumsum(np.bincount(first, minlength=count + 1) - np.bincount(last + 1, minlength=count + 1))[:-1]
        > 0
    )
    start, end = np.roll(path.xy, 1, axis=0), path.xy
    start[0] = end[0]
    begins, ends, draws = _touches(reading, moving, down)
    was_down = np.append(False, down[:-1])
    lowering, lifting = start + (end - start) * begins[:, None], start + (end - start) * ends[:, None]
    lifting[ends == 1] = end[ends == 1]
    lowering[begins == 1] = end[begins == 1]
    lowers, lifts = ~was_down & (down | draws), ~down & (was_down | draws)
    slots = np.stack([lowers, lowers, draws, lifts, moving & ~down, path.step == MoveKind.PAUSE], axis=1)
    row, slot = np.nonzero(slots)
    op = np.array([Op.TRAVEL, Op.PEN_DOWN, Op.LINE, Op.PEN_UP, Op.TRAVEL, Op.CHANGE_PEN], np.uint8)[slot]
    op[(slot == 2) & (path.step[row] == MoveKind.CLOCKWISE)] = Op.CLOCKWISE
    op[(slot == 2) & (path.step[row] == MoveKind.ANTICLOCKWISE)] = Op.ANTICLOCKWISE
    xy = np.stack([lowering, lifting, end])[slot // 2, row]
    if down[-1]:
        op, row, xy = np.append(op, np.uint8(Op.PEN_UP)), np.append(row, count - 1), np.vstack([xy, end[-1]])
    feed = np.where(path.step[row] == MoveKind.RAPID, np.inf, path.feed[row])
    return NumberedSteps(op, xy, path.centre[row], feed, path.line[row])


def _touches(reading: LiftRule, moving: Mask, down: Mask) -> tuple[Levels, Levels, Mask]:
    """The shares of each step at which its ink begins and ends, and whether it has any.

    Z changes during a move, so a ramp draws only where it is below the paper. Other outputs change at once.
    """
    begins, ends = np.zeros(len(down)), down.astype(float)
    if reading.signal == HEIGHT and not reading.dark_rapids and down.any():
        depth = reading.levels * reading.sense
        paper = depth[down].min()  # the shallowest that it draws at, or Z0 if that lies above
        if reading.sense < 0 and np.nanmin(depth) < 0 < paper:
            paper = 0.0
        before, was_down = np.append(np.nan, depth[:-1]), np.append(False, down[:-1])
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = ((paper - before) / (depth - before)).clip(0, 1)
        entering, leaving = moving & down & ~was_down, moving & was_down & ~down
        rapid = reading.path.step == MoveKind.RAPID
        # From a height that the file never gave, a rapid is travel and a feed move draws.
        unknown = rapid | (reading.path.step == MoveKind.ARRIVE)
        begins[entering] = np.where(rapid, 1, np.where(np.isnan(crossing), unknown, crossing))[entering]
        ends[leaving] = np.where(rapid, 0, np.nan_to_num(crossing))[leaving]
    return begins, ends, moving & (ends > begins)


def _distances_along(op: NDArray[np.uint8], xy: Points, centre: Points) -> Levels:
    before, after = as_complex(np.roll(xy, 1, axis=0) - centre), as_complex(xy - centre)
    sweep = np.where(op == Op.CLOCKWISE, -1, 1) * np.angle(after * before.conj()) % (2 * np.pi)
    around = np.abs(before) * np.where(sweep < 5e-7, 2 * np.pi, sweep)
    arcs = (op == Op.CLOCKWISE) | (op == Op.ANTICLOCKWISE)
    total = np.cumsum(np.where(arcs, around, np.abs(after - before) * (op == Op.LINE)))
    return np.asarray(total - np.maximum.accumulate(np.where(op == Op.TRAVEL, total, 0)))


def _pens(pauses: list[int], prompts: list[str], strokes: int) -> list[Pen]:
    """The pen of each stroke, given how many strokes come before each pause. A prompt may name its colour."""
    colours: dict[int, Pen | None] = {0: None}
    for first, prompt in zip(pauses, prompts, strict=True):
        colours[first] = _pen_in(prompt) or colours.get(first)
    pens: list[Pen] = []
    firsts = [first for first in colours if first < strokes]
    for number, (first, after) in enumerate(zip(firsts, [*firsts[1:], strokes], strict=True), 1):
        pen = colours[first] or (Pen(f"pen {number}") if number > 1 else Pen())
        pens += [pen._replace(name=f"pen {number}") if pens[-1:] == [pen] else pen] * (after - first)
    return pens


def _pen_in(prompt: str) -> Pen | None:
    coloured = _colour_in(prompt)
    name = "".join(filter(str.isprintable, prompt.partition(PEN_COMMENT)[2])).strip()
    return (coloured or Pen())._replace(name=name) if name else coloured


def _colour_in(prompt: str) -> Pen | None:
    if code := re.search(r"(?:#|0x)([0-9a-f]{6})\b", prompt.lower()):
        return named_pen(f"#{code[1]}")
    words = re.findall("[a-z]+", prompt.lower())
    return next((named_pen(word) for word in words if word in ImageColor.colormap), None)

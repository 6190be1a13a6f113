"""The writer's order as a sequence of moves, by Viterbi matching of the true path to the components."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, pack, resample
from robodraw.core.jit import jit
from robodraw.planners.parts.components import Outline

STEP = 2.0  # px between the samples that are matched
MOVE_COST, LIFT_COST, JUMP_COST = (
    2.0,
    1.0,
    40.0,
)  # in px of mismatch; a jump is one that the writer did not make


def label(outline: Outline, strokes: Sequence[Points]) -> tuple[list[int], list[bool]]:
    """Moves that draw every component, and for each whether the pen is lifted before it."""
    path, offsets = pack([resample(stroke, STEP) for stroke in strokes])
    stroke_of = np.repeat(np.arange(len(strokes)), np.diff(offsets))
    points = outline.points.astype(float)
    starts = np.unique(outline.nodes, return_inverse=True)[1].ravel()  # the node that each move leaves
    moves, times = _match(path, stroke_of, *_samples(points), starts)
    steps = list(zip(moves.tolist(), times.tolist(), strict=True))
    nearest = ((points[:, [0, points.shape[1] // 2, -1], None] - path) ** 2).sum(axis=3)
    missed = set(range(len(points))) - {move // 2 for move, _ in steps}
    while missed:
        drawn = {starts[move ^ end] for move, _ in steps for end in (0, 1)}
        component = max(missed, key=lambda c: starts[2 * c] in drawn or starts[2 * c + 1] in drawn)
        missed.remove(component)
        _insert(steps, component, nearest[component].argmin(axis=1), starts, stroke_of)
    lifts = [_lifts_before(steps, index, starts, stroke_of) for index in range(len(steps))]
    return [move for move, _ in steps], lifts


def _samples(points: Points) -> tuple[Points, Indices]:
    """Points along every move, about `STEP` apart."""
    lengths = np.linalg.norm(np.diff(points, axis=1), axis=2).sum(axis=1)
    counts = np.repeat(np.ceil(lengths / STEP).astype(np.int64) + 1, 2)
    offsets, last = np.concatenate([[0], counts.cumsum()]), points.shape[1] - 1
    move = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(offsets[-1]) - offsets[move]) / np.maximum(counts[move] - 1, 1)
    at = move // 2 * (last + 1) + np.where(move % 2, 1 - share, share) * last
    flat = points.reshape(-1, 2)
    return np.stack([np.interp(at, np.arange(len(flat)), flat[:, axis]) for axis in (0, 1)], axis=1), offsets


def _lifts_before(steps: list[tuple[int, int]], index: int, starts: Indices, stroke_of: Indices) -> bool:
    if index in (0, len(steps)):
        return True
    (earlier, then), (move, now) = steps[index - 1], steps[index]
    return bool(starts[earlier ^ 1] != starts[move] or stroke_of[then] != stroke_of[now])


def _insert(
    steps: list[tuple[int, int]], component: int, passed: Indices, starts: Indices, stroke_of: Indices
) -> None:
    """Find a place for a spur or a scrap that the match left out, near the time when the pen passed it."""
    time, forwards = int(passed[1]), 2 * component + int(passed[0] > passed[2])
    choices = []
    for index in range(len(steps) + 1):
        lifted = _lifts_before(steps, index, starts, stroke_of)
        for move in (forwards, forwards ^ 1):
            if index and starts[steps[index - 1][0] ^ 1] == starts[move]:
                detour = [move] if lifted or starts[move] == starts[move ^ 1] else [move, move ^ 1]
                choices.append((abs(steps[index - 1][1] - time), index, detour, steps[index - 1][1]))
            if lifted and index < len(steps) and starts[steps[index][0]] == starts[move ^ 1]:
                choices.append((abs(steps[index][1] - time), index, [move], steps[index][1]))
        if lifted:
            choices.append((1000 + abs(steps[min(index, len(steps) - 1)][1] - time), index, [forwards], time))
    _, index, detour, when = min(choices, key=lambda choice: choice[0] + 10 * len(choice[2]))
    steps[index:index] = [(move, when) for move in detour]


@jit
def _match(
    path: Points, stroke_of: Indices, samples: Points, offsets: Indices, starts: Indices
) -> tuple[Indices, Indices]:
    """Warp whole moves onto the path; return them, and the path's index at the middle of each."""
    count = len(starts)
    cost = np.full(len(samples), np.inf)
    entered = np.zeros(len(samples), np.int64)  # when the best way to this sample began its move
    began: NDArray[np.int64] = np.zeros((len(path), count), np.int64)
    came_from: NDArray[np.int64] = np.zeros((len(path), count), np.int64)
    best = 0
    for time in range(len(path)):
        arrival, arriving = np.full(count, np.inf), np.zeros(count, np.int64)  # by node
        for move in range(count):
            if cost[offsets[move + 1] - 1] < arrival[starts[move ^ 1]]:
                arrival[starts[move ^ 1]], arriving[starts[move ^ 1]] = cost[offsets[move + 1] - 1], move
        anywhere = 0.0
        if time:
            lifted = stroke_of[time] != stroke_of[time - 1]
            anywhere = cost[offsets[best + 1] - 1] + (LIFT_COST if lifted else JUMP_COST)
        for move in range(count):
            node = starts[move]
            came_from[time, move] = arriving[node] if arrival[node] <= anywhere else best
            diagonal, diagonal_entered = min(arrival[node], anywhere) + MOVE_COST, time
            for sample in range(offsets[move], offsets[move + 1]):
                least, since = diagonal, diagonal_entered
                diagonal, diagonal_entered = cost[sample], entered[sample]
                if diagonal < least:
                    least, since = diagonal, diagonal_entered
                if sample > offsets[move] and cost[sample - 1] < least:
                    least, since = cost[sample - 1], entered[sample - 1]
                x, y = samples[sample, 0] - path[time, 0], samples[sample, 1] - path[time, 1]
                cost[sample], entered[sample] = least + math.sqrt(x * x + y * y), since
            began[time, move] = entered[offsets[move + 1] - 1]
        for move in range(count):
            if cost[offsets[move + 1] - 1] < cost[offsets[best + 1] - 1]:
                best = move
    moves, times = np.zeros(len(path), np.int64), np.zeros(len(path), np.int64)
    time = slot = len(path) - 1
    while time >= 0:
        first = began[time, best]
        moves[slot], times[slot] = best, (first + time) // 2
        best, time, slot = came_from[first, best], first - 1, slot - 1
    return moves[slot + 1 :], times[slot + 1 :]

"""Where on the target might the person's lines belong? A coarse search over size, turn and place.

Lengths are in target sizes, from the target's centre. A pose is (log scale, angle, x, y): the copy is
the target scaled and turned about its centre, and then shifted.
"""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import cKDTree

from robodraw.core.drawing import Points
from robodraw.planners.continuation.samples import Samples, Values, directed

LOG_SCALES = np.arange(-9, 6) * 0.1  # a copy from 0.4 to 1.65 times the size
ANGLES = np.arange(-3, 4) * 0.11
POSE_SPREAD = np.array([0.08, 0.08, 0.05, 0.05])  # of a careful copy; the prior's tails allow far more
POSE_TAILS = 3.0  # degrees of freedom of that Student's t prior
CELL = 0.025
REACH = 24  # cells from the target's centre to the edge of the table
DIRECTIONS = 8
VOTERS = 48


def pose_cost(poses: Values) -> Values:
    """Minus the log prior, up to a constant."""
    cost: Values = (POSE_TAILS + 4) / 2 * np.log1p(((poses / POSE_SPREAD) ** 2).sum(axis=-1) / POSE_TAILS)
    return cost


def turning(angle: float) -> Values:
    """The matrix that turns row vectors."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def undo(pose: Values, points: Points) -> Points:
    """From the person's copy back to the target."""
    undone: Points = (points - pose[2:]) @ turning(-pose[1]) * np.exp(-pose[0])
    return undone


def likely_poses(target: Samples, drawn: Samples, evidence: float, count: int) -> list[Values]:
    """The best distinct poses. `evidence` is the log-likelihood gained if all of `drawn` finds a line."""
    voters = drawn.thinned(VOTERS)
    middle = np.median(voters.points, axis=0)
    side = 2 * REACH + 1
    # windows[direction, y, x] holds the votes of a point at offset (x, y) for every place of `middle`.
    table = np.pad(_closeness(target), ((0, 0), (side, side), (side, side)))
    windows = sliding_window_view(table, (side, side), axis=(1, 2))
    places = _cell_centres()
    headings = np.arctan2(voters.tangents[:, 1], voters.tangents[:, 0])
    scores, poses = [], []
    for log_scale, angle in itertools.product(LOG_SCALES, ANGLES):
        offsets = undo(np.array([log_scale, angle, *middle]), voters.points)
        x, y = np.clip(np.rint(offsets / CELL).astype(int) + side, 0, 2 * side).T
        direction = np.rint((headings - angle) / np.pi * DIRECTIONS).astype(int) % DIRECTIONS
        votes = windows[direction, y, x].sum(axis=0, dtype=np.uint16).ravel() / (255 * len(voters))
        good = np.flatnonzero(votes >= 0.6 * votes.max())
        shifts = middle - places[good] @ turning(angle) * np.exp(log_scale)
        found = np.column_stack([np.full((len(good), 2), [log_scale, angle]), shifts])
        # A line copied at twice the size has only half as much of the target to agree with.
        score = votes[good] * evidence * (1 - 0.3 * log_scale) - pose_cost(found)
        best = np.argsort(-score)[:20]
        scores.append(score[best])
        poses.append(found[best])
    ranked = np.concatenate(poses)[np.argsort(-np.concatenate(scores))[:400]]
    return _distinct(ranked, voters.thinned(8).points, count)


def _cell_centres() -> Points:
    axis = np.arange(-REACH, REACH + 1) * CELL
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


def _closeness(target: Samples) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    """For each direction and cell, 0 to 255: how close a line of the target runs that way."""
    cells = _cell_centres()
    angles = np.repeat(np.arange(DIRECTIONS) * np.pi / DIRECTIONS, len(cells))
    tangents = np.column_stack([np.cos(angles), np.sin(angles)])
    asked = directed(np.tile(cells, (DIRECTIONS, 1)), tangents, CELL)
    tree = cKDTree(directed(target.points, target.tangents, CELL))
    gaps = tree.query(asked, distance_upper_bound=3 * CELL)[0]
    closeness = 255 * np.exp(-0.5 * (gaps / (1.1 * CELL)) ** 2)
    return np.asarray(closeness, np.uint8).reshape(DIRECTIONS, 2 * REACH + 1, -1)


def _distinct(ranked: Values, probes: Points, count: int) -> list[Values]:
    kept: list[Values] = []
    seen = np.empty((0, *probes.shape))
    for pose in ranked:
        moved = undo(pose, probes)
        if (((seen - moved) ** 2).sum(axis=2).mean(axis=1) > (2 * CELL) ** 2).all():
            kept.append(pose)
            seen = np.concatenate([seen, moved[None]])
            if len(kept) == count:
                break
    return kept

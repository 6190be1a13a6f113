"""Lay a remembered drawing over a start in another hand: try its beginnings, refine the best, then bend.

`align` expects a copy of the target. Here only the parts correspond, so the cost also asks that each part of
the sketch be either drawn or not drawn. Lengths are in the start's size, from its centre.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from robodraw.core.drawing import Indices, Points
from robodraw.core.jit import jit
from robodraw.planners.continuation.samples import Values
from robodraw.planners.continuation.sketch import Sketch

DIRECTION_WEIGHT = 0.05  # lines at right angles are twice this far apart
NEAR = 0.07  # a line this far from its partner is half matched
MOST_STRETCH = 0.7  # the log of the ratio between a first guess's scales in x and in y
THINNEST = 0.08  # of a box's longer side; the width of a straight line says nothing of its scale
SPOTS, FINE_SPOTS = 48, 120  # samples of the start, for searching and for bending
MARK_WORTH = 4  # samples that each line counts for, beside its own
REFINED, ROUNDS, BENDING_ROUNDS = 10, 5, 6  # guesses a sketch, and steps for each
STIFFNESS = 0.02  # holds an affine map to its first guess where the lines leave it free
SAME_POSE = 0.12
BENDS = ((0.35, 0.07), (0.12, 0.025))  # the warp's length scales and standard deviations
SLACK = 0.03  # what the warp need not explain
# Costs, beside 1 for a start of which nothing is matched:
HALF_DRAWN, STRETCHED, TURNED, SMALL_SHARE, OFF_SHEET = 0.7, 0.22, 0.7, 0.1, 6.0
LATE_PARTS = 0.25  # people begin with the outline, which is first in a sketch, and not with an eyebrow


@dataclass(frozen=True)
class Pose:
    """A sketch on the sheet, by an affine map."""

    sketch: Sketch
    matrix: Values  # (3, 2), from the sketch's samples with a column of ones
    cost: float
    strain: float  # the part of the cost that is for stretching and turning


@dataclass(frozen=True)
class Warp:
    """The mean of a Gaussian process that moves `knots` by about `moves`."""

    knots: Points
    weights: Points
    scales: Sequence[tuple[float, float]]

    @classmethod
    def fit(
        cls, knots: Points, moves: Points, noise: Values, scales: Sequence[tuple[float, float]]
    ) -> "Warp":
        covariance = _kernel(knots, knots, scales) + np.diag(noise**2)
        return cls(knots, np.asarray(np.linalg.solve(covariance, moves), np.float64), scales)

    def __call__(self, points: Points) -> Points:
        moved: Points = points + _kernel(points, self.knots, self.scales) @ self.weights
        return moved


class _Pairs(NamedTuple):
    """For each guess and each sample of the sketch, where the start pulls it and how hard."""

    goals: Values  # (guesses, samples, 2)
    pulls: Values  # (guesses, samples)
    costs: Values  # (guesses,)


def likely_poses(sketch: Sketch, start: Sketch, room: Points, mirrors: Sequence[int] = (1, -1)) -> list[Pose]:
    """The distinct ways in which `start` may be part of `sketch`, best first. `room` is a box."""
    spots = _spots(start, SPOTS)
    room = (room - start.centre) / start.size
    source = np.column_stack([sketch.samples.points, np.ones(len(sketch.samples))])

    def judged(matrices: Values) -> Values:
        points = source @ matrices
        pairs = _pair(sketch, points, sketch.samples.tangents @ matrices[:, :2], spots)
        outside = np.maximum(room[0] - points.min(axis=1), 0) + np.maximum(points.max(axis=1) - room[1], 0)
        off_sheet = np.hypot(*outside.T) / np.ptp(points, axis=1).max(axis=1)
        return np.asarray(pairs.costs + _strain(matrices) + OFF_SHEET * off_sheet**2)

    guesses = _first_guesses(sketch, start, mirrors)
    matrices = guesses = guesses[np.argsort(judged(guesses))[:REFINED]]
    hold = STIFFNESS * np.diag([1.0, 1.0, 1e-3]) / np.abs(np.linalg.det(guesses[:, :2]))[:, None, None]
    for _ in range(ROUNDS):
        pairs = _pair(sketch, source @ matrices, sketch.samples.tangents @ matrices[:, :2], spots)
        weighted = source.T * pairs.pulls[:, None]
        matrices = np.linalg.solve(weighted @ source + hold, weighted @ pairs.goals + hold @ guesses)
    costs, strains = judged(matrices), _strain(matrices)
    poses: list[Pose] = []
    for index in np.argsort(costs):
        if all(np.abs(source @ (matrices[index] - pose.matrix)).mean() > SAME_POSE / 2 for pose in poses):
            poses.append(Pose(sketch, matrices[index], float(costs[index]), float(strains[index])))
    return poses


def bend(pose: Pose, start: Sketch, parts: Sequence[Points]) -> list[Points]:
    """`parts`, which are in the sketch's frame, posed and then bent onto the start, in the start's frame."""
    sketch, spots = pose.sketch, _spots(start, FINE_SPOTS)
    points = posed = sketch.samples.points @ pose.matrix[:2] + pose.matrix[2]
    tangents = sketch.samples.tangents @ pose.matrix[:2]
    for _ in range(BENDING_ROUNDS):
        goals, pulls, _ = _pair(sketch, points[None], tangents[None], spots)
        held = pulls[0] >= 0.1 * pulls.max()
        noise = SLACK * np.sqrt(pulls[0, held].mean() / pulls[0, held])
        warp = Warp.fit(posed[held], goals[0, held] - posed[held], noise, BENDS)
        points = warp(posed)
    unit = [(part - sketch.centre) / sketch.size @ pose.matrix[:2] + pose.matrix[2] for part in parts]
    moved = warp(np.concatenate(unit)) * start.size + start.centre
    return np.split(moved, np.cumsum([len(part) for part in parts])[:-1])


def _spots(start: Sketch, count: int) -> Values:
    """Places and headings along the start. A small mark, such as an eye, tells more than its length."""
    samples = start.samples
    worth = np.cumsum(1 + MARK_WORTH / np.bincount(samples.stroke)[samples.stroke])
    samples = samples[np.searchsorted(worth, (np.arange(count) + 0.5) / count * worth[-1])]
    return np.column_stack([samples.points, samples.tangents])


def _first_guesses(sketch: Sketch, start: Sketch, mirrors: Sequence[int]) -> Values:
    """The maps that lay the box of each beginning on the start's."""
    boxes = sketch.beginnings
    sides, wanted = boxes[:, 1] - boxes[:, 0], np.ptp(start.bounds, axis=0) / start.size
    longer = np.maximum(sides.max(axis=1, keepdims=True), THINNEST)
    logs = np.log(np.maximum(wanted, THINNEST) / np.maximum(sides, THINNEST * longer))
    along = logs[:, [wanted.argmax()]]
    scales = np.exp(np.clip(logs, along - MOST_STRETCH, along + MOST_STRETCH))
    scales = np.concatenate([scales * (mirror, 1) for mirror in mirrors])
    centres = np.tile(boxes.mean(axis=1), (len(mirrors), 1))
    return np.concatenate([scales[:, None] * np.eye(2), -(scales * centres)[:, None]], axis=1)


def _strain(matrices: Values) -> Values:
    (a, b), (c, d) = matrices[:, 0].T, matrices[:, 1].T
    mirror = np.where(a * d < b * c, -1, 1)
    a, b = a * mirror, b * mirror
    even, uneven = np.hypot(a + d, b - c), np.hypot(a - d, b + c)
    stretch = np.log((even + uneven) / np.maximum(even - uneven, 1e-9))
    strain: Values = STRETCHED * stretch**2 + TURNED * np.arctan2(b - c, a + d) ** 2
    return strain


def _pair(sketch: Sketch, points: Values, tangents: Values, spots: Values) -> _Pairs:
    pairs = _Pairs(np.zeros(points.shape), np.zeros(points.shape[:2]), np.zeros(len(points)))
    _pair_samples(points, tangents, sketch.samples.stroke, spots, *pairs)
    return pairs


@jit
def _pair_samples(
    points: Values,
    tangents: Values,
    part: Indices,
    spots: Values,
    goals: Values,
    pulls: Values,
    costs: Values,
) -> None:
    """Each spot of the start pulls its nearest sample, and each sample of a drawn part seeks a spot."""
    count, parts = points.shape[1], part[-1] + 1
    xs, ys = spots[:, 0].copy(), spots[:, 1].copy()
    us, vs = spots[:, 2] ** 2 - spots[:, 3] ** 2, 2 * spots[:, 2] * spots[:, 3]  # the heading, doubled
    for guess in range(len(points)):
        spot_gap, spot_partner = np.full(len(spots), np.inf), np.zeros(len(spots), np.int64)
        matched, partner = np.zeros(count), np.zeros(count, np.int64)
        drawn, whole = np.zeros(parts), np.zeros(parts)
        for sample in range(count):
            x, y = points[guess, sample, 0], points[guess, sample, 1]
            dx, dy = tangents[guess, sample, 0], tangents[guess, sample, 1]
            squared = dx * dx + dy * dy + 1e-12
            u, v, least = (dx * dx - dy * dy) / squared, 2 * dx * dy / squared, math.inf
            for spot in range(len(spots)):
                gap = (xs[spot] - x) ** 2 + (ys[spot] - y) ** 2
                gap += DIRECTION_WEIGHT**2 * ((us[spot] - u) ** 2 + (vs[spot] - v) ** 2)
                if gap < least:
                    least, partner[sample] = gap, spot
                if gap < spot_gap[spot]:
                    spot_gap[spot], spot_partner[spot] = gap, sample
            matched[sample] = 1 / (1 + (least / NEAR**2) ** 2)
            drawn[part[sample]] += matched[sample]
            whole[part[sample]] += 1
        total = drawn.sum() + 1e-9
        for sample in range(count):
            pull = (drawn[part[sample]] / whole[part[sample]]) ** 2 * math.sqrt(matched[sample]) / total
            pulls[guess, sample] += pull
            goals[guess, sample, 0] += pull * xs[partner[sample]]
            goals[guess, sample, 1] += pull * ys[partner[sample]]
        for spot in range(len(spots)):
            pull = 1 / (1 + spot_gap[spot] / (2 * NEAR) ** 2) / len(spots)
            pulls[guess, spot_partner[spot]] += pull
            goals[guess, spot_partner[spot], 0] += pull * xs[spot]
            goals[guess, spot_partner[spot], 1] += pull * ys[spot]
            costs[guess] += spot_gap[spot] / (spot_gap[spot] + NEAR**2) / len(spots)
        for sample in range(count):
            for axis in range(2):
                goals[guess, sample, axis] /= pulls[guess, sample] + 1e-12
        half_drawn = (drawn * (1 - drawn / np.maximum(whole, 1))).sum() / total
        lateness = (drawn * (np.cumsum(whole) - whole)).sum() / (total * count)
        costs[guess] += (
            HALF_DRAWN * half_drawn + LATE_PARTS * lateness - SMALL_SHARE * math.log(total / count)
        )


def _kernel(points: Points, knots: Points, scales: Sequence[tuple[float, float]]) -> Values:
    squared = cdist(points, knots, "sqeuclidean")
    return np.asarray(sum(spread**2 * np.exp(-0.5 * squared / length**2) for length, spread in scales))

"""Lay the person's lines onto the target: robust ICP with an affine map, then a Gaussian-process warp.

The map runs from the copy to the target, since every honest line of the copy has a partner there and the
reverse is not so. Lengths are in target sizes, from the target's centre.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from robodraw.core.drawing import Points, stroke_lengths
from robodraw.planners.continuation.samples import Samples, Values, directed
from robodraw.planners.continuation.search import (
    POSE_SPREAD,
    POSE_TAILS,
    likely_poses,
    pose_cost,
    turning,
    undo,
)


class WarpPrior(NamedTuple):
    """How far a copy by eye strays from an affine image of the target: standard deviations."""

    stretch: float  # of one axis against the other, and shear
    bend: float  # over BEND_LENGTH
    wobble: float  # over WOBBLE_LENGTH
    tremor: float  # what no warp explains


STEADY = WarpPrior(stretch=0.02, bend=0.011, wobble=0.0005, tremor=0.0018)
USUAL = WarpPrior(stretch=0.035, bend=0.018, wobble=0.004, tremor=0.005)
LOOSE = WarpPrior(stretch=0.06, bend=0.025, wobble=0.01, tremor=0.008)
RULER = WarpPrior(stretch=0.03, bend=0.0, wobble=0.0, tremor=0.014)  # affine only, to sift the poses
BEND_LENGTH, WOBBLE_LENGTH = 0.24, 0.07
STEP = 0.006  # between samples
DIRECTION_WEIGHT = 0.012
INDEPENDENT = 0.05  # the length of line that counts as one observation
STRAY = 0.03  # the likelihood of a stray mark, beside 1 for a line that is right on the target
LOOSE_END = 0.25  # the same for an end or a junction that meets none of the target's
POSES, FINALISTS, KNOTS, MODES = 16, 3, 96, 48


@dataclass(frozen=True)
class CopyAlignment:
    pose: Values
    hand: WarpPrior
    knots: Points  # where the warp's kernels stand
    modes: Values  # (knots, modes): from kernel values to independent shapes of unit prior variance
    weights: Values  # four that correct the pose, two of stretch, then the modes in x and in y
    evidence: float = 0.0  # log posterior, to compare alignments

    def to_target(self, points: Points) -> Points:
        posed = undo(self.pose, points)
        moved: Points = posed + self.basis(posed) @ self.weights
        return moved

    def to_copy(self, points: Points) -> Points:
        """The inverse, by fixed-point iteration: what the weights add to the pose is small and smooth."""
        redo = turning(self.pose[1]) * np.exp(self.pose[0])
        guess: Points = points @ redo + self.pose[2:]
        for _ in range(8):
            guess = guess + 0.8 * (points - self.to_target(guess)) @ redo
        return guess

    def basis(self, posed: Points) -> Values:
        """(points, 2, weights): how each weight moves each point."""
        x, y = posed.T
        one, zero = np.ones_like(x), np.zeros_like(x)
        shapes = _kernel(posed, self.knots, self.hand) @ self.modes
        along_x = np.column_stack([-x, y, -one, zero, x, y, shapes, 0 * shapes])
        along_y = np.column_stack([-y, -x, zero, -one, -y, x, 0 * shapes, shapes])
        return np.stack([along_x, along_y], axis=1)

    @property
    def corrected_pose(self) -> Values:
        shift = self.weights[2:4] @ turning(self.pose[1]) * np.exp(self.pose[0])
        corrected: Values = self.pose + np.r_[self.weights[:2], shift]
        return corrected


class Aligner:
    def __init__(self, target: Sequence[Points], drawn: Sequence[Points]) -> None:
        self.target = Samples.of(target, STEP)
        self.drawn = Samples.of(drawn, STEP)
        self._lines = cKDTree(directed(self.target.points, self.target.tangents, DIRECTION_WEIGHT))
        self._landmarks = cKDTree(np.vstack([_ends(target), [1e3, 1e3]]))  # a ring has no end
        ends = _ends(drawn)
        self._ends = ends[:: len(ends) // 60 + 1]
        self._observations = float(np.clip(stroke_lengths(drawn).sum() / INDEPENDENT, 1, 300))

    def best(self) -> CopyAlignment:
        poses = likely_poses(self.target, self.drawn, -np.log(STRAY) * self._observations, POSES)
        sifted = [self._refine(pose, RULER, self.drawn.thinned(100), rounds=6) for pose in poses]
        sifted.sort(key=lambda alignment: -alignment.evidence)
        drawn = self.drawn.thinned(int(np.clip(3 * self._observations, 120, 500)))
        finals = [
            self._refine(alignment.corrected_pose, hand, drawn, rounds=10)
            for alignment in sifted[:FINALISTS]
            for hand in (STEADY, USUAL, LOOSE)
        ]
        return max(finals, key=lambda alignment: alignment.evidence)

    def closeness(self, alignment: CopyAlignment) -> float:
        """The evidence for each observation: about 2 for a copy, and under 1 for another hand."""
        return alignment.evidence / self._observations

    def agreement(self, alignment: CopyAlignment) -> float:
        """The share of the person's lines that lie on the target, beyond what would do so by chance.

        Any outline fits any other once it is bent or blown up enough, so those count against it.
        """
        drawn = self.drawn.thinned(400)
        points = alignment.to_target(drawn.points)
        log_scale, angle = alignment.corrected_pose[:2]
        tangents = drawn.tangents @ turning(-angle)
        bends = alignment.basis(undo(alignment.pose, drawn.points))[..., 6:] @ alignment.weights[6:]
        strains = [
            np.hypot(*alignment.weights[4:6]) / 0.22,
            np.sqrt(bends.var(axis=0).sum()) / 0.05,
            max(log_scale, 0) / 0.5,
            angle / 0.7,
        ]

        def share(shift: Values) -> float:
            gaps = self._lines.query(directed(points + shift, tangents, DIRECTION_WEIGHT))[0]
            return float(np.exp(-((gaps / 0.016) ** 4)).mean())

        chance = np.median([share(0.08 * turning(way)[0]) for way in range(6)])
        beyond_chance = np.clip((share(np.zeros(2)) - chance) / max(1 - chance, 0.05), 0, 1)
        return round(float(beyond_chance * np.exp(-np.power(strains, 4).sum())), 3)

    def _refine(self, pose: Values, hand: WarpPrior, drawn: Samples, rounds: int) -> CopyAlignment:
        """Gauss-Newton steps on the posterior, while the distance at which lines attract shrinks."""
        count = len(drawn)
        posed = undo(pose, np.vstack([drawn.points, self._ends]))
        knots, modes = _modes(posed[:count], hand)
        weights = np.zeros(6 + 2 * modes.shape[1])
        basis = CopyAlignment(pose, hand, knots, modes, weights).basis(posed)
        spread = np.r_[POSE_SPREAD, hand.stretch, hand.stretch, np.ones(len(weights) - 6)]
        # The weights at which the copy would be neither scaled, turned nor shifted.
        neutral = np.r_[-pose[:2], undo(pose, np.zeros(2)), np.zeros(len(weights) - 4)]
        each = self._observations / count * np.exp(-pose[0])
        for radius in np.geomspace(0.03, 1.5 * hand.tremor, rounds):
            moved = posed + basis @ weights
            tangents = drawn.tangents @ turning(-pose[1] - weights[1])
            axes, gaps, distances = self._line_gaps(moved[:count], tangents)
            on_line = np.exp(-0.5 * (distances / radius) ** 2)
            reach, nearest = self._landmarks.query(moved[count:])
            on_end = np.exp(-0.5 * (reach / (1.5 * radius)) ** 2)
            rows = np.vstack([np.einsum("na,naw->nw", axes, basis[:count]), *basis[count:]])
            errors = np.r_[gaps, (self._landmarks.data[nearest] - moved[count:]).ravel()]
            trust = np.r_[each * on_line / (on_line + STRAY), np.repeat(on_end / (on_end + LOOSE_END), 2) / 4]
            trust *= (1.5 / radius) ** 2
            prior = spread**-2.0
            prior[:4] *= (POSE_TAILS + 4) / (POSE_TAILS + (((weights - neutral) / spread)[:4] ** 2).sum())
            curvature = rows.T @ (rows * trust[:, None]) + np.diag(prior)
            slope = rows.T @ (trust * errors) + prior * (neutral - weights)
            weights = weights + np.linalg.solve(curvature, slope)
        found = CopyAlignment(pose, hand, knots, modes, weights)
        log_scale = found.corrected_pose[0]
        sharpness = STEADY.tremor / hand.tremor * np.exp(-log_scale)  # the density of a point on its line
        evidence = (
            self._observations * np.log1p(sharpness * on_line / STRAY).mean()
            + np.log1p(on_end / LOOSE_END).sum()
            - pose_cost(found.corrected_pose)
            - 0.5 * ((weights / spread)[4:] ** 2).sum()
            - 0.5 * np.linalg.slogdet((curvature * np.outer(spread, spread))[4:, 4:])[1]  # Occam's factor
        )
        return CopyAlignment(pose, hand, knots, modes, weights, float(evidence))

    def _line_gaps(self, points: Points, tangents: Points) -> tuple[Points, Values, Values]:
        """For each point: the way to its line, how far that is, and the same with the turn counted in."""
        distances, nearest = self._lines.query(directed(points, tangents, DIRECTION_WEIGHT))
        partners = self.target[nearest]
        offsets = partners.points - points
        lengths = np.hypot(*offsets.T)
        # A point may slide along its line, unless it has run past the end.
        past = np.abs((offsets * partners.tangents).sum(axis=1)) > STEP
        past |= ~partners.tangents.any(axis=1)
        axes = np.where(past[:, None], offsets / np.maximum(lengths, 1e-12)[:, None], partners.normals)
        gaps = (offsets * axes).sum(axis=1)
        turn_squared = np.maximum(distances**2 - lengths**2, 0)
        return axes, gaps, np.sqrt(gaps**2 + turn_squared / 2)


def _ends(strokes: Sequence[Points]) -> Points:
    ends = [stroke[[0, -1]] for stroke in strokes if len(stroke) == 1 or (stroke[0] != stroke[-1]).any()]
    return np.unique(np.concatenate([np.empty((0, 2)), *ends]), axis=0)


def _kernel(points: Points, knots: Points, hand: WarpPrior) -> Values:
    squared = (points**2).sum(axis=1)[:, None] + (knots**2).sum(axis=1) - 2 * points @ knots.T
    covariance: Values = hand.bend**2 * np.exp(-0.5 * squared / BEND_LENGTH**2)
    covariance += hand.wobble**2 * np.exp(-0.5 * squared / WOBBLE_LENGTH**2)
    return covariance


def _modes(points: Points, hand: WarpPrior) -> tuple[Points, Values]:
    """The warp's strongest shapes over these points (the Nystrom approximation)."""
    if not hand.bend:
        return np.empty((0, 2)), np.empty((0, 0))
    knots = points[:: len(points) // KNOTS + 1]
    variances, shapes = np.linalg.eigh(_kernel(knots, knots, hand))
    strong = np.flatnonzero(variances > 1e-3 * variances[-1])[-MODES:]
    return knots, shapes[:, strong] / np.sqrt(variances[strong])

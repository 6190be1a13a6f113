"""Tell real corners, which thinning has rounded, from tight curves."""

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.plane import Complex, Lengths
from robodraw.graph.edges import Chains
from robodraw.graph.graph import CORNER_TURN


def rounding(radii: Lengths) -> Indices:
    """Over how many pixels thinning bends a line on each side of a corner or an end."""
    return (0.7 * radii + 1).astype(np.int64)


def arm_length(radii: Lengths) -> Indices:
    """How many pixels give a line's direction."""
    return (1.2 * radii + 3).astype(np.int64)


def find_corners(points: Complex, radii: Lengths, chains: Chains) -> list[list[int]]:
    """For each chain, the places where it turns sharply between two fairly straight arms."""
    gap, arm = rounding(radii), arm_length(radii)
    before = points[chains.step(-gap)] - points[chains.step(-gap - arm)]
    after = points[chains.step(gap + arm)] - points[chains.step(gap)]
    turns = np.angle(after * before.conj())
    end_radius = np.where(
        2 * chains.place < chains.last, radii[chains.first], radii[chains.first + chains.last]
    )
    inner = np.minimum(chains.place, chains.last - chains.place) > end_radius + gap + 1
    at = np.flatnonzero(
        (np.abs(turns) > CORNER_TURN) & np.where(chains.ring, chains.place < chains.last, inner)
    )
    corners: list[list[int]] = [[] for _ in range(chains.owner[-1] + 1)]
    if not len(at):
        return corners

    gap, arm, turns = gap[at], arm[at], turns[at]
    reaches = np.array([gap + 1, gap + arm, gap + 2 * arm])
    behind, ahead = points[chains.step(-reaches, at)], points[chains.step(reaches, at)]
    tight = np.angle((ahead[0] - points[at]) * (points[at] - behind[0]).conj()) * np.sign(turns)
    bends = np.angle(before[at] * (behind[1] - behind[2]).conj()) + np.angle(
        (ahead[2] - ahead[1]) * after[at].conj()
    )
    # On a circle, `tight` is 0.4 of the turn and the arms bend by as much as the turn again.
    sharp = np.flatnonzero((tight > 0.55 * np.abs(turns)) & (bends / turns < 0.5))
    sharp = sharp[np.argsort(-tight[sharp], kind="stable")]
    taken = np.zeros(len(points), np.bool_)
    for index, room in zip(at[sharp].tolist(), (gap + arm)[sharp].tolist(), strict=True):
        if not taken[index]:
            corners[chains.owner[index]].append(int(chains.place[index]))
            taken[chains.step(np.arange(-room, room + 1), np.array([index]))] = True
    return [sorted(found) for found in corners]

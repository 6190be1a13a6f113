"""Finish a start from remembered drawings, part by part, and say how well each of them suits it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robodraw.core.drawing import Points, distances_along, points_at, stroke_lengths
from robodraw.planners.continuation.attaching import Rest, Surroundings, attach
from robodraw.planners.continuation.claims import claim
from robodraw.planners.continuation.posing import Pose, bend, likely_poses
from robodraw.planners.continuation.sketch import Sketch

POSES_A_SKETCH = 2
BENDING_STEP = 0.015  # of the sketch's size; longer segments would not follow the warp
SMALL_RING = 0.12  # of the sketch's size; a ring as small as this is an eye or a button, and is not bent
ENOUGH_ADDED = 0.3  # of their ink; an answer with less is hardly one
# Costs, beside 1 for a start of which nothing is matched:
POSED, LOST, LOOSE, MOVED, SQUEEZED, MEAGRE = 0.6, 0.8, 0.15, 2.0, 0.5, 0.3


@dataclass(frozen=True)
class Completion:
    rest: Rest
    cost: float


def best_poses(
    sketches: Sequence[Sketch], start: Sketch, room: Points, count: int, mirrors: Sequence[int] = (1, -1)
) -> list[Pose]:
    poses = [p for sketch in sketches for p in likely_poses(sketch, start, room, mirrors)[:POSES_A_SKETCH]]
    return sorted(poses, key=lambda pose: pose.cost)[:count]


def finish(pose: Pose, start: Sketch, paper: Surroundings) -> Completion:
    sketch = pose.sketch
    parts = [divided(part, BENDING_STEP * sketch.size) for part in sketch.parts]
    bent = bend(pose, start, parts)
    scale = np.sqrt(abs(np.linalg.det(pose.matrix[:2]))) * start.size / sketch.size
    for index, part in enumerate(parts):
        if np.allclose(part[0], part[-1]) and np.ptp(part, axis=0).max() < SMALL_RING * sketch.size:
            mirror = np.sign(pose.matrix[0, 0]), 1
            bent[index] = (part - part.mean(axis=0)) * mirror * scale + bent[index].mean(axis=0)
    return finish_posed(Sketch(bent), start, paper, POSED * pose.cost + (1 - POSED) * pose.strain)


def finish_posed(posed: Sketch, start: Sketch, paper: Surroundings, pose_cost: float) -> Completion:
    size = float(np.sqrt(posed.size * start.size))
    claims = claim(posed, start, size)
    rest = attach(posed, claims, start, paper, size)
    meagre = max(1 - stroke_lengths(rest.strokes).sum() / (ENOUGH_ADDED * start.lengths.sum() + 1), 0)
    cost = claims.misfit + pose_cost
    cost += (
        LOST * rest.lost
        + LOOSE * rest.loose
        + MOVED * rest.moved
        + SQUEEZED * rest.squeeze**2
        + MEAGRE * meagre
    )
    return Completion(rest, float(cost))


def divided(line: Points, step: float) -> Points:
    """With points added on long segments, so that these bend with a warp."""
    along = distances_along(line)
    return points_at(line, np.union1d(along, np.arange(0, along[-1], step)))

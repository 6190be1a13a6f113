"""A start that is the target's subject in another hand, and so no copy of it: match it part by part."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax

from robodraw.core.drawing import Points
from robodraw.planners.continuation.attaching import Surroundings
from robodraw.planners.continuation.completion import BENDING_STEP, Completion, divided, finish, finish_posed
from robodraw.planners.continuation.posing import likely_poses
from robodraw.planners.continuation.sketch import Sketch, clusters

POSES = 4
AS_COPIED = 1.3  # the pose cost of the copy's own alignment, were it to explain none of the start
STRAY_GAP, STRAY_SIZE = 0.3, 0.2  # of the target's size: a mark this far off and this small is no part of it
# The fit is a logistic function of the evidence, in nats: the recogniser's for the two being one subject,
# less the cost of the match by parts, and more for the share of the start that a copy would explain.
WORTH_OF_A_COPY, EVEN_EVIDENCE, STEEPNESS = 2.0, 0.4, 1.5


def finish_in_other_hand(
    target: Sketch, paper: Surroundings, as_copied: Callable[[Points], Points], copy_fit: float
) -> tuple[Sketch, Completion]:
    """The person's lines without strays, and the best way to finish them. `as_copied` is `align`'s warp."""
    groups = [
        Sketch([paper.lines[i] for i in g])
        for g in clusters(Sketch(paper.lines).shapes, STRAY_GAP * target.size)
    ]
    least = min(STRAY_SIZE * target.size, max(group.size for group in groups))
    start = Sketch([line for group in groups if group.size >= least for line in group.parts])
    tries = [finish(pose, start, paper) for pose in likely_poses(target, start, paper.room, (1,))[:POSES]]
    copied = Sketch([as_copied(divided(part, BENDING_STEP * target.size)) for part in target.parts])
    tries.append(finish_posed(copied, start, paper, AS_COPIED * (1 - copy_fit)))
    return start, min(tries, key=lambda completion: completion.cost)


def likeness(target: Sketch, start: Sketch, completion: Completion, copy_fit: float) -> float:
    """0 to 1. Shape alone would not do: most round things can be bent onto each other."""
    from robodraw.planners.continuation.recogniser import load_recogniser  # which brings torch

    recogniser = load_recogniser(None, "cpu")
    ours, theirs = softmax(recogniser.read([target.parts, start.parts])[0], axis=1)
    prior = softmax(recogniser.head.bias.numpy())  # training leaves the log prior in the bias
    same_subject = np.log((ours * theirs / prior).sum())  # the log likelihood ratio
    evidence = same_subject - completion.cost + WORTH_OF_A_COPY * copy_fit
    return round(float(expit(STEEPNESS * (evidence - EVEN_EVIDENCE))), 3)

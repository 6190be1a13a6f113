"""How closely one drawing's order follows another's."""

from collections.abc import Sequence

import numpy as np

from robodraw.core.drawing import Points, pack, resample
from robodraw.planners.parts.warping import warp
from robodraw.training.order.augment import SIDE


def compare(drawn: Sequence[Points], truth: Sequence[Points]) -> tuple[float, float, float, float]:
    """Right order (0 or 1), DTW in px, the share drawn the same way, and Kendall's tau, at `SIDE` px."""
    ours, theirs = ([resample(stroke, 2.0) for stroke in strokes] for strokes in (drawn, truth))
    path, (true_path, offsets) = np.concatenate(ours), pack(theirs)
    worst, mean = warp(path, true_path)
    gaps = np.linalg.norm(true_path[:, None] - path, axis=2)
    our_steps, their_steps = (
        np.concatenate([np.gradient(s, axis=0) if len(s) > 1 else s * 0 for s in strokes])
        for strokes in (ours, theirs)
    )
    # Where a line is drawn twice, either pass may be the one that agrees.
    near = gaps <= gaps.min(axis=1, keepdims=True) + 1
    direction = ((their_steps @ our_steps.T >= 0) & near).any(axis=1).mean()
    times = np.array([np.median(part) for part in np.split(gaps.argmin(axis=1), offsets[1:-1])])
    pairs = np.sign(times - times[:, None])[np.triu_indices(len(times), 1)]
    return float(worst <= 0.1 * SIDE), mean, float(direction), float(pairs.mean()) if len(pairs) else np.nan

"""Which parts of a posed sketch the person has drawn already, even where they drew them their own way."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.planners.continuation.samples import Samples, Values, directed
from robodraw.planners.continuation.sketch import Sketch

# Shares of the drawing's size:
STEP = 0.01  # between samples
DIRECTION_WEIGHT = 0.035
REACH = 0.085  # their line may stand for ours from this far
RIVAL = 0.015  # of two of our lines, theirs stands for both if they are as near as this
CLOSE = 0.04  # their line is explained by one of ours this near
SHORTEST = 0.06  # a shorter stretch of a part is neither drawn nor missing on its own
STRAYED = 0.17  # how far from ours they may have put a feature, such as an eye
SMALL = 0.14  # a feature as small as this is drawn whole by one of us
# Shares of a part's length:
BARELY, MOSTLY, NEARLY_ALL = 0.3, 0.62, 0.88
OWN_VERSION = 0.4  # with this much unexplained line beside it, a stretch has been drawn another way
UNLIKE = 1.5  # the cost from which a mark is not taken for a feature
NO_EYE = 0.8  # added for taking a mark for an eye when it touches another, as an overshooting line does


@dataclass(frozen=True)
class Claims:
    samples: Samples  # of the sketch
    theirs: Mask  # for each sample, whether the person has drawn it
    misfit: float  # 0 to 1: how far their lines are from the parts that they stand for
    landmarks: list[tuple[Points, Points]]  # the middle of a feature, and of their version of it


def claim(sketch: Sketch, start: Sketch, size: float) -> Claims:
    """Both are in one frame, in which the whole drawing measures `size`."""
    ours, drawn = Samples.of(sketch.parts, STEP * size), Samples.of(start.parts, STEP * size)
    our_keys, their_keys = (directed(s.points, s.tangents, DIRECTION_WEIGHT * size) for s in (ours, drawn))
    our_gaps, their_nearest = cKDTree(their_keys).query(our_keys)
    their_gaps, our_nearest = cKDTree(our_keys).query(their_keys)
    theirs = our_gaps < np.minimum(REACH * size, their_gaps[their_nearest] + RIVAL * size)
    theirs = ~ours.without_short(~theirs, SHORTEST * size / 2)
    theirs = ours.without_short(theirs, SHORTEST * size)
    # An eye beside their long line is not that line.
    is_ring = np.array([np.allclose(part[0], part[-1]) for part in sketch.parts])
    is_eye = is_ring & (sketch.extents < SMALL * size / 2)
    theirs &= ~(is_eye[ours.stroke] & (start.extents[drawn.stroke[their_nearest]] > 2 * SMALL * size))
    strays = np.bincount(our_nearest[their_gaps > CLOSE * size], minlength=len(ours)).astype(np.float64)
    theirs = _by_whole_parts(ours, theirs, strays, our_gaps > STRAYED * size, start.free_ends, size)

    misfits = np.ones(len(drawn))
    if theirs.any():
        gaps = cKDTree(our_keys[theirs]).query(their_keys)[0]
        misfits = gaps**2 / (gaps**2 + (CLOSE * size) ** 2)
    marks = np.flatnonzero(_means(drawn, misfits) > 0.5)
    features = np.flatnonzero(_means(ours, theirs) == 0)
    unlikeness = cdist(_looks(drawn, size)[marks], _looks(ours, size)[features])
    unlikeness += NO_EYE * np.outer(~start.stands_alone[marks], is_eye[features])
    landmarks = []
    for mark, feature in zip(*linear_sum_assignment(np.minimum(unlikeness, UNLIKE)), strict=True):
        if unlikeness[mark, feature] < UNLIKE:
            their_version, our_version = drawn.stroke == marks[mark], ours.stroke == features[feature]
            landmarks.append(
                (ours.points[our_version].mean(axis=0), drawn.points[their_version].mean(axis=0))
            )
            misfits[their_version] *= 0.4 + 0.4 * unlikeness[mark, feature] / UNLIKE
            theirs |= np.isin(ours.stroke, _with_details(sketch, features[feature], size))
    return Claims(ours, theirs, float(misfits.mean()), landmarks)


def unclaimed(sketch: Sketch, size: float) -> Claims:
    samples = Samples.of(sketch.parts, STEP * size)
    return Claims(samples, np.zeros(len(samples), bool), 1.0, [])


def _by_whole_parts(
    ours: Samples, theirs: Mask, strays: Values, far: Mask, free_ends: Points, size: float
) -> Mask:
    """A part is shared between us only where their pen stopped on it, or where it plainly lacks a stretch."""
    shares, counts = _means(ours, theirs), np.bincount(ours.stroke)
    at_free_end = cdist(ours.points, free_ends).min(axis=1, initial=np.inf) < SHORTEST * size
    settled, carried_on = theirs.copy(), set()
    for first, last in zip(*ours.runs(theirs), strict=True):
        part, count = ours.stroke[first], last + 1 - first
        if theirs[first] or count == counts[part]:
            continue
        cuts = [
            end
            for end, beyond in ((first, first - 1), (last, last + 1))
            if 0 <= beyond < len(ours) and ours.stroke[beyond] == part
        ]
        if at_free_end[cuts].any():
            carried_on.add(part)
        enough = NEARLY_ALL if part in carried_on and counts[part] * STEP > 2 * STRAYED else MOSTLY
        own_version = strays[first : last + 1].sum() > OWN_VERSION * count and not at_free_end[cuts].all()
        as_good_as_drawn = shares[part] > enough and not far[first : last + 1].any()
        settled[first : last + 1] = count * STEP < SHORTEST or as_good_as_drawn or own_version
    brushed = [p for p in np.flatnonzero(_means(ours, settled) < BARELY) if p not in carried_on]
    return np.asarray(settled & ~np.isin(ours.stroke, brushed))


def _means(samples: Samples, values: Values | Mask) -> Values:
    return np.asarray(np.bincount(samples.stroke, values) / np.bincount(samples.stroke))


def _looks(samples: Samples, size: float) -> Values:
    """Each line's place, extent and slant, scaled so that a difference of 1 in any of them is notable."""
    x, y = (samples.points / size).T
    mean_x, mean_y = _means(samples, x), _means(samples, y)
    dx, dy = x - mean_x[samples.stroke], y - mean_y[samples.stroke]
    spread = _means(samples, dx**2 + dy**2) + (2 * STEP) ** 2
    slant = [0.6 * _means(samples, moment) / spread for moment in (dx**2 - dy**2, 2 * dx * dy)]
    return np.column_stack([mean_x / STRAYED, mean_y / STRAYED, 0.55 * np.log(spread), *slant])


def _with_details(sketch: Sketch, part: int, size: float) -> list[int]:
    """A small feature goes with what is inside or around it, as an eye does with its pupil."""
    hull = sketch.shapes[part].convex_hull
    small = sketch.extents < SMALL * size
    hulls = shapely.convex_hull(sketch.shapes)
    nested = shapely.contains(hull, hulls) | shapely.contains(hulls, hull)
    return [part, *np.flatnonzero(nested & small & small[part])]

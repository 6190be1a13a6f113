"""Lines that swell and taper as a brush's do, each to hold the ink of the dark mark that it lies in.

A feature drawn as thinly as the ruling is lost in it, and one hatched with several lines looks frayed.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from robodraw.core.drawing import Points
from robodraw.sources.shading.follow import STEP, Grid
from robodraw.sources.shading.grid import PEN, at
from robodraw.sources.shading.strokes import Floats, normals_of, spans

PASS = 0.9 * PEN  # cells between passes
SMOOTHING = 3.0  # points along a line
EDGE = 0.45  # of a mark's depth on the line, at which it ends
TAPER = 0.22  # cells of width gained for each along the line, from its ends
SLIGHT = 0.4  # of a pass; a line that would swell by less is not gone over again
SAMPLE = 0.5  # cells between samples across a line


def brushed(line: Points, marks: Grid, reach: float) -> Points:
    """`marks` is the share of ink that is wanted, and is read within `reach` of the line."""
    normals, steps = normals_of(line, SMOOTHING), np.arange(SAMPLE / 2, reach, SAMPLE)
    ink, moment = np.zeros((2, len(line)))
    for way in -1, 1:
        depths = np.array([at(marks, line + way * step * normals) for step in steps])
        depths = np.minimum.accumulate(depths)  # or it would take in the next mark too
        depths = depths.clip(0, 1) * (depths > EDGE * depths[0])
        ink += SAMPLE * depths.sum(axis=0)
        moment += SAMPLE * way * steps @ depths
    ink, moment = gaussian_filter1d([ink, moment], SMOOTHING, axis=1)
    from_end = STEP * np.minimum(np.arange(len(line)), np.arange(len(line))[::-1])
    extra = gaussian_filter1d((ink - PEN).clip(0, TAPER * from_end), SMOOTHING / 2)
    middle = moment / (ink + 1e-6) * (extra / PEN).clip(0, 1)
    return widened(line, middle - extra / 2, middle + extra / 2)


def widened(line: Points, first: Floats, last: Floats) -> Points:
    """One stroke, to and fro, that inks all between these distances to the right of the line."""
    normals, extra = normals_of(line, SMOOTHING), last - first
    if not (runs := spans(extra > SLIGHT * PASS)):
        return line
    start, end = max(runs[0][0] - 2, 0), runs[-1][1] + 2
    passes = 1 + 2 * math.ceil(extra.max() / PASS / 2)  # an odd number, so that it goes on the way it came
    paths = [line + normals * (first + extra * share)[:, None] for share in np.linspace(0, 1, passes)]
    inner = [path[start:end][:: 1 if number % 2 else -1] for number, path in enumerate(paths[1:-1])]
    return np.concatenate([paths[0][:end], *inner, paths[-1][start:]])

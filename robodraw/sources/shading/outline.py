"""A sitter's outline. It swells where a lit face stood before a darkness that blank paper cannot show."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import STEP, Grid
from robodraw.sources.shading.grid import PEN, at
from robodraw.sources.shading.strokes import normals_of, smoothed, spans

SHORTEST = 20  # cells
SMOOTHING = 7.0  # points along the outline, so that it swells and tapers as a brush's line does
MOST_PASSES = 3
STAND_OFF = 0.3  # of the reach, by which a bold line moves out to where the darkness was
PASS = 0.98 * PEN  # cells between passes


def silhouette(body: Mask, visible: Mask, smoothings: int = 14) -> list[Points]:
    """The edge of `body` where it is `visible`, but not along the frame. The body is on each line's left."""
    visible = np.pad(visible[2:-2, 2:-2], 2)
    lines = []
    for outline in cv2.findContours(body.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = outline.reshape(-1, 2).astype(int)
        points = np.roll(points, -np.argmin(visible[points[:, 1], points[:, 0]]), axis=0)  # start in a gap
        for start, end in spans(visible[points[:, 1], points[:, 0]]):
            if end - start > SHORTEST:
                lines.append(resample(points[start:end].astype(float), STEP))
    return smoothed(lines, smoothings)


def swollen(outline: list[Points], behind: Grid, reach: float) -> list[Points]:
    """With further passes, which hold the ink that is wanted `behind` it, within `reach`."""
    passes = []
    for line in outline:
        outwards = normals_of(line, SMOOTHING)
        ink = np.sum([at(behind, line + step * outwards) for step in range(round(reach) + 1)], axis=0)
        ink[: round(SMOOTHING)] = ink[-round(SMOOTHING) :] = 0  # it must meet the hair at its ends
        extra = (gaussian_filter1d(ink, SMOOTHING) - PEN / 2).clip(0, MOST_PASSES * PASS)
        moved = gaussian_filter1d((extra / PEN).clip(0, 1), SMOOTHING)
        passes.append(inner := line + outwards * STAND_OFF * reach * moved[:, None])
        for number in range(MOST_PASSES):
            path = inner + outwards * np.minimum(extra, (number + 1) * PASS)[:, None]
            runs = spans(extra > (number + 0.3) * PASS)
            passes += [path[start:end] for start, end in runs if (end - start) * STEP > 2 * SHORTEST]
    return passes

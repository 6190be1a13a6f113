"""People whom the photographer left out of focus. Lengths are in face widths."""

import numpy as np
from skimage.segmentation import watershed

from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Face, Parts, faces_in
from robodraw.vision import filters
from robodraw.vision.files import Pixels

FINE, COARSE = 0.01, 0.03  # blurs; edges that are blurred already are as steep under both
EDGES = 98  # the percentile of a face's slopes that are its eyes' and its mouth's
OUTLINE, NEIGHBOUR = 0.08, 0.4  # from a face
LEAST_SHARPNESS = 0.25  # of the sharpest face's; those at the back of a group have a third or more
THROAT = 0.2, 0.5  # the half width and the depth of what is surely a face's own, below it
FRINGE = 0.03  # around a bystander, where the maps fade out


def without_bystanders(pixels: Pixels, parts: Parts) -> Parts:
    """Each blurred face takes with it all that can be reached without crossing a sitter's sharp outline."""
    if len(faces := faces_in(parts.face)) < 2:
        return parts
    tone = filters.tone(pixels)
    distances = np.array([filters.depth(~face.mask) / face.width for face in faces])
    # An outline counts too, as a face in shadow has little else, but not where a neighbour's lies near.
    outlines = (distances < OUTLINE) & (np.sum(distances < NEIGHBOUR, axis=0) == 1)
    sharpness = np.array([_sharpness(tone, face, edge) for face, edge in zip(faces, outlines, strict=True)])
    blurred = sharpness < LEAST_SHARPNESS * max(sharpness.max(), 0)
    if not blurred.any() or blurred.all():
        return parts
    seeds = np.zeros(tone.shape, np.int32)
    for face, left_out in zip(faces, blurred, strict=True):
        seeds[_own(face, parts)] = 1 + left_out
    anyone = np.max(parts, axis=0) > 0.25
    owners = watershed(_slopes(tone, FINE * faces[0].width / 2), seeds, mask=anyone)
    kept = (filters.depth(owners != 2) > FRINGE * faces[0].width) | (owners == 1)
    return parts.mapped(lambda part: part * kept)


def _sharpness(tone: Grid, face: Face, outline: Mask) -> float:
    judged = face.mask | outline
    fine, coarse = (np.percentile(_slopes(tone, size * face.width)[judged], EDGES) for size in (FINE, COARSE))
    return float((fine - coarse) / np.maximum(coarse, 1e-6))


def _slopes(tone: Grid, sigma: float) -> Grid:
    return np.asarray(np.hypot(*np.gradient(blur(tone, sigma))), np.float32)


def _own(face: Face, parts: Parts) -> Mask:
    y, x = np.indices(face.mask.shape)
    below = (y - face.bottom) / face.width
    throat = (np.abs(x - face.x) < THROAT[0] * face.width) & (below > 0) & (below < THROAT[1])
    return np.asarray((filters.depth(face.mask) > THROAT[0] / 2 * face.width) | throat & (parts.body > 0.9))

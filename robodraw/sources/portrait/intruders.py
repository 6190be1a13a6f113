"""What only touches a sitter, such as a neighbour's arm. Lengths are in face widths.

From the head outwards, a sitter's outline only falls. So whatever rises beside it is something else, and that
thing reaches as far as the sharpest change of colour between it and the sitter.
"""

import numpy as np
from skimage.segmentation import watershed

from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Face, Parts, is_furred
from robodraw.vision import filters

LEAST_RISE = 0.08  # a collar or a shrug rises less
CHEST = 0.45, 1.0  # its half width at the chin, and how fast it widens below
CROWN = 0.6  # the half width above a face in which everything is its hair or its hat
SEAM = 2.5  # levels of RGB a pixel; with a gentler border, the two are one garment
_OWN, _OTHER = 1, 2


def intruders(colours: Grid, body: Mask, parts: Parts, faces: list[Face]) -> Mask:
    """The part of `body` that is not the sitters'."""
    y, x = np.indices(body.shape)
    width, heads = faces[0].width, np.any([face.mask for face in faces], axis=0)
    furred = any(is_furred(face, parts) for face in faces)
    hair = filters.Blobs.of(heads | (parts.hair > 0.5) & body & (furred | (parts.coat < 0.5)))
    own = hair.mask(hair.count(heads) > 0)
    for face in faces:
        across, below = np.abs(x - face.x) / face.width, (y - face.bottom) / face.width
        own |= body & (below > 0) & (across < CHEST[0] + CHEST[1] * below)
        own |= body & (y < face.y) & (across < CROWN)
    rising = filters.Blobs.of(body & ~_below(own, body))
    _, tops, _, heights = rising.boxes.T
    # What joins a head above the eyes is the brim of a hat.
    other = rising.mask((heights > LEAST_RISE * width) & (tops + heights > max(face.y for face in faces)))
    if not other.any():
        return other
    slope = np.linalg.norm(np.gradient(np.atleast_3d(blur(colours, 1.2)), axis=(0, 1)), axis=(0, 3))
    inner = filters.depth(body) > 3  # the outline is an edge too
    seeds = np.where(filters.erode(own, filters.disc(7)), _OWN, _OTHER * (other & inner))
    taken = watershed(slope, seeds, mask=inner) == _OTHER
    pieces = filters.Blobs.of(filters.extend(taken.astype(np.uint8), inner).astype(bool) & body)
    seam = (pieces.labels > 0) & inner & filters.dilate(inner & ~taken, filters.square(3))
    return np.asarray(pieces.mask(pieces.means((slope - SEAM) * seam)[:, 0] >= 0) & ~heads)


def _below(start: Mask, body: Mask) -> Mask:
    """What can be reached from `start` within `body`, going only sideways and down."""
    reached = start.copy()
    runs = np.cumsum(~body, axis=1)
    for row in range(1, len(body)):
        reached[row] |= body[row] & np.isin(runs[row], runs[row][(reached[row - 1] | start[row]) & body[row]])
    return reached

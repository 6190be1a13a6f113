"""The sitters' outline: from the network's coarse map, or from a picture that is cut out already."""

import numpy as np

from robodraw.core.ink import Mask
from robodraw.sources.portrait.intruders import intruders
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, faces_in, ramp
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 480  # px at which an outline is snapped
DOUBT = 0.022  # of the picture's side: how far the network's outline may be from the true one
SNAPS = 3
INSET = 0.5, 0.8  # of the blurred mask: just inside it, so that the ink of an outline lies on the sitter
COLOUR_NOISE = 14.0  # levels of RGB by which a sitter must differ from the background for that to count
LARGEST_HOLE = 0.25  # square face widths; a larger gap, as under an arm, is real
BLANK = 248  # the least of white, in a JPEG
LEAST_BACKGROUND = 0.05  # of a picture that is cut out


def cut_out(pixels: Pixels, opacity: Pixels | None, white_too: bool) -> Grid | None:
    """The sitters in a picture whose background is transparent, or pure white; None for any other."""
    if opacity is not None and np.mean(opacity < 128) > LEAST_BACKGROUND:
        return np.asarray(opacity / 255, np.float32)
    if not white_too:
        return None
    white = filters.weakest(pixels) >= BLANK
    blobs = filters.Blobs.of(filters.opening(white, filters.square(3)))
    rim = np.ones_like(white)
    rim[1:-1, 1:-1] = False
    background = blobs.mask(blobs.count(rim) > 0)
    upper = np.s_[: max(len(rim) // 2, 1)]  # shoulders may fill the rest of the rim
    if background[upper][rim[upper]].mean() < 0.8 or background.mean() < LEAST_BACKGROUND:
        return None
    return (~background).astype(np.float32)


def matte(pixels: Pixels, parts: Parts) -> Grid:
    """The body without islands, holes or intruders, and with its edge moved to where the colours change."""
    colours = np.atleast_3d(filters.thumbnail(pixels, SIDE)).astype(np.float32)
    parts = parts.resized(colours.shape)
    if not (faces := faces_in(parts.face)):
        return filters.resize(parts.body, pixels.shape)
    heads, likely = np.any([face.mask for face in faces], axis=0), parts.body
    heads |= (parts.ears > 0.5) & (likely > 0.25)
    reach, hole = DOUBT * max(colours.shape), LARGEST_HOLE * faces[0].width ** 2
    mask = _whole((blur(likely, reach / 3) > 0.5) | heads, heads, hole)
    prior = (blur(mask.astype(np.float32), reach) + blur(likely, reach / 4)) - 1
    for _ in range(SNAPS):
        unsure = blur(mask.astype(np.float32), reach / 2)
        votes = _colour_votes(colours, unsure > 0.9, unsure < 0.1, reach) * (np.abs(unsure - 0.5) < 0.49)
        mask = _whole(blur(votes + 1.2 * prior + unsure - 0.5, 1.2) > 0, heads, hole)
    mask = _whole(mask & ~intruders(colours, mask, parts, faces), heads, hole)
    return ramp(filters.resize(blur(mask.astype(np.float32), 1.5), pixels.shape), *INSET)


def _colour_votes(colours: Grid, inside: Mask, outside: Mask, reach: float) -> Grid:
    """Towards 1 where a pixel has a colour that the sitter has nearby, and -1 where the background has."""
    if not (inside.any() and outside.any()):
        return np.zeros(inside.shape, np.float32)
    gaps = []
    for known in inside, outside:
        weight = known.astype(np.float32)[..., None] + 1e-6
        nearby = [
            np.atleast_3d(blur(colours * weight, sigma)) / blur(weight[..., 0], sigma)[..., None]
            for sigma in (reach / 3, 1.5 * reach)
        ]
        gaps.append(np.min([np.linalg.norm(colours - mean, axis=2) for mean in nearby], axis=0))
    return np.asarray(2 * (gaps[1] - gaps[0]) / (gaps[0] + gaps[1] + 2 * COLOUR_NOISE), np.float32)


def _whole(mask: Mask, heads: Mask, largest_hole: float) -> Mask:
    pieces = filters.Blobs.of(mask)
    mask = pieces.mask(pieces.count(heads) > 0)
    holes = filters.Blobs.of(~mask)
    left, top, across, _ = holes.boxes.T
    enclosed = (top > 0) & (left > 0) & (left + across < mask.shape[1])  # a gap at the bottom is a shirt
    return mask | holes.mask((holes.areas < largest_hole) & enclosed)

"""What bare paper would look like at each pixel of a photo, and where there is no paper."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs

Light = NDArray[np.float32]  # shaped like the pixels, 0 to 255

SIDE = 400  # light changes slowly, so it is worked out on a thumbnail
WIDEST_LINE = 0.04  # of the frame; wider marks are found by their edges
EDGE = 0.1  # the change of log brightness within three pixels that ends a stretch of paper
DEEPEST_SHADOW = 0.28  # of the lit paper's brightness
SHADOW_TINT = 0.28  # how far a shadow may shift the log ratio of two colours


def paper_light(pixels: Pixels, known: Mask | None = None) -> Light:
    """Lines and solid areas are painted out, shadows stay. Only `known` pixels are looked at."""
    return survey(pixels, known)[0]


def survey(pixels: Pixels, known: Mask | None = None) -> tuple[Light, Mask]:
    """The paper's light, and where there is paper rather than desk."""
    small = filters.thumbnail(pixels, SIDE).astype(np.float32) + 1
    if known is not None:
        seen = filters.erode(filters.resize(known, small.shape), filters.square(3))
        small = filters.extend(small, seen) if seen.any() else small
    small = filters.blur(small, 0.8)
    unlined = _unlined(small)
    bare, desk = _regions(filters.blur(unlined, 0.8), 1 - filters.grey(small) / filters.grey(unlined))
    # Beside a shadow's edge, err on the dark side: too bright a guess would read as a line.
    light = filters.erode(unlined, filters.square(3))
    if not bare.all():
        light = _paint_over(light, bare)
    # Closing rides on the peaks of the grain, so bring it down to the grain's middle.
    ratio = filters.grey(small) / filters.grey(light)
    clean = bare & (np.abs(ratio - np.percentile(ratio[bare], 70, method="nearest")) < 0.05)
    gain = _paint_over(ratio, clean, sigma=6)
    light *= gain if light.ndim == 2 else gain[..., None]
    paper = ~filters.resize(desk, pixels.shape)
    return filters.resize(np.maximum(light - 1, 1), pixels.shape), paper if known is None else paper & known


def _unlined(small: Light) -> Light:
    """The frame's edge is carried outward first, so that a thin strip of desk is not taken for a line."""
    reach = round(max(WIDEST_LINE * max(small.shape), 9))
    padded = np.pad(small, [(reach, reach), (reach, reach), (0, 0)][: small.ndim], "edge")
    return filters.closing(padded, filters.square(reach))[reach:-reach, reach:-reach]


def _paint_over(plane: Light, valid: Mask, sigma: float = 0) -> Light:
    """Carry the valid pixels smoothly over the rest; with `sigma`, smooth those as well."""
    filled = filters.blur(filters.extend(plane, valid), sigma or 3)
    if not sigma:
        filled[valid] = plane[valid]
    return filled


def _regions(unlined: Light, taken: Light) -> tuple[Mask, Mask]:
    """Bare paper and desk; what is neither is solid ink. `taken` is the share of light that lines take."""
    logs = np.log(unlined + 12).reshape(*taken.shape, -1)
    edges = filters.strongest(filters.spread(logs, filters.square(3))) >= EDGE
    if edges.all():
        return edges, ~edges
    paper = _paper(logs, edges, taken)
    others = Blobs.of(~paper)
    wide = others.count(~filters.dilate(paper, filters.square(7))) > 0
    dark = others.count(logs.mean(axis=2) < np.median(logs[paper]) - 0.6) > 0
    # A sheet is convex, so the desk around it reaches a corner; fingers that hold it reach well in.
    cornered = np.bincount(others.labels[[0, 0, -1, -1], [0, -1, 0, -1]], minlength=len(wide)) > 0
    deep = others.count(filters.depth(~paper) > 0.05 * max(paper.shape)) > 0
    desk = others.mask(_along_frame(others) & (cornered & (wide | dark) | deep))
    # The soft edge of a shadow is wide too, but no darker than the paper on one side of it.
    dimmest = filters.erode(np.where(paper[..., None], logs, np.float32(9)), filters.square(25))
    sunk = others.count(filters.strongest(dimmest.reshape(logs.shape) - logs).reshape(paper.shape) > EDGE) > 0
    not_bare = others.mask(wide & sunk | dark & _along_frame(others))
    bare = ~filters.dilate(not_bare, filters.square(5))
    return bare if bare.any() else paper, filters.dilate(desk, filters.square(5))


def _paper(logs: Light, edges: Mask, taken: Light) -> Mask:
    """Edges split the view into smooth stretches, of which the largest and brightest is paper.

    Others are paper too if they are like it, or lie in shadow: darker, but as smooth, and drawn on.
    """
    stretches = Blobs.of(~edges, connectivity=4)
    colours = stretches.means(logs)
    main = 1 + np.argmax((stretches.areas * np.exp(3 * colours.min(axis=1)))[1:])
    is_main = stretches.labels == main
    shift = colours - colours[main]
    grain = np.median(taken[is_main])
    smooth = stretches.count(taken < 1.5 * grain + 0.012) > 0.5 * stretches.areas
    marked = taken > min(2 * grain + 0.04, 0.2)
    drawn_on = stretches.count(marked & ~filters.dilate(edges, filters.square(7))) > 10
    shaded = smooth & drawn_on & (shift.mean(axis=1) > np.log(DEEPEST_SHADOW))
    as_bright = shift.mean(axis=1) > -0.2
    alike = np.where(_along_frame(stretches), shaded | as_bright & smooth, as_bright)
    alike &= (np.ptp(shift, axis=1) < SHADOW_TINT) & (stretches.areas > 20)
    return np.asarray(is_main | stretches.mask(alike))


def _along_frame(blobs: Blobs) -> Mask:
    """Blobs with much of their outline on the frame: a drawing at most touches it."""
    on_frame = np.bincount(filters.rim(blobs.labels), minlength=len(blobs.areas))
    inland = blobs.count(~filters.erode(blobs.labels > 0, filters.square(3)))
    along: Mask = on_frame > 0.25 * inland
    return along

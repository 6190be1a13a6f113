"""Mending hand-drawn lines: pencil skips over the grain, and sketchers go over a line twice."""

import cv2
import numpy as np

from robodraw.ink import Darkness, Mask
from robodraw.picture import filters
from robodraw.picture.filters import Blobs, Kernel

DIRECTIONS = 12


def mend(darkness: Darkness, width: float) -> Darkness:
    """Join lines across short breaks, and merge those that run within a line's `width` of each other."""
    mask = darkness >= 0.5
    thin = mask & ~filters.opening(mask, filters.disc(2.5 * width + 2))
    mask |= bridges(thin, run=3 * width + 4, gap=2 * width + 3)
    mask |= _slivers(mask, darkness, width)
    return np.maximum(darkness, filters.blur((mask & (darkness < 0.5)).astype(np.float32), 0.5) * 1.2).clip(
        0, 1
    )


def bridges(mask: Mask, run: float, gap: float) -> Mask:
    """What lies between two pieces of line that point at each other, each `run` long, `gap` apart at most."""
    found = np.zeros_like(mask)
    for angle in np.linspace(0, np.pi, DIRECTIONS, endpoint=False):
        found |= filters.closing(filters.opening(mask, _segment(run, angle)), _segment(gap + 1, angle))
    spans = Blobs.of(found & ~mask)
    # A span that meets the ink in only one place would just clog the fork between two lines.
    reach = filters.dilate(spans.labels.astype(np.float32), filters.square(3)).astype(np.intp)
    contacts = Blobs.of(mask & (reach > 0))
    owners = np.zeros(len(contacts.areas), np.intp)
    owners[contacts.labels[mask]] = reach[mask]
    return spans.mask(np.bincount(owners, minlength=len(spans.areas)) > 1)


def _segment(length: float, angle: float) -> Kernel:
    half = int(length / 2)
    kernel = np.zeros((2 * half + 1,) * 2, np.uint8)
    dx, dy = round(half * np.cos(angle)), round(half * np.sin(angle))
    cv2.line(kernel, (half, half), (half + dx, half + dy), 1)
    return kernel | kernel[::-1, ::-1]


def _slivers(mask: Mask, darkness: Darkness, width: float) -> Mask:
    """Narrow holes that are long or smudged. The eye of a small letter is round and clean."""
    holes = Blobs.of(~mask, connectivity=4)
    narrow = holes.count(filters.depth(~mask) > 0.6 * width + 0.7) == 0
    long = holes.extents**2 > 5 * holes.areas
    smudged = holes.count(darkness < 0.2) == 0
    return holes.mask(narrow & (long | smudged))

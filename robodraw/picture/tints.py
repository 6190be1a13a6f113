"""Areas of flat colour, as cartoons and diagrams have, told apart from the lines drawn over them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.ink import Mask
from robodraw.picture import filters
from robodraw.picture.digital import difference, widest_line
from robodraw.picture.files import Pixels
from robodraw.picture.filters import Blobs

PALEST_TINT = 40  # levels from the page
DARKEST_TINT = 90  # an area with no channel above this is ink
SAME_COLOUR = 24
CALM = 14  # levels within three pixels; more is an edge


@dataclass(frozen=True)
class Tints:
    labels: NDArray[np.uint8]  # 0 is the page or ink; others are rows of `colours`
    colours: Pixels  # (n, channels)


def split_tints(pixels: Pixels, page: Pixels) -> tuple[Tints, Pixels, Pixels] | None:
    """The tints; the contrast of the lines, with one added wherever two colours meet; and the lines' colours.

    None if there are no tints. A shape of one colour that stands alone on the page is ink, not a tint.
    """
    contrast = difference(pixels, page)
    tinted = (contrast >= PALEST_TINT) & (filters.strongest(pixels) > DARKEST_TINT)
    broad = filters.erode(tinted, filters.square(widest_line(pixels.shape) / 1.4))
    if not broad.any():
        return None
    calm = filters.strongest(filters.spread(pixels, filters.square(3))) <= CALM
    labels, colours = _palette(pixels, page, Blobs.of(calm & tinted, connectivity=4), broad)
    plain = (labels > 0) | calm & (contrast < PALEST_TINT)
    if not labels.any():
        return None
    nearest = filters.extend(labels, plain)
    lines, ground = _over_ground(pixels, colours[nearest].reshape(pixels.shape))
    edges = filters.spread(nearest, np.ones((2, 2), np.uint8)) > 0
    by_tint = filters.dilate(labels > 0, filters.square(7))
    alone = _standing_alone(contrast, labels, by_tint & (lines > 2 * PALEST_TINT))
    if not labels[~alone].any():
        return None
    edges &= ~alone
    strength = max(int(lines.max()), 128)
    lines[edges] = strength
    lines[alone] = (
        contrast[alone] * (strength / filters.dilate(contrast, filters.square(5))[alone].clip(1))
    ).astype(np.uint8)
    inks = pixels.copy()
    inks[edges] = ground[edges]
    return Tints(nearest * ((lines < strength / 2) | edges) * ~alone, colours), lines, inks


def _palette(pixels: Pixels, page: Pixels, patches: Blobs, broad: Mask) -> tuple[NDArray[np.uint8], Pixels]:
    """Broad patches give the colours; smaller patches of those colours are the same tints, cut up by lines."""
    sums = [np.bincount(patches.labels.ravel(), plane.ravel()) for plane in filters.channels(pixels)]
    means = np.stack(sums, axis=1) / np.maximum(patches.areas, 1)[:, None]
    colours = [page.astype(float)]
    tint = np.zeros(len(means), np.uint8)
    founders = np.flatnonzero(patches.count(broad)[1:]) + 1
    for patch in founders[np.argsort(-patches.areas[founders])]:
        if not tint[patch] and len(colours) < 256:
            tint[(tint == 0) & (np.abs(means - means[patch]).max(axis=1) < SAME_COLOUR)] = len(colours)
            colours.append(means[patch])
    tint[0] = 0
    return tint[patches.labels], np.rint(colours).astype(np.uint8)


def _over_ground(pixels: Pixels, ground: Pixels) -> tuple[Pixels, Pixels]:
    """How far each pixel is from any blend of the colours around it, and the darkest such blend."""
    low, high = filters.erode(ground, filters.square(7)), filters.dilate(ground, filters.square(7))
    darker = filters.strongest(np.asarray(cv2.subtract(low, pixels), np.uint8))
    lighter = filters.strongest(np.asarray(cv2.subtract(pixels, high), np.uint8))
    # Black counts in full however dark the colour under it.
    darker = np.asarray(cv2.divide(darker, filters.strongest(low).clip(DARKEST_TINT), scale=255), np.uint8)
    return np.maximum(darker, lighter * (lighter > 2 * PALEST_TINT)), low


def _standing_alone(contrast: Pixels, labels: NDArray[np.uint8], foreign: Mask) -> Mask:
    """Shapes of one strong colour with no line on or around them: filling those hides nothing."""
    shapes = Blobs.of(filters.dilate(contrast >= PALEST_TINT, filters.square(3)))
    pairs = np.unique(shapes.labels[labels > 0].astype(np.int64) * 256 + labels[labels > 0])
    one_colour = np.bincount(pairs // 256, minlength=len(shapes.areas)) == 1
    unlined = shapes.count(foreign) < shapes.extents / 4
    return shapes.mask(one_colour & unlined & (shapes.count(contrast > 110) > 0))

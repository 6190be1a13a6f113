"""Areas of flat colour, as cartoons and diagrams have, told apart from the lines drawn over them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.digital import difference, widest_line
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.light import Light

PALEST_TINT = 50  # levels from the page
DARKEST_TINT = 90  # an area with no channel above this is ink
SAME_COLOUR = 24
PHOTO_SIDE = 600
CALM = 14  # levels within three pixels; more is an edge


@dataclass(frozen=True)
class Tints:
    labels: NDArray[np.uint8]  # 0 is the page or ink; others are rows of `colours`
    colours: Pixels  # (n, channels)


def split_tints(pixels: Pixels, page: Pixels) -> tuple[Tints, Pixels, Pixels] | None:
    """The tints; the contrast of the lines, with one added wherever two colours meet; the lines' colours.

    None if there are no tints. A shape of one colour that stands alone on the page is ink, not a tint.
    """
    if not _worth_a_look(np.ascontiguousarray(pixels[::2, ::2]), page, widest_line(pixels.shape) / 2):
        return None
    contrast = difference(pixels, page)
    tinted = _tinted(pixels, contrast)
    broad = filters.erode(tinted, filters.square(widest_line(pixels.shape) / 1.4))
    calm = filters.strongest(filters.spread(pixels, filters.square(3))) <= CALM
    labels, colours = _palette(pixels, page, Blobs.of(calm & tinted, connectivity=4), broad)
    plain = (labels > 0) | calm & (contrast < PALEST_TINT)
    if not labels.any() or _one_pale_ink(colours, contrast):
        return None
    nearest = filters.extend(labels, plain)
    lines, ground = _over_ground(pixels, colours[nearest].reshape(pixels.shape))
    edges = filters.spread(nearest, np.ones((2, 2), np.uint8)) > 0
    darker = filters.strongest(np.asarray(cv2.subtract(ground, pixels), np.uint8)) > PALEST_TINT
    alone = _standing_alone(contrast, labels, darker & filters.dilate(labels > 0, filters.square(7)))
    if not labels[~alone].any():
        return None
    edges &= ~alone & filters.dilate(~calm, filters.square(3))  # bands of a gradient have no edge
    strength = max(int(lines.max()), 128)
    lines[edges] = strength
    own_peak = filters.dilate(contrast, filters.square(5))[alone].clip(1)
    lines[alone] = (contrast[alone] / own_peak * strength).astype(np.uint8)
    inks = pixels.copy()
    inks[edges] = ground[edges]
    solid = alone | filters.opening(lines > strength / 2, filters.square(7))
    return Tints(nearest * ~solid, colours), lines, inks


def coloured_in(pixels: Pixels, light: Light, paper: Mask) -> tuple[Tints, Light] | None:
    """The areas of crayon or felt pen in a photo, and the share of the light that they leave."""
    small = filters.thumbnail(pixels, PHOTO_SIDE)
    if small.ndim == 2:
        return None
    balanced = (small / filters.resize(light, small.shape) * 255).clip(0, 255).astype(np.uint8)
    white = np.asarray(cv2.medianBlur(balanced, 5), np.uint8)
    tinted = (_chroma(white) > PALEST_TINT) & (filters.strongest(white) > DARKEST_TINT)
    tinted &= filters.resize(paper, small.shape)
    broad = filters.erode(tinted, filters.square(2 * widest_line(small.shape)))
    if not broad.any():
        return None
    calm = filters.strongest(filters.spread(white, filters.square(3))) <= 2 * CALM
    patches = Blobs.of(filters.opening(calm & tinted, filters.square(3)), connectivity=4)
    labels, colours = _palette(white, np.full(3, 255, np.uint8), patches, broad)
    if not labels.any():
        return None
    nearest = filters.extend(labels, (labels > 0) | (filters.weakest(white) > 255 - PALEST_TINT))
    nearest = np.asarray(cv2.medianBlur(nearest * filters.dilate(labels > 0, filters.square(9)), 5), np.uint8)
    # Crayon is streaky, so only what is well darker than its area counts as a line.
    left = np.vstack([np.ones(3), 0.8 * colours[1:] / 255 + 0.01]).astype(np.float32)
    ground = filters.resize(filters.erode(left[nearest], filters.square(7)), pixels.shape)
    full = cv2.resize(nearest, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Tints(np.asarray(full, np.uint8), colours), ground


def outlined(darkness: Darkness, tints: Tints) -> Darkness:
    """With a line added along those edges of the tints that have none."""
    step = max(max(darkness.shape) / PHOTO_SIDE, 1)
    edges = filters.spread(tints.labels, filters.square(2 * step)) > 0
    unlined = edges & (filters.depth(darkness < 0.5) > 6 * step)
    return np.maximum(darkness, edges & filters.dilate(unlined, filters.square(13 * step)))


def _tinted(pixels: Pixels, contrast: Pixels) -> Mask:
    value = filters.strongest(pixels)
    ink = (value <= DARKEST_TINT) | (value <= 128) & (_chroma(pixels) <= PALEST_TINT)
    return (contrast >= PALEST_TINT) & ~ink


def _worth_a_look(pixels: Pixels, page: Pixels, widest: float) -> bool:
    """Whether there is any broad colour, or more grey than the touches of shading in black-and-white art."""
    contrast = difference(pixels, page)
    broad = filters.opening(_tinted(pixels, contrast), filters.square(widest / 1.4))
    if not broad.any():
        return False
    coloured = (_chroma(pixels)[broad] > PALEST_TINT / 2).any()
    return bool(coloured or np.count_nonzero(broad) > 0.15 * np.count_nonzero(contrast >= PALEST_TINT))


def _one_pale_ink(colours: Pixels, contrast: Pixels) -> bool:
    """Whether the tints are only shades of one pale colour, with nothing darker drawn over them."""
    taken = colours[0] - colours[1:].astype(float)
    hues = taken / np.linalg.norm(taken, axis=1, keepdims=True).clip(1)
    return bool(contrast.max() < 128 and (hues @ hues[0]).min() > 0.97)


def _chroma(pixels: Pixels) -> Pixels:
    return filters.strongest(pixels) - filters.weakest(pixels)


def _palette(pixels: Pixels, page: Pixels, patches: Blobs, broad: Mask) -> tuple[NDArray[np.uint8], Pixels]:
    """Broad patches give the colours; small ones of those colours are the same tints, cut up by lines."""
    means = patches.means(pixels)
    deviations = np.sqrt(np.abs(patches.means(np.square(pixels, dtype=np.float32)) - means**2)).max(axis=1)
    flat = deviations < np.maximum(CALM / 2, np.ptp(means, axis=1) / 4)  # a soft grey shadow is no tint
    colours = [page.astype(float)]
    tint = np.zeros(len(means), np.uint8)
    founders = np.flatnonzero(((patches.count(broad) > 0) & flat)[1:]) + 1
    for patch in founders[np.argsort(-patches.areas[founders])]:
        if not tint[patch] and len(colours) < 256:
            tint[flat & (tint == 0) & (np.abs(means - means[patch]).max(axis=1) < SAME_COLOUR)] = len(colours)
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
    return shapes.mask(one_colour & unlined & (shapes.count(contrast > min(110, 0.7 * contrast.max())) > 0))

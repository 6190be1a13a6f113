"""Areas of flat colour in digital art, as cartoons and diagrams have, told apart from the lines over them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.artwork import Tints
from robodraw.vision.files import Pixels
from robodraw.vision.filters import MID_GREY, Blobs

# All in levels of 255.
PALEST_TINT = 50  # from the page; less would be hatched too sparsely to see
DARKEST_TINT = 90  # an area with no channel above this is ink, and so is a grey one darker than the middle
STRONG_COLOUR = 110  # from the page: a shape of it that stands alone is ink
SAME_COLOUR = 24  # what JPEG makes of one flat colour in different places
CALM = 14  # within three pixels; more is an edge

LINE_SHARE, LINE_PIXELS = 1 / 60, 9  # of the picture, and at least: a pale mark wider than this is an area
GREY_TOUCHES = 0.15  # of the marks: this much grey is only the shading of black-and-white art
SAME_HUE = 0.97  # the cosine between two colours that are shades of one ink
GRADIENT = 0.25  # of its chroma, by which a tint may vary; so a soft grey shadow is no tint
STRAY = 0.25  # darker pixels for each pixel across a shape, which JPEG leaves; an outline has over 2
BLEND = filters.square(7)  # the pixels over which anti-aliasing and JPEG mix two colours


def difference(pixels: Pixels, page: Pixels) -> Pixels:
    """How far each pixel is from the page's colour in its furthest channel, so that yellow counts too."""
    blank = np.tile(page, (len(pixels), pixels.shape[1])).reshape(pixels.shape)
    return filters.strongest(np.asarray(cv2.absdiff(pixels, blank), np.uint8))


def widest_line(shape: tuple[int, ...]) -> float:
    return max(LINE_PIXELS, max(shape[:2]) * LINE_SHARE)


def split_tints(pixels: Pixels, page: Pixels) -> tuple[Tints, Pixels, Pixels] | None:
    """The tints; the contrast of the lines, with one added wherever two colours meet; the lines' colours.

    None if there are no tints. A shape of one colour that stands alone on the page is ink, not a tint.
    """
    if not _worth_a_look(np.ascontiguousarray(pixels[::2, ::2]), page, widest_line(pixels.shape) / 2):
        return None
    contrast = difference(pixels, page)
    tinted = _tinted(pixels, contrast)
    broad = filters.erode(tinted, _inscribed(widest_line(pixels.shape)))
    calm = filters.strongest(filters.spread(pixels, filters.TOUCHING)) <= CALM
    labels, colours = _palette(pixels, page, Blobs.of(calm & tinted, connectivity=4), broad)
    plain = (labels > 0) | calm & (contrast < PALEST_TINT)
    if not labels.any() or _one_pale_ink(colours, contrast):
        return None
    nearest = filters.extend(labels, plain)
    lines, ground = _over_ground(pixels, colours[nearest].reshape(pixels.shape))
    edges = filters.spread(nearest, np.ones((2, 2), np.uint8)) > 0
    darker = filters.strongest(np.asarray(cv2.subtract(ground, pixels), np.uint8)) > PALEST_TINT
    alone = _standing_alone(contrast, labels, darker & filters.dilate(labels > 0, BLEND))
    if not labels[~alone].any():
        return None
    edges &= ~alone & filters.dilate(~calm, filters.TOUCHING)  # bands of a gradient have no edge
    strength = max(int(lines.max()), MID_GREY)
    lines[edges] = strength
    own_peak = filters.dilate(contrast, filters.NEARBY)[alone].clip(1)
    lines[alone] = (contrast[alone] / own_peak * strength).astype(np.uint8)
    inks = pixels.copy()
    inks[edges] = ground[edges]
    solid = alone | filters.opening(lines > strength / 2, BLEND)
    return Tints(nearest * ~solid, colours), lines, inks


def _inscribed(width: float) -> filters.Kernel:
    """The square that fits in a line of this width, whichever way the line runs."""
    return filters.square(width / np.sqrt(2))


def _tinted(pixels: Pixels, contrast: Pixels) -> Mask:
    value = filters.strongest(pixels)
    ink = (value <= DARKEST_TINT) | (value <= MID_GREY) & (filters.chroma(pixels) <= PALEST_TINT)
    return (contrast >= PALEST_TINT) & ~ink


def _worth_a_look(pixels: Pixels, page: Pixels, widest: float) -> bool:
    """Whether there is any broad colour, or more grey than the touches of shading in black-and-white art."""
    contrast = difference(pixels, page)
    broad = filters.opening(_tinted(pixels, contrast), _inscribed(widest))
    if not broad.any():
        return False
    coloured = (filters.chroma(pixels)[broad] > PALEST_TINT / 2).any()
    return bool(
        coloured or np.count_nonzero(broad) > GREY_TOUCHES * np.count_nonzero(contrast >= PALEST_TINT)
    )


def _one_pale_ink(colours: Pixels, contrast: Pixels) -> bool:
    """Whether the tints are only shades of one pale colour, with nothing darker drawn over them."""
    taken = colours[0] - colours[1:].astype(float)
    hues = taken / np.linalg.norm(taken, axis=1, keepdims=True).clip(1)
    return bool(contrast.max() < MID_GREY and (hues @ hues[0]).min() > SAME_HUE)


def _palette(pixels: Pixels, page: Pixels, patches: Blobs, broad: Mask) -> tuple[NDArray[np.uint8], Pixels]:
    """Broad patches give the colours; small ones of those colours are the same tints, cut up by lines."""
    means = patches.means(pixels)
    deviations = np.sqrt(np.abs(patches.means(np.square(pixels, dtype=np.float32)) - means**2)).max(axis=1)
    flat = deviations < np.maximum(CALM / 2, GRADIENT * np.ptp(means, axis=1))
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
    low, high = filters.erode(ground, BLEND), filters.dilate(ground, BLEND)
    darker = filters.strongest(np.asarray(cv2.subtract(low, pixels), np.uint8))
    lighter = filters.strongest(np.asarray(cv2.subtract(pixels, high), np.uint8))
    # Black counts in full however dark the colour under it.
    darker = np.asarray(cv2.divide(darker, filters.strongest(low).clip(DARKEST_TINT), scale=255), np.uint8)
    return np.maximum(darker, lighter * (lighter > 2 * PALEST_TINT)), low


def _standing_alone(contrast: Pixels, labels: NDArray[np.uint8], foreign: Mask) -> Mask:
    """Shapes of one strong colour with no line on or around them: filling those hides nothing."""
    shapes = Blobs.of(filters.dilate(contrast >= PALEST_TINT, filters.TOUCHING))
    pairs = np.unique(shapes.labels[labels > 0].astype(np.int64) * 256 + labels[labels > 0])
    one_colour = np.bincount(pairs // 256, minlength=len(shapes.areas)) == 1
    unlined = shapes.count(foreign) < STRAY * shapes.extents
    return shapes.mask(
        one_colour & unlined & (shapes.count(contrast > min(STRONG_COLOUR, contrast.max() / np.sqrt(2))) > 0)
    )

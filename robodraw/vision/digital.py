"""Flat digital art to artwork: black lines on white come through exactly as they are."""

import logging

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.blocks import unblocked
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.flatness import FIRMEST
from robodraw.vision.specks import despeckle
from robodraw.vision.tints import difference, split_tints, widest_line

log = logging.getLogger(__name__)

FAINTEST_INK = 8  # levels of 255; less is a blank page
FULL_INK = 230  # levels; ink at least this dark is left as it is
FIRM_LINE = 190  # levels at its crest, from which a line is whole without help
FAINT_LINE = 0.2  # of the darkest ink: above JPEG's ringing, below a hairline's anti-aliasing
HAIRLINE_BLUR = 0.7  # px, far less than the pen is wide in a reduced picture
JPEG_BLOCK = 16  # px across a block of colour, within which ringing stays
LEVEL_CREST = 6  # levels by which the top of a wide grey line may ripple
SHORTEST_FAINT_LINE = 10  # px; ringing and smudges leave shorter crests
FEWEST_RULES = 4  # fewer cannot be seen to be evenly spaced
RULE_LENGTH = 0.7  # of the picture's side; the rest may be hidden by writing or a margin


def read_digital(pixels: Pixels, page: Pixels, faint: float, reduction: int) -> Artwork:
    """`faint` is the option of that name."""
    description = "a digital drawing"
    grey = filters.grey(pixels)
    if page.mean() - int(grey.min()) < (int(grey.max()) - page.mean()) / 2:  # the marks are the lighter
        pixels, page = filters.inverted(pixels), filters.inverted(page.reshape(1, 1, -1)).ravel()
        description += ", light on dark"
    tints, contrast, colours = split_tints(pixels, page) or (None, difference(pixels, page), pixels)
    contrast, zoom = unblocked(contrast) if tints is None else (contrast, 1)
    floor = FAINT_LINE / faint
    if reduction > 1:
        # A thin line is now a row of pale pixels, paler still wherever it passes between two. Blur evens that
        # out, so that it is lifted whole like any faint line. JPEG's ringing has faded as much as it has.
        contrast, floor = filters.blur(contrast, HAIRLINE_BLUR), floor / reduction / 2
    darkness = _darkness(contrast, floor)
    to_pixels = filters.scaling(darkness.shape, pixels.shape)
    return Artwork(darkness, filters.scaled(colours, zoom), description, tints, to_pixels=to_pixels)


def _darkness(contrast: Pixels, floor: float) -> Darkness:
    """The darkest ink becomes 1, and lines above `floor` are brought up to it."""
    counts = filters.histogram(contrast)
    highest = int(np.flatnonzero(counts)[-1])
    if highest < FAINTEST_INK:
        return np.zeros(contrast.shape, np.float32)
    palest = round(FAINT_LINE * highest)
    marked = np.cumsum(counts[palest:])
    strength = palest + int(np.searchsorted(marked, FIRMEST * marked[-1]))
    if strength < FULL_INK:
        contrast = np.asarray(cv2.convertScaleAbs(contrast, alpha=255 / strength), np.uint8)
    if floor > 0.5:  # even lines that would pass unhelped are to go
        contrast = contrast * (filters.dilate(contrast, filters.NEARBY) >= 255 * floor)
    return despeckle(_with_faint_lines(contrast, round(255 * max(floor, FAINTEST_INK / 2 / strength))))


def _with_faint_lines(contrast: Pixels, lowest: int) -> Darkness:
    """Put the edge of a hairline or a grey line at half of its own peak, where it would be lost."""
    darkness = contrast * np.float32(1 / 255)
    around = filters.dilate(contrast, filters.TOUCHING)
    faint = (contrast >= lowest) & (around < FIRM_LINE)
    if not faint.any():
        return darkness
    hairline = contrast - filters.opening(contrast, filters.TOUCHING) >= lowest
    narrow = contrast - filters.opening(contrast, filters.square(widest_line(contrast.shape))) >= lowest
    crests = faint & (hairline | narrow & (around - contrast < LEVEL_CREST))
    crests &= ~_ringing(crests, contrast)
    if crests.sum() > min(crests.shape) and (rules := _ruling(crests, contrast)) is not None:
        log.info("Leaving out the page's ruled lines.")
        darkness[rules] = 0
        crests &= ~rules
    peak = filters.dilate(contrast * crests, filters.TOUCHING)
    near = peak > 0
    lifted = darkness.copy()
    lifted[near] = np.minimum(darkness[near] * FULL_INK / peak[near], 1)
    marks = Blobs.of(lifted >= 0.5)
    real = marks.mask((marks.extents > SHORTEST_FAINT_LINE) | (marks.count(darkness >= 0.5) > 0))
    return np.where(real, lifted, darkness)


def _ringing(crests: Mask, contrast: Pixels) -> Mask:
    """The pale crests that never leave the side of a far stronger line, where JPEG echoes it."""
    pale = Blobs.of(crests & (contrast < FAINT_LINE * 255))
    strongest_near = filters.dilate(contrast, filters.square(JPEG_BLOCK))
    return pale.mask(pale.count(crests & (contrast > FAINT_LINE * strongest_near)) == 0)


def _ruling(crests: Mask, contrast: Pixels) -> Mask | None:
    """A tablet's lined or squared page: pale, exactly level or upright, right across, and evenly spaced."""
    ruled = np.zeros_like(crests)
    marked = crests | (contrast >= FIRM_LINE)  # the drawing may run along a rule
    for lines, covered, found in ((crests, marked, ruled), (crests.T, marked.T, ruled.T)):
        rows = (covered.mean(axis=1) > RULE_LENGTH) & (lines.mean(axis=1) > RULE_LENGTH / 3)
        gaps = np.diff(np.flatnonzero(rows[1:] & ~rows[:-1]))
        if len(gaps) >= FEWEST_RULES - 1 and np.mean(np.abs(gaps - np.median(gaps)) <= 1) > 0.5:
            found[rows] = True
    if not ruled.any():
        return None
    darkest = int(np.median(contrast[ruled])) * 3 // 2  # where two rules cross, they may add up
    if contrast.max() <= darkest:
        return None
    return filters.dilate(ruled, filters.TOUCHING) & (contrast <= darkest)

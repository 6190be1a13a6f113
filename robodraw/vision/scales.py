"""The size at which the ink network reads a page best."""

import math
from dataclasses import replace

import numpy as np

from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import Ground, InkNet
from robodraw.vision.segmentation import LIKELY, OVERVIEW_PIXELS, Segmentation, steadied
from robodraw.vision.tidying import SURE

WIDEST_LINE = 9  # px; wider lines are reduced to this, so that the network sees more of what is around them
WIDE_LINES = 85  # the percentile of the lines that counts as their width, so that a few blots do not
THINNEST_LINE = 2  # px that the network gives to any line, however fine
FEWEST_PIXELS = 750**2  # a smaller picture of thin lines is enlarged, so that they do not run together
ENOUGH_PIXELS = 2.5e6  # a ballpoint's line on a whole A4 page is then 2 px wide
MOST_REDUCED = 3  # times in area: a larger picture was loaded for larger paper or a finer pen
MOST_ENLARGED = 3  # times; beyond that, the network sees only blur
FURTHER = 0.6  # the ratio from one scale that is tried to the next
CLEARER = 0.08  # of the sure line: the gain that makes up for the detail that is lost
PLAIN = 3.0  # the logit from which a reading needs no second opinion
LONG = 0.1  # of the picture's side, from which a mark is no speck or letter


def _reading_scale(trial: Segmentation, shape: tuple[int, ...]) -> float:
    """The factor that brings the lines within the widths that the network knows best."""
    size, trial_scale = math.prod(shape[:2]), len(trial.ink_logits) / shape[0]
    solid = filters.resize(trial.ground[..., Ground.SOLID], trial.ink_logits.shape) > 0.5
    widths = filters.line_widths(filters.depth(np.pad((trial.ink_logits > 0) & ~solid & trial.page, 1)))
    wide = (float(np.percentile(widths, WIDE_LINES)) if len(widths) else 0) - THINNEST_LINE
    wanted = np.clip(size, FEWEST_PIXELS, max(ENOUGH_PIXELS, size / MOST_REDUCED))
    scale = min(math.sqrt(wanted / size), MOST_ENLARGED)
    return min(scale, WIDEST_LINE * trial_scale / wide) if wide > 0 else scale


def clearest(
    network: InkNet, original: Pixels, trial: Segmentation, faint: float
) -> tuple[Pixels, Segmentation]:
    """The picture and its reading at the scale that the `trial` suggests, or at a smaller and clearer one.

    From further off, the passes of a rough line are one, and wide ruling shows its even spacing. But small
    writing runs together.
    """
    scale = _reading_scale(trial, original.shape)
    price = CLEARER if scale * FURTHER <= 1 else 0  # a thumbnail has no fine writing to lose
    pixels = filters.scaled(original, scale)
    seen = steadied(network, pixels, faint, trial)
    sure, doubtful = _lengths(seen)
    while math.prod(pixels.shape[:2]) * FURTHER**2 > OVERVIEW_PIXELS:
        scale *= FURTHER
        smaller = filters.scaled(original, scale)
        further = steadied(network, smaller, faint, trial)
        sure_there, doubtful_there = _lengths(further)
        if (sure_there - doubtful_there) / FURTHER <= sure - doubtful + price * sure:
            return pixels, _seconded(seen, further)
        pixels, seen, sure, doubtful = smaller, further, sure_there, doubtful_there
    return pixels, seen


def _seconded(close: Segmentation, further: Segmentation) -> Segmentation:
    """Where a line is in doubt from close by, the reading from further off has half of the say."""
    own, other = (filters.dilate(seen.ink_logits, filters.TOUCHING) for seen in (close, further))
    marks = filters.Blobs.of(close.ink > LIKELY)
    doubt = (1 - np.abs(own) / PLAIN).clip(0) * marks.mask(marks.extents > 2 * LONG * max(own.shape))
    other = filters.resize(other, own.shape).clip(-PLAIN, PLAIN)
    return replace(close, ink_logits=close.ink_logits + doubt * (other - own) / 2)


def _lengths(seen: Segmentation) -> tuple[int, int]:
    """Of the outlines of lines that are sure somewhere across their width, and of the other long lines."""
    inked = (seen.ink_logits > 0) & seen.page
    outlines = inked & ~filters.erode(inked, filters.TOUCHING)
    sure, marks = filters.dilate(seen.ink > SURE, filters.NEARBY), filters.Blobs.of(inked)
    long = marks.mask(marks.extents > LONG * max(inked.shape))  # specks are tidied away at any scale
    return int(np.count_nonzero(outlines & sure)), int(np.count_nonzero(outlines & long & ~sure))

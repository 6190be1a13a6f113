"""Whether a computer made a picture of a few flat colours, so that its pixels can be believed."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.sheet_finding import quadrilateral
from robodraw.vision.tints import difference

RINGING = 12  # levels that JPEG leaves around a flat colour
HUMP = 8  # levels to each side, over which grain and lighting spread a colour
SHEET_WHITE = 0.75  # of a sheet, at least; an outlined box has less, and a plain shape has no marks at all
SPIKE = 0.6  # of the pixels within eight levels that are within one: lit paper gives a hump instead
RAREST_COLOUR = 0.002  # of the picture; less is anti-aliasing
LEAST_FLAT = 0.25  # of the picture; a photograph's burnt-out sky is seldom as much
CALM = 2 * RINGING  # levels within five pixels; more is the edge of a mark
WIDEST_EDGE = 11  # px, in an enlarged picture; a wider run of in-between levels is shading
# Clip art has touches of shading: up to this share of its marks, kept within these shares of the picture.
SHADING, SHADING_RANGE = 0.25, (0.015, 0.06)
FRAME_VOTE = 0.45  # how much being on the frame counts, beside being large, in choosing the page's colour
BLACK_VOTE = 0.55  # and how much black counts beside white

FEWEST_LEVELS = 64  # black and white that is reduced has fewer, and wavers only by its jagged edges
CREST_REACH = 7  # px over which a line is compared with itself
FEWEST_CRESTS = 1000  # px along the lines; a glyph or an icon has too few to be judged
FIRMEST = 0.95  # the quantile of the marks that counts as the ink, so that a speck does not
PALE_LINE = 0.7  # of that; where full ink wavers, it is only the line's width
WAVER = 0.1  # of a line's strength: more than its place between two pixels changes it
ONE_STRENGTH = 1.5  # the ratio within which lines count as equally strong
UNEVEN = 0.15  # of pale, wavering line for each pixel of the commonest strength; clip art has about 0.01

DITHER_FLIPS = 0.2  # the share of neighbours that are black against white; lines give far less
SCREEN_FLIPS = 0.03  # below this there are too few edges for a halftone screen
SCREEN_DOTS = 4000  # round dots and holes; a page of print has some hundreds
DITHER_DOTS = 1000  # fewer will do where the flips show dithering; a code of single pixels has under this
SHEET_STEP = 4  # px between the samples in which a sheet is looked for; this runs on every flat picture
COLOUR_SAMPLES = 500  # pixels of the page, whose median is good to a level


def flat_page(pixels: Pixels) -> Pixels | None:
    """The page's colour, a level a channel, if the picture is flat."""
    grey = filters.grey(pixels)
    counts = filters.histogram(grey)
    peaks = _around(counts, 1)
    flat = (peaks > SPIKE * _around(counts, HUMP)) & (peaks > RAREST_COLOUR * grey.size)
    if peaks[flat].sum() < LEAST_FLAT * grey.size:
        return None
    frame = filters.rim(grey)
    on_frame = _around(np.bincount(frame, minlength=256) / len(frame), 1)
    votes = flat * (peaks / grey.size + FRAME_VOTE * on_frame) * np.linspace(BLACK_VOTE, 1, 256)
    best = int(np.argmax(votes))
    level = max(range(max(best - 1, 0), min(best + 2, 256)), key=counts.__getitem__)
    between = np.asarray(cv2.LUT(grey, (_around(flat.astype(float), RINGING) == 0).view(np.uint8))).view(bool)
    calm = filters.spread(grey, filters.NEARBY) <= CALM
    shaded = (
        np.count_nonzero(between & calm | filters.erode(between, filters.square(WIDEST_EDGE))) / grey.size
    )
    marked = 1 - _around(counts, RINGING)[level] / grey.size
    if shaded > np.clip(SHADING * marked, *SHADING_RANGE):
        return None
    if pixels.ndim == 2:
        return np.array([level], np.uint8)
    on_page = grey[::2, ::2] == level
    sample = pixels[::2, ::2][on_page] if on_page.any() else pixels[grey == level]
    return np.asarray(np.median(sample[:: 1 + len(sample) // COLOUR_SAMPLES], axis=0), np.uint8)


def is_scanned(pixels: Pixels, page: Pixels) -> bool:
    """Whether the marks on a flat page were made on paper, which a scanner then whitened.

    A computer's lines come in a few strengths and keep them. A pen's, and the ruling under it, do neither.
    """
    counts = filters.histogram(filters.grey(pixels))
    if np.count_nonzero(counts) < FEWEST_LEVELS or counts.sum() - counts.max() < FEWEST_CRESTS * 4:
        return False  # a scanned line and its blur are that many pixels wide
    contrast = difference(pixels, page)
    smooth = filters.blur(contrast.astype(np.float32), 1)
    around = filters.square(CREST_REACH)
    y, x = filters.crests(smooth, smooth - filters.opening(smooth, around) > RINGING / 2)
    if len(y) < FEWEST_CRESTS:
        return False
    crests, inks = smooth[y, x], filters.dilate(contrast, filters.TOUCHING)[y, x]
    wavering = crests < (1 - WAVER) * filters.dilate(smooth, around)[y, x]
    uneven = np.mean(wavering & (inks < PALE_LINE * np.quantile(inks, FIRMEST)))
    crests.sort()
    alike = (np.searchsorted(crests, crests * ONE_STRENGTH) - np.arange(len(crests))).max() / len(crests)
    return bool(uneven > UNEVEN * alike)


def lies_on_dark(pixels: Pixels) -> bool:
    """Whether a white sheet lies whole on a black ground, as under a scanner's open lid, with marks on it."""
    light = filters.grey(np.ascontiguousarray(pixels[::SHEET_STEP, ::SHEET_STEP])) >= filters.MID_GREY
    if filters.rim(light).any() or (corners := quadrilateral(light)) is None:
        return False
    sheet = np.zeros(light.shape, np.uint8)
    cv2.fillConvexPoly(sheet, corners.astype(np.int32), (1,))
    inside = light[filters.erode(sheet, filters.NEARBY) > 0]
    return bool(inside.size and SHEET_WHITE < inside.mean() < 1)


def is_screened(pixels: Pixels) -> bool:
    """Whether dithering or a halftone screen stands for tones."""
    dark = filters.grey(pixels) < filters.MID_GREY
    flips = np.count_nonzero(dark[1:] != dark[:-1]) / dark.size
    if flips < SCREEN_FLIPS:
        return False
    # Dithered dots touch at their corners. But so do the pixels of a fine slanting line, which are no dots.
    dithered = flips > DITHER_FLIPS
    dots = sum(
        np.count_nonzero(blobs.round) for blobs in (Blobs.of(dark, 4 if dithered else 8), Blobs.of(~dark, 4))
    )
    return bool(dots >= (DITHER_DOTS if dithered else SCREEN_DOTS))


def _around(counts: NDArray[np.float64], reach: int) -> NDArray[np.float64]:
    return np.convolve(counts, np.ones(2 * reach + 1), "same")

"""Marks of one colour and strength are mostly of one kind, all over a page.

The network sees too little at once to know that. Where it doubts a line along a rule, or a word that shows
through, the page's other marks of that look decide: this is the prior shift of Saerens et al. (2002).
"""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import GRAIN, Planes, contrast_of, log_detail
from robodraw.vision.segmentation import LIKELY

Looks = np.typing.NDArray[np.int16]

STRENGTHS, FAINTEST = 16, 0.08  # bins, in equal ratios from this share of the page's contrast to twice it
HUES, HUE_RANGE = 9, 1.2  # bins along each of two axes, and their reach as a share of a mark's strength
CORE = 0.7  # of the strength at a line's crest
SPREAD = 0.7  # bins over which a vote counts, since a look is measured with noise
UNDECIDED = 30  # px of line that are added to each look as a tie, so that a rare one is left alone
MOST_FOR, MOST_AGAINST = 4, 2  # logits; a lost line is worse than a scrap
GRAIN_LOGIT = -2.5  # below which a crest is plainly no mark
ROUNDS = 3  # of expectation and maximisation; more would make every look unanimous
ALONG = 1.5  # px over which the shift is evened out, so that it breaks no line
VIVID = 2  # bins from grey; a stain or a shadow is nearer
PALE_RANGE = 4  # bins of strength over which one pen varies
TINY = 1e-3


def shifts(pixels: Pixels, logits: Planes, on_paper: Mask) -> Planes:
    """What to add to the logits of ink. Only marks `on_paper` vote, and only they are changed."""
    density = -log_detail(filters.blur(filters.rgb(pixels), GRAIN))
    strength = filters.strongest(density) / contrast_of(pixels)
    # A line's edges have the look of a paler line, so only its core is judged.
    marked = (strength > np.maximum(CORE * filters.dilate(strength, filters.NEARBY), FAINTEST)) & on_paper
    looks = np.zeros(logits.shape, np.int16)
    looks[marked] = _looks(density[marked], strength[marked])
    crests = filters.crests(strength, marked)
    voters, odds = looks[crests], logits[crests]
    # The paper's grain has the look of any faint line, so it may hold one back but never vote it out.
    no_grain = odds > GRAIN_LOGIT
    shift = _shift(voters, odds).clip(0, MOST_FOR) + _shift(voters[no_grain], odds[no_grain]).clip(
        -MOST_AGAINST, 0
    )
    shift += _pale_pens(voters, odds)
    along = filters.blur(shift[looks] * marked, ALONG) / filters.blur(marked.astype(np.float32), ALONG).clip(
        TINY
    )
    return np.asarray(along * marked, np.float32)


def _shift(looks: Looks, logits: Planes) -> Planes:
    """For each look, the log odds of ink that its marks agree on."""
    shift = np.zeros(STRENGTHS * HUES**2, np.float32)
    counts = _tally(looks, None) + 2 * UNDECIDED
    for _ in range(ROUNDS):
        shift[:] = logit((_tally(looks, expit(logits + shift[looks])) + UNDECIDED) / counts)
    return shift


def _pale_pens(looks: Looks, logits: Planes) -> Planes:
    """For each look, a shift if it is the firmest of a vivid hue, and so no other pen showing through."""
    every, likely = (_tally(looks, votes).reshape(STRENGTHS, HUES, HUES) for votes in (None, expit(logits)))
    above = np.cumsum(likely[::-1], axis=0)[::-1]
    firmest = np.pad(above[PALE_RANGE:], ((0, PALE_RANGE), (0, 0), (0, 0))) < LIKELY * above
    vivid = np.hypot(*(np.indices((HUES, HUES)) - HUES // 2)) >= VIVID
    doubted = likely > LIKELY * every  # coloured ruling is plainly no ink to the network
    return np.asarray(MOST_AGAINST * (firmest & vivid & doubted), np.float32).ravel()


def _looks(density: Planes, strength: Planes) -> np.typing.NDArray[np.intp]:
    red, green, blue = density.T / np.maximum.reduce(list(density.T))
    levels = np.log(strength / FAINTEST) / np.log(2 / FAINTEST) * STRENGTHS
    hues = [(axis / HUE_RANGE + 1) / 2 * HUES for axis in (red - green, blue - (red + green) / 2)]
    bins = np.array([levels, *hues], int)
    return np.asarray(np.ravel_multi_index(tuple(bins), (STRENGTHS, HUES, HUES), mode="clip"))


def _tally(looks: Looks, votes: Planes | None) -> np.typing.NDArray[np.float64]:
    sums = np.bincount(looks, votes, STRENGTHS * HUES**2).astype(float)
    return np.asarray(gaussian_filter(sums.reshape(STRENGTHS, HUES, HUES), SPREAD, mode="nearest").ravel())

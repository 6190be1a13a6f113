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

STRENGTHS, FAINTEST = 16, 0.08  # bins, in equal ratios from this share of the page's contrast to twice it
HUES, HUE_RANGE = 9, 1.2  # bins along each of two axes, and their reach as a share of a mark's strength
CORE = 0.7  # of the strength at a line's crest
SPREAD = 0.7  # bins over which a vote counts, since a look is measured with noise
UNDECIDED = 30  # px of line that are added to each look as a tie, so that a rare one is left alone
MOST_SHIFT = 2.5  # logits; what the network is sure of stands
ROUNDS = 3


def shifts(pixels: Pixels, logits: Planes, on_paper: Mask) -> Planes:
    """What to add to the logits of ink. Only marks `on_paper` vote, and only they are changed."""
    density = -log_detail(filters.blur(filters.rgb(pixels), GRAIN))
    strength = filters.strongest(density) / contrast_of(pixels)
    # A line's edges have the look of a paler line, so only its core is judged.
    marked = (strength > np.maximum(CORE * filters.dilate(strength, filters.NEARBY), FAINTEST)) & on_paper
    looks = np.zeros(logits.shape, np.int16)
    looks[marked] = _looks(density[marked], strength[marked])
    voters = filters.crests(strength, marked & (logits > -MOST_SHIFT))  # the paper's grain has no say
    shift = np.zeros(STRENGTHS * HUES**2, np.float32)
    counts = _tally(looks[voters], None) + 2 * UNDECIDED
    for _ in range(ROUNDS):
        ayes = _tally(looks[voters], expit(logits[voters] + shift[looks[voters]])) + UNDECIDED
        shift = logit(ayes / counts).clip(-MOST_SHIFT, MOST_SHIFT).astype(np.float32)
    return filters.blur(shift[looks] * marked, GRAIN)


def _looks(density: Planes, strength: Planes) -> np.typing.NDArray[np.intp]:
    red, green, blue = density.T / np.maximum.reduce(list(density.T))
    levels = np.log(strength / FAINTEST) / np.log(2 / FAINTEST) * STRENGTHS
    hues = [(axis / HUE_RANGE + 1) / 2 * HUES for axis in (red - green, blue - (red + green) / 2)]
    return np.ravel_multi_index(np.array([levels, *hues], int), (STRENGTHS, HUES, HUES), mode="clip")


def _tally(looks: np.typing.NDArray[np.int16], votes: Planes | None) -> np.typing.NDArray[np.float64]:
    sums = np.bincount(looks, votes, STRENGTHS * HUES**2).astype(float)
    return np.asarray(gaussian_filter(sums.reshape(STRENGTHS, HUES, HUES), SPREAD, mode="nearest").ravel())

"""The few distinct colours among many pixels, which differ by pressure, blur and noise."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices

Absorbed = NDArray[np.float32]  # (n, 3): the share of red, green and blue light that an ink takes
Looks = NDArray[np.float32]  # (n, 4): hue in three columns, then darkness

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
GREY = 0.06  # chroma that JPEG and white balance give to black
VIVID = 0.4  # chroma from which a colour is all hue: a pen's line is rarely as pure as its name
DARKNESS_WEIGHT = 0.8  # beside hue, which a thin or faint line shares with a firm one
DISTINCT = 0.35  # colours that look closer than this are one: red and orange are about this far apart
RAREST = 0.005  # the share of the pixels that a colour must have; less is the blend where two inks cross
SAMPLES, CANDIDATES, ROUNDS = 4000, 200, 10  # of k-means: enough for the rarest colour to turn up


def absorbed(colours: NDArray[np.generic]) -> Absorbed:
    """From rows of RGB, or of grey."""
    return np.broadcast_to(1 - colours.reshape(len(colours), -1).astype(np.float32) / 255, (len(colours), 3))


def vividness(inks: Absorbed) -> NDArray[np.float32]:
    """(n, 1): 0 for black and grey, 1 for a clear hue."""
    chroma = np.linalg.norm(_chroma(inks), axis=1, keepdims=True)
    return np.asarray(np.interp(chroma, (GREY, VIVID), (0, 1)), np.float32)


def distinct_colours(inks: Absorbed, most: int) -> tuple[Absorbed, Indices]:
    """The colours, each as its firmer pixels show it, and which of them each pixel has."""
    looks = _looks(inks)
    used, labels = np.unique(
        _nearest(looks, _centres(looks[:: 1 + len(looks) // SAMPLES], most)), return_inverse=True
    )
    colours = []
    for label in range(len(used)):
        own = inks[labels == label]
        colours.append(own[own @ LUMA >= np.quantile(own @ LUMA, 0.5, method="lower")].mean(axis=0))
    return np.array(colours), labels


def crayons(inks: Absorbed) -> Indices:
    """Which crayon each pixel of a picture was coloured with, however many there are and however firmly."""
    return _groups(_looks(inks), DISTINCT)


def hues(inks: Absorbed) -> Indices:
    """Which of a few plainly different hues each has, however deep it is."""
    return _groups(_looks(inks)[:, :-1], 2 * DISTINCT)


def shades(inks: Absorbed) -> Indices:
    """Which of a few flat colours each pixel has. A pale blue and a deep one are two."""
    return _groups(inks, DISTINCT / 2)


def _groups(points: NDArray[np.float32], apart: float) -> Indices:
    """Numbered from 0, such that the points of two groups lie at least so far `apart` on average."""
    from scipy.cluster.hierarchy import fcluster, linkage

    # Drawn evenly from each colour, the sample hardly changes when the picture is saved again.
    sample = points[:: 1 + len(points) // SAMPLES]
    sample = sample[np.lexsort(np.rint(2 * sample / apart).T)]
    sample = sample[np.linspace(0, len(sample) - 1, 2 * CANDIDATES).astype(int)]
    groups = fcluster(linkage(sample, "average"), apart, "distance")
    return _nearest(points, np.array([sample[groups == group].mean(axis=0) for group in np.unique(groups)]))


def _looks(inks: Absorbed) -> Looks:
    chroma = _chroma(inks)
    hue = chroma / np.linalg.norm(chroma, axis=1, keepdims=True).clip(np.finfo(np.float32).eps)
    return np.column_stack([hue * vividness(inks), DARKNESS_WEIGHT * inks @ LUMA]).astype(np.float32)


def _chroma(inks: Absorbed) -> NDArray[np.float32]:
    return np.asarray((inks - inks.mean(axis=1, keepdims=True)) / inks.max(axis=1, keepdims=True).clip(GREY))


def _nearest(looks: Looks, centres: Looks) -> Indices:
    return np.asarray((np.square(centres).sum(axis=1) - 2 * looks @ centres.T).argmin(axis=1))


def _centres(looks: Looks, most: int) -> Looks:
    """k-means, adding one centre at a time where it gains most, for as long as it is a distinct colour."""
    centres = looks.mean(axis=0, keepdims=True)
    candidates = looks[:: 1 + len(looks) // CANDIDATES]
    to_candidates = np.square(looks[:, None] - candidates).sum(axis=2)
    while len(centres) < most:
        errors = np.square(looks - centres[_nearest(looks, centres)]).sum(axis=1)
        best = np.minimum(to_candidates, errors[:, None]).sum(axis=0).argmin()
        trial = np.vstack([centres, candidates[best]])
        for _ in range(ROUNDS):
            labels = _nearest(looks, trial)
            trial = np.array([looks[labels == label].mean(axis=0) for label in np.unique(labels)])
        gaps = np.linalg.norm(trial[:, None] - trial, axis=2) + np.eye(len(trial))
        if (
            len(trial) <= len(centres)
            or gaps.min() < DISTINCT
            or np.bincount(labels).min() < RAREST * len(looks)
        ):
            break
        centres = trial
    return np.asarray(centres, np.float32)

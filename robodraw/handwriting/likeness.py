"""Check that a line shows the characters that its text claims, by how like their usual forms they look.

Counting is not enough: one letter left out and another written twice give the right count and wrong names.
"""

import functools
import string
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points, resample
from robodraw.handwriting.usual import usual, ways_of_writing

Scores = NDArray[np.float64]

CELLS, DIRECTIONS = 6, 8  # of the histogram that describes a shape
ALPHABET = (
    string.ascii_letters + string.digits
)  # what a shape is also compared with, to standardise its scores
# In standard deviations of a shape's likeness to ALPHABET. Its own character scores about 2.5, any other 0.
LEAST_MEAN = 1.0  # over a line of LINE_LENGTH characters or more; a shorter one is given more room
LINE_LENGTH = 8
MOST_GAIN = 3.0  # what shifting or swapping some names may add to the scores of a line
# By how much, in cosines, another name may fit better. One written letter in a hundred is less legible.
MOST_LEAD = 0.28
MOST_SIGN_LEAD = 0.6  # few of the ways of writing a sign such as & are listed
LOOKALIKES = "cC fF g9q jJ kK lI1 mM nN oO0 pP sS5 uU vV wW xX yY zZ2"  # their shapes do not tell them apart


def describe(strokes: Sequence[Points]) -> Scores:
    """How much line runs in each direction in each part of the shape; the order of writing plays no part."""
    size = max(float(np.ptp(np.concatenate(strokes), axis=0).max()), 1e-9)
    dense = [resample(stroke / size, 0.03) for stroke in strokes]
    dense = [stroke if len(stroke) > 1 else stroke + np.array([[0, 0], [0, 0.03]]) for stroke in dense]
    middles = np.concatenate([(stroke[1:] + stroke[:-1]) / 2 for stroke in dense])
    steps = np.concatenate([np.diff(stroke, axis=0) for stroke in dense])
    # A line that is gone over twice is one line on paper.
    crowd = np.exp(-((middles[:, None] - middles) ** 2).sum(axis=2) / 0.03**2) @ np.hypot(*steps.T)
    weights = np.hypot(*steps.T) / np.maximum(crowd, 1e-9)
    centred = middles - np.average(middles, axis=0, weights=weights)
    spread = np.sqrt(np.average(centred**2, axis=0, weights=weights)) + 1e-3
    spread = spread.max() * (spread / spread.max()) ** 0.4 + 1e-3  # a narrow shape is widened only in part
    spread = np.maximum(spread, 0.5 * spread.max())
    near = np.exp(-((((centred / spread)[..., None] - np.linspace(-1.6, 1.6, CELLS)) / 0.55) ** 2))
    angles = np.arctan2(*(steps / spread).T[::-1])[:, None] - np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    histogram = np.einsum("p,px,py,pd->xyd", weights, near[:, 0], near[:, 1], np.cos(angles) ** 8)
    root = np.sqrt(histogram).ravel()
    return np.asarray(root / np.linalg.norm(root))


def score(described: Scores, text: Sequence[str]) -> Scores:
    """Row i says how like each character of `text`, and then of ALPHABET, shape i is. NaN where unknown."""
    likeness = np.full((len(described), len(text) + len(ALPHABET)), np.nan)
    for column, character in enumerate([*text, *ALPHABET]):
        if _has_shape(character):
            likeness[:, column] = (described @ _described_ways(character).T).max(axis=1)
    others = likeness[:, len(text) :]
    return np.asarray((likeness - others.mean(axis=1, keepdims=True)) / others.std(axis=1, keepdims=True))


def is_checked(scores: Scores) -> bool:
    return bool(np.isfinite(scores.diagonal()).sum() >= 3)


def is_unlike(scores: Scores) -> bool:
    """Whether the line as a whole is something else."""
    own = scores.diagonal()[np.isfinite(scores.diagonal())]
    return is_checked(scores) and bool(own.mean() < LEAST_MEAN * min(len(own) / LINE_LENGTH, 1) ** 0.5)


def misplaced(scores: Scores) -> tuple[int, int] | None:
    """The first and last of some characters that look far more like their neighbours in the text."""
    count = len(scores)
    gains = np.nan_to_num(scores[:, :count] - scores.diagonal()[:, None])
    found = [(gains[a, b] + gains[b, a], a, b) for a in range(count) for b in range(a + 1, count)]  # swapped
    for shift in -1, 1:
        sums = np.concatenate([[0], np.cumsum(np.diagonal(gains, shift))])
        found += [(sums[b] - sums[a], a, b) for a in range(count) for b in range(a + 2, count)]
    gain, first, last = max(found, default=(0.0, 0, 0))
    return (first, last) if gain > MOST_GAIN else None


def misnamed(described: Scores, text: Sequence[str]) -> dict[int, str]:
    """The shapes of a sheet that look far more like another character than like their own, and like which.

    A shape is compared with a character's usual forms, and with this person's other samples of it.
    """
    names = [name for name in dict.fromkeys([*ALPHABET, *text]) if _has_shape(name)]
    shapes = _distinctive(described)
    forms = np.array([(shapes @ _distinctive(_described_ways(name)).T).max(axis=1) for name in names]).T
    found = {}
    for index, character in enumerate(text):
        if character not in names:
            continue
        likeness = dict(zip(names, forms[index], strict=True))
        for name in likeness.keys() & set(text):
            if others := [at for at, each in enumerate(text) if each == name and at != index]:
                both = (likeness[name] + (shapes[others] @ shapes[index]).max()) / 2
                likeness[name] = max(both, likeness[name]) if name == character else both
        base = unicodedata.normalize("NFD", character)[0]
        alike = [character, *next((group for group in LOOKALIKES.split() if base in group), base)]
        rival = max(likeness, key=likeness.__getitem__)
        lead = likeness[rival] - max(likeness.get(name, -1.0) for name in alike)
        if lead > (MOST_LEAD if character.isalnum() else MOST_SIGN_LEAD):
            found[index] = rival
    return found


def _has_shape(character: str) -> bool:
    known = usual(character)
    return known is not None and not known.is_small


def _distinctive(described: Scores) -> Scores:
    """Of length 1, and without what all letters have in common."""
    centred = described - _mean_letter()
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


@functools.cache
def _mean_letter() -> Scores:
    return np.asarray(np.concatenate([_described_ways(character) for character in ALPHABET]).mean(axis=0))


@functools.cache
def _described_ways(character: str) -> Scores:
    leaning = [np.array([[1.0, 0.0], [-slant, 1.0]]) for slant in (-0.15, 0.15)]
    ways = [strokes for strokes, _ in ways_of_writing(character)]
    return np.array([describe([stroke @ lean for stroke in strokes]) for strokes in ways for lean in leaning])

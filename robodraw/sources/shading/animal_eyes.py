"""An animal's eyes, which have no whites. Lengths are in an eye's half heights unless they say otherwise."""

from typing import NamedTuple

import numpy as np

from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import ramp
from robodraw.vision import filters

FINEST = 1 / 16  # the blur that takes out a photograph's grain
IRIS = 0.45  # the depth into the eye's map, which takes in the lids, from which it is iris
PALE = 0.215  # of the tones, against its lids, from which an iris is pale
SHARPENING = 1.5  # so that a thin lid counts, and a broad shadow does not
LINE = 0.65  # of the way from a pale iris to its lids, from which the tone is solid
SHADED = 0.6  # the tone from which the darker side of it is left to be hatched
PUPIL = 14  # per cent of a pale iris that is solid, at least
DARK_EYE = 36  # per cent of a dark eye with its lids that is solid
MIDDLE = 0.4  # the tone that is added to the middle, so that the shade around an eye is not taken for it
DARK_COAT = 0.7  # the tone in which a dark eye would be lost without a rim of light
RIM = 1.2  # pen widths
GLINT, GLINT_USUALLY = 0.17, -0.15 - 0.25j  # its radius, and its place where the photograph has none


class Eye(NamedTuple):
    inked: Mask
    bare: Mask


def animal_eyes(eyes: list[tuple[Grid, Mask]], pen: float) -> list[Eye]:
    """For each eye of one face, as the tones around it and its map. Both are drawn in the same manner."""
    pale = sum(lids - iris for iris, lids in (_levels(*each) for each in eyes)) > PALE * len(eyes)
    return [(_pale if pale else _dark)(tone, eye, pen) for tone, eye in eyes]


def _levels(tone: Grid, eye: Mask) -> tuple[float, float]:
    """The tones of the iris and of the lids."""
    inset = filters.depth(eye)
    tone = blur(tone, FINEST * inset.max())
    return float(np.median(tone[inset > IRIS * inset.max()])), float(np.percentile(tone[eye], 97))


def _pale(tone: Grid, eye: Mask, pen: float) -> Eye:
    """Bare between its pupil and its lids."""
    (iris, lids), inset = _levels(tone, eye), filters.depth(eye)
    size, middle = float(inset.max()), inset > IRIS * inset.max()
    tone = blur(tone, FINEST * size)
    ridges = tone - blur(tone, size / 4)
    inked = eye & (tone + SHARPENING * ridges > iris + LINE * (lids - iris)) & (ridges > 0)
    slit = ridges + MIDDLE / 2 * inset / size
    inked |= middle & (slit > np.percentile(slit[middle], 100 - PUPIL))
    inked = filters.dilate(filters.opening(inked, filters.disc(pen / 2)), filters.disc(pen))
    return Eye(inked, (inset > size / 4) & ~inked & (tone < max(iris + 0.05, SHADED)))


def _dark(tone: Grid, eye: Mask, pen: float) -> Eye:
    """A solid oval with a glint."""
    inset = filters.depth(eye)
    size = float(inset.max())
    dark = filters.closing(blur(tone, FINEST * size), filters.disc(size / 2))  # without its glint
    dark = dark + MIDDLE * ramp(inset / size, 0, 0.8)
    points = np.argwhere(eye & (dark >= np.percentile(dark[eye], 100 - DARK_EYE)))[:, ::-1]
    middle, spread = points.mean(axis=0), np.cov(points.T, bias=True) + np.eye(2)
    steps = np.moveaxis(np.indices(eye.shape)[::-1], 0, 2) - middle
    inked = (steps @ np.linalg.inv(spread) * steps).sum(axis=2) < 4  # a disc's radius is 2 deviations
    place = steps @ (1, 1j) / size
    lightness = blur(tone, size / 3) - blur(tone, size / 10) - 0.4 * np.abs(place - GLINT_USUALLY)
    glint = place.flat[np.where(filters.depth(inked) > GLINT * size + pen, lightness, -np.inf).argmax()]
    bare = inked & (np.abs(place - glint) < GLINT)
    if np.median(tone[~inked]) > DARK_COAT:
        bare |= ~inked & (filters.depth(~inked) < RIM * pen) & (place.imag > -GLINT)
    return Eye(inked & ~bare, bare)

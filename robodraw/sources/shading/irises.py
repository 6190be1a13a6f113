"""Irises, as true discs cut off by the lids. Lengths are in an iris's radii unless they say otherwise.

Traced from the tones, a pale iris falls apart and a dark one runs into its socket, and the gaze is lost.
"""

import cv2
import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.sources.shading.animal_eyes import Eye, animal_eyes
from robodraw.sources.shading.eyelids import Iris, lid_lines, lids_around
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, Places, as_points, blur, rescaled
from robodraw.sources.shading.sitters import Parts, faces_in, is_furred
from robodraw.vision import filters

RADII = 0.034, 0.039, 0.044, 0.05  # in face widths; a child's are the largest
LEAST_RADIUS = 3  # pen widths
LEAST_CONTRAST = 0.12  # of a pair with the whites beside them; a closed eye or a dark lens has less
# How likely the model finds an iris. Only between these does contrast decide, since an iris beside shadowed
# whites has no more of it than closed lashes have.
SHUT, OPEN = 0.3, 0.5
BOTH_SIDES = 0.8  # the weight of the side with less; the corner of an eye has contrast on one side only
EYE_WIDTH, MARGIN = 0.2, 0.1  # in face widths: from corner to corner, and what is looked at around its map
GRAIN = 1 / 300  # face widths of blur, which take out a photograph's grain
GAZE = 0.055, 0.04  # face widths that an iris usually strays from the middle of its eye, and of its own map
PALE = 0.55  # the tone below which an iris is drawn open, with a rim and a pupil
LEAST_SHOWN = 0.4  # of its disc; less is a squint, or the corner of an eye
PUPIL, GLINT = 0.45, 0.2
GLINT_USUALLY = -0.3 - 0.3j  # where the photograph has none


def irises(tone: Grid, parts: Parts, zoom: int) -> tuple[Eye, list[Points]]:
    """Of all the sitters, on a grid that is `zoom` times as fine as `tone`; and their lids, in its cells."""
    fine, pen = filters.scaled(tone, zoom), zoom * PEN
    found, lines = Eye(*np.zeros((2, *fine.shape), bool)), []
    blobs = filters.Blobs.of(filters.resize(parts.eyes, fine.shape) > 0.5)
    seen = filters.resize(parts.irises, fine.shape)
    for face in faces_in(parts.face):
        width = face.width * len(fine) / len(parts.face)
        if RADII[-1] * width < LEAST_RADIUS * pen:
            continue
        sizes, reach = blobs.count(filters.resize(face.mask, fine.shape)), round(MARGIN * width)
        labels = [label for label in np.argsort(-sizes[1:])[:2] + 1 if sizes[label]]
        windows = [
            np.s_[max(top - reach, 0) : top + down + reach, max(left - reach, 0) : left + across + reach]
            for left, top, across, down in blobs.boxes[labels].tolist()
        ]
        eyes = [
            (fine[near], blobs.labels[near] == label) for near, label in zip(windows, labels, strict=True)
        ]
        if is_furred(face, parts):
            for near, eye in zip(windows, animal_eyes(eyes, pen), strict=True):
                found.inked[near] |= eye.inked
                found.bare[near] |= eye.bare
        elif len(eyes) == 2:  # in profile, an iris is no disc
            middles = blobs.centres[labels] @ (1, 1j)
            way = np.exp(1j * np.angle((middles[1] - middles[0]) ** 2) / 2)
            pair = _pair(eyes, [seen[near] for near in windows], width, pen)
            pale = sum(iris.dark - PALE for iris in pair if iris) < 0
            for near, middle, iris in zip(windows, middles, pair, strict=True):
                if iris is None:
                    continue
                corner, view = complex(near[1].start, near[0].start), blur(fine[near], GRAIN * width)
                lids = lids_around(iris, view, middle - corner, way * EYE_WIDTH * width)
                eye = _drawn(iris, view, lids.inside(view.shape), pale, pen)
                found.inked[near] |= eye.inked
                found.bare[near] |= eye.bare
                in_cells = rescaled([as_points(arc + corner) for arc in lids], fine, tone)
                lines += lid_lines(in_cells, tone, iris.radius / zoom)
    return found, lines


def _pair(eyes: list[tuple[Grid, Mask]], seen: list[Grid], width: float, pen: float) -> list[Iris | None]:
    """The irises of one face, which are of one size. `seen` is the map of each."""
    radii, fits = [share * width for share in RADII], []
    likelihood = float(np.mean([likely.max() for likely in seen]))
    if likelihood < SHUT:
        return [None, None]
    sure = likelihood > OPEN
    for (tone, eye), likely in zip(eyes, seen, strict=True):
        middle = np.argwhere(likely > 0.7 * likely.max() if sure else eye).mean(axis=0)
        astray = np.hypot(*(np.indices(tone.shape).T - middle).T) / (GAZE[sure] * width)
        # A larger disc gains contrast from the whole socket, and so is held to more.
        each = np.array([_fit(tone, radius) * (radii[0] / radius) ** 0.5 for radius in radii])
        fits.append(each * np.exp(-(astray**2) / 2))
    size = int(np.argmax(sum(each.max(axis=(1, 2)) for each in fits)))
    if not sure and np.mean([each[size].max() for each in fits]) < LEAST_CONTRAST:
        return [None, None]
    return [
        _iris(tone, each[size], radii[size], pen, sure) for (tone, _), each in zip(eyes, fits, strict=True)
    ]


def _iris(tone: Grid, fits: Grid, radius: float, pen: float, sure: bool) -> Iris | None:
    row, column = map(int, np.unravel_index(fits.argmax(), fits.shape))
    if not 2 * radius < column < tone.shape[1] - 2 * radius:
        return None
    place = _places(tone, complex(column, row), radius)
    reach, level = np.abs(place), np.abs(place.imag) < 0.4
    dark = float(np.median(tone[level & (reach > PUPIL) & (reach < 0.9)]))
    beside = level & (reach > 1) & (reach < 1.7)
    white = float(np.mean([np.percentile(tone[beside & (way * place.real > 0)], 20) for way in (-1, 1)]))
    shown = filters.opening((reach < 1) & (tone > (dark + white) / 2), filters.disc(pen))
    if not sure and (fits.max() < LEAST_CONTRAST / 2 or shown.sum() < LEAST_SHOWN * (reach < 1).sum()):
        return None
    return Iris(complex(column, row), radius, dark, white)


def _drawn(iris: Iris, tone: Grid, opening: Mask, pale: bool, pen: float) -> Eye:
    place, radius = _places(tone, iris.middle, iris.radius), iris.radius
    reach = np.abs(place)
    shown = (reach < 1) & filters.dilate(opening, filters.disc(pen))
    bare = (filters.depth(shown) > pen) & (reach > PUPIL) & (place.imag > -0.1) & pale
    lightness = -blur(tone, GLINT * radius / 2) - 0.3 * np.abs(place - GLINT_USUALLY)
    room = (filters.depth(shown & ~bare) > pen + GLINT * radius / 2) & (reach < 0.7)
    if room.any():
        glint = place.flat[np.where(room, lightness, -np.inf).argmax()]
        bare |= np.abs(place - glint) < max(GLINT, 0.7 * pen / radius)
    return Eye(shown & ~bare, bare | opening & ~shown)


def _places(grid: Grid, middle: complex, radius: float) -> Places:
    y, x = np.indices(grid.shape)
    return np.asarray((x + 1j * y - middle) / radius)


def _fit(tone: Grid, radius: float) -> Grid:
    """How much darker a disc's rim is than what lies just outside it. Its top, under the lid, is left out."""
    steps = np.arange(-round(1.5 * radius), round(1.5 * radius) + 1) / radius
    place = steps + 1j * steps[:, None]
    reach = np.abs(place)
    sides = (place.imag > -0.25 * reach) & (place.imag < 0.7 * reach)
    inside = sides * (reach > 0.6) * (reach < 1) + 0.3 * (reach < PUPIL)
    outside = sides * (reach > 1) * (reach < 1.4)
    halves = ((inside * half, outside * half) for half in (place.real <= 0, place.real >= 0))
    fits = [cv2.filter2D(tone, -1, dark / dark.sum() - light / light.sum()) for dark, light in halves]
    return np.asarray(BOTH_SIDES * np.min(fits, axis=0) + (1 - BOTH_SIDES) * np.max(fits, axis=0), np.float32)

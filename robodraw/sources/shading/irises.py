"""Irises, as true discs cut off by the lids. Lengths are in an iris's radii unless they say otherwise.

Traced from the tones, a pale iris falls apart and a dark one runs into its socket, and the gaze is lost.
"""

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.sources.shading.animal_eyes import Eye, animal_eyes
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, faces_in, is_furred
from robodraw.vision import filters

RADII = 0.034, 0.039, 0.044, 0.05  # in face widths; a child's are the largest
LEAST_RADIUS = 3  # pen widths
LEAST_CONTRAST = 0.12  # with the white beside it; a closed eye or a dark lens has less
BOTH_SIDES = 0.8  # the weight of the side with less; the corner of an eye has contrast on one side only
GAZE = 1.1  # how far an iris usually strays from the middle of its eye
PALE = 0.7  # the tone below which an iris is drawn open, with a rim and a pupil
LEAST_SHOWN = 0.5  # of its disc; less is a squint, or the corner of an eye
PUPIL, GLINT = 0.45, 0.2
GLINT_USUALLY = -0.3 - 0.3j  # where the photograph has none


def irises(tone: Grid, parts: Parts, pen: float) -> Eye:
    """Of all the sitters. `parts` may be coarser than `tone`."""
    found = Eye(*np.zeros((2, *tone.shape), bool))
    zoom = len(tone) / len(parts.eyes)
    blobs = filters.Blobs.of(filters.resize(parts.eyes, tone.shape) > 0.5)
    for face in faces_in(parts.face):
        radii = [share * zoom * face.width for share in RADII]
        if radii[-1] < LEAST_RADIUS * pen:
            continue
        sizes, reach = blobs.count(filters.resize(face.mask, tone.shape)), round(2 * radii[-1])
        labels = [label for label in np.argsort(-sizes[1:])[:2] + 1 if sizes[label]]
        windows = [
            np.s_[max(top - reach, 0) : top + down + reach, max(left - reach, 0) : left + across + reach]
            for left, top, across, down in blobs.boxes[labels].tolist()
        ]
        eyes = [
            (tone[near], blobs.labels[near] == label) for near, label in zip(windows, labels, strict=True)
        ]
        drawn = (
            animal_eyes(eyes, pen) if is_furred(face, parts) else [_iris(*eye, radii, pen) for eye in eyes]
        )
        for near, eye in zip(windows, drawn, strict=True):
            if eye:
                found.inked[near] |= eye.inked
                found.bare[near] |= eye.bare
    return found


def _iris(tone: Grid, eye: Mask, radii: list[float], pen: float) -> Eye | None:
    y, x = np.indices(tone.shape)
    astray = np.hypot(*(np.indices(tone.shape).T - np.argwhere(eye).mean(axis=0)).T) / (GAZE * radii[-1])
    # A larger disc gains contrast from the whole socket, and so is held to more.
    fits = np.array([_fit(tone, radius) * (radii[0] / radius) ** 0.5 for radius in radii])
    fits *= np.exp(-(astray**2) / 2)
    size, row, column = map(int, np.unravel_index(fits.argmax(), fits.shape))
    if fits.max() < LEAST_CONTRAST or not 2 * radii[size] < column < tone.shape[1] - 2 * radii[size]:
        return None
    radius = radii[size]
    place = ((x - column) + 1j * (y - row)) / radius
    reach, level = np.abs(place), np.abs(place.imag) < 0.4
    dark = float(np.median(tone[level & (reach > PUPIL) & (reach < 0.9)]))
    beside = level & (reach > 1) & (reach < 1.7)
    white = float(np.mean([np.percentile(tone[beside & (way * place.real > 0)], 20) for way in (-1, 1)]))
    shown = filters.opening((reach < 1) & (tone > (dark + white) / 2), filters.disc(pen))
    if shown.sum() < LEAST_SHOWN * (reach < 1).sum():
        return None
    hull = cv2.convexHull(np.argwhere(shown)[:, ::-1].astype(np.int32))
    shown = cv2.fillConvexPoly(np.zeros(tone.shape, np.uint8), hull, (1,)).astype(bool)
    inner = filters.depth(shown) > pen
    bare = inner & (reach > PUPIL) & (place.imag > -0.1) & (dark < PALE)
    lightness = -blur(tone, GLINT * radius / 2) - 0.3 * np.abs(place - GLINT_USUALLY)
    room = (filters.depth(shown & ~bare) > pen + GLINT * radius / 2) & (reach < 0.7)
    if room.any():
        glint = place.flat[np.where(room, lightness, -np.inf).argmax()]
        bare |= np.abs(place - glint) < max(GLINT, 0.7 * pen / radius)
    bare |= (reach > 1) & (reach < 1.6) & level & (tone < white + 0.55 * (dark - white))
    return Eye(shown & ~bare, bare)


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

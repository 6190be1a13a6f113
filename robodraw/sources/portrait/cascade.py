"""Faces without the model: scikit-image's cascade finds those that look at the camera, and the places of
their parts are taken to be the usual ones. Lengths are in sides of the cascade's square, from its middle.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import as_points, at, blur
from robodraw.sources.shading.irises import OPEN, SHUT
from robodraw.sources.shading.sitters import Parts, ramp
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 360  # px at which faces are looked for
SMALLEST = 24  # px, the cascade's own size
# A scan's tilt in degrees, -1 if it is mirrored, its smallest face in px, and how many finds must overlap.
SCANS = [(0, 1, SMALLEST, 4), (20, 1, 48, 4), (-20, 1, 48, 4), *((tilt, -1, 48, 2) for tilt in (0, 10, -10))]
VIEWS, SURE = 6, 9  # a face gets the vote of every view, or this many over all the scans that found it
BORDER = 16  # px added around the picture, for a face at its edge
DOUBTFUL = 0.8  # less than makes a sitter; it only adds outlines, which harm nothing
MAYBE_OPEN = (SHUT + OPEN) / 2  # for an iris, which leaves it to its contrast
# Ovals, as x, y, half the width and half the height.
FACE = [(0, 0.02, 0.42, 0.56)]
EYES = [(side * 0.19, -0.11, 0.105, 0.06) for side in (-1, 1)]
MOUTH = [(0, 0.28, 0.2, 0.1)]
FEATURES = [*((side * 0.19, -0.15, 0.16, 0.12) for side in (-1, 1)), (0, 0.12, 0.14, 0.08), *MOUTH]
HEAD = [(0, -0.12, 0.68, 0.85)]
TRUNK = [(0, 2.6, 1.5, 2.05)]
NECK = [(0, 0.5, 0.55, 0.6)]
MIDDLE = [(0, 0.02, 0.34, 0.42)]  # of the face, which is never hair
BRIDGE = -0.08j  # of the nose
DARK_SPOT = 0.1  # of the tones, against what is around it: about as an eye is
# Places that are dark in any face, and with a negative weight the light ones: eyes, mouth, cheeks, nose.
LANDMARKS = [
    (-0.19 - 0.11j, 1),
    (0.19 - 0.11j, 1),
    (0.28j, 0.7),
    (-0.2 + 0.04j, -0.5),
    (0.2 + 0.04j, -0.5),
    (BRIDGE, -0.7),
]
RELUCTANCE = 0.1  # to move the cascade's square, against the usual strength of a dark spot
UNLIKE_SKIN = 14, 26  # distances in CIELAB between which a colour around the face comes to be hair


class Square(NamedTuple):
    middle: complex
    side: complex  # as a vector along the eyes


def guess_parts(pixels: Pixels) -> Parts:
    """`body` is only where a head and a trunk would be. A doubtful face gets nothing but a weak `face`."""
    grey = filters.thumbnail(filters.grey(pixels), SIDE)
    sure, doubtful = _faces(grey)
    y, x = np.indices(grey.shape)

    def ovals(shapes: Sequence[tuple[float, ...]], softness: float, faces: list[Square] = sure) -> Grid:
        plane = np.zeros(grey.shape, np.float32)
        for face in faces:
            place = (x + 1j * y - face.middle) / face.side
            for left, top, across, down in shapes:
                reach = np.hypot((place.real - left) / across, (place.imag - top) / down).astype(np.float32)
                plane = np.maximum(plane, ramp(reach, 1 + softness, 1 - softness))
        return plane

    face = np.maximum(ovals(FACE, 0.15), DOUBTFUL * ovals(FACE, 0.15, doubtful))
    middle, hair = ovals(MIDDLE, 0.2), np.zeros_like(face)
    if sure:
        colours = filters.resize(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3), grey.shape)
        lab = cv2.cvtColor(colours / np.float32(255), cv2.COLOR_RGB2LAB) * np.array([0.6, 1, 1], np.float32)
        gap = np.linalg.norm(lab - np.median(lab[middle > 0.5], axis=0), axis=2)
        gap += UNLIKE_SKIN[0] * (1 - ovals(FACE, 0.15)) * (1 - ovals(NECK, 0.2))  # fair hair is like skin
        hair = ramp(blur(gap, 1.5), *UNLIKE_SKIN) * (1 - middle) * (1 - ovals(TRUNK, 0.05))
    features = ovals(EYES, 0.4), ovals(FEATURES, 0.3), ovals(MOUTH, 0.3)
    return Parts(
        ovals(HEAD + TRUNK, 0.25), face, hair, *features, 0 * face, 0 * face, MAYBE_OPEN * features[0]
    ).resized(pixels.shape)


def _faces(grey: Pixels) -> tuple[list[Square], list[Square]]:
    """Those that stand a second look, and those that do not: the cascade sees faces in fruit and spokes."""
    cascade = Cascade(lbp_frontal_face_cascade_filename())
    clusters: list[list[Square]] = []
    for square in sorted(_scanned(cascade, grey), key=lambda square: -abs(square.side)):
        same = (each for each in clusters if abs(square.middle - each[0].middle) < 0.4 * abs(each[0].side))
        if cluster := next(same, None):
            cluster.append(square)
        else:
            clusters.append([square])
    sure: list[Square] = []
    doubtful = []
    for cluster in clusters:
        looks = []
        for square in cluster:
            settled, lit_nose = _on_features(grey, *square)
            looks.append((lit_nose * max(_votes(cascade, grey, each) for each in (square, settled)), settled))
            if looks[-1][0] == VIEWS:
                break
        if looks[-1][0] < VIEWS and sum(votes for votes, _ in looks) < SURE:
            doubtful += [square for square in cluster if square.side.imag == 0][:1]
        elif all(abs(cluster[0].middle - other.middle) > 0.6 * abs(other.side) for other in sure):
            most = max(votes for votes, _ in looks)  # a smaller square may be only a nose and a mouth
            sure.append(next(square for votes, square in looks if votes >= most - 1))
    return sure, doubtful


def _scanned(cascade: Cascade, grey: Pixels) -> Iterator[Square]:
    height, width = grey.shape
    for tilt, way, smallest, finds in SCANS if min(grey.shape) > SMALLEST else ():
        view = Square(complex(width, height) / 2, cmath.rect(1, math.radians(tilt)))
        turned = _seen(grey, view, (width + 2 * BORDER, height + 2 * BORDER))[:, ::way].copy()
        for box in cascade.detect_multi_scale(turned, 1.15, 1, (smallest, smallest), turned.shape, finds):
            middle = complex(box["c"] - BORDER, box["r"] - BORDER) + box["width"] * (0.5 + 0.5j) - view.middle
            yield Square(
                view.middle + complex(way * middle.real, middle.imag) * view.side, box["width"] * view.side
            )


def _votes(cascade: Cascade, grey: Pixels, square: Square) -> int:
    """In how many VIEWS it is found again at twice the cascade's size, mirrored or slightly turned."""
    step = square.side / (2 * SMALLEST)
    soft = filters.blur(grey, max(abs(step) / 2.5, 0.3))
    views = (
        _seen(soft, Square(square.middle, step * cmath.rect(1, turn)), (80, 80)) for turn in (0, -0.12, 0.12)
    )
    return sum(
        bool(cascade.detect_multi_scale(view[:, ::way].copy(), 1.1, 1, (36, 36), (66, 66)))
        for view in views
        for way in (1, -1)
    )


def _seen(grey: Pixels, view: Square, size: tuple[int, int]) -> Pixels:
    """A picture of `size` around the view's middle, each of whose pixels is one `side` of the view."""
    corner, across = view.middle - view.side * complex(*size) / 2, view.side
    matrix = np.array([[across.real, -across.imag, corner.real], [across.imag, across.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(grey, matrix, size, None, flags, cv2.BORDER_REPLICATE), np.uint8)


def _on_features(grey: Pixels, middle: complex, side: complex) -> tuple[Square, bool]:
    """The square, moved, scaled and turned a little so that its eyes and mouth lie on what is dark; and
    whether there is light between those eyes.
    """
    tone = filters.tone(grey)
    spots = blur(tone, abs(side) / 35) - blur(tone, abs(side) / 9)
    steps = np.linspace(-1, 1, 7)
    across, down, scale, turn = np.array(np.meshgrid(steps, steps, steps, steps)).reshape(4, -1)
    middles = middle + side * 0.08 * (across + 1j * down)
    sides = side * np.exp(0.18 * scale + 0.15j * turn)
    fit = -RELUCTANCE * float(spots.std()) * (across**2 + down**2 + scale**2 + turn**2)
    for place, weight in LANDMARKS:
        points = middles + sides * place
        fit += weight * at(spots, as_points(points))
    best = Square(complex(middles[fit.argmax()]), complex(sides[fit.argmax()]))
    nose = best.middle + best.side * BRIDGE
    return best, bool(at(spots, np.array([[nose.real, nose.imag]]))[0] < DARK_SPOT)

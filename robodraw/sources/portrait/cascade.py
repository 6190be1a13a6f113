"""Faces without the model: scikit-image's cascade finds those that look at the camera, and the places of
their parts are taken to be the usual ones. Lengths are in sides of the cascade's square, from its middle.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import at, blur
from robodraw.sources.shading.sitters import Parts, ramp
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 360  # px at which faces are looked for
SMALLEST = 24  # px, the cascade's own size
TILTS = 0, 20, -20  # degrees
VOTES = 5  # overlapping finds that make a face; foliage and fabric get fewer
# Ovals, as x, y, half the width and half the height.
FACE = [(0, 0.02, 0.42, 0.56)]
EYES = [(side * 0.19, -0.11, 0.105, 0.06) for side in (-1, 1)]
FEATURES = [
    *((side * 0.19, -0.15, 0.16, 0.12) for side in (-1, 1)),
    (0, 0.12, 0.14, 0.08),
    (0, 0.28, 0.2, 0.1),
]
HEAD = [(0, -0.12, 0.68, 0.85)]
TRUNK = [(0, 2.6, 1.5, 2.05)]
MIDDLE = [(0, 0.02, 0.34, 0.42)]  # of the face, which is never hair
# Places that are dark in any face, and with a negative weight the light ones: eyes, mouth, cheeks, nose.
LANDMARKS = [
    (-0.19 - 0.11j, 1),
    (0.19 - 0.11j, 1),
    (0.28j, 0.7),
    (-0.2 + 0.04j, -0.5),
    (0.2 + 0.04j, -0.5),
    (-0.08j, -0.7),
]
RELUCTANCE = 0.1  # to move the cascade's square, against the usual strength of a dark spot
UNLIKE_SKIN = 14, 26  # distances in CIELAB between which a colour around the face comes to be hair


def guess_parts(pixels: Pixels) -> Parts:
    """`body` is only where a head and a trunk would be."""
    places = _places(filters.thumbnail(filters.grey(pixels), SIDE), pixels.shape)

    def ovals(shapes: Sequence[tuple[float, ...]], softness: float) -> Grid:
        plane = np.zeros(pixels.shape[:2], np.float32)
        for place in places:
            for x, y, across, down in shapes:
                reach = np.hypot((place.real - x) / across, (place.imag - y) / down)
                plane = np.maximum(plane, ramp(reach, 1 + softness, 1 - softness))
        return plane

    face, middle = ovals(FACE, 0.15), ovals(MIDDLE, 0.2)
    hair = np.zeros_like(face)
    if places:
        colours = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        lab = cv2.cvtColor(colours / np.float32(255), cv2.COLOR_RGB2LAB) * np.array([0.6, 1, 1], np.float32)
        gap = np.linalg.norm(lab - np.median(lab[middle > 0.5], axis=0), axis=2)
        hair = ramp(blur(gap, max(face.shape) / 200), *UNLIKE_SKIN) * (1 - middle) * (1 - ovals(TRUNK, 0.05))
    return Parts(ovals(HEAD + TRUNK, 0.25), face, hair, ovals(EYES, 0.4), ovals(FEATURES, 0.3))


def _places(grey: Pixels, shape: tuple[int, ...]) -> list[np.typing.NDArray[np.complex64]]:
    """For each face, where every pixel of a picture of `shape` lies in the face's own upright frame."""
    cascade, zoom = Cascade(lbp_frontal_face_cascade_filename()), len(grey) / shape[0]
    pivot = complex(grey.shape[1], grey.shape[0]) / 2
    faces: list[tuple[complex, complex]] = []  # the middle, and the side as a vector along the eyes
    for tilt in TILTS if min(grey.shape) > SMALLEST else ():
        turn = complex(math.cos(math.radians(tilt)), math.sin(math.radians(tilt)))
        matrix = cv2.getRotationMatrix2D((pivot.real, pivot.imag), tilt, 1)
        turned = cv2.warpAffine(grey, matrix, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        smallest = (SMALLEST * (2 if tilt else 1),) * 2
        boxes = cascade.detect_multi_scale(turned, 1.15, 1, smallest, grey.shape, VOTES)
        for box in sorted(boxes, key=lambda box: -box["width"]):
            middle = (complex(box["c"], box["r"]) + box["width"] * (0.5 + 0.5j) - pivot) * turn + pivot
            if all(abs(middle - other) > 0.6 * abs(side) for other, side in faces):
                faces.append((middle, box["width"] * turn))
    faces = [_on_features(grey, *face) for face in faces]
    y, x = np.indices(shape[:2], np.float32) * np.float32(zoom)
    return [np.asarray((x + 1j * y - middle) / side, np.complex64) for middle, side in faces]


def _on_features(grey: Pixels, middle: complex, side: complex) -> tuple[complex, complex]:
    """The square, moved, scaled and turned a little so that its eyes and mouth lie on what is dark."""
    tone = filters.tone(grey)
    spots = blur(tone, abs(side) / 35) - blur(tone, abs(side) / 9)
    steps = np.linspace(-1, 1, 7)
    across, down, scale, turn = np.array(np.meshgrid(steps, steps, steps, steps)).reshape(4, -1)
    middles = middle + side * 0.08 * (across + 1j * down)
    sides = side * np.exp(0.18 * scale + 0.15j * turn)
    fit = -RELUCTANCE * float(spots.std()) * (across**2 + down**2 + scale**2 + turn**2)
    for place, weight in LANDMARKS:
        points = middles + sides * place
        fit += weight * at(spots, np.column_stack([points.real, points.imag]))
    return complex(middles[fit.argmax()]), complex(sides[fit.argmax()])

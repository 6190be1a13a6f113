"""The people and animals in a photograph, as maps of their parts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid
from robodraw.vision import filters

SURE_FACE = 0.85  # how likely the middle of a face is; a hand or a knee gets less
SITTER_FACE = 0.06  # of the picture's longer side; a smaller face is a figure in a scene
WAIST = 0.87  # of the smaller one's breadth, below which a shape is two faces
PARTING_SIDE = 240  # px at which that is judged
FRAMING = 0.75, 0.57  # face widths from a face's middle, between which things come to count as part of it
BYSTANDER = 0.3  # of the largest face's width; a smaller face is not a sitter's


class Parts(NamedTuple):
    """How likely each pixel is to belong to each."""

    body: Grid  # all of the sitters, with hair and clothes
    face: Grid
    hair: Grid  # or fur
    eyes: Grid
    features: Grid  # around the eyes and brows, the nostrils and the lips
    lips: Grid  # once they are placed exactly, this is -1 on the teeth between them
    coat: Grid  # of an animal
    ears: Grid  # of a person
    irises: Grid  # of a person whose eyes are open

    def mapped(self, change: Callable[[Grid], Grid]) -> "Parts":
        return Parts(*map(change, self))

    def resized(self, shape: tuple[int, ...]) -> "Parts":
        return self.mapped(lambda part: filters.resize(part, shape))


class Sitters(NamedTuple):
    parts: Parts
    shown: Grid  # how far each pixel is drawn as in a portrait
    subject: Grid  # 0 for the background

    def mapped(self, change: Callable[[Grid], Grid]) -> "Sitters":
        return Sitters(self.parts.mapped(change), change(self.shown), change(self.subject))

    def resized(self, shape: tuple[int, ...]) -> "Sitters":
        return self.mapped(lambda plane: filters.resize(plane, shape))


class Face(NamedTuple):
    mask: Mask
    x: float
    y: float
    width: float  # as of a human face of its area
    top: int
    bottom: int


def faces_in(likelihood: Grid) -> list[Face]:
    """The sitters' faces, largest first."""
    blobs = filters.Blobs.of((likelihood > 0.5) & ~_between_cheeks(likelihood))
    sure = blobs.count(likelihood > SURE_FACE) > 0.1 * blobs.areas
    widths = np.sqrt(blobs.areas) * sure
    faces = []
    for label in np.argsort(-widths)[: np.count_nonzero(widths > BYSTANDER * widths.max())].tolist():
        _, top, _, height = blobs.boxes[label].tolist()
        x, y = blobs.centres[label].tolist()
        faces.append(Face(blobs.labels == label, x, y, float(widths[label]), top, top + height))
    return faces


def _between_cheeks(likelihood: Grid) -> Mask:
    """Lines that part faces which touch: their middles lie deep in the map, with a waist between."""
    small = filters.blur(filters.thumbnail(likelihood, PARTING_SIDE), 1.5)
    depth = filters.blur(filters.depth(np.pad(small > 0.7, 1))[1:-1, 1:-1], 1)
    peaks = np.argwhere(
        (depth >= filters.dilate(depth, filters.square(5))) & (depth > BYSTANDER * depth.max())
    )
    middles: list[Indices] = []
    for peak in peaks[np.argsort(-depth[tuple(peaks.T)], kind="stable")]:
        paths = (np.rint(np.linspace(peak, other, 20)).astype(int) for other in middles)
        if all(depth[tuple(path.T)].min() < WAIST * depth[tuple(peak)] for path in paths):
            middles.append(peak)
    if len(middles) < 2:
        return np.zeros(likelihood.shape, bool)
    y, x = np.indices(small.shape)
    owner = np.argmin([np.hypot(y - row, x - column) - depth[row, column] for row, column in middles], axis=0)
    borders: Mask = filters.spread(owner.astype(np.uint8), filters.square(3)) > 0
    return filters.resize(borders, likelihood.shape)


def is_furred(face: Face, parts: Parts) -> bool:
    return bool(parts.coat[face.mask].mean() > 0.5)


def surroundings(faces: list[Face], shape: tuple[int, ...]) -> Grid:
    """1 on the faces and on what frames them, which one sees as part of a face."""
    y, x = np.indices(shape, np.float32)
    near = np.zeros(shape, np.float32)
    for face in faces:
        near = np.maximum(
            near, ramp(np.hypot((x - face.x) ** 2, (y - face.y) ** 2) ** 0.5 / face.width, *FRAMING)
        )
    return near


def ramp(values: Grid, zero: float, one: float) -> Grid:
    """A smooth step, from 0 at `zero` to 1 at `one`."""
    share = ((values - zero) / (one - zero)).clip(0, 1)
    return np.asarray(share * share * (3 - 2 * share), np.float32)

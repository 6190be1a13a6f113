"""Ears, whose edges are skin on skin. Without lines of their own they are only lumps in the outline."""

import cv2
import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import STEP
from robodraw.sources.shading.grid import PEN, as_points
from robodraw.sources.shading.sitters import Face, Parts
from robodraw.sources.shading.strokes import clipped, smoothed
from robodraw.vision import filters

LIKELY_EAR = 0.35  # at an ear's edge: the map is coarse, and an ear is narrow
SHORTEST = 0.16  # face widths; less is an earring, or a lobe that shows under the hair
SIDE_ON = 0.5  # of its height: a broader ear is seen from the side, where the cheek runs into it
FOLD = 0.15, 0.75, 0.62  # how far down the front and the back it follows the rim, and its size beside that
STRAIGHTENED = 0.6  # of the way to a straight line: a cheek hides the ear, and does not curve around it
NARROWEST_FOLDED = 6  # pen widths; in a narrower ear the fold would touch the rim
SMOOTHINGS = 30


def ear_lines(parts: Parts, faces: list[Face], free: Mask) -> list[Points]:
    """The rim of each, the fold inside it, and the edge of the cheek before it, where they are `free`."""
    blobs = filters.Blobs.of((parts.ears > LIKELY_EAR) & (parts.body > 0.5))
    lines = []
    for label in range(1, len(blobs.areas) if faces else 0):
        middle = complex(*blobs.centres[label])
        face = min(faces, key=lambda face: abs(middle - complex(face.x, face.y)) / face.width)
        if blobs.extents[label] > SHORTEST * face.width:
            lines += _ear(blobs.labels == label, middle - complex(face.x, face.y))
    return clipped(lines, free, NARROWEST_FOLDED * PEN)


def _ear(area: Mask, outwards: complex) -> list[Points]:
    cells = np.argwhere(area)[:, ::-1]
    hull = cv2.convexHull(cells.astype(np.int32))[:, 0].astype(float)
    edge = resample(np.vstack([hull, hull[:1]]), STEP) @ (1, 1j)
    down = np.exp(0.5j * np.angle(-np.sum(((cells - cells.mean(axis=0)) @ (1, 1j)) ** 2))) * 1j
    edge = np.roll(edge, -(edge / down).real.argmin())
    lobe = int((edge / down).real.argmax())
    sides = edge[: lobe + 1], np.append(edge[lobe:], edge[0])[::-1]  # both from the top
    cheek, rim = sorted(sides, key=lambda side: (side.mean() / outwards).real)
    height, width = np.ptp((edge / down).real), np.ptp((edge / down).imag)
    lines = [rim]
    if width < SIDE_ON * height:
        middle = cheek[len(cheek) // 2]
        lines.append(cheek + STRAIGHTENED * down * 1j * ((middle - cheek) / down).imag)
    if width > NARROWEST_FOLDED * PEN:
        before, behind, size = FOLD
        hook = np.append(cheek[round(before * len(cheek)) : 0 : -1], rim[: round(behind * len(rim))])
        root = (cheek.mean() + edge.mean()) / 2
        lines.append(root + size * (hook - root))
    return smoothed([resample(as_points(line), STEP) for line in lines if len(line) > 1], SMOOTHINGS)

"""Small typed wrappers of the OpenCV filters that picture clean-up is made of."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.ink import Darkness, Mask

Plane = TypeVar("Plane", bound=NDArray[Any])
Kernel = NDArray[np.uint8]

MID_GREY = 128  # the first level that is nearer to white than to black
ROUND = 0.3  # the least area of a round blob, over its squared diagonal; a disc has 0.39
DIAGONAL_STEP = 0.4  # px by which a diagonal neighbour is further than a straight one


def square(side: float) -> Kernel:
    """Of odd side, so that it has a centre."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


TOUCHING = square(3)  # a pixel and its neighbours
NEARBY = square(5)  # and as far as the soft edge of a line reaches


def disc(diameter: float) -> Kernel:
    return cast(Kernel, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(diameter) | 1,) * 2))


def dilate(plane: Plane, kernel: Kernel) -> Plane:
    return _morph(plane, cv2.MORPH_DILATE, kernel)


def erode(plane: Plane, kernel: Kernel) -> Plane:
    return _morph(plane, cv2.MORPH_ERODE, kernel)


def opening(plane: Plane, kernel: Kernel) -> Plane:
    """Without the peaks and ridges that the kernel does not fit in."""
    return _morph(plane, cv2.MORPH_OPEN, kernel)


def closing(plane: Plane, kernel: Kernel) -> Plane:
    """Without the pits and valleys that the kernel does not fit in."""
    return _morph(plane, cv2.MORPH_CLOSE, kernel)


def spread(plane: Plane, kernel: Kernel) -> Plane:
    """The highest value under the kernel less the lowest."""
    return _morph(plane, cv2.MORPH_GRADIENT, kernel)


def _morph(plane: Plane, operation: int, kernel: Kernel) -> Plane:
    values = plane.view(np.uint8) if plane.dtype == bool else plane
    return cast(Plane, cv2.morphologyEx(values, operation, kernel).view(plane.dtype))


def blur(plane: Plane, sigma: float, reach: float | None = None) -> Plane:
    """`reach` is the kernel's, in sigmas."""
    side = 0 if reach is None else 2 * math.ceil(reach * sigma) + 1
    return cast(Plane, cv2.GaussianBlur(plane, (side, side), sigma))


def resize(plane: Plane, shape: tuple[int, ...]) -> Plane:
    """To the height and width that `shape` starts with."""
    if plane.dtype == bool:
        return cast(Plane, resize(plane * np.uint8(255), shape) >= MID_GREY)
    method = cv2.INTER_AREA if shape[0] < plane.shape[0] else cv2.INTER_LINEAR
    return cast(Plane, cv2.resize(plane, (shape[1], shape[0]), interpolation=method))


def thumbnail(plane: Plane, side: int) -> Plane:
    """No larger than `side` either way."""
    return scaled(plane, min(side / max(plane.shape[:2]), 1))


def scaled(plane: Plane, factor: float) -> Plane:
    if factor == 1:
        return plane
    return resize(plane, tuple(max(round(length * factor), 1) for length in plane.shape[:2]))


def scaling(shape: tuple[int, ...], onto: tuple[int, ...]) -> NDArray[np.float64]:
    """The 3 x 3 matrix from the pixels of one plane to those of a resized copy."""
    down, across = np.divide(onto[:2], shape[:2])
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def inverted(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Light for dark, keeping each hue."""
    if pixels.ndim == 2:
        return 255 - pixels
    shift = np.int16(255) - weakest(pixels) - strongest(pixels)
    return (pixels + shift[..., None]).astype(np.uint8)


def channels(plane: Plane) -> list[Plane]:
    return [plane] if plane.ndim == 2 else cast(list[Plane], list(cv2.split(plane)))


def strongest(plane: Plane) -> Plane:
    """The highest of each pixel's channels; far quicker than `max(axis=2)`."""
    return _fold(np.maximum, plane)


def weakest(plane: Plane) -> Plane:
    return _fold(np.minimum, plane)


def chroma(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """How far each pixel is from grey."""
    return strongest(pixels) - weakest(pixels)


def _fold(choose: Callable[[Any, Any], Any], plane: Plane) -> Plane:
    return reduce(choose, channels(plane))


def grey(plane: Plane) -> Plane:
    return plane if plane.ndim == 2 else cast(Plane, cv2.cvtColor(plane, cv2.COLOR_RGB2GRAY))


def rgb(plane: Plane) -> Plane:
    return plane if plane.ndim == 3 else cast(Plane, cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB))


def histogram(plane: NDArray[np.uint8], mask: Mask | None = None) -> NDArray[np.float64]:
    where = None if mask is None else mask.view(np.uint8)
    return cv2.calcHist([plane], [0], where, [256], [0, 256]).ravel().astype(float)


def tone(pixels: NDArray[np.uint8]) -> Darkness:
    """0 for white, 1 for black."""
    return np.asarray(1 - grey(pixels) / np.float32(255), np.float32)


def rim(plane: Plane) -> Plane:
    """The pixels along the frame."""
    return cast(Plane, np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]]))


def depth(mask: Mask) -> Darkness:
    """Each pixel's distance to the nearest one outside the mask."""
    return cast(Darkness, cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5))


def extend(plane: Plane, valid: Mask) -> Plane:
    """Every pixel outside `valid` takes the value of the nearest one inside."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~valid).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return cast(Plane, plane[valid][nearest.astype(np.intp) - 1])


def crests(plane: Darkness, among: Mask) -> tuple[Indices, Indices]:
    """The rows and columns of the pixels that are the highest across a line."""
    y, x = np.add(np.nonzero(among[1:-1, 1:-1]), 1)
    heights, ways = plane[y, x], ((0, 1), (1, 0), (1, 1), (1, -1))
    peaks = np.sum([(heights > plane[y + v, x + u]) & (heights >= plane[y - v, x - u]) for v, u in ways], 0)
    return y[peaks > 1], x[peaks > 1]  # a pixel on a line's flank may be the highest along it


def middles(depths: Darkness) -> Mask:
    """The pixels along the middle of the ink, from its `depth`."""
    return (depths > 0) & (depths >= dilate(depths, TOUCHING) - DIAGONAL_STEP)


def line_widths(depths: Darkness) -> Darkness:
    """The ink's width at each of its `middles`."""
    return cast(Darkness, 2 * depths[middles(depths)] - 0.5)


def line_width(mask: Mask) -> float:
    """The width of the typical line."""
    return float(np.median(line_widths(depth(np.pad(mask, 1))))) if mask.any() else 1.0


@dataclass(frozen=True)
class Regions:
    """Numbered parts of a picture. Arrays have a row a part, and row 0 is the background."""

    labels: NDArray[np.int32]
    areas: NDArray[np.integer]

    def count(self, mask: Mask) -> NDArray[np.intp]:
        """How many of each part's pixels are in `mask`."""
        return np.bincount(self.labels[mask], minlength=len(self.areas))

    def mostly(self, mask: Mask) -> Mask:
        """For each part, whether most of it lies in `mask`."""
        return self.count(mask) > self.areas / 2

    def means(self, plane: NDArray[Any]) -> NDArray[np.float64]:
        """Each part's mean, with a column a channel."""
        sums = [np.bincount(self.labels.ravel(), each.ravel(), len(self.areas)) for each in channels(plane)]
        return np.asarray(np.stack(sums, axis=1) / np.maximum(self.areas, 1)[:, None])

    def mask(self, chosen: Mask) -> Mask:
        return np.concatenate([[False], chosen[1:]]).take(self.labels)


@dataclass(frozen=True)
class Blobs(Regions):
    """The connected parts of a mask."""

    boxes: NDArray[np.int32]  # left, top, width, height
    centres: NDArray[np.float64]

    @classmethod
    def of(cls, mask: Mask, connectivity: int = 8) -> "Blobs":
        found: Any = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=connectivity)
        _, labels, stats, centres = found
        return cls(labels, stats[:, cv2.CC_STAT_AREA], stats[:, : cv2.CC_STAT_AREA], centres)

    @property
    def extents(self) -> NDArray[np.float64]:
        return cast(NDArray[np.float64], np.hypot(self.boxes[:, 2], self.boxes[:, 3], dtype=float))

    @property
    def round(self) -> Mask:
        return self.areas > ROUND * self.extents**2

    def keep(self, darkness: Darkness, chosen: Mask) -> Darkness:
        """The darkness of the chosen blobs, with their soft edges."""
        kept = self.mask(chosen)
        return np.asarray(darkness * (kept | dilate(kept, TOUCHING) & (self.labels == 0)))

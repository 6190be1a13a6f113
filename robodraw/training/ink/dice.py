"""Random numbers and random textures, in the shapes that scenes are made of."""

import functools
import math
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points

Plane = NDArray[np.float32]  # (SIDE, SIDE), or with three channels
Colour = NDArray[np.float32]  # (3,)
Item = TypeVar("Item")

SIDE = 224  # px along a scene
Y, X = np.indices((SIDE, SIDE), np.float32)
NOISE_SIDE = 512


class Dice:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        """Each doubling is as likely as any other."""
        return low * math.pow(high / low, self.rng.random())

    def count(self, low: int, high: int) -> int:
        return int(self.between(low, high + 1))

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.count(0, len(items) - 1)]

    def point(self, beyond: float = 0) -> Points:
        return self.rng.uniform(-beyond, SIDE + beyond, 2)

    def angle(self) -> float:
        return self.between(0, 2 * math.pi)

    def tilt(self) -> float:
        """People hold a page roughly upright or on its side, but not always."""
        if self.chance(0.15):
            return self.angle()
        return self.pick([0, 0, 0, 0, math.pi / 2, -math.pi / 2]) + self.rng.normal() * self.scale(
            0.003, 0.15
        )

    def near(self, colour: Sequence[float], spread: float) -> Colour:
        return np.asarray(np.array(colour) * np.exp(self.rng.normal(0, spread, 3)), np.float32)

    def noise(self, size: float, stretch: float = 1, angle: float = 0) -> Plane:
        """Blotches about `size` across and `stretch` times as long, with a deviation near 1."""
        if size <= 1 and stretch == 1:
            left, top = self.rng.integers(NOISE_SIDE - SIDE, size=2)
            return _noise(0)[top : top + SIDE, left : left + SIDE].copy()
        blur = 1 if size < 3 else 4
        step = blur / size * 1.5
        cos, sin = math.cos(angle) * step, math.sin(angle) * step
        left, top = self.rng.uniform(0, NOISE_SIDE, 2)
        matrix = np.array([[cos / stretch, sin / stretch, left], [-sin, cos, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        sampled = cv2.warpAffine(_noise(blur), matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_WRAP)
        return np.asarray(sampled, np.float32)

    def clouds(self, size: float, roughness: float = 0.5) -> Plane:
        """Noise with finer noise on it, as most natural things have."""
        return np.asarray(
            self.noise(size) + roughness * (self.noise(size / 3) + roughness * self.noise(size / 9)),
            np.float32,
        )

    def ramp(self, angle: float, through: Points | None = None) -> Plane:
        """The signed distance from a straight line."""
        x, y = (self.point() if through is None else through).tolist()
        return np.asarray((Y - y) * math.cos(angle) - (X - x) * math.sin(angle), np.float32)

    def warped(self, plane: Plane, reach: float, size: float) -> Plane:
        across, down = X + reach * self.noise(size), Y + reach * self.noise(size)
        return np.asarray(cv2.remap(plane, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))


def blank() -> Plane:
    return np.zeros((SIDE, SIDE), np.float32)


def step(distance: NDArray[np.floating], softness: float = 1) -> Plane:
    """From 0 to 1 as the distance passes zero."""
    return np.asarray(np.clip(distance / softness + 0.5, 0, 1), np.float32)


def coloured(plane: Plane, colour: NDArray[np.floating]) -> Plane:
    return np.asarray(cv2.merge([plane * channel for channel in colour.tolist()]), np.float32)


def spread(plane: NDArray[np.floating]) -> Plane:
    """The same in each of three channels."""
    return np.asarray(cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB), np.float32)


def mixed(under: Plane, over: Plane, cover: Plane) -> Plane:
    return under + (over - under) * spread(cover)


def turned(points: Points, angle: float) -> Points:
    return np.asarray(
        points @ np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]), float
    )


def filled(outlines: Sequence[Points]) -> Plane:
    mask = np.zeros((SIDE, SIDE), np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.rint(outline * 16).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return mask * np.float32(1 / 255)


@functools.cache
def _noise(blur: int) -> Plane:
    """It wraps around, so that it can be sampled anywhere."""
    white = np.random.default_rng(blur).normal(size=(NOISE_SIDE, NOISE_SIDE))
    frequencies = np.hypot(*np.meshgrid(*[np.fft.fftfreq(NOISE_SIDE)] * 2))
    smooth = np.fft.ifft2(np.fft.fft2(white) * np.exp(-2 * (np.pi * 0.75 * blur * frequencies) ** 2)).real
    return np.asarray(smooth / smooth.std(), np.float32)

"""What a webcam over the machine would see: desk, sheet, ink, gantry and hand, through a tilted lens."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points, resample, transform
from robodraw.core.ink import Darkness
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.rectify import sheet_placement
from robodraw.vision.camera.sources import Frame

Colour = tuple[int, int, int]
Place = tuple[float, float]

WARM_LIGHT = (0.35, 0.1, -0.25)  # what a tungsten lamp adds to red, green and blue, once the exposure is set


@dataclass(frozen=True)
class Optics:
    """The camera and its surroundings. Its lens follows the division model, unlike the calibration."""

    size: tuple[int, int] = (1920, 1080)
    tilt: float = 20.0  # degrees from straight down
    roll: float = 4.0  # degrees about its own axis
    fill: float = 0.8  # of the frame, that the sheet would span if seen from straight above
    aim: Place = (0.0, 0.0)  # mm from the sheet's middle
    barrel: float = 0.12
    mirrored: bool = False
    blur: float = 0.8  # px
    noise: float = 3.0  # grey levels
    uneven: float = 0.35  # how much darker the worst lit part is
    shadow: float = 0.0  # how much darker a sharp shadow across the frame is
    warmth: float = 0.0  # of a lamp over the left half of the frame; 1 is all of WARM_LIGHT
    cast: float = 0.0  # how much darker the shadows of the machine and the hand are
    cast_offset: Place = (22.0, -14.0)  # mm from a thing to its shadow
    penumbra: float = 2.0  # mm; the blur of those shadows, and of the lamp's edge
    flicker: float = 0.0  # how far mains light swings either way
    flicker_bands: float = 3.0  # across a frame, from a rolling shutter
    exposure: float = 1.0
    grain: float = 0.5  # of the desk
    lag: int = 2  # frames
    paper: Colour = (242, 240, 233)
    desk: Colour = (150, 116, 84)
    gantry: Colour = (62, 64, 70)
    carriage: Colour = (40, 90, 190)
    beam_along_x: bool = False
    parallax: float = 0.0  # how much further from the sheet's middle the machine looks, for its height
    skin: Colour = (222, 170, 140)
    sleeve: Colour | None = None
    relief: float = 0.0  # how much darker a hand is at its sides
    reach_from: float = 0.0  # degrees anticlockwise from the near side
    ink_scale: float = 8.0  # px/mm of the sheet's own picture, on sheets up to A3
    glance_zoom: float = 0.25  # under 1, glances also lack the newest ink, which keeps a rehearsal quick


class ScenePose(NamedTuple):
    """Where everything that moves is, in bed millimetres."""

    pen: Place
    hand: Place | None  # its fingertips
    sheet_shift: Place


class Limb(NamedTuple):
    """A bar with round ends, in bed millimetres."""

    start: Points
    end: Points
    radius: float
    colour: Colour


class SceneRenderer:
    """Renders at `zoom` times the camera's size. Of its `optics`, those of the hand may be changed later."""

    def __init__(self, optics: Optics, sheet: Sheet, arm: bool, zoom: float = 1.0) -> None:
        self.optics, self._sheet, self._arm, self._zoom = optics, sheet, arm, zoom
        self.size = round(optics.size[0] * zoom), round(optics.size[1] * zoom)
        self._middle, self._unit = (np.array(self.size) - 1) / 2, math.hypot(*self.size) / 2
        self._homography = self._pinhole()
        grid = np.stack(np.meshgrid(*map(np.arange, self.size)), axis=-1).reshape(-1, 2)
        self._bed = self.to_bed(grid.astype(float)).astype(np.float32).reshape(*self.size[::-1], 2)
        u, v = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in (32, 18)))
        shade = (
            0.25 * (u + 1) + 0.15 * (u * u + v * v) + 0.45 * np.exp(-((u + 0.3) ** 2 + (v - 0.4) ** 2) * 9)
        )
        light = cv2.resize(optics.exposure * (1 - optics.uneven * shade), self.size, interpolation=2)
        light[:, self.size[0] * 6 // 10 : self.size[0] * 7 // 10] *= 1 - optics.shadow
        self._soft = max(optics.penumbra / math.dist(*self.to_bed(self._middle + np.eye(2) / 2**0.5)), 0.3)
        lamp = filters.blur((np.arange(self.size[0]) < self.size[0] / 2).astype(np.float32)[None], self._soft)
        self._light = cv2.merge([light * (1 + optics.warmth * gain * lamp) for gain in WARM_LIGHT])
        grain = filters.blur(
            np.random.default_rng(0).normal(1, optics.grain, (256, 256)).astype(np.float32), 1.5
        )
        wood = cv2.remap(grain, self._bed * 0.5, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        self._desk = cv2.merge([wood * value for value in optics.desk])
        self._sheet_view: tuple[object, NDArray[np.float32]] | None = None

    def to_pixels(self, bed: Points) -> Points:
        ideal = transform(bed, self._homography)
        squared = (ideal**2).sum(axis=1, keepdims=True)
        seen = 2 * ideal / (1 + np.sqrt(1 + 4 * self.optics.barrel * squared))
        return np.asarray(seen * self._unit + self._middle, np.float64)

    def to_bed(self, pixels: Points) -> Points:
        seen = (pixels - self._middle) / self._unit
        ideal = seen / (1 - self.optics.barrel * (seen**2).sum(axis=1, keepdims=True))
        return transform(ideal, np.linalg.inv(self._homography).astype(np.float64))

    def render(self, pose: ScenePose, reflected: Darkness, edition: int) -> Frame:
        """Without noise. `reflected` is the sheet in colour, and `edition` changes with it."""
        if self._sheet_view is None or self._sheet_view[0] != (pose.sheet_shift, edition):
            self._sheet_view = (pose.sheet_shift, edition), self._with_sheet(reflected, pose.sheet_shift)
        image, optics = self._sheet_view[1].astype(np.uint8), self.optics
        limbs = self._machine(np.array(pose.pen)) + (self._hand(np.array(pose.hand)) if pose.hand else [])
        if optics.cast:
            lit = np.full(image.shape[:2], 255, np.uint8)
            for limb in limbs:
                self._paint(
                    lit, limb._replace(colour=(round(255 * (1 - optics.cast)),) * 3), optics.cast_offset
                )
            shadows = cv2.merge([cv2.blur(lit, (round(3 * self._soft) | 1,) * 2)] * 3)
            image = np.asarray(cv2.multiply(image, shadows, scale=1 / 255), np.uint8)
        for limb in limbs:
            self._paint(image, limb)
        exposed = cv2.multiply(image, self._light, dtype=cv2.CV_8U)
        return np.asarray(filters.blur(exposed, max(optics.blur * self._zoom, 0.3)), np.uint8)

    def _machine(self, pen: Points) -> list[Limb]:
        optics, corners = self.optics, self._sheet.outline(-60)[:4]
        head = pen + optics.parallax * (pen - corners.mean(axis=0))
        carriage = Limb(head + np.array([-4, -8]), head + np.array([-4, 8]), 13, optics.carriage)
        if self._arm:
            return [Limb(np.zeros(2), head, 18, optics.gantry), carriage]
        across = int(optics.beam_along_x)
        ends = np.array([corners.min(axis=0), corners.max(axis=0)])
        ends[:, across] = head[across] - 14
        return [Limb(ends[0], ends[1], 12, optics.gantry), carriage]

    def _hand(self, tips: Points) -> list[Limb]:
        optics = self.optics
        cos, sin = math.cos(math.radians(optics.reach_from)), math.sin(math.radians(optics.reach_from))

        def at(right: float, ahead: float) -> Points:
            return np.asarray(tips + np.array([right * cos - ahead * sin, right * sin + ahead * cos]))

        elbow = at(110, -400) if max(self._sheet.size) < 450 else at(330, -1200)
        limbs = [Limb(at(12, -45), elbow, 33, optics.skin)]
        limbs += [Limb(at(14 * n - 14, -3.0 * (n - 1) ** 2), at(12, -45), 7, optics.skin) for n in range(4)]
        if optics.sleeve:
            limbs.append(Limb(at(36, -132), elbow, 40, optics.sleeve))
        rounded = []
        for limb in limbs:
            for side in (1.0, 0.85, 0.7, 0.5) if optics.relief else (1.0,):
                red, green, blue = (round(value * (1 - optics.relief * side**2)) for value in limb.colour)
                rounded.append(limb._replace(radius=limb.radius * side, colour=(red, green, blue)))
        return rounded

    def _pinhole(self) -> NDArray[np.float64]:
        """From the bed to the undistorted picture, in half diagonals."""
        optics, focal = self.optics, 1.5
        tilt, roll = math.radians(optics.tilt), math.radians(optics.roll)
        turn = np.array(
            [[math.cos(roll), -math.sin(roll), 0], [math.sin(roll), math.cos(roll), 0], [0, 0, 1]]
        )
        outline = self._sheet.outline()[:4]
        span = np.ptp(outline @ turn[:2, :2], axis=0) / (np.array(self.size) / self._unit)
        distance = focal * span.max() / optics.fill
        x, y = outline.mean(axis=0) + optics.aim
        look = np.array([[focal, 0, 0], [0, -focal * math.cos(tilt), 0], [0, math.sin(tilt), distance]])
        mirror = np.diag([-1.0 if optics.mirrored else 1.0, 1, 1])
        return np.asarray(mirror @ turn @ look @ np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]]), np.float64)

    def _with_sheet(self, reflected: Darkness, shift: Place) -> NDArray[np.float32]:
        scale = reflected.shape[1] / self._sheet.size[0]
        to_sheet = np.linalg.inv(self._sheet.to_bed @ sheet_placement(self._sheet.size, scale).matrix)
        to_sheet[:2, 2] -= to_sheet[:2, :2] @ shift
        places = cv2.transform(self._bed, to_sheet[:2])
        footprint = float(np.hypot(*np.diff(places[len(places) // 2], axis=0).T).min())
        smooth = filters.blur(reflected, 0.35 * footprint)  # a sensor's pixel averages over its area
        paper = cv2.multiply(cv2.remap(smooth, places, None, cv2.INTER_LINEAR), (*self.optics.paper, 0))
        cover = cv2.remap(np.ones(reflected.shape[:2], np.float32), places, None, cv2.INTER_LINEAR)
        return np.asarray(paper + self._desk * (1 - cover)[..., None], np.float32).clip(0, 255)

    def _paint(self, image: Frame, limb: Limb, offset: Place = (0.0, 0.0)) -> None:
        start, end, radius, colour = limb
        angles = np.linspace(-np.pi / 2, np.pi / 2, 9) + math.atan2(*(end - start)[::-1])
        cap = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        outline = resample(np.vstack([end + cap, start - cap, end + cap[:1]]), radius / 3) + offset
        cv2.fillPoly(image, [np.rint(self.to_pixels(outline) * 16).astype(np.int32)], colour, cv2.LINE_AA, 4)

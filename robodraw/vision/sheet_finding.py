"""The four corners of a sheet on a desk, and the view of it from straight above."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points, transform
from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SMALLEST_SHEET = 0.08  # of the frame; anything smaller is not what the photo was taken of
SIDE_PLAY = 0.025  # of the sheet's mean side: how far a curled edge strays from a straight one
SIDE_SEEN = 0.5  # of each side; the rest may be under a hand or outside the frame
LEAST_CORNER = 0.5  # the sine of a corner's angle: 30 degrees, which no useful view goes below
EDGE_SIDE = 1000  # px at which the edges are placed, to well within TRIM
EDGE_REACH = 0.07  # of the sheet's mean side: how far from the rough side its edge may be
EDGE_PROBES = 60  # along each side, so that a hand spoils only a few
TRIM = 0.006  # of each side: a sheet's edge is never quite straight, and casts a shadow
USUAL_FOCAL_LENGTH = 0.7  # of the frame's diagonal: a phone's main camera
FOCAL_LENGTHS = (0.4, 3)  # and the range that is believed
LEAST_CONVERGENCE = 0.03  # of opposite sides, from which their vanishing point can be trusted
SAME_PAPER = 0.03  # of the brightness, in each channel; a white desk differs by more
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def sheet_corners(pixels: Pixels, page: Mask) -> Points | None:
    """Clockwise from the top left, given roughly where the `page` is. A corner may be hidden."""
    rough = quadrilateral(page)
    if rough is None:
        return None
    view = filters.blur(filters.thumbnail(pixels, EDGE_SIDE), 1)
    rough = transform(rough, filters.scaling(page.shape, view.shape))
    reach = round(EDGE_REACH * np.sqrt(cv2.contourArea(rough.astype(np.float32)))) + 1
    sides = [_edge(view, *ends, reach) for ends in zip(rough, np.roll(rough, -1, axis=0), strict=True)]
    corners = _meetings(sides)
    if corners is None or _is_drawn_frame(view, corners, reach):
        return None
    return transform(corners, filters.scaling(view.shape, pixels.shape))


def widened(corners: Points, marks: Points) -> Points:
    """So as to take in the `marks`, which a straight side would cut off a torn or buckled sheet."""
    from_square = np.asarray(cv2.getPerspectiveTransform(_UNIT_SQUARE, corners.astype(np.float32)), float)
    places = transform(marks, np.linalg.inv(from_square))
    outside = np.abs(places - 0.5).max(axis=1) - 0.5
    beyond = places[(outside > 0) & (outside < 2 * EDGE_REACH)]
    low = np.min(beyond - SIDE_PLAY, axis=0, initial=0)
    high = np.max(beyond + SIDE_PLAY, axis=0, initial=1)
    return transform(low + (high - low) * _UNIT_SQUARE, from_square)


def _is_drawn_frame(view: Pixels, corners: Points, reach: int) -> bool:
    """Whether the same paper lies on both sides. A slope of the light cancels between opposite sides."""
    rim = np.linspace(corners, np.roll(corners, -1, axis=0), reach)
    outwards = rim - corners.mean(axis=0)
    outwards *= reach / np.linalg.norm(outwards, axis=2, keepdims=True)
    inside, outside = (
        cv2.remap(view, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for places in (rim - outwards, rim + outwards)
    )
    steps = np.median(np.log((outside + 1.0) / (inside + 1.0)), axis=0)
    return bool(np.abs(steps.mean(axis=0)).max() < SAME_PAPER)


def quadrilateral(mask: Mask) -> Points | None:
    """The corners of the mask's largest part, if that has four straight sides inside the frame."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < SMALLEST_SHEET * mask.size:
        return None
    hull = cv2.convexHull(contour)
    if len(hull) < len(_UNIT_SQUARE):
        return None
    rough = cv2.approxPolyN(hull.astype(np.float32), len(_UNIT_SQUARE)).reshape(-1, 2).astype(float)
    outline = contour[:, 0].astype(float)
    outline = outline[((outline > 0) & (outline < np.array(mask.shape[::-1]) - 1)).all(axis=1)]
    play = SIDE_PLAY * np.sqrt(cv2.contourArea(hull)) + 1
    sides = []
    for start, end in zip(rough, np.roll(rough, -1, axis=0), strict=True):
        length = np.hypot(*(end - start))
        dx, dy = (end - start) / length
        along, off = ((outline - start) @ np.array([[dx, -dy], [dy, dx]])).T
        near = (np.abs(off) < 2 * play) & (along > 0) & (along < length)
        if near.sum() < 2:
            return None
        line = _line(outline[near])
        straight = np.abs(outline[near] @ line[:2] + line[2]) < play / 2
        if straight.sum() < SIDE_SEEN * length * max(abs(dx), abs(dy)):
            return None
        sides.append(line)
    return _meetings(sides)


def straighten(pixels: Pixels, corners: Points) -> tuple[Pixels, NDArray[np.float64]]:
    """The sheet alone, in its true proportions, and the matrix from there back to `pixels`."""
    from_square = np.asarray(cv2.getPerspectiveTransform(_UNIT_SQUARE, corners.astype(np.float32)), float)
    aspect = _aspect(from_square, pixels.shape[1], pixels.shape[0])
    height = round(np.sqrt(cv2.contourArea(corners.astype(np.float32)) / aspect))
    width = round(height * aspect)
    across, down = (1 - 2 * TRIM) / width, (1 - 2 * TRIM) / height
    back = from_square @ np.array([[across, 0, TRIM + across / 2], [0, down, TRIM + down / 2], [0, 0, 1]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    sheet = cv2.warpPerspective(pixels, back, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sheet, np.uint8), back / back[2, 2]


def _edge(view: Pixels, start: Points, end: Points, reach: int) -> Points:
    """The line, within `reach` of a rough side, on which the picture changes most steeply."""
    dx, dy = (end - start) / np.hypot(*(end - start))
    offsets = np.arange(-reach, reach + 1)[:, None] * (-dy, dx)
    probes = (np.linspace(start, end, EDGE_PROBES)[:, None] + offsets).astype(np.float32)
    profiles = cv2.remap(
        view, probes[..., 0], probes[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    steps = np.abs(np.gradient(np.atleast_3d(profiles).astype(float), axis=1)).sum(axis=2)
    # A border that is drawn further in counts for less.
    steps *= np.exp(-(np.linspace(-1, 1, len(offsets)) ** 2))
    # Every straight line across the probes is tried, since any one probe may meet a streak or a hand.
    ends = np.indices((len(offsets), len(offsets))).reshape(2, -1)
    lines, rows = np.rint(np.linspace(ends[0], ends[1], EDGE_PROBES)).astype(int), np.arange(EDGE_PROBES)
    best = lines[:, np.sqrt(steps)[rows[:, None], lines].sum(axis=0).argmax()]
    near = np.abs(np.arange(len(offsets)) - best[:, None]) <= 2
    return _line(probes[rows, (steps * near).argmax(axis=1)].astype(float))


def _line(points: Points) -> Points:
    """The (a, b, c) of ax + by + c = 0 that most of the points lie on."""
    dx, dy, x, y = cv2.fitLine(points.astype(np.float32), cv2.DIST_HUBER, 0, 0, 0).ravel()
    return np.array([-dy, dx, dy * x - dx * y], float)


def _meetings(sides: list[Points]) -> Points | None:
    meetings = np.cross(np.roll(sides, 1, axis=0), sides)
    if np.abs(meetings[:, 2]).min() < LEAST_CORNER:
        return None
    corners: Points = meetings[:, :2] / meetings[:, 2:]
    if cv2.contourArea(corners.astype(np.float32), oriented=True) < 0:
        corners = corners[::-1]
    return np.roll(corners, -corners.sum(axis=1).argmin(), axis=0)


def _aspect(from_square: NDArray[np.float64], width: int, height: int) -> float:
    """Width over height of the rectangle that a pinhole camera sees so."""
    centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]]) @ from_square
    across, down = centred[:, 0], centred[:, 1]
    diagonal = np.hypot(width, height)
    focal = USUAL_FOCAL_LENGTH * diagonal
    if (
        min(abs(across[2]), abs(down[2])) > LEAST_CONVERGENCE
    ):  # two vanishing points give the focal length away
        shortest, longest = np.multiply(FOCAL_LENGTHS, diagonal)
        squared = -(across[:2] @ down[:2]) / (across[2] * down[2])
        focal = np.sqrt(squared) if shortest**2 < squared < longest**2 else focal
    return float(np.linalg.norm(across * (1, 1, focal)) / np.linalg.norm(down * (1, 1, focal)))

"""Finding a sheet of paper on a desk, and the view of it from straight above."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SEARCH_SIDE = 400
SMALLEST_SHEET = 0.08  # of the frame
FAINTEST_EDGE = 0.05  # how much darker than the sheet the desk must be, along every side
TRIM = 0.006  # of each side: a sheet's edge is never quite straight, and casts a shadow
USUAL_FOCAL_LENGTH = 0.7  # of the frame's diagonal: a phone's main camera
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def find_sheet(pixels: Pixels) -> Points | None:
    """The corners, clockwise from the top left, of a pale sheet whose four sides are all in view."""
    if min(pixels.shape[:2]) < max(64, max(pixels.shape) / 8):
        return None
    small = filters.thumbnail(pixels, SEARCH_SIDE)
    blank = filters.blur(filters.closing(small, filters.square(7)), 1)  # a drawn box is not a sheet
    paleness = filters.weakest(blank)
    best, best_edge = None, FAINTEST_EDGE
    for view in (paleness, _evenly_lit(paleness), *_whiteness(blank, paleness)):
        darkest, palest = np.percentile(view, [2, 98])
        for level in np.linspace(darkest, palest, 14)[1:-1]:
            corners = _quadrilateral(view > level)
            edge = 0.0 if corners is None else _weakest_edge(paleness, corners)
            if edge > best_edge:
                best, best_edge = corners, edge
    if best is None:
        return None
    scale = np.divide(pixels.shape[1::-1], small.shape[1::-1])
    found: Points = (best + 0.5) * scale - 0.5
    return found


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


def _evenly_lit(paleness: Pixels) -> NDArray[Any]:
    """Log brightness less its usual slope, as a lamp may make the near desk outshine the far paper."""
    logs = np.log(paleness + np.float32(20))
    down, across = np.median(logs[8:] - logs[:-8]) / 8, np.median(logs[:, 8:] - logs[:, :-8]) / 8
    y, x = np.indices(logs.shape)
    return np.asarray(logs - down * y - across * x)


def _whiteness(blank: Pixels, paleness: Pixels) -> list[NDArray[Any]]:
    """Lack of colour tells paper from wood even where a shadow lies over both."""
    return [] if blank.ndim == 2 else [paleness / (filters.strongest(blank) + np.float32(20))]


def _quadrilateral(mask: Mask) -> Points | None:
    """The corners of the mask's largest part, if that has four straight sides."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < SMALLEST_SHEET * mask.size:
        return None
    hull = cv2.convexHull(contour)
    rough = cv2.approxPolyDP(hull, 0.03 * cv2.arcLength(hull, True), True)[:, 0].astype(float)
    if len(rough) != 4:
        return None
    outline = contour[:, 0].astype(np.float32)
    outline = outline[((outline > 0) & (outline < np.array(mask.shape[::-1]) - 1)).all(axis=1)]
    sides = []
    for start, end in zip(rough, np.roll(rough, -1, axis=0), strict=True):
        side = _fitted_side(outline, start, end)
        if side is None:
            return None
        sides.append(side)
    meetings = np.cross(np.roll(sides, 1, axis=0), sides)
    if np.abs(meetings[:, 2]).min() < 0.5:  # the sine of a corner's angle
        return None
    corners: Points = meetings[:, :2] / meetings[:, 2:]
    return np.roll(corners, -corners.sum(axis=1).argmin(), axis=0)


def _fitted_side(outline: NDArray[np.float32], start: Points, end: Points) -> Points | None:
    """The line (a, b, c) that most of the outline between two rough corners lies on."""
    length = np.hypot(*(end - start))
    dx, dy = (end - start) / length
    along, off = ((outline - start) @ np.array([[dx, -dy], [dy, dx]])).T
    between = (along > 0) & (along < length)
    near = outline[between & (np.abs(off) < 0.06 * length + 2)]
    if len(near) < length / 2:
        return None
    dx, dy, x, y = cv2.fitLine(near, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
    line = np.array([-dy, dx, dy * x - dx * y], float)
    on_line = np.abs(near @ line[:2] + line[2]) < 0.008 * length + 1
    return line if on_line.sum() > 0.7 * length * max(abs(dx), abs(dy)) else None


def _weakest_edge(paleness: Pixels, corners: Points) -> float:
    """The step from desk to sheet on the side where it is least; a pool of light has none."""
    steps = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        dx, dy = (end - start) / np.hypot(*(end - start))
        on_side = np.linspace(start, end, 40)[2:-2]
        levels = []
        for inward in (7.5, 2.5, -2.5):
            x, y = np.rint(on_side + inward * np.array([-dy, dx])).astype(int).T
            levels.append(paleness[y.clip(0, len(paleness) - 1), x.clip(0, paleness.shape[1] - 1)] + 20.0)
        deep, inside, outside = levels
        steps.append(np.percentile((inside - outside - np.abs(deep - inside)) / inside, 30))
    return float(min(steps))


def _aspect(from_square: NDArray[np.float64], width: int, height: int) -> float:
    """Width over height of the rectangle that a pinhole camera sees so."""
    centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]]) @ from_square
    across, down = centred[:, 0], centred[:, 1]
    diagonal = np.hypot(width, height)
    focal = USUAL_FOCAL_LENGTH * diagonal
    if min(abs(across[2]), abs(down[2])) > 0.03:  # two vanishing points give the focal length away
        squared = -(across[:2] @ down[:2]) / (across[2] * down[2])
        focal = np.sqrt(squared) if 0.4**2 < squared / diagonal**2 < 3**2 else focal
    return float(np.linalg.norm(across * (1, 1, focal)) / np.linalg.norm(down * (1, 1, focal)))

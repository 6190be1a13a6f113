"""Areas of pixels to polygons with smooth edges."""

import math

import cv2
import numpy as np
import shapely

from robodraw.core.drawing import Points
from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters

PIXELS_A_PEN = 5  # edges are followed on a grid this fine...
MOST_PIXELS = 25e6  # ...as far as memory allows
TOLERANCE = 0.05  # pen widths that a simplified outline may stray: too little to see
HALF_PIXEL = 0.45  # a shade under, so that areas which meet at a corner stay apart
SMOOTHINGS = 4  # which spread each step over about three pixels


def region(area: Mask, darkness: Darkness | None, pen_width: float) -> shapely.Geometry:
    """The area's shape. Where `darkness` has soft edges around it, they place the outline between pixels."""
    left, top, width, height = cv2.boundingRect(filters.dilate(area, filters.TOUCHING).view(np.uint8))
    soft = area.astype(np.float32)
    if darkness is not None:
        soft = darkness * (area | filters.dilate(area, filters.TOUCHING) & (darkness < 0.5))
    zoom = max(min(math.ceil(PIXELS_A_PEN / pen_width), int(math.sqrt(MOST_PIXELS / (width * height)))), 1)
    fine = filters.resize(soft[top : top + height, left : left + width], (height * zoom, width * zoom)) >= 0.5
    contours, hierarchy = cv2.findContours(fine.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings: dict[int, list[Points]] = {}
    for index, contour in enumerate(contours):
        parent = int(hierarchy[0, index, 3])
        if len(contour) > 3 and (parent < 0 or parent in rings):
            ring = (_smoothed(contour[:, 0].astype(float)) + 0.5) / zoom - 0.5 + (left, top)
            rings.setdefault(index if parent < 0 else parent, []).append(ring)
    shapes = [
        shapely.Polygon(shell, holes).simplify(TOLERANCE * pen_width) for shell, *holes in rings.values()
    ]
    # Contours run through the centres of the outermost pixels, half a pixel short of the edge.
    grown = shapely.buffer(shapely.make_valid(shapes), HALF_PIXEL / zoom, quad_segs=1)
    return shapely.union_all(grown)


def _smoothed(ring: Points) -> Points:
    """Without the pixels' stair steps, at each of which the machine would slow down."""
    for _ in range(SMOOTHINGS):
        ring = (ring + (np.roll(ring, 1, axis=0) + np.roll(ring, -1, axis=0)) / 2) / 2
    return ring

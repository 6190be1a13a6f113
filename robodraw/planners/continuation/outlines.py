"""The lines that a person would draw for a picture with solid areas."""

import cv2
import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.ink import Ink
from robodraw.graph import extract
from robodraw.vision import filters


def outlines(ink: Ink, widest_line: float) -> tuple[list[Points], list[Points]]:
    """The middle of every line, and the edge of every area that is wider than a line."""
    lines, edges = without_areas(ink, widest_line)
    return extract(lines).components, edges


def without_areas(ink: Ink, widest_line: float) -> tuple[Ink, list[Points]]:
    """The ink of the lines alone, and the edges of the areas."""
    cores = filters.depth(ink.mask) > widest_line / 2
    if not cores.any():
        return ink, []
    beyond = filters.depth(~cores) - widest_line / 2
    contours, _ = cv2.findContours((beyond <= 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edges = [np.vstack([contour[:, 0], contour[0]]).astype(np.float64) for contour in contours]
    return Ink(ink.darkness * (beyond > 2), ink.known), edges

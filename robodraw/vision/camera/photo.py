"""A sheet in a photograph taken by hand, with no calibration."""

from collections.abc import Iterator

import cv2
import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.machine.placement import Placement
from robodraw.vision import filters
from robodraw.vision.camera.rectify import inside, sheet_placement
from robodraw.vision.camera.sheet_camera import EDGE_BAND, HALO
from robodraw.vision.files import PictureLike, Pixels, load
from robodraw.vision.paper import paper_darkness
from robodraw.vision.segmentation import Segmentation, load_network, overview
from robodraw.vision.sheet_finding import sheet_corners, straighten

SIDE = 1500  # px along the sheet, at most
LEAST_SCALE = 3.0  # px a mm, for smooth strokes
DESK_LEVELS = 0.5, 0.1, 0.02  # probabilities; there is known to be a desk, so a pale one needs less
WRONG_SHAPE = 1.2  # the ratio of two proportions


def _corners(pixels: Pixels, view: Segmentation) -> Points:
    for level in DESK_LEVELS:
        if (corners := sheet_corners(pixels, view.surround < level)) is not None:
            return corners
    raise RobodrawError(
        "No sheet was found in the photo; take it from above, with some desk showing on all four sides."
    )


def read_photo(photo: PictureLike, paper: tuple[float, float]) -> tuple[list[Ink], Placement]:
    """The ink on the sheet for each way round that it could lie, the most upright first."""
    pixels = filters.thumbnail(load(photo).pixels, 2 * SIDE)
    whole = overview(load_network(), pixels)
    page, corners = whole.page, _corners(pixels, whole)
    height, width = straighten(pixels, corners)[0].shape[:2]
    turns = list(_fitting_turns(width / height, paper[0] / paper[1]))
    if not turns:
        raise RobodrawError(
            f"The sheet in the photo is {max(width, height) / min(width, height):.2f} times as long as"
            f" wide, which {paper[0]:g} x {paper[1]:g} mm is not; name its size with --paper."
        )
    # Enlarged, a small photo's lines are so blurred that the network takes some for shadows.
    side = min(SIDE, max(width, height, LEAST_SCALE * max(paper)))
    placement = sheet_placement(paper, side / max(paper))
    size = int(placement.frame[0]), int(placement.frame[1])
    upright = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5
    seen = np.roll(corners, -turns[0], axis=0)
    matrix = cv2.getPerspectiveTransform(seen.astype(np.float32), upright.astype(np.float32))
    view = np.asarray(cv2.warpPerspective(filters.blur(pixels, 0.6), matrix, size), np.uint8)
    to_view = matrix @ filters.scaling(page.shape, pixels.shape)
    hidden = filters.Blobs.of(cv2.warpPerspective(page.view(np.uint8), to_view, size) == 0)
    known = inside(placement, EDGE_BAND)
    reaches_in = hidden.mask(hidden.count(~known) > 0)  # an arm does, and a dark part of the drawing does not
    known &= filters.depth(~(reaches_in & known)) > HALO / placement.mm_per_pixel
    darkness = paper_darkness(view, known)
    views = []
    for turn in turns:  # on a nearly square sheet, a quarter turn changes the size a little
        turned = [
            filters.resize(np.rot90(part, turn - turns[0]).copy(), known.shape) for part in (darkness, known)
        ]
        views.append(Ink(np.asarray(turned[0], np.float32), np.asarray(turned[1], bool)))
    return views, placement


def _fitting_turns(seen: float, wanted: float) -> Iterator[int]:
    """The quarter turns anticlockwise that give the sheet in the photo the paper's proportions."""
    misfits = [abs(np.log(shape / wanted)) for shape in (seen, 1 / seen)]
    for turn in (0, 1, 3, 2):
        if misfits[turn % 2] < min(np.log(WRONG_SHAPE), min(misfits) + 0.1):
            yield turn

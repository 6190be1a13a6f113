"""The windows in which the ink network reads a page: small enough for memory, and clear of blank paper."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.network import STRIDE

Box = tuple[int, int, int, int]  # top, bottom, left and right

TILE = 28 * STRIDE  # px; with its margins, one takes about 200 MB
MARGIN = 2 * STRIDE  # px around a tile that are seen but not kept
WORTH_A_CUT = 0.75  # of the work; each cut takes some context from the network


def windows(wanted: Mask) -> Iterator[list[int]]:
    """The top, bottom, left and right of tiles on the network's grid, which cover what is `wanted`."""
    rows = wanted.reshape(len(wanted) // STRIDE, STRIDE, -1, STRIDE).any(axis=1)
    cells = filters.dilate(np.asarray(rows.any(axis=-1)), filters.TOUCHING)
    waiting = _trimmed(cells, [(0, len(cells), 0, cells.shape[1])])
    while waiting:
        box = waiting.pop()
        halves = min((_trimmed(cells, cut) for cut in _cuts(box)), key=_cost, default=[box])
        too_large = STRIDE * max(box[1] - box[0], box[3] - box[2]) > TILE
        if too_large or _cost(halves) < WORTH_A_CUT * _cost([box]):
            waiting += halves
        else:
            yield [STRIDE * edge for edge in box]


def _cuts(box: Box) -> Iterator[list[Box]]:
    top, bottom, left, right = box
    yield from ([(top, at, left, right), (at, bottom, left, right)] for at in _middle_first(top, bottom))
    yield from ([(top, bottom, left, at), (top, bottom, at, right)] for at in _middle_first(left, right))


def _middle_first(start: int, end: int) -> list[int]:
    """So that of cuts that cost the same, none leaves a sliver."""
    return sorted(range(start + 1, end), key=lambda at: abs(2 * at - start - end))


def _trimmed(cells: Mask, boxes: list[Box]) -> list[Box]:
    """Each without its blank borders, or left out if it is all blank."""
    trimmed = []
    for top, bottom, left, right in boxes:
        x, y, across, down = cv2.boundingRect(cells[top:bottom, left:right].astype(np.uint8))
        if across:
            trimmed.append((top + y, top + y + down, left + x, left + x + across))
    return trimmed


def _cost(boxes: list[Box]) -> float:
    """The pixels that the network would be shown. One that is too large counts as its tiles."""
    total = 0.0
    for top, bottom, left, right in boxes:
        sides = STRIDE * (bottom - top), STRIDE * (right - left)
        tiles = [math.ceil(side / TILE) for side in sides]
        total += math.prod(side + 2 * MARGIN * count for side, count in zip(sides, tiles, strict=True))
    return total

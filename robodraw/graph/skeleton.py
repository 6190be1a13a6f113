"""Thin ink to chains of pixels. Images here have a blank border and are addressed by flat index."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, unpack
from robodraw.core.jit import jit
from robodraw.core.plane import tips_of
from robodraw.graph.graph import Graph

Bytes = NDArray[np.uint8]


def _removal_tables() -> Bytes:
    """Which neighbourhoods lose their centre: in Guo and Hall's two passes, then as a staircase's corner."""
    north, ne, east, se, south, sw, west, nw = ((np.arange(256) >> bit) & 1 for bit in range(8))
    sides, diagonals = np.array([north, east, south, west]), np.array([ne, se, sw, nw])
    following = np.roll(sides, -1, axis=0)
    simple = ((1 - sides) & (diagonals | following)).sum(axis=0) == 1
    pairs = np.minimum((sides | diagonals).sum(axis=0), (diagonals | following).sum(axis=0))
    edge = simple & (pairs >= 2) & (pairs <= 3)
    first = edge & ((south | sw | (1 - nw)) & west == 0)
    second = edge & ((north | ne | (1 - se)) & east == 0)
    return np.array([first, second, simple & (sides & following).any(axis=0)], np.uint8)


_REMOVE = _removal_tables()


def neighbour_steps(width: int) -> Indices:
    """From a pixel to its eight neighbours, clockwise from north."""
    return np.array([-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1])


def pixel_graph(mask: Bytes) -> Graph:
    """The skeleton of a 0/1 image, with a node at each pixel that has other than two neighbours."""
    width = mask.shape[1]
    image, around = mask.ravel().copy(), neighbour_steps(width)
    inked = np.flatnonzero(image.view(np.bool_))
    _thin(image, around, _REMOVE, inked.copy(), np.empty_like(inked), 2 * image)
    pixels = inked[image[inked] > 0]
    neighbours = image[pixels[:, None] + around].sum(axis=1, dtype=np.int64)
    image[pixels[neighbours != 2]] = _NODE
    starts = np.concatenate([pixels[neighbours != 2], pixels[neighbours == 2]])
    room = int(neighbours.sum()) + 2 * len(pixels)
    chains, offsets = np.empty(room, np.int64), np.zeros(room + 1, np.int64)
    offsets = offsets[: _follow(image, around, starts, chains, offsets) + 1]
    chains = chains[: offsets[-1]]
    points = np.stack([chains % width, chains // width], axis=1).astype(np.float64)
    tips = tips_of(offsets)
    _, first, ends = np.unique(chains[tips], return_index=True, return_inverse=True)
    return Graph(points[tips[first]], unpack(points, offsets), ends.reshape(-1, 2))


@jit
def _neighbourhood(image: Bytes, pixel: int, around: Indices) -> int:
    code = 0
    for bit in range(8):
        code |= image[pixel + around[bit]] << bit
    return code


@jit
def _thin(
    image: Bytes, around: Indices, remove: Bytes, active: Indices, doomed: Indices, life: Bytes
) -> None:
    """A pixel is looked at for two passes after a neighbour goes, so the cost follows the ink's area."""
    count, side = len(active), 0
    while count:
        kept = removed = 0
        for index in range(count):
            pixel = active[index]
            life[pixel] -= 1
            if remove[side, _neighbourhood(image, pixel, around)]:
                doomed[removed] = pixel
                removed += 1
            elif life[pixel]:
                active[kept] = pixel
                kept += 1
        for index in range(removed):
            image[doomed[index]] = 0
        for index in range(removed):
            for step in range(8):
                pixel = doomed[index] + around[step]
                if image[pixel]:
                    if not life[pixel]:
                        active[kept] = pixel
                        kept += 1
                    life[pixel] = 2
        count, side = kept, 1 - side
    for pixel in range(len(image)):
        if image[pixel] and remove[2, _neighbourhood(image, pixel, around)]:
            image[pixel] = 0


_LINE, _NODE, _WALKED = 1, 2, 3


@jit
def _follow(image: Bytes, around: Indices, starts: Indices, chains: Indices, offsets: Indices) -> int:
    """Walk from node to node, then round the closed loops that are left. Returns the number of chains."""
    count = size = 0
    for start in starts:
        if image[start] == _WALKED:
            continue
        image[start] = _NODE
        alone = True
        for step in range(8):
            previous, pixel = start, start + around[step]
            alone = alone and not image[pixel]
            if image[pixel] != _LINE and not (image[pixel] == _NODE and pixel > start):
                continue
            chains[size] = start
            size += 1
            while image[pixel] == _LINE:
                image[pixel] = _WALKED
                chains[size] = pixel
                size += 1
                turn = 0
                while not image[pixel + around[turn]] or pixel + around[turn] == previous:
                    turn += 1
                previous, pixel = pixel, pixel + around[turn]
            chains[size] = pixel
            size += 1
            count += 1
            offsets[count] = size
        if alone:
            chains[size] = start
            size += 1
            count += 1
            offsets[count] = size
    return count

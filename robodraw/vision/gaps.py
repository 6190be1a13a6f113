"""Mending pencil where the paper is quite bare, so that the network rightly sees no ink."""

import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Darkness, Ink, Mask
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

SHORTEST_SLIVER = 2.5  # line widths
AIM = 0.75  # the cosine within which two ends must point at each other
SHORTEST_PIECES = 3  # together, in lengths of the gap; shorter ones are dashes or letters


def slivers(darkness: Darkness, width: float) -> Mask:
    """The long, narrow gaps between two passes over one line. The loop of a letter is wider or shorter."""
    bare = darkness < 0.5
    holes = Blobs.of(bare, connectivity=4)
    narrow = holes.count(filters.depth(bare) > width / 4) == 0
    return holes.mask(narrow & (holes.extents > SHORTEST_SLIVER * width))


def bridges(darkness: Darkness, width: float, longest: float) -> Darkness:
    """Lines of `width` between loose ends that point at each other, from no further than `longest`."""
    ink = Ink(darkness)
    graph = extract(ink)
    loose = graph.degrees == 1
    tails = [
        resample(line if side else line[::-1], 1)
        for line, ends in zip(graph.components, graph.ends, strict=True)
        for side in (0, 1)
        if loose[ends[side]]
    ]
    return render(_facing(tails, longest) if tails else [], ink.size, width).darkness


def _facing(tails: list[Points], longest: float) -> list[Points]:
    """Pairs of the lines' last points, the best aimed and nearest first."""
    tips = np.array([complex(*tail[-1]) for tail in tails])
    headings = tips - [complex(*tail[-min(round(longest), len(tail))]) for tail in tails]
    headings /= np.maximum(np.abs(headings), 1e-9)
    lengths = np.array([len(tail) for tail in tails])
    by_x = np.argsort(tips.real)
    ends = np.searchsorted(tips.real[by_x], tips.real[by_x] + longest)
    first = np.repeat(by_x, np.maximum(ends - np.arange(len(tips)) - 1, 0))
    second = np.concatenate([by_x[start + 1 : end] for start, end in enumerate(ends)])
    across = tips[second] - tips[first]
    gap = np.maximum(np.abs(across), 1e-9)
    aims = np.array([across * headings[first].conj(), -across * headings[second].conj()]).real / gap
    aim, pieces = aims.mean(axis=0), (lengths[first] + lengths[second]) / gap
    in_line = (aims.min(axis=0) > AIM) & (pieces > SHORTEST_PIECES)
    round_a_corner = (aim > AIM / 2) & (pieces > SHORTEST_PIECES**2)
    fits = (gap <= longest) & (in_line | round_a_corner)
    taken: set[int] = set()
    pairs = []
    for a, b in np.column_stack([first, second])[fits][np.argsort(gap[fits] / aim[fits] ** 2)].tolist():
        if taken.isdisjoint((a, b)):
            taken.update((a, b))
            pairs.append(np.array([tails[a][-1], tails[b][-1]]))
    return pairs

"""The part of a target's graph that a person has not drawn yet."""

import math
from dataclasses import replace

import cv2
import numpy as np

from robodraw.drawing import Indices, distances_along, pack
from robodraw.graph.edges import Chains, pixels_at
from robodraw.graph.extraction import extract
from robodraw.graph.graph import Graph, cut_at, joined
from robodraw.ink import Ink
from robodraw.plane import Complex, Flags, as_complex, as_points, unit

MAX_MISS = 0.04  # of the picture's side: a drawn line further than this from the target is a stray


def uncovered(graph: Graph, drawn: Ink, reach: float | None = None) -> Graph:
    """What `drawn`, already aligned, lacks of `graph`. Cut ends are bent to meet the drawn lines.

    A drawn line covers a target line that runs beside it within `reach` pixels, but not one that it crosses.
    By default `reach` follows how closely the person kept to the target.
    """
    done = extract(drawn)
    if not done.components or not graph.components:
        return graph
    points, headings, offsets = _directed_points(graph)
    marks, mark_headings, _ = _directed_points(done)
    width = max(graph.line_width, done.line_width)
    if reach is None:
        misses = np.abs(marks - points[_nearest(points, marks, drawn.size)])
        misses = np.sort(misses[misses < MAX_MISS * max(drawn.size) + width])
        reach = width / 2 + 1.5 + (2 * misses[3 * len(misses) // 4] if len(misses) else 0)

    nearest = _nearest(marks, points, drawn.size)
    gaps = marks[nearest] - points
    apart = (np.abs(gaps) > reach) & ~drawn.mask[pixels_at(points, drawn.size)]
    parallel = np.abs((headings * mark_headings[nearest].conj()).real) > 0.7
    abreast = np.abs((gaps * headings.conj()).real) < 0.5 * np.abs(gaps) + max(1, width / 6)
    bare = apart | ~(parallel & abreast)

    cuts, wanted, linking = [], [], []
    for start, stop in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
        runs = _runs(bare[start:stop], apart[start:stop])
        inner = sorted({place for run in runs for place in run} - {0, stop - start - 1})
        cuts.append(inner)
        wanted += [any(low <= place <= max(low, high - 1) for low, high in runs) for place in [0, *inner]]
        linking += [not runs and bool(bare[start:stop].all())] * (len(inner) + 1)
    pieces = cut_at(graph, cuts)
    # A short link that lies close to a drawn line is still needed if it joins two parts that are.
    needed = pieces.only(np.flatnonzero(wanted).tolist()).degrees > 0
    kept = np.array(wanted) | (np.array(linking) & needed[pieces.ends].all(axis=1))
    rest = pieces.only(np.flatnonzero(kept).tolist())

    nodes = as_complex(rest.nodes)
    pulls = marks[_nearest(marks, nodes, drawn.size)] - nodes
    cut = (rest.degrees < pieces.degrees) & (np.abs(pulls) <= 1.5 * reach)
    return joined(_bent(rest, pulls * cut)).without_spare_nodes()


def _directed_points(graph: Graph) -> tuple[Complex, Complex, Indices]:
    packed, offsets = pack(graph.components)
    points, chains = as_complex(packed), Chains(offsets, np.zeros(len(offsets) - 1, np.bool_))
    return points, unit(points[chains.step(np.array(2))] - points[chains.step(np.array(-2))]), offsets


def _nearest(points: Complex, queries: Complex, size: tuple[int, int]) -> Indices:
    """For each query, the index of the nearest of `points`, to within a pixel."""
    blank = np.ones(size[::-1], np.uint8)
    blank[pixels_at(points, size)] = 0
    labels = cv2.distanceTransformWithLabels(blank, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    cells = np.asarray(labels, np.int32)
    owners = np.zeros(len(points) + 1, np.int64)
    owners[cells[pixels_at(points, size)]] = np.arange(len(points))
    return owners[cells[pixels_at(queries, size)]]


def _runs(bare: Flags, apart: Flags) -> list[tuple[int, int]]:
    """The first and last point of each bare stretch that gets clear of the drawn lines."""
    edges = np.flatnonzero(np.diff(bare, prepend=False, append=False)).reshape(-1, 2).tolist()
    last = len(bare) - 1
    return [
        (start - 1 if start > 2 else 0, stop if stop < last - 1 else last)
        for start, stop in edges
        if apart[start:stop].any()
    ]


def _bent(graph: Graph, pulls: Complex) -> Graph:
    """Move nodes, and let each move fade out along the components that end there."""
    nodes = as_points(as_complex(graph.nodes) + pulls)
    components = []
    for line, ends in zip(graph.components, graph.ends, strict=True):
        along, moved = distances_along(line), as_complex(line).copy()
        for pull, distance in zip(pulls[ends], (along, along[-1] - along), strict=True):
            fade = max(min(6 * abs(pull), along[-1]), 1e-9)
            moved += pull * (1 + np.cos(math.pi * np.minimum(distance / fade, 1))) / 2
        components.append(as_points(moved))
        components[-1][[0, -1]] = nodes[ends]
    return replace(graph, nodes=nodes, components=components)

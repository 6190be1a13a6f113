"""Ink to its component graph (Yang et al., drawing order recovery: key points and components)."""

from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Ink
from robodraw.graph.fitting import fit_curves
from robodraw.graph.graph import Graph, node_pairs
from robodraw.graph.skeleton import Bytes, pixel_graph
from robodraw.graph.topology import Clearance, tidy

BORDER = 2  # blank pixels round the picture, so that no loop checks its bounds
ZOOM = 2
PINHOLE_PIXELS, PINHOLE_WIDTHS = 2, 0.15  # a hole's area, and its side in line widths


def extract(ink: Ink) -> Graph:
    """The centre lines of the ink. Unknown pixels count as paper."""
    darkness = ink.darkness if ink.known is None else ink.darkness * ink.known
    if ink.fine is None or not (ink.fine & ink.mask).any():
        return _centre_lines(darkness)
    plain, fine = _centre_lines(darkness * ~ink.fine), _enlarged_lines(darkness * ink.fine)
    longer = max(plain, fine, key=lambda graph: sum(map(len, graph.components)))
    ends = np.vstack([plain.ends, fine.ends + len(plain.nodes)])
    return Graph(
        np.vstack([plain.nodes, fine.nodes]), plain.components + fine.components, ends, longer.line_width
    )


def _enlarged_lines(darkness: Darkness) -> Graph:
    """Thinning and its repairs work in whole pixels, which is too coarse for a small letter's hooks."""
    left, top, across, down = cv2.boundingRect((darkness > 0).view(np.uint8))
    window = np.pad(darkness[top : top + down, left : left + across], 1)
    enlarged = cv2.resize(window, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    graph, corner = _centre_lines(np.asarray(enlarged)), np.array([left, top]) - 1.5
    nodes, *components = ((points + 0.5) / ZOOM + corner for points in (graph.nodes, *graph.components))
    return Graph(nodes, components, graph.ends, graph.line_width / ZOOM)


def _centre_lines(darkness: Darkness) -> Graph:
    darkness = np.pad(np.asarray(darkness, np.float32), BORDER)
    mask = (darkness >= 0.5).view(np.uint8)
    if not mask.any():
        return Graph(np.empty((0, 2)), [], node_pairs([]))
    _fill_pinholes(mask, darkness)
    clearance: Clearance = np.asarray(cv2.distanceTransform(mask, cv2.DIST_L2, 5), np.float32)
    clearance -= 0.25  # the transform measures to the middle of the first blank pixel
    graph = fit_curves(*tidy(pixel_graph(mask), clearance), darkness, clearance)
    return replace(graph, nodes=graph.nodes - BORDER, components=[line - BORDER for line in graph.components])


def _fill_pinholes(mask: Bytes, darkness: Darkness) -> None:
    """A speck of paper inside a line would be thinned into a loop."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    width = 2 * np.count_nonzero(mask) / sum(map(len, outlines))
    for outline in outlines:
        # A hole's outline runs through the ink round it, the other way from a shape's.
        area = cv2.contourArea(outline, oriented=True)
        if area > 0 and area - len(outline) / 2 + 1 <= max(
            PINHOLE_PIXELS, (PINHOLE_WIDTHS * min(width, 30)) ** 2
        ):
            cv2.fillPoly(mask, [outline], (1,))
            cv2.fillPoly(darkness, [outline], (1,))

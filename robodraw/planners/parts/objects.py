"""A drawing as objects, each an outline with details inside it, and in what order they come."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Mask
from robodraw.core.plane import count_up
from robodraw.planners.parts.components import spaced_points
from robodraw.planners.parts.page import InkLayout, grouped

Strokes = list[Points]
Place = tuple[float, float]

WHOLE, REGION = 100, 48  # the most components in a drawing that is taken whole, and in a region of one
MAP_SIDE, MAP_PEN = 200, 4  # px; lines that merge on such a map belong to one object
OUTLINE_GAP = 15  # px on the map; a narrower gap does not open an outline
EDGE = 0.02  # of a drawing's longer side; a line that ends this near its bounds runs out of it
OUTWARDS = 0.3  # if it meets them at an angle of more than this sine
ON_OUTLINE = 0.4  # of a contour's length, counted up to half the map's side: it may run on inside
FRAME_INK = 0.25  # an outline that is joined to less of its object's ink than this is a frame round others


class Region(NamedTuple):
    """The components of one part, and where it belongs."""

    members: Indices
    of_object: Indices  # all the components of its object; regions of one object share this array
    layer: Literal["frame", "whole", "outline", "details"] = "whole"


def find_objects(page: InkLayout, members: Indices) -> list[Indices]:
    """What lies close together, with all that it encloses. The object with the most ink comes first."""
    silhouettes, pixels, owners = _silhouettes(page, members, gap=1)
    labels = np.asarray(cv2.connectedComponents(silhouettes)[1], np.int64)[pixels[:, 1], pixels[:, 0]]
    groups = grouped(members, labels[np.searchsorted(owners, np.arange(len(members)))])
    return [groups[index] for index in np.argsort(-page.inks(groups), kind="stable")]


def on_outline(page: InkLayout, members: Indices) -> Mask:
    """Which of an object's components belong to contours that run along its edge."""
    outline = ~_is_scenery(page, members)
    figure = members[outline]
    contours = np.unique(page.lines.contours[figure], return_inverse=True)[1]
    if contours.any():
        silhouette, pixels, owners = _silhouettes(page, figure, OUTLINE_GAP)
        at_edge = cv2.distanceTransform(silhouette, cv2.DIST_L2, 3)[pixels[:, 1], pixels[:, 0]] <= MAP_PEN
        on_edge = np.bincount(contours[owners], at_edge)
        shares = on_edge / np.minimum(np.bincount(contours[owners]), MAP_SIDE / 2)
        outline[outline.copy()] = shares[contours] >= min(ON_OUTLINE, shares.max())
    return outline


def _is_scenery(page: InkLayout, members: Indices) -> Mask:
    """Contours that run out of the drawing with a loose end, as the horizon behind a figure does."""
    graph, contours = page.lines.graph, page.lines.contours[members]
    low, high = page.points.min(axis=(0, 1)), page.points.max(axis=(0, 1))
    points = spaced_points([graph.components[member] for member in members], 101)
    tips, inner = points[:, [0, -1]], points[:, [1, -2]]
    gaps, inner_gaps = (np.minimum(places - low, high - places).min(axis=2) for places in (tips, inner))
    leaving = inner_gaps - gaps > OUTWARDS * np.linalg.norm(inner - tips, axis=2)
    loose = leaving & (gaps < EDGE * (high - low).max()) & (graph.degrees[graph.ends[members]] == 1)
    scenery: Mask = np.isin(contours, contours[loose.any(axis=1)])
    is_the_figure = page.ink[members[scenery]].sum() > page.ink[members].sum() / 2
    return np.zeros_like(scenery) if is_the_figure else scenery


def _silhouettes(page: InkLayout, members: Indices, gap: int) -> tuple[NDArray[np.uint8], Indices, Indices]:
    """A map of the lines with all that they enclose, pixels evenly along them, and each pixel's line."""
    curves = [page.lines.graph.components[member] for member in members]
    points = np.concatenate(curves)
    scale = (MAP_SIDE - 1) / max(np.ptp(points, axis=0).max(), 1)
    counts = np.ceil(page.ink[members] * scale).astype(np.int64) + 1
    owners = np.repeat(np.arange(len(curves)), counts)
    sizes = np.array([len(curve) for curve in curves])
    at = (sizes.cumsum() - sizes)[owners] + count_up(counts) / (counts[owners] - 1) * (sizes[owners] - 1)
    places = np.stack([np.interp(at, np.arange(len(points)), points[:, axis]) for axis in (0, 1)], axis=1)
    pixels = ((places - points.min(axis=0)) * scale).astype(np.int64) + OUTLINE_GAP
    canvas = np.zeros((MAP_SIDE + 2 * OUTLINE_GAP,) * 2, np.uint8)
    canvas[pixels[:, 1], pixels[:, 0]] = 1
    grown = cv2.dilate(canvas, _disc(MAP_PEN + gap))
    cv2.fillPoly(grown, cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], (1,))
    return np.asarray(cv2.erode(grown, _disc(gap)), np.uint8), pixels, owners


def _disc(width: int) -> cv2.typing.MatLike:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))


def find_regions(page: InkLayout, members: Indices) -> list[Region]:
    """Object by object. A small object is one region; a larger one is its outline, and then its details."""
    found = []
    waiting = find_objects(page, members)[::-1]
    while waiting:
        group = waiting.pop()
        if len(group) <= WHOLE:
            found.append(Region(group, group))
            continue
        outline = on_outline(page, group)
        frame = np.isin(page.lines.pieces[group], page.lines.pieces[group[outline]])
        if page.ink[group[frame]].sum() < FRAME_INK * page.ink[group].sum():
            waiting += find_objects(page, group[~frame])[::-1]  # the frame goes with the main one
            found += [Region(part, waiting[-1], "frame") for part in halved(page, group[frame], WHOLE)]
            continue
        found += [Region(part, group, "outline") for part in halved(page, group[outline], WHOLE)]
        if not outline.all():
            found += [Region(part, group, "details") for part in halved(page, group[~outline], REGION)]
    return found


def halved(page: InkLayout, members: Indices, most: int) -> list[Indices]:
    """Halve a sketch until its regions are small enough, keeping shapes whole, or failing that, lines."""
    if len(members) <= most:
        return [members]
    for labels in (page.lines.pieces[members], page.lines.contours[members], members):
        units, sizes = np.unique(labels, return_inverse=True, return_counts=True)[1:]
        if len(sizes) > 1 and sizes.max() <= max(0.6 * len(members), most):
            break
    middles = page.points[members, 2]
    centres = np.stack([np.bincount(units, middles[:, axis]) / sizes for axis in (0, 1)], axis=1)
    order = np.argsort(centres[:, centres[units].std(axis=0).argmax()], kind="stable")
    count = 1 + np.abs(sizes[order].cumsum()[:-1] - len(members) / 2).argmin()
    nearer = np.isin(units, order[:count])
    return halved(page, members[nearer], most) + halved(page, members[~nearer], most)


def in_turn(regions: Sequence[Region], ordered: Sequence[Strokes], end: Place | None) -> Strokes:
    """The regions' strokes as one drawing: the main object first, and then the others with little travel."""
    objects: list[Strokes] = []
    to_draw = [(region, strokes) for region, strokes in zip(regions, ordered, strict=True) if strokes]
    for _, of_object in groupby(to_draw, lambda pair: id(pair[0].of_object)):
        (_, first), *others = of_object
        objects.append(list(first))
        for _, layer in groupby(others, lambda pair: pair[0].layer):
            for strokes in _tour([strokes for _, strokes in layer], _pen_after(objects[-1]), None):
                extend(objects[-1], strokes)
    if objects:
        objects[1:] = _tour(objects[1:], _pen_after(objects[0]), end)
    return [stroke for strokes in objects for stroke in strokes]


def extend(strokes: Strokes, more: Strokes) -> None:
    """A line that runs on from one part into the next stays one stroke."""
    if strokes and more and np.array_equal(strokes[-1][-1], more[0][0]):
        more = [np.concatenate([strokes.pop(), more[0][1:]]), *more[1:]]
    strokes += more


def _pen_after(strokes: Strokes) -> Place:
    return strokes[-1][-1, 0], strokes[-1][-1, 1]


def _tour(runs: list[Strokes], start: Place, end: Place | None) -> list[Strokes]:
    """Put whole runs in order by inserting each where it adds the least travel, and then again."""
    starts = np.array([complex(*run[0][0]) for run in runs] + [complex(*end) if end else np.nan])
    ends = np.array([complex(*run[-1][-1]) for run in runs] + [complex(*start)])
    order: list[int] = []
    for new in sorted(range(len(runs)), key=lambda index: -sum(map(len, runs[index]))) * 3:
        if len(order) == len(runs):
            order.remove(new)
        before, after = ends[[-1, *order]], starts[[*order, -1]]
        legs = np.nan_to_num(np.abs([starts[new] - before, after - ends[new], after - before]))
        order.insert(int(np.argmin(legs[0] + legs[1] - legs[2])), new)
    return [runs[index] for index in order]

"""From chains of pixels to smooth curves that meet where the drawn lines met."""

from dataclasses import replace

import numpy as np

from robodraw.core.drawing import Indices, pack, unpack
from robodraw.core.ink import Darkness
from robodraw.core.plane import Complex, Flags, Lengths, as_complex, as_points, tips_of, unit
from robodraw.graph.corners import arm_length, find_corners, rounding
from robodraw.graph.edges import Chains, centred, centred_dots, distances_to_edge
from robodraw.graph.graph import Graph, cut_at, joined
from robodraw.graph.smoothing import smooth
from robodraw.graph.topology import Clearance, clearance_at

BEND_NOISE, MOST_BEND = 0.15, 0.6  # radians between two stretches of an arm
STUB_TURN = 0.6  # radians by which thinning may turn a short piece out of line
RING_OVERLAP = 24  # points added at each end of a ring, so that it is smoothed across its seam


def fit_curves(graph: Graph, tips: set[int], darkness: Darkness, clearance: Clearance) -> Graph:
    """Fit the components of a pixel graph. `tips` are the nodes already placed on sharp turns."""
    pixels, offsets = pack(graph.components)
    radii = clearance_at(clearance, pixels)
    rings = (graph.ends[:, 0] == graph.ends[:, 1]) & (graph.degrees[graph.ends[:, 0]] == 2)
    rings &= (np.diff(offsets) > 1) & np.array([node not in tips for node in graph.ends[:, 0].tolist()])
    chains = Chains(offsets, rings)
    points, half_widths = centred(darkness, as_complex(pixels), radii, chains)
    corners = find_corners(points, radii, chains)

    # From here a point carries its half width as a third column, through every cut.
    lines = unpack(np.column_stack([as_points(points), half_widths]), offsets)
    nodes = np.column_stack([graph.nodes, clearance_at(clearance, graph.nodes)])
    for ring in np.flatnonzero(rings).tolist():
        if corners[ring]:
            start, *others = corners[ring]
            lines[ring] = np.concatenate([lines[ring][start:-1], lines[ring][: start + 1]])
            corners[ring] = [corner - start for corner in others]
            nodes[graph.ends[ring, 0]] = lines[ring][0]
            rings[ring] = False
    pieces = cut_at(Graph(nodes, lines, graph.ends), corners)
    rings = np.repeat(rings, [len(found) + 1 for found in corners])
    fitted = _fit_pieces(pieces, rings, tips, darkness)
    width = 2 * float(np.partition(half_widths, len(points) // 2)[len(points) // 2])
    return replace(joined(fitted), line_width=width).without_spare_nodes()


def _fit_pieces(pieces: Graph, rings: Flags, tips: set[int], darkness: Darkness) -> Graph:
    offsets = np.cumsum([0, *map(len, pieces.components)])
    packed = np.concatenate(pieces.components)
    points, radii = as_complex(packed[:, :2]), np.maximum(packed[:, 2], 0.5)

    node, tip = pieces.ends.ravel(), tips_of(offsets)
    bent = _bent_points(pieces, tips, radii, offsets) * np.repeat(~rings, 2)
    anchor, heading, half_width = _read_arms(points, radii, offsets, bent)
    _straighten_stubs(pieces, points, offsets, anchor, heading, half_width)
    nodes = _place_nodes(pieces, tips, darkness, points[anchor], heading, half_width)
    if len(dots := pieces.ends[np.diff(offsets) == 1, 0]):
        nodes[dots] = centred_dots(darkness, nodes[dots], pieces.nodes[dots, 2])
    nodes[pieces.ends[rings, 0]] = points[offsets[:-1][rings]]

    # Each arm runs straight from its anchor to its node.
    owner = np.repeat(np.arange(len(rings)), np.diff(offsets))
    index = np.arange(len(points))
    for side, near in enumerate([index < anchor[::2][owner], index > anchor[1::2][owner]]):
        points[near] = nodes[pieces.ends[owner[near], side]]
    points[tip] = nodes[node]
    curves = _smooth_pieces(points, radii, offsets, rings)
    for curve, (first, last), ring in zip(curves, pieces.ends.tolist(), rings.tolist(), strict=True):
        if ring:
            nodes[first] = curve[0]
        curve[0], curve[-1] = nodes[first], nodes[last]
    return Graph(as_points(nodes), [as_points(curve) for curve in curves], pieces.ends)


def _arms(offsets: Indices) -> tuple[Indices, Indices, Indices]:
    """For each end of each piece: its point, the step that leads into the piece, and how many steps fit."""
    return tips_of(offsets), np.tile([1, -1], len(offsets) - 1), np.repeat(np.diff(offsets) - 1, 2)


def _bent_points(pieces: Graph, tips: set[int], radii: Lengths, offsets: Indices) -> Indices:
    """How many points of each arm thinning has pulled out of line, counted from its node."""
    tip, inward, steps = _arms(offsets)
    node = pieces.ends.ravel()
    degrees = pieces.degrees[node]
    widest = np.maximum(radii[tip], radii[tip + inward * np.minimum(steps, 2)])
    bent = np.where(degrees > 2, (widest + 2).astype(np.int64), rounding(radii[tip]) + (degrees == 2))
    bent[np.isin(node, list(tips))] *= 3  # the arms of a sharp turn part slowly
    return np.asarray(np.minimum(bent, np.maximum(steps - 1, 0) // 2))


def _read_arms(
    points: Complex, radii: Lengths, offsets: Indices, bent: Indices
) -> tuple[Indices, Complex, Lengths]:
    """Each arm's first sound point (its anchor), its direction from there to the node, and its half width."""
    tip, inward, steps = _arms(offsets)
    anchor = tip + inward * bent
    reach = np.minimum(bent + arm_length(radii[anchor]), steps - bent // 2)
    beyond = 2 * reach - bent
    far, further = tip + inward * reach, tip + inward * np.minimum(beyond, steps)
    heading = unit(points[anchor] - points[far])
    # On a curve, the direction goes on changing between where it was read and the node.
    bend = np.angle(heading * (points[far] - points[further]).conj()) * (beyond < steps - bent)
    heading *= np.exp(1j * np.clip(bend**3 / (bend**2 + BEND_NOISE**2), -MOST_BEND, MOST_BEND))
    return anchor, heading, np.minimum(radii[anchor], radii[far])


def _straighten_stubs(
    pieces: Graph, points: Complex, offsets: Indices, anchor: Indices, heading: Complex, radii: Lengths
) -> None:
    """A piece from a junction to a corner just beyond is too short to show its own direction.

    Where it carries on a longer piece, it is put on that one's line. `points` and `heading` are changed.
    """
    node = pieces.ends.ravel()
    degrees, short = pieces.degrees[node], _arms(offsets)[2] <= arm_length(radii) + 1
    stubs = np.flatnonzero(short & (degrees > 2) & (degrees[np.arange(len(node)) ^ 1] == 2))
    arms = pieces.arms() if len(stubs) else []
    for stub in stubs.tolist():
        own = points[offsets[stub // 2] : offsets[stub // 2 + 1]]
        outward = (own[-1] - own[0]) * (-1 if stub % 2 else 1)
        turns = {
            arm: abs(np.angle(outward * heading[arm].conj())) for arm in arms[node[stub]] if not short[arm]
        }
        if not turns or turns[arm := min(turns, key=turns.__getitem__)] > STUB_TURN:
            continue
        aside = ((own - points[anchor[arm]]) * heading[arm].conj()).imag
        if np.abs(aside).max() < radii[arm]:
            own -= 1j * heading[arm] * aside
            heading[stub], heading[stub ^ 1] = -heading[arm], heading[arm]


def _place_nodes(
    pieces: Graph, tips: set[int], darkness: Darkness, anchors: Complex, headings: Complex, radii: Lengths
) -> Complex:
    """Put each node where its arms' lines meet, and a line's end half its width inside the ink's."""
    node, degrees = pieces.ends.ravel(), pieces.degrees
    starts, room = as_complex(pieces.nodes[:, :2]), pieces.nodes[:, 2]
    # Least squares over the distances to the arms' lines, with a slight pull to where thinning left the node.
    normals = 1j * headings
    pull, skew = np.zeros((2, len(starts)), np.complex128)
    np.add.at(pull, node, normals * ((anchors - starts[node]) * normals.conj()).real)
    np.add.at(skew, node, normals**2 / 2)
    even = degrees / 2 + 0.05
    shifts = (even * pull - skew * pull.conj()) / (even**2 - np.abs(skew) ** 2)
    limits = np.minimum(np.abs(shifts), np.where(degrees > 2, 0.7 * room + 1.5, 2 * room + 1))
    limits[list(tips)] = 0
    directions = unit(shifts)
    margins = np.full(len(starts), np.inf)
    np.minimum.at(margins, node, radii)
    margins[degrees == 0] = 0

    loose = degrees[node] == 1
    ends = node[loose]
    limits[ends] = np.abs(starts[ends] - anchors[loose]) + 2 * radii[loose] + 2
    starts[ends], directions[ends] = anchors[loose], headings[loose]
    reach = distances_to_edge(darkness, starts, directions, limits + margins) - margins
    return np.asarray(starts + directions * np.maximum(reach, 0))


def _smooth_pieces(points: Complex, radii: Lengths, offsets: Indices, rings: Flags) -> list[Complex]:
    """Space each piece's points evenly, more widely on wide lines, and smooth them."""
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    starts = along[offsets[:-1]]
    lengths = along[offsets[1:] - 1] - starts
    typical_radii = np.diff(offsets) / np.add.reduceat(1 / radii, offsets[:-1])
    steps = np.ceil(lengths / np.maximum(typical_radii / 3, 1)).astype(np.int64)
    steps = np.maximum(steps, np.diff(offsets) > 1)
    overlap = RING_OVERLAP * rings
    counts = steps + 1 + 2 * overlap
    bounds = np.concatenate([[0], np.cumsum(counts)])
    owner = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(bounds[-1]) - (bounds[:-1] + overlap)[owner]) / np.maximum(steps, 1)[owner]
    at = starts[owner] + lengths[owner] * np.where(rings[owner], shares % 1, shares)
    tolerances = 0.4 + 0.1 * np.interp(at, along, radii)
    samples = np.interp(at, along, points)
    curve = smooth(samples, bounds, tolerances, spread=4.5, rounds=2)
    curve += smooth(samples - curve, bounds, tolerances, spread=4.5)  # gives back what tight curves lost
    kept = zip((bounds[:-1] + overlap).tolist(), (bounds[1:] - overlap).tolist(), strict=True)
    return [curve[start:stop] for start, stop in kept]

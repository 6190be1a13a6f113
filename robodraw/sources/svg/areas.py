"""Cut lines by many areas at once, without building a polygon for any of them.

An area is just its rings and its fill rule, so one that crosses itself costs no more than any other. A short
piece of line tries the areas near it from the top down, and stops as soon as it is covered.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Mask
from robodraw.core.jit import jit
from robodraw.sources.svg.lines import Floats, Lines, ranges

BARE = -1  # no area
MOST_WORK = 2e10  # edges tried, which is about a minute
_SAMPLE = 5000  # segments from which the work is estimated
_CELLS_A_SIDE, _CELLS_AN_AREA = 512, 40
_BANDS_AN_EDGE = 2  # on average; more bands hold fewer edges each, and take more memory
_AND, _OR, _MINUS = 0b1000, 0b1110, 0b0010  # truth tables: bit (in first + 2 * in second)


class _Index(NamedTuple):
    """An area's edges are sorted into parallel bands, so a point need only count those of its band."""

    starts: Points  # of each edge; x and y are swapped for an area that is `turned`
    ends: Points
    turned: Mask
    even_odd: Mask
    window: Indices  # another area, outside which this one does not count
    boxes: Floats  # left, top, right, bottom
    first_band: Indices
    bands_a_unit: Floats
    band_offsets: Indices
    band_edges: Indices
    grid: Floats  # left, top, the side of a cell, columns, rows
    cell_offsets: Indices
    cell_areas: Indices  # ascending in each cell


class Areas:
    """The areas enclosed by each shape of `rings`, later ones on top. Edges count to within `tolerance`."""

    def __init__(self, rings: Lines, even_odd: Mask, tolerance: float, window: Indices | None = None) -> None:
        self.count, self._tolerance = len(even_odd), tolerance
        self.boxes = rings.boxes(self.count)
        self._rings, self._even_odd = rings, even_odd
        self._window = np.full(self.count, BARE) if window is None else window

    def keep(
        self, lines: Lines, low: Indices, high: Indices, keeps: Mask, both_sides: bool = False
    ) -> tuple[Lines, Indices]:
        """The parts of lines whose top area, of those from `low` to before `high`, is one that `keeps`.

        `low` and `high` go by the line's shape, and `keeps[BARE]` is for no area. A line along an edge
        stays if it would on either side. Also returns, for each shape, an area on which it was kept.
        """
        segments, shares, tops = self._pieces(lines, low, high, keeps, both_sides)
        ground = np.full(len(low), BARE)
        ground[lines.shapes[segments]] = tops
        return lines.pieces(segments, shares), ground

    def topmost(self, points: Points, below: int = 1) -> Indices:
        """Of the areas numbered under `below`, the one on top at each point, or BARE."""
        doubled = np.arange(2 * len(points))
        dots = Lines(points[doubled // 2], doubled % 2 == 0, np.zeros_like(doubled))
        everything = np.array([0]), np.array([below]), np.ones(self.count + 1, bool)
        return self._pieces(dots, *everything, False)[2]

    def _pieces(
        self, lines: Lines, low: Indices, high: Indices, keeps: Mask, both_sides: bool
    ) -> tuple[Indices, Floats, Indices]:
        segments = lines.segments
        index = self._index(lines.points)

        def run(chosen: Indices, room: int) -> tuple[Floats, int]:
            while True:
                found = np.empty((room, 4))
                rule = keeps, _AND if both_sides else _OR, self._tolerance
                count, work = _cut(index, lines.points, chosen, lines.shapes, low, high, *rule, found)
                if count <= room:
                    return found[:count], work
                room = count

        step, room = len(segments) // _SAMPLE, len(segments)
        if step > 1:
            sample, work = run(np.ascontiguousarray(segments[::step]), 2 * _SAMPLE)
            if work * step > MOST_WORK:
                raise RobodrawError(
                    "Too many of the SVG's shapes overlap to work out which lines they hide; flatten it, or"
                    " draw every line with --see-through."
                )
            room = max(room, len(sample) * step)
        found = run(segments, 2 * room)[0]
        return found[:, 0].astype(np.int64), found[:, 1:3], found[:, 3].astype(np.int64)

    def _index(self, near: Points) -> _Index:
        rings, boxes = self._rings, self.boxes
        following = np.arange(1, len(rings.points) + 1)
        following[rings.offsets[1:] - 1] = rings.offsets[:-1]
        starts, ends, owner = rings.points.copy(), rings.points[following], rings.shapes
        sizes = np.maximum(boxes[:, 2:] - boxes[:, :2], self._tolerance)
        # How many edges a line across the area meets, on average, decides which way its bands run.
        across, down = (
            np.bincount(owner, np.abs(ends[:, a] - starts[:, a]), self.count) / sizes[:, a] for a in (0, 1)
        )
        turned = across < down
        starts[turned[owner]], ends[turned[owner]] = starts[turned[owner], ::-1], ends[turned[owner], ::-1]
        edges = np.bincount(owner, minlength=self.count)
        bands = (_BANDS_AN_EDGE * edges / np.maximum(np.minimum(across, down), 8)).astype(np.int64) + 1
        first_band, per_unit = np.append(0, np.cumsum(bands)), bands / np.where(turned, *sizes.T)
        origin = np.where(turned, boxes[:, 0], boxes[:, 1])[owner]
        lowest, highest = (
            np.minimum(
                ((pick(starts[:, 1], ends[:, 1]) - origin) * per_unit[owner]).astype(np.int64),
                bands[owner] - 1,
            )
            for pick in (np.minimum, np.maximum)
        )
        edge, nth = ranges(highest - lowest + 1)
        by_band = _grouped((first_band[owner] + lowest)[edge] + nth, edge, first_band[-1])
        grid, cell_offsets, cell_areas = self._grid(near, np.flatnonzero(edges))
        return _Index(
            starts,
            ends,
            turned,
            self._even_odd,
            self._window,
            boxes,
            first_band,
            per_unit,
            *by_band,
            grid,
            cell_offsets,
            cell_areas,
        )

    def _grid(self, near: Points, areas: Indices) -> tuple[Floats, Indices, Indices]:
        """Which areas come within half a cell of each cell of a grid over the points."""
        corner, far = (near.min(axis=0), near.max(axis=0)) if len(near) else np.zeros((2, 2))
        side = max(float((far - corner).max()) / _CELLS_A_SIDE, 8 * self._tolerance)
        while True:
            shape = ((far - corner) // side).astype(np.int64) + 1
            margin = side / 2 + 2 * self._tolerance
            first = ((self.boxes[areas, :2] - margin - corner) // side).clip(0, shape).astype(np.int64)
            after = ((self.boxes[areas, 2:] + margin - corner) // side + 1).clip(0, shape).astype(np.int64)
            spans = after - first
            if spans.prod(axis=1).sum() <= _CELLS_AN_AREA * len(areas):
                break
            side *= 1.5
        area, nth = ranges(spans.prod(axis=1))
        cells = (first[area, 1] + nth // spans[area, 0]) * shape[0] + first[area, 0] + nth % spans[area, 0]
        return np.array([*corner, side, *shape]), *_grouped(cells, areas[area], shape.prod())


def _grouped(keys: Indices, values: Indices, count: int) -> tuple[Indices, Indices]:
    return np.append(0, np.cumsum(np.bincount(keys, minlength=count))), values[
        np.argsort(keys, kind="stable")
    ]


@jit
def _cut(
    index: _Index,
    points: Points,
    segments: Indices,
    shapes: Indices,
    low: Indices,
    high: Indices,
    keeps: Mask,
    sides: int,
    tolerance: float,
    found: NDArray[np.float64],
) -> tuple[int, int]:
    """Fill `found` with rows of segment, first share, last share and area; return the count and the work."""
    left, top, side, columns, rows = index.grid
    whole, nothing = np.arange(2.0), np.empty(0)
    count = work = 0
    for segment in segments:
        x, y = points[segment, 0], points[segment, 1]
        dx, dy = points[segment + 1, 0] - x, points[segment + 1, 1] - y
        length, shape = np.hypot(dx, dy), shapes[segment]
        ux, uy = (dx / length, dy / length) if length > 0 else (1.0, 0.0)
        pieces, ground, reached = int(length / side) + 1, BARE, -1.0
        for piece in range(pieces):
            x0, y0 = x + dx * piece / pieces, y + dy * piece / pieces
            column = min(max((x0 + dx / pieces / 2 - left) // side, 0), columns - 1)
            cell = int(min(max((y0 + dy / pieces / 2 - top) // side, 0), rows - 1) * columns + column)
            first, after = index.cell_offsets[cell], index.cell_offsets[cell + 1]
            after = first + np.searchsorted(index.cell_areas[first:after], high[shape])
            result = nothing
            for offset in (-tolerance, tolerance):
                probe = x0 - uy * offset, y0 + ux * offset, ux, uy, max(length / pieces, tolerance / 1000)
                bare, kept, at = whole, nothing, after - 1
                while at >= first and index.cell_areas[at] >= low[shape] and len(bare):
                    area = part = index.cell_areas[at]
                    at, covered = at - 1, bare
                    while part != BARE and len(covered):
                        work += 1
                        if _misses(index.boxes, part, probe):
                            covered = nothing
                            break
                        inside, tried = _inside(index, part, probe, tolerance)
                        covered, part, work = (
                            _combined(covered, inside, _AND),
                            index.window[part],
                            work + tried,
                        )
                    if len(covered):
                        bare = _combined(bare, covered, _MINUS)
                        if keeps[area]:
                            kept, ground = _combined(kept, covered, _OR), area
                if keeps[BARE]:
                    kept = _combined(kept, bare, _OR)
                result = _combined(result, kept, _OR if offset < 0 else sides)
            for at in range(0, len(result), 2):
                begin = (piece + result[at]) / pieces
                count += begin != reached
                if count <= len(found):
                    if begin != reached:
                        found[count - 1, 0], found[count - 1, 1] = segment, begin
                    found[count - 1, 2], found[count - 1, 3] = (piece + result[at + 1]) / pieces, ground
                reached = (piece + result[at + 1]) / pieces
    return count, work


@jit
def _misses(boxes: Floats, area: int, probe: tuple[float, float, float, float, float]) -> bool:
    x, y, ux, uy, length = probe
    x1, y1 = x + ux * length, y + uy * length
    beside = max(x, x1) < boxes[area, 0] or min(x, x1) > boxes[area, 2]
    return bool(beside or max(y, y1) < boxes[area, 1] or min(y, y1) > boxes[area, 3])


@jit
def _inside(
    index: _Index, area: int, probe: tuple[float, float, float, float, float], tolerance: float
) -> tuple[Floats, int]:
    """The shares of a piece at which it enters and leaves an area, in turn, and how many edges were tried."""
    x, y, ux, uy, length = probe
    origin = index.boxes[area, 1]
    if index.turned[area]:
        x, y, ux, uy, origin = y, x, uy, ux, index.boxes[area, 0]
    lead = 0.618 * tolerance  # winding is counted from a little before, since lines often start on an edge
    x, y = x - ux * lead, y - uy * lead
    base, last = index.first_band[area], index.first_band[area + 1] - index.first_band[area] - 1
    scale = index.bands_a_unit[area]
    home = int(min(max((y - origin) * scale, 0), last))
    other = int(min(max((y + uy * (lead + length) - origin) * scale, 0), last))
    lowest, highest = min(home, other), max(home, other)
    tried = index.band_offsets[base + highest + 1] - index.band_offsets[base + lowest]
    crossings, winding, count = np.empty((tried, 2)), 0, 0
    for band in range(lowest, highest + 1):
        for at in range(index.band_offsets[base + band], index.band_offsets[base + band + 1]):
            edge = index.band_edges[at]
            ax, ay = index.starts[edge, 0] - x, index.starts[edge, 1] - y
            bx, by = index.ends[edge, 0] - x, index.ends[edge, 1] - y
            if band == home and (ay > 0) != (by > 0) and (ax * by - ay * bx > 0) == (by > 0):
                winding += 1 if by > 0 else -1
            from_a, from_b = ux * ay - uy * ax, ux * by - uy * bx
            if (from_a > 0) == (from_b > 0):
                continue
            if (
                band > lowest
                and int((min(index.starts[edge, 1], index.ends[edge, 1]) - origin) * scale) < band
            ):
                continue  # it was met in the band before
            distance = (ax * by - ay * bx) / (from_b - from_a)
            if 0 < distance < lead + length:
                place = count
                while place and crossings[place - 1, 0] > distance:
                    crossings[place, 0], crossings[place, 1] = (
                        crossings[place - 1, 0],
                        crossings[place - 1, 1],
                    )
                    place -= 1
                crossings[place, 0], crossings[place, 1] = distance, -1 if from_b > 0 else 1
                count += 1
    shares, toggles = np.empty(count + 2), 0
    for at in range(count + 2):
        if 0 < at <= count:
            winding += int(crossings[at - 1, 1])
        inside = at <= count and (winding % 2 != 0 if index.even_odd[area] else winding != 0)
        if inside != (toggles % 2 == 1):
            shares[toggles] = (
                0.0 if at == 0 else 1.0 if at > count else max(crossings[at - 1, 0] - lead, 0) / length
            )
            toggles += 1
    return shares[:toggles], tried


@jit
def _combined(first: Floats, second: Floats, table: int) -> Floats:
    """A set operation on two sets of intervals, each given as its sorted ends."""
    result, count, i, j = np.empty(len(first) + len(second)), 0, 0, 0
    while i < len(first) or j < len(second):
        at = min(first[i] if i < len(first) else np.inf, second[j] if j < len(second) else np.inf)
        while i < len(first) and first[i] == at:
            i += 1
        while j < len(second) and second[j] == at:
            j += 1
        if table >> (i % 2 + j % 2 * 2) & 1 != count % 2:
            result[count] = at
            count += 1
    return result[:count]

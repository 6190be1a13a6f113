"""Divide a picture into the parts that the networks order: lines of writing into glyphs, sketches into regions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.drawing import Indices, Points
from robodraw.options import Script
from robodraw.planners.dor.components import Lines, spaced_points

Numbers = NDArray[np.float64]

WHOLE, REGION, RUN = (
    100,
    40,
    36,
)  # the most components in a picture taken whole, a region, and joined-up letters
MOST_SKEW = 0.26  # radians by which lines of writing may slope


class Passage(NamedTuple):
    """Parts that belong together. Writing keeps their order; a sketch's regions may be drawn in any."""

    parts: list[Indices]
    script: Script


@dataclass(frozen=True)
class _Page:
    lines: Lines
    points: Points  # (components, 5, 2), turned so that writing runs level
    weights: Numbers  # the ink of each component

    def extent(self, members: Indices) -> Numbers:
        return np.asarray(np.maximum(np.ptp(self.points[members], axis=(0, 1)), self.lines.graph.line_width))

    def pieces(self, members: Indices) -> list[Indices]:
        return _grouped(members, self.lines.pieces[members])


def lay_out(lines: Lines, script: Script) -> list[Passage]:
    points = spaced_points(lines.graph.components, 5)
    weights = np.linalg.norm(np.diff(points, axis=1), axis=2).sum(axis=1) + lines.graph.line_width
    everything, upright = np.arange(len(points)), _Page(lines, points, weights)
    if script != "sketch" and (passages := _writing(upright, script)):
        return passages
    if len(everything) <= WHOLE:
        return [Passage([everything], script)]
    return [Passage(_regions(upright, everything), "sketch")]


def _grouped(members: Indices, labels: Indices) -> list[Indices]:
    order = np.argsort(labels, kind="stable")
    return np.split(members[order], np.flatnonzero(np.diff(labels[order])) + 1)


def _median(values: Numbers, weights: Numbers) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]])


def _writing(page: _Page, script: Script) -> list[Passage]:
    """Lines of writing from the top down, with any figures among them; nothing if this is not writing."""
    everything = np.arange(len(page.points))
    pieces = page.pieces(everything)
    heights = np.array([page.extent(piece)[1] for piece in pieces])
    inks = np.array([page.weights[piece].sum() for piece in pieces])
    height, (across, down) = _median(heights, np.sqrt(inks)), page.extent(everything)
    if max(across, down) < 2.5 * height and across < 1.7 * down:
        return []
    if len(pieces) >= 6:
        page = _levelled(page, height)
    tall = np.isin(
        page.lines.pieces,
        [page.lines.pieces[p[0]] for p, h in zip(pieces, heights, strict=True) if h > 5 * height],
    )
    rows = _rows(page, everything[~tall], height)
    shapes = np.array([page.extent(row) for row in rows])
    cells = shapes[:, 0] / shapes[:, 1]  # about how many glyphs would fit
    inks = np.array([page.weights[row].sum() for row in rows])
    sizes = np.array([len(row) for row in rows])
    written = (cells > 1.7) & (sizes < 70 * cells)
    if len(everything) <= WHOLE and (len(rows) > 1 or tall.any()):
        # One glyph may have rows too, but few and short ones, or mere bars and dots.
        dense = (cells > 2.2) & (inks > 1.5 * shapes[:, 0]) & (shapes[:, 1] > 0.5 * shapes[:, 1].max())
        if cells[dense].sum() < 6.5 or inks[dense].sum() < 0.75 * page.weights.sum():
            return []
    elif not written.any() or inks[written].sum() < 0.5 * page.weights.sum():
        return []
    usual = _median(shapes[written, 1], inks[written])
    written |= (shapes[:, 1] < 1.5 * usual) & (sizes <= WHOLE)  # a paragraph's last word
    if script == "auto":
        script = _script(page, [row for row, text in zip(rows, written, strict=True) if text])
    passages = [
        Passage(_glyphs(page, row, script), script) if text else Passage(_regions(page, row), "sketch")
        for row, text in zip(rows, written, strict=True)
    ]
    if len(passages) == 1 and len(passages[0].parts) == 1 and not tall.any():
        return []
    return passages + ([Passage(_regions(page, everything[tall]), "sketch")] if tall.any() else [])


def _profile(levels: Numbers, weights: Numbers, height: float) -> tuple[Numbers, Numbers]:
    """How much ink lies at each level, smoothed over a part of a letter's height."""
    step = height / 8
    counts = np.bincount(
        ((levels - levels.min()) / step).astype(int).ravel(), np.repeat(weights, levels.shape[1])
    )
    smooth = np.convolve(counts, np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2))[6:-6]
    return levels.min() + (np.arange(len(counts)) + 0.5) * step, np.asarray(smooth, float)


def _levelled(page: _Page, height: float) -> _Page:
    """Writing is level when its ink falls into the sharpest bands."""

    def turned(angle: float) -> Points:
        return np.asarray(page.points @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])

    def sharpness(angle: float) -> float:
        return float((_profile(turned(angle)[..., 1], page.weights, height)[1] ** 2).sum())

    angle = max(np.linspace(-MOST_SKEW, MOST_SKEW, 41).tolist(), key=sharpness)
    return _Page(page.lines, turned(angle), page.weights) if sharpness(angle) > 1.05 * sharpness(0) else page


def _rows(page: _Page, members: Indices, height: float) -> list[Indices]:
    levels, ink = _profile(page.points[members, :, 1], page.weights[members], height)
    borders, peak, valley = [], 0, 0
    for index in range(len(ink)):
        if ink[index] < ink[valley]:
            valley = index
        elif ink[valley] < 0.4 * min(ink[peak], ink[index]):
            borders.append(levels[valley])
            peak = valley = index
        if ink[index] > ink[peak]:
            peak = valley = index
    own = np.searchsorted(borders, page.points[:, 2, 1])
    row_of = own.copy()
    for piece in page.pieces(members):  # a piece stays whole, unless it joins two lines
        shares = np.bincount(own[piece], page.weights[piece])
        if page.extent(piece)[1] < 2.5 * height or shares.max() > 0.7 * shares.sum():
            row_of[piece] = shares.argmax()
    rows = _grouped(members, row_of[members])
    while len(rows) > 1:  # dots and accents join the nearer line
        tops, bottoms = (np.array([end(page.points[row, :, 1]) for row in rows]) for end in (np.min, np.max))
        slight = int(np.argmin(bottoms - tops))
        if bottoms[slight] - tops[slight] >= 0.6 * height:
            break
        gaps = np.concatenate([[np.inf], tops[1:] - bottoms[:-1], [np.inf]])
        first = slight - int(gaps[slight] < gaps[slight + 1])
        rows[first : first + 2] = [np.concatenate(rows[first : first + 2])]
    return rows


def _script(page: _Page, rows: list[Indices]) -> Script:
    """An upright line through Chinese writing crosses about three strokes; through Latin, fewer than two."""
    level = covered = 0.0
    for row in rows:
        x = page.points[row, :, 0]
        order = np.argsort(x.min(axis=1))
        left, right = x.min(axis=1)[order], np.maximum.accumulate(x.max(axis=1)[order])
        covered += right[-1] - left[0] - np.maximum(left[1:] - right[:-1], 0).sum()
        level += np.abs(np.diff(x, axis=1)).sum()
    return "cjk" if level > 2.5 * covered else "latin"


def _glyphs(page: _Page, row: Indices, script: Script) -> list[Indices]:
    """A line's glyphs from left to right."""
    pieces = sorted(page.pieces(row), key=lambda piece: page.points[piece, :, 0].min())
    spans = np.array([[page.points[piece, :, 0].min(), page.points[piece, :, 0].max()] for piece in pieces])
    height = _median(
        np.array([page.extent(p)[1] for p in pieces]), np.array([page.weights[p].sum() for p in pieces])
    )
    if script == "cjk":
        labels = _squares(spans, page.extent(row)[1])
    else:
        labels = _letters(page, pieces, spans, height)
    glyphs = _grouped(np.concatenate(pieces), np.repeat(labels, [len(piece) for piece in pieces]))
    most = WHOLE if script == "cjk" else RUN
    return [run for glyph in glyphs for run in _runs(page, glyph, most, height)]


def _squares(spans: Numbers, height: float) -> Indices:
    """Part a line at its widest gaps, until what is left is no wider than a character."""
    gaps = spans[1:, 0] - np.maximum.accumulate(spans[:-1, 1])
    starts = np.zeros(len(spans), bool)
    waiting = [(0, len(spans))]
    while waiting:
        first, end = waiting.pop()
        if end - first > 1 and np.ptp(spans[first:end]) > 1.2 * height:
            cut = first + 1 + int(np.argmax(gaps[first : end - 1]))
            starts[cut] = True
            waiting += [(first, cut), (cut, end)]
    return starts.cumsum()


def _letters(page: _Page, pieces: list[Indices], spans: Numbers, height: float) -> Indices:
    """Pieces that lie over one another are one letter, and a dot or an accent joins the letter below it."""
    boxes = np.array([[page.points[piece, :, 1].min(), page.points[piece, :, 1].max()] for piece in pieces])
    small = (np.ptp(boxes, axis=1) < 0.35 * height) & (np.ptp(spans, axis=1) < 0.6 * height)
    marks = small & (
        boxes[:, 1] < np.median(boxes[~small].mean(axis=1) if not small.all() else -np.inf) - 0.2 * height
    )
    labels = np.arange(len(pieces))
    left = right = -np.inf
    current = 0
    for index in np.flatnonzero(~marks).tolist():
        start, end = spans[index]
        if min(right, end) - start < 0.6 * min(end - start, right - left) or start > right:
            current, left = index, start
        labels[index], right = current, max(end, right) if current != index else end
    if marks.any():
        bodies = np.flatnonzero(~marks)
        points = np.concatenate([page.points[pieces[index]].reshape(-1, 2) for index in bodies])
        owners = np.repeat(labels[bodies], [5 * len(pieces[index]) for index in bodies])
        for index in np.flatnonzero(marks):
            gaps = np.hypot(*((points - [spans[index].mean(), boxes[index, 1]]) * [2, 1]).T)
            if gaps.min() < 1.2 * height:
                labels[index] = owners[gaps.argmin()]
    return labels


def _runs(page: _Page, members: Indices, most: int, height: float) -> list[Indices]:
    """Cut a long joined-up word near its middle, where the fewest lines connect the two sides."""
    width, tall = page.extent(members)
    if len(members) <= most and (len(members) < 12 or width < 4 * max(tall, height)):
        return [members]
    members = members[np.argsort(page.points[members, :, 0].mean(axis=1), kind="stable")]
    nodes = np.unique(page.lines.graph.ends[members], return_inverse=True)[1].reshape(-1, 2)
    first, last = np.full(nodes.max() + 1, len(members)), np.zeros(nodes.max() + 1, int)
    np.minimum.at(first, nodes, np.arange(len(members))[:, None])
    np.maximum.at(last, nodes, np.arange(len(members))[:, None])
    shared = (np.bincount(first, minlength=len(members)) - np.bincount(last, minlength=len(members))).cumsum()
    reach = np.maximum.accumulate(page.points[members, :, 0].max(axis=1))
    back = np.minimum.accumulate(page.points[members[::-1], :, 0].min(axis=1))[::-1]
    cuts = np.arange(max(len(members) // 4, 1), 3 * len(members) // 4 + 1)
    overlaps = (reach[cuts - 1] - back[cuts]) / height
    cut = cuts[np.argmin(shared[cuts - 1] + 3 * overlaps + np.abs(cuts / len(members) - 0.5))]
    return _runs(page, members[:cut], most, height) + _runs(page, members[cut:], most, height)


def _regions(page: _Page, members: Indices) -> list[Indices]:
    """Halve a sketch until its regions are small enough, keeping shapes whole, or failing that, lines."""
    if len(members) <= REGION:
        return [members]
    for labels in (page.lines.pieces[members], page.lines.chains[members], members):
        units, sizes = np.unique(labels, return_inverse=True, return_counts=True)[1:]
        if sizes.max() <= max(0.6 * len(members), REGION):
            break
    middles = page.points[members, 2]
    centres = np.stack([np.bincount(units, middles[:, axis]) / sizes for axis in (0, 1)], axis=1)
    order = np.argsort(centres[:, centres[units].std(axis=0).argmax()], kind="stable")
    count = 1 + np.abs(sizes[order].cumsum()[:-1] - len(members) / 2).argmin()
    nearer = np.isin(units, order[:count])
    return _regions(page, members[nearer]) + _regions(page, members[~nearer])

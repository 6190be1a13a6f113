"""Find the lines of a page of writing, and the glyphs of a line."""

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.planners.parts.page import InkLayout, Numbers, grouped

MOST_SKEW = 0.26  # radians by which lines may slope
RUN = 36  # the most components in a run of joined-up letters


def levelled(page: InkLayout, height: float) -> InkLayout:
    """Writing is level when its ink falls into the sharpest bands."""

    def sharpness(angle: float) -> float:
        return float((_profile(page.turned(angle).points[..., 1], page.ink, height)[1] ** 2).sum())

    angle = max(np.linspace(-MOST_SKEW, MOST_SKEW, 41).tolist(), key=sharpness)
    return page.turned(angle) if sharpness(angle) > 1.05 * sharpness(0) else page


def _profile(levels: Numbers, ink: Numbers, height: float) -> tuple[Numbers, Numbers]:
    """Levels, and the ink at each, smoothed over a part of a letter's height."""
    step = height / 8
    bands = ((levels - levels.min()) / step).astype(int)
    counts = np.bincount(bands.ravel(), np.repeat(ink, levels.shape[1]))
    smooth = np.convolve(counts, np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2))[6:-6]
    return levels.min() + (np.arange(len(counts)) + 0.5) * step, np.asarray(smooth, float)


def find_rows(page: InkLayout, members: Indices, height: float) -> list[Indices]:
    """From the top down, parted at blank bands and at the deep valleys of the ink's profile."""
    levels, ink = _profile(page.points[members, :, 1], page.ink[members], height)
    tops, bottoms = (np.sort(end(page.points[members, :, 1], axis=1)) for end in (np.min, np.max))
    borders = bottoms[:-1][tops[1:] - bottoms[:-1] > 0.1 * height].tolist()
    peak = valley = 0
    for index in range(len(ink)):
        if ink[index] < ink[valley]:
            valley = index
        elif ink[valley] < 0.4 * min(ink[peak], ink[index]):
            borders.append(levels[valley])
            peak = valley = index
        if ink[index] > ink[peak]:
            peak = valley = index
    row_of = np.searchsorted(sorted(borders), page.points[:, 2, 1])
    for piece in page.pieces(members):  # a piece stays whole, unless it joins two lines
        shares = np.bincount(row_of[piece], page.ink[piece])
        if page.extent(piece)[1] < 2.5 * height or shares.max() > 0.7 * shares.sum():
            row_of[piece] = shares.argmax()
    rows = grouped(members, row_of[members])
    while len(rows) > 1:  # dots and accents join the nearer line
        tops, bottoms = page.spans(rows, 1).T
        slight = int(np.argmin(bottoms - tops))
        if bottoms[slight] - tops[slight] >= 0.6 * height:
            break
        gaps = np.concatenate([[np.inf], tops[1:] - bottoms[:-1], [np.inf]])
        first = slight - int(gaps[slight] < gaps[slight + 1])
        rows[first : first + 2] = [np.concatenate(rows[first : first + 2])]
    return rows


def crossings(page: InkLayout, row: Indices) -> float:
    """How many strokes an upright line through the row's ink meets: about 3 in Chinese, 2 in Latin."""
    x = page.points[row, :, 0]
    order = np.argsort(x.min(axis=1))
    left, right = x.min(axis=1)[order], np.maximum.accumulate(x.max(axis=1)[order])
    covered = right[-1] - left[0] - np.maximum(left[1:] - right[:-1], 0).sum()
    return float(np.abs(np.diff(x, axis=1)).sum() / max(covered, 1))


def chineseness(page: InkLayout, row: Indices) -> float:
    """Above 1 for Chinese: digits are as dense as simple characters, but far less straight."""
    chords = np.hypot(*(page.points[row, -1] - page.points[row, 0]).T) + page.lines.graph.line_width
    straight = np.average(chords > 0.96 * page.ink[row], weights=page.ink[row])
    return float(crossings(page, row) + 1.5 * straight) / 3.2


def find_characters(page: InkLayout, row: Indices) -> list[Indices]:
    """Part a Chinese line at its widest gaps, until nothing is wider than a character."""
    pieces, spans = _from_the_left(page, row)
    gaps = spans[1:, 0] - np.maximum.accumulate(spans[:-1, 1])
    widest = 1.2 * page.extent(row)[1]
    characters, waiting = [], [(0, len(pieces))]
    while waiting:
        first, end = waiting.pop()
        if end - first == 1 or np.ptp(spans[first:end]) <= widest:
            characters.append(np.concatenate(pieces[first:end]))
        else:
            cut = first + 1 + int(np.argmax(gaps[first : end - 1]))
            waiting += [(cut, end), (first, cut)]
    return characters


def find_letters(page: InkLayout, row: Indices) -> list[Indices]:
    """Pieces that lie over one another are one letter, and a dot or an accent joins the letter below it."""
    pieces, spans = _from_the_left(page, row)
    height, levels = page.letter_height(pieces), page.spans(pieces, 1)
    small = (np.ptp(levels, axis=1) < 0.35 * height) & (np.ptp(spans, axis=1) < 0.6 * height)
    marks = small & (levels[:, 1] < np.median(levels.mean(axis=1)) - 0.2 * height)
    labels, bodies = np.arange(len(pieces)), np.flatnonzero(~marks)
    letter, right = bodies[0], -np.inf
    for index in bodies:
        start, end = spans[index]
        if min(right, end) - start < 0.6 * min(end - start, right - spans[letter, 0]) or start > right:
            letter, right = index, end
        labels[index], right = letter, max(right, end)
    points = np.concatenate([page.points[pieces[index]].reshape(-1, 2) for index in bodies])
    owners = np.repeat(labels[bodies], [page.points[pieces[index], :, 0].size for index in bodies])
    for index in np.flatnonzero(marks):
        gaps = np.hypot(*((points - [spans[index].mean(), levels[index, 1]]) * [2, 1]).T)
        if gaps.min() < 1.2 * height:
            labels[index] = owners[gaps.argmin()]
    letters = grouped(np.concatenate(pieces), np.repeat(labels, [len(piece) for piece in pieces]))
    return [run for members in letters for run in _runs(page, members, height)]


def _from_the_left(page: InkLayout, row: Indices) -> tuple[list[Indices], Numbers]:
    pieces = sorted(page.pieces(row), key=lambda piece: page.points[piece, :, 0].min())
    return pieces, page.spans(pieces, 0)


def _runs(page: InkLayout, members: Indices, height: float) -> list[Indices]:
    """Cut a long joined-up word near its middle, where the two sides overlap and touch the least."""
    width, tall = page.extent(members)
    count = len(members)
    if count <= RUN and (count < 12 or width < 4 * max(tall, height)):
        return [members]
    members = members[np.argsort(page.points[members, :, 0].mean(axis=1), kind="stable")]
    nodes = page.lines.graph.ends[members].ravel()
    first, last = (np.unique(ends, return_index=True)[1] // 2 for ends in (nodes, nodes[::-1]))
    shared = (np.bincount(first, minlength=count) - np.bincount(count - 1 - last, minlength=count)).cumsum()
    reach = np.maximum.accumulate(page.points[members, :, 0].max(axis=1))
    back = np.minimum.accumulate(page.points[members[::-1], :, 0].min(axis=1))[::-1]
    cuts = np.arange(count // 4, 3 * count // 4 + 1)
    overlaps = (reach[cuts - 1] - back[cuts]) / height
    cut = cuts[np.argmin(shared[cuts - 1] + 3 * overlaps + np.abs(cuts / count - 0.5))]
    return _runs(page, members[:cut], height) + _runs(page, members[cut:], height)

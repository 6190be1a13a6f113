"""Straight runs of ink, each followed along the page to both of its edges, as ruling would go on."""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.network import Planes

Figures = NDArray[np.float64]

STRETCH = 40  # px over which a line is straight, however the page curls
SHORTEST = 60  # px of a run; the strokes of letters are shorter
LONGEST_PAGE = 8000  # px; the work on a line grows with the square of its length
MOST_RUNS = 600  # a page with more is hatched all over, and would take seconds
SEARCH = 3  # px to each side, within which it goes on in the next stretch
STEEPEST = 0.3  # the slope of a rule on a page that is photographed askew
STEERING = 0.6, 0.15  # of the step and the turn that one stretch suggests, since writing pulls it aside
DEGREE = 4  # of a curve that follows a page which lifts at both edges


@dataclass(frozen=True)
class Line:
    """It is described as if it ran down the page; a `level` one has rows and columns exchanged."""

    rows: Indices
    columns: Figures
    run: slice  # the part of it that it was found by
    level: bool
    width: int  # of the page

    def band(self, plane: Planes, first: int, last: int) -> Planes:
        """Straightened out: the columns from `first` to `last` beside it."""
        return _sampled(
            plane, self.rows[:, None], self.columns[:, None] + np.arange(first, last + 1), self.level
        )

    def crest(self, plane: Planes, reach: int = 1) -> Planes:
        """The highest value across it, in each row."""
        return np.asarray(functools.reduce(np.maximum, self.band(plane, -reach, reach).swapaxes(0, 1)))

    @functools.cached_property
    def pixels(self) -> tuple[Indices, Indices]:
        """An index into the page, with a row for each of its own."""
        columns = np.rint(self.columns).astype(np.intp)[:, None] + np.arange(-SEARCH, SEARCH + 1)
        rows, columns = self.rows[:, None], columns.clip(0, self.width - 1)
        return (columns, rows) if self.level else (rows, columns)

    def smoothed(self) -> "Line":
        """As print would run, without regard to where writing has pulled it aside."""
        rows, columns = self.rows[:: STRETCH // 2], self.columns[:: STRETCH // 2]
        astray = np.polyval(np.polyfit(rows, columns, DEGREE), rows) - columns
        curve = np.polyfit(rows, columns, DEGREE, w=1 / (1 + (2 * astray) ** 2))
        return replace(self, columns=np.asarray(np.polyval(curve, self.rows), float))


def in_pieces(values: Planes, length: int) -> Planes:
    """What was sampled along a line, with a new first axis for its whole pieces of so many rows."""
    return values[: len(values) // length * length].reshape(-1, length, *values.shape[1:])


def straight_runs(inked: Mask) -> Figures:
    """The two ends of each, as x and y, longest first. A strip that is far longer than a page has none."""
    if max(inked.shape) > LONGEST_PAGE:
        return np.empty((0, 2, 2))
    found = cv2.HoughLinesP(inked.view(np.uint8), 1, np.pi / 180, STRETCH, None, SHORTEST, 1)
    runs = np.reshape([] if found is None else found, (-1, 2, 2)).astype(float)
    return runs[np.argsort(-np.abs(runs[:, 0] - runs[:, 1]).max(axis=1), kind="stable")[:MOST_RUNS]]


def long_lines(runs: Figures, shade: Planes, paper: Mask) -> list[Line]:
    """The runs that lie along or across the page, followed in `shade` however faint they are there."""
    shade = filters.blur(shade, 1)  # so that a broad line has a crest
    return _lines(runs, shade, paper, level=False) + _lines(runs[..., ::-1], shade, paper.T, level=True)


def _lines(runs: Figures, shade: Planes, paper: Mask, level: bool) -> list[Line]:
    across, down = np.abs(runs[:, 0] - runs[:, 1]).T
    runs, middles = runs[across < STEEPEST * down], np.arange(STRETCH // 2, len(paper), STRETCH)
    lines, followed = [], np.empty((0, len(middles)))
    for run, columns in zip(runs, _followed(runs, middles, shade, paper, level), strict=True):
        known = np.isfinite(columns)
        if known.sum() <= DEGREE or (np.abs(followed - columns)[:, known] < SEARCH).all(axis=1).any():
            continue
        followed = np.vstack([followed, columns])
        rows = np.arange(max(middles[known][0] - STRETCH, 0), min(middles[known][-1] + STRETCH, len(paper)))
        slope = np.polyfit(middles[known], columns[known], 1)[0]  # which it keeps beyond the last middle
        columns = slope * rows + np.interp(rows, middles[known], (columns - slope * middles)[known])
        on_paper = _on(paper, rows, columns)
        first, last = np.searchsorted(rows[on_paper], np.sort(run[:, 1]))
        if first < last and on_paper.sum() > DEGREE * STRETCH:
            lines.append(Line(rows[on_paper], columns[on_paper], slice(first, last), level, paper.shape[1]))
    return lines


def _followed(runs: Figures, middles: Indices, shade: Planes, paper: Mask, level: bool) -> Figures:
    """For each run, its column in the middle of each stretch; NaN beyond the paper."""
    found = np.full((len(runs), len(middles)), np.nan)
    along, beside = np.arange(-STRETCH // 2, STRETCH // 2, 4)[:, None], np.arange(-SEARCH, SEARCH + 1)
    across, down = (runs[:, 1] - runs[:, 0]).T
    for way in 1, -1:
        (x, y), slopes, going = runs.mean(axis=1).T, across / down, np.ones(len(runs), bool)
        for index, row in list(enumerate(middles))[::way]:
            expected, reached = x + slopes * (row - y), way * (row - y) >= 0
            going &= ~reached | _on(paper, row, expected)
            if not len(now := np.flatnonzero(going & reached)):
                continue
            columns = expected[now, None, None] + slopes[now, None, None] * along + beside
            samples = _sampled(
                shade, np.repeat(row + along, len(beside)), columns.reshape(len(now), -1), level
            )
            profiles = np.median(samples.reshape(columns.shape), axis=1)
            halfway = (profiles.max(axis=1) + profiles.min(axis=1))[:, None] / 2
            weights = (profiles - halfway).clip(np.finfo(np.float32).eps)
            astray = weights @ beside / weights.sum(axis=1)
            slopes[now] += way * STEERING[1] * astray / STRETCH
            x[now], y[now] = expected[now] + STEERING[0] * astray, row
            found[now, index] = expected[now] + astray
    return found


def _on(paper: Mask, rows: Indices, columns: Figures) -> Mask:
    within = columns.clip(0, paper.shape[1] - 1)
    return np.asarray((within == columns) & paper[rows, within.astype(np.intp)])


def _sampled(plane: Planes, rows: Indices, columns: Figures, level: bool) -> Planes:
    x, y = (each.astype(np.float32, order="C") for each in np.broadcast_arrays(columns, rows))
    return np.asarray(cv2.remap(plane, *((y, x) if level else (x, y)), cv2.INTER_LINEAR), np.float32)

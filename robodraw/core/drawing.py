"""Ordered pen strokes: the one geometry type that every stage passes on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.errors import RobodrawError
from robodraw.core.pens import Pen as Pen

Points = NDArray[np.float64]  # (n, 2)
Indices = NDArray[np.int64]


class Span(NamedTuple):
    """Part of a stroke, as distances along it. A dot is `Span(stroke, 0, 0)`; `end` may be infinite."""

    stroke: int
    start: float
    end: float


@dataclass(frozen=True)
class MoveCosts:
    """What the machine's moves cost, with lengths in the drawing's unit and times in seconds."""

    draw_speed: float
    travel_speed: float  # of one axis
    acceleration: float  # of one axis
    junction_deviation: float
    lift_seconds: float  # up and down again


@dataclass(frozen=True)
class Drawing:
    """Strokes in drawing order; a stroke of one point is a dot.

    In `px`, y runs down and pixel (i, j) is centred on (i, j).
    In `mm`, y runs up from the lower left corner of the sheet.
    """

    strokes: list[Points]
    size: tuple[float, float] = (297, 210)  # the frame: the picture in px, the sheet in mm
    unit: Literal["px", "mm"] = "mm"
    pens: list[Pen] = field(default_factory=list)  # one a stroke, or one for all; left out, the default pen
    fit: float | None = None  # when continuing: 0 to 1, how well the target matched what was already drawn
    subject: str | None = None  # when completing: what the drawing was taken for

    def __post_init__(self) -> None:
        object.__setattr__(self, "strokes", list(self.strokes))  # a script may hand over a generator
        pens = [self.pens] * len(self.strokes) if isinstance(self.pens, str | Pen) else list(self.pens)
        object.__setattr__(self, "pens", pens or [Pen()] * len(self.strokes))
        if len(self.pens) != len(self.strokes):
            raise RobodrawError("A drawing needs one pen for each stroke; give as many pens, or none.")

    def __eq__(self, other: object) -> bool:
        """A dataclass's own would fail on the arrays."""
        return (
            isinstance(other, Drawing)
            and vars(self) | {"strokes": None} == vars(other) | {"strokes": None}
            and all(map(np.array_equal, self.strokes, other.strokes))
        )

    @property
    def ink_length(self) -> float:
        return float(stroke_lengths(self.strokes).sum())

    @property
    def bounds(self) -> Points:
        """The lowest and the highest corner of the ink."""
        points = np.concatenate(self.strokes)
        return np.array([points.min(axis=0), points.max(axis=0)])

    def mapped(self, move: Callable[[Points], Points]) -> "Drawing":
        """The same strokes, with all their points passed through `move` in one call."""
        points, offsets = pack(self.strokes)
        return replace(self, strokes=unpack(move(points), offsets))


def pack(strokes: Sequence[Points]) -> tuple[Points, Indices]:
    """All points in one array, in which stroke `i` is `points[offsets[i]:offsets[i + 1]]`."""
    offsets = np.cumsum([0, *map(len, strokes)], dtype=np.int64)
    return np.concatenate([np.empty((0, 2)), *strokes]), offsets


def unpack(points: Points, offsets: Indices) -> list[Points]:
    return [points[start:end] for start, end in pairwise(offsets.tolist())]


def transform(points: Points, matrix: NDArray[np.float64]) -> Points:
    """Apply a 3 x 3 affine or perspective matrix."""
    moved: Points = points @ matrix[:2, :2].T + matrix[:2, 2]
    if matrix[2].tolist() != [0, 0, 1]:
        moved /= (points @ matrix[2, :2] + matrix[2, 2])[:, None]
    return moved


def distances_along(stroke: Points) -> NDArray[np.float64]:
    """How far each point is from the stroke's start, along the stroke."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(stroke, axis=0).T))])


def stroke_lengths(strokes: Sequence[Points]) -> NDArray[np.float64]:
    points, offsets = pack(strokes)
    along = distances_along(points)
    return along[offsets[1:] - 1] - along[offsets[:-1]]


def points_at(stroke: Points, distances: NDArray[np.float64]) -> Points:
    along = distances_along(stroke)
    return np.stack([np.interp(distances, along, stroke[:, axis]) for axis in (0, 1)], axis=1)


def resample(stroke: Points, step: float) -> Points:
    """Evenly spaced points at most `step` apart, with both ends kept."""
    length = distances_along(stroke)[-1]
    return points_at(stroke, np.linspace(0, length, int(np.ceil(length / step)) + 1))


def cut(stroke: Points, start: float, end: float) -> Points:
    """The part of a stroke between two distances along it."""
    along = distances_along(stroke)
    first, last = points_at(stroke, np.array([start, end]))
    return np.vstack([first, stroke[(along > start) & (along < end)], last])


def remaining(plan: Drawing, done: Iterable[Span], overlap: float = 0.0) -> Drawing:
    """What is left of `plan`, in its order. Pieces reach `overlap` into what is done, to leave no gap."""
    spans: dict[int, list[Span]] = {}
    for span in sorted(done):
        spans.setdefault(span.stroke, []).append(span)
    strokes, pens = [], []
    for index, (stroke, pen) in enumerate(zip(plan.strokes, plan.pens, strict=True)):
        pieces = _gaps(stroke, spans[index], overlap) if index in spans else [stroke]
        strokes += pieces
        pens += [pen] * len(pieces)
    return replace(plan, strokes=strokes, pens=pens)


def _gaps(stroke: Points, done: list[Span], overlap: float) -> list[Points]:
    length = float(distances_along(stroke)[-1])
    gaps: list[list[float]] = []
    reached = 0.0
    for _, start, end in [*done, Span(0, length, length)]:
        if min(start, length) - reached > 1e-9:
            low, high = max(reached - overlap, 0.0), min(start + overlap, length)
            if gaps and low <= gaps[-1][1]:
                gaps[-1][1] = high
            else:
                gaps.append([low, high])
        reached = max(reached, end)
    return [cut(stroke, low, high) for low, high in gaps]

"""One way of writing one character. Lengths are in ems, with y up from the baseline, before any slant."""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.text.curves import Node

CAP_HEIGHT = 0.7  # ems, as in most fonts


class Lead(NamedTuple):
    """A way into a joined letter, measured from the point where its first stroke starts."""

    gap: float  # how far to the left the letter before it ends
    nodes: tuple[Node, ...]


class Entry(NamedTuple):
    low: Lead  # from a letter that ends on the baseline
    high: Lead  # from one that ends at the top, as o does
    opening: Points  # drawn ahead of the first stroke where no letter joins it


class Exit(NamedTuple):
    node: Node  # where the last stroke ends
    high: bool
    room: float  # more distance to the next letter, for one that overhangs its exit
    closing: Points  # drawn after the last stroke where no letter follows


@dataclass(frozen=True, eq=False)
class Glyph:
    strokes: list[Points]
    marks: list[Points] = field(default_factory=list)  # dots, bars and accents, which wait for a pen lift
    advance: float | None = None  # None in a font that is spaced by its shapes
    entry: Entry | None = None
    exit: Exit | None = None
    accent_x: float | None = None  # where accents go, if that is not over the middle of its top

    @functools.cached_property
    def alone(self) -> list[Points]:
        """All its ink when it stands alone."""
        ends = [self.entry.opening] if self.entry else []
        ends += [self.exit.closing] if self.exit else []
        return [ink for ink in (*self.strokes, *ends, *self.marks) if len(ink)]

    @functools.cached_property
    def bounds(self) -> Points:
        """The lowest and the highest corner of its strokes, without its marks."""
        points = np.concatenate(self.strokes or self.marks or [np.zeros((1, 2))])
        return np.array([points.min(axis=0), points.max(axis=0)])


def slanted(points: Points, slant: float) -> Points:
    """Lean to the right by `slant` ems for each em of height."""
    return np.asarray(points @ np.array([[1.0, 0.0], [slant, 1.0]]))

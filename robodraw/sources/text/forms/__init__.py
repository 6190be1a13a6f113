"""The usual ways of writing each character. `dor` trains on them, and a hand is checked against them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask

_SHARES = np.linspace(0, 1, 6, endpoint=False)[:, None]
HERMITE = _SHARES ** np.arange(4) @ [[1, 0, 0, 0], [0, 0, 1, 0], [-3, 3, -2, -1], [2, -2, 1, 1]]


@dataclass(frozen=True)
class Form:
    """One way of writing a character; `latin.txt` explains the notation."""

    character: str
    tag: str
    knots: list[Points]
    corners: list[Mask]

    @property
    def strokes(self) -> list[Points]:
        return [curve(knots, corners) for knots, corners in zip(self.knots, self.corners, strict=True)]

    def vary(self, rng: Generator, unsteadiness: float) -> list[Points]:
        return [
            curve(knots + rng.normal(0, unsteadiness, knots.shape), corners & (rng.random(len(knots)) < 0.8))
            for knots, corners in zip(self.knots, self.corners, strict=True)
        ]


@cache
def forms(name: str) -> list[Form]:
    found = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            character, tag, written = line.split(maxsplit=2)
            strokes = [stroke.split() for stroke in written.split("|")]
            knots = [
                np.array([point.rstrip("*").split(",") for point in stroke], float) for stroke in strokes
            ]
            corners = [np.array([point.endswith("*") for point in stroke]) for stroke in strokes]
            found.append(Form(character, tag, knots, corners))
    return found


def curve(knots: Points, corners: Mask) -> Points:
    """A smooth line through the knots, which stays sharp at the corners."""
    if len(knots) == 1:
        return knots
    chords = np.diff(knots, axis=0)
    lengths = np.maximum(np.hypot(*chords.T), 1e-6)[:, None]
    units = chords / lengths
    through = (units[:-1] + units[1:]) / 2
    sharp = corners[1:-1, None]
    leave = np.vstack([units[:1], np.where(sharp, units[1:], through)]) * lengths
    arrive = np.vstack([np.where(sharp, units[:-1], through), units[-1:]]) * lengths
    spans = HERMITE @ np.stack([knots[:-1], knots[1:], leave, arrive], axis=1)
    return np.vstack([*spans, knots[-1]])

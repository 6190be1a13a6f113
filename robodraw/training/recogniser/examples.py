"""Beginnings of people's drawings, varied as another hand would vary them."""

import zlib
from collections.abc import Sequence

import numpy as np

from robodraw.core.drawing import Points, pack, stroke_lengths, unpack
from robodraw.training.strokes import HELD_OUT, Record

WHOLE = 0.25  # the share of examples that are finished drawings, since those are judged too
SHUFFLED = 0.15  # the share that are begun in another order
LEAST_DONE, MOST_DONE = 0.15, 0.8  # of a drawing's ink
TURN, STRETCH, BEND = 0.1, 0.1, 0.035  # standard deviations: radians, log scale, drawing sizes
SCORING_LOT = 1  # of HELD_OUT; lot 0 is the validation split


def is_for_scoring(record: Record) -> bool:
    """Files keep whole subjects for their test split, so drawings of the known subjects are held out here."""
    return zlib.crc32(record.id.encode()) % HELD_OUT == SCORING_LOT


def beginning(strokes: Sequence[Points], rng: np.random.Generator) -> list[Points]:
    """The first strokes. A drawing of one long line is stopped part of the way along it."""
    if rng.random() < WHOLE:
        return list(strokes)
    if rng.random() < SHUFFLED:
        strokes = [strokes[index] for index in rng.permutation(len(strokes))]
    lengths = stroke_lengths(strokes) + 1e-9
    done, wanted = np.cumsum(lengths) / lengths.sum(), rng.uniform(LEAST_DONE, MOST_DONE)
    begun = list(strokes[: np.abs(done - wanted).argmin() + 1])
    if len(begun) == len(strokes):
        begun[-1] = begun[-1][: int(len(begun[-1]) * rng.uniform(0.5, 1)) + 1]
    return begun


def varied(strokes: Sequence[Points], rng: np.random.Generator) -> list[Points]:
    """Turned, sheared, stretched, bent and, half of the time, mirrored."""
    points, offsets = pack(strokes)
    points = points / max(np.ptp(points), 1e-9)
    points = points + np.sin(points @ rng.normal(0, 4, (2, 2)) + rng.uniform(0, 7, 2)) * rng.normal(
        0, BEND, 2
    )
    turn, shear, stretch = rng.normal(0, [TURN, TURN / 2, STRETCH])
    matrix = np.array([[np.exp(stretch), turn + shear], [shear - turn, np.exp(-stretch)]])
    return unpack(points @ matrix * (1 if rng.random() < 0.5 else -1, 1), offsets)

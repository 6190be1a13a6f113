"""Ordered human strokes: what the networks learn from and are scored on."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError

Split = Literal["train", "validation", "test"]
HELD_OUT = 25  # one in this many is kept for validation, and likewise for testing where a file does not say
FEW, FEW_HELD_OUT = 50, 5  # of fewer drawings than this, at least one in five is kept for testing


@dataclass(frozen=True)
class Record:
    strokes: list[Points]  # y down, in the order and direction drawn, at any scale
    id: str = ""
    label: str = ""
    writer: str | None = None
    stated_split: str | None = None

    @property
    def split(self) -> Split:
        """Decided by the drawing's id alone, so it is the same in every run and in overlapping files."""
        lot = zlib.crc32(self.id.encode()) % HELD_OUT
        if self.stated_split == "test" or (self.stated_split is None and lot == 1):
            return "test"
        return "validation" if lot == 0 or self.stated_split == "validation" else "train"


def with_test_split(records: Sequence[Record]) -> list[Record]:
    """In a small set the lot may fall on no drawing, so more are kept out of training, by their ids."""
    if len(records) >= FEW or any(record.stated_split for record in records):
        return list(records)
    by_lot = sorted(records, key=lambda record: (record.split != "test", zlib.crc32(record.id.encode())))
    tested = {id(record) for record in by_lot[: len(records) // FEW_HELD_OUT]}
    return [replace(record, stated_split="test") if id(record) in tested else record for record in records]


def select(records: Iterable[Record], split: Split | None, limit: int | None = None) -> list[Record]:
    """The records of one split, or of all; with `limit`, that many spread evenly over it."""
    chosen = [record for record in records if split in (None, record.split)]
    if limit is None or limit >= len(chosen):
        return chosen
    return [chosen[index * len(chosen) // limit] for index in range(limit)]


def to_score(
    records: Iterable[Record], split: Split | Literal["all"], limit: int | None = None
) -> list[Record]:
    if chosen := select(records, None if split == "all" else split, limit):
        return chosen
    raise RobodrawError(f"The data has no drawings in its {split} split; try --split all.")


def fit(strokes: Sequence[Points], side: int, fill: float = 0.84) -> list[Points]:
    """Centre strokes on a square picture, so that their longer side takes `fill` of it."""
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = fill * side / max((high - low).max(), 1e-9)
    return [(stroke - (low + high) / 2) * scale + (side - 1) / 2 for stroke in strokes]

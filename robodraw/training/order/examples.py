"""Labelled components, made once from the strokes and kept on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file, save

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Ink, Mask
from robodraw.core.options import Script
from robodraw.core.storage import replacing
from robodraw.graph import extract
from robodraw.planners.parts.components import Outline, find_lines, make_part
from robodraw.training.order.augment import SIDE, photograph, rewrite
from robodraw.training.order.labels import label
from robodraw.training.strokes import fit

MOST_COMPONENTS = 80
TOO_LARGE = "too tangled to learn from; give drawings whose lines can be told apart."
STORED = {
    "points": np.float16,
    "widths": np.float16,
    "nodes": np.int16,
    "groups": np.int16,
    "moves": np.int16,
}


@dataclass(frozen=True)
class OrderExample:
    outline: Outline
    moves: Indices
    lifts: Mask


def thinned_example(ink: Ink, strokes: Sequence[Points]) -> OrderExample | None:
    graph = extract(ink)
    if not 0 < len(graph.components) <= MOST_COMPONENTS:
        return None
    return labelled(make_part(find_lines(graph, ink)).outline, strokes)


def labelled(outline: Outline, strokes: Sequence[Points]) -> OrderExample | None:
    """None for a drawing that is too large to learn from, or whose components cannot follow the writer."""
    if len(outline.points) > MOST_COMPONENTS:
        return None
    moves, lifts = label(outline, strokes)
    if len(moves) > 1.5 * len(outline.points) + 3:  # scribbled over and over
        return None
    return OrderExample(outline, np.array(moves), np.array(lifts))


def half_of(strokes: list[Points], rng: Generator) -> list[Points]:
    """A run of half the strokes, for a drawing that is too large to learn from whole."""
    first = rng.integers(len(strokes) // 2 + 1)
    return fit(strokes[first : first + (len(strokes) + 1) // 2], SIDE)


def make_examples(
    draw: Callable[[Generator], list[Points]], script: Script, count: int, rng: Generator
) -> list[OrderExample]:
    examples, pen = [], partial(photograph, rng=rng, fine=script == "sketch")
    for _ in range(count):
        strokes = rewrite(draw(rng), rng, brush=script == "cjk")
        while (example := thinned_example(pen(strokes), strokes)) is None and len(strokes) > 1:
            strokes = half_of(strokes, rng)
        if example:
            examples.append(example)
    return examples


def save_examples(path: Path, examples: Sequence[OrderExample]) -> None:
    columns = {f.name: [getattr(example.outline, f.name) for example in examples] for f in fields(Outline)}
    columns |= {"moves": [e.moves for e in examples], "lifts": [e.lifts for e in examples]}
    arrays = {name: np.concatenate(parts).astype(STORED.get(name, bool)) for name, parts in columns.items()}
    arrays["sizes"] = np.array([(len(example.outline.points), len(example.moves)) for example in examples])
    with replacing(path) as scratch:
        scratch.write_bytes(save(arrays))


def load_examples(path: Path) -> list[OrderExample]:
    arrays = load_file(path)
    components, steps = arrays["sizes"].cumsum(axis=0)[:-1].T
    columns = [np.split(arrays[field.name], components) for field in fields(Outline)]
    rows = zip(np.split(arrays["moves"], steps), np.split(arrays["lifts"], steps), *columns, strict=True)
    return [OrderExample(Outline(*outline), moves, lifts) for moves, lifts, *outline in rows]

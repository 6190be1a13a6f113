"""Examples as padded batches. This runs on the CPU, in a loader's workers when a GPU trains."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from robodraw.core.options import Script
from robodraw.planners.parts.features import SCRIPTS, pad_outlines
from robodraw.training.order.augment import lean
from robodraw.training.order.examples import OrderExample

# A batch holds examples of one of these lengths: little is padding, and the CPU reuses its compiled kernels.
LENGTHS = np.array([8, 11, 14, 17, 20, 24, 28, 32, 37, 43, 50, 60, 72, 90, 128])
HINTED, BEGUN = 0.3, 0.06  # the shares of examples that are told their script, and that a person has begun


class Batches:
    def __init__(self, examples: Iterable[tuple[Script, OrderExample]], moves: int, batches: int) -> None:
        """A step takes `batches` batches of about `moves` moves each."""
        self.moves, self.batches = moves, batches
        self.buckets: dict[int, list[tuple[Script, OrderExample]]] = defaultdict(list)
        for script, example in examples:
            length = max(len(example.moves), len(example.outline.points)) + 1
            self.buckets[int(LENGTHS[LENGTHS.searchsorted(length)])].append((script, example))
        self.lengths = sorted(self.buckets)
        self.shares = np.cumsum([len(self.buckets[length]) * length for length in self.lengths])

    def __call__(self, rng: Generator) -> list[dict[str, Tensor]]:
        """Each is `pad_outlines`, with `moves` and `lifts` of (B, N + 1). Moves end with "stop", then -1."""
        # Lengths are spread evenly, so that every step sees both short and long drawings.
        lots = (np.arange(self.batches) + rng.random()) / self.batches * self.shares[-1]
        return [self._batch(self.lengths[index], rng) for index in self.shares.searchsorted(lots)]

    def _batch(self, length: int, rng: Generator) -> dict[str, Tensor]:
        bucket, room = self.buckets[length], length - 1
        chosen = [bucket[index] for index in rng.integers(len(bucket), size=max(self.moves // length, 1))]
        examples = [_varied(example, rng) for _, example in chosen]
        scripts = [SCRIPTS.index(script if rng.random() < HINTED else "auto") for script, _ in chosen]
        moves, lifts = np.full((2, len(examples), length), -1)
        for row, example in enumerate(examples):
            moves[row, : len(example.moves) + 1] = [*example.moves, 2 * room]
            lifts[row, : len(example.lifts)] = example.lifts
        padded = pad_outlines([example.outline for example in examples], scripts, room)
        return padded | {"moves": torch.from_numpy(moves), "lifts": torch.from_numpy(lifts)}


def _varied(example: OrderExample, rng: Generator) -> OrderExample:
    stored, moves, lifts = example.outline, example.moves, example.lifts
    widths = (
        stored.widths * rng.lognormal(0, 0.15, stored.widths.shape) if rng.random() < 0.1 else stored.widths
    )
    outline = replace(
        stored,
        points=stored.points.astype(np.float32) @ lean(rng, 0.7).astype(np.float32),
        nodes=stored.nodes.astype(np.int64),
        widths=widths.astype(np.float32),
        groups=stored.groups.astype(np.int64),
    )
    if rng.random() < BEGUN and lifts[1:].any():
        begun = np.isin(np.arange(len(widths)), moves[: rng.choice(np.flatnonzero(lifts)[1:])] // 2)
        kept = ~begun[moves // 2]
        if kept.any():
            apart = 10_000 * begun[:, None]  # a person's lines share no key point with the target's
            outline = replace(
                outline,
                nodes=outline.nodes + apart,
                groups=outline.groups + apart,
                widths=np.where(begun[:, None], 1, outline.widths),
                begun=begun,
            )
            moves, lifts = moves[kept], (lifts | ~np.roll(kept, 1))[kept]
    return OrderExample(outline, moves, lifts)

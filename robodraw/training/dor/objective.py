"""Batches of examples, and the loss on them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from robodraw.core.options import Script
from robodraw.planners.dor.components import Outline
from robodraw.planners.dor.features import make_features
from robodraw.planners.dor.model import NEVER, SCRIPTS, Dor, allowed, visits_before
from robodraw.training.dor.augment import lean
from robodraw.training.dor.examples import Example
from robodraw.training.loop import Step

# A batch holds examples of one of these lengths: little is padding, and the CPU reuses its compiled kernels.
LENGTHS = np.array([8, 11, 14, 17, 20, 24, 28, 32, 37, 43, 50, 60, 72, 90, 128])
HINTED, BEGUN = 0.3, 0.06  # the shares of examples that are told their script, and that a person has begun


class Objective:
    def __init__(
        self, network: Dor, examples: Iterable[tuple[Script, Example]], moves: int, batches: int
    ) -> None:
        """A step takes `batches` batches of about `moves` moves each."""
        self.network, self.moves, self.batches = network, moves, batches
        self.buckets: dict[int, list[tuple[Script, Example]]] = defaultdict(list)
        for script, example in examples:
            self.buckets[int(LENGTHS[LENGTHS.searchsorted(len(example.moves) + 1)])].append((script, example))
        self.lengths = sorted(self.buckets)
        self.shares = np.cumsum([len(self.buckets[length]) * length for length in self.lengths])

    def __call__(self, step: Step) -> dict[str, Tensor]:
        # Lengths are spread evenly, so that every step sees both short and long drawings.
        lots = (np.arange(self.batches) + step.rng.random()) / self.batches * self.shares[-1]
        terms = [self._batch(self.lengths[index], step) for index in self.shares.searchsorted(lots)]
        return {name: torch.stack([term[name] for term in terms]).mean() for name in terms[0]}

    def _batch(self, length: int, step: Step) -> dict[str, Tensor]:
        bucket, rng, room = self.buckets[length], step.rng, length - 1
        chosen = [bucket[index] for index in rng.integers(len(bucket), size=max(self.moves // length, 1))]
        examples = [_varied(example, rng) for _, example in chosen]
        scripts = [SCRIPTS.index(script if rng.random() < HINTED else "auto") for script, _ in chosen]
        features = make_features(
            [e.outline for e in examples], scripts, self.network.config.side, step.device, room
        )
        targets = np.full((len(examples), length, 2), -1)
        for row, example in zip(targets, examples, strict=True):
            row[: len(example.moves)] = np.stack([example.moves, example.lifts], axis=1)
            row[len(example.moves), 0] = 2 * room
        wanted, lifts = torch.from_numpy(targets).to(step.device).unbind(2)
        moves = wanted.where(wanted >= 0, 2 * room)
        last = functional.pad(moves[:, :-1], (1, 0), value=2 * room)

        im2seq, seq2order = self.network.im2seq, self.network.seq2order
        encoding = im2seq.encode(features)
        view = im2seq.view(encoding, visits_before(moves, 2 * room), last)
        drafted = rng.random() < 0.1 + 1.2 * step.progress**2
        memory = seq2order.encode(im2seq, encoding, im2seq.sequence(encoding) if drafted else None)
        barred = ~allowed(features, view.undrawn) * NEVER
        made = moves.clamp(max=2 * room - 1)[..., None]
        steps = torch.arange(len(moves), device=step.device)[:, None]
        free_to_lift = features.joined[steps, last, made[..., 0]] & (lifts >= 0)

        terms = {}
        for name, (scores, lifting, *_) in (
            ("im2seq", im2seq(encoding, view)),
            ("seq2order", seq2order(features, memory, view)),
        ):
            terms[name] = functional.cross_entropy(
                (scores + barred).flatten(0, 1), wanted.flatten(), ignore_index=-1
            )
            terms[f"{name} lifts"] = _binary_loss(lifting.gather(2, made)[..., 0], lifts > 0, free_to_lift)
        turn = view.undrawn.float().sum(1)  # the step that first draws each component
        pairs = features.wanted[:, :, None] & features.wanted[:, None] & (turn[:, :, None] != turn[:, None])
        terms["precedence"] = _binary_loss(encoding.precedence, turn[:, :, None] < turn[:, None], pairs)
        weights = {
            "im2seq": 0.4,
            "seq2order": 1,
            "im2seq lifts": 0.1,
            "seq2order lifts": 0.3,
            "precedence": 0.4,
        }
        return terms | {"loss": torch.stack([terms[name] * weight for name, weight in weights.items()]).sum()}


def _binary_loss(scores: Tensor, truth: Tensor, counted: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(scores.float(), truth.float(), reduction="none")
    return (losses * counted).sum() / counted.sum().clamp(min=1)


def _varied(example: Example, rng: Generator) -> Example:
    stored, moves, lifts = example.outline, example.moves, example.lifts
    widths = (
        stored.widths * rng.lognormal(0, 0.15, stored.widths.shape) if rng.random() < 0.1 else stored.widths
    )
    outline = Outline(
        stored.points.astype(np.float32) @ lean(rng, 0.7).astype(np.float32),
        stored.nodes.astype(np.int64),
        widths.astype(np.float32),
        stored.groups.astype(np.int64),
        stored.begun,
    )
    if rng.random() < BEGUN and lifts[1:].any():
        begun = np.isin(np.arange(len(widths)), moves[: rng.choice(np.flatnonzero(lifts)[1:])] // 2)
        kept = ~begun[moves // 2]
        if kept.any():
            apart = (
                10_000 * begun[:, None]
            )  # a person's lines are traced by themselves, and share no key point
            outline = replace(
                outline,
                nodes=outline.nodes + apart,
                groups=outline.groups + apart,
                widths=np.where(begun[:, None], 1, outline.widths),
                begun=begun,
            )
            moves, lifts = moves[kept], (lifts | ~np.roll(kept, 1))[kept]
    return Example(outline, moves, lifts)

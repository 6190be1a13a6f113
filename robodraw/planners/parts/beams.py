"""A beam search over the moves of a batch of parts. Shapes are as in `features`, and K counts the beams."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from robodraw.core.drawing import Indices
from robodraw.core.networks import replayed, upload
from robodraw.planners.parts.components import MoveOrder, Outline
from robodraw.planners.parts.features import (
    NEVER,
    Features,
    allowed,
    one_hot,
    pad_outlines,
    padded,
    pick,
    undrawn_after,
)
from robodraw.planners.parts.line_art import ContourRules
from robodraw.planners.parts.warping import alike, gaps_between

Count = TypeVar("Count", int, Tensor)

HOPELESS = 5  # log odds behind the best beam
LEAST_LOG_CHANCE = -100  # so that any move that is open beats one that is not, whatever the weights
ROUND_STEPS = 8  # on a GPU, between two looks at whether every beam has ended
BATCH_PAIRS = 80_000  # of components, which is what memory grows with
SMALL = 20  # components; a smaller part costs about as much
LEAST_FILL = 0.5  # of a batch's largest part; to pad a smaller one costs more than another batch


class Beam(NamedTuple):
    order: MoveOrder
    log_chance: float


class PartBatch(NamedTuple):
    indices: list[int]  # of its outlines
    tensors: dict[str, Tensor]  # on the device: those of `pad_outlines`, and for line art, "rules"
    most: int  # the largest count of wanted components


def in_batches(
    outlines: Sequence[Outline], scripts: Sequence[int], rules: Sequence[Indices] | None, device: torch.device
) -> Iterator[PartBatch]:
    """The outlines that have something to draw, with those of about the same size together."""
    sizes = [max(len(outline.points), SMALL) for outline in outlines]
    waiting = [index for index, outline in enumerate(outlines) if not outline.begun.all()]
    waiting.sort(key=lambda index: len(outlines[index].points), reverse=True)
    while waiting:
        largest = sizes[waiting[0]]
        room = waiting[: max(BATCH_PAIRS // largest**2, 1)]
        batch = [index for index in room if sizes[index] >= LEAST_FILL * largest]
        tensors = pad_outlines([outlines[index] for index in batch], [scripts[index] for index in batch])
        if rules is not None:
            tensors["rules"] = padded([rules[index] for index in batch], tensors["present"].shape[1])
        most = max(int((~outlines[index].begun).sum()) for index in batch)
        yield PartBatch(batch, upload(tensors, device), most)
        waiting = waiting[len(batch) :]


def _with_retraces(count: Count, retrace: bool) -> Count:
    """The most moves for so many components. To ration retraces guarantees an end with all of them drawn."""
    return count + (count // 2 + 3) * retrace


class Beams:
    """Its tensors stay on the device and change only in place, so that a CUDA graph can replay a step."""

    def __init__(
        self,
        batch: PartBatch,
        features: Features,
        width: int,
        retrace: bool,
        hopeless: float = HOPELESS,
        ends_at_once: bool = False,
    ) -> None:
        """With `ends_at_once`, nothing is retraced after the last component is drawn."""
        shape, device = (len(features.wanted), width), features.wanted.device
        self._features, self._hopeless, self._ends_at_once = features, hopeless, ends_at_once
        self._rules = ContourRules(features, batch.tensors["rules"]) if "rules" in batch.tensors else None
        self._ration = _with_retraces(features.wanted.sum(1)[:, None, None], retrace)
        self._least_steps, self._most_steps = batch.most, _with_retraces(batch.most, retrace)
        self.stop = 2 * features.wanted.shape[1]
        self.totals = torch.full(shape, NEVER, device=device)  # log chances
        self.totals[:, :1].zero_()
        self.last = torch.full(shape, self.stop, device=device)
        self._turn = torch.zeros(1, dtype=torch.int64, device=device)
        self._visits = torch.zeros(*shape, self.stop + 1, device=device)
        self._history = torch.full((*shape, self._most_steps, 2), self.stop, device=device)  # move and lift
        self._is_move = torch.arange(self.stop + 1, device=device) < self.stop

    @property
    def visits(self) -> Tensor:
        """(B, K, 2N): how often each beam has made each move."""
        return self._visits[..., : self.stop]

    def search(self, step: Callable[[], None]) -> list[list[Beam]]:
        """For each part, its beams that are not hopeless, best first. Each `step` calls `advance`."""
        device = self.last.device
        run, between = replayed(step, device), 1 if device.type == "cpu" else ROUND_STEPS
        for done in range(1, self._most_steps + 1):
            run()
            spare = done - self._least_steps - (not self._ends_at_once)
            if spare >= 0 and spare % between == 0 and self._have_ended():
                break
        return self._results()

    def advance(
        self,
        undrawn: Tensor,
        scores: Tensor,
        lifting: Tensor,
        states: Sequence[tuple[Tensor, Tensor]],
        penalties: Tensor | None = None,
    ) -> None:
        """Keep the best continuations, by a network's logits for each move and "stop", (B, K, 2N + 1).

        `lifting`, (B, K, 2N), has its logits that the pen lifts before each move, and `penalties` the log
        odds that each move gives up. Each of `states` is a tensor of (B, K, ...) and its values after this
        step, which are handed down to the beams that survive.
        """
        permitted, left = allowed(self._features, undrawn), undrawn.sum(2, keepdim=True)
        if self._rules:
            permitted[..., : self.stop], lifts = self._rules.open_moves(undrawn, self.last)
        else:
            lifts = ~pick(self._features.joined, self.last) | (lifting > 0)
        if self._ends_at_once:
            permitted[..., : self.stop] &= left > 0
        scores = scores.masked_fill(~permitted, NEVER).log_softmax(2).clamp(min=LEAST_LOG_CHANCE)
        if penalties is not None:
            scores[..., : self.stop] -= penalties
        permitted[..., : self.stop] &= (undrawn.repeat_interleave(2, 2) > 0) | (
            self._turn + left < self._ration
        )
        stopped = self._visits[..., self.stop :] > 0
        scores = (self._is_move * NEVER).where(stopped, scores.masked_fill(~permitted, NEVER))
        self._keep_best(scores, lifts, states)

    def _keep_best(self, scores: Tensor, lifts: Tensor, states: Sequence[tuple[Tensor, Tensor]]) -> None:
        totals, best = (self.totals[..., None] + scores).flatten(1).topk(self.totals.shape[1])
        parents, moves = best // (self.stop + 1), best % (self.stop + 1)
        lifted = pick(lifts, parents).gather(2, moves.clamp(max=self.stop - 1)[..., None])
        self._history.copy_(pick(self._history, parents))
        self._history.index_copy_(2, self._turn, torch.cat([moves[..., None], lifted], 2)[:, :, None])
        self._visits.copy_(pick(self._visits, parents) + one_hot(moves, self.stop + 1))
        for kept, following in states:
            kept.copy_(pick(following, parents))
        self.totals.copy_(totals)
        self.last.copy_(moves)
        self._turn.add_(1)

    def _have_ended(self) -> bool:
        """This waits for the device."""
        ended = self.last == self.stop
        if self._ends_at_once:  # "stop" is all that could follow
            ended = undrawn_after(self._features, self.visits).sum(2) == 0
        return bool((ended | (self.totals < self.totals[:, :1] - self._hopeless)).all())

    def _results(self) -> list[list[Beam]]:
        return [
            [
                Beam(
                    MoveOrder(moves[moves < self.stop].tolist(), (lifts[moves < self.stop] > 0).tolist()),
                    total,
                )
                for (moves, lifts), total in zip(beams, totals, strict=True)
                if total >= totals[0] - self._hopeless
            ]
            for beams, totals in zip(self._history.mT.cpu().numpy(), self.totals.tolist(), strict=True)
        ]


def consensus(outline: Outline, beams: Sequence[Beam]) -> Beam:
    """Many sequences look the same on paper, so choose the look with the most chance behind it."""
    points = outline.points[:, ::3].astype(float)
    both_ways = np.stack([points, points[:, ::-1]], axis=1).reshape(-1, *points.shape[1:])
    paths = [both_ways[beam.order.moves].reshape(-1, 2) for beam in beams]
    same_look = alike(gaps_between(paths)[0] / max(np.ptp(points, axis=(0, 1)).max(), 1))
    chances = np.exp([beam.log_chance - beams[0].log_chance for beam in beams])
    return beams[int(np.argmax(same_look @ chances + 0.02 * chances))]

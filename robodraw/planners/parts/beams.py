"""A beam search over the moves of a batch of parts. Shapes are as in `features`, and K counts the beams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robodraw.planners.parts.components import MoveOrder, Outline
from robodraw.planners.parts.features import NEVER, Features, one_hot, pick
from robodraw.planners.parts.warping import alike, gaps_between

HOPELESS = 5  # log odds behind the best beam


class Beam(NamedTuple):
    order: MoveOrder
    log_chance: float


class Beams:
    """Its tensors stay on the device and change only in place, so that a CUDA graph can replay a step."""

    def __init__(self, features: Features, width: int, steps: int, hopeless: float = HOPELESS) -> None:
        shape, device = (len(features.wanted), width), features.wanted.device
        self.stop, self._hopeless = 2 * features.wanted.shape[1], hopeless
        self.totals = torch.full(shape, NEVER, device=device)  # log chances
        self.totals[:, :1].zero_()
        self.last = torch.full(shape, self.stop, device=device)
        self.turn = torch.zeros(1, dtype=torch.int64, device=device)
        self._visits = torch.zeros(*shape, self.stop + 1, device=device)
        self._history = torch.full((*shape, steps, 2), self.stop, device=device)  # move and lift
        self._only_stop = torch.arange(self.stop + 1, device=device).ne(self.stop) * NEVER

    @property
    def visits(self) -> Tensor:
        """(B, K, 2N): how often each beam has made each move."""
        return self._visits[..., : self.stop]

    def advance(self, scores: Tensor, lifts: Tensor, *states: tuple[Tensor, Tensor]) -> None:
        """Keep the best continuations, by `scores` for each move and "stop", (B, K, 2N + 1).

        `lifts`, (B, K, 2N), says before which moves the pen lifts. Each of `states` is a tensor of
        (B, K, ...) and its values after this step, which are handed down to the beams that survive.
        """
        scores = self._only_stop.where(self._visits[..., self.stop :] > 0, scores)
        totals, best = (self.totals[..., None] + scores).flatten(1).topk(self.totals.shape[1])
        parents, moves = best // (self.stop + 1), best % (self.stop + 1)
        lifted = pick(lifts, parents).gather(2, moves.clamp(max=self.stop - 1)[..., None])
        self._history.copy_(pick(self._history, parents))
        self._history.index_copy_(2, self.turn, torch.cat([moves[..., None], lifted], 2)[:, :, None])
        self._visits.copy_(pick(self._visits, parents) + one_hot(moves, self.stop + 1))
        for kept, following in states:
            kept.copy_(pick(following, parents))
        self.totals.copy_(totals)
        self.last.copy_(moves)
        self.turn.add_(1)

    def have_ended(self) -> bool:
        """This waits for the device."""
        return bool(((self.last == self.stop) | (self.totals < self.totals[:, :1] - self._hopeless)).all())

    def results(self) -> list[list[Beam]]:
        """For each part, its beams that are not hopeless, best first."""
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

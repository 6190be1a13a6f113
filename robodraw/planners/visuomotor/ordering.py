"""PicRNN puts rehearsed lines in order. No step waits for the device. Shapes are as in `model`.

Departure: the paper searches PicRNN's initial values for the least image error (eq. 8), as that is how its
network learns of the target. This one sees the target, so it imagines several whole orders instead, each
by its own chances, and the most typical of them is drawn.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from robodraw.core.drawing import Indices
from robodraw.core.networks import replayed, send, upload
from robodraw.core.reuse import reusable
from robodraw.planners.parts.components import POINTS, MoveOrder, Outline
from robodraw.planners.parts.features import (
    Features,
    in_batches,
    make_features,
    one_hot,
    pad_outlines,
    pick,
    undrawn_after,
    with_retraces,
)
from robodraw.planners.parts.warping import alike, gaps_between
from robodraw.planners.visuomotor.model import LSTMState, PointerPicRNN

PATH_POINTS = 64  # by which two orders are compared
FIRST_CHOICE_VOTES = 2  # for the order of PicRNN's first choices, where every other try has one
ALIKE = 0.1  # of the drawing's side: the mean distance that is given up to match another order all the way


@reusable(kept=8)
def find_orders(
    picture: PointerPicRNN, outlines: Sequence[Outline], tries: int, retrace: bool = True, seed: int = 0
) -> list[MoveOrder]:
    """With one try, each move is PicRNN's first choice."""
    device, side = picture.head.weight.device, picture.config.side
    orders = [MoveOrder([], []) for _ in outlines]
    for batch in in_batches(outlines):
        chosen = [outlines[index] for index in batch]
        features = make_features(upload(pad_outlines(chosen, [0] * len(chosen)), device), side, side)
        most = max(int((~outline.begun).sum()) for outline in chosen)
        lots = send(_lots(with_retraces(most, retrace), tries, seed), device)
        for index, tried in zip(batch, _imagine(picture, features, lots, retrace).cpu().numpy(), strict=True):
            imagined = [steps[steps[:, 0] >= 0] for steps in tried]
            moves, lifts = imagined[_most_typical(outlines[index], [steps[:, 0] for steps in imagined])].T
            orders[index] = MoveOrder(moves.tolist(), (lifts > 0).tolist())
    return orders


def _lots(steps: int, tries: int, seed: int) -> Tensor:
    """(steps, T) from 0 to 1, where 0 takes the likeliest move, as the first try always does.

    The others' are evenly spread at each step, so the rarest moves are never tried.
    """
    evenly = np.tile(np.linspace(0, 1, tries - 1, endpoint=False, dtype=np.float32), (steps, 1))
    return pad(torch.from_numpy(np.random.default_rng(seed).permuted(evenly, axis=1)), (1, 0))


def _imagine(picture: PointerPicRNN, features: Features, lots: Tensor, retrace: bool) -> Tensor:
    """(B, T, steps, 2): moves, and whether the pen lifts before each. Once all is drawn, both are -1.

    This is eq. 9 with the input gate open: at every step PicRNN sees each try's real canvas. Tensors change
    only in place, so that a CUDA graph can replay a step.
    """
    moves, device = picture.embed_moves(features), lots.device
    shape, stop = (len(features.wanted), lots.shape[1]), 2 * features.wanted.shape[1]
    state = LSTMState(*torch.zeros(2, shape[0] * shape[1], picture.config.hidden, device=device).unbind())
    visits, last = torch.zeros(*shape, stop, device=device), torch.full(shape, stop, device=device)
    history = torch.full((*shape, len(lots), 2), -1, device=device)
    ration = with_retraces(features.wanted.sum(1)[:, None, None], retrace)
    turn = torch.zeros(1, dtype=torch.int64, device=device)

    def step() -> None:
        undrawn = undrawn_after(features, visits)
        encoding, action = picture.observe(moves, undrawn, last)
        for kept, following in zip(state, picture.step(encoding.features, action, state), strict=True):
            kept.copy_(following)
        predicted = picture.predict(moves, undrawn, last, encoding, state.hidden.view(*shape, -1))
        left = undrawn.sum(2, keepdim=True)
        free = ((undrawn > 0) | (turn + left < ration)) & features.wanted[:, None]
        scores = predicted.moves.nan_to_num().masked_fill(~free.repeat_interleave(2, 2), -torch.inf)
        chances, likeliest = scores.softmax(2).sort(dim=2, descending=True, stable=True)
        rank = (chances.cumsum(2) < lots.index_select(0, turn)[..., None]).sum(2, keepdim=True)
        move = likeliest.gather(2, rank)
        lift = ((predicted.lifts > 0) | ~pick(features.joined, last)).gather(2, move)
        history.index_copy_(2, turn, torch.cat([move, lift], 2).where(left > 0, -1)[:, :, None])
        last.copy_(move[..., 0])
        visits.add_(one_hot(last, stop))
        turn.add_(1)

    run = replayed(step, device)
    for _ in range(len(lots)):
        run()
        if device.type == "cpu" and not undrawn_after(features, visits).any():  # a sync elsewhere
            break
    return history


def _most_typical(outline: Outline, tries: Sequence[Indices]) -> int:
    """Which of these sequences of moves takes the pen along a path most like the others'."""
    lengths = np.linalg.norm(np.diff(outline.points, axis=1), axis=2).sum(axis=1) + 1  # so that a dot counts
    both_ways = np.stack([outline.points, outline.points[:, ::-1]], axis=1).reshape(-1, POINTS, 2)
    paths = []
    for moves in tries:
        along = np.concatenate([[0], lengths[moves // 2].cumsum()])
        at = np.interp((np.arange(PATH_POINTS) + 0.5) / PATH_POINTS * along[-1], along, range(len(along)))
        paths.append(both_ways[moves].reshape(-1, 2)[(at * POINTS).astype(np.int64)].astype(float))
    side = max(np.ptp(outline.points, axis=(0, 1)).max(), 1)
    worst, mean = gaps_between(paths) / side
    votes = [FIRST_CHOICE_VOTES] + [1] * (len(tries) - 1)
    return int(((mean - ALIKE * alike(worst)) @ votes).argmin())

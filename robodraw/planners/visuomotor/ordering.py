"""PicRNN puts rehearsed lines in order. No step waits for the device. Shapes are as in `model`.

Departure: the paper searches PicRNN's initial values for the least image error (eq. 8), as that is how its
network learns of the target. This one sees the target, so the search is over its actions, by beams.
"""

from collections.abc import Sequence

import torch
from torch.nn.functional import pad

from robodraw.core.networks import replayed, upload
from robodraw.planners.parts.beams import Beam, Beams, consensus
from robodraw.planners.parts.components import Order, Outline
from robodraw.planners.parts.features import (
    NEVER,
    Features,
    in_batches,
    make_features,
    pad_outlines,
    pick,
    undrawn_after,
)
from robodraw.planners.visuomotor.model import PointerPicRNN, State

LEAST_LOG_CHANCE = -100  # so that any move that is open beats one that is not, whatever the weights


def find_orders(picture: PointerPicRNN, outlines: Sequence[Outline], beams: int) -> list[Order]:
    device, side = picture.head.weight.device, picture.config.side
    orders = [Order([], []) for _ in outlines]
    for batch in in_batches(outlines):
        chosen = [outlines[index] for index in batch]
        features = make_features(upload(pad_outlines(chosen, [0] * len(chosen)), device), side, side)
        steps = max(int((~outline.begun).sum()) for outline in chosen)
        for index, found in zip(batch, _beam_search(picture, features, beams, steps), strict=True):
            orders[index] = consensus(outlines[index], found).order
    return orders


def _beam_search(picture: PointerPicRNN, features: Features, width: int, steps: int) -> list[list[Beam]]:
    """Eq. 9 with the input gate open: at every step PicRNN sees each beam's real canvas."""
    beams, moves = Beams(features, width, steps), picture.embed_moves(features)
    shape, device = beams.last.shape, beams.last.device
    hidden, cell = torch.zeros(2, *shape, picture.config.hidden, device=device).unbind()

    def step() -> None:
        undrawn = undrawn_after(features, beams.visits)
        encoding, action = picture.observe(moves, undrawn, beams.last)
        state = picture.step(encoding.features, action, State(hidden.flatten(0, 1), cell.flatten(0, 1)))
        state = State(state.hidden.view_as(hidden), state.cell.view_as(cell))
        predicted = picture.predict(moves, undrawn, beams.last, encoding, state.hidden)
        free = undrawn.repeat_interleave(2, 2) > 0
        barred = torch.cat([~free, free.any(2, keepdim=True)], 2)  # "stop" is open once nothing else is
        scores = pad(predicted.moves, (0, 1)).masked_fill(barred, NEVER).log_softmax(2)
        scores = scores.clamp(min=LEAST_LOG_CHANCE).masked_fill(barred, NEVER)
        lifts = (predicted.lifts > 0) | ~pick(features.joined, beams.last)
        beams.advance(scores, lifts, (hidden, state.hidden), (cell, state.cell))

    run = replayed(step, device)
    for _ in range(steps):
        run()
    return beams.results()

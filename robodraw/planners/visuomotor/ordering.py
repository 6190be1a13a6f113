"""PicRNN puts rehearsed lines in order. Shapes are as in `model`.

Departure: the paper searches PicRNN's initial values for the least image error (eq. 8), as that is how its
network learns of the target. This one sees the target, so the search is over its actions, by beams.
"""

from collections.abc import Sequence

from torch.nn.functional import pad

from robodraw.core.drawing import Indices
from robodraw.core.networks import inference
from robodraw.core.reuse import reusable
from robodraw.planners.parts.beams import Beam, Beams, PartBatch, in_batches
from robodraw.planners.parts.components import MoveOrder
from robodraw.planners.parts.features import make_features, undrawn_after
from robodraw.planners.visuomotor.model import LSTMState, PointerPicRNN
from robodraw.planners.visuomotor.observations import InkedOutline


@reusable(kept=8)
def find_orders(
    picture: PointerPicRNN,
    outlines: Sequence[InkedOutline],
    width: int,
    retrace: bool = True,
    rules: Sequence[Indices] | None = None,
) -> list[MoveOrder]:
    """The likeliest of `width` beams for each part. `rules` are for line art, from `line_art.rules_for`."""
    orders = [MoveOrder([], []) for _ in outlines]
    with inference():
        for batch in in_batches(outlines, [0] * len(outlines), rules, picture.head.weight.device):
            for index, found in zip(batch.indices, _beam_search(picture, batch, width, retrace), strict=True):
                orders[index] = found[0].order
    return orders


def _beam_search(picture: PointerPicRNN, batch: PartBatch, width: int, retrace: bool) -> list[list[Beam]]:
    """Eq. 9 with the input gate open: at every step PicRNN sees each beam's real canvas."""
    features = make_features(batch.tensors, picture.config.side, picture.config.side)
    moves = picture.embed_moves(features, batch.tensors["close_ups"])
    beams = Beams(batch, features, width, retrace, hopeless=0, ends_at_once=True)  # only the best is wanted
    hidden, cell = features.points.new_zeros(2, *beams.last.shape, picture.config.hidden).unbind()

    def step() -> None:
        undrawn = undrawn_after(features, beams.visits)
        encoding, action = picture.observe(moves, undrawn, beams.last)
        state = picture.step(encoding.features, action, LSTMState(hidden.flatten(0, 1), cell.flatten(0, 1)))
        state = LSTMState(state.hidden.view_as(hidden), state.cell.view_as(cell))
        predicted = picture.predict(moves, undrawn, beams.last, encoding, state.hidden)
        scores = pad(predicted.moves, (0, 1))  # "stop" is open only once nothing else is
        beams.advance(undrawn, scores, predicted.lifts, [(hidden, state.hidden), (cell, state.cell)])

    return beams.search(step)

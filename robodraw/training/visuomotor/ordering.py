"""The loss of preset `general`'s PicRNN: people's order, direction and line ends, and their next canvas.

Departures: the real canvas replaces the prediction at every step (eq. 9 with all gates open), and no sequence
learns an initial value of its own, which would not serve an unseen picture.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from robodraw.core.errors import RobodrawError
from robodraw.core.render import render
from robodraw.planners.parts.features import NEVER, make_features, one_hot, pick, undrawn_after, visits_before
from robodraw.planners.visuomotor.model import PointerPicRNN
from robodraw.training.loop import Step
from robodraw.training.order.augment import SIDE, rewrite
from robodraw.training.order.batches import Batches
from robodraw.training.order.examples import TOO_LARGE, OrderExample, labelled_in_part
from robodraw.training.order.losses import binary_loss, precedence_loss
from robodraw.training.strokes import Record, fit

PEN_WIDTHS = 1.6, 3.4  # px
MOVES, BATCHES = 800, 2  # in a batch, and in a step
WEIGHTS = {"order": 1, "line end": 0.3, "canvas": 3, "precedence": 0.5}


def make_batches(records: Sequence[Record], count: int, seed: int) -> Batches:
    """Of `count` examples: each drawing as it is, and then, if there are too few, in varied hands.

    Their components come from thinning, which gives nearly those of a rehearsal in a tenth of the time.
    """
    rng, examples = np.random.default_rng(seed), []
    for number, index in enumerate(np.resize(rng.permutation(len(records)), count).tolist()):
        strokes = records[index].strokes
        strokes = fit(strokes, SIDE) if number < len(records) else rewrite(strokes, rng, brush=False)
        pen = partial(render, size=(SIDE, SIDE), pen_width=rng.uniform(*PEN_WIDTHS))
        if example := labelled_in_part(pen, strokes, rng):
            examples.append(until_drawn(example))
    if not examples:
        raise RobodrawError(f"The drawings are {TOO_LARGE}")
    return Batches((("sketch", example) for example in examples), MOVES, BATCHES)


def until_drawn(example: OrderExample) -> OrderExample:
    """A drawing ends with its last new component, though the person may have gone over more."""
    count = np.unique(example.moves // 2, return_index=True)[1].max() + 1
    return OrderExample(example.outline, example.moves[:count], example.lifts[:count])


def losses(picture: PointerPicRNN, step: Step) -> dict[str, Tensor]:
    batch = step.batch
    features = make_features(batch, picture.config.side, picture.config.side)
    stop = 2 * features.present.shape[1]
    lifts = batch["lifts"][:, :-1]  # (B, T): 1 where the person lifted before the move, and -1 for padding
    going = lifts >= 0
    moves = batch["moves"][:, :-1].where(going, stop)
    last = pad(moves[:, :-1], (1, 0), value=stop)
    undrawn = undrawn_after(features, visits_before(moves, stop))

    embedded = picture.embed_moves(features)
    encoding, actions = picture.observe(embedded, undrawn, last)
    state, hidden = picture.initial_state(undrawn.new_zeros(len(last), picture.config.initial)), []
    by_step = (values.view(*last.shape, -1).unbind(1) for values in (encoding.features, actions))
    for image, action in zip(*by_step, strict=True):
        state = picture.step(image, action, state)
        hidden.append(state.hidden)
    predicted = picture.predict(embedded, undrawn, last, encoding, torch.stack(hidden, 1))

    scores = predicted.moves.masked_fill(~features.wanted.repeat_interleave(2, 1)[:, None], NEVER)
    made = moves.clamp(max=stop - 1)[..., None]
    free_to_lift = pick(features.joined, last).gather(2, made)[..., 0] & going
    line = (lifts != 0).cumsum(1)
    rest_of_line = (line[:, :, None] == line[:, None]).float().triu()  # (B, T, T)
    gained = (rest_of_line @ one_hot(moves // 2, stop // 2) * undrawn) @ features.marks
    terms = {
        "order": cross_entropy(scores.flatten(0, 1), moves.where(going, -1).flatten(), ignore_index=-1),
        "line end": binary_loss(predicted.lifts.gather(2, made)[..., 0], lifts > 0, free_to_lift),
        "canvas": binary_loss(
            predicted.canvas, gained.clamp(max=1), going[..., None].expand_as(gained)
        ),  # eq. 13
        "precedence": precedence_loss(embedded.precedence, features.wanted, undrawn),
    }
    return {"loss": torch.stack([terms[name] * weight for name, weight in WEIGHTS.items()]).sum(), **terms}

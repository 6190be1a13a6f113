"""The loss of preset `general`'s PicRNN: people's order, direction and line ends, and their next canvas.

Departures: the real canvas replaces the prediction at every step (eq. 9 with all gates open), and no sequence
learns an initial value of its own, which would not serve an unseen picture.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.networks import inference
from robodraw.core.render import render
from robodraw.planners.parts.components import group_lines, make_part
from robodraw.planners.parts.features import NEVER, make_features, one_hot, pick, undrawn_after, visits_before
from robodraw.planners.visuomotor.cleaning import clean
from robodraw.planners.visuomotor.model import LineRNN, PointerPicRNN
from robodraw.planners.visuomotor.observations import InkedOutline, Target, perceive
from robodraw.planners.visuomotor.rehearsal import rehearse
from robodraw.training.loop import Step
from robodraw.training.order.augment import SIDE, rewrite
from robodraw.training.order.batches import Batches
from robodraw.training.order.examples import TOO_LARGE, OrderExample, half_of, labelled
from robodraw.training.order.losses import binary_loss, precedence_loss
from robodraw.training.strokes import Record, fit

PEN_WIDTHS = 1.8, 3.6  # px
TOGETHER = 48  # drawings in one rehearsal
MOVES, BATCHES = 800, 2  # in a batch, and in a step
WEIGHTS = {"order": 1, "line end": 0.3, "canvas": 3, "precedence": 0.5}


def make_batches(line: LineRNN, records: Sequence[Record], count: int, seed: int) -> Batches:
    """Of `count` examples: each drawing as it is, and then, if there are too few, in varied hands."""
    rng = np.random.default_rng(seed)
    drawings = [records[index].strokes for index in np.resize(rng.permutation(len(records)), count).tolist()]
    waiting = [fit(strokes, SIDE) for strokes in drawings[: len(records)]]
    waiting += [rewrite(strokes, rng, brush=False) for strokes in drawings[len(records) :]]
    examples = []
    while waiting:
        together, waiting = waiting[:TOGETHER], waiting[TOGETHER:]
        inks = [render(strokes, (SIDE, SIDE), rng.uniform(*PEN_WIDTHS)) for strokes in together]
        for strokes, outline in zip(together, _rehearsed(line, inks), strict=True):
            if example := labelled(outline, strokes):
                examples.append(until_drawn(example))
            elif len(strokes) > 1:
                waiting.append(half_of(strokes, rng))
    if not examples:
        raise RobodrawError(f"The drawings are {TOO_LARGE}")
    return Batches((("sketch", example) for example in examples), MOVES, BATCHES)


def _rehearsed(line: LineRNN, inks: Sequence[Ink]) -> Iterator[InkedOutline]:
    """What PicRNN is given when it plans each picture. They lie on one long canvas, which is quicker."""
    column = Ink(np.vstack([ink.darkness for ink in inks]))
    target = perceive(column.darkness, column.mask)
    with inference():
        rehearsed = rehearse(line, target)
    for top, ink in zip(range(0, len(target.core), SIDE), inks, strict=True):
        own = [stroke - [0, top] for stroke in rehearsed if top <= stroke[0, 1] < top + SIDE]
        graph = clean(own, Target._make(layer[top : top + SIDE] for layer in target)).graph
        yield InkedOutline.of(make_part(group_lines(graph, ink)).outline, ink.darkness, graph.line_width)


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

    embedded = picture.embed_moves(features, batch["close_ups"])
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
    gained = (rest_of_line @ one_hot(moves // 2, stop // 2) * undrawn).matmul(features.marks).clamp(max=1)
    terms = {
        "order": cross_entropy(scores.flatten(0, 1), moves.where(going, -1).flatten(), ignore_index=-1),
        "line end": binary_loss(predicted.lifts.gather(2, made)[..., 0], lifts > 0, free_to_lift),
        "canvas": binary_loss(predicted.canvas, gained, going[..., None].expand_as(gained)),  # eq. 13
        "precedence": precedence_loss(embedded.precedence, features.wanted, undrawn),
    }
    return {"loss": torch.stack([terms[name] * weight for name, weight in WEIGHTS.items()]).sum(), **terms}

"""The loss of Im2Seq and Seq2Order."""

import torch
from torch import Tensor
from torch.nn import functional

from robodraw.planners.dor.model import Dor
from robodraw.planners.parts.features import NEVER, allowed, make_features, visits_before
from robodraw.training.loop import Step
from robodraw.training.order.losses import binary_loss, precedence_loss

WEIGHTS = {"im2seq": 0.4, "seq2order": 1, "im2seq lifts": 0.1, "seq2order lifts": 0.3, "precedence": 0.4}


def losses(network: Dor, step: Step) -> dict[str, Tensor]:
    batch = step.batch
    features = make_features(batch, network.config.side)
    wanted, lifts, room = batch["moves"], batch["lifts"], features.present.shape[1]
    moves = wanted.where(wanted >= 0, 2 * room)
    last = functional.pad(moves[:, :-1], (1, 0), value=2 * room)

    im2seq, seq2order = network.im2seq, network.seq2order
    encoding = im2seq.encode(features)
    view = im2seq.view(encoding, visits_before(moves, 2 * room), last)
    proposed = network.config.proposal and step.rng.random() < 0.1 + 1.2 * step.progress**2
    memory = seq2order.encode(im2seq, encoding, im2seq.sequence(encoding) if proposed else None)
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
        terms[f"{name} lifts"] = binary_loss(lifting.gather(2, made)[..., 0], lifts > 0, free_to_lift)
    terms["precedence"] = precedence_loss(encoding.precedence, features.wanted, view.undrawn)
    return terms | {"loss": torch.stack([terms[name] * weight for name, weight in WEIGHTS.items()]).sum()}

"""Run the networks on parts: a beam search of Seq2Order over Im2Seq's encoding, or over its sequence too."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from robodraw.core.drawing import Indices, MoveCosts
from robodraw.core.networks import inference, replayed, upload
from robodraw.core.options import Script
from robodraw.core.reuse import reusable
from robodraw.planners.dor.contours import Contours
from robodraw.planners.dor.model import Dor, allowed
from robodraw.planners.parts.beams import HOPELESS, Beam, Beams, consensus
from robodraw.planners.parts.components import MoveOrder, Outline
from robodraw.planners.parts.features import (
    NEVER,
    SCRIPTS,
    Features,
    in_batches,
    make_features,
    pad_outlines,
    padded,
    pick,
    with_retraces,
)

ROUND_STEPS = 8  # on a GPU, between two looks at whether every beam has ended


@dataclass(frozen=True)
class BeamSearch:
    beams: int = 8
    seq2order: bool = True  # False lets Im2Seq choose, for the ablation
    hopeless: float = HOPELESS  # log odds behind the best, from which a beam is given up
    retrace: bool = True
    costs: MoveCosts | None = None
    time_weight: float = 0  # the log odds that are given up to save a second of travel


@reusable(kept=8)
def find_orders(
    network: Dor,
    outlines: Sequence[Outline],
    scripts: Sequence[Script],
    search: BeamSearch,
    rules: Sequence[Indices] | None = None,
) -> list[MoveOrder]:
    """With `rules`, the contour and the rank of each part's components, they are drawn as `Contours`."""
    found = find_beams(network, outlines, scripts, search, rules)
    return [beams[0].order if beams else MoveOrder([], []) for beams in found]


def find_beams(
    network: Dor,
    outlines: Sequence[Outline],
    scripts: Sequence[Script],
    search: BeamSearch,
    rules: Sequence[Indices] | None = None,
) -> list[list[Beam]]:
    """The likely orders of each part, with the chosen one first."""
    device = next(network.parameters()).device
    found: list[list[Beam]] = [[] for _ in outlines]
    with inference():
        for batch in in_batches(outlines):
            chosen = [outlines[index] for index in batch]
            tensors = pad_outlines(chosen, [SCRIPTS.index(scripts[index]) for index in batch])
            if rules is not None:
                tensors["rules"] = padded([rules[index] for index in batch], tensors["present"].shape[1])
            tensors = upload(tensors, device)
            features = make_features(tensors, network.config.side)
            contours = None if rules is None else Contours(features, *tensors["rules"].unbind(2))
            most = max(int((~outline.begun).sum()) for outline in chosen)
            for index, beams in zip(
                batch, _beam_search(network, features, most, search, contours), strict=True
            ):
                best = beams[0] if contours else consensus(outlines[index], beams)
                found[index] = [best, *(beam for beam in beams if beam is not best)]
    return found


def _beam_search(
    network: Dor, features: Features, most: int, search: BeamSearch, contours: Contours | None
) -> list[list[Beam]]:
    """`most` is the largest count of wanted components."""
    im2seq, seq2order, device = network.im2seq, network.seq2order, features.wanted.device
    encoding = im2seq.encode(features)
    proposal = im2seq.sequence(encoding) if search.seq2order and network.config.proposal else None
    memory = seq2order.encode(im2seq, encoding, proposal)

    ration = with_retraces(features.wanted.sum(1)[:, None, None], search.retrace)
    steps = with_retraces(most, search.retrace)
    beams = Beams(features, search.beams, steps, search.hopeless)
    last, stop = beams.last, beams.stop
    hidden = features.points.new_zeros((*last.shape, network.config.width))

    def step() -> None:
        view = im2seq.view(encoding, beams.visits, last)
        if search.seq2order:
            scores, lifting, states = seq2order(features, memory, view, hidden)
        else:
            (scores, lifting), states = im2seq(encoding, view), hidden
        permitted = allowed(features, view.undrawn)
        if contours:
            permitted[..., :stop], lifts = contours.open_moves(view.undrawn, last)
        else:
            lifts = ~pick(features.joined, last) | (lifting > 0)
        scores = scores.masked_fill(~permitted, NEVER).log_softmax(2).clamp(min=-100)
        spare = beams.turn + view.undrawn.sum(2, keepdim=True) < ration
        permitted[..., :stop] &= (view.undrawn.repeat_interleave(2, 2) > 0) | spare
        if search.costs and search.time_weight:
            scores[..., :stop] -= search.time_weight * _travel_seconds(features, search.costs, last)
        beams.advance(scores.masked_fill(~permitted, NEVER), lifts, (hidden, states))

    run, between = replayed(step, device), 1 if device.type == "cpu" else ROUND_STEPS
    for done in range(1, steps + 1):
        run()
        if most < done < steps and (done - most - 1) % between == 0 and beams.have_ended():
            break
    return beams.results()


def _travel_seconds(features: Features, costs: MoveCosts, last: Tensor) -> Tensor:
    """(B, beams, 2N): how long the pen would take to get to each move. Its first move may be anywhere."""
    gaps: Tensor = pick(features.links, last)[..., :2].norm(dim=3) * features.scale[:, None, None]
    return (gaps / costs.travel_speed + (gaps / costs.acceleration).sqrt()) * (last < gaps.shape[2])[
        ..., None
    ]

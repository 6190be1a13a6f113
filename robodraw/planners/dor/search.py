"""Run the networks on parts: a beam search of Seq2Order over Im2Seq's encoding, or over its sequence too."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from robodraw.core.drawing import Indices, MoveCosts
from robodraw.core.networks import inference
from robodraw.core.options import Script
from robodraw.core.reuse import reusable
from robodraw.planners.dor.model import Dor
from robodraw.planners.parts.beams import HOPELESS, Beam, Beams, PartBatch, consensus, in_batches
from robodraw.planners.parts.components import MoveOrder, Outline
from robodraw.planners.parts.features import (
    SCRIPTS,
    Features,
    make_features,
    pick,
)


@dataclass(frozen=True)
class BeamSearch:
    beams: int = 8
    seq2order: bool = True  # False lets Im2Seq choose, for the ablation
    hopeless: float = HOPELESS  # log odds behind the best, from which a beam is given up
    retrace: bool = True
    half: bool = False  # in bfloat16, which may choose the other of two orders that nearly tie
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
    """With `rules`, the contour and the rank of each part's components, they are drawn by `ContourRules`."""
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
    device, numbers = next(network.parameters()).device, [SCRIPTS.index(script) for script in scripts]
    found: list[list[Beam]] = [[] for _ in outlines]
    with inference(search.half):
        for batch in in_batches(outlines, numbers, rules, device):
            for index, beams in zip(batch.indices, _beam_search(network, batch, search), strict=True):
                best = beams[0] if rules else consensus(outlines[index], beams)
                found[index] = [best, *(beam for beam in beams if beam is not best)]
    return found


def _beam_search(network: Dor, batch: PartBatch, search: BeamSearch) -> list[list[Beam]]:
    im2seq, seq2order = network.im2seq, network.seq2order
    features = make_features(batch.tensors, network.config.side)
    encoding = im2seq.encode(features)
    proposal = im2seq.sequence(encoding) if search.seq2order and network.config.proposal else None
    memory = seq2order.encode(im2seq, encoding, proposal)
    beams = Beams(batch, features, search.beams, search.retrace, search.hopeless)
    hidden = features.points.new_zeros((*beams.last.shape, network.config.width))

    def step() -> None:
        view, penalties = im2seq.view(encoding, beams.visits, beams.last), None
        if search.seq2order:
            scores, lifting, states = seq2order(features, memory, view, hidden)
        else:
            (scores, lifting), states = im2seq(encoding, view), hidden
        if search.costs and search.time_weight:
            penalties = search.time_weight * _travel_seconds(features, search.costs, beams.last)
        beams.advance(view.undrawn, scores, lifting, [(hidden, states)], penalties)

    return beams.search(step)


def _travel_seconds(features: Features, costs: MoveCosts, last: Tensor) -> Tensor:
    """(B, beams, 2N): how long the pen would take to get to each move. Its first move may be anywhere."""
    gaps: Tensor = pick(features.links, last)[..., :2].norm(dim=3) * features.scale[:, None, None]
    seconds = gaps / costs.travel_speed + (gaps / costs.acceleration).sqrt()
    return seconds * (last < gaps.shape[2])[..., None]

"""Run the networks on parts: Im2Seq proposes a sequence, and a beam search of Seq2Order corrects it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robodraw.core.drawing import MoveCosts
from robodraw.core.networks import inference
from robodraw.core.options import Script
from robodraw.planners.dor.components import Outline
from robodraw.planners.dor.features import Features, make_features
from robodraw.planners.dor.model import NEVER, SCRIPTS, Dor, allowed, pick
from robodraw.planners.dor.warping import TOLERANCE, warp

BATCH_PAIRS = 80_000  # of components, which is what memory grows with
DITHER_SECONDS = 0.5  # added to each retrace, or beams would put off a lift by going to and fro
HOPELESS = 5  # log odds behind the best beam


@dataclass(frozen=True)
class Search:
    beams: int = 8
    correct: bool = True  # False leaves out Seq2Order, for the ablation
    retrace: bool = True
    costs: MoveCosts | None = None
    time_weight: float = 0  # the log odds that are given up to save a second of machine time


class Order(NamedTuple):
    moves: list[int]
    lifts: list[bool]
    log_chance: float


def find_orders(
    network: Dor, outlines: Sequence[Outline], scripts: Sequence[Script], search: Search
) -> list[Order]:
    device = next(network.parameters()).device
    orders = {}
    sizes = [len(outline.points) for outline in outlines]
    with inference():
        for batch in _batches(sizes):
            chosen, hints = [outlines[i] for i in batch], [SCRIPTS.index(scripts[i]) for i in batch]
            features = make_features(chosen, hints, network.config.side, device)
            for index, beams in zip(batch, _beam_search(network, features, search), strict=True):
                orders[index] = beams[0] if search.time_weight else _consensus(outlines[index], beams)
    return [orders[index] for index in range(len(outlines))]


def _batches(sizes: list[int]) -> Iterator[list[int]]:
    """Parts of about the same size go together."""
    waiting = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    while waiting:
        count = max(BATCH_PAIRS // max(sizes[waiting[0]], 20) ** 2, 1)
        yield waiting[:count]
        waiting = waiting[count:]


def _beam_search(network: Dor, features: Features, search: Search) -> list[list[Order]]:
    im2seq, seq2order = network.im2seq, network.seq2order
    encoding = im2seq.encode(features)
    memory = seq2order.encode(im2seq, encoding, im2seq.sequence(encoding)) if search.correct else None
    shape, stop = (len(features.wanted), search.beams), 2 * features.wanted.shape[1]
    totals = features.points.new_full(shape, NEVER).index_fill(1, features.script.new_zeros(1), 0)
    last = features.script.new_full(shape, stop)
    visits = features.points.new_zeros((*shape, stop + 1))
    hidden = features.points.new_zeros((*shape, network.config.width))
    history = features.script.new_zeros((*shape, 0, 2))  # move and lift
    # Going over lines again is rationed, which is what guarantees an end with every component drawn.
    wanted = features.wanted.sum(1)[:, None, None]
    ration = wanted + (wanted // 2 + 3) * search.retrace
    ended = torch.arange(stop + 1, device=last.device).ne(stop) * float(NEVER)
    for step in range(int(ration.max()) + 1):
        view = im2seq.view(encoding, visits[..., :stop], last)
        if memory is None:
            scores, lifting = im2seq(encoding, view)
        else:
            scores, lifting, hidden = seq2order(features, memory, view, hidden)
        permitted = allowed(features, view.undrawn)
        scores = scores.masked_fill(~permitted, NEVER).log_softmax(2).clamp(min=-100)
        again = view.undrawn.repeat_interleave(2, 2) == 0
        permitted[..., :stop] &= ~again | (step + view.undrawn.sum(2, keepdim=True) < ration)
        lifts = ~pick(features.joined, last)
        if search.costs and search.time_weight:
            scores[..., :stop] -= search.time_weight * _wasted_seconds(features, search.costs, last, again)
        else:
            lifts |= lifting > 0
        scores = torch.where(visits[..., stop:] > 0, ended, scores.masked_fill(~permitted, NEVER))
        totals, best = (totals[..., None] + scores).flatten(1).topk(search.beams)
        parents, last = best // (stop + 1), best % (stop + 1)
        lifted = pick(lifts, parents).gather(2, last.clamp(max=stop - 1)[..., None])
        history = torch.cat([pick(history, parents), torch.cat([last[..., None], lifted], 2)[:, :, None]], 2)
        visits = pick(visits, parents).scatter_add(2, last[..., None], totals.new_ones((*shape, 1)))
        hidden = pick(hidden, parents)
        if ((last == stop) | (totals < totals[:, :1] - HOPELESS)).all():
            break
    return [
        [
            Order([m for m, _ in steps if m < stop], [bool(lift) for m, lift in steps if m < stop], total)
            for steps, total in zip(beams, sums, strict=True)
            if steps[-1][0] == stop and total >= sums[0] - HOPELESS
        ]
        for beams, sums in zip(history.tolist(), totals.tolist(), strict=True)
    ]


def _wasted_seconds(features: Features, costs: MoveCosts, last: Tensor, again: Tensor) -> Tensor:
    """(B, beams, 2N): what each move would spend on lifting, travelling and drawing a line again."""
    scale = features.scale[:, None, None]
    gaps = pick(features.links, last)[..., :2].norm(dim=3) * scale
    jumps = costs.lift_seconds + gaps / costs.travel_speed + (gaps / costs.acceleration).sqrt()
    retraces = features.lengths.repeat_interleave(2, 1)[:, None] * scale / costs.draw_speed
    # Retraces count double, since they also darken the line.
    return torch.add(jumps * ~pick(features.joined, last), (2 * retraces + DITHER_SECONDS) * again)


def _consensus(outline: Outline, beams: list[Order]) -> Order:
    """Many sequences look the same on paper, so choose the look with the most chance behind it."""
    points = outline.points[:, ::3].astype(float)
    both_ways = np.stack([points, points[:, ::-1]], axis=1).reshape(-1, *points.shape[1:])
    paths = [both_ways[beam.moves].reshape(-1, 2) for beam in beams]
    gaps = np.zeros((len(beams), len(beams)))
    for first, second in zip(*np.triu_indices(len(beams), 1), strict=True):
        gaps[first, second] = gaps[second, first] = warp(paths[first], paths[second])[0]
    alike = 1 / (1 + (gaps / (TOLERANCE * max(np.ptp(points, axis=(0, 1)).max(), 1))) ** 4)
    chances = np.exp([beam.log_chance - beams[0].log_chance for beam in beams])
    return beams[int(np.argmax(alike @ chances + 0.02 * chances))]

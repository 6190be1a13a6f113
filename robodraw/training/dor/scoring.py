"""`robodraw evaluate dor`: how closely recovered orders follow the writers'."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.networks import load_weights
from robodraw.core.options import Device
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.planners.dor.model import KIND, Dor
from robodraw.planners.dor.search import BeamSearch, find_orders
from robodraw.planners.dor.weights import build
from robodraw.planners.parts.components import MoveOrder, Outline, Part, find_lines, make_part
from robodraw.training.order.augment import SIDE
from robodraw.training.order.labels import label
from robodraw.training.order.scores import compare
from robodraw.training.strokes import Record, fit

PEN = 3.0
VARIANTS = {
    "none": "Im2Seq + Seq2Order",
    "points": "Im2Seq + Seq2Order + PbC",
    "image": "Im2Seq + Seq2Order + IbC",
}
# Drawings of many strokes are reported in the classes of the paper's table 2, and others in those of table 1.
CHINESE_CLASSES = {"1-5": (1, 5), "6-10": (6, 10), "11-15": (11, 15), "16-20": (16, 20), "21+": (21, np.inf)}
LATIN_CLASSES = {"single": (1, 1), "multi": (2, np.inf)}


class Case(NamedTuple):
    truth: list[Points]
    part: Part


@dataclass(frozen=True)
class ScoreRow:
    method: str
    strokes: str  # the class of drawings, by their stroke count
    drawings: int
    right: float  # the share whose whole path keeps within a tenth of the picture of the writer's
    dtw: float  # px, at 128 px
    direction: float  # the share of the writer's ink that is drawn the same way
    tau: float | None  # Kendall's, between the two orders of the writer's strokes, if there are several
    lifts: float  # strokes, as a multiple of the writers'


Method = Callable[[Sequence[Case]], list[MoveOrder]]


def evaluate(
    records: Sequence[Record], weights: Sequence[Path | None], device: Device = "auto"
) -> list[ScoreRow]:
    """A simple rule, Im2Seq alone (of the last weights), each set of weights, and the best possible."""
    cases = [_case(record) for record in records]
    counts = np.array([len(case.truth) for case in cases])
    classes = {"all": (1, np.inf)} | (CHINESE_CLASSES if np.median(counts) > 5 else LATIN_CLASSES)
    rows = []
    for name, method in _methods(weights, device):
        drawings = [case.part.strokes(order) for case, order in zip(cases, method(cases), strict=True)]
        scores = np.array([compare(drawn, case.truth) for drawn, case in zip(drawings, cases, strict=True)])
        made = np.array([len(drawn) for drawn in drawings])
        for title, (fewest, most) in classes.items():
            if (among := (counts >= fewest) & (counts <= most)).any():
                right, dtw, direction = scores[among, :3].mean(axis=0).tolist()
                several = among & (counts > 1)
                tau = float(scores[several, 3].mean()) if several.any() else None
                lifts = float(made[among].sum() / counts[among].sum())
                rows.append(ScoreRow(name, title, int(among.sum()), right, dtw, direction, tau, lifts))
    return sorted(rows, key=lambda row: list(classes).index(row.strokes))


def _case(record: Record) -> Case:
    truth = fit(record.strokes, SIDE)
    ink = render(truth, (SIDE, SIDE), PEN)
    return Case(truth, make_part(find_lines(extract(ink), ink)))


def _methods(weights: Sequence[Path | None], device: Device) -> Iterator[tuple[str, Method]]:
    networks = [load_weights(path, KIND, build, device) for path in weights]
    names = [VARIANTS[network.config.codes] for network in networks]

    def searching(network: Dor, search: BeamSearch) -> Method:
        return lambda cases: find_orders(
            network, [c.part.outline for c in cases], ["auto"] * len(cases), search
        )

    yield "Simple rule", lambda cases: [simple_rule(case.part.outline) for case in cases]
    yield "Im2Seq", searching(networks[-1], BeamSearch(seq2order=False))
    for path, network, name in zip(weights, networks, names, strict=True):
        yield path.name if path and names.count(name) > 1 else name, searching(network, BeamSearch())
    yield "True order", lambda cases: [MoveOrder(*label(case.part.outline, case.truth)) for case in cases]


def simple_rule(outline: Outline) -> MoveOrder:
    """Start at the free end nearest the top left, and go as straight on as the undrawn lines allow."""
    nodes = outline.nodes.ravel()
    starts = outline.points[:, [0, -1]].reshape(-1, 2)
    headings = np.angle((outline.points[:, [3, -4]].reshape(-1, 2) - starts) @ [1, 1j])
    free = np.ones(len(nodes), bool)
    order = MoveOrder([], [])
    while free.any():
        onward = free & (nodes == nodes[order.moves[-1] ^ 1]) if order.moves else ~free
        if onward.any():
            costs = np.where(onward, np.cos(headings - headings[order.moves[-1] ^ 1]), np.inf)
        else:
            through = np.bincount(nodes[free], minlength=nodes.max() + 1)[nodes] % 2 == 0
            costs = np.where(free, starts.sum(axis=1) + 1000 * through + 0.01 * np.cos(headings), np.inf)
        move = int(costs.argmin())
        free[[move, move ^ 1]] = False
        order.moves.append(move)
        order.lifts.append(not onward.any())
    return order

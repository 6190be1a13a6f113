"""A batch of parts as tensors: everything that the networks are told about the geometry.

Shapes: B parts of N components, each with P points. A *move* is a component with a direction: move 2i draws
component i forwards and 2i + 1 backwards. Number 2N stands for the pen before its first move, and for "stop".
Coordinates run from -1 to 1 over each part's longer side.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from robodraw.core.options import Script
from robodraw.planners.parts.components import POINTS, Outline

SCRIPTS = get_args(Script)
TOKEN_FEATURES, RELATION_FEATURES, LINK_FEATURES, TALLIES = 58, 16, 12, 5
JOINED_LINK, STRAIGHT_LINK = 5, 6  # among a link's features: the pen need not lift; the cosine of its turn
STEP_SIDE = 16  # of the pictures that are made anew at every step, unless a network asks for another
MIDDLE = POINTS // 2
NEVER = -1e4  # the score of a move that may not be chosen


@dataclass(frozen=True)
class Features:
    present: Tensor  # (B, N) False for padding
    wanted: Tensor  # (B, N) present, and not drawn by the person
    script: Tensor  # (B,)
    scale: Tensor  # (B,) pixels in one unit
    points: Tensor  # (B, N, P, 2)
    lengths: Tensor  # (B, N)
    tokens: Tensor  # (B, N, TOKEN_FEATURES) each component by itself
    relations: Tensor  # (B, N, N, RELATION_FEATURES) how one component lies to another
    links: Tensor  # (B, 2N + 1, 2N, LINK_FEATURES) how a move would follow the last one
    joined: Tensor  # (B, 2N + 1, 2N) it starts at the key point where the last one ended
    tallies: Tensor  # (B, N, 2N, TALLIES) what an undrawn component adds to the counts kept for a move
    picture: Tensor  # (B, side, side)
    marks: Tensor  # (B, N, STEP_SIDE ** 2) each component's picture
    spots: Tensor  # (B, 2N + 1, STEP_SIDE ** 2) the pen's picture after each move
    pens: Tensor  # (B, 2N + 1, 2) and its coordinates
    headings: Tensor  # (B, 2N, 2) the direction in which each move sets out


def pad_outlines(outlines: Sequence[Outline], scripts: Sequence[int], room: int = 0) -> dict[str, Tensor]:
    """A batch for `make_features`, on the CPU. `room` pads to at least that many components."""
    counts = np.array([len(outline.points) for outline in outlines])
    room = max(room, counts.max())
    names = [field.name for field in fields(outlines[0])]
    batch = {name: padded([getattr(outline, name) for outline in outlines], room) for name in names}
    return batch | {
        "present": torch.from_numpy(np.arange(room) < counts[:, None]),
        "script": torch.tensor(scripts),
    }


def padded(arrays: Sequence[NDArray[Any]], room: int) -> Tensor:
    """(B, room, ...), filled up with each array's last row."""
    return torch.from_numpy(
        np.stack([array[np.minimum(np.arange(room), len(array) - 1)] for array in arrays])
    )


def make_features(batch: Mapping[str, Tensor], side: int, step_side: int = STEP_SIDE) -> Features:
    """Computed on the device that holds `batch`, without waiting for it."""
    names = ["present", "script", *(field.name for field in fields(Outline))]
    with torch.autocast(batch["points"].device.type, enabled=False):
        return _describe(side, step_side, **{name: batch[name] for name in names})


def pick(table: Tensor, rows: Tensor) -> Tensor:
    """`table[b, rows[b, t]]`."""
    if table.shape[0] == 1:  # a glyph's time goes on the number of calls, not on their arithmetic
        return table.index_select(1, rows[0])
    offsets = torch.arange(len(table), device=rows.device)[:, None] * table.shape[1]
    picked = table.flatten(0, 1).index_select(0, (rows + offsets).flatten())
    return picked.view(*rows.shape, *table.shape[2:])


def one_hot(values: Tensor, count: int) -> Tensor:
    """(..., count) of floats. Values of `count` or more give zeros."""
    return (values[..., None] == torch.arange(count, device=values.device)).float()


def visits_before(moves: Tensor, count: int) -> Tensor:
    """(B, T, 2N): how often each move was made before each step of these sequences."""
    made = one_hot(moves, count)
    return made.cumsum(1) - made


def undrawn_after(features: Features, visits: Tensor) -> Tensor:
    """(B, T, N): 1 for each wanted component that no move has drawn."""
    return ((visits[..., ::2] + visits[..., 1::2] == 0) & features.wanted[:, None]).float()


def allowed(features: Features, undrawn: Tensor) -> Tensor:
    """(B, T, 2N + 1): any move on a wanted component, and "stop" only once all of them are drawn."""
    moves = features.wanted.repeat_interleave(2, 1)[:, None].expand(-1, undrawn.shape[1], -1)
    return torch.cat([moves, undrawn.sum(2, keepdim=True) == 0], 2)


def _describe(
    side: int,
    step_side: int,
    present: Tensor,
    script: Tensor,
    points: Tensor,
    nodes: Tensor,
    widths: Tensor,
    groups: Tensor,
    begun: Tensor,
) -> Features:
    low, high = points.amin((1, 2), keepdim=True), points.amax((1, 2), keepdim=True)
    scale = ((high - low).amax(3, keepdim=True) / 2).clamp(min=1e-3)
    points = (points - (low + high) / 2) / scale
    length = points.diff(dim=2).norm(dim=3).sum(2) * present  # (B, N)
    same = (groups[:, :, None] == groups[:, None]) & present[:, None, :, None]  # (B, N, N, chain and piece)
    boxes = _group_boxes(points, same)
    touches = nodes[:, :, None, :, None] == nodes[:, None, :, None, :]  # (B, N, N, its end, the other's end)
    touches &= present[:, None, :, None, None]
    degree = touches.sum((2, 4))
    ends = points[:, :, :: POINTS - 1]  # slices, since a list of indices would be a copy to the device
    outward = _unit(points[:, :, 3 : -3 : POINTS - 7] - ends)  # (B, N, 2, 2) leaving each end
    chord = _unit(points[:, :, -1] - points[:, :, 0])
    middle = points[:, :, MIDDLE]
    tokens = [
        points[:, :, ::3],
        (points[:, :, ::3] - middle[:, :, None]) * 4,
        torch.sin(ends * 4),
        outward,
        chord,
        torch.stack([length * 2, torch.log(length + 0.02) / 2 + 1, length == 0, begun], 2),
        one_hot(degree.clamp(1, 4) - 1, 4),
        widths.clamp(0.3, 2.5).log() * 3,
        boxes,
        points.amax((1, 2))[:, None].expand_as(middle),
        _squash(boxes[:, :, 0, 2:] - boxes[:, :, 0, :2], 0.2),
        torch.log(present.sum(1))[:, None].expand_as(length) - 3,
    ]
    inked = length.clamp(min=0.08) * present  # so that a dot shows
    links, joined, pens = _links(ends, nodes, outward, chord, same)
    return Features(
        present,
        present & ~begun,
        script,
        scale.flatten(),
        points,
        length,
        torch.cat([token.reshape(*present.shape, -1).float() for token in tokens], 2),
        _relations(points, chord, boxes, touches, same),
        links,
        joined,
        _tallies(touches, same),
        _picture(points.flatten(1, 2), inked.repeat_interleave(POINTS, 1), side),
        _picture(points, inked[:, :, None], step_side).flatten(2),
        (_tent(pens[..., 1], step_side)[..., None] * _tent(pens[..., 0], step_side)[..., None, :]).flatten(2),
        pens,
        outward.flatten(1, 2),
    )


def _unit(vectors: Tensor) -> Tensor:
    return _squash(vectors, 1e-4)


def _squash(vectors: Tensor, scale: float) -> Tensor:
    """Keeps the direction, and tells lengths apart best around `scale`."""
    return vectors / (torch.hypot(vectors[..., :1], vectors[..., 1:]) + scale)


def _group_boxes(points: Tensor, same: Tensor) -> Tensor:
    """(B, N, 2, 4): left, top, right and bottom of each component's chain, and of its piece."""
    extremes = torch.cat([-points.amin(2), points.amax(2)], 2).transpose(1, 2) + 2  # (B, 4, N), all positive
    largest = (same.transpose(2, 3)[:, :, :, None] * extremes[:, None, None]).amax(4) - 2
    return torch.cat([-largest[..., :2], largest[..., 2:]], 3)


def _relations(points: Tensor, chord: Tensor, boxes: Tensor, touches: Tensor, same: Tensor) -> Tensor:
    places = torch.cat([points[:, :, MIDDLE, None], (boxes[..., :2] + boxes[..., 2:]) / 2], 2)
    places = places.permute(3, 2, 0, 1).contiguous()  # (x and y, middle chain and piece, B, N)
    x, y = places[..., None, :] - places[..., None]
    distance = torch.hypot(x, y)
    near = distance + 0.15
    features = [x[0], y[0], *(x / near), *(y / near), torch.exp(-3 * distance[0]), (chord @ chord.mT).abs()]
    return torch.cat([torch.stack(features, 3), touches.flatten(3), same], 3)


def _links(
    ends: Tensor, nodes: Tensor, outward: Tensor, chord: Tensor, same: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    def after(values: Tensor, at_first: float) -> Tensor:
        """Each move's value at its far end, then the value before any move."""
        return functional.pad(values.flip(2).flatten(1, 2), (0, 0, 0, 1), value=at_first)

    chords = torch.stack([chord, -chord], 2)
    pens, heading, leaving = after(ends, -1), -after(outward, 0), outward.flatten(1, 2)
    joined = after(nodes[..., None], -1) == nodes.flatten(1)[:, None]
    x, y = (ends.flatten(1, 2)[:, None, :, axis] - pens[:, :, None, axis] for axis in (0, 1))
    distance = torch.hypot(x, y)
    near_x, near_y = x / (distance + 0.1), y / (distance + 0.1)
    across = torch.stack([-heading[..., 1], heading[..., 0]], 2)
    grouped = same.repeat_interleave(2, 1).repeat_interleave(2, 2).permute(3, 0, 1, 2).float()
    features = [
        *(x, y, near_x, near_y, torch.exp(-5 * distance), joined.float()),
        heading @ leaving.mT,
        across @ leaving.mT,
        -after(chords, 0) @ chords.flatten(1, 2).mT,
        near_x * heading[..., :1] + near_y * heading[..., 1:],
        *functional.pad(grouped, (0, 0, 0, 1)),
    ]
    return torch.stack(features, 3), joined, pens


def _tallies(touches: Tensor, same: Tensor) -> Tensor:
    """Whether a component meets a move's start or its end, and is of its chain, its piece, or itself."""
    meets = touches.any(3)
    itself = torch.eye(same.shape[1], dtype=torch.bool, device=same.device).expand_as(same[..., 0])
    rest = torch.cat([same, itself[..., None]], 3)
    return torch.cat([meets, rest, meets.flip(3), rest], 3).view(*same.shape[:2], -1, TALLIES).float()


def _tent(coordinates: Tensor, side: int) -> Tensor:
    centres = torch.arange(side, device=coordinates.device) / 1.3
    return (
        (((coordinates * 0.45 + 0.5) * (side - 1) / 1.3)[..., None] - centres).abs_().neg_().add_(1).relu_()
    )


def _picture(points: Tensor, length: Tensor, side: int) -> Tensor:
    """Lines as sums of soft dots. They come from the components, so pen and scanner leave no trace."""
    rows = _tent(points[..., 1], side) * (length * (0.3 * side / POINTS))[..., None]
    return (rows.mT @ _tent(points[..., 0], side)).clamp(max=1)

"""The paper's second experiment (section IV): one visuomotor RNN beside a sketch-rnn decoder, on faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.planners.visuomotor.cell import CellConfig
from robodraw.planners.visuomotor.mixture import PARAMETERS, Mixture
from robodraw.planners.visuomotor.model import PAPER, LineRNN
from robodraw.training.loop import Losses, Step
from robodraw.training.strokes import Record
from robodraw.training.visuomotor import sequences

Face = list[Points]  # the outline, then the features

KIND = "visuomotor-faces"
OUTLINE_POINTS, STEPS = 10, 30
BATCH = 32
REMEMBERED = 120  # faces, by the visuomotor RNN; with more it blurs them. sketch-rnn learns from all
DOWN, UP, END = range(3)  # what sketch-rnn's pen does after a point
OFFSET_SCALE = 0.4  # about the deviation of a move
TEMPERATURE = 0.25


class SketchRNN(nn.Module):
    """Ha and Eck's unconditional decoder: it has no eyes, and moves by offsets."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(5, hidden, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(hidden, 3 + 10 * PARAMETERS))

    def forward(self, moves: Tensor, state: Any = None) -> tuple[Mixture, Tensor, Any]:
        hidden, state = self.lstm(moves, state)
        outputs = self.head(hidden).float()
        return Mixture.of(outputs[..., 3:]), outputs[..., :3], state

    def carry_on(self, given: Sequence[Points]) -> list[Points]:
        moves = _moves_of(given, sum(map(len, given)) + 1, ends=False).to(next(self.parameters()).device)[
            None
        ]
        at, state, strokes = given[-1][-1], None, [list[Points]()]
        for _ in range(STEPS):
            offset, pen_logits, state = self(moves, state)
            step = offset.sample(TEMPERATURE)[0, -1]
            pen = torch.distributions.Categorical(logits=pen_logits[0, -1] / TEMPERATURE).sample()
            at = at + OFFSET_SCALE * step.cpu().numpy()
            strokes[-1].append(at)
            if pen == END:
                break
            if pen == UP:
                strokes.append([])
            moves = torch.cat([step, one_hot(pen, 3)])[None, None]
        return [np.array(stroke) for stroke in strokes if stroke]


@dataclass(frozen=True)
class RivalsConfig:
    visuomotor: CellConfig
    sketch_hidden: int = 128


class Rivals(nn.Module):
    def __init__(self, config: RivalsConfig) -> None:
        super().__init__()
        self.config = config
        self.visuomotor, self.sketch = LineRNN(config.visuomotor), SketchRNN(config.sketch_hidden)


def build(stored: dict[str, Any]) -> Rivals:
    return Rivals(RivalsConfig(CellConfig(**stored["visuomotor"]), stored["sketch_hidden"]))


def config_for(faces: Sequence[Face]) -> RivalsConfig:
    return RivalsConfig(
        replace(PAPER.line, side=24, filters=(8, 16, 16), sequences=min(len(faces), REMEMBERED))
    )


def choose(records: Sequence[Record]) -> list[Face]:
    """The faces that begin with their outline and, simplified, fit in a sequence."""
    faces = []
    for record in records:
        if record.label == "face" and len(record.strokes) > 2:
            outline, *features = sequences.on_canvas(record.strokes)
            face = [sequences.evenly(outline, OUTLINE_POINTS), *map(_simplified, features)]
            if np.ptp(outline, axis=0).min() > 1.1 and sum(map(len, face)) < STEPS:
                faces.append(face)
    if not faces:
        raise RobodrawError(
            "The data has too few simple drawings labelled face; give it Quick, Draw!'s faces."
        )
    return faces


def visuomotor_losses(rivals: Rivals, faces: Sequence[Face], device: torch.device) -> Losses:
    network, each = rivals.visuomotor, [sequences.actions_of(face, STEPS) for face in faces[:REMEMBERED]]
    frames = torch.stack([sequences.frames_of(actions, network.config.side) for actions in each]).to(device)
    actions = torch.stack(each).to(device)

    def losses(_: Step) -> dict[str, Tensor]:
        batch = torch.randperm(len(actions), device=device)[:BATCH]
        initial, size = sequences.shaken(network, batch, noise=0.15)
        terms = sequences.pen_losses(network, initial, actions[batch], frames[batch])  # eq. 19
        return {
            "loss": 20 * terms["image"] + terms["move"] + 2 * terms["pen"] + 0.3 * size,
            "size": size,
            **terms,
        }

    return losses


def sketch_losses(rivals: Rivals, faces: Sequence[Face], device: torch.device) -> Losses:
    every = torch.stack([_moves_of(face, STEPS, ends=True) for face in faces]).to(device)

    def losses(_: Step) -> dict[str, Tensor]:
        moves = every[torch.randperm(len(every), device=device)[:BATCH]]
        moves[..., :2] *= 0.9 + 0.2 * torch.rand_like(moves[:, :1, :2])  # Ha and Eck's augmentation
        offset, pen_logits, _state = rivals.sketch(moves[:, :-1])
        move = (offset.surprise(moves[:, 1:, :2]) * (1 - moves[:, :-1, 2 + END])).mean()
        pen = cross_entropy(pen_logits.flatten(0, 1), moves[:, 1:, 2:].flatten(0, 1))
        return {"loss": move + pen, "move": move, "pen": pen}

    return losses


def _simplified(stroke: Points) -> Points:
    kept = cv2.approxPolyDP(stroke.astype(np.float32), sequences.TOLERANCE, closed=False)[:, 0].astype(float)
    return kept if len(kept) > 1 else kept[[0, 0]]


def _moves_of(strokes: Sequence[Points], steps: int, ends: bool) -> Tensor:
    """(steps, 5) of offsets and pen states, beginning with the pen up at the centre."""
    points = np.vstack([[0, 0], [0, 0], *strokes])
    pens = [UP] + [pen for stroke in strokes for pen in [DOWN] * (len(stroke) - 1) + [UP]]
    pens = pens[:-1] + [END] * (steps - len(pens) + 1) if ends else pens
    offsets = np.pad(np.diff(points, axis=0) / OFFSET_SCALE, ((0, steps - len(points) + 1), (0, 0)))
    return torch.from_numpy(np.hstack([offsets, np.eye(3)[pens]])).float()

"""The paper's baseline (section IV-A): sketch-rnn's unconditional decoder, which is given strokes alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from robodraw.core.drawing import Points
from robodraw.planners.visuomotor.mixture import PARAMETERS, Mixture
from robodraw.training.loop import Losses, Step

BATCH = 24
DOWN, UP, END = range(3)  # what sketch-rnn's pen does after a point
OFFSET_SCALE = 0.4  # about the deviation of a move
TEMPERATURE = 0.25  # the paper's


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

    def carry_on(self, given: Sequence[Points], steps: int) -> list[Points]:
        device = next(self.parameters()).device
        moves = _moves_of(given, sum(map(len, given)) + 1, ends=False)[None].to(device)
        at, state, strokes = given[-1][-1], None, [list[Points]()]
        for _ in range(steps):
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


def sketch_losses(
    network: SketchRNN, drawings: Sequence[list[Points]], steps: int, device: torch.device
) -> Losses:
    every = torch.stack([_moves_of(strokes, steps, ends=True) for strokes in drawings]).to(device)

    def losses(_: Step) -> dict[str, Tensor]:
        moves = every[torch.randint(len(every), (BATCH,), device=device)]
        moves[..., :2] *= 0.9 + 0.2 * torch.rand_like(moves[:, :1, :2])  # Ha and Eck's augmentation
        offset, pen_logits, _state = network(moves[:, :-1])
        move = (offset.negative_log_likelihood(moves[:, 1:, :2]) * (1 - moves[:, :-1, 2 + END])).mean()
        pen = cross_entropy(pen_logits.flatten(0, 1), moves[:, 1:, 2:].flatten(0, 1))
        return {"loss": move + pen, "move": move, "pen": pen}

    return losses


def _moves_of(strokes: Sequence[Points], steps: int, ends: bool) -> Tensor:
    """(steps, 5) of offsets and pen states, beginning with the pen up at the centre."""
    points = np.vstack([[0, 0], [0, 0], *strokes])
    pens = [UP] + [pen for stroke in strokes for pen in [DOWN] * (len(stroke) - 1) + [UP]]
    pens = pens[:-1] + [END] * (steps - len(pens) + 1) if ends else pens
    offsets = np.pad(np.diff(points, axis=0) / OFFSET_SCALE, ((0, steps - len(points) + 1), (0, 0)))
    return torch.from_numpy(np.hstack([offsets, np.eye(3)[pens]])).float()

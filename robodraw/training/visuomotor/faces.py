"""The paper's second experiment (section IV): one visuomotor RNN beside a sketch-rnn decoder, on faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot, pad

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.planners.parts.features import pick
from robodraw.planners.visuomotor.mixture import PARAMETERS, Mixture
from robodraw.planners.visuomotor.model import INITIAL_GAIN, CellConfig, LineRNN
from robodraw.planners.visuomotor.presets import PAPER
from robodraw.training.loop import Losses, Step
from robodraw.training.strokes import Record
from robodraw.training.visuomotor import sequences

Face = list[Points]  # the outline, then the features

KIND = "visuomotor-faces"
OUTLINE_POINTS, STEPS = 10, 34
SIDE = 48  # px
BATCH, BLIND_BATCH = 24, 96
BABBLING, BABBLE = (
    24,
    0.6,
)  # of a blind batch, these move at random, by this much noise on their initial values
IMAGES = 4  # steps of each sequence in a blind batch at which the ink is predicted
NOISE = 0.1  # on an initial value in training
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
    sizes = replace(PAPER.line, side=SIDE, filters=(8, 16, 32), hidden=256, initial=48)
    return RivalsConfig(replace(sizes, sequences=len(faces)))


def choose(records: Sequence[Record]) -> list[Face]:
    """Every face, with its largest stroke put first as the outline."""
    faces = []
    for record in records:
        if record.label == "face" and len(record.strokes) > 1:
            strokes = sequences.on_canvas(record.strokes)
            outline = strokes.pop(int(np.argmax([np.ptp(stroke, axis=0).prod() for stroke in strokes])))
            faces.append([sequences.evenly(outline, OUTLINE_POINTS), *strokes])
    if not faces:
        raise RobodrawError("The data has too few drawings labelled face; give it Quick, Draw!'s faces.")
    return faces


def simplified(face: Face) -> Face:
    """A face that fits in a sequence: its features lose detail, or failing that the last ones go."""
    for tolerance in sequences.TOLERANCE * np.array([0.5, 0.7, 1, 1.4, 2]):
        strokes = [face[0], *(_corners(stroke, tolerance) for stroke in face[1:])]
        fitting = np.cumsum([len(stroke) for stroke in strokes]) < STEPS
        if fitting.all():
            break
    return strokes[: fitting.sum()]


def blind_losses(network: LineRNN, faces: Sequence[Face], device: torch.device) -> Losses:
    """Eq. 19. Departure: the LSTM sees no image, since a stage that showed it the canvas drew worse faces.

    It learns the motions, and to predict the ink that its own moves leave. Some of the batch babble, so that
    image and action also agree between the learned initial values, where regression searches.
    """
    actions = torch.stack([sequences.actions_of(simplified(face), STEPS) for face in faces]).to(device)

    def losses(_: Step) -> dict[str, Tensor]:
        batch = torch.randint(len(actions), (BLIND_BATCH,), device=device)
        initial, size = sequences.noisy_initial_values(network, batch, NOISE)
        babble = BABBLE * torch.randn_like(initial[:BABBLING])
        state = network.initial_state(torch.cat([initial[:BABBLING].detach() + babble, initial[BABBLING:]]))
        no_image, action = (initial.new_zeros(len(batch), n) for n in (network.config.image_features, 3))
        states = []
        for _step in range(STEPS):
            state = network.step(no_image, action, state)
            action = network.next_action(state.hidden)
            states.append(state.hidden)
        hidden = torch.stack(states, 1)  # (B, STEPS, H)
        learned = slice(BABBLING, None), slice(OUTLINE_POINTS, None)
        terms = sequences.action_losses(network, hidden[learned], actions[batch][learned])

        own = network.next_action(hidden.detach())
        steps = torch.randint(OUTLINE_POINTS, STEPS, (len(batch), IMAGES), device=device)
        gained = network.decode_change(pick(hidden, steps).flatten(0, 1)).float()
        ink = _ink_of_moves(pick(own, steps - 1).flatten(0, 1), pick(own, steps).flatten(0, 1))
        terms["image"] = binary_cross_entropy_with_logits(gained[:, 0], ink)
        loss = 150 * terms["image"] + terms["move"] + 2 * terms["pen"] + 0.1 * size
        return {"loss": loss, "size": size, **terms}

    return losses


def _ink_of_moves(before: Tensor, after: Tensor) -> Tensor:
    """(B, SIDE, SIDE) of darkness, left between two actions of (B, 3)."""
    start, end = ((action[:, :2, None, None] + 1) * SIDE / 2 - 0.5 for action in (before, after))
    pixels, (across, down) = torch.arange(SIDE, device=start.device), (end - start).unbind(1)
    x, y = pixels - start[:, 0], pixels[:, None] - start[:, 1]
    along = ((x * across + y * down) / (across**2 + down**2 + 1e-6)).clamp(0, 1)
    gaps = ((x - along * across).square() + (y - along * down).square()).sqrt()
    return (sequences.PEN_PIXELS / 2 + 0.5 - gaps).clamp(0, 1) * (after[:, 2, None, None] >= 0.5)


def start_blind(network: LineRNN) -> None:
    """No image reaches the LSTM, and little crosses the inner bridges; the outermost keeps the canvas."""
    network.lstm.gates.weight.data[:, : network.config.image_features] = 0
    for weight in network.encoder.parameters():
        weight.data *= 0.1 if weight.ndim > 1 else 0


def start_at_principal_components(network: LineRNN, faces: Sequence[Face]) -> None:
    """Departure: in the paper initial values start at zero, and take days to tell a thousand faces apart.

    These start as each sequence's principal components, so that like faces have like values from the first.
    """
    actions = torch.stack([sequences.actions_of(simplified(face), STEPS)[OUTLINE_POINTS:] for face in faces])
    directions, spreads, _ = torch.linalg.svd((actions - actions.mean(0)).flatten(1), full_matrices=False)
    values = (directions * spreads.sqrt())[:, : network.config.initial]
    values = pad(values, (0, network.config.initial - values.shape[1]))
    network.learned.data = values.flatten() / values.std().clamp(min=1e-6) / INITIAL_GAIN


def sketch_losses(rivals: Rivals, faces: Sequence[Face], device: torch.device) -> Losses:
    every = torch.stack([_moves_of(simplified(face), STEPS, ends=True) for face in faces]).to(device)

    def losses(_: Step) -> dict[str, Tensor]:
        moves = every[torch.randint(len(every), (BATCH,), device=device)]
        moves[..., :2] *= 0.9 + 0.2 * torch.rand_like(moves[:, :1, :2])  # Ha and Eck's augmentation
        offset, pen_logits, _state = rivals.sketch(moves[:, :-1])
        move = (offset.negative_log_likelihood(moves[:, 1:, :2]) * (1 - moves[:, :-1, 2 + END])).mean()
        pen = cross_entropy(pen_logits.flatten(0, 1), moves[:, 1:, 2:].flatten(0, 1))
        return {"loss": move + pen, "move": move, "pen": pen}

    return losses


def _corners(stroke: Points, tolerance: float) -> Points:
    kept = cv2.approxPolyDP(stroke.astype(np.float32), tolerance, closed=False)[:, 0].astype(float)
    return kept if len(kept) > 1 else kept[[0, 0]]


def _moves_of(strokes: Sequence[Points], steps: int, ends: bool) -> Tensor:
    """(steps, 5) of offsets and pen states, beginning with the pen up at the centre."""
    points = np.vstack([[0, 0], [0, 0], *strokes])
    pens = [UP] + [pen for stroke in strokes for pen in [DOWN] * (len(stroke) - 1) + [UP]]
    pens = pens[:-1] + [END] * (steps - len(pens) + 1) if ends else pens
    offsets = np.pad(np.diff(points, axis=0) / OFFSET_SCALE, ((0, steps - len(points) + 1), (0, 0)))
    return torch.from_numpy(np.hstack([offsets, np.eye(3)[pens]])).float()

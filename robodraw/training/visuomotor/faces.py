"""The paper's second experiment (section IV): one visuomotor RNN beside a sketch-rnn decoder, on faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.planners.parts.features import pick
from robodraw.planners.visuomotor.model import INITIAL_GAIN, CellConfig, LineRNN
from robodraw.planners.visuomotor.presets import PAPER
from robodraw.training.loop import Losses, Step
from robodraw.training.strokes import Record
from robodraw.training.visuomotor import sequences
from robodraw.training.visuomotor.sketch_rnn import SketchRNN

Face = list[Points]  # the outline, then the features

KIND = "visuomotor-faces"
OUTLINE_POINTS, STEPS = 10, 34
SIDE = 48  # px
BLIND_BATCH, SIGHTED_BATCH = 96, 48
BABBLING, BABBLE = (
    0.25,
    0.6,
)  # this share of a batch moves at random, by this much noise on its initial values
IMAGES = 4  # steps of each sequence in a batch at which the ink is predicted
NOISE = 0.1  # on an initial value in training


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


def visuomotor_losses(network: LineRNN, faces: Sequence[Face], device: torch.device, sighted: bool) -> Losses:
    """Eq. 19, on the features. The network also learns to predict the ink that its own moves leave.

    Departures: it first learns without sight, which is far quicker. With sight, each face is fitted into
    another's outline, so the canvas says where the features go, and only the initial value what they are.
    Some of a batch babble, so that image and action also agree between the learned initial values, where
    regression searches.
    """
    actions = torch.stack([sequences.actions_of(simplified(face), STEPS) for face in faces]).to(device)
    low, high = actions[:, None, :OUTLINE_POINTS, :2].aminmax(dim=2)
    sizes = (high - low).clamp(min=sequences.TOLERANCE)  # (faces, 1, 2), of the outlines
    frames = torch.stack([outline_frames(face[0]) for face in faces]).to(device) if sighted else None
    count = SIGHTED_BATCH if sighted else BLIND_BATCH
    babbling = round(BABBLING * count)

    def losses(_: Step) -> dict[str, Tensor]:
        batch, hosts = torch.randint(len(actions), (2, count), device=device).unbind()
        initial, size = sequences.noisy_initial_values(network, batch, NOISE)
        babble = initial[:babbling].detach() + BABBLE * torch.randn_like(initial[:babbling])
        initial, wanted = torch.cat([babble, initial[babbling:]]), actions[batch]
        steps = torch.randint(OUTLINE_POINTS, STEPS, (count, IMAGES), device=device)
        if frames is None:
            hidden, bridges = _run_blind(network, initial), None
        else:
            wanted[..., :2] = low[hosts] + (wanted[..., :2] - low[batch]) * sizes[hosts] / sizes[batch]
            hidden, seen = _run_sighted(network, initial, frames[hosts])
            bridges = network.encode(pick(seen, steps).flatten(0, 1)).bridges
        learned = slice(babbling, None), slice(OUTLINE_POINTS, None)
        terms = sequences.action_losses(network, hidden[learned], wanted[learned])

        own = network.next_action(hidden.detach())
        gained = network.decode_change(pick(hidden, steps).flatten(0, 1), bridges).float()
        ink = _ink_of_moves(pick(own, steps - 1).flatten(0, 1), pick(own, steps).flatten(0, 1))
        terms["image"] = binary_cross_entropy_with_logits(gained[:, 0], ink)
        loss = 150 * terms["image"] + terms["move"] + 2 * terms["pen"] + 0.1 * size
        return {"loss": loss, "size": size, **terms}

    return losses


def outline_frames(outline: Points) -> Tensor:
    """(OUTLINE_POINTS, 1, SIDE, SIDE): the canvas as the experimenter draws the outline."""
    return sequences.frames_of(sequences.actions_of([outline], OUTLINE_POINTS), SIDE)


def _run_blind(network: LineRNN, initial: Tensor) -> Tensor:
    """(B, STEPS, H)."""
    no_image, action = (initial.new_zeros(len(initial), n) for n in (network.config.image_features, 3))
    state, hidden = network.initial_state(initial), []
    for _ in range(STEPS):
        state = network.step(no_image, action, state)
        action = network.next_action(state.hidden)
        hidden.append(state.hidden)
    return torch.stack(hidden, 1)


def _run_sighted(network: LineRNN, initial: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
    """The same, and the image that each step saw: the `given` frames, and then its own predictions (eq. 9).

    Unlike in `regression.unroll`, no gradient flows through those, which halves the work.
    """
    state, action = network.initial_state(initial), initial.new_zeros(len(initial), 3)
    hidden, seen = [], [torch.zeros_like(given[:, 0]), *given.unbind(1)]
    for step in range(STEPS):
        encoding = network.encode(seen[step])
        state = network.step(encoding.features, action, state)
        action = network.next_action(state.hidden)
        hidden.append(state.hidden)
        if step >= OUTLINE_POINTS:
            with torch.no_grad():
                seen.append(network.decode(state.hidden, encoding.bridges).sigmoid())
    return torch.stack(hidden, 1), torch.stack(seen, 1)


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


def _corners(stroke: Points, tolerance: float) -> Points:
    kept = cv2.approxPolyDP(stroke.astype(np.float32), tolerance, closed=False)[:, 0].astype(float)
    return kept if len(kept) > 1 else kept[[0, 0]]

"""Initial-value regression (section II-D): with frozen weights, find the start that gives an image."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from robodraw.core.networks import send
from robodraw.planners.visuomotor.model import LineRNN, PicRNN

CANDIDATES = 50


@dataclass(frozen=True)
class RegressionSearch:
    generations: int  # between two, the worse half of the candidates is reseeded around the best
    descents: int = 0  # Adam steps in a generation
    rate: float = 0.1
    spread: float = 0.5  # of the reseeded candidates


def regress(
    error: Callable[[Tensor], Tensor],
    candidates: Tensor,
    search: RegressionSearch,
    generator: torch.Generator,
) -> Tensor:
    """The candidates for each of some tasks after the search, best first.

    `candidates` is (tasks, candidates, initial), and `error` maps that to (tasks, candidates) in one batch.
    Noise comes from a CPU `generator`, so that a seed means the same on every device.
    """
    for generation in range(1, search.generations + 1):
        candidates = _descend(error, candidates, search)
        with torch.no_grad():
            ranked = candidates.take_along_dim(error(candidates).argsort(dim=1, stable=True)[..., None], 1)
        if generation < search.generations:
            better, worse = ranked.chunk(2, 1)
            noise = send(torch.randn(worse.shape, generator=generator), worse.device)
            candidates = torch.cat([better, ranked[:, :1] + search.spread * noise], 1)
    return ranked


def _descend(error: Callable[[Tensor], Tensor], candidates: Tensor, search: RegressionSearch) -> Tensor:
    if not search.descents:
        return candidates
    candidates = candidates.clone().requires_grad_()
    optimiser = torch.optim.Adam([candidates], search.rate, betas=(0.75, 0.999))
    for _ in range(search.descents):
        (candidates.grad,) = torch.autograd.grad(error(candidates).sum(), candidates)
        optimiser.step()
    return candidates.detach()


class Gated(NamedTuple):
    """Images of a drawing process, and their gates (Fig. 3). They may come from a camera or a simulator."""

    images: (
        Tensor  # (B or 1, T, 1, S, S), of darkness; the first is blank, and unused last ones may be left off
    )
    inputs: list[bool]  # the network sees this image, and not its own prediction
    outputs: list[bool]  # its prediction of this image counts

    @classmethod
    def towards(cls, target: Tensor, begun: Tensor, steps: int) -> "Gated":
        """Eqs. 17-18: a blank canvas, the frames `begun`, steps unknown, and the target, (1, S, S), last."""
        blank = torch.zeros_like(target)[None]
        unknown = steps - len(begun) - 2
        images = torch.cat([blank, begun, blank.expand(unknown, -1, -1, -1), target[None]])
        given = [True] * len(begun) + [False] * unknown
        return cls(images[None], [True, *given, False], [False, *given, True])

    @classmethod
    def for_training(cls, frames: Tensor) -> "Gated":
        """Eqs. 5-6: a blank canvas is shown, and the `frames` after each action are to be predicted."""
        inputs = [True] + [False] * frames.shape[1]
        images = torch.cat([torch.zeros_like(frames[:, :1]), frames], 1)
        return cls(images, inputs, [not shown for shown in inputs])

    @property
    def counted(self) -> Tensor:
        """The images whose output gate is open."""
        return torch.stack(list(compress(self.images.unbind(1), self.outputs)), 1)


class Process(NamedTuple):
    images: Tensor  # (B, open output gates, 1, S, S) logits
    hidden: Tensor  # (B, T - 1, H), from which the actions are read


def unroll(network: LineRNN | PicRNN, initial: Tensor, gated: Gated, opened: Tensor | None = None) -> Process:
    """Eqs. 9-10: the network runs on its own actions, and on its own images where the input gate is shut.

    `opened`, (B, T), opens further input gates for single sequences of the batch.
    """
    state = network.initial_state(initial)
    action = initial.new_zeros(len(initial), network.config.action_in)
    image, predictions, hidden = gated.images[:, 0], [], []
    for step in range(1, len(gated.inputs)):
        encoding = network.encode(image)
        state = network.step(encoding.features.expand(len(initial), -1), action, state)
        action = network.next_action(state.hidden)
        hidden.append(state.hidden)
        if gated.outputs[step] or not gated.inputs[step]:
            logits = network.decode(state.hidden, encoding.bridges)
        if gated.outputs[step]:
            predictions.append(logits)
        image = gated.images[:, step] if gated.inputs[step] else logits.sigmoid()
        if opened is not None:
            image = gated.images[:, step].where(opened[:, step, None, None, None], image)
    return Process(torch.stack(predictions, 1), torch.stack(hidden, 1))


def image_error(logits: Tensor, images: Tensor) -> Tensor:
    """Eq. 13, summed over steps and averaged over pixels: one value for each of the batch."""
    errors = binary_cross_entropy_with_logits(logits, images.expand_as(logits), reduction="none")
    return errors.flatten(2).mean(2).sum(1)


def gated_error(network: LineRNN | PicRNN, gated: Gated, candidates: Tensor) -> Tensor:
    """Eq. 8."""
    predicted = unroll(network, candidates.flatten(0, 1), gated).images
    return image_error(predicted, gated.counted).view(candidates.shape[:2])

"""Initial-value regression (section II-D): with frozen weights, find the start that gives an image."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from robodraw.planners.visuomotor.model import LineRNN, PicRNN

CANDIDATES = 50


@dataclass(frozen=True)
class Search:
    generations: int  # between two, the worse half of the candidates is reseeded around the best
    descents: int = 0  # Adam steps in a generation
    rate: float = 0.1
    spread: float = 0.5  # of the reseeded candidates


def regress(
    error: Callable[[Tensor], Tensor], candidates: Tensor, search: Search, generator: torch.Generator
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
            noise = torch.randn(worse.shape, generator=generator).to(worse.device)
            candidates = torch.cat([better, ranked[:, :1] + search.spread * noise], 1)
    return ranked


def _descend(error: Callable[[Tensor], Tensor], candidates: Tensor, search: Search) -> Tensor:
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

    images: Tensor  # (steps, 1, side, side), of darkness
    inputs: list[bool]  # the network sees this image, and not its own prediction
    outputs: list[bool]  # its prediction of this image counts

    @classmethod
    def towards(cls, target: Tensor, begun: Tensor, steps: int) -> "Gated":
        """Eqs. 17-18: a blank canvas, the frames `begun`, steps unknown, and the target last."""
        blank = torch.zeros_like(target)[None]
        unknown = steps - len(begun) - 2
        images = torch.cat([blank, begun, blank.expand(unknown, -1, -1, -1), target[None]])
        given = [True] * len(begun) + [False] * unknown
        return cls(images, [True, *given, False], [False, *given, True])

    @classmethod
    def blank(cls, side: int, steps: int, device: torch.device) -> "Gated":
        """Eqs. 5-6: only the first, empty canvas is given."""
        target = torch.zeros(1, side, side, device=device)
        return cls.towards(target, target[None][:0], steps)


class Process(NamedTuple):
    """Predictions for every step but the first."""

    images: Tensor  # logits, (batch, steps - 1, 1, side, side)
    hidden: Tensor  # (batch, steps - 1, hidden), from which the actions are read


def unroll(network: LineRNN | PicRNN, initial: Tensor, gated: Gated) -> Process:
    """Eqs. 9-10: the network runs on its own actions, and on its own images where the input gate is shut."""
    state = network.begin(initial)
    action = initial.new_zeros(len(initial), network.config.action_in)
    images: list[Tensor] = []
    hidden = []
    for image, given in zip(gated.images[:-1], gated.inputs, strict=False):
        sight = network.see(image[None] if given else images[-1].sigmoid())
        state = network.advance(sight.features.expand(len(initial), -1), action, state)
        action = network.next_action(state.hidden)
        images.append(network.imagine(state, sight.bridges))
        hidden.append(state.hidden)
    return Process(torch.stack(images, 1), torch.stack(hidden, 1))


def image_error(logits: Tensor, images: Tensor) -> Tensor:
    """Eq. 13, summed over steps and averaged over pixels: one value for each of the batch."""
    errors = binary_cross_entropy_with_logits(logits, images.expand_as(logits), reduction="none")
    return errors.flatten(2).mean(2).sum(1)


def gated_error(network: LineRNN | PicRNN, gated: Gated, candidates: Tensor) -> Tensor:
    """Eq. 8."""
    counted = [step for step, counts in enumerate(gated.outputs[1:]) if counts]
    predicted = unroll(network, candidates.flatten(0, 1), gated).images
    return image_error(predicted[:, counted], gated.images[1:][counted]).view(candidates.shape[:2])

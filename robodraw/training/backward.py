"""A batch's forward and backward pass. On an NVIDIA GPU it is replayed as a CUDA graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from robodraw.core.networks import replayed


@dataclass(frozen=True)
class Step:
    """What a loss function draws its batch from. Torch's own generator is seeded to match."""

    number: int
    progress: float  # 0 to 1
    rng: np.random.Generator  # fixed by the seed, the step and the process, so a resumed run repeats
    device: torch.device
    batch: Mapping[str, Tensor] = field(default_factory=dict)  # from `make_batches`, already on the device


Terms = dict[str, Tensor]
Losses = Callable[[Step], Mapping[str, Tensor]]


def backward(losses: Losses, half: bool, step: Step) -> Terms:
    """Add the gradient of the term `loss` to the weights' own, and return all the terms."""
    with torch.autocast(step.device.type, torch.bfloat16, enabled=half):
        terms = losses(step)
    terms["loss"].backward()
    return {name: term.detach().float() for name, term in terms.items()}


def graphed(backward_pass: Callable[[Step], Terms]) -> Callable[[Step], Terms]:
    """The same pass, with one CUDA graph for each shape of batch.

    A graph repeats whatever Python decided when it was recorded. So the losses may depend only on the batch,
    the weights and torch's generator, and each gradient must stay in one tensor for the whole run.
    """
    graphs: dict[tuple[torch.Size, ...], Callable[[Step], Terms]] = {}

    def run(step: Step) -> Terms:
        shapes = tuple(tensor.shape for tensor in step.batch.values())
        if shapes not in graphs:
            graphs[shapes] = _graph_for(backward_pass, step)
        return graphs[shapes](step)

    return run


def _graph_for(backward_pass: Callable[[Step], Terms], example: Step) -> Callable[[Step], Terms]:
    inputs = replace(example, batch={name: tensor.clone() for name, tensor in example.batch.items()})
    outputs: Terms = {}

    def in_place() -> None:
        for name, term in backward_pass(inputs).items():
            outputs.setdefault(name, term).copy_(term)

    replay = replayed(in_place, example.device)

    def run(step: Step) -> Terms:
        for name, tensor in step.batch.items():
            inputs.batch[name].copy_(tensor)
        replay()
        return {name: term.clone() for name, term in outputs.items()}

    return run

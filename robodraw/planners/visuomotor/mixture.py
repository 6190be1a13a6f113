"""Where the pen goes next: bivariate Gaussians. The paper has one (eq. 14); a junction needs several."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus

PARAMETERS = 6  # of a component: weight, two means, two deviations, correlation
LEAST_DEVIATION = 0.01  # keeps the likelihood of a memorised point finite


@dataclass(frozen=True)
class Mixture:
    parameters: Tensor  # (..., components, PARAMETERS), as the network gives them

    @classmethod
    def of(cls, outputs: Tensor) -> "Mixture":
        return cls(outputs.float().unflatten(-1, (-1, PARAMETERS)))

    def negative_log_likelihood(self, points: Tensor) -> Tensor:
        """Of `points`, (..., 2)."""
        deviation, correlation = _spread(self.parameters)
        x, y = ((points[..., None, :] - self.parameters[..., 1:3]) / deviation).unbind(-1)
        free = 1 - correlation**2
        density = -(x * x + y * y - 2 * correlation * x * y) / (2 * free)
        density = density - deviation.log().sum(-1) - free.log() / 2 - math.log(2 * math.pi)
        return -(self.parameters[..., 0].log_softmax(-1) + density).logsumexp(-1)

    def likeliest(self) -> Tensor:
        """The mean of the heaviest component."""
        return self._component(self.parameters[..., 0])[..., 1:3]

    def sample(self, temperature: float) -> Tensor:
        logits = self.parameters[..., 0] / temperature
        chosen = self._component(logits - torch.empty_like(logits).exponential_().log())
        deviation, correlation = _spread(chosen)
        x, y = torch.randn_like(deviation).unbind(-1)
        noise = torch.stack([x, correlation * x + (1 - correlation**2).sqrt() * y], -1)
        return chosen[..., 1:3] + noise * deviation * math.sqrt(temperature)

    def _component(self, scores: Tensor) -> Tensor:
        best = scores.argmax(-1)[..., None, None].expand(*scores.shape[:-1], 1, PARAMETERS)
        return self.parameters.gather(-2, best).squeeze(-2)


def _spread(parameters: Tensor) -> tuple[Tensor, Tensor]:
    return softplus(parameters[..., 3:5] - 1) + LEAST_DEVIATION, 0.95 * parameters[..., 5].tanh()

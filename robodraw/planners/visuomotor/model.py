"""LineRNN, which draws one line, and PicRNN, which starts each line and ends the drawing."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from robodraw.planners.visuomotor.cell import Cell, CellConfig
from robodraw.planners.visuomotor.mixture import PARAMETERS, Mixture

KIND = "visuomotor"  # names the weights
Preset = Literal["general", "paper"]


class Move(NamedTuple):
    to: Mixture
    down: Tensor  # the logit that the pen is on the paper for this move


class LineRNN(Cell):
    """Its action is (x, y, pen down), as in eq. 12."""

    def move(self, hidden: Tensor) -> Move:
        outputs = self.head(hidden).float()
        return Move(Mixture.of(outputs[..., 1:]), outputs[..., 0])

    def next_action(self, hidden: Tensor) -> Tensor:
        to, down = self.move(hidden)
        return torch.cat([to.likeliest(), down.sigmoid()[..., None]], -1)


class Order(NamedTuple):
    line: Tensor  # LineRNN's initial value
    ended: Tensor  # the logit of q, that the drawing has ended


class PicRNN(Cell):
    """Its action is LineRNN's initial value and the end of the drawing, as in eq. 16."""

    def order(self, hidden: Tensor) -> Order:
        outputs = self.head(hidden).float()
        return Order(outputs[..., 1:], outputs[..., 0])

    def next_action(self, hidden: Tensor) -> Tensor:
        line, ended = self.order(hidden)
        return torch.cat([line.tanh(), ended.sigmoid()[..., None]], -1)


@dataclass(frozen=True)
class ModelConfig:
    preset: Preset
    line: CellConfig
    picture: CellConfig


class Model(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.line, self.picture = LineRNN(config.line), PicRNN(config.picture)


def build(stored: dict[str, Any]) -> Model:
    model = Model(
        ModelConfig(stored["preset"], CellConfig(**stored["line"]), CellConfig(**stored["picture"]))
    )
    for weight in (weight for weight in model.parameters() if weight.ndim == 4):
        weight.data = weight.data.contiguous(
            memory_format=torch.channels_last
        )  # or each step would reorder it
    return model


# Both networks see the target beside the canvas. The real canvas is always gated in, so neither predicts it:
# LineRNN has no decoder, and PicRNN's gives, for each cell of its view, how likely the next line is to start
# there and with which initial value.
GENERAL = ModelConfig(
    "general",
    line=CellConfig(
        side=20,
        images_in=3,
        images_out=0,
        filters=(16, 32),
        image_features=128,
        action_in=3,
        action_features=32,
        action_out=1 + 4 * PARAMETERS,
        hidden=112,
        initial=2,
    ),
    picture=CellConfig(
        side=64,
        images_in=2,
        images_out=3,
        filters=(16, 16, 32, 32),
        image_features=64,
        action_in=2,
        action_features=32,
        action_out=1,
        hidden=96,
        initial=2,
    ),
)

# The whole canvas is in view and the target is not. The paper's layer tables are lost, so the sizes are ours.
PAPER = ModelConfig(
    "paper",
    line=CellConfig(
        side=16,
        images_in=1,
        images_out=1,
        filters=(8, 16),
        image_features=32,
        action_in=3,
        action_features=32,
        action_out=1 + PARAMETERS,
        hidden=128,
        initial=16,
    ),
    picture=CellConfig(
        side=32,
        images_in=1,
        images_out=1,
        filters=(8, 16, 16),
        image_features=64,
        action_in=17,
        action_features=64,
        action_out=17,
        hidden=192,
        initial=16,
    ),
)

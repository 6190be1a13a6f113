"""The recurrent cell of the paper's Fig. 2, from which every network here is made.

Departures: the convolutions use ReLU where eqs. 20-21 have tanh, and the LSTM's memory is clipped, so that
a network trained on short sequences stays stable along a line of any length.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

MEMORY_LIMIT = 3.0
INITIAL_GAIN = 10.0  # a learned initial value is in few batches, so it takes longer steps than a weight


@dataclass(frozen=True)
class CellConfig:
    side: int  # of the square image; each convolution halves it
    images_in: int
    images_out: int  # 0 leaves the decoder out
    filters: tuple[int, ...]
    image_features: int
    action_in: int
    action_features: int
    action_out: int
    hidden: int
    initial: int  # the size of an initial value
    sequences: int = 0  # how many training sequences learn an initial value of their own


class State(NamedTuple):
    hidden: Tensor  # (batch, hidden)
    memory: Tensor

    def rows(self, index: Tensor) -> "State":
        return State(self.hidden[index], self.memory[index])


class Sight(NamedTuple):
    features: Tensor  # (batch, image_features)
    bridges: list[Tensor]  # the image, then each convolution's output

    def rows(self, index: Tensor) -> "Sight":
        return Sight(self.features[index], [bridge[index] for bridge in self.bridges])


class PeepholeLSTM(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gates = nn.Linear(inputs + hidden, 4 * hidden)
        self.peepholes = nn.Parameter(torch.zeros(3, hidden))

    def forward(self, inputs: list[Tensor], state: State) -> State:
        admit, keep, emit, content = self.gates(torch.cat([*inputs, state.hidden], 1)).float().chunk(4, 1)
        peep_admit, peep_keep, peep_emit = self.peepholes.unbind()
        admit = admit.addcmul(peep_admit, state.memory).sigmoid()
        keep = keep.addcmul(peep_keep, state.memory).sigmoid()
        memory = (keep * state.memory).addcmul(admit, content.tanh()).clamp(-MEMORY_LIMIT, MEMORY_LIMIT)
        return State(emit.addcmul(peep_emit, memory).sigmoid() * memory.tanh(), memory)


class Cell(nn.Module):
    """One step of eq. 3 is `see`, `advance`, then `head` for the action and `imagine` for the image."""

    def __init__(self, config: CellConfig) -> None:
        super().__init__()
        self.config = config
        self.smallest = (config.filters[-1], *[config.side >> len(config.filters)] * 2)
        flat = self.smallest[0] * self.smallest[1] * self.smallest[2]
        self.encoder = nn.ModuleList(
            nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise([config.images_in, *config.filters])
        )
        self.encode_image = nn.Linear(flat, config.image_features)
        self.encode_action = nn.Linear(config.action_in, config.action_features)
        self.initial = nn.Linear(config.initial, config.hidden, bias=False)
        self.lstm = PeepholeLSTM(config.image_features + config.action_features, config.hidden)
        self.head = nn.Linear(config.hidden, config.action_out)
        if config.images_out:
            self.decode_state = nn.Linear(config.hidden, flat)
            self.decoder = nn.ModuleList(
                nn.ConvTranspose2d(a, b, 4, 2, 1) for b, a in pairwise([config.images_out, *config.filters])
            )
            self.image_bridge = nn.Conv2d(config.images_in, config.images_out, 1)
        if config.sequences:  # flat, so that no optimiser takes it for a weight matrix
            self.learned = nn.Parameter(torch.zeros(config.sequences * config.initial))
        for layer in [*self.encoder, self.encode_image]:
            nn.init.kaiming_normal_(layer.get_parameter("weight"))

    def initial_values(self) -> Tensor:
        """One for each training sequence."""
        return INITIAL_GAIN * self.learned.view(self.config.sequences, -1)

    def begin(self, initial: Tensor) -> State:
        """Eq. 4."""
        hidden = self.initial(initial).float().tanh()
        return State(hidden, hidden)

    def steer(self, state: State, initial: Tensor) -> State:
        """Eq. 4 in mid-sequence, which is our addition. An initial value of zero changes nothing."""
        push = self.begin(initial)
        return State(state.hidden + push.hidden, state.memory + push.memory)

    def see(self, images: Tensor) -> Sight:
        bridges = [images.contiguous(memory_format=torch.channels_last)]
        for convolution in self.encoder:  # eq. 20
            bridges.append(convolution(bridges[-1]).relu_())
        return Sight(self.encode_image(bridges[-1].flatten(1)).relu(), bridges)

    def advance(self, features: Tensor, action: Tensor, state: State) -> State:
        advanced: State = self.lstm([features, self.encode_action(action).tanh()], state)
        return advanced

    def imagine(self, state: State, bridges: list[Tensor]) -> Tensor:
        """Logits of the next image. Bridges with a batch of one serve every state."""
        image: Tensor = self.decode_state(state.hidden).unflatten(1, self.smallest)
        image = image.contiguous(memory_format=torch.channels_last)
        for convolution, bridge in zip(reversed(self.decoder), reversed(bridges), strict=False):  # eq. 21
            image = convolution((image + bridge).relu_())
        return image.add_(self.image_bridge(bridges[0])).float()

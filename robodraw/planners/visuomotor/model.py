"""LineRNN, which draws one line, and PicRNN, which puts lines in order (Sasaki and Ogata, section II).

Both are the recurrent cell of the paper's Fig. 2. One step of eq. 3 is `encode`, then `step`, then `head`
for the action and `decode` for the image. The sizes of each preset are in `presets`.

Shapes: B is the batch, S the side of an image, H the LSTM's size, N the components of a drawing, and 2N its
moves (each component in both directions). T counts steps in training, and beams in planning.

Departures: the convolutions use ReLU where eqs. 20-21 have tanh, which trains sooner, and the LSTM's cell
state is clipped, so that a network trained on short sequences stays stable along a line of any length.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from robodraw.planners.parts.attention import ORDERINGS, Attention, mlp
from robodraw.planners.parts.features import (
    LINK_FEATURES,
    TALLIES,
    TOKEN_FEATURES,
    Features,
    pick,
)
from robodraw.planners.visuomotor.convolution import convolve
from robodraw.planners.visuomotor.mixture import Mixture
from robodraw.planners.visuomotor.observations import CLOSE_UP

KIND = "visuomotor"  # names the weights
Preset = Literal["general", "paper"]

CELL_LIMIT = 3.0  # tanh is flat beyond it
INITIAL_GAIN = 10.0  # a learned initial value is in few batches, so it takes longer steps than a weight
BARE = 1e-4  # the chance of ink on a pixel that has none
GAIN_LOGIT = -5.0  # before training, of the ink that a pixel gains in a step
PAIR_WIDTH = 32  # of what the pointer works out for every move at every step
ATTENTION_LAYERS = 3
RETRACE_LOGIT = -6.0  # before training
MAPS = 4  # that the pointer's decoder gives: where the next move starts, its heading (2), the next canvas


@dataclass(frozen=True)
class CellConfig:
    side: int  # S; each convolution halves it
    images_in: int
    images_out: int  # 0 leaves the decoder out
    filters: tuple[int, ...]
    image_features: int
    action_in: int
    action_features: int
    action_out: int
    hidden: int  # H
    initial: int  # the size of an initial value
    sequences: int = 0  # how many training sequences learn an initial value of their own
    keeps_ink: bool = False  # the decoder predicts only the ink that the canvas gains


@dataclass(frozen=True)
class ModelConfig:
    preset: Preset
    line: CellConfig
    picture: CellConfig


class LSTMState(NamedTuple):
    hidden: Tensor  # (B, H)
    cell: Tensor  # (B, H)


class ImageEncoding(NamedTuple):
    features: Tensor  # (B, image_features)
    bridges: list[Tensor]  # the skip connections: the image, then each convolution's output


class PeepholeLSTM(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gates = nn.Linear(inputs + hidden, 4 * hidden)
        self.peepholes = nn.Parameter(torch.zeros(3, hidden))

    def forward(self, inputs: list[Tensor], state: LSTMState) -> LSTMState:
        gates = self.gates(torch.cat([*inputs, state.hidden], 1)).float()  # (B, 4H)
        input_gate, forget_gate, output_gate, candidate = gates.chunk(4, 1)
        to_input, to_forget, to_output = self.peepholes.unbind()
        input_gate = input_gate.addcmul(to_input, state.cell).sigmoid()
        forget_gate = forget_gate.addcmul(to_forget, state.cell).sigmoid()
        cell = (forget_gate * state.cell).addcmul(input_gate, candidate.tanh()).clamp(-CELL_LIMIT, CELL_LIMIT)
        return LSTMState(output_gate.addcmul(to_output, cell).sigmoid() * cell.tanh(), cell)


class VisuomotorRNN(nn.Module):
    """Fig. 2: an image encoder and an action encoder, an LSTM, an action head and an image decoder."""

    def __init__(self, config: CellConfig) -> None:
        super().__init__()
        self.config = config
        side = config.side >> len(config.filters)
        self.bottleneck = (config.filters[-1], side, side)
        flat = config.filters[-1] * side * side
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
            if config.keeps_ink:
                nn.init.constant_(self.decoder[0].get_parameter("bias"), GAIN_LOGIT)
            else:
                self.image_bridge = nn.Conv2d(config.images_in, config.images_out, 1)
        if config.sequences:  # flat, so that no optimiser takes it for a weight matrix
            self.learned = nn.Parameter(torch.zeros(config.sequences * config.initial))
        for layer in [*self.encoder, self.encode_image]:
            nn.init.kaiming_normal_(layer.get_parameter("weight"))

    def initial_values(self) -> Tensor:
        """(sequences, initial): one for each training sequence."""
        return INITIAL_GAIN * self.learned.view(self.config.sequences, -1)

    def initial_state(self, initial: Tensor) -> LSTMState:
        """Eq. 4, from (B, initial)."""
        hidden = self.initial(initial).float().tanh()
        return LSTMState(hidden, hidden)

    def encode(self, images: Tensor) -> ImageEncoding:
        """Eq. 20, from (B, images_in, S, S)."""
        bridges = [images.contiguous(memory_format=torch.channels_last)]
        for convolution in self.encoder:
            bridges.append(convolve(convolution, bridges[-1]).relu_())
        return ImageEncoding(self.encode_image(bridges[-1].flatten(1)).relu(), bridges)

    def step(self, features: Tensor, action: Tensor, state: LSTMState) -> LSTMState:
        """From the image's features and the last action, (B, action_in)."""
        following: LSTMState = self.lstm([features, self.encode_action(action).tanh()], state)
        return following

    def decode(self, hidden: Tensor, bridges: list[Tensor]) -> Tensor:
        """Eq. 21: logits of the next image, (B, images_out, S, S). Bridges of one image serve all B.

        Departure: with `keeps_ink` the outermost bridge is not learned, but adds the odds of the canvas's ink
        to those of the decoder's. A learned one wipes out a faint line within a few steps of a closed loop.
        """
        image = self.decode_change(hidden, bridges)
        if self.config.keeps_ink:
            return image.float().logaddexp(bridges[0].logit(BARE))
        return image.add_(convolve(self.image_bridge, bridges[0])).float()

    def decode_change(self, hidden: Tensor, bridges: list[Tensor] | None = None) -> Tensor:
        """What the decoder gives before the outermost bridge; with no `bridges`, from the LSTM alone."""
        image: Tensor = self.decode_state(hidden).unflatten(1, self.bottleneck)
        image = image.contiguous(memory_format=torch.channels_last)
        for layer in reversed(range(len(self.decoder))):
            image = self.decoder[layer]((image + bridges[layer + 1] if bridges else image).relu())
        return image


class LineRNN(VisuomotorRNN):
    """Its action is (x, y, pen down), as in eq. 12."""

    def action(self, hidden: Tensor) -> tuple[Mixture, Tensor]:
        """Where the pen goes (eq. 14), and the logit that it is on the paper for that move."""
        outputs = self.head(hidden).float()
        return Mixture.of(outputs[..., 1:]), outputs[..., 0]

    def next_action(self, hidden: Tensor) -> Tensor:
        """(..., 3): the likeliest action, as the next step takes it in (eq. 6)."""
        position, down = self.action(hidden)
        return torch.cat([position.likeliest(), down.sigmoid()[..., None]], -1)


class PicRNN(VisuomotorRNN):
    """The paper's: its action is LineRNN's initial value and the end of the drawing, as in eq. 16."""

    def action(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """LineRNN's initial value, and the logit of q, that the drawing has ended."""
        outputs = self.head(hidden).float()
        return outputs[..., 1:], outputs[..., 0]

    def next_action(self, hidden: Tensor) -> Tensor:
        initial, ended = self.action(hidden)
        return torch.cat([initial.tanh(), ended.sigmoid()[..., None]], -1)


class EmbeddedMoves(NamedTuple):
    """What holds for a whole drawing."""

    features: Features
    embedded: Tensor  # (B, 2N + 1, width) each move's shape and place; zeros for the pen before any move
    pairs: Tensor  # (B, 1, 2N, PAIR_WIDTH) each move's own share of what is worked out for it at every step
    tallies: Tensor  # (B, N, 2N * kinds) what an undrawn component adds to the counts kept for a move
    precedence: Tensor  # (B, N, N) the log odds that one component is begun before another
    target: Tensor  # (B, 1, S * S)
    starts: Tensor  # (B, S * S, 2N) weights that read a map where each move starts
    paths: Tensor  # (B, S * S, N) and along each component


class Prediction(NamedTuple):
    moves: Tensor  # (B, T, 2N) logits of the next move
    lifts: Tensor  # (B, T, 2N) logits that the line ends before that move
    canvas: Tensor  # (B, T, S * S) logits of the ink that the canvas gains by the end of the next line


class PointerPicRNN(VisuomotorRNN):
    """The PicRNN of preset `general`, which draws pictures that it was not trained on.

    Departures: it sees the target beside the canvas. In eq. 16 the action names one of the lines that LineRNN
    learned by heart; here it points at one of the moves that LineRNN has rehearsed on this target. The
    drawing ends when no move is left, so q says instead whether the line has ended.
    """

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        width = config.action_in - 2  # the action is the pen's place, and the last move's embedding
        self.embed = mlp(TOKEN_FEATURES, 2 * width, 2 * width)
        self.embed_ink = mlp(CLOSE_UP, 2 * width, width)
        self.attention = Attention(width, ATTENTION_LAYERS)
        self.to_attention, self.from_attention = nn.Linear(2 * width, width), nn.Linear(width, 2 * width)
        self.query = nn.Linear(config.hidden, width + 2 * PAIR_WIDTH)
        self.pair_from_move = nn.Linear(width, PAIR_WIDTH)
        self.pair_from_step = nn.Linear(LINK_FEATURES + MAPS + TALLIES + ORDERINGS, PAIR_WIDTH, bias=False)
        self.link_prior = nn.Parameter(torch.zeros(LINK_FEATURES))
        self.retrace = nn.Linear(PAIR_WIDTH, 1)  # what a move's score gains once its component is drawn
        nn.init.constant_(self.retrace.bias, RETRACE_LOGIT)

    def embed_moves(self, features: Features, close_ups: Tensor) -> EmbeddedMoves:
        """`close_ups` is (B, N, CLOSE_UP), of bytes."""
        inks = torch.stack([close_ups, close_ups.flip(2)], 2) / 255  # (B, N, 2, CLOSE_UP), by move
        alone = self.embed(features.tokens) + self.embed_ink(inks).flatten(2)  # (B, N, 2 * width)
        in_context, tallies, precedence = self.attention.in_context(self.to_attention(alone), features)
        embedded = (alone + self.from_attention(in_context)).unflatten(2, (2, -1)).flatten(1, 2)
        starts = features.spots[:, :-1].unflatten(1, (-1, 2)).flip(2).flatten(1, 2)  # the reverse move's end
        return EmbeddedMoves(
            features,
            pad(embedded, (0, 0, 0, 1)),
            self.pair_from_move(embedded)[:, None],
            tallies,
            precedence,
            features.marks.sum(1, keepdim=True).clamp(max=1),
            normalize(starts, 1, 2).mT,
            normalize(features.marks, 1, 2).mT,
        )

    def observe(self, moves: EmbeddedMoves, undrawn: Tensor, last: Tensor) -> tuple[ImageEncoding, Tensor]:
        """The images and actions, B * T of each, given the `undrawn` (B, T, N) and the `last` move (B, T)."""
        features, side = moves.features, self.config.side
        remaining = (undrawn @ features.marks).clamp(max=1)  # (B, T, S * S): the target less the canvas
        channels = [moves.target.expand_as(remaining), remaining, pick(features.spots, last)]
        images = torch.stack([channel.to(remaining.dtype) for channel in channels], 3)
        actions = torch.cat([2 * pick(features.pens, last), pick(moves.embedded, last)], 2)
        return self.encode(images.view(-1, side, side, 3).permute(0, 3, 1, 2)), actions.flatten(0, 1)

    def predict(
        self, moves: EmbeddedMoves, undrawn: Tensor, last: Tensor, encoding: ImageEncoding, hidden: Tensor
    ) -> Prediction:
        """From what was observed, and the LSTM's output after it, (B, T, H)."""
        features = moves.features
        maps = self.decode(hidden.flatten(0, 1), encoding.bridges).reshape(*last.shape, MAPS, -1)
        at_start = (maps[:, :, :3].flatten(1, 2) @ moves.starts).unflatten(1, (-1, 3))  # (B, T, 3, 2N)
        agreement = at_start[:, :, 1:] * features.headings.mT[:, None]
        along = (maps[:, :, 3] @ moves.paths).repeat_interleave(2, 2)  # how much of it the next canvas has
        readings = torch.stack([at_start[:, :, 0].float(), *agreement.unbind(2), along.float()], 3)

        links = pick(features.links, last)  # (B, T, 2N, LINK_FEATURES): how each move would follow the last
        tallies = (undrawn @ moves.tallies).view(*links.shape[:3], -1).log1p()
        facts = torch.cat([links.to(tallies.dtype), readings.to(tallies.dtype), tallies], 3)
        pairs = (self.pair_from_step(facts) + moves.pairs).relu_()  # (B, T, 2N, PAIR_WIDTH)
        query, weights = self.query(hidden).split([moves.embedded.shape[2], 2 * PAIR_WIDTH], 2)
        choice, lift = (weights.unflatten(2, (2, -1)) @ pairs.mT).float().unbind(2)  # each (B, T, 2N)
        scores = choice + (query @ moves.embedded[:, :-1].mT).float() + readings[..., :3].sum(3)
        again = (1 - undrawn).repeat_interleave(2, 2) * self.retrace(pairs)[..., 0]
        return Prediction(scores + again + links @ self.link_prior, lift + self.head(hidden), maps[:, :, 3])


class Model(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.line = LineRNN(config.line)
        self.picture = (PointerPicRNN if config.preset == "general" else PicRNN)(config.picture)

"""Im2Seq and Seq2Order (Yang et al., "Drawing Order Recovery from Trajectory Components").

Shapes are as in `parts.features`; T counts steps in training and beams in a search, and D is the width.
Both networks point at one of a part's own moves, where the paper predicts a place in a 48 x 48 picture, so
every choice is a real component at any size of picture.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from robodraw.planners.parts import features as features
from robodraw.planners.parts.attention import HEAD_WIDTH, ORDERINGS, Attention, attend, mlp, split_heads
from robodraw.planners.parts.features import (
    MIDDLE,
    NEVER,
    SCRIPTS,
    STEP_SIDE,
    Features,
    one_hot,
    pick,
    undrawn_after,
)

KIND = "dor"
Codes = Literal["none", "points", "image"]


@dataclass(frozen=True)
class DorConfig:
    side: int = 64  # of the picture that the CNN sees
    width: int = 160
    layers: int = 5  # of attention between components; the paper has none
    codes: Codes = "image"  # what Seq2Order is told at each step: nothing, the paper's PbC, or its IbC
    pair_width: int = 32  # of what is worked out for every move at every step
    proposal: bool = False  # Seq2Order reads Im2Seq's sequence, as in the paper


class PartEncoding(NamedTuple):
    """What holds for a whole part."""

    features: Features
    components: Tensor  # (B, N, D)
    moves: Tensor  # (B, 2N + 1, D)
    move_pairs: Tensor  # (B, 1, 2N, pair_width) each move's own share of `View.pairs`
    tallies: Tensor  # (B, N, 2N * kinds)
    precedence: Tensor  # (B, N, N) the log odds that one component is begun before another


class StepView(NamedTuple):
    """What holds at each step."""

    undrawn: Tensor  # (B, T, N)
    last: Tensor  # (B, T, D) the last move
    image_code: Tensor  # (B, T, D)
    pen: Tensor  # (B, T, 2)
    pairs: Tensor  # (B, T, 2N, pair_width)


class Memory(NamedTuple):
    """Seq2Order's reading of Im2Seq's sequence."""

    keys: Tensor  # (B, heads, N, 32)
    values: Tensor
    moves: Tensor  # (B, 2N + 1, D)


def _convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2)
    nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


class Pointer(nn.Module):
    """Scores every move and "stop", and says for each move whether the pen is lifted before it."""

    def __init__(self, config: DorConfig) -> None:
        super().__init__()
        self.sizes = [config.width, 2 * config.pair_width, 1]
        self.read = nn.Sequential(nn.LayerNorm(config.width), nn.Linear(config.width, sum(self.sizes)))

    def forward(self, state: Tensor, moves: Tensor, view: StepView) -> tuple[Tensor, Tensor]:
        query, weights, stop = self.read(state).split(self.sizes, 2)
        paired = (weights.unflatten(2, (2, -1)) @ view.pairs.mT).float() * 0.3  # (B, T, 2, 2N)
        scores = (query @ moves[:, :-1].mT).float() * self.sizes[0] ** -0.5 + paired[:, :, 0]
        return torch.cat([scores, stop.float()], 2), paired[:, :, 1]


class Im2Seq(Attention):
    """Section 2.1: from the whole drawing, the part drawn so far and the pen, score the next move.

    The paper runs its whole CNN at every step. Here the deep CNN sees the whole drawing once, and is read
    along each component; a shallow one sees the three pictures at every step.
    """

    def __init__(self, config: DorConfig) -> None:
        super().__init__(config.width, config.layers)
        width = config.width
        self.fine = nn.Sequential(_convolution(1, 32, 4, 8), _convolution(32, 32))
        self.coarse = nn.Sequential(_convolution(32, 64, 2), _convolution(64, 64))
        self.whole = nn.Sequential(
            _convolution(64, 64, 2), nn.Flatten(), nn.Linear(64 * (config.side // 16) ** 2, width)
        )
        self.token = mlp(features.TOKEN_FEATURES + 3 * 32 + 64, 2 * width, width)
        self.script = nn.Embedding(len(SCRIPTS), width)
        nn.init.zeros_(self.script.weight)
        self.direct = nn.Linear(width, 2 * width)
        self.start = nn.Parameter(torch.zeros(width))
        self.pair_from_move = nn.Linear(width, config.pair_width)
        self.step = nn.Sequential(
            _convolution(3, 32, 4, 4), nn.Flatten(), nn.Linear(32 * (STEP_SIDE // 4) ** 2, width)
        )
        self.pair_from_step = nn.Linear(
            features.LINK_FEATURES + features.TALLIES + ORDERINGS + 2, config.pair_width, False
        )
        self.mlp = mlp(3 * width, 2 * width, width)
        self.pointer = Pointer(config)

    def encode(self, features: Features) -> PartEncoding:
        fine = self.fine(features.picture[:, None].contiguous(memory_format=torch.channels_last))
        coarse = self.coarse(fine)
        probes = features.points[:, :, ::MIDDLE] * 0.9  # both ends and the middle
        read = [
            functional.grid_sample(layer.float(), at, align_corners=False).permute(0, 2, 3, 1).flatten(2)
            for layer, at in ((fine, probes), (coarse, probes[:, :, 1:2]))
        ]
        tokens = self.token(torch.cat([features.tokens, *read], 2))
        tokens = tokens + (self.whole(coarse) + self.script(features.script))[:, None].to(tokens.dtype)
        tokens, tallies, precedence = self.in_context(tokens, features)
        moves = self.direct(tokens).view(len(tokens), -1, tokens.shape[2])
        start = self.start.to(moves.dtype).expand(len(moves), 1, -1)
        return PartEncoding(
            features,
            tokens,
            torch.cat([moves, start], 1),
            self.pair_from_move(moves)[:, None],
            tallies,
            precedence,
        )

    def image_code(self, features: Features, undrawn: Tensor, last: Tensor) -> Tensor:
        """Section 2.2's IbC: the full, the recovered and the position picture, through a CNN."""
        drawn = (1 - undrawn) @ features.marks
        whole = features.marks.sum(1, keepdim=True).to(drawn.dtype).expand_as(drawn)
        pictures = torch.stack([whole, drawn, pick(features.spots, last).to(drawn.dtype)], 3)
        code: Tensor = self.step(pictures.view(-1, STEP_SIDE, STEP_SIDE, 3).permute(0, 3, 1, 2))
        return code.view(*last.shape, -1)

    def view(self, encoding: PartEncoding, visits: Tensor, last: Tensor) -> StepView:
        features = encoding.features
        undrawn = undrawn_after(features, visits)
        counts = (undrawn @ encoding.tallies).view(*visits.shape, -1).log1p()
        both_ways = torch.stack([visits, visits.unflatten(2, (-1, 2)).flip(3).flatten(2)], 3)
        facts = [pick(features.links, last).to(counts.dtype), counts, both_ways.to(counts.dtype)]
        pairs = self.pair_from_step(torch.cat(facts, 3)).add_(encoding.move_pairs).relu_()
        code = self.image_code(features, undrawn, last)
        return StepView(undrawn, pick(encoding.moves, last), code, pick(features.pens, last), pairs)

    def forward(self, encoding: PartEncoding, view: StepView) -> tuple[Tensor, Tensor]:
        left = view.undrawn / view.undrawn.sum(2, keepdim=True).clamp(min=1) @ encoding.components
        state = self.mlp(torch.cat([view.last, view.image_code, left], 2))
        return self.pointer(state, encoding.moves, view)  # type: ignore[no-any-return]

    @torch.no_grad()
    def sequence(self, encoding: PartEncoding) -> Tensor:
        """(B, N): every wanted component once, each step taking the best move; then padding."""
        wanted = encoding.features.wanted
        stop = 2 * wanted.shape[1]
        visits = torch.zeros(len(wanted), 1, stop + 1, device=wanted.device)
        moves = [torch.full((len(wanted), 1), stop, device=wanted.device)]
        for _ in range(stop // 2):
            view = self.view(encoding, visits[..., :stop], moves[-1])
            free = view.undrawn.repeat_interleave(2, 2) > 0
            best = self(encoding, view)[0][..., :stop].masked_fill(~free, NEVER).argmax(2)
            moves.append(best.where(free.any(2), stop))
            visits.scatter_(2, moves[-1][..., None], 1)
        return torch.cat(moves[1:], 1)


class Seq2Order(nn.Module):
    """Section 2.2: an encoder-decoder GRU with attention, which corrects Im2Seq's sequence.

    Beyond the paper, it may go over a component again, as people do. Departure: without `proposal` it
    attends to Im2Seq's encoding of the components and never sees its sequence. Behind attention between
    components, the sequence told it nothing and cost a whole pass.
    """

    def __init__(self, config: DorConfig) -> None:
        super().__init__()
        width, self.codes = config.width, config.codes
        self.point_code = mlp(2, width, width) if self.codes == "points" else nn.Identity()
        if config.proposal:
            self.encoders = nn.ModuleList(nn.GRU(width, width // 2, batch_first=True) for _ in range(2))
            self.to_moves = nn.Linear(width, 2 * width, bias=False)
        self.keys_values = nn.Linear(width, 2 * width)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.query = nn.Linear(2 * width, width)
        self.undrawn_bias = nn.Parameter(torch.linspace(4, -2, width // HEAD_WIDTH))
        self.mlp = mlp(3 * width, 3 * width, width)
        self.pointer = Pointer(config)

    def _coded(self, moves: Tensor, image_code: Tensor, pen: Tensor) -> Tensor:
        if self.codes == "none":
            return moves
        return moves + (image_code if self.codes == "image" else self.point_code(pen))

    def encode(self, im2seq: Im2Seq, encoding: PartEncoding, sequence: Tensor | None) -> Memory:
        """With `proposal`, training may still leave out the sequence, which says little at first."""
        features, components, moves = encoding.features, encoding.components, encoding.moves
        if sequence is not None:
            made = one_hot(sequence, moves.shape[1] - 1)  # (B, N, 2N)
            code = im2seq.image_code(features, undrawn_after(features, made.cumsum(1)), sequence)
            coded = self._coded(pick(moves, sequence), code, pick(features.pens, sequence))
            steps = torch.arange(sequence.shape[1], device=sequence.device)
            backwards = (features.wanted.sum(1, keepdim=True) - 1 - steps) % len(steps)  # padding stays last
            onward, back = self.encoders[0](coded)[0], self.encoders[1](pick(coded, backwards))[0]
            states = made.mT @ torch.cat([onward, pick(back, backwards)], 2)  # (B, 2N, D), by move
            components = components + states[:, ::2] + states[:, 1::2]
            same, opposite = self.to_moves(states).chunk(2, 2)
            proposed = same + opposite.unflatten(1, (-1, 2)).flip(2).flatten(1, 2)
            moves = moves + functional.pad(proposed, (0, 0, 0, 1))
        keys, values = split_heads(self.keys_values(components)).chunk(2, 1)
        return Memory(keys, values, moves)

    def forward(
        self, features: Features, memory: Memory, view: StepView, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Scores, lifts and the decoder's states. With `hidden`, T counts beams that each take one step."""
        coded = self._coded(view.last, view.image_code, view.pen)
        if hidden is None:
            states = self.decoder(coded)[0]
        else:
            states = self.decoder(coded.flatten(0, 1)[:, None], hidden.flatten(0, 1)[None])[0].view_as(hidden)
        known = torch.cat([states.to(coded.dtype), coded], 2)
        bias = (
            view.undrawn[:, None] * self.undrawn_bias[:, None, None]
            + ~features.present[:, None, None] * NEVER
        )
        context = attend(split_heads(self.query(known)), memory.keys, memory.values, bias.to(coded.dtype))
        scores, lifts = self.pointer(self.mlp(torch.cat([known, context], 2)), memory.moves, view)
        return scores, lifts, states


class Dor(nn.Module):
    def __init__(self, config: DorConfig) -> None:
        super().__init__()
        self.config = config
        self.im2seq, self.seq2order = Im2Seq(config), Seq2Order(config)

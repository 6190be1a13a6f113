"""Preset `general` at work: PicRNN starts lines, LineRNN draws them, and regression picks among the tries.

Departures from the paper, so that any picture can be drawn:
- PicRNN sees the picture in tiles, which form a batch.
- Regression runs before every line, not once. Its input gate is open to the real canvas, a person's ink
  included (eq. 9), and its output gate to the end of the line (eq. 8). The image there comes from LineRNN's
  strokes on a simulated canvas, which has no gradient, so the search is by reseeding alone.
- Tries that did not win are kept too, if they draw other ink.
"""

import logging
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.networks import inference, load_weights
from robodraw.core.options import PlanOptions
from robodraw.planners.visuomotor.canvas import Canvas
from robodraw.planners.visuomotor.cell import Sight, State
from robodraw.planners.visuomotor.finishing import joined, meeting, smoothed
from robodraw.planners.visuomotor.model import KIND, PicRNN, build
from robodraw.planners.visuomotor.pens import Line, Pens
from robodraw.planners.visuomotor.regression import CANDIDATES, Search, regress
from robodraw.planners.visuomotor.tiles import Tile, tiles_of

log = logging.getLogger(__name__)

ENDED_ABOVE = 2.0  # logit
MOST_LEFT = 0.02  # of a tile, when PicRNN ends it. Ink far denser than a sketch makes it end too soon
UNTOUCHED = 0.93  # the share of a try's gain that must be left: enough to let it cross the better ones
TILES = 32  # in a batch, which bounds the memory


class Copy(NamedTuple):
    strokes: list[Points]
    last_pass: float  # the share of the ink that the networks missed, and a rule drew


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    strokes, last_pass = copy(target.over(drawn), drawn, context.options, context.start)
    if last_pass:
        level = logging.WARNING if last_pass > MOST_LEFT else logging.INFO
        log.log(level, "The networks missed %.2f%% of the ink, which a last pass drew.", 100 * last_pass)
    return Drawing(strokes, target.size, "px")


def copy(target: Ink, drawn: Ink | None, options: PlanOptions, start: tuple[float, float] = (0, 0)) -> Copy:
    model = load_weights(options.weights, KIND, build, options.device)
    if model.config.preset != "general":
        raise RobodrawError(
            f"{options.weights} has preset {model.config.preset}, which only draws what it was trained on;"
            " train with --preset general to draw pictures."
        )
    canvas = Canvas(target, drawn)
    to_draw = canvas.owed.sum()
    if not to_draw:
        return Copy([], 0.0)
    pens, generator = Pens(model.line, canvas.target, canvas.inked), torch.Generator()
    generator.manual_seed(options.seed % 2**63)
    tiles = tiles_of(canvas, model.picture.config.side, start)
    with inference():
        for first in range(0, len(tiles), TILES):
            _draw(model.picture, pens, tiles[first : first + TILES], options.effort, generator)
    missed = canvas.owed.sum()
    lines = [line for tile in tiles for line in tile.lines] + canvas.last_pass()
    strokes = meeting([smoothed(stroke) for stroke in joined(lines, canvas.target)], canvas.target, drawn)
    return Copy(strokes, float((missed - canvas.owed.sum()) / to_draw))


def _draw(picture: PicRNN, pens: Pens, tiles: list[Tile], effort: int, generator: torch.Generator) -> None:
    """A round of lines in every unfinished tile, until PicRNN has ended them all."""
    device = picture.head.weight.device
    state = picture.begin(torch.zeros(len(tiles), picture.config.initial, device=device))
    while True:
        views = torch.stack([tile.view() for tile in tiles]).to(device)
        sight, action = picture.see(views), torch.stack([tile.pen() for tile in tiles]).to(device)
        ended = picture.order(picture.advance(sight.features, action, state).hidden).ended
        wanted, owed = views.sum((2, 3)).unbind(1)
        going = (owed > 0) & ((ended < ENDED_ABOVE) | (owed > MOST_LEFT * wanted))
        tiles = list(compress(tiles, going.tolist()))
        if not tiles:
            return
        sight, action, state = sight.rows(going), action[going], state.rows(going)
        starts = int(views[:, 1].count_nonzero((1, 2)).max())  # more candidates than that would only repeat
        shape = (len(tiles), min(CANDIDATES, starts + 1) if effort else 1, picture.config.initial)
        candidates = torch.randn(shape, generator=generator).to(device)
        candidates[:, 0] = 0  # PicRNN's own choice
        rehearsal = _Rehearsal(picture, pens, tiles, sight, action, state)
        best = regress(rehearsal.error, candidates, Search(generations=max(effort, 1)), generator)[:, 0]
        rehearsal.keep_the_best()
        state = picture.advance(sight.features, action, picture.steer(state, best))


class _Choice(NamedTuple):
    tile: Tile
    cell: int
    liking: float  # PicRNN's logit for that cell
    initial: Tensor  # for LineRNN


class _Try(NamedTuple):
    choice: _Choice
    line: Line
    gain: int  # the owed pixels that it draws: the fall in the image error


@dataclass
class _Rehearsal:
    """The lines that one round of regression tries, on copies of the canvas."""

    picture: PicRNN
    pens: Pens
    tiles: list[Tile]
    sight: Sight
    action: Tensor
    state: State
    tries: dict[tuple[Tile, int], _Try] = field(default_factory=dict)
    likings: dict[Tile, Tensor] = field(default_factory=dict)  # for each cell, before any regression

    def error(self, candidates: Tensor) -> Tensor:
        """Eq. 8, less the error before the line. Candidates that agree on a start share one try."""
        choices = [self._choose(index, initials) for index, initials in enumerate(candidates)]
        new = {
            (c.tile, c.cell): c for row in choices for c in row[::-1] if (c.tile, c.cell) not in self.tries
        }
        if new:
            starts = np.array([tile.start_in(cell) for tile, cell in new], float)
            lines = self.pens.draw(starts, torch.stack([choice.initial for choice in new.values()]))
            for (key, choice), line in zip(new.items(), lines, strict=True):
                self.tries[key] = _Try(choice, line, choice.tile.canvas.gain(line.pixels))
        errors = [[-self.tries[c.tile, c.cell].gain for c in row] for row in choices]
        return torch.tensor(errors, device=candidates.device)

    def keep_the_best(self) -> None:
        """Ink the best try, then each other that the better ones have left nearly untouched."""
        kept = []
        for choice, line, gain in sorted(self.tries.values(), key=lambda attempt: -attempt.gain):
            canvas = choice.tile.canvas
            if canvas.gain(line.pixels) < UNTOUCHED * gain:
                continue
            if canvas.worth_drawing(line.pixels):
                canvas.ink(line.pixels)
                kept.append((choice, line))
            else:
                choice.tile.give_up(choice.cell)
        for choice, line in sorted(kept, key=lambda pair: -pair[0].liking):
            choice.tile.lines.append(line.points)

    def _choose(self, index: int, initials: Tensor) -> list[_Choice]:
        """What PicRNN does in one tile under each initial value."""
        picture, tile = self.picture, self.tiles[index]
        rows = torch.full([len(initials)], index, device=initials.device)
        steered = picture.steer(self.state.rows(rows), initials)
        state = picture.advance(self.sight.features[rows], self.action[rows], steered)
        bridges = self.sight.rows(rows[:1]).bridges
        owing = bridges[0][0, 1].flatten().nonzero()[:, 0]
        maps = picture.imagine(state, bridges).flatten(2)[:, :, owing]
        best = maps[:, 0].argmax(1)
        likings = self.likings.setdefault(tile, maps[0, 0])[best]
        line_initials = maps[torch.arange(len(best)), 1:, best]
        return list(map(partial(_Choice, tile), owing[best].tolist(), likings.tolist(), line_initials))

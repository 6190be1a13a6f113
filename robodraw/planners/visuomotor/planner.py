"""Preset `general` at work: PicRNN starts lines, LineRNN draws them, and regression picks among the tries.

Departures from the paper, so that any picture can be drawn:
- PicRNN sees the picture in tiles, which form a batch.
- Regression runs before every line, not once. Its input gate is open to the real canvas, a person's ink
  included (eq. 9), and its output gate to the end of the line (eq. 8). The image there comes from LineRNN's
  strokes on a simulated canvas, which has no gradient, so the search is by reseeding alone.
- Tries that did not win are kept too, if they draw other ink.
"""

import logging
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from robodraw.drawing import Drawing, Points
from robodraw.errors import RobodrawError
from robodraw.ink import Ink, Mask
from robodraw.options import PlanOptions
from robodraw.planners.context import Context
from robodraw.planners.networks import load_weights
from robodraw.planners.visuomotor.canvas import Canvas
from robodraw.planners.visuomotor.cell import Sight, State
from robodraw.planners.visuomotor.joining import joined
from robodraw.planners.visuomotor.model import KIND, Model, build
from robodraw.planners.visuomotor.pens import Line, Pens
from robodraw.planners.visuomotor.regression import CANDIDATES, Search, regress
from robodraw.planners.visuomotor.senses import CELL, PLAIN_DEPTH, overview

log = logging.getLogger(__name__)

ENDED_ABOVE = 2.0  # logit
MOST_EFFORT = 20
TILES = 32  # in a batch, which bounds the memory


class Copy(NamedTuple):
    strokes: list[Points]
    last_pass: float  # the share of the ink that the networks missed, and a rule drew


def plan(target: Ink, drawn: Ink | None, context: Context) -> Drawing:
    strokes, last_pass = copy(target, drawn, context.options, context.start)
    if last_pass:
        log.info("A last pass drew the %.2g%% of the ink that the networks missed.", 100 * last_pass)
    return Drawing(strokes, target.size)


def copy(target: Ink, drawn: Ink | None, options: PlanOptions, start: tuple[float, float] = (0, 0)) -> Copy:
    if not 0 <= options.effort <= MOST_EFFORT:
        raise RobodrawError(f"An effort of {options.effort} is out of range; use 0 to {MOST_EFFORT}.")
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
    with torch.inference_mode():
        lines = _Drawer(model, canvas, options).draw(start)
    missed = canvas.owed.sum()
    lines += canvas.last_pass()
    return Copy(joined(lines, canvas.target), float((missed - canvas.owed.sum()) / to_draw))


class _Try(NamedTuple):
    line: Line
    gain: int  # the owed pixels that it draws: the fall in the image error
    tile: int
    liking: float  # PicRNN's own logit for its start, before regression


class _Drawer:
    def __init__(self, model: Model, canvas: Canvas, options: PlanOptions) -> None:
        self.picture, self.canvas, self.effort = model.picture, canvas, options.effort
        self.device = model.picture.head.weight.device
        self.generator = torch.Generator().manual_seed(options.seed % 2**63)
        self.pens = Pens(model.line, canvas.target, canvas.inked)
        zoom = np.percentile(canvas.target.depth[canvas.target.core], 25) / PLAIN_DEPTH
        self.cell = CELL * max(round(float(zoom)), 1)
        self.side = self.cell * model.picture.config.side
        self.given_up = np.zeros_like(canvas.inked)  # where LineRNN was started and drew nothing

    def draw(self, start: tuple[float, float]) -> list[Points]:
        corners = self._corners(start)
        batches = (corners[first : first + TILES] for first in range(0, len(corners), TILES))
        return [line for batch in batches for line in self._draw_tiles(batch)]

    def _corners(self, start: tuple[float, float]) -> np.ndarray:
        """The tiles' top left corners, row by row and to and fro, from the picture's corner nearest the pen."""
        xs, ys = (
            range(0, length, self.side)[:: -1 if at > length / 2 else 1]
            for length, at in zip(self.given_up.shape[::-1], start, strict=True)
        )
        return np.array([(x, y) for row, y in enumerate(ys) for x in xs[:: -1 if row % 2 else 1]])

    def _overviews(self, corners: np.ndarray, ink: Mask, unless: Mask | None = None) -> Tensor:
        views = []
        for x, y in corners:
            tile = np.s_[y : y + self.side, x : x + self.side]
            part = torch.from_numpy(ink[tile] if unless is None else ink[tile] & ~unless[tile])
            views.append(pad(part, (0, self.side - part.shape[1], 0, self.side - part.shape[0])))
        return overview(torch.stack(views).to(self.device), self.cell)

    def _draw_tiles(self, corners: np.ndarray) -> list[Points]:
        """A round of lines in every unfinished tile, until PicRNN has ended them all."""
        picture, drawn = self.picture, [list[Points]() for _ in corners]
        tiles, wanted = np.arange(len(corners)), self._overviews(corners, self.canvas.target.core)
        state = picture.begin(wanted.new_zeros(len(tiles), picture.config.initial))
        while len(tiles):
            owed = self._overviews(corners[tiles], self.canvas.owed, unless=self.given_up)
            sight = picture.see(torch.stack([wanted[tiles], owed], 1))
            pens = [
                (drawn[t][-1][-1] - corners[t]) / self.side * 4 - 2 if drawn[t] else (0, 0) for t in tiles
            ]
            action = torch.tensor(np.array(pens, np.float32), device=self.device).clamp(-2, 2)
            ended = picture.order(picture.advance(sight.features, action, state).hidden).ended
            going = (ended < ENDED_ABOVE) & owed.flatten(1).any(1)
            tiles, state, action = tiles[going.cpu().numpy()], state.rows(going), action[going]
            if len(tiles):
                sight = Sight(sight.features[going], [bridge[going] for bridge in sight.bridges])
                state, tries = self._regress(corners[tiles], sight, action, state)
                for kept in sorted(self._keep(tries), key=lambda kept: -kept.liking):
                    drawn[tiles[kept.tile]].append(kept.line.points)
        return [line for lines in drawn for line in lines]

    def _regress(
        self, corners: np.ndarray, sight: Sight, action: Tensor, state: State
    ) -> tuple[State, dict[tuple[int, int], _Try]]:
        """PicRNN's state under the best initial values, and every line that was tried, by its start."""
        picture, tries = self.picture, dict[tuple[int, int], _Try]()
        likings: dict[int, Tensor] = {}

        def choose(tile: int, initials: Tensor) -> tuple[list[int], Tensor]:
            """For each candidate: the cell where its line starts, and LineRNN's initial value."""
            rows = torch.full([len(initials)], tile, device=self.device)
            steered = picture.advance(
                sight.features[rows], action[rows], picture.steer(state.rows(rows), initials)
            )
            maps = picture.imagine(steered, [bridge[tile, None] for bridge in sight.bridges]).flatten(2)
            likings.setdefault(tile, maps[0, 0].cpu())
            owing = sight.bridges[0][tile, 1].flatten().nonzero()[:, 0]
            cells = owing[maps[:, 0, owing].argmax(1)]
            return cells.tolist(), maps[torch.arange(len(cells)), 1:, cells]

        def error(candidates: Tensor) -> Tensor:
            starts, new = [], {}
            for tile, initials in enumerate(candidates):
                cells, line_initials = choose(tile, initials)
                places = {cell: self._start_in(corners[tile], cell) for cell in set(cells)}
                starts.append([places[cell] for cell in cells])
                for cell, initial in zip(cells, line_initials, strict=True):
                    if places[cell] not in tries and places[cell] not in new:
                        new[places[cell]] = (initial, tile, float(likings[tile][cell]))
            if new:
                line_initials = torch.stack([initial for initial, _, _ in new.values()])
                lines = self.pens.draw(np.array(list(new), float), line_initials)
                for (start, (_, tile, liking)), line in zip(new.items(), lines, strict=True):
                    tries[start] = _Try(line, self.canvas.gain(line.pixels), tile, liking)
            return torch.tensor([[-tries[start].gain for start in row] for row in starts], device=self.device)

        shape = (len(corners), CANDIDATES if self.effort else 1, picture.config.initial)
        candidates = torch.randn(shape, generator=self.generator).to(self.device)
        candidates[:, 0] = 0  # PicRNN's own choice
        best = regress(error, candidates, Search(generations=max(self.effort, 1)), self.generator)
        return picture.advance(sight.features, action, picture.steer(state, best)), tries

    def _cell_around(self, x: int, y: int) -> tuple[slice, slice]:
        left, top = x - x % self.cell, y - y % self.cell
        return np.s_[top : top + self.cell, left : left + self.cell]

    def _start_in(self, corner: np.ndarray, cell: int) -> tuple[int, int]:
        """The deepest owed pixel of a cell."""
        left, top = corner + self.cell * np.array(divmod(cell, self.picture.config.side)[::-1])
        area = self._cell_around(left, top)
        depth = self.canvas.target.depth[area] * self.canvas.owed[area]
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        return int(left + column), int(top + row)

    def _keep(self, tries: dict[tuple[int, int], _Try]) -> list[_Try]:
        """Ink the best try, then each other that the better ones have left nearly untouched."""
        kept = []
        for start, attempt in sorted(tries.items(), key=lambda entry: -entry[1].gain):
            if not self.canvas.worth_drawing(attempt.line.pixels):
                if self.canvas.gain(attempt.line.pixels) == attempt.gain:
                    self.given_up[self._cell_around(*start)] = True
            elif self.canvas.gain(attempt.line.pixels) >= 0.93 * attempt.gain:
                self.canvas.ink(attempt.line.pixels)
                kept.append(attempt)
        return kept

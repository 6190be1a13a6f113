"""PicRNN's view of a picture of any size: square tiles of cells."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from robodraw.core.drawing import Points
from robodraw.planners.visuomotor.canvas import Canvas
from robodraw.planners.visuomotor.observations import CELL, PLAIN_DEPTH, in_tile, overview

Pixel = tuple[int, int]  # x, y


class Tile:
    def __init__(self, canvas: Canvas, corner: Pixel, cell: int, cells: int) -> None:
        """`cell` px make a cell, and `cells` of them a side."""
        self.canvas, self.corner, self.cell, self.cells = canvas, np.array(corner), cell, cells
        self.area = _square(corner, cell * cells)
        self.wanted = self._overview(canvas.target.core[self.area])
        self.untried = torch.ones(cells, cells)  # 0 where LineRNN was started and drew nothing
        self.lines: list[Points] = []

    def view(self) -> Tensor:
        """(2, cells, cells): the target, and the part of it that the canvas lacks."""
        return torch.stack([self.wanted, self._overview(self.canvas.owed[self.area]) * self.untried])

    def pen(self) -> Tensor:
        """PicRNN's last action: where the tile's last line ended."""
        if not self.lines:
            return torch.zeros(2)
        return in_tile(torch.from_numpy(self.lines[-1][-1] - self.corner).float(), self.cell * self.cells)

    def start_in(self, cell: int) -> Pixel:
        """The deepest owed pixel of a cell, which is given by its flat index."""
        left, top = self.corner + self.cell * np.array(divmod(cell, self.cells)[::-1])
        area = _square((left, top), self.cell)
        depth = self.canvas.target.depth[area] * self.canvas.owed[area]
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        return int(left + column), int(top + row)

    def give_up(self, cell: int) -> None:
        self.untried.view(-1)[cell] = 0

    def _overview(self, ink: np.ndarray) -> Tensor:
        view = overview(torch.from_numpy(ink)[None], self.cell)[0]
        return pad(view, (0, self.cells - view.shape[1], 0, self.cells - view.shape[0]))


def tiles_of(canvas: Canvas, cells: int, start: tuple[float, float]) -> list[Tile]:
    """Row by row and to and fro, beginning near the pen. Cells grow with the width of the finer lines."""
    zoom = float(np.percentile(canvas.target.depth[canvas.target.core], 25)) / PLAIN_DEPTH
    whole = math.ceil(max(canvas.owed.shape) / (CELL * cells))  # the zoom at which one tile holds it all
    cell = CELL * min(max(round(zoom), 1), whole)
    xs, ys = (
        range(0, length, cell * cells)[:: -1 if at > length / 2 else 1]
        for length, at in zip(canvas.owed.shape[::-1], start, strict=True)
    )
    corners = [(x, y) for row, y in enumerate(ys) for x in xs[:: -1 if row % 2 else 1]]
    return [Tile(canvas, at, cell, cells) for at in corners if canvas.owed[_square(at, cell * cells)].any()]


def _square(corner: Pixel, side: int) -> tuple[slice, slice]:
    return np.s_[corner[1] : corner[1] + side, corner[0] : corner[0] + side]

"""The target and the simulated canvas, on the device. Nothing here waits for the device.

Shapes: P is the pens, S the side of LineRNN's window, and C the cells that hold ink.
"""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import grid_sample, pad

from robodraw.core.networks import upload
from robodraw.planners.visuomotor.observations import (
    LEAST_RADIUS,
    MARGIN,
    PLAIN_DEPTH,
    Target,
    line_view,
    window_offsets,
)

CELL = 4  # px; a line may start once in each cell of this side
BLOCK = 64  # px; a block that no pen is in starts one line a round
NEIGHBOURS = 2  # cells to each side, over which the heading of a new line is judged
OFF_RIDGE = 1.2  # px; a line does not start where ink nearby is deeper by more, as on a wide line's edge
LEAST_OWED = 3  # px in a cell; fewer beside a drawn line are its rough edge


class Canvas:
    def __init__(self, target: Target, side: int, device: torch.device) -> None:
        self.height, self.width = target.core.shape
        self.blocks_across = self.width // BLOCK + 1
        self.blocks = self.blocks_across * (self.height // BLOCK + 1)
        patches = _patches(target)
        deepest_nearby = cv2.dilate(target.depth, np.ones((7, 7), np.uint8))
        ys, xs = np.nonzero(target.core & (target.depth >= deepest_nearby - OFF_RIDGE))
        rising = np.argsort(target.depth[ys, xs], kind="stable")  # so that a cell's last pixel is its deepest
        ys, xs = ys[rising], xs[rising]
        cell_of, neighbours = _cells(xs, ys)
        counts = np.zeros(patches.size + 1, np.bool_)
        counts[patches[target.core]] = True
        arrays = {
            "maps": np.stack([target.darkness, target.depth])[None],
            "scale": np.array([2 / self.width, 2 / self.height], np.float32),
            "shift": np.array([1 / self.width - 1, 1 / self.height - 1], np.float32),
            "last pixel": np.array([self.width - 1, self.height - 1], np.float32),
            "patches": patches.ravel(),
            "counts": counts,
            "ridge": np.stack([xs, ys], 1).astype(np.float32),
            "ridge patches": patches[ys, xs],
            "cell of": cell_of,
            "least owed": np.minimum(np.bincount(cell_of), LEAST_OWED).astype(np.float32),
            "neighbours": neighbours,
        }
        self._fixed = upload({name: torch.from_numpy(array) for name, array in arrays.items()}, device)
        self._offsets = window_offsets(side, device)  # (S * S, 2)
        self._squared_offsets = self._offsets.square().sum(1)
        self._inked = torch.zeros(len(counts), dtype=torch.bool, device=device)  # the last one is a dump
        self._untried = torch.ones(len(neighbours), device=device)

    def sample(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The target's darkness and depth at (P, any, 2) points, with bare paper all round."""
        grid = self._fixed["shift"].addcmul(points[None], self._fixed["scale"])
        darkness, depth = grid_sample(self._fixed["maps"], grid, align_corners=False)[0].unbind()
        return darkness, depth

    def draw(self, ends: Tensor, moves: Tensor, depth: Tensor, down: Tensor) -> tuple[Tensor, Tensor]:
        """Ink the `moves` that took each pen to `ends`, both (P, 2), where the target has this `depth`.

        Returns what each pen now sees, (P, 3, S, S), and whether it added ink that counts.
        """
        zoom = (depth / PLAIN_DEPTH).clamp(min=1)[:, None]
        points = ends[:, None].addcmul(zoom[..., None], self._offsets)  # (P, S * S, 2)
        x, y = points.round().clamp_(min=0).minimum(self._fixed["last pixel"]).long().unbind(2)
        patches = self._fixed["patches"].gather(0, x.add(y, alpha=self.width).flatten()).long()

        squared = moves.square().sum(1, keepdim=True)
        along = (moves * zoom) @ self._offsets.T
        back = (along / squared.clamp(min=1e-6)).clamp_(-1, 0)  # the nearest point of the move, as a share
        distance = (zoom.square() * self._squared_offsets).addcmul_(
            back, (back * squared).sub_(along, alpha=2)
        )
        radius = (depth.clamp(min=LEAST_RADIUS) + MARGIN).square().where(down, -1)
        covered = distance <= radius[:, None]
        inked, counts = (
            each.gather(0, patches).view_as(covered) for each in (self._inked, self._fixed["counts"])
        )
        gained = (covered & counts & ~inked).any(1)
        self._inked.index_fill_(0, patches.where(covered.flatten(), self.height * self.width), True)
        return line_view(*self.sample(points), inked | covered, zoom), gained

    def starts(self, pens: Tensor, busy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Where the pens that are not `busy` should start, best last: places, headings, and which are real.

        A block without a pen offers the cell that is most like an end of the ink that is still owed.
        """
        fixed, cells = self._fixed, len(self._untried)
        owing = ~self._inked[fixed["ridge patches"]]
        moments = pad(fixed["ridge"], (0, 1), value=1) * owing[:, None]  # x, y and 1 of each owed pixel
        sums = moments.new_zeros(cells + 1, 3).index_add_(0, fixed["cell of"], moments)
        owed, around = sums[:, 2], sums[fixed["neighbours"]].sum(1)
        numbers = torch.arange(len(owing), device=owing.device, dtype=torch.int32) * owing
        deepest = numbers.new_zeros(cells).scatter_reduce_(0, fixed["cell of"], numbers, "amax")
        places = fixed["ridge"][deepest]
        headings = (around[:, :2] / around[:, 2:].clamp(min=1) - places) / CELL  # to the owed ink nearby

        blocks = self._block_of(places)
        taken = owed.new_zeros(self.blocks).index_add_(0, self._block_of(pens), busy.float())
        free = self._untried * (owed[:-1] >= fixed["least owed"]) * (taken[blocks] == 0)
        rank = (headings.norm(dim=1).argsort(stable=True).argsort() + 1).int() * free.int()  # with no ties
        best = rank.new_zeros(self.blocks).scatter_reduce_(0, blocks, rank, "amax")
        offers = torch.cat([rank * (rank == best[blocks]), rank.new_zeros(len(pens))])
        ranks, chosen = (part.flip(0) for part in offers.topk(len(pens)))
        chosen, real = chosen.clamp(max=cells - 1), (ranks > 0) & ~busy
        self._untried.index_add_(0, chosen, -real.float())
        return places[chosen], headings[chosen], real

    def _block_of(self, places: Tensor) -> Tensor:
        x, y = (places.clamp(min=0).minimum(self._fixed["last pixel"]) / BLOCK).long().unbind(1)
        return torch.add(x, y, alpha=self.blocks_across)


def _patches(target: Target) -> NDArray[np.int32]:
    """For each pixel, the flat index of the pixel that says whether it is inked.

    On thin lines that is itself. A wide line is inked in slices across it, each as long as the spacing of the
    window's samples there, so that a move costs the same on a line of any width.
    """
    height, width = target.core.shape
    patches = np.arange(height * width, dtype=np.int32).reshape(height, width)
    if target.depth.max() <= PLAIN_DEPTH:
        return patches
    _, labels = cv2.distanceTransformWithLabels(
        (~target.core).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )
    ys, xs = np.nonzero(target.core)  # in the order of their labels
    sizes = 2 ** np.ceil(np.log2(np.maximum(target.depth[ys, xs] / PLAIN_DEPTH, 1))).astype(np.int64)
    squares = (ys // sizes * sizes * width + xs // sizes * sizes) * sizes.max() * 2 + sizes
    first, slice_of = np.unique(squares, return_index=True, return_inverse=True)[1:]
    inked = target.darkness > 0
    nearest = np.asarray(labels, np.int64)[inked] - 1
    patches[inked] = np.where(sizes[nearest] > 1, (ys * width + xs)[first][slice_of][nearest], patches[inked])
    return patches


def _cells(xs: NDArray[np.intp], ys: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Each pixel's cell, and the cells around each cell, with C where there is none."""
    across = xs.max() // CELL + 2 * NEIGHBOURS + 1
    keys, cell_of = np.unique(
        (ys // CELL + NEIGHBOURS) * across + xs // CELL + NEIGHBOURS, return_inverse=True
    )
    steps = np.argwhere(np.ones((2 * NEIGHBOURS + 1,) * 2)) - NEIGHBOURS
    numbers = np.full(keys[-1] + (NEIGHBOURS + 1) * across, len(keys), np.int32)
    numbers[keys] = np.arange(len(keys))
    return cell_of, numbers[keys[:, None] + steps @ [1, across]]

"""The grid of rings that the machine draws, and which ring in a frame is which."""

import itertools
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Indices, Points
from robodraw.vision.camera.rings import Ring

TURNS = 1.15  # a ring overlaps itself, so that it closes even if the pen lands late
SEEDS = 8
CLEAR_LEAD = 5  # rings by which the best reading of the grid must beat the next


@dataclass(frozen=True)
class Pattern:
    """Arrays are indexed by column from the left, then row from the bottom. Lengths are the sheet's mm."""

    paper: tuple[float, float]
    centres: NDArray[np.float64]
    radii: NDArray[np.float64]

    @classmethod
    def for_sheet(cls, paper: tuple[float, float], margin: float) -> "Pattern":
        layout = tomllib.loads((storage.bundled("calibration") / "camera-marks.toml").read_text("utf-8"))
        large = np.array([[mark == "O" for mark in row] for row in layout["rows"]])[::-1]
        large = large.T if paper[0] >= paper[1] else large
        pitch = ((np.array(paper) - 2 * margin) / (np.array(large.shape) - 1 + 2 * layout["large"])).min()
        inset = margin + layout["large"] * pitch
        xs, ys = (np.linspace(inset, side - inset, n) for side, n in zip(paper, large.shape, strict=True))
        centres = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1)
        return cls(paper, centres, np.where(large, layout["large"], layout["small"]) * pitch)

    def drawing(self) -> Drawing:
        """Row by row, to and fro; the two ways of approach share out any backlash."""
        angles = np.linspace(0, 2 * np.pi * TURNS, 70)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        columns, rows = self.radii.shape
        cells = [(column, row) for row in range(rows) for column in range(columns)[:: 1 - row % 2 * 2]]
        return Drawing([self.centres[at] + self.radii[at] * circle for at in cells], self.paper, "mm")

    def identify(self, rings: Sequence[Ring]) -> dict[tuple[int, int], Ring]:
        """The ring at each column and row that can be told; none at all when the grid is in doubt."""
        rings = rings[: 3 * self.radii.size]
        if len(rings) < 9:
            return {}
        centres = np.array([ring.centre for ring in rings])
        members, cells = max(
            (_lattice(rings, centres, seed) for seed in range(SEEDS)), key=lambda grid: len(grid[0])
        )
        if len(members) < 9:
            return {}
        # A ring's size against the cells around it is the same from any distance.
        scales = [abs(np.linalg.det(_local_map(centres[members], cells, at)[:2])) for at in centres[members]]
        cell_area = np.prod(self.centres[1, 1] - self.centres[0, 0])
        radii = np.array([rings[index].radius for index in members]) * np.sqrt(np.array(scales) * cell_area)
        readings = []
        for order, signs in itertools.product((1, -1), itertools.product((1, -1), repeat=2)):
            turned = cells[:, ::order] * signs
            turned -= turned.min(axis=0)
            spare = np.array(self.radii.shape) - 1 - turned.max(axis=0)
            for shift in itertools.product(*(range(min(room, 0), max(room, 0) + 1) for room in spare)):
                placed = turned + shift
                inside = np.asarray(((placed >= 0) & (placed < self.radii.shape)).all(axis=1))
                wanted = self.radii[tuple((placed * inside[:, None]).T)]
                readings.append((placed, inside & (np.abs(np.log(radii / wanted)) < 0.22)))
        (placed, agreed), (_, second) = sorted(readings, key=lambda reading: -reading[1].sum())[:2]
        if agreed.sum() < max(second.sum() + CLEAR_LEAD, 0.8 * len(members)):
            return {}
        pairs = zip(placed[agreed].tolist(), members[agreed], strict=True)
        return {(column, row): rings[index] for (column, row), index in pairs}


def _lattice(rings: Sequence[Ring], centres: Points, seed: int) -> tuple[Indices, Indices]:
    """The rings that form a grid with the seed, and their whole-number places in it."""
    # A ring was drawn round, so its shape undoes the perspective around it.
    offsets = (centres - centres[seed]) @ np.linalg.inv(rings[seed].shape)
    lengths = np.hypot(*offsets.T)
    _, first, *others = np.argsort(lengths).tolist()
    square = [i for i in others if abs(offsets[i] @ offsets[first]) < 0.25 * lengths[i] * lengths[first]]
    if not square:
        return np.array([seed]), np.zeros((1, 2), np.int64)
    members, cells = [int(seed), first, square[0]], [(0, 0), (1, 0), (0, 1)]
    waiting = [index for index in others if index != square[0]]
    while waiting:
        gaps = np.linalg.norm(centres[waiting][:, None] - centres[members], axis=2).min(axis=1)
        index = waiting.pop(int(gaps.argmin()))
        place = np.append(centres[index], 1) @ _local_map(centres[members], np.array(cells), centres[index])
        column, row = np.rint(place).astype(int).tolist()
        adjoins = np.abs(np.array(cells) - place).max(axis=1).min() < 2.5
        if adjoins and np.abs(place - (column, row)).max() < 0.25 and (column, row) not in cells:
            members.append(index)
            cells.append((column, row))
    return np.array(members), np.array(cells)


def _local_map(centres: Points, cells: Indices, near: Points) -> NDArray[np.float64]:
    """The 3 x 2 affine map from pixels to grid places, as the closest rings have it."""
    distances = np.hypot(*(centres - near).T)
    weights = (1 / (distances + np.sort(distances)[1]) ** 2)[:, None]
    rows = np.column_stack([centres, np.ones(len(centres))])
    return np.asarray(np.linalg.lstsq(rows * weights, cells * weights)[0], np.float64)

"""The inner loops: follow a direction field while ink pays, and charge a line's ink to the map of need."""

import math

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.jit import jit

Grid = NDArray[np.float32]

STEP = 2.0  # cells between the points of a line
_MOST_STEPS = 400


@jit
def sample(grid: Grid, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), grid.shape[1] - 1.001), min(max(y, 0.0), grid.shape[0] - 1.001)
    left, top = int(x), int(y)
    across, down = x - left, y - top
    upper = grid[top, left] * (1 - across) + grid[top, left + 1] * across
    lower = grid[top + 1, left] * (1 - across) + grid[top + 1, left + 1] * across
    return float(upper * (1 - down) + lower * down)


@jit
def follow(
    need: Grid,
    cosines: Grid,
    sines: Grid,
    x: float,
    y: float,
    heading: float,
    toll: float,
    patience: float,
    steer: float,
    sharpest: float,
) -> tuple[Points, float]:
    """The most rewarding line onwards from a point, and its reward: `need - toll`, summed along it.

    `cosines` and `sines` are of twice the field's angle, since a direction has no sign. The line leans
    towards more need by `steer`, turns at most `sharpest` a step, and gives up `patience` below its best.
    """
    points = np.empty((_MOST_STEPS, 2))
    reward = best = turned = 0.0
    count = 0
    for step in range(_MOST_STEPS):
        dx, dy = math.cos(heading), math.sin(heading)
        ahead_x, ahead_y = x + dx * STEP / 2, y + dy * STEP / 2
        field = math.atan2(sample(sines, ahead_x, ahead_y), sample(cosines, ahead_x, ahead_y)) / 2
        lean = sample(need, x + 2 * dx - dy, y + 2 * dy + dx) - sample(need, x + 2 * dx + dy, y + 2 * dy - dx)
        turn = (field - heading + math.pi / 2) % math.pi - math.pi / 2 + min(max(steer * lean, -0.5), 0.5)
        turn = min(max(turn, -sharpest), sharpest)
        heading, turned = heading + turn, turned + turn
        x, y = x + STEP * math.cos(heading), y + STEP * math.sin(heading)
        inside = 0 <= x <= need.shape[1] - 1 and 0 <= y <= need.shape[0] - 1
        if not inside or abs(turned) > math.pi:  # past a half turn each way, a line would run over itself
            break
        points[step, 0], points[step, 1] = x, y
        reward += (sample(need, x, y) - toll) * STEP
        if reward > best:
            best, count = reward, step + 1
        elif reward < best - patience:
            break
    return points[:count], best


@jit
def stamp(grid: Grid, points: Points, sigma: float, amount: float) -> None:
    """Add a Gaussian of volume `amount` at each point."""
    reach = int(3 * sigma) + 1
    row = np.empty(2 * reach + 2, np.float32)
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        left, right = max(int(x) - reach + 1, 0), min(int(x) + reach + 1, grid.shape[1])
        for i in range(right - left):
            row[i] = math.exp(-0.5 * ((left + i - x) / sigma) ** 2) * amount / (2 * math.pi * sigma**2)
        for j in range(max(int(y) - reach + 1, 0), min(int(y) + reach + 1, grid.shape[0])):
            weight = np.float32(math.exp(-0.5 * ((j - y) / sigma) ** 2))
            for i in range(right - left):
                grid[j, left + i] += weight * row[i]


@jit
def sample_all(grid: Grid, points: Points) -> NDArray[np.float64]:
    values = np.empty(len(points))
    for index in range(len(points)):
        values[index] = sample(grid, points[index, 0], points[index, 1])
    return values


@jit
def scatter(grid: Grid, points: Points, amounts: NDArray[np.float64]) -> None:
    """Share each amount among the four cells around its point."""
    for index in range(len(points)):
        x = min(max(points[index, 0], 0.0), grid.shape[1] - 1.001)
        y = min(max(points[index, 1], 0.0), grid.shape[0] - 1.001)
        for row in range(int(y), int(y) + 2):
            for column in range(int(x), int(x) + 2):
                grid[row, column] += amounts[index] * (1 - abs(x - column)) * (1 - abs(y - row))


@jit
def diffused(values: Points, linked: NDArray[np.float64], rounds: int) -> Points:
    """Each point's value shared with its neighbours in the stroke, again and again."""
    values = values.copy()
    for _ in range(rounds):
        for axis in range(2):
            behind = 0.0
            for index in range(len(linked)):
                ahead = 0.3 * linked[index] * (values[index + 1, axis] - values[index, axis])
                values[index, axis] += ahead - behind
                behind = ahead
            values[-1, axis] -= behind
    return values

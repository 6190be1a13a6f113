"""The loss of preset `general`'s LineRNN. Its windows are cut from the examples' maps on the device.

Departures: the real canvas replaces the prediction at every step (eq. 9 with all gates open), and an initial
value is not learned for each sequence but is the heading of the line, so that it serves unseen pictures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, grid_sample

from robodraw.core.drawing import Points
from robodraw.planners.visuomotor.model import LineRNN, LSTMState
from robodraw.planners.visuomotor.observations import STEP, line_view, window_offsets
from robodraw.training.loop import Step
from robodraw.training.visuomotor.examples import SIDE, LineExample, PenSteps, make_example

EXAMPLES = 12  # in a batch
RUNS, RUN_STEPS = 6, 14  # from each example


@dataclass(frozen=True)
class LineBatches:
    drawings: Sequence[list[Points]]

    def __call__(self, rng: np.random.Generator) -> list[dict[str, Tensor]]:
        chosen = rng.integers(len(self.drawings), size=EXAMPLES)
        examples = [make_example(self.drawings[index], rng) for index in chosen]
        return [batch_of(examples, [_runs(example.moves, rng) for example in examples])]


def batch_of(examples: Sequence[LineExample], rows: Sequence[np.ndarray]) -> dict[str, Tensor]:
    """The examples' maps, and the fields of `PenSteps` at these rows, each as (examples, rows, ...)."""
    each = [
        {
            "maps": np.stack([target.darkness, target.depth]),
            "inked_at": inked_at[None],
            "stride": (moves.pen[chosen] - moves.pen[chosen - 1]) / (STEP * moves.zoom[chosen - 1, None]),
            **{name: field[chosen] for name, field in moves._asdict().items()},
        }
        for (target, inked_at, moves), chosen in zip(examples, rows, strict=True)
    ]
    return {name: torch.from_numpy(np.array([one[name] for one in each], np.float32)) for name in each[0]}


def _runs(moves: PenSteps, rng: np.random.Generator) -> np.ndarray:
    """Rows of a few short runs. Line ends are rare and matter most, so a third of the runs cross one."""
    firsts = rng.integers(len(moves.time), size=RUNS)
    ends = rng.choice(np.flatnonzero(moves.lifting), RUNS // 3)
    firsts[: len(ends)] = ends - rng.integers(2, RUN_STEPS - 2, len(ends))
    rows: np.ndarray = (firsts[:, None] + np.arange(RUN_STEPS)).ravel() % len(moves.time)
    return rows


def windows(batch: Mapping[str, Tensor], side: int) -> Tensor:
    """LineRNN's images, (examples * rows, 3, side, side), as `Canvas.draw` gives them in planning."""
    pen, zoom = batch["pen"], batch["zoom"][..., None]
    grid = (pen[:, :, None] + zoom[..., None] * window_offsets(side, pen.device)) * (2 / (SIDE - 1)) - 1
    darkness, depth = grid_sample(batch["maps"], grid, align_corners=True).unbind(1)
    inked_at = grid_sample(batch["inked_at"], grid.clamp(-1, 1), "nearest", align_corners=True)[:, 0]
    inked = inked_at <= batch["time"][..., None]
    return line_view(*(values.flatten(0, 1) for values in (darkness, depth, inked, zoom)))


def losses(line: LineRNN, step: Step) -> dict[str, Tensor]:
    batch = step.batch
    flying, down = batch["landing"][..., None], 1 - batch["lifting"]
    action = torch.cat([batch["stride"], 1 - flying], -1) * (1 - flying)
    trust = torch.rand_like(flying).mul(2).sub(0.6).clamp(0, 1)  # in mid-line, a start has no clear heading
    initial = trust * (batch["heading"] + 0.4 * torch.randn_like(batch["heading"]))

    def by_step(values: Tensor) -> tuple[Tensor, ...]:
        return values.reshape(EXAMPLES * RUNS, RUN_STEPS, -1).unbind(1)

    features = line.encode(windows(batch, line.config.side)).features
    fresh = line.initial_state(initial).hidden
    state, hidden = LSTMState(*[torch.zeros_like(by_step(fresh)[0])] * 2), []
    for image, acted, new, begun in zip(*map(by_step, (features, action, flying, fresh)), strict=True):
        state = line.step(image, acted, LSTMState(*(part.lerp(begun, new) for part in state)))
        hidden.append(state.hidden)
    position, stays_down = line.action(torch.stack(hidden, 1).view(EXAMPLES, RUNS * RUN_STEPS, -1))
    goal = (batch["goal"] - batch["pen"]) / (STEP * batch["zoom"][..., None])
    move = (position.negative_log_likelihood(goal) * down).mean()  # eq. 14
    lift = binary_cross_entropy_with_logits(stays_down, down, 1 - batch["landing"])
    return {"loss": move + 4 * lift, "move": move, "lift": lift}

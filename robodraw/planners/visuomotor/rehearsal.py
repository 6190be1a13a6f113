"""LineRNN rehearses a picture: many pens draw at once on one simulated canvas, in rounds of a few steps.

Canvas, windows and pens stay on the device. A round ends with the one copy that brings its moves back.
"""

from collections import defaultdict
from functools import partial

import numpy as np
import torch

from robodraw.core.drawing import Points
from robodraw.core.networks import replayed, send
from robodraw.planners.visuomotor.canvas import Canvas
from robodraw.planners.visuomotor.model import LineRNN, LSTMState
from robodraw.planners.visuomotor.observations import IDLE_STEPS, PLAIN_DEPTH, STEP, Target

MOST_PENS = 512  # at once, which bounds the memory
ROUND_STEPS = 8  # a pen that lifts stands idle until the round ends
LIFT_BELOW = -2.0  # logit. A doubtful end is worth trying to pass: steps that add no ink are dropped
BARE = 0.2  # darkness below which the pen has left the target
# A move is on ink if ink is within half a pixel of both its end and its middle. The first probe is its end.
PROBES = torch.tensor([[0, 0], *[[0.5, 0.5], [0.5, -0.5], [-0.5, 0.5], [-0.5, -0.5]] * 2])
PROBE_SHARES = torch.tensor([1.0] * 5 + [0.5] * 4)[:, None]


class Pens:
    """Each tensor has a row a pen, and changes only in place, so that a CUDA graph can replay a round."""

    def __init__(self, network: LineRNN, canvas: Canvas, count: int) -> None:
        self.network, self.canvas = network, canvas
        device, config = network.head.weight.device, network.config
        self.probes, self.probe_shares = send(PROBES, device), send(PROBE_SHARES, device)
        zeros = partial(torch.zeros, device=device)
        self.line = zeros(count)  # the number of the line that the pen draws
        self.busy, self.landing = zeros(count, dtype=torch.bool), zeros(count, dtype=torch.bool)
        self.place, self.action = zeros(count, 2), zeros(count, 3)
        self.idle = zeros(count)  # steps since it last added ink
        self.state = LSTMState(zeros(count, config.hidden), zeros(count, config.hidden))
        self.trail = zeros(count, ROUND_STEPS, 4)  # of the last round: line (0 for none), x, y, idle
        self.lines_begun = 0

    def start_lines(self) -> None:
        """Give each free pen a start, if there is one, and bring the busy pens to the first rows."""
        self._sort()
        places, headings, new = self.canvas.starts(self.place, self.busy)
        numbers = torch.arange(len(new), device=new.device) + self.lines_begun + 1
        self.lines_begun += len(new)
        self.line.copy_(numbers.where(new, self.line))
        self.place.copy_(places.where(new[:, None], self.place))
        for rows, fresh in zip(self.state, self.network.initial_state(headings), strict=True):  # eq. 4
            rows.copy_(fresh.where(new[:, None], rows))
        self.action.masked_fill_(new[:, None], 0)
        self.idle.masked_fill_(new, 0)
        self.landing.copy_(new)
        self.busy |= new
        self._sort()

    def _sort(self) -> None:
        order = (~self.busy).int().argsort(stable=True)
        for rows in (self.line, self.busy, self.landing, self.place, self.action, self.idle, *self.state):
            rows.copy_(rows[order])

    def draw_round(self, count: int) -> None:
        """Move the first `count` pens. A line's first step is its landing, which leaves only a dot."""
        network, canvas = self.network, self.canvas
        kept = [rows[:count] for rows in (self.busy, self.place, self.action, self.idle, *self.state)]
        busy, place, action, idle, hidden, cell = kept
        state, landing = LSTMState(hidden, cell), self.landing[:count]
        depth = canvas.sample(place[:, None])[1][:, 0]
        view, _ = canvas.draw(place, torch.zeros_like(place), depth, torch.zeros_like(busy))
        trail = []
        for step in range(ROUND_STEPS):
            state = network.step(network.encode(view).features, action, state)  # eq. 3
            position, down = network.action(state.hidden)
            stride = position.likeliest().nan_to_num(0, 0, 0)
            move = stride * (depth[:, None] * (STEP / PLAIN_DEPTH)).clamp(min=STEP)
            darkness, depths = canvas.sample(place[:, None] + move[:, None] * self.probe_shares + self.probes)
            on_ink = darkness[:, 1:].view(-1, 2, 4).amax(2).amin(1) >= BARE
            going = on_ink & (down >= LIFT_BELOW) & (idle < IDLE_STEPS)
            if step == 0:
                busy, going = busy & (going | landing), going.where(~landing, on_ink)
            else:
                busy = busy & going
            moved = busy & going
            move = move * moved[:, None]
            place, depth = place + move, depths[:, 0].where(moved, depth)
            view, gained = canvas.draw(place, move * ~landing[:, None] if step == 0 else move, depth, busy)
            action = torch.nn.functional.pad(stride, (0, 1), value=1)
            idle = (idle + 1) * ~gained
            trail.append(torch.cat([(self.line[:count] * busy)[:, None], place, idle[:, None]], 1))
            if place.device.type == "cpu" and not busy.any():  # free to ask here, and a sync elsewhere
                break
        for rows, values in zip(kept, (busy, place, action, idle, *state), strict=True):
            rows.copy_(values)
        self.trail.zero_()[:count, : len(trail)] = torch.stack(trail, 1)


def rehearse(network: LineRNN, target: Target) -> list[Points]:
    """LineRNN's lines in no useful order. Each round inks or rules out a cell, so it ends."""
    device = network.head.weight.device
    canvas = Canvas(target, network.config.side, device)
    room = min(2 * canvas.blocks, MOST_PENS)
    pens = Pens(network, canvas, room)
    draw_all = replayed(partial(pens.draw_round, room), device)
    steps: dict[float, list[list[float]]] = defaultdict(list)
    while True:
        pens.start_lines()
        report = torch.cat([pens.trail.flatten(), pens.busy.sum()[None]]).cpu().numpy()  # the one sync
        trail, busy = report[:-1].reshape(-1, 4), int(report[-1])
        for line, *step in trail[trail[:, 0] > 0].tolist():
            steps[line].append(step)
        if not busy:
            return [_without_idle_end(np.array(line)) for line in steps.values()]
        if device.type == "cpu":
            pens.draw_round(busy)
        else:  # a GPU moves idle pens for nothing, and a graph needs one shape
            draw_all()


def _without_idle_end(steps: Points) -> Points:
    """One idle step is kept, to meet the line that the pen runs into."""
    return steps[: np.flatnonzero(steps[:, 2] <= 1)[-1] + 1, :2]

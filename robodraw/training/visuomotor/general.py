"""The losses of preset `general`. Lessons go to the device as maps; every view is cut from them there.

Departures: the real canvas replaces the prediction at every step (eq. 9 with all gates open), and initial
values are not learned for each sequence but stand for something, so that they serve unseen pictures.
LineRNN's is the heading of its line; PicRNN's is a rough hint of where the next line starts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, grid_sample

from robodraw.planners.visuomotor.cell import State
from robodraw.planners.visuomotor.model import LineRNN, Model, PicRNN
from robodraw.planners.visuomotor.observations import CELL, PLAIN_DEPTH, STEP, in_tile, overview
from robodraw.training.loop import Step
from robodraw.training.strokes import Record
from robodraw.training.visuomotor.examples import SIDE, Lesson, Moves, make_lesson

LESSONS = 12  # in a batch on a CPU; half of them keep the person's order, and only those teach PicRNN
GPU_FACTOR = 4
RUNS, RUN_STEPS = 6, 14  # of LineRNN, from each lesson
LINES = 3  # of PicRNN, from each lesson
HINT_NOISE = 0.35


class Maps(NamedTuple):
    target: Tensor  # (lessons, darkness and depth, SIDE, SIDE)
    core: Tensor  # (lessons, 1, SIDE, SIDE)
    inked_at: Tensor

    @classmethod
    def of(cls, lessons: Sequence[Lesson], device: torch.device) -> "Maps":
        arrays = [
            ([lesson.target.darkness, lesson.target.depth], [lesson.target.core], [lesson.inked_at])
            for lesson in lessons
        ]
        return cls(*(torch.from_numpy(np.array(maps)).to(device) for maps in zip(*arrays, strict=True)))


def losses(model: Model, records: Sequence[Record], step: Step) -> dict[str, Tensor]:
    count = LESSONS * (GPU_FACTOR if step.device.type == "cuda" else 1)
    lessons = [
        make_lesson(records[record].strokes, step.rng, in_order=index < count // 2)
        for index, record in enumerate(step.rng.integers(len(records), size=count))
    ]
    maps = Maps.of(lessons, step.device)
    ordered = Maps(*(part[: count // 2] for part in maps))
    terms = _line_losses(model.line, maps, lessons, step)
    terms |= _picture_losses(model.picture, ordered, lessons[: count // 2], step)
    total = terms["move"] + 4 * terms["lift"] + 0.2 * (terms["start"] + terms["heading"] + terms["end"])
    return {"loss": total, **terms}


def windows(maps: Maps, pen: Tensor, zoom: Tensor, time: Tensor, side: int) -> Tensor:
    """LineRNN's views, (lessons, steps, 3, side, side): the batched form of the planner's `Pens.look`."""
    ticks = torch.arange(side, device=pen.device) - (side - 1) / 2
    lattice = torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1).flatten(0, 1)
    grid = (pen[:, :, None] + zoom[..., None, None] * lattice) * (2 / (SIDE - 1)) - 1
    darkness, depth = grid_sample(maps.target, grid, align_corners=True).unbind(1)
    inked = grid_sample(maps.inked_at.float(), grid, "nearest", "border", align_corners=True)[:, 0]
    channels = [darkness, depth / (PLAIN_DEPTH * zoom[..., None]), darkness * (inked <= time[..., None])]
    return torch.stack(channels, -1).view(*zoom.shape, side, side, 3).movedim(-1, 2)


def _gather(lessons: Sequence[Lesson], rows: Sequence[np.ndarray], device: torch.device) -> list[Tensor]:
    """The fields of `Moves`, each as (lessons, rows, ...)."""
    picked = [[field[chosen] for field in lesson.moves] for lesson, chosen in zip(lessons, rows, strict=True)]
    fields = (np.array(field, np.float32) for field in zip(*picked, strict=True))
    return [torch.from_numpy(field).to(device) for field in fields]


def _runs(moves: Moves, rng: np.random.Generator) -> np.ndarray:
    """Rows of a few short runs. Line ends are rare and matter most, so a third of the runs cross one."""
    firsts = rng.integers(len(moves.time), size=RUNS)
    ends = rng.choice(np.flatnonzero(moves.lifting), RUNS // 3)
    firsts[: len(ends)] = ends - rng.integers(2, RUN_STEPS - 2, len(ends))
    rows: np.ndarray = (firsts[:, None] + np.arange(RUN_STEPS)).ravel() % len(moves.time)
    return rows


def _line_losses(line: LineRNN, maps: Maps, lessons: Sequence[Lesson], step: Step) -> dict[str, Tensor]:
    rows = [_runs(lesson.moves, step.rng) for lesson in lessons]
    pen, zoom, time, goal, landing, lifting, heading = _gather(lessons, rows, step.device)
    before, zoom_before, *_ = _gather(lessons, [chosen - 1 for chosen in rows], step.device)
    flying = landing[..., None]
    action = torch.cat([(pen - before) / (STEP * zoom_before[..., None]), 1 - flying], -1) * (1 - flying)
    trust = torch.rand_like(flying).mul(2).sub(0.6).clamp(0, 1)  # PicRNN is often unsure of the heading
    initial = trust * (heading + 0.4 * torch.randn_like(heading))

    def by_step(values: Tensor) -> tuple[Tensor, ...]:
        return values.reshape(len(lessons) * RUNS, RUN_STEPS, -1).unbind(1)

    features = line.see(windows(maps, pen, zoom, time, line.config.side).flatten(0, 1)).features
    fresh = line.begin(initial).hidden
    state, hidden = State(*[torch.zeros_like(by_step(fresh)[0])] * 2), []
    for seen, acted, new, begun in zip(*map(by_step, (features, action, flying, fresh)), strict=True):
        state = line.advance(seen, acted, State(*(part.lerp(begun, new) for part in state)))
        hidden.append(state.hidden)
    to, down = line.move(torch.stack(hidden, 1).unflatten(0, (len(lessons), RUNS)).flatten(1, 2))
    return {  # eq. 14
        "move": (to.surprise((goal - pen) / (STEP * zoom[..., None])) * (1 - lifting)).mean(),
        "lift": binary_cross_entropy_with_logits(down, 1 - lifting, 1 - landing),
    }


def _picture_losses(picture: PicRNN, maps: Maps, lessons: Sequence[Lesson], step: Step) -> dict[str, Tensor]:
    rows = []  # the landings of a few lines in turn; row -1, the last lift, stands for the finished drawing
    for lesson in lessons:
        landings = np.flatnonzero(lesson.moves.landing)
        first = max(int(step.rng.integers(-1, len(landings))), 0)
        rows.append(np.r_[landings, [-1] * LINES][first : first + LINES])
    _, _, time, start, going, _, heading = _gather(lessons, rows, step.device)
    before, *_ = _gather(lessons, [chosen - 1 for chosen in rows], step.device)
    pen = in_tile(before, SIDE) * (time >= 0)[..., None]
    hint = in_tile(start, SIDE) + HINT_NOISE * torch.randn_like(start)
    hint = hint * (torch.rand_like(time) < 0.7)[..., None]

    time = time[..., None, None]
    owed = maps.core & (maps.inked_at > time)  # (lessons, LINES, SIDE, SIDE)
    remaining, beginning = overview(owed, CELL), overview(owed & (maps.inked_at <= time + 2), CELL)
    sight = picture.see(
        torch.stack([overview(maps.core, CELL).expand_as(remaining), remaining], 2).flatten(0, 1)
    )
    features = sight.features.unflatten(0, (-1, LINES))
    state, states = picture.begin(torch.zeros_like(hint[:, 0])), []
    for turn in range(LINES):
        states.append(picture.advance(features[:, turn], pen[:, turn], picture.steer(state, hint[:, turn])))
        state = states[-1]
    state = State(*(torch.stack(part, 1).flatten(0, 1) for part in zip(*states, strict=True)))
    imagined = picture.imagine(state, sight.bridges).flatten(2)  # (lessons * LINES, 3, cells)

    wanted = beginning.flatten(0, 1).flatten(1)
    wanted = wanted / wanted.sum(1, keepdim=True).clamp(min=1e-6)
    likelihood = imagined[:, 0].masked_fill(remaining.flatten(0, 1).flatten(1) == 0, -1e4).log_softmax(1)
    misheading = (imagined[:, 1:] - heading.reshape(-1, 2, 1)).square().sum(1)
    return {
        "start": -(wanted * likelihood).sum(1).mean(),
        "heading": (wanted * misheading).sum(1).mean(),
        "end": binary_cross_entropy_with_logits(picture.order(state.hidden).ended, 1 - going.flatten()),
    }

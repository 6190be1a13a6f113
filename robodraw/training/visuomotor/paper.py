"""Preset `paper` (section III): LineRNN learns every line of a small set, then PicRNN learns the pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from robodraw.core.drawing import Points, stroke_lengths
from robodraw.core.errors import RobodrawError
from robodraw.planners.visuomotor.model import Model, ModelConfig, PicRNN
from robodraw.planners.visuomotor.presets import PAPER
from robodraw.planners.visuomotor.regression import Gated, unroll
from robodraw.training.loop import Losses, Step
from robodraw.training.strokes import Record
from robodraw.training.visuomotor import sequences

Sketch = list[Points]

CLASSES, SAMPLES = 30, 4
LINE_POINTS = 16
LINE_STEPS = LINE_POINTS + 1
PICTURE_STEPS = 6  # five lines and the end: with the blank canvas, the paper's T = 7
LONGEST_LINE = 4.0  # twice the canvas's side; a longer one has more detail than LINE_POINTS hold
UNSEEN_ORDER = (2, 1, 0)
GIVEN = 2  # the most lines that PicRNN is shown in training
LINE_BATCH, PICTURE_BATCH = 32, 64
LINE_NOISE, PICTURE_NOISE = 0.06, 0.7  # on initial values; PicRNN's wide basins are for regression to find


@dataclass(frozen=True)
class SketchSet:
    trained: list[Sketch]  # SAMPLES of each class, of which the first has three lines
    untrained: list[Sketch]  # one more of each class

    @classmethod
    def choose(cls, records: Sequence[Record]) -> "SketchSet":
        """Sketches of 3 to 5 lines, in place of the paper's set by one person. The data decides which."""
        classes: dict[str, list[Sketch]] = {}
        for record in records:
            if 3 <= len(record.strokes) <= 5:
                sketch = sequences.on_canvas(record.strokes)
                if stroke_lengths(sketch).max() <= LONGEST_LINE:
                    classes.setdefault(record.label, []).append(sketch)
        chosen = []
        for _, sketches in sorted(classes.items()):
            three = next((index for index, sketch in enumerate(sketches) if len(sketch) == 3), None)
            if three is not None and len(sketches) > SAMPLES:
                chosen.append([sketches.pop(three), *sketches[:SAMPLES]])
        if not chosen:
            raise RobodrawError(
                f"No label has {SAMPLES + 1} short sketches of 3 to 5 strokes, which preset paper needs;"
                " give it Quick, Draw! data."
            )
        chosen = [chosen[index] for index in np.random.default_rng(0).permutation(len(chosen))[:CLASSES]]
        return cls(
            [sketch for group in chosen for sketch in group[:SAMPLES]], [group[-1] for group in chosen]
        )

    @property
    def lines(self) -> list[Points]:
        return [line for sketch in self.trained for line in sketch]

    @property
    def pictures(self) -> list[list[int]]:
        """Indices into `lines`: each sketch as drawn, then each class's first in all other orders but one."""
        firsts = np.cumsum([0, *map(len, self.trained)]).tolist()
        drawn = [list(range(first, first + len(s))) for first, s in zip(firsts, self.trained, strict=False)]
        orders = [order for order in permutations(range(3)) if order not in ((0, 1, 2), UNSEEN_ORDER)]
        return drawn + [[lines[index] for index in order] for lines in drawn[::SAMPLES] for order in orders]

    @property
    def other_orders(self) -> list[list[int]]:
        """For each of `pictures`, five indices of its lines' trained orders, which may repeat."""
        pictures = [set(order) for order in self.pictures]
        alike = [[index for index, other in enumerate(pictures) if other == lines] for lines in pictures]
        return [np.resize(indices, 5).tolist() for indices in alike]

    @property
    def config(self) -> ModelConfig:
        line = replace(PAPER.line, sequences=len(self.lines))
        return replace(PAPER, line=line, picture=replace(PAPER.picture, sequences=len(self.pictures)))


def line_losses(model: Model, sketches: SketchSet, device: torch.device) -> Losses:
    each = [
        sequences.actions_of([sequences.evenly(line, LINE_POINTS)], LINE_STEPS) for line in sketches.lines
    ]
    frames = torch.stack([sequences.frames_of(actions, model.line.config.side) for actions in each]).to(
        device
    )
    actions = torch.stack(each).to(device)

    def losses(_: Step) -> dict[str, Tensor]:
        batch = torch.randint(len(actions), (LINE_BATCH,), device=device)
        initial, size = sequences.noisy_initial_values(model.line, batch, LINE_NOISE)
        terms = sequences.pen_losses(model.line, initial, actions[batch], frames[batch])
        return {"loss": 10 * terms["image"] + terms["move"] + terms["pen"] + size, "size": size, **terms}

    return losses


def picture_losses(model: Model, sketches: SketchSet, device: torch.device) -> Losses:
    """LineRNN must be trained first: its initial values are PicRNN's actions (eq. 16).

    Departure: the paper trains with the input gate shut (eq. 5), and PicRNN then keeps each order in its
    initial value and never learns to read the canvas. So here some sequences are shown their first frames.
    Those that are shown two are also misled: half have the initial value of another order of the same lines,
    and half that of any picture, and half have another sketch's first frame. Only the latest canvas then
    tells what is left to draw. No sequence of frames is ever that of `UNSEEN_ORDER`.
    """
    picture, lines, steps = cast(PicRNN, model.picture), sketches.lines, range(PICTURE_STEPS)
    held = [[order[min(step, len(order) - 1)] for step in steps] for order in sketches.pictures]
    values = model.line.initial_values().detach().to(device)[torch.tensor(held).to(device)].tanh()
    ended = torch.tensor([[float(step >= len(order)) for step in steps] for order in sketches.pictures]).to(
        device
    )
    images = [
        sequences.image_of([lines[index] for index in order[: step + 1]], picture.config.side)
        for order in sketches.pictures
        for step in steps
    ]
    frames = torch.stack(images).unflatten(0, (-1, PICTURE_STEPS)).to(device)
    other_orders = torch.tensor(sketches.other_orders).to(device)
    sketch_of, turns = other_orders[:, 0], torch.arange(PICTURE_STEPS + 1, device=device)

    def lots(count: int) -> Tensor:
        return torch.randint(count, (PICTURE_BATCH,), device=device)

    def losses(_: Step) -> dict[str, Tensor]:
        batch, stranger, given = lots(len(frames)), lots(len(frames)), lots(GIVEN + 1)
        misled = given == GIVEN
        memory = other_orders[batch, lots(other_orders.shape[1])].where(lots(2) == 0, lots(len(frames)))
        initial, size = sequences.noisy_initial_values(picture, memory.where(misled, batch), PICTURE_NOISE)
        swapped = misled & (lots(2) == 0) & (sketch_of[stranger] != sketch_of[batch])
        shown = torch.cat([frames[stranger.where(swapped, batch), :1], frames[batch, 1:]], 1)
        process = unroll(picture, initial, Gated.for_training(shown), opened=turns <= given[:, None])

        def mean_after_given(errors: Tensor) -> Tensor:
            counted = turns[:-1] >= given[:, None]
            return (errors.view(*counted.shape, -1).mean(2) * counted).sum() / counted.sum()

        next_line, has_ended = picture.action(process.hidden)
        image = mean_after_given(binary_cross_entropy_with_logits(process.images, shown, reduction="none"))
        line = mean_after_given((next_line.tanh() - values[batch]).square())
        end = mean_after_given(binary_cross_entropy_with_logits(has_ended, ended[batch], reduction="none"))
        loss = 15 * image + 30 * line + end + 0.1 * size
        return {"loss": loss, "image": image, "line": line, "end": end, "size": size}

    return losses


def draw(model: Model, hidden: Tensor, given: int = 0) -> list[Sketch]:
    """The lines that each of PicRNN's processes orders, after the `given` ones and until its end."""
    initials, ended = cast(PicRNN, model.picture).action(hidden[:, given:])
    process = sequences.recall(model.line, initials.flatten(0, 1), LINE_STEPS)
    actions = model.line.next_action(process.hidden).unflatten(0, ended.shape)
    return [
        [stroke for line in lines[wanted] for stroke in sequences.strokes_of(line)]
        for lines, wanted in zip(actions, (ended > 0).cumsum(1) == 0, strict=True)
    ]

"""What `robodraw evaluate visuomotor` measures, for each preset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, cast

import numpy as np
import torch
from PIL import Image

from robodraw.core.drawing import stroke_lengths
from robodraw.core.errors import RobodrawError
from robodraw.core.networks import load_weights, read_header
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.planners.visuomotor.model import KIND, Model, PicRNN
from robodraw.planners.visuomotor.planner import copy
from robodraw.planners.visuomotor.presets import build
from robodraw.planners.visuomotor.regression import Gated, Process, RegressionSearch
from robodraw.training.order.augment import SIDE
from robodraw.training.order.scores import compare
from robodraw.training.readers import read_sets
from robodraw.training.strokes import Record, Split, fit, select, to_score
from robodraw.training.visuomotor import faces, paper, sequences
from robodraw.training.visuomotor.face_trials import face_cases
from robodraw.training.visuomotor.figures import Case, Rows, lines_panel, prediction_panel
from robodraw.training.visuomotor.sequences import TOLERANCE, f1

PICTURE_SEARCH = RegressionSearch(generations=4, descents=15, rate=0.2, spread=0.7)


class Experiment(NamedTuple):
    name: str
    scores: dict[str, float]
    rows: Rows


def run_experiments(
    data: Sequence[Path], options: PlanOptions, split: Split | Literal["all"], limit: int | None
) -> Iterator[Experiment]:
    records = [record for found in read_sets(data).values() for record in found]
    if options.weights and read_header(options.weights)["kind"] == faces.KIND:
        rivals = load_weights(options.weights, faces.KIND, faces.build, options.device)
        unseen = faces.choose(to_score(records, split))[:limit]
        yield _gathered("faces", face_cases(rivals, unseen, options.seed))
        return
    model = load_weights(options.weights, KIND, build, options.device)
    if model.config.preset == "paper":
        yield from _paper(model, paper.SketchSet.choose(select(records, "train")), limit, options.seed)
        return
    result = _gathered(
        "copying", (_copy(record, options) for record in to_score(records, split, limit or 200))
    )
    for name in ("strokes", "ink"):
        result.scores[name] /= max(result.scores.pop(f"their_{name}"), 1e-9)
    yield result


def _gathered(name: str, cases: Iterable[Case]) -> Experiment:
    scores, rows = [], defaultdict[str, list[Image.Image]](list)
    for case_scores, panels in cases:
        scores.append(case_scores)
        for label, panel in panels.items():
            rows[label].append(panel)
    means = {key: float(np.mean([case[key] for case in scores])) for key in scores[0]}
    return Experiment(name, {**means, "cases": len(scores)}, rows)


def _copy(record: Record, options: PlanOptions, side: int = 256) -> Case:
    truth = fit(record.strokes, side)
    drawn, last_pass = copy(render(truth, (side, side), 2.5), None, options)
    right, dtw = compare(*([stroke * SIDE / side for stroke in strokes] for strokes in (drawn, truth)))[:2]
    scores = {"f1": f1(drawn, truth, 1.5), "last_pass": last_pass, "right_order": right, "dtw": dtw}
    for whose, strokes in (("", drawn), ("their_", truth)):
        scores |= {f"{whose}strokes": len(strokes), f"{whose}ink": stroke_lengths(strokes).sum()}
    target, ours = ([stroke * 2 / side - 1 for stroke in strokes] for strokes in (truth, drawn))
    return scores, {"target": lines_panel(target), "drawn": lines_panel([], ours)}


def _paper(model: Model, chosen: paper.SketchSet, limit: int | None, seed: int) -> Iterator[Experiment]:
    if len(chosen.lines) != model.line.config.sequences:
        raise RobodrawError("These weights were trained on other data; evaluate them on the same files.")
    picture = cast(PicRNN, model.picture)
    side, steps = picture.config.side, paper.PICTURE_STEPS

    def case(sketch: paper.Sketch, process: Process, given: int = 0) -> Case:
        """The paper takes the best prediction. We also rehearse every candidate, and take the best canvas."""
        drawings, (begun, rest) = paper.draw(model, process.hidden, given), (sketch[:given], sketch[given:])
        target = sequences.image_of(sketch, side)
        choices = {"drawn": drawings[0]}
        if len(drawings) > 1:
            choices["rehearsed"] = min(
                drawings, key=lambda drawn: float(sequences.image_of(begun + drawn, side).dist(target))
            )
        panels = {"target": lines_panel(sketch), "predicted image": prediction_panel(process.images[0, -1])}
        panels |= {name: lines_panel(begun, drawn) for name, drawn in choices.items()}
        return {f"{name}_f1": f1(drawn, rest, TOLERANCE) for name, drawn in choices.items()}, panels

    def regressed(name: str, sketches: list[paper.Sketch], given: int = 0) -> Experiment:
        cases = []
        for number, sketch in enumerate(sketches[:limit]):
            frames = torch.stack([sequences.image_of(sketch[: n + 1], side) for n in range(len(sketch))])
            gated = Gated.towards(frames[-1], frames[:given], steps + 1)
            process = sequences.adapted(picture, gated, PICTURE_SEARCH, seed + number)
            cases.append(case(sketch, process, given))
        return _gathered(name, cases)

    learned = zip(chosen.trained, picture.initial_values().split(1), strict=False)
    yield _gathered("recall", (case(s, sequences.recall(picture, value, steps)) for s, value in learned))
    classes = range(len(chosen.untrained))
    one_of_each = [chosen.trained[paper.SAMPLES * index + index % paper.SAMPLES] for index in classes]
    yield regressed("regression", one_of_each)
    yield regressed("first-line", one_of_each, given=1)
    reordered = [[sketch[line] for line in paper.UNSEEN_ORDER] for sketch in chosen.trained[:: paper.SAMPLES]]
    yield regressed("unseen-order", reordered, given=2)
    yield regressed("unseen-sketch", chosen.untrained)

"""Fig. 10: finish unseen faces from their outlines, with and without short stray lines outside them.

Shapes: F is the faces, K the candidates for each, and S the side of an image.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from skimage.measure import points_in_poly
from torch import Tensor

from robodraw.core.drawing import Points
from robodraw.planners.visuomotor.model import LineRNN
from robodraw.planners.visuomotor.regression import (
    Gated,
    Process,
    RegressionSearch,
    image_error,
    regress,
    unroll,
)
from robodraw.training.visuomotor import sequences
from robodraw.training.visuomotor.faces import OUTLINE_POINTS, STEPS, Face, Rivals, outline_frames
from robodraw.training.visuomotor.figures import Case, lines_panel
from robodraw.training.visuomotor.sequences import TOLERANCE, dense, f1

FACE_SEARCH = RegressionSearch(1, descents=25, rate=0.12)  # the paper does not reseed in this experiment
CANDIDATES = 6  # the learned initial values that fit best; the paper's 50 random ones gave scribbles
STRAYS = 3
SAMPLES = 4  # of sketch-rnn, for each face
BATCH = 8  # faces at once


def face_cases(rivals: Rivals, faces: Sequence[Face], seed: int) -> Iterator[Case]:
    network, rng = rivals.visuomotor, np.random.default_rng(seed)
    torch.manual_seed(seed)
    recalled = recall_features(network)
    for first in range(0, len(faces), BATCH):
        batch = faces[first : first + BATCH]
        cases: list[Case] = [({}, {"target": lines_panel(face)}) for face in batch]
        for condition in ("clean", "strays"):
            strays = [_strays(rng) if condition == "strays" else [] for _ in batch]
            finished = finish(network, recalled, batch, strays)
            for index, ((outline, *features), (scores, panels)) in enumerate(zip(batch, cases, strict=True)):
                given = [outline, *strays[index]]
                attempts = {"visuomotor": [finished[index]]}
                attempts["sketch-rnn"] = [rivals.sketch.carry_on(given, STEPS) for _ in range(SAMPLES)]
                for name, drawings in attempts.items():
                    inside = [
                        points_in_poly(dense(d, TOLERANCE), outline).mean() if d else 0 for d in drawings
                    ]
                    scores[f"{name}_{condition}_f1"] = float(
                        np.mean([f1(d, features, TOLERANCE) for d in drawings])
                    )
                    scores[f"{name}_{condition}_inside"] = float(np.mean(inside))
                    panels[f"{name}, {condition}"] = lines_panel(given, drawings[0])
        yield from cases


def _strays(rng: np.random.Generator) -> list[Points]:
    corners = rng.permutation([(-1, -1), (-1, 1), (1, -1), (1, 1)])[:STRAYS]
    return [corner * rng.uniform(0.7, 0.95, (2, 2)) for corner in corners]


def recall_features(network: LineRNN) -> Tensor:
    """(learned values, S * S): the ink that the network predicts each to add to a round outline."""
    turn = np.linspace(0, 2 * np.pi, OUTLINE_POINTS)
    outline = sequences.on_canvas([np.c_[-np.sin(turn), -np.cos(turn)]])[0]
    given = outline_frames(outline)[None].to(network.head.weight.device)
    processes = (
        _run(network, given, values[None]) for values in network.initial_values().split(CANDIDATES * BATCH)
    )
    return torch.cat([(process.images.sigmoid() - given[:, -1:]).flatten(1) for process in processes])


def finish(
    network: LineRNN, recalled: Tensor, faces: Sequence[Face], strays: Sequence[list[Points]]
) -> list[list[Points]]:
    """The features that the network draws after regression. The strays are in every given frame."""
    side, device = network.config.side, network.head.weight.device
    outlines = [outline_frames(face[0]) for face in faces]
    marks = torch.stack([sequences.image_of(lines, side) for lines in strays])[:, None]
    given = torch.stack(outlines).maximum(marks).to(device)  # (F, OUTLINE_POINTS, 1, S, S)
    targets = torch.stack([sequences.image_of(face, side) for face in faces])[:, None].to(device)

    def error(candidates: Tensor) -> Tensor:  # eq. 8
        wanted = targets.repeat_interleave(candidates.shape[1], 0)
        return image_error(_run(network, given, candidates).images, wanted).view(candidates.shape[:2])

    lacking = (targets - given[:, -1:]).clamp(min=0)
    fits = torch.cdist(lacking.flatten(1), recalled).argsort(1)[:, :CANDIDATES]
    best = regress(error, network.initial_values()[fits], FACE_SEARCH, torch.Generator())[:, :1]
    actions = network.next_action(_run(network, given, best).hidden[:, OUTLINE_POINTS:])
    return list(map(sequences.strokes_of, actions))


def _run(network: LineRNN, given: Tensor, candidates: Tensor) -> Process:
    """F * K processes that are shown the `given` frames, and of which the last image is kept."""
    frames = given.repeat_interleave(candidates.shape[1], 0)
    inputs = [step <= OUTLINE_POINTS for step in range(STEPS + 1)]
    images = torch.cat([torch.zeros_like(frames[:, :1]), frames], 1)
    return unroll(network, candidates.flatten(0, 1), Gated(images, inputs, [False] * STEPS + [True]))

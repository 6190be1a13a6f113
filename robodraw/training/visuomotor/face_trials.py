"""Fig. 10: finish unseen faces from their outlines, with and without short stray lines outside them.

The paper's way of regression judges an initial value by the image that the network predicts. Ours rehearses:
it judges by the ink that the network's actions would leave, through a pen that has a gradient.

Shapes: F is the faces, K the candidates for each, and S the side of an image.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from skimage.measure import points_in_poly
from torch import Tensor

from robodraw.core.drawing import Points
from robodraw.planners.visuomotor.model import LineRNN
from robodraw.planners.visuomotor.regression import Gated, Process, Search, image_error, regress, unroll
from robodraw.training.visuomotor import sequences
from robodraw.training.visuomotor.faces import OUTLINE_POINTS, STEPS, Face, Rivals
from robodraw.training.visuomotor.figures import Case, lines_panel
from robodraw.training.visuomotor.sequences import PEN_PIXELS, TOLERANCE, dense, f1

# The paper does not reseed in this experiment.
PREDICTED, REHEARSED = Search(1, descents=2, rate=0.04), Search(1, descents=15, rate=0.08)
CANDIDATES = 2  # the learned initial values that fit best; the paper's 50 random ones gave scribbles
BLUR = 1.2  # px; how far from a line the rehearsing pen still feels it
STRAYS = 3
SAMPLES = 4  # of sketch-rnn, for each face
BATCH = 32  # faces at once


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
                attempts = {way: [drawings[index]] for way, drawings in finished.items()}
                attempts["sketch-rnn"] = [rivals.sketch.carry_on(given) for _ in range(SAMPLES)]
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


def recall_features(network: LineRNN) -> dict[str, Tensor]:
    """(learned values, S * S): the ink that each adds to a blank canvas, as predicted and as rehearsed."""
    side = network.config.side
    blank = network.head.weight.new_zeros(1, OUTLINE_POINTS, 1, side, side)
    processes = [_run(network, blank, values[None]) for values in network.initial_values().split(4 * BATCH)]
    return {
        "predicted": torch.cat([process.images.sigmoid().flatten(1) for process in processes]),
        "rehearsed": torch.cat([_ink(network, process).flatten(1) for process in processes]),
    }


def finish(
    network: LineRNN, recalled: dict[str, Tensor], faces: Sequence[Face], strays: Sequence[list[Points]]
) -> dict[str, list[list[Points]]]:
    """The features that each way of regression draws. The network sees the strays in every given frame."""
    side, device = network.config.side, network.head.weight.device
    outlines = [sequences.frames_of(sequences.actions_of(face[:1], OUTLINE_POINTS), side) for face in faces]
    marks = torch.stack([sequences.image_of(lines, side) for lines in strays])[:, None]
    given = torch.stack(outlines).maximum(marks).to(device)  # (F, OUTLINE_POINTS, 1, S, S)
    targets = torch.stack([sequences.image_of(face, side) for face in faces])[:, None].to(device)
    lacking = (targets - given[:, -1:]).clamp(min=0)[:, 0, 0]
    blur = _bell(torch.arange(side, device=device), side)
    blurred = blur @ lacking @ blur

    def predicted_error(candidates: Tensor) -> Tensor:  # eq. 8
        wanted = targets.repeat_interleave(candidates.shape[1], 0)
        return image_error(_run(network, given, candidates).images, wanted).view(candidates.shape[:2])

    def rehearsed_error(candidates: Tensor) -> Tensor:
        ink = _ink(network, _run(network, given, candidates, through_images=False))
        return torch.square(ink.unflatten(0, candidates.shape[:2]) - blurred[:, None]).sum((2, 3))

    def drawn(
        way: str, wanted: Tensor, error: Callable[[Tensor], Tensor], search: Search
    ) -> list[list[Points]]:
        fits = torch.cdist(wanted.flatten(1), recalled[way]).argsort(1)[:, :CANDIDATES]
        best = regress(error, network.initial_values()[fits], search, torch.Generator())[:, :1]
        actions = network.next_action(_run(network, given, best).hidden[:, OUTLINE_POINTS:])
        return list(map(sequences.strokes_of, actions))

    return {
        "predicted": drawn("predicted", lacking, predicted_error, PREDICTED),
        "rehearsed": drawn("rehearsed", blurred, rehearsed_error, REHEARSED),
    }


def _run(network: LineRNN, given: Tensor, candidates: Tensor, through_images: bool = True) -> Process:
    """F * K processes that are shown the `given` frames, and of which the last image is kept."""
    frames = given.repeat_interleave(candidates.shape[1], 0)
    inputs = [step <= OUTLINE_POINTS for step in range(STEPS + 1)]
    images = torch.cat([torch.zeros_like(frames[:, :1]), frames], 1)
    return unroll(
        network, candidates.flatten(0, 1), Gated(images, inputs, [False] * STEPS + [True]), through_images
    )


def _ink(network: LineRNN, process: Process) -> Tensor:
    """(B, S, S): the features as a pen would draw them, blurred."""
    side, actions = network.config.side, network.next_action(process.hidden[:, OUTLINE_POINTS:])
    places, chance = (actions[..., :2] + 1) * side / 2 - 0.5, actions[:, 1:, 2]
    down = chance + ((chance >= 0.5).float() - chance).detach()  # all or nothing, with a gradient
    moves, shares = places.diff(dim=1), (torch.arange(6, device=places.device)[:, None] + 0.5) / 6
    points = (places[:, :-1, None] + moves[:, :, None] * shares).flatten(1, 2)
    amounts = (down * moves.norm(dim=2) * PEN_PIXELS / len(shares)).repeat_interleave(len(shares), 1)
    return torch.matmul((_bell(points[..., 1], side) * amounts[..., None]).mT, _bell(points[..., 0], side))


def _bell(centres: Tensor, side: int) -> Tensor:
    """(..., side): a Gaussian of unit area round each centre."""
    gaps = centres[..., None] - torch.arange(side, device=centres.device)
    return torch.exp(-0.5 * (gaps / BLUR).square()) / float(BLUR * np.sqrt(2 * np.pi))

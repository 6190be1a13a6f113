"""python -m robodraw.training.portrait U-2-Net/test_data portrait.safetensors"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from robodraw.sources.portrait.model import MODEL, download_model, model_on_disk
from robodraw.sources.portrait.network import CELLS, Backbone
from robodraw.sources.shading.sitters import Parts
from robodraw.training.portrait.examples import labels, views

WHOLE_PATCHES, CLOSE_PATCHES = 900, 500
DECAY = 1e-3  # there are few sitters, and many features to know each one by
RARE = {"face": 1.5, "eyes": 4.0, "features": 2.5}  # the weight of a cell that is in the part
STEPS = 60


def gather(data: Path, backbone: Backbone) -> list[tuple[Tensor, Tensor]]:
    """For each picture, its patches' features and what their heads should say."""
    random = np.random.default_rng(0)
    pictures = []
    for name, faces in labels().items():
        features: list[Tensor] = []
        targets = []
        for pixels, maps in views(data / name, faces, random):
            seen = backbone.features(pixels, CLOSE_PATCHES if features else WHOLE_PATCHES)
            size = seen.shape[1] * CELLS, seen.shape[0] * CELLS
            planes = [cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in cv2.split(maps)]
            features.append(seen.flatten(0, 1))
            targets.append(functional.pixel_unshuffle(torch.tensor(np.stack(planes)), CELLS).flatten(1).T)
        pictures.append((torch.cat(features), torch.cat(targets)))
    return pictures


def fit(pictures: list[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
    """Logistic regression."""
    features, targets = (torch.cat(column) for column in zip(*pictures, strict=True))
    mean, spread = features.mean(0), features.std(0) + 1e-3
    features = (features - mean) / spread
    known, targets = ~targets.isnan(), targets.nan_to_num()
    rare = torch.tensor([RARE.get(part, 1.0) for part in Parts._fields]).repeat_interleave(CELLS**2)
    weight = torch.zeros(targets.shape[1], features.shape[1], requires_grad=True)
    bias = torch.zeros(targets.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = functional.linear(features, weight, bias)
        error = functional.binary_cross_entropy_with_logits(logits, targets, known.float(), pos_weight=rare)
        total = error + DECAY * weight.square().sum(1).mean()
        total.backward()
        return total

    optimiser.step(loss)
    return {"weight": (weight / spread).detach(), "bias": (bias - (weight / spread) @ mean).detach()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the heads that find a portrait's sitter.")
    parser.add_argument("data", type=Path, help="the test_data folder of xuebinqin/U-2-Net")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    heads = fit(gather(arguments.data, Backbone(model_on_disk(None) or download_model())))
    save_file(heads, arguments.output, {"backbone": MODEL, "parts": ",".join(Parts._fields)})


if __name__ == "__main__":
    main()

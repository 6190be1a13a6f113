"""python -m robodraw.training.portrait U-2-Net/test_data portrait.safetensors"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from robodraw.sources.portrait.model import MODEL, download_model, model_on_disk
from robodraw.sources.portrait.network import CELLS, Backbone
from robodraw.sources.shading.sitters import Parts
from robodraw.training.portrait.examples import examples
from robodraw.training.portrait.views import close_up

WHOLE_PATCHES, CLOSE_PATCHES = 900, (250, 800)
CLOSE_UPS = 20  # of each picture
HIDDEN = 64
DECAY, DROPOUT = 0.3, 0.4  # there are few sitters, and many features to know each one by
# The weight of a cell that is in the part.
RARE = {"face": 1.5, "eyes": 3.0, "features": 2.5, "lips": 3.0, "ears": 4.0, "irises": 5.0}
STEPS, BATCH, RATE = 6000, 512, 3e-3


def gather(data: Path, backbone: Backbone) -> tuple[Tensor, Tensor]:
    """The features of every patch of every view, and what their heads should say."""
    random, pictures = np.random.default_rng(0), examples(data).values()
    scenes = [each.pixels for each in pictures if not each.maps[..., Parts._fields.index("face")].any()]
    features, targets = [], []
    for each in pictures:
        count = CLOSE_UPS if each.boxes else 0
        for number in range(1 + count):
            pixels, maps = close_up(each, scenes, random) if number else each[:2]
            seen = backbone.features(
                pixels, int(random.integers(*CLOSE_PATCHES)) if number else WHOLE_PATCHES
            )
            size = seen.shape[1] * CELLS, seen.shape[0] * CELLS
            planes = [cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in cv2.split(maps)]
            features.append(seen.flatten(0, 1).half())
            targets.append(functional.pixel_unshuffle(torch.tensor(np.stack(planes)), CELLS).flatten(1).T)
    return torch.cat(features), torch.cat(targets)


def fit(features: Tensor, targets: Tensor) -> dict[str, Tensor]:
    """A perceptron with one hidden layer. The features' mean and spread are folded into that layer."""
    torch.manual_seed(0)
    sample = features[::10].float()
    mean, spread = sample.mean(0), sample.std(0) + 1e-3
    known, targets = ~targets.isnan(), targets.nan_to_num()
    rare = torch.tensor([RARE.get(part, 1.0) for part in Parts._fields]).repeat_interleave(CELLS**2)
    hidden, output = nn.Linear(features.shape[1], HIDDEN), nn.Linear(HIDDEN, targets.shape[1])
    heads = nn.Sequential(hidden, nn.GELU(), output)
    optimiser = torch.optim.AdamW(heads.parameters(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    for _ in range(STEPS):
        batch = torch.randint(len(features), (BATCH,))
        logits = heads(functional.dropout((features[batch] - mean) / spread, DROPOUT))
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(
            logits, targets[batch], known[batch].float(), pos_weight=rare
        ).backward()
        optimiser.step()
        schedule.step()
    weights = {
        "hidden.weight": hidden.weight / spread,
        "output.weight": output.weight,
        "output.bias": output.bias,
    }
    weights["hidden.bias"] = hidden.bias - weights["hidden.weight"] @ mean
    return {name: value.detach() for name, value in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the heads that find a portrait's sitter.")
    parser.add_argument("data", type=Path, help="the test_data folder of xuebinqin/U-2-Net")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    heads = fit(*gather(arguments.data, Backbone(model_on_disk(None) or download_model())))
    save_file(heads, arguments.output, {"backbone": MODEL, "parts": ",".join(Parts._fields)})


if __name__ == "__main__":
    main()

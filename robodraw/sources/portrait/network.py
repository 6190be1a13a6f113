"""DINOv2's patch features (Oquab et al., 2023), and small heads that read a sitter's parts from them.

The forward pass is written out because importing transformers takes longer than running it.
"""

import functools
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import inference
from robodraw.sources.portrait.model import HEADS, MODEL, WEIGHTS
from robodraw.sources.shading.sitters import Parts
from robodraw.vision import filters
from robodraw.vision.files import Pixels

PATCH = 14  # px
CELLS = 2  # along a patch: each has a head of its own, which halves the steps in an outline
HEAD_WIDTH = 64  # of an attention head
TAPS = 3  # evenly spaced layers whose features are read; the early ones know best where an edge is
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of the colours that it was trained on


class Backbone:
    def __init__(self, folder: Path) -> None:
        self.weights = {name: value.float() for name, value in load_file(folder / WEIGHTS).items()}
        self.depth = sum(name.endswith(".norm1.weight") for name in self.weights)

    @torch.no_grad()
    def features(self, pixels: Pixels, patches: int) -> Tensor:
        """(rows, columns, TAPS * width), with the picture resized to about so many patches."""
        scale = (patches / (pixels.shape[0] * pixels.shape[1])) ** 0.5
        rows, columns = (min(max(round(side * scale), 1), patches) for side in pixels.shape[:2])
        small = filters.resize(pixels, (rows * PATCH, columns * PATCH))
        colours = torch.tensor(small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB))
        tokens = self._embed((colours / 255 - torch.tensor(MEAN)) / torch.tensor(SPREAD))
        taps = []
        for layer in range(self.depth):
            tokens = self._block(tokens, f"encoder.layer.{layer}")
            if (layer + 1) % (self.depth // TAPS) == 0:
                taps.append(functional.layer_norm(tokens[1:], tokens.shape[1:]))
        return torch.cat(taps, 1).reshape(rows, columns, -1)

    def _embed(self, image: Tensor) -> Tensor:
        """(height, width, 3) to (1 + patches, width): the class token, and then the patches row by row."""
        projection = self._pair("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(image.permute(2, 0, 1)[None], *projection, stride=PATCH)
        places = self.weights["embeddings.position_embeddings"][0]
        side = round((len(places) - 1) ** 0.5)
        grid = places[1:].T.reshape(1, -1, side, side)
        patches += functional.interpolate(grid, patches.shape[2:], mode="bicubic")
        return torch.cat([self.weights["embeddings.cls_token"][0] + places[:1], patches[0].flatten(1).T])

    def _block(self, tokens: Tensor, name: str) -> Tensor:
        def linear(values: Tensor, part: str) -> Tensor:
            return functional.linear(values, *self._pair(f"{name}.{part}"))

        def norm(values: Tensor, part: str) -> Tensor:
            return functional.layer_norm(values, values.shape[1:], *self._pair(f"{name}.{part}"), eps=1e-6)

        normed = norm(tokens, "norm1")
        query, key, value = (  # each (1, heads, tokens, HEAD_WIDTH)
            linear(normed, f"attention.attention.{part}").unflatten(1, (-1, HEAD_WIDTH)).transpose(0, 1)[None]
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        attended = linear(attended, "attention.output.dense")
        tokens = tokens + self.weights[f"{name}.layer_scale1.lambda1"] * attended
        mixed = linear(functional.gelu(linear(norm(tokens, "norm2"), "mlp.fc1")), "mlp.fc2")
        return tokens + self.weights[f"{name}.layer_scale2.lambda1"] * mixed

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


def find_parts(folder: Path, pixels: Pixels, patches: int) -> Parts:
    """How likely each pixel is to belong to each part."""
    try:
        backbone, heads = _load(folder)
        with inference():
            features = backbone.features(pixels, patches)
            hidden = functional.gelu(
                functional.linear(features, heads["hidden.weight"], heads["hidden.bias"])
            )
            logits = functional.linear(hidden, heads["output.weight"], heads["output.bias"])
    except (SafetensorError, OSError, KeyError, ValueError, ZeroDivisionError, RuntimeError) as error:
        raise RobodrawError(
            f"{folder / WEIGHTS} is damaged, or is not {MODEL}; delete it and download it again."
        ) from error
    parts = Parts(*functional.pixel_shuffle(logits.permute(2, 0, 1), CELLS).sigmoid().contiguous().numpy())
    hair = np.maximum(parts.hair, parts.coat) / parts.body.clip(0.3)  # given that it is a sitter's
    parts = parts._replace(hair=hair.clip(0, 1))
    return parts.mapped(lambda part: filters.blur(part, 0.7)).resized(pixels.shape)


@functools.lru_cache(1)
def _load(folder: Path) -> tuple[Backbone, dict[str, Tensor]]:
    own = folder / HEADS.name
    return Backbone(folder), load_file(own if own.is_file() else HEADS)

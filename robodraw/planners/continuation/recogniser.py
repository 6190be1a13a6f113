"""Name an unfinished drawing from its lines alone, whatever their size, place, order or pen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from robodraw.core.drawing import Indices, Points, pack
from robodraw.core.jit import jit
from robodraw.core.networks import inference, load_weights
from robodraw.core.options import Device

KIND = "recogniser"
SIDE = 32  # px; direction channels keep the detail that so small a picture would lose
DIRECTIONS = 4
FILL = 0.9  # of the side, taken by the lines' longer side
SPLAT_STEP = 0.5  # px between the points at which a line is inked

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class RecogniserConfig:
    subjects: Sequence[str]
    width: int = 32
    embedding: int = 192


class Recogniser(nn.Module):
    def __init__(self, config: RecogniserConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.body = nn.Sequential(
            _convolution(DIRECTIONS, width, kernel=5, stride=2),  # 16 x 16
            _convolution(width, 3 * width // 2),
            _convolution(3 * width // 2, 3 * width, stride=2),  # 8 x 8
            _convolution(3 * width, 3 * width),
            _convolution(3 * width, 4 * width, stride=2),  # 4 x 4
            _convolution(4 * width, 4 * width),
            nn.Flatten(),
            nn.Dropout(0.15),
            nn.Linear(4 * width * (SIDE // 8) ** 2, config.embedding, bias=False),
            nn.BatchNorm1d(config.embedding),
        )
        self.head = nn.Linear(config.embedding, len(config.subjects))

    def forward(self, thumbnails: Tensor) -> Tensor:
        """(batch, SIDE, SIDE, DIRECTIONS) to logits (batch, subjects)."""
        logits: Tensor = self.head(self.body(thumbnails.permute(0, 3, 1, 2)))
        return logits

    def read(self, drawings: Sequence[Sequence[Points]]) -> tuple[Floats, Floats]:
        """Each drawing's logits, and its embedding as a unit vector."""
        with inference():
            batch = torch.from_numpy(thumbnails(drawings)).to(self.head.weight.device)
            embeddings = self.body(batch.permute(0, 3, 1, 2))
            return self.head(embeddings).cpu().numpy(), nn.functional.normalize(embeddings).cpu().numpy()


def build(config: dict[str, Any]) -> Recogniser:
    return Recogniser(RecogniserConfig(**config))


def load_recogniser(weights: Path | None = None, device: Device = "auto") -> Recogniser:
    return load_weights(weights, KIND, build, device)


def thumbnails(drawings: Sequence[Sequence[Points]]) -> Floats:
    """(drawings, SIDE, SIDE, DIRECTIONS): how much line runs each way through each pixel."""
    pictures = np.zeros((len(drawings), SIDE, SIDE, DIRECTIONS), np.float32)
    for picture, strokes in zip(pictures, drawings, strict=True):
        points, offsets = pack(strokes)
        low, high = points.min(axis=0), points.max(axis=0)
        scale = FILL * SIDE / max((high - low).max(), 1e-9)
        _splat(picture, (points - (low + high) / 2) * scale + (SIDE - 1) / 2, offsets)
    return np.minimum(pictures, 1.0)  # ink does not show that a line was gone over twice


@jit
def _splat(picture: Floats, points: Points, offsets: Indices) -> None:
    for stroke in range(len(offsets) - 1):
        last = offsets[stroke + 1] - 1
        for point in range(offsets[stroke], max(last, offsets[stroke] + 1)):
            x0, y0 = points[point, 0], points[point, 1]
            dx, dy = points[min(point + 1, last), 0] - x0, points[min(point + 1, last), 1] - y0
            length = 1.0 if point == last else math.hypot(dx, dy)  # a dot is a pixel's worth of line
            heading = (math.atan2(dy, dx) / math.pi + 1) * DIRECTIONS
            way, turn = int(heading), heading % 1
            steps = int(length / SPLAT_STEP) + 1
            for step in range(steps):
                x, y = x0 + dx * (step + 0.5) / steps, y0 + dy * (step + 0.5) / steps
                for row in range(int(y), int(y) + 2):
                    for column in range(int(x), int(x) + 2):
                        ink = (1 - abs(x - column)) * (1 - abs(y - row)) * length / steps
                        picture[row, column, way % DIRECTIONS] += ink * (1 - turn)
                        picture[row, column, (way + 1) % DIRECTIONS] += ink * turn


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

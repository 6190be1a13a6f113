"""The network that tells ink from paper, and what it is shown of a picture."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from robodraw.vision import filters
from robodraw.vision.files import Pixels

Planes = NDArray[np.float32]  # (height, width, channels)

STRIDE = 32  # px a cell of the coarsest level; the sides of an input are multiples of it
GLANCE = 7 * STRIDE  # px along a square picture, when its kind is judged
KIND_LEVELS = 4  # that it is judged from; a coarser one would learn the layouts of the generated scenes
KIND_CELL = 16  # px averaged before a feature's peak is taken, so that one pixel is no evidence
TRACE = 0.01  # of a feature, added so that its square root has a finite slope
TYPICAL_ROOT = 0.6  # of a feature, taken off so that the last layer's inputs lie about zero
FEATURES = 16  # 2 x 2 pixels of RGB detail, their mean colour, and the picture's contrast
NORMALISED_WIDTH = 64  # channels; the finer levels are stable without, and far quicker
CONTEXT_CELLS = 7  # the window over which the coarsest level pools: as wide as a training scene
LOG_LEVELS = np.log((np.arange(256, dtype=np.float32) + 16) / 200)  # the 16 keeps noise in black from growing
GROUND_STEP, GROUND_WINDOW = 8, 7  # px, and steps: the ground is the median over 56 px, wider than a line
CONTRAST_CELL = 16  # px; each cell has one vote on the picture's contrast, however long its lines are
FIRMEST_CELLS = 98  # percentile; a few words on a blank page still reach it
GRAIN = 0.7  # px of blur, so that the sensor's noise is not taken for a firm mark
LEAST_CONTRAST = 0.06  # in log brightness; a blank page's grain is not magnified beyond this


class Ground(IntEnum):
    """What a pixel shows, apart from any line that crosses it."""

    PAPER = 0
    SOLID = 1  # a shape in full ink: bold type, a logo, a blacked-in patch
    TINT = 2  # colouring: crayon, wash, flat colour, halftone
    SURROUND = 3  # a desk, a hand, a scanner's lid


@dataclass(frozen=True)
class InkConfig:
    widths: tuple[int, ...] = (32, 48, 64, 96, 96)  # channels at 1/2, 1/4 ... 1/32 of the resolution
    depths: tuple[int, ...] = (0, 0, 2, 3, 3)  # residual blocks at each, on the way up


class InkLogits(NamedTuple):
    ink: Tensor  # (batch, 2h, 2w)
    ground: Tensor  # (batch, a channel for each Ground, h, w)


class Convolution(nn.Module):
    """Its kernel is kept as a matrix, which is what the Muon optimiser works on."""

    def __init__(self, inputs: int, outputs: int, side: int, stride: int = 1, gain: float = 1) -> None:
        super().__init__()
        self.side, self.stride = side, stride
        fan_in = side * side * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, repeat_edge: bool = False) -> Tensor:
        """A repeated edge, unlike zeros, makes a small scene look like the middle of a large picture."""
        padding = (self.side - self.stride) // 2
        if repeat_edge:
            x, padding = F.pad(x, (padding,) * 4, "replicate"), 0
        kernel = self.weight.view(len(self.weight), self.side, self.side, -1).permute(0, 3, 1, 2)
        return F.conv2d(x, kernel, self.bias, self.stride, padding)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (
            Convolution(width, width, 3, gain=1.4),
            Convolution(width, width, 3, gain=0.3),
        )

    def forward(self, x: Tensor) -> Tensor:
        y = _normalised(self.first(x, repeat_edge=True)).relu()
        return _normalised(x + self.second(y, repeat_edge=True))


class Encoder(nn.Module):
    """The way down, which both networks begin with."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.stem = Convolution(FEATURES, widths[0], 3, gain=1.4)
        self.encode = nn.ModuleList(Convolution(width, width, 3, gain=1.4) for width in widths[:2])
        self.encode.extend(Residual(width) for width in widths[2:])
        self.down = nn.ModuleList(Convolution(a, b, 2, stride=2, gain=1.4) for a, b in pairwise(widths))

    def levels(self, features: Tensor) -> list[Tensor]:
        """From (batch, FEATURES, h, w); each is half as large as the one before."""
        levels = [self.encode[0](self.stem(features).relu_()).relu_()]
        for down, encode in zip(self.down, self.encode[1:], strict=True):
            levels.append(encode(_normalised(down(levels[-1])).relu()).relu())
        return levels


class KindNet(Encoder):
    """The logit of a photograph, from how much a picture has of each feature, wherever that lies."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__(widths)
        self.out = nn.Linear(2 * sum(widths[1:]), 1)
        nn.init.zeros_(self.out.weight)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, FEATURES, h, w) to (batch,)."""
        amounts = []
        for index, level in enumerate(self.levels(features)[1:], 2):
            cells = F.avg_pool2d(level, KIND_CELL >> index).float()
            amounts += [cells.mean(dim=(2, 3)), cells.amax(dim=(2, 3))]
        roots = (torch.cat(amounts, dim=1) + TRACE).sqrt()  # so that a little of something counts
        logits: Tensor = self.out(roots - TYPICAL_ROOT)
        return logits[:, 0].float()


class InkNet(Encoder):
    """A U-Net (Ronneberger et al. 2015) with added skips, between a pixel unshuffle and a pixel shuffle."""

    def __init__(self, config: InkConfig) -> None:
        widths = config.widths
        super().__init__(widths)
        self.config = config
        self.context = Convolution(2 * widths[-1], widths[-1], 1, gain=0.3)
        self.up = nn.ModuleList(Convolution(b, a, 1, gain=0.5) for a, b in pairwise(widths))
        self.decode = nn.ModuleList(Convolution(width, width, 3) for width in widths[:-1])
        # Depth is cheap at the coarse levels, which tell a rule by its neighbours and a desk by its place.
        self.refine = nn.ModuleList(
            nn.Sequential(*(Residual(width) for _ in range(depth)))
            for width, depth in zip(widths, config.depths, strict=True)
        )
        self.head = Convolution(widths[0], 4 + len(Ground), 1, gain=0.3)
        self.kind = KindNet(widths[:KIND_LEVELS])  # apart from the U-Net, but stored with it

    def forward(self, features: Tensor) -> InkLogits:
        """From (batch, FEATURES, h, w)."""
        *skips, x = self.levels(features)
        window = CONTEXT_CELLS, 1, CONTEXT_CELLS // 2
        pooled = F.avg_pool2d(x, *window, count_include_pad=False), F.max_pool2d(x, *window)
        x = self.refine[-1](_normalised(x + self.context(torch.cat(pooled, dim=1)))).relu()
        for level, skip in reversed(list(enumerate(skips))):
            x = self.decode[level](skip + F.interpolate(self.up[level](x), scale_factor=2))
            x = self.refine[level](_normalised(x)).relu()
        logits = self.head(x).float()
        return InkLogits(F.pixel_shuffle(logits[:, :4], 2)[:, 0], logits[:, 4:])


def build(config: dict[str, Any]) -> InkNet:
    """From what a weights file says of it."""
    return InkNet(InkConfig(tuple(config["widths"]), tuple(config["depths"])))


def log_detail(pixels: Pixels) -> Planes:
    """How much lighter each pixel is than the ground around it, in log brightness, for each channel."""
    return _logs(pixels) - filters.resize(_logs(_ground(pixels)), pixels.shape)


def detail_of(pixels: Pixels) -> Planes:
    """The same for grey, without the sensor's noise."""
    return log_detail(filters.blur(filters.grey(pixels), GRAIN))


def contrast_of(pixels: Pixels) -> float:
    """How far the picture's firmest marks stand out, so that a faint one can be judged beside them."""
    return contrast_in(detail_of(pixels))


def contrast_in(detail: Planes) -> float:
    strongest = filters.dilate(np.abs(detail), filters.square(CONTRAST_CELL))
    peaks = strongest[::CONTRAST_CELL, ::CONTRAST_CELL]
    return max(float(np.percentile(peaks, FIRMEST_CELLS)), LEAST_CONTRAST)


def features_of(pixels: Pixels, contrast: float) -> Planes:
    """The network's input for RGB pixels, at half their resolution."""
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    detail = log_detail(pixels) * (3 / contrast)
    detail /= np.sqrt(1 + np.abs(detail))  # a black desk beside pale pencil must not swamp it
    features = np.empty((height, width, FEATURES), np.float32)
    features[..., :6] = detail[0::2].reshape(height, width, 6)
    features[..., 6:12] = detail[1::2].reshape(height, width, 6)
    features[..., 12:15] = filters.resize(_logs(pixels), (height, width))
    features[..., 15] = np.log(2 * contrast) / 2
    return features


def _normalised(x: Tensor) -> Tensor:
    """Layer norm for each pixel alone, so that tiles agree. Without it the coarse levels die in training."""
    if x.shape[1] < NORMALISED_WIDTH:
        return x
    return F.layer_norm(x.permute(0, 2, 3, 1), x.shape[1:2]).permute(0, 3, 1, 2)


def _logs(pixels: Pixels) -> Planes:
    return np.asarray(cv2.LUT(pixels, LOG_LEVELS), np.float32)


def _ground(pixels: Pixels) -> Pixels:
    coarse = filters.resize(pixels, tuple(-(-side // GROUND_STEP) for side in pixels.shape[:2]))
    return np.asarray(cv2.medianBlur(coarse, GROUND_WINDOW), np.uint8)

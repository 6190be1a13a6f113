"""Running the ink network on a picture of any size."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from robodraw.core.ink import Darkness, Mask
from robodraw.core.networks import inference, load_weights
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import (
    GLANCE,
    STRIDE,
    Ground,
    InkNet,
    Planes,
    build,
    contrast_in,
    contrast_of,
    detail_of,
    features_of,
)
from robodraw.vision.tiles import MARGIN, windows

LARGEST_LOGIT = 40  # whose exponential is still finite
LIKELY = 0.25  # the probability from which something is put forward, for its colour or its width to decide
HINT = 0.05  # the probability in a rough reading that is worth a closer look
VISIBLE = 0.3  # of the picture's contrast, which is worth one too: a dot may be lost in the reduction
FAINT_ODDS = 2  # the power of --faint that multiplies the odds of ink
BLANK = 6  # levels of deviation, which noise reaches; with less there is nothing to shade
OVERVIEW_PIXELS = 256**2  # at this size the network has most of the picture in view from any part of it
STEADIED_PIXELS = 1_200_000  # in all the views of one picture, which takes a fifth of a second


@dataclass(frozen=True)
class Segmentation:
    ink_logits: Planes  # (height, width)
    ground_logits: Planes  # (height / 2, width / 2, a channel for each Ground)

    @cached_property
    def ink(self) -> Darkness:
        """The probability of ink, which like darkness is 0.5 at a line's edge."""
        return probability(self.ink_logits)

    @cached_property
    def ground(self) -> Planes:
        """The probability of each Ground. Over so short an axis, torch's softmax is 15 times as slow."""
        odds = np.exp(self.ground_logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT))
        return np.asarray(odds / (odds @ np.ones((len(Ground), 1), np.float32)), np.float32)

    @property
    def bare(self) -> Mask:
        """At half the resolution, where there is plainly nothing but paper."""
        near_ink = filters.dilate(filters.resize(self.ink, self.ground_logits.shape), filters.TOUCHING)
        return np.minimum(self.ground[..., Ground.PAPER], 1 - near_ink) > 1 - LIKELY

    @cached_property
    def blank(self) -> Mask:
        """Where there is no hint of a line, a shape or colouring."""
        area = filters.resize(self.ground[..., Ground.SOLID] + self.ground[..., Ground.TINT], self.ink.shape)
        return filters.dilate(self.ink + area, filters.TOUCHING) < HINT

    @cached_property
    def surround(self) -> Planes:
        """The probability of a desk or a hand, at the full resolution."""
        return filters.resize(self.ground[..., Ground.SURROUND], self.ink_logits.shape)

    @property
    def page(self) -> Mask:
        """Where there is neither desk nor hand."""
        return self.surround < 0.5

    def turned(self, turns: int) -> "Segmentation":
        """By right angles."""
        return Segmentation(*(np.rot90(each, turns).copy() for each in (self.ink_logits, self.ground_logits)))


def probability(logits: Planes) -> Planes:
    return np.asarray(torch.from_numpy(logits).sigmoid().numpy(), np.float32)


def load_network(weights: Path | None = None) -> InkNet:
    # On the CPU always: a picture takes it less time than starting a GPU would.
    return load_weights(weights, "ink", build, "cpu")


def is_photograph(network: InkNet, pixels: Pixels) -> bool:
    """Whether the picture is a scene, rather than ink and colouring on paper."""
    scale = GLANCE / math.sqrt(math.prod(pixels.shape[:2]))
    shape = tuple(max(round(side * scale / STRIDE), 1) * STRIDE for side in pixels.shape[:2])
    small = filters.rgb(filters.resize(pixels, shape))
    if small.std(axis=(0, 1)).max() < BLANK:
        return False
    with inference():
        return bool(network.kind(_batch(small, contrast_of(small))) > 0)


def overview(network: InkNet, pixels: Pixels) -> Segmentation:
    """Of a small copy, in which desks and large areas are plain to see."""
    return steadied(network, filters.scaled(pixels, math.sqrt(OVERVIEW_PIXELS / math.prod(pixels.shape[:2]))))


def steadied(
    network: InkNet, pixels: Pixels, faint: float = 1, rough: Segmentation | None = None
) -> Segmentation:
    """The mean of views from as many sides as its size allows, since any one view has its quirks."""
    affordable = STEADIED_PIXELS // math.prod(pixels.shape[:2])
    return segment(network, pixels, faint, rough, (0, 2, 1, 3)[: max(affordable, 1)])


def segment(
    network: InkNet,
    pixels: Pixels,
    faint: float = 1,
    rough: Segmentation | None = None,
    sides: tuple[int, ...] = (0,),
) -> Segmentation:
    """The mean of the views from `sides`, which are counted in right angles.

    `faint` shifts the odds of ink. Above 1, it also shows faint marks to the network as firmer. A `rough`
    reading, at any size, stands wherever it and the picture both show nothing but paper.
    """
    shape, detail = pixels.shape[:2], detail_of(pixels)
    contrast, half = contrast_in(detail) / max(faint, 1), ((shape[0] + 1) // 2, (shape[1] + 1) // 2)
    if rough is None:
        wanted = np.ones(shape, bool)
        start = Segmentation(np.zeros(shape, np.float32), np.zeros((*half, len(Ground)), np.float32))
    else:
        wanted = filters.resize(~rough.blank, shape) | (np.abs(detail) > VISIBLE * contrast)
        start = Segmentation(
            filters.resize(rough.ink_logits, shape), filters.resize(rough.ground_logits, half)
        )
    rgb, views = filters.rgb(pixels), []
    for turns in sides:
        view = start.turned(turns)
        _read_into(view, network, np.rot90(rgb, turns), np.rot90(wanted, turns), contrast, faint)
        views.append(view.turned(-turns) if turns else view)
    if len(views) == 1:
        return views[0]
    return Segmentation(
        np.mean([view.ink_logits for view in views], axis=0),
        np.mean([view.ground_logits for view in views], axis=0),
    )


def _read_into(
    seen: Segmentation, network: InkNet, rgb: Pixels, wanted: Mask, contrast: float, faint: float
) -> None:
    below, beside = (-side % STRIDE for side in wanted.shape)
    padded = np.asarray(cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REFLECT), np.uint8)
    for top, bottom, left, right in windows(np.pad(wanted, ((0, below), (0, beside)))):
        y, x = max(top - MARGIN, 0), max(left - MARGIN, 0)
        with inference(half=True):  # as it was trained
            tile_ink, tile_ground = network(_batch(padded[y : bottom + MARGIN, x : right + MARGIN], contrast))
        ink = seen.ink_logits[top:bottom, left:right]
        ink[:] = tile_ink[0, top - y :, left - x :].numpy()[: len(ink), : ink.shape[1]]
        ink += FAINT_ODDS * math.log(faint)
        ground = seen.ground_logits[top // 2 : bottom // 2, left // 2 : right // 2]
        kept = tile_ground[0, :, (top - y) // 2 :, (left - x) // 2 :].permute(1, 2, 0).numpy()
        ground[:] = kept[: len(ground), : ground.shape[1]]


def _batch(rgb: Pixels, contrast: float) -> torch.Tensor:
    return torch.from_numpy(features_of(rgb, contrast))[None].permute(0, 3, 1, 2)

"""A quicker convolution for planning, which calls one at every step on a few small images."""

from typing import Any, cast

from torch import Tensor
from torch.nn.functional import linear, pad

FEW = 40  # images; for more, torch's kernel is quicker


def convolve(layer: Any, images: Tensor) -> Tensor:
    """`layer(images)`, for a square `Conv2d`. On the CPU its kernel takes longer to set up than to run."""
    if not (images.is_cpu and images.is_inference() and images.shape[0] <= FEW):
        return cast(Tensor, layer(images))
    size, stride = layer.kernel_size[0], layer.stride[0]
    patches = pad(images, layer.padding * 2).unfold(2, size, stride).unfold(3, size, stride)
    rows = patches.permute(0, 2, 3, 4, 5, 1).flatten(3)  # (B, height, width, size * size * channels)
    return linear(rows, layer.weight.permute(0, 2, 3, 1).flatten(1), layer.bias).permute(0, 3, 1, 2)

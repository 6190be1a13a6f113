"""The sizes of each preset's networks, and models from stored weights of any version."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from robodraw.planners.parts.features import JOINED_LINK, STRAIGHT_LINK
from robodraw.planners.visuomotor.mixture import PARAMETERS
from robodraw.planners.visuomotor.model import MAPS, CellConfig, Model, ModelConfig, PointerPicRNN

# LineRNN sees the target's darkness and depth, and the canvas, around the pen. It needs no decoder, since the
# real canvas is gated in at every step. PicRNN sees the target, what the canvas lacks of it, and the pen.
GENERAL = ModelConfig(
    "general",
    line=CellConfig(
        side=20,
        images_in=3,
        images_out=0,
        filters=(16, 32),
        image_features=128,
        action_in=3,
        action_features=32,
        action_out=1 + 4 * PARAMETERS,
        hidden=112,
        initial=2,
    ),
    picture=CellConfig(
        side=24,
        images_in=3,
        images_out=MAPS,
        filters=(16, 32, 32),
        image_features=96,
        action_in=2 + 96,
        action_features=96,
        action_out=1,
        hidden=160,
        initial=2,
    ),
)

# The whole canvas is in view and the target is not. The paper's layer tables are lost, so the sizes are ours.
PAPER = ModelConfig(
    "paper",
    line=CellConfig(
        side=16,
        images_in=1,
        images_out=1,
        filters=(8, 16),
        image_features=32,
        action_in=3,
        action_features=32,
        action_out=1 + PARAMETERS,
        hidden=128,
        initial=16,
        keeps_ink=True,
    ),
    picture=CellConfig(
        side=32,
        images_in=1,
        images_out=1,
        filters=(8, 16, 32),
        image_features=96,
        action_in=17,
        action_features=64,
        action_out=17,
        hidden=192,
        initial=16,
        keeps_ink=True,
    ),
)

# A version 1 PicRNN only chose where lines start. These logits outweigh any of its own.
RUN_ON, NO_RETRACE = 30.0, -100.0
LEARNABLE_LOGIT = 8.0  # training can overcome a prior of this size


def build(stored: dict[str, Any]) -> Model:
    config = ModelConfig(stored["preset"], CellConfig(**stored["line"]), CellConfig(**stored["picture"]))
    has_no_pointer = config.preset == "general" and config.picture.images_out < MAPS
    if has_no_pointer:
        grown = {name: getattr(GENERAL.picture, name) for name in ("images_in", "images_out", "action_in")}
        config = replace(config, picture=replace(config.picture, **grown))
    model = Model(config)
    if has_no_pointer:
        model.picture.register_load_state_dict_pre_hook(_add_pointer)  # type: ignore[no-untyped-call]
    for weight in model.parameters():
        if weight.ndim == 4:  # or each step would reorder it
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
    return model


def _add_pointer(picture: nn.Module, stored: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Migrate a version 1 PicRNN. Each of its numbers keeps its place and meaning.

    It chooses where each line starts and which way it heads, as it did. The line then runs straight on. New
    layers are as before training, and whatever reads them is zero, so they count only once they are tuned.
    """
    for name, fresh in picture.state_dict().items():
        grown = torch.zeros_like(fresh)
        if (old := stored.get(prefix + name)) is not None:
            grown[tuple(map(slice, old.shape))] = old
        elif name == "link_prior":
            grown[[JOINED_LINK, STRAIGHT_LINK]] = torch.tensor([RUN_ON, RUN_ON / 4])
        elif name == "retrace.bias":
            grown += NO_RETRACE
        elif not name.startswith(("query.", "retrace.")):
            grown = fresh
        stored[prefix + name] = grown


def soften_priors(picture: PointerPicRNN) -> None:
    """Before tuning: a migrated PicRNN's priors are so strong that it could never learn an exception."""
    picture.link_prior.data.clamp_(max=LEARNABLE_LOGIT / 2)
    picture.retrace.bias.data.clamp_(min=-LEARNABLE_LOGIT)

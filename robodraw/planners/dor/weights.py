"""The networks from stored weights of any version."""

from typing import Any

from torch import Tensor, nn

from robodraw.planners.dor.model import Dor, DorConfig

RENAMED = {  # layers, since version 1
    "think": "mlp",
    "see": "pair_from_step",
    "look": "pair_from_move",
    "agree": "to_moves",
    "recall": "keys_values",
    "ask": "query",
    "heed_undrawn": "undrawn_bias",
}


def build(config: dict[str, Any]) -> Dor:
    if "sight" not in config:
        return Dor(DorConfig(**config))
    sizes = {"pair_width" if name == "sight" else name: value for name, value in config.items()}
    network = Dor(DorConfig(**sizes, proposal=True))  # as every network of version 1 was trained
    network.register_load_state_dict_pre_hook(_rename_layers)  # type: ignore[no-untyped-call]
    return network


def _rename_layers(_: nn.Module, stored: dict[str, Tensor], *__: Any) -> None:
    for name in list(stored):
        stored[".".join(RENAMED.get(part, part) for part in name.split("."))] = stored.pop(name)

"""What every network needs: a device, and weights stored with their configuration."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from robodraw.core.errors import RobodrawError
from robodraw.core.options import Device
from robodraw.core.storage import bundled, replacing

FORMAT = 2  # each network's `build` migrates its own weights of earlier formats
GPU_START_SECONDS = 2.0  # an estimate of what it costs to open a GPU and load its libraries
Network = TypeVar("Network", bound=nn.Module)


def choose_device(name: Device = "auto") -> torch.device:
    available: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present()))
    if not available[name]():
        raise RobodrawError(f"This computer's torch has no {name} device; use --device cpu or --device auto.")
    return torch.device(name)


def device_for(name: Device, cpu_seconds: float) -> Device:
    """What `name` means for work that would take about this long on the CPU."""
    return "cpu" if name == "auto" and cpu_seconds < GPU_START_SECONDS else name


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in it natively. Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor to a device without waiting for the work that it has queued."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def upload(batch: Mapping[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    return {name: send(tensor, device) for name, tensor in batch.items()}


def replayed(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """On an NVIDIA GPU, `step` as a CUDA graph: one launch, where each of its small operations took one.

    `step` must keep its shapes, change tensors only in place, and never wait for the device.
    """
    if device.type != "cuda":
        return step
    graph: torch.cuda.CUDAGraph | None = None

    def run() -> None:
        nonlocal graph
        if graph is not None:
            return graph.replay()
        # The first call runs as usual, on a side stream, so that libraries set themselves up before capture.
        usual, side = torch.cuda.current_stream(), torch.cuda.Stream()
        side.wait_stream(usual)
        with torch.cuda.stream(side):
            step()
        usual.wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        # This records the step without running it. Other threads may go on using the GPU meanwhile.
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            step()
        return None

    return run


@contextmanager
def inference(half: bool = False) -> Iterator[None]:
    """No gradients, and one thread. With `half`, a CPU works in bfloat16 if that is quicker.

    On these small tensors a second thread gains a sixth at best, and on a busy computer the threads'
    waiting for each other makes planning tens of times slower.
    """
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            torch.inference_mode(),
            torch.autocast("cpu", enabled=half and has_bfloat16(torch.device("cpu"))),
        ):
            yield
    finally:
        torch.set_num_threads(usual)


def shipped(kind: str) -> Path:
    return bundled("weights") / f"{kind}.safetensors"


def save_weights(
    path: Path, kind: str, network: nn.Module, config: Any, notes: Mapping[str, object] | None = None
) -> None:
    """Store a network in half precision, with its `config` dataclass and any notes on how it was made."""
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    header = {"format": FORMAT, "kind": kind, "config": asdict(config), "notes": dict(notes or {})}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, {"robodraw": json.dumps(header, default=str)}))


def read_header(path: Path) -> dict[str, Any]:
    """The `format`, `kind`, `config` and `notes` of a weights file."""
    if not path.is_file():
        raise RobodrawError(f"There is no weights file at {path}; check the path, or leave out --weights.")
    try:
        with safe_open(path, "pt") as stored:
            written = json.loads((stored.metadata() or {})["robodraw"])
        header = {key: written[key] for key in ("format", "kind", "config", "notes")}
        newer = header["format"] > FORMAT
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise RobodrawError(
            f"{path} is damaged or is not a robodraw weights file; use one that `robodraw train` wrote."
        ) from error
    if newer:
        raise RobodrawError(f"{path} was written by a newer robodraw; upgrade to use it.")
    return header


def read_weights(path: Path, kind: str, build: Callable[[dict[str, Any]], Network]) -> Network:
    """A fresh copy on the CPU, for training on. `build` makes the network from its stored configuration."""
    header = read_header(path)
    if header["kind"] != kind:
        raise RobodrawError(
            f"{path} holds weights for {header['kind']}, not {kind}; change --method or --weights."
        )
    try:
        network = build(header["config"])
        with safe_open(path, "pt") as stored:
            network.load_state_dict({name: stored.get_tensor(name) for name in stored.keys()})  # noqa: SIM118
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise RobodrawError(f"The weights in {path} do not fit the {kind} network; train again.") from error
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise RobodrawError(f"The weights in {path} are not all finite numbers; train again.")
    return network


def load_weights(
    path: Path | None, kind: str, build: Callable[[dict[str, Any]], Network], device: Device = "auto"
) -> Network:
    """The user's network, or else the shipped one, ready to run. It is loaded once, so do not change it."""
    path = Path(path or shipped(kind))
    written = path.stat().st_mtime_ns if path.is_file() else 0
    return cast(Network, _load_once(path, written, kind, build, device))


@lru_cache(maxsize=8)
def _load_once(
    path: Path, written: int, kind: str, build: Callable[[dict[str, Any]], nn.Module], device: Device
) -> nn.Module:
    return read_weights(path, kind, build).to(choose_device(device)).eval().requires_grad_(False)

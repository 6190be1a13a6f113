"""The training loop that every network shares: one process, or several under torchrun."""

import atexit
import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, distributed, nn

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import choose_device
from robodraw.core.options import Device
from robodraw.core.storage import replacing

log = logging.getLogger(__name__)
CHECKPOINT_FORMAT = 1


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 2e-3
    warmup: float = 0.02  # the share of the run over which the rate rises
    anneal: float = 0.6  # the share over which it falls to zero at the end
    weight_decay: float = 0.02
    clip: float = 1.0
    muon: bool = False  # orthogonalised updates for the weight matrices, at the same learning rate
    half: bool = True  # bfloat16 autocast, where the device computes in it natively
    seed: int = 0
    device: Device = "auto"
    minutes: float | None = None  # anneal and stop by then if the steps take longer; this is not repeatable
    report_seconds: float = 60  # between progress lines, and checkpoints

    def rate(self, progress: float) -> float:
        rising = progress / self.warmup + 1 / self.steps if self.warmup else 1.0
        return self.learning_rate * min(rising, 1.0, (1 - progress) / self.anneal)


@dataclass(frozen=True)
class Step:
    """What a loss function draws its batch from. Torch's own generator is seeded to match."""

    number: int
    progress: float  # 0 to 1
    rng: np.random.Generator  # fixed by the seed, the step and the process, so a resumed run repeats
    device: torch.device


Losses = Callable[[Step], Mapping[str, Tensor]]


def is_first_process() -> bool:
    """Under torchrun, the one process that reports and writes files."""
    return int(os.environ.get("RANK", 0)) == 0


def training_device(name: Device) -> torch.device:
    """Under torchrun each process has its own GPU."""
    device = choose_device(name)
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if device.type == "cuda" else device


def train(
    network: nn.Module,
    losses: Losses,
    schedule: Schedule,
    checkpoint: Path | None = None,
    on_report: Callable[[], None] | None = None,
) -> dict[str, float]:
    """Minimise `losses(step)["loss"]` in place, and return the last report: the mean of each entry.

    A run resumes from `checkpoint` if that exists. `on_report` follows each progress line, in eval mode.
    """
    device = training_device(schedule.device)
    network.to(device).train()
    optimisers = _optimisers(network, schedule)
    number, earlier = _resume(checkpoint, network, optimisers, schedule)
    half = schedule.half and _has_bfloat16(device)
    history: list[dict[str, Tensor]] = []
    means: dict[str, float] = {}
    with _shared(_Objective(network, losses), device) as objective:
        started = reported = time.monotonic()
        progress = _progress(schedule, number, earlier, device)
        while progress < 1:
            rng = np.random.default_rng([schedule.seed, number, int(os.environ.get("RANK", 0))])
            torch.manual_seed(int(rng.integers(2**31)))
            with torch.autocast(device.type, torch.bfloat16, enabled=half):
                terms = objective(Step(number, progress, rng, device))
            terms["loss"].backward()
            _update(network, optimisers, schedule, progress)
            history.append({name: term.detach().float() for name, term in terms.items()})
            number += 1
            seconds = earlier + time.monotonic() - started
            progress = _progress(schedule, number, seconds, device)
            if progress >= 1 or time.monotonic() - reported >= schedule.report_seconds:
                means, history = _means(history), []
                if is_first_process():
                    figures = ", ".join(f"{name} {value:.4g}" for name, value in means.items())
                    left = seconds * max(1 - progress, 0) / progress / 60
                    log.info("Step %d (%.0f%%, %.0f min left): %s", number, 100 * progress, left, figures)
                    if checkpoint:
                        _save(checkpoint, network, optimisers, schedule, number, seconds)
                    if on_report:
                        network.eval()
                        on_report()
                        network.train()
                reported = time.monotonic()
    network.eval()
    return means


class _Objective(nn.Module):
    """DDP only sees what happens inside `forward`, so the whole loss goes there."""

    def __init__(self, network: nn.Module, losses: Losses) -> None:
        super().__init__()
        self.network, self.losses = network, losses

    def forward(self, step: Step) -> dict[str, Tensor]:
        terms = self.losses(step)
        return {name: term if name == "loss" else term.detach() for name, term in terms.items()}


@contextmanager
def _shared(objective: nn.Module, device: torch.device) -> Iterator[nn.Module]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield objective
        return
    if not distributed.is_initialized():  # it stays open, since one command may train several networks
        if device.type == "cuda":
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)  # or its threads may abort the exit
    yield nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
    distributed.barrier()


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def _progress(schedule: Schedule, number: int, seconds: float, device: torch.device) -> float:
    if schedule.minutes is None:
        return number / schedule.steps
    progress = torch.tensor(max(number / schedule.steps, seconds / 60 / schedule.minutes), device=device)
    if distributed.is_available() and distributed.is_initialized():  # all must stop at the same step
        distributed.broadcast(progress, 0)
    return float(progress)


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    matrices = [p for p in learned if schedule.muon and p.ndim == 2 and min(p.shape) >= 16]
    rest = [p for p in learned if not any(p is matrix for matrix in matrices)]
    groups = [
        {"params": [p for p in rest if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    if not matrices:
        return [adam]
    return [
        adam,
        torch.optim.Muon(matrices, weight_decay=schedule.weight_decay, adjust_lr_fn="match_rms_adamw"),
    ]


def _update(
    network: nn.Module, optimisers: list[torch.optim.Optimizer], schedule: Schedule, progress: float
) -> None:
    if nn.utils.clip_grad_norm_(network.parameters(), schedule.clip).isfinite():  # one overflow costs a step
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate(progress)
            optimiser.step()
    network.zero_grad()


def _means(history: list[dict[str, Tensor]]) -> dict[str, float]:
    names = dict.fromkeys(name for terms in history for name in terms)
    means = {name: float(torch.stack([t[name] for t in history if name in t]).nanmean()) for name in names}
    if np.isnan(means["loss"]):
        raise RobodrawError("Training has diverged; start again with a lower learning rate.")
    return means


def _save(
    path: Path,
    network: nn.Module,
    optimisers: list[torch.optim.Optimizer],
    schedule: Schedule,
    number: int,
    seconds: float,
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for which, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{which}/{index}/{name}": tensor for name, tensor in state.items()}
    header = {"format": CHECKPOINT_FORMAT, "step": number, "seconds": seconds, "schedule": asdict(schedule)}
    with replacing(path) as scratch:
        stored = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        scratch.write_bytes(save(stored, {"checkpoint": json.dumps(header)}))


def _resume(
    path: Path | None, network: nn.Module, optimisers: list[torch.optim.Optimizer], schedule: Schedule
) -> tuple[int, float]:
    """Restore a run; return the steps and the seconds that it has behind it."""
    if path is None or not path.exists():
        return 0, 0.0
    try:
        with safe_open(path, "pt") as stored:
            header = json.loads((stored.metadata() or {})["checkpoint"])
            tensors = {tuple(key.split("/")): stored.get_tensor(key) for key in stored.keys()}  # noqa: SIM118
        if header["format"] > CHECKPOINT_FORMAT or header["schedule"]["muon"] != schedule.muon:
            raise ValueError
        network.load_state_dict({key[1]: tensor for key, tensor in tensors.items() if key[0] == "network"})
        for which, optimiser in enumerate(optimisers):
            state: dict[int, dict[str, Tensor]] = {}
            for key, tensor in tensors.items():
                if key[0] == str(which):
                    state.setdefault(int(key[1]), {})[key[2]] = tensor
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    except (SafetensorError, OSError, RuntimeError, KeyError, ValueError) as error:
        raise RobodrawError(
            f"The checkpoint {path} is damaged or belongs to another run; delete it to start afresh."
        ) from error
    log.info("Resuming at step %d from %s.", header["step"], path)
    return header["step"], header["seconds"]

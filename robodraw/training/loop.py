"""The training loop that every network shares: one process, or several under torchrun."""

import atexit
import importlib
import itertools
import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, Dataset

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import choose_device, has_bfloat16, upload
from robodraw.core.options import Device
from robodraw.core.storage import replacing
from robodraw.training.backward import Losses as Losses
from robodraw.training.backward import Step as Step
from robodraw.training.backward import Terms, backward, graphed
from robodraw.training.muon import Muon

log = logging.getLogger(__name__)
CHECKPOINT_FORMAT = 1
MOST_WORKERS = 8  # that make batches for one GPU
CLOCK_STEPS = 25  # between two agreements on the time among several processes, each of which is a sync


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


MakeBatches = Callable[[np.random.Generator], Sequence[Mapping[str, Tensor]]]


def is_first_process() -> bool:
    """Under torchrun, the one process that reports and writes files."""
    return int(os.environ.get("RANK", 0)) == 0


def training_device(name: Device) -> torch.device:
    """Under torchrun each process has its own GPU, which becomes the one that streams and graphs use."""
    device = choose_device(name)
    if device.type == "cuda" and "LOCAL_RANK" in os.environ:
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    return device


def train(
    network: nn.Module,
    losses: Losses,
    schedule: Schedule,
    checkpoint: Path | None = None,
    on_report: Callable[[], None] | None = None,
    make_batches: MakeBatches | None = None,
    as_graph: bool = False,
) -> dict[str, float]:
    """Minimise `losses(step)["loss"]` in place, and return the last report: the mean of each entry.

    A run resumes from `checkpoint` if that exists. `on_report` follows each progress line, in eval mode.
    `make_batches` makes a step's batches on the CPU; for a GPU it runs ahead in other processes, so it must
    be picklable. Between reports, the loop never waits for the device. `as_graph` is for `losses` that keep
    the rules of `backward.graphed`.
    """
    device = training_device(schedule.device)
    _join_processes(device)
    network.to(device).train()
    optimisers = _optimisers(network, schedule)
    number, earlier = _resume(checkpoint, network, optimisers, schedule)
    gradients = _kept_gradients(network)
    backward_pass: Callable[[Step], Terms] = partial(backward, losses, schedule.half and has_bfloat16(device))
    if as_graph and device.type == "cuda":
        backward_pass = graphed(backward_pass)
    history: list[Terms] = []
    means: dict[str, float] = {}
    started = reported = time.monotonic()
    timed = _share_of_time(schedule, earlier, device)
    progress = max(number / schedule.steps, timed)
    loader = _load(make_batches, schedule, number, loader_workers(device))
    while progress < 1:
        batches, rng = next(loader), _generator(schedule, number)
        torch.manual_seed(int(rng.integers(2**31)))
        history += [backward_pass(Step(number, progress, rng, device, upload(b, device))) for b in batches]
        _update(gradients, len(batches), optimisers, schedule, progress)
        number += 1
        seconds = earlier + time.monotonic() - started
        if not _is_distributed() or number % CLOCK_STEPS == 0:
            timed = _share_of_time(schedule, seconds, device)
        progress = max(number / schedule.steps, timed)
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
    network.zero_grad()
    if _is_distributed():
        distributed.barrier()
    network.eval()
    return means


def loader_workers(device: torch.device) -> int:
    """None on the CPU, whose cores are busy with the network."""
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return 0 if device.type == "cpu" else min(max(cores - 1, 1), MOST_WORKERS)


def _generator(schedule: Schedule, number: int) -> np.random.Generator:
    return np.random.default_rng([schedule.seed, number, int(os.environ.get("RANK", 0))])


@dataclass
class _Steps(Dataset[Sequence[Mapping[str, Tensor]]]):
    """A step's batches depend on its number alone, so any count of workers gives the same run."""

    make_batches: MakeBatches
    schedule: Schedule

    def __getitem__(self, number: int) -> Sequence[Mapping[str, Tensor]]:
        return self.make_batches(_generator(self.schedule, number).spawn(1)[0])


def _load(
    make_batches: MakeBatches | None, schedule: Schedule, first: int, workers: int
) -> Iterator[Sequence[Mapping[str, Tensor]]]:
    if make_batches is None:
        return itertools.repeat([{}])
    numbers = range(first, schedule.steps)
    return iter(DataLoader(_Steps(make_batches, schedule), None, sampler=numbers, num_workers=workers))


def _join_processes(device: torch.device) -> None:
    """Under torchrun. The group stays open, since one command may train several networks."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or distributed.is_initialized():
        return
    # Imported later, as an optimiser does, this module would hold the group for good.
    importlib.import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    atexit.register(distributed.destroy_process_group)  # or its threads may abort the exit


def _kept_gradients(network: nn.Module) -> Tensor:
    """One flat tensor, of which every weight's gradient is a view. All processes start from one network."""
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    sizes = [parameter.numel() for parameter in learned]
    gradients = learned[0].new_zeros(sum(sizes))
    for parameter, own in zip(learned, gradients.split(sizes), strict=True):
        parameter.grad = own.as_strided(parameter.shape, parameter.stride())
        if _is_distributed():
            distributed.broadcast(parameter.detach(), 0)
    return gradients


def _is_distributed() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def _share_of_time(schedule: Schedule, seconds: float, device: torch.device) -> float:
    if schedule.minutes is None:
        return 0.0
    share = seconds / 60 / schedule.minutes
    if not _is_distributed():
        return share
    agreed = torch.tensor(share, device=device)
    distributed.broadcast(agreed, 0)  # all must stop at the same step
    return float(agreed)


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    matrices = [p for p in learned if schedule.muon and p.ndim == 2 and min(p.shape) >= 16]
    rest = [p for p in learned if not any(p is matrix for matrix in matrices)]
    groups = [
        {"params": [p for p in rest if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    return [adam, Muon(matrices, schedule.weight_decay)] if matrices else [adam]


def _update(
    gradients: Tensor,
    batches: int,
    optimisers: list[torch.optim.Optimizer],
    schedule: Schedule,
    progress: float,
) -> None:
    if _is_distributed():
        distributed.all_reduce(gradients)
        batches *= distributed.get_world_size()
    scale = (schedule.clip / gradients.norm()).clamp(max=1 / batches)
    gradients.mul_(scale).nan_to_num_(0, 0, 0)  # an overflow costs one step; to test for it would be a sync
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate(progress)
        optimiser.step()
    gradients.zero_()


def _means(history: list[Terms]) -> dict[str, float]:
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
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            for key, tensor in tensors.items():
                if key[0] == str(which):
                    # A fused optimiser needs its moments laid out in memory as their weight is.
                    moment = torch.empty_like(weights[int(key[1])]).copy_(tensor) if tensor.ndim else tensor
                    state.setdefault(int(key[1]), {})[key[2]] = moment
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    except (SafetensorError, OSError, RuntimeError, LookupError, ValueError) as error:
        raise RobodrawError(
            f"The checkpoint {path} is damaged or belongs to another run; delete it to start afresh."
        ) from error
    log.info("Resuming at step %d from %s.", header["step"], path)
    return header["step"], header["seconds"]

"""A tiny training run. As a script, it is one of torchrun's processes."""

import atexit
import os
import sys
from pathlib import Path

import torch

from robodraw.training.loop import Schedule, train


def fit(checkpoint=None, stop_at=None, **schedule):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.Linear(16, 1))

    def losses(step):
        if step.number == stop_at:
            raise KeyboardInterrupt
        inputs = torch.from_numpy(step.rng.normal(size=(8, 16))).float()
        return {"loss": (network(inputs) - inputs[:, :1]).square().mean()}

    schedule = {"steps": 40, "learning_rate": 0.03, "muon": True, "device": "cpu"} | schedule
    loss = train(network, losses, Schedule(**schedule), checkpoint)["loss"]
    return torch.cat([parameter.detach().flatten() for parameter in network.parameters()]), loss


if __name__ == "__main__":
    folder = Path(sys.argv[1])

    @atexit.register  # first, so that it runs last
    def note_threads():
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
        (folder / f"{os.environ['RANK']}.threads").write_text("".join(names))

    weights, _ = fit(folder / "checkpoint", minutes=10)
    (folder / f"{os.environ['RANK']}.txt").write_text(" ".join(map(str, weights.tolist())))

"""`robodraw train dor`: from stroke files to weights."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import torch

from robodraw.core.networks import read_weights, save_weights
from robodraw.core.options import Device
from robodraw.planners.dor.model import KIND, Codes, Dor, DorConfig
from robodraw.planners.dor.weights import build
from robodraw.training.dor.objective import losses
from robodraw.training.dor.sources import find_sources, gather
from robodraw.training.loop import Schedule, is_first_process, train
from robodraw.training.order.batches import Batches


@dataclass(frozen=True)
class Recipe:
    config: DorConfig
    schedule: Schedule
    examples: int
    synthetic: bool  # add our own Latin letters and words
    moves: int = 800  # in a batch
    batches: int = 3  # in a step


PRESETS = {
    "general": Recipe(DorConfig(), Schedule(6400, 2e-3, weight_decay=0.06, muon=True), 250_000, True),
    "paper": Recipe(
        DorConfig(side=48, width=96, layers=0, proposal=True),
        Schedule(700, 4e-3, muon=True),
        24_000,
        False,
        batches=2,
    ),
    "tune": Recipe(DorConfig(), Schedule(600, 1e-3, anneal=0.9, weight_decay=0.06, muon=True), 50_000, False),
}


def choose_recipe(
    preset: str,
    codes: Codes = "image",
    steps: int | None = None,
    examples: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    device: Device = "auto",
) -> Recipe:
    recipe = PRESETS[preset]
    steps = steps or recipe.schedule.steps
    return replace(
        recipe,
        config=replace(recipe.config, codes=codes),
        schedule=replace(recipe.schedule, steps=steps, minutes=minutes, seed=seed, device=device),
        examples=examples or min(recipe.examples, 100 * steps),
    )


def train_dor(
    data: Sequence[Path], out: Path, recipe: Recipe, start: Path | None = None, cache: Path | None = None
) -> dict[str, float]:
    """Train, or carry on an interrupted run, and return the last losses. `out` is updated meanwhile."""
    work = out.with_name(f"{out.name}.work")
    torch.manual_seed(recipe.schedule.seed)
    network = read_weights(start, KIND, build) if start else Dor(recipe.config)
    sources = find_sources(data, recipe.synthetic)
    examples = gather(sources, recipe.examples, recipe.schedule.seed, cache or work)
    batches = Batches(examples, recipe.moves, recipe.batches)
    notes = {
        "data": [source.name for source in sources],
        "start": start and start.name,
        "examples": recipe.examples,
        "schedule": asdict(recipe.schedule),
    }

    def save() -> None:
        save_weights(out, KIND, network, network.config, notes)

    checkpoint = work / "checkpoint.safetensors"
    as_graph = not network.config.proposal  # whether a step makes the proposal is decided in Python
    last = train(network, partial(losses, network), recipe.schedule, checkpoint, save, batches, as_graph)
    if is_first_process():
        save()
        shutil.rmtree(work)
    return last

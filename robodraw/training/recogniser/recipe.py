"""Train the recogniser: first on every subject of the data, then with the weight on a sketchbook's."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from robodraw.core.errors import RobodrawError
from robodraw.core.networks import read_weights, save_weights
from robodraw.partners.sketch_files import Sketchbook
from robodraw.planners.continuation.recogniser import KIND, Recogniser, RecogniserConfig, build, thumbnails
from robodraw.training.loop import Schedule, Step, is_first_process, train
from robodraw.training.readers import read_records
from robodraw.training.recogniser.examples import beginning, is_for_scoring, varied
from robodraw.training.strokes import Record

GENERAL = Schedule(10_000, learning_rate=4e-3, weight_decay=0.1)
TUNING = Schedule(4_800, learning_rate=2.5e-3, weight_decay=0.1, anneal=0.9)
BATCH = 128
BALANCE = 0.6  # a subject is shown in proportion to its count to this power, or rare ones are memorised
SKETCHBOOK_WEIGHT = 10.0  # how much more often a sketchbook's subjects are shown
LABEL_SMOOTHING = 0.05
KEPT_PRIOR = 0.6  # of the log prior; a subject learnt from few drawings is guessed on stronger evidence


def train_recogniser(
    data: Sequence[Path],
    out: Path,
    schedule: Schedule,
    start: Path | None = None,
    sketchbook: Sketchbook | None = None,
) -> dict[str, float]:
    """`start` holds weights to go on from. The sketchbook's own drawings are learnt from too."""
    sketches = {name: sketchbook.sketches(name) for name in sketchbook.subjects} if sketchbook else {}
    records = [record for path in data for record in read_records(path)]
    records = [r for r in records if r.label and r.split == "train" and not is_for_scoring(r)]
    records += [Record(sketch.parts, label=subject) for subject in sketches for sketch in sketches[subject]]
    counts = Counter(record.label for record in records)
    if len(counts) < 2:
        raise RobodrawError(
            "The recogniser needs labelled drawings of two subjects or more; add other files."
        )
    subjects = sorted(counts)
    labels = np.searchsorted(subjects, [record.label for record in records])
    shown = np.array([counts[s] ** BALANCE * (SKETCHBOOK_WEIGHT if s in sketches else 1) for s in subjects])
    chances = (shown / shown.sum() / np.bincount(labels))[labels]
    # Logit adjustment (Menon et al., 2021): the network need not learn which subjects are shown most.
    log_prior = torch.tensor(np.log(shown / shown.sum()), dtype=torch.float32)
    torch.manual_seed(schedule.seed)
    network = _network(subjects, start)

    def losses(step: Step) -> dict[str, Tensor]:
        chosen = step.rng.choice(len(records), BATCH, p=chances)
        drawings = [varied(beginning(records[index].strokes, step.rng), step.rng) for index in chosen]
        truth = torch.from_numpy(labels[chosen]).to(step.device)
        logits = network(torch.from_numpy(thumbnails(drawings)).to(step.device)) + log_prior.to(step.device)
        loss = nn.functional.cross_entropy(logits, truth, label_smoothing=LABEL_SMOOTHING)
        return {"loss": loss, "right": (logits.argmax(dim=1) == truth).float().mean()}

    checkpoint = out.with_suffix(".checkpoint")
    report = train(network, losses, schedule, checkpoint)
    if is_first_process():
        network.head.bias.data += KEPT_PRIOR * log_prior.to(network.head.bias.device)
        notes = {"data": [path.name for path in data], "drawings": len(records), "steps": schedule.steps}
        save_weights(out, KIND, network, network.config, notes)
        checkpoint.unlink(missing_ok=True)
    return report


def _network(subjects: list[str], start: Path | None) -> Recogniser:
    """A new network, which keeps what the one in `start` knows of these subjects."""
    network = Recogniser(RecogniserConfig(subjects))
    if start:
        earlier = read_weights(start, KIND, build)
        network.body = earlier.body
        with torch.no_grad():
            for row, subject in enumerate(earlier.config.subjects):
                if subject in subjects:
                    network.head.weight[subjects.index(subject)] = earlier.head.weight[row]
                    network.head.bias[subjects.index(subject)] = earlier.head.bias[row]
    return network

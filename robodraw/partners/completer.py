"""What a start might be, and which of a sketchbook's drawings finishes it best."""

import functools
from pathlib import Path

import numpy as np
from scipy.special import log_softmax, logsumexp

from robodraw.core.drawing import Points
from robodraw.core.options import Device
from robodraw.partners.sketch_files import Sketchbook
from robodraw.planners.continuation.attaching import Surroundings
from robodraw.planners.continuation.completion import best_poses, finish
from robodraw.planners.continuation.recogniser import Floats, Recogniser, load_recogniser
from robodraw.planners.continuation.samples import Values
from robodraw.planners.continuation.sketch import Sketch

FINALISTS = 8  # poses that are finished and compared
SEARCHED = 16  # drawings of a subject that are posed; a larger sketchbook offers those that begin most alike
STAGES = (0.3, 0.55, 1.0)  # shares of a sketch's ink at which it is compared with a start
SHARPNESS = 12.0  # turns the cosine between two embeddings into a logit
DOUBT = 0.1  # the cost of each nat by which the recogniser doubts a finished drawing's subject
UPSTAGING = 0.15  # the cost of an answer that shows the subject without the person's lines


class Completer:
    def __init__(self, sketchbook: Sketchbook, weights: Path | None, device: Device) -> None:
        self.sketchbook = sketchbook
        self._recogniser = load_recogniser(weights, device)
        self._rows = {name.casefold(): row for row, name in enumerate(self._recogniser.config.subjects)}

    def chances(self, lines: list[Points]) -> dict[str, float]:
        """How likely each of the sketchbook's subjects is, best first."""
        subjects = self.sketchbook.subjects
        logits, embeddings = self._recogniser.read([lines, _mirrored(lines)])
        if set(subjects) <= self._rows.keys():
            scores = logits[:, [self._rows[subject] for subject in subjects]].mean(axis=0)
        else:  # some are new to the recogniser, so compare the start with the drawings themselves
            alike = [SHARPNESS * self._likeness(subject, embeddings) for subject in subjects]
            scores = np.array([logsumexp(each) - np.log(len(each)) for each in alike])
        chances = np.exp(log_softmax(scores))
        return {subjects[index]: float(chances[index]) for index in np.argsort(-chances)}

    def finish(self, start: Sketch, subject: str, paper: Surroundings) -> list[Points]:
        """The lines to add."""
        sketches = self.sketchbook.sketches(subject)
        if len(sketches) > SEARCHED:
            likeness = self._likeness(
                subject, self._recogniser.read([start.parts, _mirrored(start.parts)])[1]
            )
            sketches = [sketches[index] for index in np.argsort(-likeness)[:SEARCHED]]
        tries = [finish(pose, start, paper) for pose in best_poses(sketches, start, paper.room, FINALISTS)]
        costs = np.array([each.cost for each in tries])
        if subject in self._rows:
            together = self._log_chances(subject, [start.parts + each.rest.strokes for each in tries])
            alone = self._log_chances(subject, [each.rest.strokes or start.parts for each in tries])
            costs += UPSTAGING * np.exp(alone) - DOUBT * together
        return tries[costs.argmin()].rest.strokes

    def _log_chances(self, subject: str, drawings: list[list[Points]]) -> Values:
        return np.asarray(log_softmax(self._recogniser.read(drawings)[0], axis=1)[:, self._rows[subject]])

    def _likeness(self, subject: str, embeddings: Floats) -> Values:
        """For each drawing of the subject: the best cosine between a stage of it and one of `embeddings`."""
        return np.asarray(
            (_stages(self._recogniser, self.sketchbook, subject) @ embeddings.T).max(axis=(1, 2))
        )


@functools.lru_cache(maxsize=1024)
def _stages(recogniser: Recogniser, sketchbook: Sketchbook, subject: str) -> Floats:
    """(drawings, stages, embedding)"""
    begun = []
    for sketch in sketchbook.sketches(subject):
        done = np.cumsum(sketch.lengths) / sketch.lengths.sum()
        begun += [sketch.parts[: np.abs(done - stage).argmin() + 1] for stage in STAGES]
    embeddings = recogniser.read(begun)[1]
    return embeddings.reshape(-1, len(STAGES), embeddings.shape[1])


def _mirrored(lines: list[Points]) -> list[Points]:
    return [line * (-1, 1) for line in lines]

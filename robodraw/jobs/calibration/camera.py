"""`calibrate camera`: the machine draws rings, and poses for the camera."""

from pathlib import Path

import numpy as np

from robodraw.core.drawing import transform
from robodraw.jobs.events import Note
from robodraw.jobs.job import Job
from robodraw.machine.motion.program import compile_program
from robodraw.machine.sheet import Sheet
from robodraw.vision.camera.calibration import Calibration, solve
from robodraw.vision.camera.capture import capture
from robodraw.vision.camera.pattern import Pattern
from robodraw.vision.camera.sources import Camera

# Shares of the sheet. The poses uncover the rings that the parked machine hides, and show how it looks.
POSES = ((0.85, 0.85), (0.5, 0.5), (0.15, 0.15))


def draw_and_solve(
    job: Job, camera: Camera, sheet: Sheet, margin: float, picture: Path | None
) -> Calibration:
    pattern = Pattern.for_sheet(sheet.size, margin)
    program = compile_program(pattern.drawing(), job.profile, sheet)
    job.operator.tell(Note(f"The rings go on {sheet}."))
    job.begin("rings", program)
    job.run(program)
    job.operator.tell(Note("Taking pictures; keep out of view."))
    places = margin + np.array(POSES) * np.subtract(sheet.size, 2 * margin)
    frames = []
    for x, y in [*transform(places, sheet.to_machine(job.profile)).tolist(), job.profile.motion.rest]:
        job.park((x, y))
        frames.append(capture(camera))
    return solve(frames, pattern, sheet, picture)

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
from robodraw.vision.camera.silhouettes import TOUR
from robodraw.vision.camera.sources import Camera, Frame

# Shares of the sheet. The poses uncover the rings that the parked machine hides.
POSES = ((0.85, 0.85), (0.5, 0.5), (0.15, 0.15))
CAMERA_SECONDS = 0.4  # for a pose to reach us; one that is caught on the way serves as well


def draw_and_solve(
    job: Job, camera: Camera, sheet: Sheet, margin: float, picture: Path | None
) -> Calibration:
    pattern = Pattern.for_sheet(sheet.size, margin)
    program = compile_program(pattern.drawing(), job.profile, sheet)
    job.operator.tell(Note(f"The rings go on {sheet}."))
    job.begin("rings", program)
    job.run(program)
    job.operator.tell(Note("Taking pictures; keep out of view."))

    def go_to(share: tuple[float, float]) -> None:
        place = margin + np.array([share]) * np.subtract(sheet.size, 2 * margin)
        x, y = transform(place, sheet.to_machine(job.profile))[0].tolist()
        job.park((x, y))

    tour, frames = [], []
    for share in _tour(sheet):
        go_to(share)
        tour.append(_glance(job, camera))
    for share in POSES:
        go_to(share)
        frames.append(capture(camera))
    job.park()
    return solve([*frames, capture(camera)], pattern, sheet, picture, tour)


def _tour(sheet: Sheet) -> list[tuple[float, float]]:
    """To and fro over the sheet, so that the hand guard knows the machine's outline wherever it is."""
    columns, rows = TOUR if sheet.size[0] >= sheet.size[1] else TOUR[::-1]
    return [
        (column / (columns - 1), (rows - 1 - row if column % 2 else row) / (rows - 1))
        for column in range(columns)
        for row in range(rows)
    ]


def _glance(job: Job, camera: Camera) -> Frame:
    camera.glance()  # which wakes one that sends pictures only on request
    job.machine.sleep(CAMERA_SECONDS)
    frame = camera.glance()
    return camera.read() if frame is None else frame

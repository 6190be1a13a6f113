"""A dry run with a camera: the real calibration, repair and continuing, on simulated frames."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.graph import extract
from robodraw.jobs.calibration.camera import calibrate_camera
from robodraw.jobs.continuing import Continuation, finish, sharing
from robodraw.jobs.job import Job
from robodraw.jobs.supervisors.repair import Mender
from robodraw.layout import Layout
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.pipeline import Plan
from robodraw.simulator.camera import SimulatedCamera, skipping
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.dry_run import DryRun
from robodraw.simulator.paper import Paper
from robodraw.sources.raster import read_ink
from robodraw.vision.camera.calibration import Calibration
from robodraw.vision.camera.sheet_camera import SheetCamera
from robodraw.vision.files import PictureLike


class CameraRun(DryRun):
    def __init__(
        self,
        profile: Profile,
        sheet: Sheet,
        calibration: Calibration,
        pen_width: float = 0.5,
        paper: Paper | None = None,
        optics: Optics | None = None,
    ) -> None:
        super().__init__(profile, paper)
        self.camera = SimulatedCamera(self.machine, sheet, pen_width, optics)
        self.mender = Mender(SheetCamera(self.camera, calibration, sheet), pen_width)

    def finish(self, layout: Layout, turns: int | None = None, least_fit: float | None = None) -> Plan:
        """Continue what is on the sheet."""
        self.mender = sharing(self.mender.eye, layout)
        continuation = Continuation(layout, self.mender.eye.placement, least_fit)
        with Job(self.machine.open(), self.profile, self, self.journal, self.mender) as job:
            job.begin()
            return finish(job, self.mender, continuation, turns)

    @contextmanager
    def watching(self) -> Iterator[None]:
        if pen := self.journal.record.pen:
            self.camera.pen_colour = pen.colour
        with super().watching():
            yield


def calibrated_run(
    profile: Profile, sheet: Sheet, margin: float, pen_width: float, skip: float | None
) -> CameraRun:
    """With the usual camera, and a pen that leaves out the share `skip`."""
    paper = Paper(skipping(skip) if skip else None)
    return CameraRun(profile, sheet, rehearse_calibration(profile, sheet, margin), pen_width, paper)


def rehearse_calibration(
    profile: Profile, sheet: Sheet, margin: float = 10.0, optics: Optics | None = None
) -> Calibration:
    run = DryRun(profile)
    camera = SimulatedCamera(run.machine, sheet, max(sheet.size) / 600, optics)
    with Job(run.machine.open(), profile, run, run.journal) as job:
        return calibrate_camera(job, camera, sheet, margin, None)


def begun_lines(drawn: PictureLike, layout: Layout) -> list[Points]:
    """The lines of a picture of somebody's start, in the frame of the target, in the sheet's millimetres."""
    ink, size = read_ink(drawn), layout.source.picture_size
    zoom = np.divide(size, ink.size)
    if abs(zoom[0] / zoom[1] - 1) > 0.02:
        raise RobodrawError(
            f"The picture is {size[0]:g} x {size[1]:g} px but --drawn is {ink.size[0]} x {ink.size[1]} px;"
            " give both in the same frame."
        )
    to_paper = layout.picture_placement.matrix
    lines = Drawing(extract(ink).components, ink.size, "px")
    return lines.mapped(lambda px: transform((px + 0.5) * zoom - 0.5, to_paper)).strokes

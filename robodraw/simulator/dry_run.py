"""What a dry run needs around the real job: a folder of its own, a taught sheet, a calibrated camera."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options.declare import number, parsed
from robodraw.jobs.rig import Rig
from robodraw.machine.placement import Placement
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, save_taught_sheet
from robodraw.pipeline import Plan
from robodraw.simulator.firmware import SimulatedMachine, simulated_machine
from robodraw.simulator.paper import Paper, Track
from robodraw.simulator.preview import save_preview
from robodraw.simulator.preview.recording import Recording, recording_of
from robodraw.simulator.rig import CAMERA, PORT, SimulatedHardware, SimulatedOperator

if TYPE_CHECKING:
    from robodraw.simulator.camera_scene import Optics
    from robodraw.vision.camera.calibration import Calibration
    from robodraw.vision.files import PictureLike

LEVEL = (0.0, 0.0, 0.0)  # the surface of a sheet that nobody has taught


class DryRun:
    """A simulated machine with a sheet on it, and with `optics`, a camera over that."""

    def __init__(
        self,
        profile: Profile,
        sheet: Sheet,
        pen_width: float = 0.5,
        paper: Paper | None = None,
        optics: "Optics | None" = None,
    ) -> None:
        self.sheet, self.pen_width = as_taught(sheet, profile), pen_width
        self.machine: SimulatedMachine = simulated_machine(profile, paper=paper, surface=self.sheet.surface)
        self.hardware = SimulatedHardware(self.machine)
        self.operator = SimulatedOperator(self.hardware)
        if optics:
            from robodraw.simulator.camera import SimulatedCamera
            from robodraw.simulator.camera_person import SimulatedPerson

            self.hardware.camera = SimulatedCamera(self.machine, self.sheet, pen_width, optics)
            self.operator.person = SimulatedPerson(self.hardware.camera)
        self.rig = Rig(profile, PORT, self.operator, CAMERA if optics else None, hardware=self.hardware)

    @property
    def seconds(self) -> float:
        return round(self.machine.job_seconds - self.operator.own_seconds, 2)

    def recordings(self, sheets: Sequence[Sheet]) -> Iterator[Recording]:
        """What the pen did on each sheet."""
        tracks, changes = self.machine.paper.tracks, self.operator.pen_changes
        ends = np.searchsorted([track.times[0] for track in tracks], self.operator.sheet_changes).tolist()
        for end, changed in zip(ends, self.operator.sheet_changes, strict=True):
            points, times, inked = tracks[end - 1]  # one raised move runs on into the next sheet
            tracks[end - 1] = Track(points[times <= changed], times[times <= changed], inked)
        for sheet, first, end in zip(sheets, [0, *ends], [*ends, len(tracks)], strict=True):
            yield recording_of(tracks[first:end], changes, self.pen_width, sheet, self.rig.profile)

    def save_previews(
        self, names: Sequence[Path], sheets: Sequence[Sheet], captions: Sequence[str], title: str, colour: str
    ) -> list[Path]:
        """On paper of that colour. A name with no {row} in it shows the first sheet."""
        files = [storage.numbered(name, len(sheets) if storage.ROW in str(name) else 1) for name in names]
        lines = self.operator.person.lines if self.operator.person else []
        for row, recording in zip(
            range(max(map(len, files), default=0)), self.recordings(sheets), strict=False
        ):
            person = [transform(line, sheets[row].to_bed) for line in lines]
            shown = replace(recording, title=title, caption=captions[row], person=person, paper_colour=colour)
            for paths in (paths for paths in files if row < len(paths)):
                save_preview(shown, paths[row])
        return [path for paths in files for path in paths]


@contextmanager
def dry_run(
    profile: Profile, sheet: Sheet, pen_width: float, skip: float | None, *, camera: bool
) -> Iterator[DryRun]:
    """In a scratch home. The pen leaves out the share `skip` of its ink, and a camera comes calibrated."""
    skip = parsed("skip", skip or 0, number(0, 1))
    with scratch_home(profile, sheet):
        if not camera:
            yield DryRun(profile, sheet, pen_width)
            return
        from robodraw.simulator.camera import skipping
        from robodraw.simulator.camera_scene import Optics
        from robodraw.vision.camera.calibration import save_calibration

        save_calibration(profile, simulated_calibration(profile, sheet))
        yield DryRun(profile, sheet, pen_width, Paper(skipping(skip) if skip else None), Optics())


def as_taught(sheet: Sheet, profile: Profile) -> Sheet:
    return sheet.model_copy(update={"surface": LEVEL}) if profile.pen.taught and not sheet.surface else sheet


def on_taught_sheet(plan: Plan) -> Plan:
    """An arm can be tried out before its owner has taught it the paper."""
    sheet = as_taught(plan.sheet, plan.profile)
    if sheet is plan.sheet:
        return plan
    return replace(plan, sheet=sheet, given=plan.given and replace(plan.given, surface=sheet.surface))


@contextmanager
def scratch_home(profile: Profile, sheet: Sheet) -> Iterator[None]:
    """A folder for the simulated machine's journal and calibrations, with the sheet taught if it must be."""
    with tempfile.TemporaryDirectory() as folder, storage.home_at(Path(folder)):
        if (sheet := as_taught(sheet, profile)).surface:
            save_taught_sheet(profile, sheet)
        yield


def simulated_calibration(
    profile: Profile, sheet: Sheet, margin: float = 10.0, optics: "Optics | None" = None
) -> "Calibration":
    """The real calibration, of a simulated camera."""
    from robodraw.jobs.calibration.camera import draw_and_solve
    from robodraw.jobs.job import connected
    from robodraw.simulator.camera_scene import Optics

    run = DryRun(profile, sheet, max(sheet.size) / 600, optics=optics or Optics())
    assert run.hardware.camera
    with scratch_home(profile, sheet), connected(run.rig) as job:
        return draw_and_solve(job, run.hardware.camera, run.sheet, margin, None)


def begun_lines(
    drawn: "PictureLike", placement: Placement | None, sheet: Sheet, margin: float
) -> list[Points]:
    """The lines of a picture of somebody's start, in the sheet's millimetres.

    With a target, whose `placement` is given, the picture has that one's frame.
    """
    from robodraw.graph import extract
    from robodraw.machine.placement import centred
    from robodraw.sources.raster import read_ink

    ink = read_ink(drawn)
    placement = placement or centred(ink.size, sheet.size, margin)
    size, zoom = placement.frame, np.divide(placement.frame, ink.size)
    if abs(zoom[0] / zoom[1] - 1) > 0.02:
        raise RobodrawError(
            f"The picture is {size[0]:g} x {size[1]:g} px but --drawn is {ink.size[0]} x {ink.size[1]} px;"
            " give both in the same frame."
        )
    lines = Drawing(extract(ink).components, ink.size, "px")
    return lines.mapped(lambda px: transform((px + 0.5) * zoom - 0.5, placement.matrix)).strokes

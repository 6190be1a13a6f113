"""A job's camera, with the supervisors that use it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from robodraw.jobs.events import SheetChecked
from robodraw.jobs.rig import Rig
from robodraw.jobs.supervisors import Supervisor
from robodraw.jobs.supervisors.guard import HandGuard
from robodraw.jobs.supervisors.observer import SheetObserver
from robodraw.jobs.supervisors.repair import Repair
from robodraw.jobs.supervisors.report import picture_path
from robodraw.machine.sheet import Sheet
from robodraw.vision.camera.calibration import load_calibration
from robodraw.vision.camera.sheet_camera import SheetCamera


@dataclass(frozen=True)
class CameraWatch:
    camera: SheetCamera
    guard: HandGuard | None
    observer: SheetObserver
    repair: Repair

    @property
    def supervisors(self) -> list[Supervisor]:
        return [*filter(None, [self.guard]), self.observer, self.repair]


@contextmanager
def camera_watch(rig: Rig, sheet: Sheet | None, pen_width: float, *, shared: bool) -> Iterator[CameraWatch]:
    """The rig's calibrated camera, over this sheet or else the one that it was calibrated on.

    A `shared` sheet is guarded. However the block ends, the operator is told what the last look found.
    """
    assert rig.camera
    calibration = load_calibration(rig.profile)
    with rig.hardware.open_camera(rig.camera, calibration.lens.frame) as frames:
        camera = SheetCamera(frames, calibration, sheet or calibration.sheet)
        camera.capture()  # before the port opens, so that nothing moves if the camera is no use
        guard = HandGuard(camera, rig.operator) if shared else None
        observer = SheetObserver(camera, pen_width, guard)
        watch = CameraWatch(camera, guard, observer, Repair(observer))
        try:
            yield watch
        finally:
            if report := watch.repair.report:
                report.save_picture(picture_path(rig.profile))
                rig.operator.tell(SheetChecked(report, picture_path(rig.profile)))

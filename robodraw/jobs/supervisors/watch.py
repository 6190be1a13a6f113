"""A job's camera, with the supervisors that use it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from robodraw.jobs.events import SheetChecked
from robodraw.jobs.rig import Rig
from robodraw.jobs.supervisors import Supervisor
from robodraw.jobs.supervisors.batches import SheetFeed
from robodraw.jobs.supervisors.guard import HandGuard
from robodraw.jobs.supervisors.monitor import SheetMonitor
from robodraw.jobs.supervisors.observer import SheetObserver
from robodraw.jobs.supervisors.repair import Repair
from robodraw.jobs.supervisors.report import picture_path
from robodraw.machine.sheet import Sheet
from robodraw.vision.camera.calibration import load_calibration
from robodraw.vision.camera.sheet_camera import SheetCamera


@dataclass(frozen=True)
class CameraWatch:
    camera: SheetCamera
    observer: SheetObserver
    repair: Repair
    # Only where people reach over the sheet:
    guard: HandGuard | None = None
    monitor: SheetMonitor | None = None
    feed: SheetFeed | None = None

    @property
    def supervisors(self) -> list[Supervisor]:
        return [each for each in (self.guard, self.observer, self.repair, self.feed) if each]


@contextmanager
def camera_watch(rig: Rig, sheet: Sheet | None, pen_width: float, *, shared: bool) -> Iterator[CameraWatch]:
    """The rig's calibrated camera, over this sheet or else the one that it was calibrated on.

    A sheet that is `shared` with people, who draw on it or lay the next, is guarded. However the block ends,
    the operator is told what the last look found.
    """
    assert rig.camera
    calibration = load_calibration(rig.profile)
    with rig.hardware.open_camera(rig.camera, calibration.lens.frame) as frames:
        camera = SheetCamera(frames, calibration, sheet or calibration.sheet)
        camera.capture()  # before the port opens, so that nothing moves if the camera is no use
        guard = HandGuard(camera, rig.operator, pen_width) if shared else None
        observer = SheetObserver(camera, guard)
        monitor = SheetMonitor(guard) if guard else None
        feed = SheetFeed(observer, monitor) if monitor else None
        watch = CameraWatch(camera, observer, Repair(observer, pen_width), guard, monitor, feed)
        try:
            yield watch
        finally:
            if report := watch.repair.report:
                report.save_picture(picture_path(rig.profile))
                rig.operator.tell(SheetChecked(report, picture_path(rig.profile)))

"""A calibrated camera over one sheet: frames in, ink in the sheet's coordinates out."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink, Mask
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.calibration import Calibration, stored_picture
from robodraw.vision.camera.capture import QUEUED_FRAMES, STILL_FRAMES, Restless, capture
from robodraw.vision.camera.compare import coverage
from robodraw.vision.camera.intruders import IntruderDetector
from robodraw.vision.camera.movement import EdgeGauge, Edges, camera_shift
from robodraw.vision.camera.obstacles import Obstacles
from robodraw.vision.camera.rectify import Rectifier, camera_scale, inside
from robodraw.vision.camera.sources import Camera, CameraError, Frame
from robodraw.vision.camera.surround import Surround
from robodraw.vision.light import Light, paper_light
from robodraw.vision.paper import paper_darkness

EDGE_BAND = 4.0  # mm; this close to where the sheet's edge should be, a dark line may be the edge
MOST_PIXELS = 2.5e6
CAMERA_PLAY = 1.0  # mm that the camera may have moved since it was calibrated
SHEET_PLAY = 1.0  # mm that the sheet may move during a job
SURE_PIXELS = 1.5  # a smaller movement cannot be told from the camera's noise
PLACING_PLAY = 3.0  # mm between where one sheet was laid and the next
BEYOND_RINGS = 20.0  # mm outside the calibrated sheet, over which the lens still holds
HALO = 2.5  # mm around an obstacle, for its blur and its shadow
BLOT = 400.0  # mm^2
LINE_HALO = 1.2  # mm around a line
FLAT_PAPER = 150  # a grey level that leaves room for the light to grow


class SheetMoved(RobodrawError):
    def __init__(self, distance: float) -> None:
        by = f" by {distance:.1f} mm" if math.isfinite(distance) else ""
        super().__init__(
            f"The sheet or the camera has shifted{by} since the job began, so more lines would not meet the"
            " ones drawn; put it back exactly, and tape it down."
        )


class SheetCamera:
    def __init__(self, camera: Camera, calibration: Calibration, sheet: Sheet) -> None:
        self.camera, self.calibration, self.sheet = camera, calibration, sheet
        self.frame_seconds = 1.0  # at most, as far as has been seen
        lens, covered = calibration.lens, calibration.sheet
        corners = transform(sheet.outline(), np.linalg.inv(covered.to_bed).astype(np.float64))
        if max(-corners.min(), (corners - covered.size).max()) > BEYOND_RINGS:
            raise CameraError(
                f"This sheet reaches beyond the {covered.size[0]:g} x {covered.size[1]:g} mm that the"
                " camera was calibrated on; run `robodraw calibrate camera` with this --paper."
            )
        scale = min(max(camera_scale(lens, sheet), 3.0), math.sqrt(MOST_PIXELS / math.prod(sheet.size)))
        self.view = Rectifier(lens, sheet, scale)
        self.placement = self.view.placement
        self.readable = self.view.in_frame & inside(self.placement, EDGE_BAND)
        seen = np.clip(lens.to_pixels(sheet.outline()), 0, lens.frame).astype(int)
        (left, top), (right, bottom) = seen.min(axis=0), seen.max(axis=0)
        self._window = np.s_[top:bottom, left:right]  # a fan beside the machine must not hold up the job
        self.edges = EdgeGauge(lens, sheet)
        self.sheet_edges: Edges | None = None  # as they lay when this sheet was begun
        self._least_shift = SURE_PIXELS / min(camera_scale(lens, sheet), scale)
        self.sheet_play = max(SHEET_PLAY, self._least_shift)
        self._area = Surround(lens, sheet)
        self.detector = IntruderDetector(self._area, calibration)
        self._scene = stored_picture(calibration.scene)
        self._light: Light | None = None
        self._last: tuple[Frame, Obstacles] | None = None

    def capture(self, *, patient: bool = True) -> Frame:
        began = self.camera.now()
        frame = capture(self.camera, self.calibration.lens.frame, self._window, patient=patient)
        self.frame_seconds = min(
            self.frame_seconds, (self.camera.now() - began) / (QUEUED_FRAMES + STILL_FRAMES)
        )
        return frame

    def still_frame(self) -> Frame | None:
        """None while somebody keeps moving in view."""
        try:
            return self.capture()
        except Restless:
            return None

    def peek(self) -> tuple[Frame, bool]:
        """A frame of the present, and whether the view is still."""
        try:
            return self.capture(patient=False), True
        except Restless as restless:
            return restless.frame, False

    def new_sheet(self) -> None:
        """Forget the last one."""
        self.sheet_edges = self._last = None
        self.detector.forget_sheet()

    def require_unmoved(self, frame: Frame, *, parked: bool) -> None:
        """This must be the sheet that was begun, where it lay then."""
        if self.sheet_edges is not None:
            shift = self.edges.shift(self.sheet_edges, frame, 1 if parked else 3)
            if shift > self.sheet_play:
                raise SheetMoved(shift)
        if self.detector.lines_are_gone(self.obstacles(frame), parked=parked):
            raise SheetMoved(math.inf)

    def check_setup(self, frame: Frame, *, in_full_view: bool = True) -> None:
        """Refuse a camera or a sheet that is not where it was at calibration."""
        if self._scene is None:
            return
        moved = camera_shift(self._scene, frame, self.calibration.lens, self.calibration.sheet)
        again = "run `robodraw calibrate camera` again."
        if moved is not None and moved > max(CAMERA_PLAY, self._least_shift):
            raise CameraError(f"The camera has moved by {moved:.1f} mm since it was calibrated; {again}")
        if self.sheet.size == self.calibration.sheet.size:
            off = self.edges.shift(self.edges.measure(self._scene), frame, 1 if in_full_view else 3)
            # With nothing around the sheet to go by, even a small shift may be the camera's.
            if off > max(PLACING_PLAY / 2 if moved is None else PLACING_PLAY, self._least_shift):
                where = f"{off:.0f} mm from" if math.isfinite(off) else "not"
                raise CameraError(
                    f"The sheet is {where} where the camera was calibrated to see it, so the camera or the"
                    f" sheet has moved; put the sheet in its place, or {again}"
                )

    def expect(self, drawing: Drawing, pen_width: float) -> None:
        """This ink is on the sheet or soon will be, so its solid areas are not things lying there."""
        area = self._area
        strokes = area.view.placement.to_pixels(drawing).strokes
        # Drawn finer than the view, or lines that lie side by side would count as one.
        fine = [(stroke + 0.5) * 2 - 0.5 for stroke in strokes]
        lines = coverage(fine, (2 * area.shape[1], 2 * area.shape[0]), 2 * pen_width * area.scale)
        self.detector.finder.take_as_ink(filters.blur(filters.resize(lines, area.shape), 0.6))
        self._last = None

    def obstacles(self, frame: Frame) -> Obstacles:
        if self._last is None or self._last[0] is not frame:
            self._last = frame, self.detector.finder.find(frame)
        return self._last[1]

    def is_clear(self, frame: Frame, *, parked: bool) -> bool:
        """Whether only the machine is over the sheet. A parked one is told apart more surely."""
        return not self.detector.intruders(self.obstacles(frame), parked=parked).any()

    def accept(self, frame: Frame, *, parked: bool) -> None:
        """The user says that this frame shows only the machine, ink and shadows."""
        self.detector.accept(self.obstacles(frame), parked=parked)
        self._last = None

    def ink(self, frame: Frame, *, parked: bool = True) -> Ink:
        """The lines on the sheet, faint or firm, as planners want them."""
        known = self._known(frame, parked)
        return Ink(paper_darkness(self.view(frame), known), known)

    def learn_light(self, frame: Frame) -> None:
        """From a sheet with little on it, and the machine parked."""
        self._light = paper_light(self.view(frame), self._known(frame, parked=True))

    def contrast(self, frame: Frame, planned: Ink, *, parked: bool = True) -> Ink:
        """The share of the light that ink of any colour takes; faint lines stay faint."""
        known, pixels = self._known(frame, parked), self.view(frame)
        if self._light is None:
            self.learn_light(frame if self._scene is None else self._scene)
        assert self._light is not None
        # Dense shading leaves no bare paper to measure, so there the light keeps the shape that it had.
        bare = known & ~filters.dilate(
            planned.darkness > 0.1, filters.square(2 * LINE_HALO * self.view.scale)
        )
        flat = np.asarray(cv2.divide(pixels, self._light, scale=FLAT_PAPER, dtype=cv2.CV_8U), np.uint8)
        light = paper_light(flat, bare) * self._light / FLAT_PAPER
        taken = filters.blur(1 - pixels / light, 0.7)
        darkness = (filters.grey(taken) + filters.strongest(taken)) / 2 * known
        return Ink(np.asarray(darkness, np.float32), known)

    def _known(self, frame: Frame, parked: bool) -> Mask:
        area = self._area
        things = filters.Blobs.of(self.detector.finder.hidden(self.obstacles(frame)))
        # A small island is a blot or a scribble: whatever hovers is large, or reaches in from outside.
        hidden = things.mask(
            (things.count(area.depth < EDGE_BAND) > 0) | (things.areas > BLOT * area.scale**2)
        )
        hidden |= self.detector.parked_outline if parked else False
        return self.readable & ~self.view.carry(area.grown(hidden, max(HALO, 2 / area.scale)), area.view)


def merged(views: Sequence[Ink]) -> Ink:
    """Each pixel from the first view that knows it."""
    first, *others = views
    for other in others:
        if first.known is not None and other.known is not None:
            first = Ink(np.where(first.known, first.darkness, other.darkness), first.known | other.known)
    return first

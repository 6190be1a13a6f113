"""A picture of the present: past the camera's queue, with its exposure settled and nothing moving."""

import numpy as np
from numpy.typing import NDArray

from robodraw.vision import filters
from robodraw.vision.camera.sources import Camera, CameraError, Frame
from robodraw.vision.camera.surround import FLICKER

# Each wait is both a count and a time: a queue is so many frames long, a network so many seconds slow.
QUEUED_FRAMES, QUEUED_SECONDS = 4, 0.4
FROZEN_FRAMES, FROZEN_SECONDS = 14, 2.5
DARK_FRAMES, DARK_SECONDS = 25, 4.0
RESTLESS_SECONDS = 15.0
STILL_FRAMES = 3
DARKEST_PAPER = 45  # of 255
MOVEMENT = 0.08  # of the paper's brightness, in one pixel of a thumbnail

Window = tuple[slice, slice]
WHOLE: Window = (slice(None), slice(None))


class Restless(CameraError):
    """Something in view keeps moving."""

    def __init__(self, frame: Frame) -> None:
        super().__init__("The camera's picture does not settle; keep the light steady and the view clear.")
        self.frame = frame


def capture(
    camera: Camera, size: tuple[int, int] | None = None, window: Window = WHOLE, *, patient: bool = True
) -> Frame:
    """The mean of a few alike frames. `size` is the one that the camera was calibrated at.

    Only the `window` has to be lit and still. Unless it is `patient`, the first movement raises Restless.
    """
    began, count, repeats = camera.now(), 0, 0
    still: list[Frame] = []
    while True:
        frame = camera.read()
        count, waited = count + 1, camera.now() - began
        if size and frame.shape[1::-1] != size:
            raise CameraError(
                f"The camera was calibrated at {size[0]}x{size[1]} but now sends"
                f" {frame.shape[1]}x{frame.shape[0]}; set it back, or run `robodraw calibrate camera` again."
            )
        if count <= QUEUED_FRAMES or waited < QUEUED_SECONDS:
            continue
        if _brightness(_thumbnail(frame[window])) < DARKEST_PAPER:
            still = []
            if count > DARK_FRAMES and waited > DARK_SECONDS:
                raise CameraError("The camera's picture is too dark; uncover the lens, or add light.")
        elif still and np.array_equal(frame, still[-1]):
            repeats += 1  # a live sensor's noise is never the same twice
            if repeats > FROZEN_FRAMES and waited > FROZEN_SECONDS:
                raise CameraError("The camera's picture is frozen; restart the camera or its app.")
            continue
        else:
            has_moved = bool(still) and not alike(still[0][window], frame[window])
            if has_moved and not patient:
                raise Restless(frame)
            still = [frame] if has_moved else [*still, frame]
            if len(still) == STILL_FRAMES:
                return np.asarray((sum(one.astype(np.uint16) for one in still) + 1) // STILL_FRAMES, np.uint8)
        repeats = 0
        if count > DARK_FRAMES and waited > RESTLESS_SECONDS:
            raise Restless(frame)


def alike(first: Frame, second: Frame) -> bool:
    """Whether nothing has moved, and the exposure is much the same."""
    if first.shape != second.shape:
        return False
    before, after = _thumbnail(first), _thumbnail(second)
    exposure = before.mean() / max(after.mean(), 1)
    for axis in (1, 0):  # a rolling shutter turns flicker into bands, along rows or in a turned phone columns
        gains = np.median((before + 1) / (after + 1), axis=axis, keepdims=True)
        after = after * np.clip(gains, 1 - FLICKER, 1 + FLICKER)
    moved = np.abs(after - before) > MOVEMENT * _brightness(before)
    return bool(abs(exposure - 1) < FLICKER and moved.mean() < 0.001)


def _thumbnail(frame: Frame) -> NDArray[np.float32]:
    return filters.thumbnail(filters.grey(frame), 160).astype(np.float32)


def _brightness(thumbnail: NDArray[np.float32]) -> float:
    return float(np.percentile(thumbnail, 92))

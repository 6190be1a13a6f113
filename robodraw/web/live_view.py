"""The camera's latest picture for any number of pages."""

import io
import threading
import time
from typing import TYPE_CHECKING

from robodraw.core.errors import RobodrawError
from robodraw.jobs.rig import Hardware

if TYPE_CHECKING:
    from robodraw.vision.camera.sources import Frame

FRAME_SECONDS = 0.2
WIDEST = 1280  # px
IDLE_SECONDS = 5.0  # without a viewer, after which the camera is let go
PATIENCE = 20.0  # s for the first picture


class LiveView:
    """One thread reads and compresses, and only while somebody looks."""

    def __init__(self, hardware: Hardware, address: str) -> None:
        self._hardware, self._address = hardware, address
        self._changed = threading.Condition()
        self._picture: bytes | None = None
        self._fault = ""
        self._running = False
        self._viewers = 0  # who are waiting for a first picture
        self._wanted_until = 0.0

    def picture(self) -> bytes:
        """As JPEG."""
        with self._changed:
            self._viewers += 1
            if not self._running:
                self._running, self._picture, self._fault = True, None, ""
                threading.Thread(target=self._run, name="live view", daemon=True).start()
            self._changed.wait_for(lambda: self._picture or not self._running, PATIENCE)
            self._wanted_until = time.monotonic() + IDLE_SECONDS
            self._viewers -= 1
            if not self._picture:
                raise RobodrawError(self._fault or "The camera has sent no picture yet; check its cable.")
            return self._picture

    def _run(self) -> None:
        try:
            with self._hardware.open_camera(self._address, None) as camera:
                while self._viewers or time.monotonic() < self._wanted_until:
                    began, frame = time.monotonic(), camera.latest()
                    picture = None if frame is None else _jpeg(frame)
                    with self._changed:
                        self._picture = picture
                        self._changed.notify_all()
                    # On a slow computer the view gets at most a third of the time; the machine needs it more.
                    spent = time.monotonic() - began
                    time.sleep(max(FRAME_SECONDS - spent, min(2 * spent, 1.0)))
        except RobodrawError as error:
            self._fault = str(error)
        finally:
            with self._changed:
                self._running, self._picture = False, None
                self._changed.notify_all()


def _jpeg(frame: "Frame") -> bytes:
    from PIL import Image

    image, file = Image.fromarray(frame), io.BytesIO()
    image.reduce(-(-image.width // WIDEST)).save(file, "JPEG", quality=80)
    return file.getvalue()

"""The camera seam, and the real cameras behind it: a device, a video stream or a snapshot URL."""

import base64
import http.client
import os
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.errors import RobodrawError

Frame = NDArray[np.uint8]  # (height, width, 3), RGB

WANTED_SIZE = (1920, 1080)
PATIENCE = 10.0  # seconds to wait for one frame
SNAPSHOT_INTERVAL = 1 / 15
LARGEST_SNAPSHOT = 40_000_000  # bytes


class CameraError(RobodrawError):
    """The camera gives no usable picture."""


class Camera(Protocol):
    def read(self) -> Frame:
        """Wait for a frame that has not been handed out yet. It may still show the past."""

    def glance(self) -> Frame | None:
        """The same without waiting, and at any size; None when there is nothing new."""

    def now(self) -> float:
        """Seconds, on the clock that the frames come by."""


@contextmanager
def open_camera(source: str, size: tuple[int, int] = WANTED_SIZE) -> Iterator[Camera]:
    """A device index or path, a stream URL, or an HTTP URL that returns one picture a request."""
    snapshots = _Snapshots(source) if source.lower().startswith(("http://", "https://")) else None
    if snapshots and snapshots.serves_pictures():
        feed = _Feed(snapshots.grab, lambda: None, on_demand=True)
    else:
        video = _Video(source, size)
        feed = _Feed(video.grab, video.capture.release, on_demand=False)
    try:
        yield feed
    finally:
        feed.close()


class _Feed:
    """Grabs in a thread and keeps only the newest frame, since no driver reliably drops its queue."""

    def __init__(self, grab: Callable[[], Frame], release: Callable[[], None], on_demand: bool) -> None:
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._fault: CameraError | None = None
        self._wanted_until = 0.0
        self._closed = False
        self._thread = threading.Thread(target=self._run, args=(grab, release, on_demand), daemon=True)
        self._thread.start()

    def read(self) -> Frame:
        with self._changed:
            self._frame = None
            self._want(PATIENCE)
            self._changed.wait_for(lambda: self._frame is not None or self._fault, PATIENCE)
            frame = self._take()
            self._want(0.0)
        if frame is None:
            raise CameraError(f"The camera sent no picture for {PATIENCE:g} s; check its cable or network.")
        return frame

    def glance(self) -> Frame | None:
        with self._changed:
            self._want(0.5)
            return self._take()

    def now(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(2.0)

    def _want(self, seconds: float) -> None:
        self._wanted_until = self.now() + seconds
        self._changed.notify_all()

    def _take(self) -> Frame | None:
        if self._fault:
            raise self._fault
        frame, self._frame = self._frame, None
        return frame

    def _run(self, grab: Callable[[], Frame], release: Callable[[], None], on_demand: bool) -> None:
        try:
            while not self._closed:
                began = self.now()
                if not on_demand or began < self._wanted_until:
                    frame = grab()
                    with self._changed:
                        self._frame = frame
                        self._changed.notify_all()
                if on_demand:
                    time.sleep(max(began + SNAPSHOT_INTERVAL - self.now(), 0.002))
        except CameraError as fault:
            with self._changed:
                self._fault = fault
                self._changed.notify_all()
        finally:
            release()


class _Snapshots:
    def __init__(self, url: str) -> None:
        self._name = _without_password(url)
        self._headers = {"Cache-Control": "no-cache"}
        try:
            parts = urllib.parse.urlsplit(url)
        except ValueError as error:
            raise CameraError(f"{self._name} is not a valid URL; check --camera.") from error
        if parts.username:
            login = urllib.parse.unquote(f"{parts.username}:{parts.password or ''}")
            self._headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        # A camera is on the local network, where a proxy for the web would not find it.
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def serves_pictures(self) -> bool:
        """False for a video stream."""
        with self._response() as response:
            kind = response.headers.get_content_type()
        return not (kind.startswith(("multipart/", "video/")) or "mpegurl" in kind)

    def grab(self) -> Frame:
        try:
            return self._fetch()
        except CameraError:
            return self._fetch()  # phones drop a request now and then

    def _fetch(self) -> Frame:
        with self._response() as response:
            data = response.read(LARGEST_SNAPSHOT)
        frame = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
        if frame is None:
            raise CameraError(
                f"{self._name} answers with something other than a picture; give the address of the"
                " camera's snapshot, which often ends in /shot.jpg."
            )
        return _rgb(frame)

    @contextmanager
    def _response(self) -> Iterator[http.client.HTTPResponse]:
        try:
            request = urllib.request.Request(self._name, headers=self._headers)
            with self._opener.open(request, timeout=PATIENCE / 2) as response:
                yield response
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", None) or error
            raise CameraError(
                f"The camera at {self._name} gives no picture ({reason}); check it and its address."
            ) from error


class _Video:
    def __init__(self, source: str, size: tuple[int, int]) -> None:
        self._name = _without_password(source)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet; our own message names the fault
        if "://" in source:
            limit = int(1000 * PATIENCE)
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, limit, cv2.CAP_PROP_READ_TIMEOUT_MSEC, limit]
            self.capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, limits)
        else:
            self.capture = cv2.VideoCapture(int(source) if source.isdecimal() and len(source) < 5 else source)
            # Uncompressed, most USB cameras manage only a few frames a second at full size.
            self.capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self.capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            self.capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if not self.capture.isOpened():
            raise CameraError(
                f"The camera {self._name} cannot be opened; check that it is connected and that no other"
                " program is using it."
            )

    def grab(self) -> Frame:
        grabbed, frame = self.capture.read()
        if not grabbed:
            raise CameraError(
                f"The camera {self._name} stopped sending pictures; check its cable or network."
            )
        return _rgb(frame)


def _rgb(frame: cv2.typing.MatLike) -> Frame:
    return np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)


def _without_password(source: str) -> str:
    scheme, separator, rest = source.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + separator + host.rpartition("@")[2] + slash + path

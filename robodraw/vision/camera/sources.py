"""The camera seam, and the real cameras behind it: a device, a video stream or a snapshot URL."""

import base64
import http.client
import os
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.errors import RobodrawError

Frame = NDArray[np.uint8]  # (height, width, 3), RGB

WANTED_SIZE = (1920, 1080)
PATIENCE = 10.0  # seconds to wait for one frame
SNAPSHOT_INTERVAL = 1 / 15
WANTED_SECONDS = 0.5  # for which snapshots are fetched after a reader last asked for one
RETRY_SECONDS = 2.0  # between tries at a camera that has failed
LARGEST_SNAPSHOT = 40_000_000  # bytes


class CameraError(RobodrawError):
    """The camera gives no usable picture."""


class Camera(Protocol):
    """One reader's frames. They are shared with other readers, so nobody may write to them."""

    def read(self) -> Frame:
        """Wait for the next frame to arrive. It may still show the past."""

    def glance(self) -> Frame | None:
        """The newest frame without waiting, and at any size; None if this reader has had it."""

    def latest(self) -> Frame | None:
        """The newest frame, for a live view: it takes nothing from a job, and any thread may ask."""

    def now(self) -> float:
        """Seconds, on the clock that the frames come by."""


_feeds: dict[str, "_Feed"] = {}  # by source; a device can be opened only once
_feeds_lock = threading.Lock()


@contextmanager
def open_camera(source: str, size: tuple[int, int] = WANTED_SIZE) -> Iterator[Camera]:
    """A device index or path, a stream URL, or an HTTP URL that returns one picture a request.

    A source that is open already gains a reader, at the size that it has. It closes with its last one.
    """
    with _feeds_lock:
        feed = _feeds[source] = _feeds.get(source) or _Feed(_device(source, size))
        feed.readers += 1
    try:
        yield _Reader(feed)
    finally:
        with _feeds_lock:
            feed.readers -= 1
            if not feed.readers:
                _feeds.pop(source).close()


def _device(source: str, size: tuple[int, int]) -> "_Snapshots | _Video":
    snapshots = _Snapshots(source) if source.lower().startswith(("http://", "https://")) else None
    return snapshots if snapshots and snapshots.serves_pictures() else _Video(source, size)


class _Feed:
    """Grabs in a thread and keeps only the newest frame, since no driver reliably drops its queue.

    Readers get a fault for as long as it lasts; the feed keeps trying.
    """

    def __init__(self, device: "_Snapshots | _Video") -> None:
        self.readers = 0
        self._device = device
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._number = 0
        self._frame: Frame | None = None
        self._fault = ""
        self._wanted_until = 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def newest(self, wait: float = 0.0) -> tuple[int, Frame | None]:
        """With its number. It waits for so many seconds for one more, and gives no frame if none comes."""
        with self._changed:
            number, deadline = self._number, time.monotonic() + wait
            while True:
                self._wanted_until = time.monotonic() + WANTED_SECONDS
                if self._fault:
                    raise CameraError(self._fault)
                if not wait or (self._number > number and self._frame is not None):
                    return self._number, self._frame
                if time.monotonic() > deadline:
                    return number, None
                self._changed.wait(WANTED_SECONDS / 2)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2.0)

    def _run(self) -> None:
        on_demand, pause = isinstance(self._device, _Snapshots), 0.0
        while not self._closed.wait(pause):
            began = time.monotonic()
            if on_demand and began > self._wanted_until and not self._fault:
                self._frame, pause = None, 0.005  # or the next reader would be given the past
                continue
            try:
                frame, fault = self._device.grab(), ""
                pause = max(began + SNAPSHOT_INTERVAL - time.monotonic(), 0.002) if on_demand else 0.0
            except CameraError as error:
                frame, fault, pause = None, str(error), RETRY_SECONDS
            with self._changed:
                self._number, self._frame, self._fault = self._number + 1, frame, fault
                self._changed.notify_all()
        if isinstance(self._device, _Video):
            self._device.release()


class _Reader:
    def __init__(self, feed: _Feed) -> None:
        self._feed, self._had = feed, 0

    def read(self) -> Frame:
        self._had, frame = self._feed.newest(PATIENCE)
        if frame is None:
            raise CameraError(f"The camera sent no picture for {PATIENCE:g} s; check its cable or network.")
        return frame

    def glance(self) -> Frame | None:
        had = self._had
        self._had, frame = self._feed.newest()
        return frame if self._had > had else None

    def latest(self) -> Frame | None:
        return self._feed.newest()[1]

    def now(self) -> float:
        return time.monotonic()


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
        self._source, self._size, self._name = source, size, _without_password(source)
        logger: Any = getattr(cv2.utils, "logging", cv2)  # it moved there after OpenCV 4.12
        logger.setLogLevel(0)
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet; our own message names the fault
        self._capture = self._open()

    def grab(self) -> Frame:
        if not self._capture.isOpened():
            self._capture = self._open()
        grabbed, frame = self._capture.read()
        if not grabbed:
            self.release()
            raise CameraError(
                f"The camera {self._name} stopped sending pictures; check its cable or network."
            )
        return _rgb(frame)

    def release(self) -> None:
        self._capture.release()

    def _open(self) -> cv2.VideoCapture:
        source = self._source
        if "://" in source:
            limit = int(1000 * PATIENCE)
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, limit, cv2.CAP_PROP_READ_TIMEOUT_MSEC, limit]
            capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, limits)
        else:
            capture = cv2.VideoCapture(int(source) if source.isdecimal() and len(source) < 5 else source)
            # Uncompressed, most USB cameras manage only a few frames a second at full size.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])
        if not capture.isOpened():
            raise CameraError(
                f"The camera {self._name} cannot be opened; check that it is connected and that no other"
                " program is using it."
            )
        return capture


def _rgb(frame: cv2.typing.MatLike) -> Frame:
    return np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)


def _without_password(source: str) -> str:
    scheme, separator, rest = source.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + separator + host.rpartition("@")[2] + slash + path

import base64
import socket
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from robodraw.vision.camera.capture import capture
from robodraw.vision.camera.sources import CameraError, open_camera
from tests.camera.rig import jpeg, web_server


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy computer is no broken camera."""
    monkeypatch.setattr("robodraw.vision.camera.sources.PATIENCE", 120.0)


class Reel:
    """A camera at ten frames a second, whose frames have these grey levels and then keep the last."""

    def __init__(self, levels, noise=2):
        self.levels, self.noise, self.count = levels, noise, 0

    def read(self):
        level, self.count = self.levels[min(self.count, len(self.levels) - 1)], self.count + 1
        return np.uint8(level + np.random.default_rng(self.count).integers(0, self.noise + 1, (48, 64, 3)))

    def now(self):
        return self.count / 10


def test_frames_from_the_queue_are_passed_over():
    assert capture(Reel([100] * 4 + [200])).min() >= 200


def test_dark_first_frames_are_waited_out():
    assert capture(Reel([5] * 10 + [60, 100, 140, 170, 200])).min() >= 200


@pytest.mark.parametrize(
    ("reel", "cause"),
    [(Reel([10]), "too dark"), (Reel([200], noise=0), "frozen"), (Reel([90, 200] * 200), "does not settle")],
)
def test_a_useless_camera_is_named(reel, cause):
    with pytest.raises(CameraError, match=cause):
        capture(reel)


def test_another_resolution_is_named_beside_the_calibrated_one():
    with pytest.raises(CameraError, match=r"1280x720 .* 64x48"):
        capture(Reel([200]), (1280, 720))


def test_movement_beside_the_sheet_is_no_reason_to_wait():
    reel = Reel([200])
    steady = reel.read
    reel.read = lambda: np.hstack([steady(), np.full((48, 16, 3), reel.count % 2 * 200, np.uint8)])
    assert capture(reel, window=np.s_[:, :64]).shape == (48, 80, 3)


def red_frame():
    return np.full((48, 64, 3), (200, 30, 30), np.uint8)


def test_a_snapshot_url_with_a_password_gives_colour_frames():
    def answer(request):
        known = request.headers["Authorization"] == "Basic " + base64.b64encode(b"me:se@cret").decode()
        return ("image/jpeg", [jpeg(red_frame())]) if known else (None, [])

    with web_server(answer) as url:
        with open_camera(url.replace("//", "//me:se%40cret@")) as camera:
            assert camera.read()[20, 20] == pytest.approx((200, 30, 30), abs=4)
        with (
            pytest.raises(CameraError, match="Unauthorized") as error,
            open_camera(url.replace("//", "//me:oops@")),
        ):
            pass
    assert "oops" not in str(error.value)


def test_a_stream_gives_its_newest_frame_and_its_end_is_named():
    ended = threading.Event()

    def frames():
        level = 0
        while not ended.wait(0.01):
            level = min(level + 4, 248)
            data = jpeg(np.full((48, 64, 3), level, np.uint8))
            yield b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(data), data)

    with (
        web_server(lambda _: ("multipart/x-mixed-replace; boundary=x", frames())) as url,
        open_camera(url.replace("shot.jpg", "video")) as camera,
    ):
        try:
            levels = [camera.read().mean() for _ in range(5)]
        finally:
            ended.set()
        assert levels == sorted(levels)
        with pytest.raises(
            CameraError, match=r"stopped|cannot be opened"
        ):  # the second, once it has tried again
            while True:
                camera.read()


def test_readers_share_one_stream_and_none_takes_a_frame_from_another():
    requests = []

    def frames():
        requests.append(1)
        data = jpeg(red_frame())
        while True:  # until the reader hangs up
            yield b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(data), data)
            time.sleep(0.02)

    with (
        web_server(lambda _: ("multipart/x-mixed-replace; boundary=x", frames())) as url,
        open_camera(url.replace("shot.jpg", "video")) as view,
    ):
        view.read()
        opened = len(requests)
        with open_camera(url.replace("shot.jpg", "video")) as guard:
            for _ in range(5):
                view.read()
                assert view.latest() is not None
                assert guard.glance() is not None
        assert len(requests) == opened
        assert view.read().shape == (48, 64, 3)  # the stream outlasts one of its readers


def test_a_camera_that_failed_comes_back(monkeypatch):
    monkeypatch.setattr("robodraw.vision.camera.sources.RETRY_SECONDS", 0.01)
    body = [b"busy"]
    with web_server(lambda _: ("image/jpeg", body)) as url, open_camera(url) as camera:
        with pytest.raises(CameraError):
            camera.read()
        body[0], frame, deadline = jpeg(red_frame()), None, time.monotonic() + 120
        while frame is None and time.monotonic() < deadline:
            time.sleep(0.01)
            with suppress(CameraError):
                frame = camera.read()
    assert frame.shape == (48, 64, 3)


def test_a_web_page_is_no_camera():
    with web_server(lambda _: ("text/html", [b"<html>"])) as url, open_camera(url) as camera:
        with pytest.raises(CameraError, match="other than a picture"):
            camera.read()
        with pytest.raises(CameraError):
            camera.glance()


def test_a_missing_camera_is_named(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for source in (str(tmp_path / "video7"), f"http://127.0.0.1:{deaf.getsockname()[1]}/shot.jpg"):
            with pytest.raises(CameraError, match="check") as error, open_camera(source):
                pass
            assert source in str(error.value)

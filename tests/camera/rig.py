"""The simulated machine and camera as a user's would be: on a pseudo-terminal and a snapshot URL."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2

from tests.machine.pty_machine import serve


def jpeg(frame):
    return cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


@contextmanager
def web_server(answer):
    """Yield a loopback URL. `answer(request)` gives a content type and the chunks of the body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind, chunks = answer(self)
            self.send_response(200 if kind else 401)
            self.send_header("Content-Type", kind or "text/plain")
            self.end_headers()
            try:
                self.wfile.writelines(chunks)
            except ConnectionError:
                return

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/shot.jpg"
        finally:
            server.shutdown()


@contextmanager
def connected(camera, speed=30.0):
    """Yield the options that point a command at this simulated camera and its machine."""
    with (
        serve(camera.machine, speed) as port,
        web_server(lambda _: ("image/jpeg", [jpeg(camera.shoot())])) as url,
    ):
        yield ["--machine", camera.machine.profile.name, "--port", port, "--camera", url, "--yes", "--json"]

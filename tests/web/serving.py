"""A real server on a loopback port, and a client of its API."""

import io
import json
import threading
import time
from contextlib import contextmanager

import httpx
import numpy as np
from PIL import Image, ImageDraw

from robodraw.core.drawing import unpack
from robodraw.web.server import open_server

PATIENCE = 600  # s; only a test that fails waits this long, and a first run compiles its loops
FASTEST = 10_000
STEP = 0.05  # mm; a motor's step and the simulator's rounding
SHAPES = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 100" fill="none" stroke="black">
<path d="M0 0H200V100H0Z"/><path d="M20 20 60 20 20 70Z"/><circle cx="140" cy="50" r="30"/></svg>"""


def ring_and_line():
    picture, file = Image.new("L", (300, 150), 255), io.BytesIO()
    ImageDraw.Draw(picture).ellipse((30, 30, 120, 120), outline=0, width=3)
    ImageDraw.Draw(picture).line((190, 30, 270, 120), fill=0, width=3)
    picture.save(file, "PNG")
    return file.getvalue()


class Client:
    def __init__(self, url, station=None):
        self.url, self.station = url, station
        address = httpx.URL(url)
        self.token = address.params["token"]
        self.http = httpx.Client(base_url=address.copy_with(query=None), timeout=PATIENCE, trust_env=False)

    def send(self, method, path, body=None, query=None, **more):
        params = {"token": self.token, **(query or {})}
        return self.http.request(method, f"/api/{path}", json=body, params=params, **more)

    def call(self, method, path, body=None, query=None, **more):
        response = self.send(method, path, body, query, **more)
        assert response.is_success, response.text
        is_json = response.content and response.headers["content-type"] == "application/json"
        return response.json() if is_json else response.content

    def refusal(self, method, path, body=None, query=None, **more):
        response = self.send(method, path, body, query, **more)
        assert response.is_client_error
        return response.json()["error"]

    @property
    def state(self):
        return self.call("GET", "state")

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds(state := self.state):
            assert time.monotonic() < deadline, state
            time.sleep(0.05)
        return state

    def upload(self, name, content):
        return self.call("POST", "files", query={"name": name}, content=content)["id"]

    def plan(self, name=None, content=None, **options):
        """The state once the change has been planned, or refused."""
        sources = {"sources": [self.upload(name, content)]} if name else {}
        self.call("PATCH", "draft", {**sources, "options": options})
        return self.until(lambda state: not state["planning"]["busy"])

    def job(self):
        """Once it asks something, or has ended."""

        def rests(state):
            return state["job"]["state"] != "running" or (state["job"]["question"] or {}).get("open")

        return self.until(rests)["job"]

    def answer(self, answer, expected=None):
        job = self.job()
        assert job["question"] and expected in (None, job["question"]["type"]), job
        self.call("POST", "job/answer", {"question": job["question"]["id"], "answer": answer})

    def start(self, **task):
        """Start a job, and say that the pen is at the origin."""
        self.call("POST", "job", {"kind": "plot", "plan": self.state["plan"]["revision"]} | task)
        self.answer("origin", "PlacePen")

    def strokes(self, path):
        """In millimetres from the sheet's top left corner."""
        content = self.call("GET", path)
        begin = 4 + int.from_bytes(content[:4], "little")
        header = json.loads(content[4:begin])
        points = np.frombuffer(content, "<f4", 2 * header["points"], begin).reshape(-1, 2)
        offsets = np.frombuffer(content, "<u4", header["strokes"] + 1, begin + 12 * header["points"])
        return unpack(points.astype(float), offsets)

    def planned(self, sheet=0):
        return self.strokes(f"plans/{self.state['plan']['revision']}/sheets/{sheet}")

    def paper(self):
        """The ink that is really on the simulated sheet."""
        return self.strokes("simulator/paper")


@contextmanager
def serving(settings, hardware=None):
    with open_server(settings, None, hardware) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        client = Client(server.urls[0], server.station)
        try:
            yield client
        finally:
            client.http.close()
            server.end()
            thread.join()

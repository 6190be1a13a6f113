"""`robodraw serve` as a user meets it: `ready`, `replan`, `pan`, `stop` and `memory`. It needs chromium.

Run it on a quiet computer, and twice: the first run compiles the planners' loops.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.simulator.firmware.grbl import SimulatedGrbl
from tests.machine import pty_machine
from tests.web.serving import FASTEST, PATIENCE, Client

ROOT = Path(__file__).parents[1]
LINE_ART, PHOTOGRAPH = ROOT / "examples/lighthouse.png", ROOT / "docs/examples/still-life.jpg"
CHANGES = {  # each gives a value that is new at every repeat
    "pen_width": lambda repeat: f"{0.41 + 0.02 * repeat:.2f}mm",
    "height": lambda repeat: f"{180 - 3 * repeat}mm",
    "at": lambda repeat: f"{10 + repeat},{10 + repeat}",
}

CHANGE_AND_TIME = """async options => {
  const { page, state } = await import("./static/js/store.js");
  const { setOptions } = await import("./static/js/api.js");
  const frame = () => new Promise(requestAnimationFrame);
  const [before, began] = [state.draft.revision, performance.now()];
  await setOptions(options);
  while (!(page.shownPlan > before)) await frame();
  do await frame(); while (document.querySelector(".stage").dataset.painted !== "true");
  return (performance.now() - began) / 1000;
}"""
PAN_AND_TIME = """async frames => {
  const [canvas, gaps] = [document.querySelector(".stage > canvas"), []];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < frames; frame += 1) {
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key: frame % 8 < 4 ? "ArrowLeft" : "ArrowRight" }));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""
PRESS_STOP = """() => {
  const pressed = Date.now();
  document.querySelector(".job-bar .danger").click();
  return pressed / 1000;
}"""


def ready(browser, arguments):
    """From the command until the page takes a picture."""
    walls, cpus = [], []
    for _ in range(arguments.repeats):
        page, began = new_page(browser), time.monotonic()
        with served("--simulate") as (client, process):
            page.goto(client.url)
            page.get_by_text("Try an example").wait_for()
            walls.append(time.monotonic() - began)
            cpus.append(cpu_seconds(process))
        page.close()
    print(f"Ready: {spread(walls)} s; the server's CPU time {spread(cpus)} s")


def replan(browser, arguments):
    """From a changed option until the new ink is painted, with the default planner."""
    with served("--simulate") as (client, process):
        page = new_page(browser, client.url)
        for picture in arguments.pictures:
            client.plan(picture.name, picture.read_bytes(), pen_width=None)
            client.until(has_thumbnails)
            for option, value_at in CHANGES.items():
                walls, cpus = [], []
                for repeat in range(arguments.repeats):
                    before = cpu_seconds(process.children()[0])
                    walls.append(page.evaluate(CHANGE_AND_TIME, {option: value_at(repeat)}))
                    cpus.append(cpu_seconds(process.children()[0]) - before)
                print(f"{picture.name}, {option}: {spread(walls)} s; the planner's CPU time {spread(cpus)} s")


def has_thumbnails(state):
    previews = state["previews"]
    return previews["offered"] and set(previews["offered"]) == {
        *previews["styles"],
        *previews["needs_download"],
    }


def pan(browser, arguments):
    with served("--simulate") as (client, _):
        strokes = client.plan("many.json", scribbles(100_000), keep_order=True)["plan"]["strokes"]
        page = new_page(browser, client.url)
        page.locator(".actions button.primary:enabled").first.wait_for()
        page.locator(".stage[data-painted=true]").wait_for()
        before = browser_cpu_seconds()
        gaps = np.array(page.evaluate(PAN_AND_TIME, 120))
        cpu = 1000 * (browser_cpu_seconds() - before) / len(gaps)
        print(
            f"{strokes} strokes: {1000 / gaps.mean():.0f} frames/s, the slowest in {gaps.max():.0f} ms;"
            f" the browser's CPU time {cpu:.0f} ms a frame"
        )


class WatchedGrbl(SimulatedGrbl):
    """Notes when it is told to hold, and how often its queue of moves empties in the middle of a line."""

    held_at = None
    ran_dry = 0

    def carry(self, data):
        if b"!" in data and self.held_at is None:
            self.held_at = time.time()
        super().carry(data)

    def _came_to_rest(self):
        self.ran_dry += self.pen_is_down and self.held_at is None
        super()._came_to_rest()


def stop(browser, arguments):
    """A machine in real time on a pseudo-terminal draws one long line, of 100 moves a second."""
    ours, theirs = multiprocessing.Pipe()
    machine = multiprocessing.get_context("spawn").Process(target=run_machine, args=(theirs,), daemon=True)
    machine.start()
    delays, ran_dry, plans = [], 0, 0
    with served("--machine", REFERENCE, "--port", ours.recv()) as (client, _):
        pages = [new_page(browser, f"{client.url}#{view}") for view in ("draw", "draw", "prepare")]
        for _ in range(arguments.repeats):
            client.plan("line.gcode", long_line())
            client.start()
            client.until(lambda state: state["progress"]["seconds_done"] > 2)
            client.call(
                "PATCH", "draft", {"sources": [client.upload(PHOTOGRAPH.name, PHOTOGRAPH.read_bytes())]}
            )
            end = time.monotonic() + arguments.seconds
            while time.monotonic() < end:
                plans += bool(client.plan(detail=1 + plans / 100)["plan"])
            client.call("PATCH", "draft", {"options": {"detail": 2}})
            pressed = pages[0].evaluate(PRESS_STOP)
            assert client.job()["state"] == "stopped"
            ours.send("report")
            held_at, dry = ours.recv()
            delays.append(held_at - pressed)
            ran_dry += dry
    machine.terminate()
    print(
        f"From the button to the firmware: {spread(delays)} s. The buffer ran dry {ran_dry} times, while"
        f" {plans} photographs were planned and three browsers watched."
    )


def run_machine(pipe):
    sim = WatchedGrbl(load_profile(REFERENCE))
    with pty_machine.serve(sim, speed=1.0) as path:
        pipe.send(path)
        while pipe.recv():
            pipe.send((sim.held_at, sim.ran_dry))
            sim.place(0, 0)
            sim.held_at, sim.ran_dry = None, 0


def memory(browser, arguments):
    """The simulated machine is in the server's process, so the ink on its paper counts too."""
    with served("--simulate", "--simulator-speed", str(FASTEST)) as (client, process):
        if arguments.no_camera:
            client.call("PATCH", "machine", {"camera": ""})
        count, seconds = 1000, 3600 * arguments.hours
        while (plan := client.plan("long.json", scribbles(count), keep_order=True)["plan"])[
            "seconds"
        ] < seconds:
            count = round(1.1 * count * seconds / plan["seconds"])
        page = new_page(browser, f"{client.url}#draw")
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        client.start()
        print(f"{plan['strokes']} strokes\nhours  server MB  page heap MB  page nodes")
        for share in np.linspace(0.1, 0.97, 8):
            while (done := client.state["progress"]["seconds_done"]) < share * plan["seconds"]:
                page.wait_for_timeout(500)
            tools.send("HeapProfiler.collectGarbage")
            metrics = {one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]}
            server, heap = process.memory_info().rss / 1e6, metrics["JSHeapUsedSize"] / 1e6
            print(f"{done / 3600:5.1f}{server:11.0f}{heap:14.1f}{metrics['Nodes']:12.0f}", flush=True)


@contextmanager
def served(*options):
    command = [sys.executable, "-m", "robodraw", "serve", "--no-browser", *options]
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"ROBODRAW_HOME": home}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, text=True, env=environment, **streams) as server:
            try:
                yield Client(server.stdout.readline().strip()), psutil.Process(server.pid)
            finally:
                server.send_signal(signal.SIGINT)


def new_page(browser, url=None):
    page = browser.new_page(viewport={"width": 1280, "height": 760})
    page.set_default_timeout(1000 * PATIENCE)
    if url:
        page.goto(url)
    return page


def scribbles(count):
    """A saved drawing of short bent strokes, in rows across an A4 sheet."""
    random = np.random.default_rng(0)
    starts = random.uniform((20, 20), (277, 190), (count, 2))
    starts = starts[np.lexsort((starts[:, 0], starts[:, 1].round()))]
    strokes = starts[:, None] + np.cumsum(random.uniform(-2, 2, (count, 4, 2)), axis=1)
    pens = [{"name": "black", "colour": "#000000"}] * count
    drawing = {
        "format": 1,
        "unit": "mm",
        "size": [297, 210],
        "strokes": strokes.round(2).tolist(),
        "pens": pens,
    }
    return json.dumps(drawing).encode()


def long_line():
    angles = np.arange(60_000) * 0.5 / 60  # moves of 0.5 mm
    points = (100, 100) + 60 * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    moves = "".join(f"G1 X{x:.3f} Y{y:.3f}\n" for x, y in points)
    return f"G21\nG90\nG0 X100 Y40\nM3 S1000\nG1 F3000\n{moves}M5\n".encode()


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def browser_cpu_seconds():
    return sum(
        cpu_seconds(child) for child in psutil.Process().children(recursive=True) if "chrom" in child.name()
    )


def spread(figures):
    return f"{statistics.median(figures):.2f} ({min(figures):.2f} to {max(figures):.2f})"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ready, replan, pan, stop, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help="which to run; by default, all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--pictures", type=Path, nargs="+", default=[LINE_ART, PHOTOGRAPH], help="to replan")
    parser.add_argument("--seconds", type=float, default=10, help="of drawing before each stop")
    parser.add_argument("--hours", type=float, default=10, help="of the simulated job")
    parser.add_argument("--no-camera", action="store_true", help="leave the live view out of that job")
    given = parser.parse_args()
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name in given.parts:
            parts[name](chromium, given)

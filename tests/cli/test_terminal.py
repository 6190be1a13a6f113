"""The real prompts and keys: each command runs on a pseudo-terminal, against a simulated machine."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import taught_sheet
from robodraw.simulator.firmware import simulated_machine
from tests.machine.pty_machine import serve

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")

RIGHT, UP, LEFT = "\x1b[C", "\x1b[A", "\x1b[D"
PATIENCE = 120  # seconds, on a busy computer


class Terminal:
    def __init__(self, master, process):
        self.master, self.process, self.unread = master, process, ""

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.unread)):
            assert time.monotonic() < deadline, f"{pattern!r} never came in {self.unread!r}"
            if select.select([self.master], [], [], 0.1)[0]:
                self.unread += os.read(self.master, 4096).decode(errors="replace")
        self.unread = self.unread[found.end() :]

    def answer(self, pattern, keys):
        self.expect(pattern)
        os.write(self.master, keys.encode())


@contextmanager
def running(sim, *arguments):
    master, slave = os.openpty()
    with serve(sim) as port:
        line = [sys.executable, "-m", "robodraw", *map(str, arguments), "--port", port]
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
        process = subprocess.Popen(line, stdin=slave, stdout=slave, stderr=slave, env=environment)
        try:
            yield Terminal(master, process)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(master)
            os.close(slave)


def test_plot_takes_steering_keys_and_an_answer(tmp_path):
    (tmp_path / "line.json").write_text('{"size": [100, 60], "strokes": [[[20, 20], [80, 20]]]}')
    sim = simulated_machine(load_profile("grbl-servo"), start=(-10, -1))
    with running(sim, "plot", tmp_path / "line.json", "--machine", "grbl-servo") as terminal:
        terminal.answer(r"(?s)100 x 60 mm sheet.*\[y/n\]", UP)
        terminal.answer(r"Y 1\.0", "3")
        terminal.answer("step 10 mm", RIGHT)
        terminal.answer(r"X 10\.0", "y")
        terminal.expect("Finished")
    assert np.allclose(sim.paper.strokes[0][[0, -1]], [[20, 20], [80, 20]], atol=0.03)


def test_calibrate_pen_shows_its_rows_and_ignores_a_key_typed_meanwhile():
    sim = simulated_machine(load_profile("grbl-servo"), pen_seconds=0.28)
    with running(sim, "calibrate", "pen", "--machine", "grbl-servo") as terminal:
        terminal.answer(r"\[y/n\]", "y")
        terminal.answer("now up", "\r")
        terminal.answer(r"test pattern.*\[y/n\]", "y")
        terminal.answer("row 1 of 6", "1" * 200)
        terminal.expect("row 6 of 6")
        terminal.answer("Which row", "5")
        terminal.expect("Saved")
    assert load_profile("my-grbl-servo").pen.down_seconds == 0.3


def test_calibrate_scale_takes_lengths_as_people_type_them():
    sim = simulated_machine(load_profile("grbl-servo"), gain=(0.8, 0.9))
    with running(sim, "calibrate", "scale", "--machine", "grbl-servo") as terminal:
        terminal.answer(r"\[y/n\]", "y")
        terminal.answer(r"backlash.*\[y/n\]", "n")
        terminal.answer("In mm", "eighty\r")
        terminal.answer("(?s)not a length.*In mm", "8cm\r")
        terminal.answer("(?s)near to far.*In mm", "90,0\r")
        terminal.expect("Saved")
    assert load_profile("my-grbl-servo").axes.scale == pytest.approx((1.25, 1 / 0.9), abs=1e-4)


def test_calibrate_paper_is_steered_to_the_corners():
    sim = simulated_machine(load_profile("grbl-servo"))
    with running(sim, "calibrate", "paper", "--machine", "grbl-servo", "--paper", "20x20mm") as terminal:
        terminal.answer(r"\[y/n\]", "y")
        terminal.answer("lower left", "3")
        terminal.answer("step 10 mm", RIGHT)
        terminal.answer(r"X 10\.0", "\r")
        terminal.answer("lower right", RIGHT)
        terminal.answer(r"X 20\.0", RIGHT)
        terminal.answer(r"X 30\.0", "\r")
        terminal.answer("upper right", UP)
        terminal.answer(r"Y 10\.0", UP)
        terminal.answer(r"Y 20\.0", "\r")
        terminal.answer("upper left", "s")
        terminal.expect("Saved")
    assert taught_sheet(sim.profile).corner == pytest.approx((10, 0), abs=0.02)


def test_setup_lists_the_profiles_for_the_firmware_that_it_finds():
    sim = simulated_machine(load_profile("uarm-swift-pro"))
    with running(sim, "setup") as terminal:
        terminal.answer(r"(?s)It runs uArm.*uarm-swift-pro.*Its number", "7\r")
        terminal.answer("(?s)from 1 to 1.*Its number", "\r")
        terminal.expect("is now the default")
    assert sim.job_seconds == 0

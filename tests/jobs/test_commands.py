"""The commands as processes, on a pseudo-terminal, interrupted as a shell or a cable would."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from robodraw.cli import main
from robodraw.core.errors import RobodrawError
from robodraw.machine.defaults import load_defaults
from robodraw.machine.drivers import gcode_lines
from robodraw.simulator.firmware import Fault
from tests.jobs.owner import Bench, unfinished
from tests.machine.pty_machine import serve

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")


@pytest.fixture
def bench(tmp_path):
    bench = Bench()
    bench.file = tmp_path / "job.gcode"
    bench.file.write_text("\n".join(gcode_lines(bench.program, bench.profile)))
    return bench


def start(*arguments, **streams):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([sys.executable, "-m", "robodraw", *map(str, arguments)], text=True, **streams)


def start_plot(bench, port, **streams):
    """Returns with the pen part of the way along its first line."""
    process = start("plot", bench.file, "--machine", "grbl-servo", "--port", port, "--yes", **streams)
    deadline = time.monotonic() + 60
    while bench.sim.body.x < 40:
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            pytest.fail(f"it did not start to draw: {process.communicate()}")
        time.sleep(0.005)
    return process


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="1"):
        main([*map(str, arguments)])
    return capsys.readouterr().err


@pytest.mark.parametrize(("name", "resets"), [("SIGINT", True), ("SIGTERM", False), ("SIGKILL", False)])
def test_a_signal_stops_the_plot_and_resume_finishes_it(bench, tmp_path, name, resets):
    bench.renew(resets_on_open=resets)
    port = tmp_path / "plotter"  # a name that lasts, as in /dev/serial/by-id; terminals' numbers are reused
    with serve(bench.sim, speed=8) as terminal:
        port.symlink_to(terminal)
        process = start_plot(bench, port)
        process.send_signal(getattr(signal, name))
        _, parting_words = process.communicate(timeout=60)
    assert process.returncode != 0 and bench.compare().missing > 1
    if name != "SIGKILL":
        assert "robodraw resume" in parting_words and "Traceback" not in parting_words
        assert not bench.sim.pen_is_down
    port.unlink()
    with serve(bench.sim) as terminal:
        port.symlink_to(terminal)
        result, words = start("resume", "--yes", "--json", "--pen-at", "stop").communicate(timeout=120)
    assert result and json.loads(result)["source"] == str(bench.file), (parting_words, words)
    assert bench.compare().right and not unfinished()


def test_a_closed_terminal_does_not_end_a_plot(bench):
    master, terminal = os.openpty()
    with serve(bench.sim, speed=8) as port:
        process = start_plot(bench, port, stdin=terminal, stdout=terminal, stderr=terminal)
        os.close(terminal)
        os.close(master)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    assert bench.compare().right


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--machine", "grbl-servo"], "pass --yes"),
        (["--yes"], "No machine is chosen"),
        (["--machine", "grbl-servo", "--yes", "--style", "lines"], "--style is for pictures"),
    ],
)
def test_a_job_is_refused_before_its_port_is_opened(bench, capsys, options, cause):
    assert cause in refusal(capsys, "plot", bench.file, "--port", "no-such-port", *options)


def test_jobs_can_be_listed_and_discarded(bench, capsys):
    assert "no interrupted job" in refusal(capsys, "resume", "--yes")
    with pytest.raises(RobodrawError):
        bench.plot(fault=Fault("link", 700))
    with pytest.raises(SystemExit, match="0"):
        main(["resume", "--list", "--json"])
    [job] = json.loads(capsys.readouterr().out)["jobs"]
    assert job["source"] == "job.svg" and 0 < job["drawn"] < 1
    with pytest.raises(SystemExit, match="0"):
        main(["resume", job["job"], "--discard"])
    assert not unfinished()


def test_setup_with_yes_saves_the_default_and_moves_nothing(bench):
    with serve(bench.sim) as port, pytest.raises(SystemExit, match="0"):
        main(["setup", "--machine", "grbl-servo", "--port", port, "--yes"])
    assert (load_defaults().machine, load_defaults().port) == ("grbl-servo", port)
    assert bench.sim.job_seconds == 0

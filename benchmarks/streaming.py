"""The sender and the simulator: `dry-run` speed and timing, a `million` lines, a `slow-link`, `stopping`."""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import robodraw.pipeline
from benchmarks import common
from robodraw.core.options import PlanOptions
from robodraw.machine.drivers import connect, gcode_lines
from robodraw.machine.drivers.gcode.refusals import must_be_answered
from robodraw.machine.drivers.ports import open_port
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.simulator.firmware import simulated_machine
from robodraw.sources.gcode import read_gcode
from tests.machine.bench import ONE_PER_DIALECT, ready, worst_stop
from tests.machine.pty_machine import serve

PROFILE = load_profile(REFERENCE)


def dry_run(arguments):
    """The real sender on the simulator, against the judge's reading of the same plan."""
    pictures = common.use_shared(arguments) / "pictures"
    from judge import gcode

    print("picture                     lines  judge s  simulated  estimate  x machine")
    for picture in [*sorted((pictures / "lineart").iterdir())[::3], pictures / "photos/sk_astronaut.png"]:
        program = robodraw.pipeline.plan_source(picture, PROFILE, PlanOptions.parse(method="fast")).program
        lines = list(gcode_lines(program, PROFILE))
        judged = gcode.read("\n".join(lines)).seconds
        sim = simulated_machine(PROFILE)
        machine, began = ready(sim), time.process_time()
        machine.stream(program)
        speed = sim.job_seconds / (time.process_time() - began)
        errors = (seconds / judged - 1 for seconds in (sim.job_seconds, estimate_seconds(program, PROFILE)))
        print(
            f"{picture.name:26}{len(lines):7}{judged:9.1f}", *(f"{e:+9.2%}" for e in errors), f"{speed:10.0f}"
        )


def million(arguments):
    """Moves of 0.12 mm ask for 420 lines a second, about all that GRBL can take."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rings.gcode"
        with path.open("w") as file:
            file.writelines(_rings(arguments.lines))
        before, began = _peak_megabytes(), time.process_time()
        program = read_gcode(path, PROFILE)
    seconds = estimate_seconds(program, PROFILE)
    print(
        f"Read, checked and timed {len(program)} steps in {time.process_time() - began:.1f} CPU s", end=", "
    )
    print(f"{_peak_megabytes() - before:.0f} MB")

    sim = simulated_machine(PROFILE)
    sim.paper.trace = lambda *_: None  # so that any growth is the sender's
    machine, before = ready(sim), _peak_megabytes()
    machine.stream(program)
    print(f"Streaming it added {_peak_megabytes() - before:.0f} MB; {sim.overflows} overflows;", end=" ")
    print(
        f"{sim.job_seconds:.0f} machine s, {sim.job_seconds / seconds - 1:+.2%} on a planner that never waits"
    )

    # In real time, with the machine in a process of its own, so that the CPU time is the sender's alone.
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve, args=(theirs,))
    server.start()
    with open_port(ours.recv(), PROFILE.link.baud) as port:
        machine, marks = connect(port, PROFILE), []

        def watch(progress):
            marks.append((time.monotonic(), time.process_time(), progress))
            return marks[-1][0] - marks[0][0] > arguments.seconds

        machine.stream(program, watch)
    ours.send("stop")
    server.join()
    wall, cpu, steps = np.subtract(marks[-2], marks[len(marks) // 3])
    print(f"On a pseudo-terminal: {steps / wall:.0f} lines/s on {cpu / wall:.1%} of a core")


def slow_link(arguments):
    """Simulated seconds by the link's delay each way: with no wait at corners, and as the sender is."""
    pictures = common.use_shared(arguments) / "pictures"
    for picture in "lineart/vs_kitten.png", "photos/sk_astronaut.png":
        plan = robodraw.pipeline.plan_source(pictures / picture, PROFILE, PlanOptions.parse(method="fast"))
        for delay in 0, 0.008, 0.02, 0.1:
            with mock.patch("robodraw.machine.drivers.gcode.base.must_be_answered", _only_beside_travel):
                unsafe = _job_seconds(plan.program, delay)
            print(f"{picture:24}{delay * 1000:4.0f} ms{unsafe:8.1f}{_job_seconds(plan.program, delay):8.1f}")


def _only_beside_travel(program, before, line, after):
    return not before.ink < line.ink < after.ink and must_be_answered(program, before, line, after)


def _job_seconds(program, delay):
    sim = simulated_machine(PROFILE, delay=delay)
    ready(sim).stream(program)
    return sim.job_seconds


def stopping(_):
    """From a request to stop until X and Y are at rest, as usual and under a guard, and what that costs."""
    print("profile          usual s  guarded s  guarded job")
    for name in [*ONE_PER_DIALECT, "midtbot", "makelangelo5"]:
        (usual, quick), (guarded, slow) = (worst_stop(name, prompt, 100) for prompt in (False, True))
        print(f"{name:16}{usual:8.2f}{guarded:11.2f}{slow / quick:12.2f}x")


def _rings(count):
    yield "G21\nG90\nG0 X100 Y40\nM3 S1000\nG4 P0.15\nG1 F3000\n"
    for step in range(count):
        angle, radius = step * 0.002, 60 + step / count
        yield f"G1 X{100 + radius * np.sin(angle):.3f} Y{100 - radius * np.cos(angle):.3f}\n"
    yield "M5\n"


def _serve(pipe):
    with serve(simulated_machine(PROFILE), speed=1.0) as path:
        pipe.send(path)
        pipe.recv()


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    parts = {"dry-run": dry_run, "million": million, "slow-link": slow_link, "stopping": stopping}
    parser = common.parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=20, help="of streaming in real time")
    options = parser.parse_args()
    parts[options.part](options)

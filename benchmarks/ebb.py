"""The EBB driver: machine time against the makers' own driver on `svg` and `line-art`, and a `million` moves.

python -m benchmarks.ebb PART [--peer-python PATH] [--peer-gcode FOLDER]

The peer's Python needs `pyaxidraw`, and for line art the packages of the judge's peer.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import parser, use_shared
from benchmarks.machine_time import peer_gcode
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.export import export
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile
from robodraw.pipeline import plan_source
from robodraw.simulator.firmware import simulated_machine
from tests.machine.bench import program_of, ready

PROFILE = load_profile("axidraw-v3")
THEIR_ESTIMATE = """
import sys
from pyaxidraw import axidraw
results = []
for reordering in (0, 1, 2):
    driver = axidraw.AxiDraw()
    driver.plot_setup(sys.argv[1])
    driver.params.check_updates = False
    driver.options.preview = driver.options.report_time = True
    driver.options.rendering, driver.options.reordering = 0, reordering
    driver.plot_run()
    results.append((driver.time_estimate, driver.distance_pendown))
print(*min(results))
"""


def theirs(svg, arguments):
    """Seconds and metres of ink, at the makers' defaults and with the best of their reorderings."""
    command = [arguments.peer_python, "-c", THEIR_ESTIMATE, svg]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return tuple(map(float, output.splitlines()[-1].split()))


def simulated(program):
    sim = simulated_machine(PROFILE)
    ready(sim).stream(program)
    return sim.job_seconds


def compare(rows):
    print(f"{'picture':32}{'theirs s':>9}{'ink m':>7}{'ours s':>9}{'ink m':>7}{'sooner':>8}{'estimate':>10}")
    totals = np.zeros(2)
    for name, (seconds, ink), plan in rows:
        ours = simulated(plan.program)
        totals += seconds, ours
        print(
            f"{name:32}{seconds:9.1f}{ink:7.2f}{ours:9.1f}{plan.drawing.ink_length / 1000:7.2f}"
            f"{seconds / ours:8.3f}{plan.summary.seconds / ours - 1:+10.2%}",
            flush=True,
        )
    print(f"{'total':32}{totals[0]:9.1f}{totals[1]:16.1f}{totals[0] / totals[1]:15.3f}")


def svg(arguments, scratch):
    """Both draw the same file. Like their driver, ours is told to draw the lines that fills cover."""
    options = PlanOptions.parse(method="fast", see_through=True)

    def rows():
        for path in sorted((use_shared(arguments) / "pictures/svg").iterdir()):
            try:
                plan = plan_source(path, PROFILE, options)
            except RobodrawError as error:
                print(f"{path.stem:32}left out: {error}")
                continue
            if not arguments.same_lines:
                yield path.stem, theirs(path, arguments), plan
                continue
            export(plan, scratch / "lines.svg")
            yield path.stem, theirs(scratch / "lines.svg", arguments), plan

    compare(rows())


def line_art(arguments, scratch):
    """The peer's strokes through their driver, against `fast`, both on A4."""
    pictures = sorted((use_shared(arguments) / "pictures/lineart").iterdir())
    from judge import gcode

    def rows():
        for picture in pictures:
            plan = plan_source(picture, PROFILE, PlanOptions.parse(method="fast"))
            strokes = gcode.read(peer_gcode(picture, arguments, scratch)).strokes
            export(replace(plan, drawing=Drawing(strokes, (297, 210))), scratch / "peer.svg")
            yield picture.stem, theirs(scratch / "peer.svg", arguments), plan

    compare(rows())


def million(*_):
    """A random walk of that many moves, none of which is a whole number of steps."""
    chance = np.random.default_rng(0)
    walk = np.cumsum(0.21 * np.exp(1j * np.cumsum(chance.normal(0, 0.05, 1_000_000))))
    folded = np.abs(np.stack([walk.real % 400 - 200, walk.imag % 400 - 200], axis=1)) + 5
    program = program_of([folded], PROFILE)
    program.xy[-2:] = 123.4567, 76.5432
    sim = simulated_machine(PROFILE)
    sim.paper.trace = lambda *_: None
    began = time.process_time()
    ready(sim).stream(program)
    planned = round((123.4567 + 76.5432) * 80), round((123.4567 - 76.5432) * 80)
    error = estimate_seconds(program, PROFILE) / sim.job_seconds - 1
    print(f"Counters {sim.counters}, planned {planned}; {sim.job_seconds:.0f} machine s, estimate {error:+.2%}")
    print(f"{time.process_time() - began:.0f} CPU s, the simulator's included")


if __name__ == "__main__":
    parts = {"svg": svg, "line-art": line_art, "million": million}
    options = parser(__doc__)
    options.add_argument("part", choices=parts)
    options.add_argument("--peer-python", default=sys.executable)
    options.add_argument("--peer-gcode", type=Path, help="keep the peer's strokes here")
    options.add_argument("--same-lines", action="store_true", help="give their driver the lines that we read")
    chosen = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[chosen.part](chosen, Path(folder))

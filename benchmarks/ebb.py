"""The EBB driver: machine time against the makers' own driver on `svg` and `line-art`, and a `million` moves.

python -m benchmarks.ebb PART [--peer-python PATH] [--peer-gcode FOLDER]

The peer's Python needs `pyaxidraw`, and for line art the packages of the judge's peer.
"""

import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import parser, use_shared
from benchmarks.machine_time import peer_gcode
from robodraw.core.drawing import Drawing, transform
from robodraw.core.options import PlanOptions
from robodraw.export import export
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile
from robodraw.pipeline import plan_source
from robodraw.simulator.firmware import simulated_machine
from tests.machine.bench import farthest, program_of, ready

PROFILE = load_profile("axidraw-v3")
THEIR_ESTIMATE = """
import sys
from pyaxidraw import axidraw
results = []
for reordering in (2, 1, 0):
    driver = axidraw.AxiDraw()
    driver.plot_setup(sys.argv[1])
    driver.params.check_updates = False
    driver.options.preview = driver.options.report_time = True
    driver.options.rendering, driver.options.reordering = 0, reordering
    driver.plot_run()
    results.append((driver.time_estimate, driver.distance_pendown))
    if "bounds" in driver.warnings.warning_dict or not driver.time_estimate:
        sys.exit()
print(*min(results), driver.svg_width * 25.4, driver.svg_height * 25.4)
"""


def theirs(svg, kept, arguments):
    """Seconds, metres of ink and the page's size, at the makers' defaults with their best reordering.

    It is empty where their driver draws nothing, or cuts the drawing off at the machine's reach.
    """
    if not kept.exists():
        command = [arguments.peer_python, "-c", THEIR_ESTIMATE, svg]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        last = "".join(output.splitlines()[-1:])
        kept.write_text(last if re.fullmatch(r"[\d. ]+", last) else "")
    return [float(figure) for figure in kept.read_text().split()]


def simulated(program):
    """The simulated board's time against the estimate, and the farthest that its ink and the plan part."""
    sim = simulated_machine(PROFILE)
    ready(sim).stream(program)
    planned = program.ink(PROFILE).mapped(lambda bed: transform(bed, PROFILE.axes.from_bed)).strokes
    error = max(farthest(planned, sim.paper.strokes), farthest(sim.paper.strokes, planned))
    return f"{sim.job_seconds / estimate_seconds(program, PROFILE) - 1:+11.2%}{error:7.3f} mm"


def compare(rows, arguments):
    print(f"{'picture':32}{'theirs s':>9}{'ink m':>7}{'ours s':>9}{'ink m':>7}{'sooner':>8}{'simulated':>11}")
    totals = np.zeros(2)
    for name, (seconds, ink, *_), plan in rows:
        ours = plan.summary.seconds
        totals += seconds, ours
        check = simulated(plan.program) if ours < arguments.simulate_up_to else ""
        print(
            f"{name:32}{seconds:9.1f}{ink:7.2f}{ours:9.1f}{plan.drawing.ink_length / 1000:7.2f}"
            f"{seconds / ours:8.3f}{check}",
            flush=True,
        )
    print(f"{'total':32}{totals[0]:9.1f}{totals[1]:16.1f}{totals[0] / totals[1]:15.3f}")


def svg(arguments, kept):
    """Both draw the same file at the same size. Like theirs, ours has one pen and draws what fills cover."""
    for path in sorted((use_shared(arguments) / "pictures/svg").iterdir()):
        figures = theirs(path, kept / f"{path.stem}.svg.txt", arguments)
        if not figures or figures[2] > PROFILE.bed.width or figures[3] > PROFILE.bed.height:
            print(f"{path.stem:32}does not fit, or their driver draws nothing")
            continue
        paper = f"{figures[2]}x{figures[3]}mm"
        options = PlanOptions.parse(method="fast", see_through=True, paper=paper, margin=0, fit=True, pens=1)
        yield path.stem, figures, plan_source(path, PROFILE, options)


def line_art(arguments, kept):
    """The peer's strokes through their driver, against the centre lines of `fast`, both on A4."""
    pictures = sorted((use_shared(arguments) / "pictures/lineart").iterdir())
    from judge import gcode

    for picture in pictures:
        plan = plan_source(picture, PROFILE, PlanOptions.parse(method="fast", style="lines"))
        strokes = gcode.read(peer_gcode(picture, arguments, kept)).strokes
        export(replace(plan, drawing=Drawing(strokes, (297, 210))), kept / "peer.svg")
        yield picture.stem, theirs(kept / "peer.svg", kept / f"{picture.name}.txt", arguments), plan


def million():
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
    print(
        f"Counters {sim.counters}, planned {planned}; {sim.job_seconds:.0f} machine s, estimate {error:+.2%}"
    )
    print(f"{time.process_time() - began:.0f} CPU s, the simulator's included")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("part", choices=["svg", "line-art", "million"])
    options.add_argument("--peer-python", default=sys.executable)
    options.add_argument("--peer-gcode", type=Path, help="keep the peer's strokes and times here")
    options.add_argument("--simulate-up-to", type=float, default=60, help="seconds of machine time")
    chosen = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = chosen.peer_gcode or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if chosen.part == "million":
            million()
        else:
            compare((svg if chosen.part == "svg" else line_art)(chosen, folder), chosen)

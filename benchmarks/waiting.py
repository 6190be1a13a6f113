"""How long users wait: every feature through the CLI and the API, at two sizes, and beside the peer.

Run it on an idle Linux machine. `--peer PYTHON` names an interpreter that has the judge's requirements.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image, ImageDraw

import robodraw
from benchmarks.common import parser, use_shared
from robodraw import workbench
from robodraw.core.context import Context
from robodraw.core.drawing import Drawing
from robodraw.core.options import PlanOptions
from robodraw.machine.profile import load_profile
from robodraw.pipeline import plan_source
from robodraw.planners.routing import route

ROBODRAW = [sys.executable, "-m", "robodraw"]
EXAMPLE = Path(__file__).parents[1] / "examples" / "lighthouse.png"
METHODS = ("fast", "dor", "visuomotor")

# Linux counts a parent's memory into its child's peak, so a small process in between does the measuring.
MEASURE = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def process(*command, **environment):
    """Seconds and peak megabytes of a whole process."""
    measured = [sys.executable, "-c", MEASURE, *map(str, command)]
    result = subprocess.run(measured, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        sys.exit(result.stderr)
    return tuple(map(float, result.stdout.split()))


def timed(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def doodles(count, seed):
    """Random smooth curves, as many a square inch however many there are."""
    rng = np.random.default_rng(seed)
    side = 110 * count**0.5
    turns = np.cumsum(rng.normal(0, 0.05, (count, 1)) + rng.normal(0, 0.06, (count, 60)), axis=1)
    headings = turns + rng.uniform(0, 7, (count, 1))
    steps = 3 * np.stack([np.cos(headings), np.sin(headings)], axis=2)
    return list(rng.uniform(0, side, (count, 1, 2)) + np.cumsum(steps, axis=1)), round(side)


def save_doodles(path, count, seed, share=1.0):
    curves, side = doodles(count, seed)
    if path.suffix == ".svg":
        lines = "".join(f'<polyline points="{" ".join(map(str, c[::4].round(1).flat))}"/>' for c in curves)
        style = f'viewBox="0 0 {side} {side}" stroke="black" fill="none"'
        path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {style}>{lines}</svg>')
        return path
    image = Image.new("L", (2 * side, 2 * side), 255)
    for curve in curves[: round(count * share)]:
        ImageDraw.Draw(image).line((2 * curve).ravel().tolist(), 0, 5, "curve")
    image.reduce(2).save(path)
    return path


def start_up(scratch, **_):
    table("Start-up", "Command", "Seconds")
    row("`--help`", f"{min(process(*ROBODRAW, '--help')[0] for _ in range(3)):.2f}")
    first = [*ROBODRAW, "simulate", EXAMPLE, "-o", scratch / "preview.png"]
    for label in "the first `simulate` after installing", "the second":
        row(label, f"{process(*first, NUMBA_CACHE_DIR=str(scratch / 'compiled'))[0]:.1f}")


def beside_the_peer(scratch, shared, peer, **_):
    table("Planning, whole process", "Input", "Options", "Mean, s", "Worst, s", "Peak MB", "Peer, s", "Ratio")
    pictures, out = shared / "pictures", scratch / "out.gcode"
    work = {
        "line art": (sorted(pictures.glob("lineart/*")), [f"--style lines --method {m}" for m in METHODS]),
        **{
            name: ([pictures / f"svg/{name}.svg"], ["--fit --pens 1"])
            for name in ("vp_7k_lines", "vp_multi_skull")
        },
    }
    for name, (files, settings) in work.items():
        theirs = (
            mean(process(peer, shared / "judge/peer.py", file, out)[0] for file in files) if peer else None
        )
        for options in settings:
            runs = [
                process(*ROBODRAW, "trace", file, "-o", out, *options.split()) for file in files[:1] + files
            ]
            seconds, megabytes = zip(*runs[1:], strict=True)  # the first run may have compiled
            versus = (f"{theirs:.2f}", f"{theirs / mean(seconds):.2f}x") if theirs else ("", "")
            row(
                name,
                f"`{options}`",
                f"{mean(seconds):.2f}",
                f"{max(seconds):.2f}",
                f"{max(megabytes):.0f}",
                *versus,
            )


def at_ten_times(scratch, seed, **_):
    table(
        "Ten times the ink", "Work", "CLI, s", "API, s", "CLI at 10x", "API at 10x", "API growth", "MB at 10x"
    )
    work = [
        (f"`{method}`, 100 curves", "png", 100, {"method": method, "style": "lines"}) for method in METHODS
    ]
    work += [
        ("`filled`, 100 curves", "png", 100, {"method": "fast", "style": "filled", "pen_width": "0.1mm"}),
        ("SVG, 10,000 paths", "svg", 10_000, {}),
    ]
    for name, suffix, count, options in work:
        flags = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
        files = [save_doodles(scratch / f"{size}.{suffix}", size, seed) for size in (count, 10 * count)]
        robodraw.trace(files[0], **options)
        api = [timed(robodraw.trace, file, **options) for file in files]
        cli = [process(*ROBODRAW, "trace", file, "-o", scratch / "out.gcode", *flags) for file in files]
        times = (f"{seconds:.2f}" for seconds in (cli[0][0], api[0], cli[1][0], api[1]))
        row(name, *times, f"{api[1] / api[0]:.1f}x", f"{cli[1][1]:.0f}")


def other_features(scratch, shared, seed, **_):
    table("Other features", "Work", "Seconds", "Note")
    profile = load_profile("grbl-servo")
    for name in "photos/sk_astronaut.png", "paper/br_pencil_phone.jpg":
        command = (
            *ROBODRAW,
            "trace",
            shared / "pictures" / name,
            "--method",
            "fast",
            "-o",
            scratch / "out.gcode",
        )
        seconds, megabytes = min(process(*command) for _ in range(2))
        row(f"CLI: {name}, `fast`", f"{seconds:.2f}", f"{megabytes:.0f} MB")
    for count in 10, 100:
        target = save_doodles(scratch / "target.png", count, seed)
        begun = save_doodles(scratch / "begun.png", count, seed, share=0.5)
        seconds = min(timed(robodraw.trace, target, drawn=begun) for _ in range(2))
        row(f"API: continuing {count} curves, half drawn", f"{seconds:.2f}", "")
    for count in 10_000, 100_000:
        curves, side = doodles(count, seed)
        drawing = Drawing([curve[::12] for curve in curves], (side, side), "px")
        context = Context(1.0, (0.0, 0.0), profile.costs(0.1))
        row(f"API: routing {count:,} strokes", f"{timed(route, drawing, context):.2f}", "")
    for count in 100, 1000:
        picture = save_doodles(scratch / "dry.png", count, seed)
        plans = [plan_source(picture, profile, PlanOptions.parse(method="fast"))]
        seconds = timed(workbench.simulate, plans, "doodles")
        row(
            f"API: dry run of {count} curves",
            f"{seconds:.2f}",
            f"{plans[0].summary.seconds / seconds:.0f}x the machine",
        )
    for suffix in "png", "gif", "html":
        seconds, _ = process(
            *ROBODRAW, "simulate", EXAMPLE, "--method", "fast", "-o", scratch / f"a.{suffix}"
        )
        row(f"CLI: `simulate` the example to {suffix}, `fast`", f"{seconds:.2f}", "")


PARTS = {part.__name__: part for part in (start_up, beside_the_peer, at_ten_times, other_features)}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--peer", help="the peer's Python")
    options.add_argument("--seed", type=int, default=0, help="another seed gives other inputs")
    options.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = options.parse_args()
    shared = use_shared(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            PARTS[name](scratch=Path(folder), shared=shared, peer=arguments.peer, seed=arguments.seed)

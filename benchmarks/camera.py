"""Calibrating, repairing and continuing, with the real commands on a pseudo-terminal and a snapshot URL."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np

import robodraw
from benchmarks.common import parser, use_shared
from robodraw import workbench
from robodraw.core.drawing import Drawing, transform
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions
from robodraw.jobs.continuing import SharedSheet
from robodraw.jobs.supervisors.observer import SheetObserver
from robodraw.layout import choose_sheet, lay_out
from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.pipeline import plan_source
from robodraw.simulator.camera import skipping
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.dry_run import DryRun
from robodraw.simulator.paper import Paper
from robodraw.vision.camera.calibration import load_calibration
from tests.camera.rig import connected

OPTICS = Optics(tilt=30, roll=172, barrel=0.2, noise=4, uneven=0.45, lag=4)
PROFILE = load_profile(REFERENCE)


def fresh_run(skip=0.0):
    sheet = choose_sheet(PROFILE, PlanOptions.parse())
    return DryRun(PROFILE, sheet, paper=Paper(skipping(skip) if skip else None), optics=OPTICS)


def fresh_camera(skip=0.0):
    return fresh_run(skip).hardware.camera


def command(camera, *arguments):
    with connected(camera) as options:
        line = [sys.executable, "-c", "from robodraw.cli import main; main()", *map(str, arguments), *options]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"  {arguments[0]} failed: {done.stderr.strip()}")
    return json.loads(done.stdout or "{}")


def calibrating():
    camera = fresh_camera()
    result = command(camera, "calibrate", "camera")
    places = np.mgrid[10:287:30j, 10:200:20j].reshape(2, -1).T
    errors = np.hypot(*(load_calibration(PROFILE).lens.to_bed(camera.renderer.to_pixels(places)) - places).T)
    print(
        f"calibration: reports {result['error_mm']:.3f} mm; truly {np.sqrt(np.mean(errors**2)):.3f} mm,"
        f" {errors.max():.3f} mm at worst"
    )


def repairing(picture):
    from judge import lines

    plan = plan_source(picture, PROFILE, PlanOptions.parse(method="fast")).drawing
    for skip in (0.15, 0.0):
        camera = fresh_camera(skip)
        result = command(camera, "plot", picture, "--method", "fast")
        ink = Drawing(camera.machine.paper.strokes, plan.size, "px")
        share = lines.near(lines.sample(plan.strokes, 0.2), lines.sample(ink.strokes, 0.1), 0.3)
        print(
            f"{picture.name}, {skip:.0%} skipped: {share:.2%} on the paper,"
            f" {ink.ink_length / plan.ink_length:.3f} x the ink, {result['repaired_mm']:.0f} mm of repairs"
        )


def continuing(cases, method, folder):
    from judge import lines, trials

    scores, picture = [], folder / "target.png"
    for target, begun, rest in cases:
        trials._picture(target).save(picture)
        direct = robodraw.trace(picture, method=method, style="lines", drawn=trials._picture(begun)).strokes
        layout = lay_out(picture, PROFILE, PlanOptions.parse(method=method, style="lines"))
        camera = fresh_camera()
        camera.draw_by_hand([transform(stroke, layout.placement.matrix) for stroke in begun], 0.6)
        command(camera, "continue", picture, "--method", method, "--style", "lines")
        drawn = [transform(stroke, layout.placement.inverse) for stroke in camera.machine.paper.strokes]
        scores.append([lines.f1(strokes, rest, 5.0) for strokes in (direct, drawn)])
    direct, through = np.mean(scores, axis=0)
    print(
        f"continuing with {method}, {len(scores)} cases: F1 {direct:.3f} from pictures, {through:.3f} through"
        " the camera"
    )


class FirstMove(Exception):
    pass


def answering(starts, method):
    """From the still frame of a person's own drawing to the first move, without the simulator's own time."""
    seconds, look = [], SheetObserver.look
    for begun in [starts[0], *starts]:  # the first loads the models
        run, clock = fresh_run(), []
        camera, points = run.hardware.camera, np.concatenate(begun)
        zoom = 90 / np.ptp(points, axis=0).max()
        camera.draw_by_hand(
            [(line - points.mean(axis=0)) * (zoom, -zoom) + (150, 105) for line in begun], 0.6
        )

        def timed_look(*arguments, clock=clock):
            clock.append(time.process_time())
            return look(*arguments)

        def untimed_read(clock=clock, read=camera.read):
            began, frame = time.process_time(), read()
            clock[:] = [start + time.process_time() - began for start in clock]
            return frame

        def stop_at_first_move(program, *_, clock=clock):
            seconds.append(time.process_time() - clock[0])
            raise FirstMove

        camera.read, shared = (
            untimed_read,
            SharedSheet(None, PROFILE, PlanOptions.parse(method=method), ContinueOptions()),
        )
        with (
            patch.object(SheetObserver, "look", timed_look),
            patch("robodraw.machine.drivers.gcode.grbl.Grbl.stream", lambda _, *a: stop_at_first_move(*a)),
            suppress(FirstMove),
        ):
            workbench.continue_drawing(run.rig, shared)
    print(f"first move with {method}: {np.median(seconds[1:]):.2f} CPU s, {max(seconds[1:]):.2f} at worst")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--method", nargs="*", default=["dor", "visuomotor"])
    arguments.add_argument("--picture", nargs="*", default=["vs_puppy.png", "oc_hamburger.png"])
    arguments.add_argument("--only", choices=["answering", "continuing"], help="after calibrating")
    arguments.add_argument("--cases", type=int, default=5)
    arguments = arguments.parse_args()
    shared = use_shared(arguments)
    from judge import lines, trials

    records = [r for r in lines.load(shared / "strokes/quickdraw.ndjson.gz") if r["split"] == "test"]
    cases = list(trials.started_drawings(records[:: len(records) // (2 * arguments.cases)], 3))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROBODRAW_HOME"] = folder
        calibrating()
        for name in () if arguments.only else arguments.picture:
            repairing(shared / "pictures/lineart" / name)
        for method in arguments.method:
            if arguments.only != "answering":
                continuing(cases[: arguments.cases], method, Path(folder))
            if arguments.only != "continuing":
                answering([begun for _, begun, _ in cases[: arguments.cases]], method)


if __name__ == "__main__":
    main()

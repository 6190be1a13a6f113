"""Calibrating, repairing and continuing, with the real commands on a pseudo-terminal and a snapshot URL."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import robodraw
from benchmarks.common import parser, use_shared
from robodraw.core.drawing import Drawing, transform
from robodraw.core.options import PlanOptions
from robodraw.jobs.continuing import Continuation
from robodraw.jobs.supervisors.repair import Mender
from robodraw.machine.motion.program import compile_program
from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.pipeline import choose_sheet, lay_out, plan_source
from robodraw.simulator.camera import SimulatedCamera, skipping
from robodraw.simulator.camera_run import CameraRun, rehearse_calibration
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.paper import Paper
from robodraw.vision.camera.calibration import load_calibration
from robodraw.vision.camera.sheet_camera import SheetCamera
from tests.camera.rig import connected

OPTICS = Optics(tilt=30, roll=172, barrel=0.2, noise=4, uneven=0.45, lag=4)
PROFILE = load_profile(REFERENCE)


def fresh_camera(skip=0.0):
    machine = simulated_machine(PROFILE, paper=Paper(skipping(skip) if skip else None))
    return SimulatedCamera(machine, choose_sheet(PROFILE, None, 10), optics=OPTICS)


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
    errors = np.hypot(*(load_calibration(PROFILE).lens.to_bed(camera.studio.to_pixels(places)) - places).T)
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

    scores, seconds, picture = [], [], folder / "target.png"
    for target, begun, rest in cases:
        trials._picture(target).save(picture)
        direct = robodraw.trace(picture, method=method, style="lines", drawn=trials._picture(begun)).strokes
        layout = lay_out(picture, PROFILE, PlanOptions.parse(method=method, style="lines"))
        camera = fresh_camera()
        camera.draw_by_hand([transform(stroke, layout.placement.matrix) for stroke in begun], 0.6)

        eye = SheetCamera(camera, load_calibration(PROFILE), layout.sheet)
        continuation, frame = Continuation(layout, eye.placement, least_fit=0), eye.capture()
        began = time.process_time()
        assert continuation.plan(continuation.fit([eye.ink(frame)])).program
        seconds.append(time.process_time() - began)

        command(camera, "continue", picture, "--method", method, "--style", "lines")
        drawn = [transform(stroke, layout.placement.inverse) for stroke in camera.machine.paper.strokes]
        scores.append([lines.f1(strokes, rest, 5.0) for strokes in (direct, drawn)])
    direct, through = np.mean(scores, axis=0)
    print(
        f"continuing with {method}, {len(scores)} cases: F1 {direct:.3f} from pictures, {through:.3f} through"
        f" the camera; frame to plan {np.median(seconds):.2f} CPU s, {max(seconds):.2f} at worst"
    )


def stopping():
    """In the machine's own time, through the simulated camera's seam: 15 frames a second, one behind."""
    optics = Optics(size=(960, 540), lag=1)
    sheet = choose_sheet(PROFILE, None, 10)
    calibration = rehearse_calibration(PROFILE, sheet, optics=optics)
    line = Drawing([np.array([[20.0, 150], [280, 150]])], sheet.size, "mm")
    for event in ("a hand", "a frozen camera"):
        delays = []
        for moment in np.arange(4.5, 4.7, 0.04):
            run = CameraRun(PROFILE, sheet, calibration, optics=optics)
            camera, machine = run.camera, run.machine
            watcher = Mender(run.mender.eye, 0.5, shared=True)
            watcher.after_objection = lambda _, reason: sys.exit(reason)
            if event == "a hand":
                camera.hand = lambda m=machine, at=moment: (200, 40) if m.now > at else None
            else:
                camera.glance = lambda m=machine, at=moment, live=camera.glance: (
                    None if m.now > at else live()
                )
            with contextlib.suppress(SystemExit):
                run.plot(compile_program(line, PROFILE, sheet), watcher)
            delays.append(machine.body.last_moved - moment)
        print(f"still after {event}: {min(delays):.2f} to {max(delays):.2f} s")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--method", nargs="*", default=["dor", "visuomotor"])
    arguments.add_argument("--picture", nargs="*", default=["vs_puppy.png", "oc_hamburger.png"])
    arguments.add_argument("--cases", type=int, default=5)
    arguments = arguments.parse_args()
    shared = use_shared(arguments)
    from judge import lines, trials

    records = [r for r in lines.load(shared / "strokes/quickdraw.ndjson.gz") if r["split"] == "test"]
    cases = list(trials.started_drawings(records[:: len(records) // (2 * arguments.cases)], 3))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROBODRAW_HOME"] = folder
        calibrating()
        stopping()
        for name in arguments.picture:
            repairing(shared / "pictures/lineart" / name)
        for method in arguments.method:
            continuing(cases[: arguments.cases], method, Path(folder))


if __name__ == "__main__":
    main()

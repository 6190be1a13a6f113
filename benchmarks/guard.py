"""Hands of every colour over a drawing machine, in random rooms, through a simulated 720p camera.

Times are the simulator's, from when the fingertips are 10 mm over the sheet. The camera sends 15 frames a
second, and is two behind.
"""

import argparse
import logging
from dataclasses import replace

import numpy as np

from benchmarks.rooms import random_hand, random_light, random_rig
from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError
from robodraw.jobs.job import connected
from robodraw.jobs.operator import Operator
from robodraw.jobs.supervisors.guard import HAND
from robodraw.jobs.supervisors.watch import camera_watch
from robodraw.machine.motion.program import compile_program
from robodraw.simulator.dry_run import DryRun, scratch_home, simulated_calibration
from robodraw.vision.camera.calibration import save_calibration

RIGS = [("grbl-servo", "a4"), ("dexarm", "a5"), ("grbl-servo", "a5")]
OVER_SHEET = 10.0  # mm
GIVE_UP = 3.0  # seconds, after which a hand counts as missed


class Hands:
    """One after another, each a moment after the machine has started again. Half appear at once."""

    def __init__(self, run, rng, count):
        self.run, self.rng, self.left = run, rng, count
        self.hand, self.due, self.noticed, self.still = None, np.inf, [], []
        self.false_stops, self.missed, self.gone_at = 0, [], -np.inf

    def place(self):
        now = self.run.machine.now
        if self.hand and now > self.hand[0] + GIVE_UP:
            optics = self.run.hardware.camera.renderer.optics
            self.missed.append((optics.skin, optics.sleeve))
            self.leave()
            self.machine_started()
        if not self.hand and self.left and now > self.due:
            self.come(now)
        if not self.hand:
            return None
        over_at, tips, way, speed, inside = self.hand
        return tuple(tips + way * max(inside - (now - over_at) * speed, 0))

    def come(self, now):
        rng, sheet, renderer = self.rng, self.run.sheet, self.run.hardware.camera.renderer
        renderer.optics = random_hand(rng, renderer.optics)
        angle = np.radians(renderer.optics.reach_from)
        way, tips = np.array([np.sin(angle), -np.cos(angle)]), rng.uniform(20, np.subtract(sheet.size, 20))
        tips = transform(tips[None], sheet.to_bed)[0]
        back = np.arange(0, 400.0)
        path = transform(tips + back[:, None] * way, np.linalg.inv(sheet.to_bed))
        inside = back[np.minimum(path, sheet.size - path).min(axis=1) > OVER_SHEET].max()
        speed = rng.uniform(150, 1000) if rng.integers(2) else 1e9
        self.hand, self.left = (now + 100 / speed, tips, way, speed, inside), self.left - 1

    def leave(self):
        self.hand, self.due, self.gone_at = None, np.inf, self.run.machine.now

    def machine_started(self):
        self.due = self.run.machine.now + self.rng.uniform(0.8, 1.6)

    def watch_over(self, guard):
        objection, after_objection, objected = guard.objection, guard.after_objection, [0.0]
        machine = self.run.machine

        def note_time(job):
            objected[0] = machine.now
            return objection(job)

        def measure(job, reason):
            if reason == HAND and self.hand:
                self.noticed.append(objected[0] - self.hand[0])
                self.still.append(came_to_rest(machine) - self.hand[0])
            elif reason == HAND and machine.now > self.gone_at + 1:
                self.false_stops += 1
            self.leave()
            after_objection(job, reason)
            self.machine_started()

        guard.objection, guard.after_objection = note_time, measure


def came_to_rest(machine):
    """In X and Y; lifting a pen on Z takes a little longer."""
    tracks = machine.paper.tracks[-4:]
    points, times = (
        np.concatenate([getattr(track, part) for track in tracks]) for part in ("points", "times")
    )
    return times[1:][np.abs(np.diff(points, axis=0)).max(axis=1) > 1e-6].max(initial=0)


def trial(seed, count, desk=None):
    rng = np.random.default_rng(seed)
    machine, paper = RIGS[seed % len(RIGS)]
    profile, sheet, optics = random_rig(rng, machine, paper, (1280, 720))
    optics = replace(optics, desk=tuple(desk or optics.desk))
    with scratch_home(profile, sheet):
        save_calibration(profile, simulated_calibration(profile, sheet, optics=optics))
        run = DryRun(profile, sheet, optics=replace(random_light(rng, optics), glance_zoom=1))
        hands, camera = Hands(run, rng, count), run.hardware.camera
        camera.hand = hands.place
        camera.draw_by_hand([rng.uniform(10, np.subtract(sheet.size, 10), (4, 2))])
        rig, ending, seconds = replace(run.rig, operator=Operator()), "", run.machine.now
        rig.operator.request = lambda: None if hands.left or hands.hand else "stop"
        try:
            with (
                camera_watch(rig, sheet, 0.5, shared=True) as watch,
                connected(rig, None, [watch.guard, watch.observer]) as job,
            ):
                hands.watch_over(watch.guard)
                job.begin("plot")
                hands.machine_started()
                while True:
                    line = rng.uniform(10, np.subtract(sheet.size, 10), (3, 2))
                    job.draw(compile_program(Drawing([line], sheet.size), profile, sheet))
        except RobodrawError as error:
            if hands.left or hands.hand:
                ending = f"; ENDED: {str(error).splitlines()[0]}"
    print(
        f"{seed}: {machine}, {paper}, desk {optics.desk}: {len(hands.still)} seen, missed {hands.missed},"
        f" {hands.false_stops} false stops in {run.machine.now - seconds:.0f} s; noticed by"
        f" {max(hands.noticed, default=0):.2f} s, still by {max(hands.still, default=0):.2f} s{ending}",
        flush=True,
    )
    return machine, hands


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rooms", type=int, default=9)
    arguments.add_argument("--hands", type=int, default=7, help="in each room")
    arguments.add_argument("--seed", type=int, default=600)
    arguments.add_argument("--desk", type=int, nargs=3, metavar=("R", "G", "B"), help="in every room")
    arguments = arguments.parse_args()
    logging.disable(logging.WARNING)
    trials = [
        trial(arguments.seed + room, arguments.hands, arguments.desk) for room in range(arguments.rooms)
    ]
    for machine in dict(RIGS):
        own = [hands for name, hands in trials if name == machine]
        missed = sum(len(hands.missed) for hands in own)
        for what in ("noticed", "still"):
            times = np.array([time for hands in own for time in getattr(hands, what)] or [np.nan])
            print(
                f"{machine}, {what}: median {np.median(times):.2f} s, {times.max():.2f} s at worst,"
                f" {(times <= 0.5).sum()} of {len(times) + missed} within 0.5 s"
            )


if __name__ == "__main__":
    main()

"""Simulated visitors in a row at `continue --exhibit`, each with their own hand, light and beginning.

A small sheet and camera keep it affordable. Some visitors pause between lines, reach in while the machine
draws, or take their sheet at once. `--first N --visitors 1` replays one. Memory is read from /proc.
"""

import gzip
import json
import mmap
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import parser, use_shared
from benchmarks.rooms import random_hand, random_light
from robodraw import workbench
from robodraw.core.drawing import transform
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions
from robodraw.jobs.continuing import SharedSheet
from robodraw.jobs.events import Caution, DrawingBegan
from robodraw.jobs.supervisors.events import AwaitingSheet, SheetFailed, SheetFinished, YourTurn
from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.dry_run import DryRun, scratch_home, simulated_calibration
from robodraw.simulator.paper import Paper
from robodraw.vision.camera.calibration import save_calibration

OPTICS = Optics(size=(640, 480), fill=0.75, glance_zoom=0.3, ink_scale=5.0)
STALLED = 240.0  # simulated seconds for one visitor
GRACE = 0.5  # seconds that the machine has to stop


class Day:
    """Stands in for the simulated operator's ears."""

    def __init__(self, run, starts, count, seed, first):
        self.run, self.starts, self.count, self.seed, self.first = run, starts, count, seed, first
        self.person, self.camera = run.operator.person, run.hardware.camera
        self.finished = self.failed = self.stalled = self.interruptions = self.stops = self.under_hand = 0
        self.since, self.hand_since, self.meddles, self.megabytes = 0.0, None, False, []
        self.began = time.process_time()
        self.next_visitor()
        self.swap_sheet()

    @property
    def served(self):
        return self.finished + self.failed + self.stalled

    @property
    def visitor(self):
        return self.first + self.served

    def next_visitor(self):
        self.rng = np.random.default_rng([self.seed, self.visitor])
        self.camera.set_up(random_hand(self.rng, random_light(self.rng, OPTICS)))

    def tell(self, event):
        rng, person = self.rng, self.person
        if isinstance(event, AwaitingSheet):
            person.reach(deed=self.swap_sheet, after=self.served % 5 / 8, busy=0.4)
            self.next_visitor()
        elif isinstance(event, YourTurn):
            lines, self.meddles = self.start(), rng.random() < 0.25
            for part in (lines[:1], lines[1:]) if len(lines) > 1 and rng.random() < 0.25 else (lines,):
                person.reach(part[0][0], lambda part=part: person.draw(part), rng.uniform(0.2, 1.5), 0.4)
        elif isinstance(event, DrawingBegan) and self.meddles:
            self.meddles, self.interruptions = False, self.interruptions + 1
            person.reach(rng.uniform(25, np.subtract(self.run.sheet.size, 25)), after=rng.uniform(0, 2))
        elif isinstance(event, Caution):
            self.stops += "entered" in event.text
        elif isinstance(event, SheetFinished | SheetFailed):
            self.finished += isinstance(event, SheetFinished)
            self.failed += isinstance(event, SheetFailed)
            if isinstance(event, SheetFailed):
                print(f"Visitor {self.visitor - 1}: {event.reason}", flush=True)
            self.since = self.run.machine.now
            self.megabytes.append(resident_megabytes())
            if self.served % 10 == 0:
                print(self, flush=True)
        self.watch_hand()

    def request(self):
        self.watch_hand()
        if self.run.machine.now > self.since + STALLED:
            print(f"Visitor {self.visitor} was never answered, in {self.camera.optics}.", flush=True)
            self.stalled, self.since = self.stalled + 1, self.run.machine.now
            self.tell(AwaitingSheet(0))
            self.tell(YourTurn(True, None))
        return "stop" if self.served >= self.count else None

    def watch_hand(self):
        """Count each hand under which the pen still moves after the grace."""
        machine, sheet, tips = self.run.machine, self.run.sheet, self.camera.hand()
        place = tips and transform(np.array([tips]), np.linalg.inv(sheet.to_bed))[0]
        if tips is None or np.minimum(place, sheet.size - place).min() < 10:
            self.hand_since = None
        elif self.hand_since is None:
            self.hand_since = machine.now, None
        elif machine.now > self.hand_since[0] + GRACE:
            here = np.array(machine.true_position)
            if self.hand_since[1] is None:
                self.hand_since = self.hand_since[0], here
            elif np.abs(here - self.hand_since[1]).max() > 0.15:  # powering the motors takes 0.1 mm
                print(f"The machine moved under the hand of visitor {self.visitor}.", flush=True)
                self.under_hand, self.hand_since = self.under_hand + 1, (np.inf, None)

    def swap_sheet(self):
        machine = self.run.machine
        machine.paper = machine.body.paper = Paper()  # the simulator's own record would grow all day
        self.person.swap_sheet()
        self.camera.sheet_shift = tuple(self.rng.uniform(-1.2, 1.2, 2))

    def start(self):
        strokes, size = self.starts[self.rng.integers(len(self.starts))], np.array(self.run.sheet.size)
        points = np.concatenate(strokes)
        zoom = self.rng.uniform(20, 32) / np.ptp(points, axis=0).max()
        middle = size / 2 + self.rng.uniform(-0.1, 0.1, 2) * size
        return [
            (stroke - (points.min(axis=0) + points.max(axis=0)) / 2) * (zoom, -zoom) + middle
            for stroke in strokes
        ]

    def __str__(self):
        early = self.megabytes[min(len(self.megabytes), 20) - 1]
        return (
            f"{self.served} visitors: {self.finished} finished, {self.failed} failed, {self.stalled} stalled;"
            f" {self.interruptions} reached in, {self.stops} stops, {self.under_hand} under a hand;"
            f" {early:.0f} MB after 20, {self.megabytes[-1]:.0f} now, {max(self.megabytes):.0f} at most;"
            f" {self.run.machine.now / 60:.0f} simulated min, {time.process_time() - self.began:.0f} CPU s"
        )


def span(strokes):
    return np.ptp(np.concatenate(strokes), axis=0).max()


def read_starts(path):
    """A line at a time, or the whole file's memory would hide any growth."""
    starts = []
    with gzip.open(path, "rt") as lines:
        for record in (json.loads(line) for line in lines if '"test"' in line):
            strokes = [np.array(stroke[:2], float).T for stroke in record["drawing"]]
            start = strokes[: len(strokes) // 2]
            if start and span(start[:1]) > 0.6 * span(start) > 0:
                starts.append(start)
    return starts


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--visitors", type=int, default=200)
    arguments.add_argument("--first", type=int, default=1, help="the number of the first visitor")
    arguments.add_argument("--method", default="fast")
    arguments.add_argument("--seed", type=int, default=1)
    arguments = arguments.parse_args()
    starts = read_starts(use_shared(arguments) / "strokes/quickdraw.ndjson.gz")
    profile, options = load_profile(REFERENCE), PlanOptions.parse(method=arguments.method, paper="a6")
    with tempfile.TemporaryDirectory() as gallery:
        sheet = SharedSheet(None, profile, options, ContinueOptions(exhibit=True, gallery=Path(gallery)))
        with scratch_home(profile, sheet.sheet):
            calibration = simulated_calibration(profile, sheet.sheet, optics=replace(OPTICS, noise=1.5))
            save_calibration(profile, calibration)
            run = DryRun(profile, sheet.sheet, optics=OPTICS)
            day = Day(run, starts, arguments.visitors, arguments.seed, arguments.first)
            run.operator.tell, run.operator.request = day.tell, day.request
            workbench.continue_drawing(run.rig, sheet)
        print(f"{day}; {len(list(Path(gallery).iterdir()))} pictures")


if __name__ == "__main__":
    main()

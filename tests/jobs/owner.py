"""A person at a simulated machine, who knows only what the prompts say, and the trial of one interruption."""

import random
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Drawing, Pen, transform
from robodraw.core.errors import RobodrawError
from robodraw.jobs.journal import Journal, discard_job, job_folders, unfinished
from robodraw.jobs.landmark import find_landmark
from robodraw.jobs.operator import ENTER, Operator
from robodraw.jobs.plot import plot, resume
from robodraw.machine.motion.program import compile_program
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet, save_taught_sheet
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.machine.bench import farthest, length, placed

PORT = "simulated"
RED = Pen("red", "#ff0000")
FAULTS = ["link", "reset", "kill", "error", "alarm"]


class Owner(Operator):
    """`way` answers a lost position, where it is offered: y (origin), l (landmark) or s (unmoved)."""

    yes, present = False, True

    def __init__(self, sim, way="y"):
        self.sim, self.way, self.questions = sim, way, []

    def choose(self, question, keys, status="", *, fresh=False):
        self.questions.append(question)
        if "touches the paper" in question:
            body = self.sim.body
            height = body.z - body.paper_height(body.x, body.y)
            if height < 0.06:
                return ENTER
            key, step = ("2", "step 1 mm") if height > 0.99 else ("1", "step 0.1 mm")
            return "d" if status.endswith(step) else key
        if "does not know its place" in question or "Put the pen at" in question:
            way = self.way if self.way in keys else "y"
            if way != "s":
                self.sim.place(*(self.landmark if way == "l" else self.sim.profile.motion.rest))
            return way
        if "really there" in question:
            return "n"
        return keys[0]


class Bench:
    """A machine with a small job on it. Its paper is taught where the profile asks for that."""

    def __init__(self, machine="grbl-servo", pens=(), changes=None, **options):
        self.profile = profile = load_profile(machine).changed(**changes or {})
        self.surface = (0.004, -0.003, -20.0 if profile.arm else 0.0) if profile.pen.taught else None
        self.sheet = Sheet(size=(100, 100), corner=(0, 0), surface=self.surface)
        if self.surface:
            save_taught_sheet(profile, self.sheet)
        self.strokes = placed(profile)
        on_bed = [transform(stroke, np.linalg.inv(profile.axes.from_bed)) for stroke in self.strokes]
        self.program = compile_program(Drawing(on_bed, (100, 100), "mm", list(pens)), profile, self.sheet)
        self.planned = (
            self.program.ink(profile).mapped(lambda bed: transform(bed, profile.axes.from_bed)).strokes
        )
        self.renew(**options)

    def renew(self, **options):
        self.sim = simulated_machine(self.profile, surface=self.surface, **options)

    def plot(self, operator=None, supervisor=None, fault=None, **options):
        journal = Journal.new(self.profile, PORT, "job.svg", sheet=self.sheet)
        return plot(
            self._open(fault),
            self.program,
            self.profile,
            operator or Operator(),
            journal,
            supervisor,
            **options,
        )

    def resume(self, operator=None, supervisor=None, fault=None, **options):
        journal = unfinished()[0]
        if isinstance(operator, Owner) and operator.way == "l":
            drawn = self.program.ink(self.profile, journal.progress(0))
            if drawn.strokes:
                operator.landmark = transform(find_landmark(drawn)[None], self.profile.axes.from_bed)[0]
        return resume(self._open(fault), journal, operator or Operator(), supervisor, **options)

    def compare(self):
        self.sim.settle()
        drawn = self.sim.paper.strokes
        twice = length(drawn) / length(self.planned) - 1
        return Comparison(farthest(self.planned, drawn), farthest(drawn, self.planned), twice)

    def _open(self, fault):
        port = self.sim.open()
        if fault:
            self.sim.inject(fault)
        return port


class Comparison(NamedTuple):
    missing: float  # mm from the planned ink to the nearest on the paper, at worst
    stray: float  # mm, the other way round
    twice: float  # share of the planned length

    @property
    def right(self):
        return self.missing <= 0.1 and self.stray <= 0.1 and self.twice <= 0.05


def interruptions(machine, seed):
    """Endless trials of (what happened, the paper after resuming), each with a fault at a random byte."""
    bench, chance = Bench(machine), random.Random(f"{machine} {seed}")
    bench.plot(Owner(bench.sim))
    size = bench.sim.bytes_received
    kinds = FAULTS + ["damage"] * (bench.profile.link.dialect in ("marlin", "dexarm"))
    while True:
        fault = Fault(chance.choice(kinds), chance.randrange(size))
        resets, way = chance.random() < 0.5, chance.choice("yls")
        bench.renew(resets_on_open=resets)
        story = f"{machine}: {fault}, resets_on_open={resets}, way={way}"
        try:
            bench.plot(Owner(bench.sim), fault=fault)
            if fault.kind != "damage":  # which a resend mends with no stop
                continue  # it came after the last line that it could spoil
        except (RobodrawError, HostKilled):
            try:
                if unfinished():
                    bench.resume(Owner(bench.sim, way))
                elif not length(bench.sim.paper.strokes):  # it had not begun; touching the paper leaves a dot
                    bench.plot(Owner(bench.sim))
            except RobodrawError as error:  # the paper will show what is missing
                story += f", then: {error}"
        for folder in job_folders():
            discard_job(folder)
        yield story, bench.compare()


class Typist(Operator):
    """Presses these keys in turn. A function among them is called instead, and may return a key."""

    yes, present = False, True

    def __init__(self, *keys):
        self.keys, self.questions = list(keys), []

    def choose(self, question, keys, status="", *, fresh=False):
        key = self.enter_text(question)
        assert key in keys, f"{key!r} does not answer {question!r}"
        return key

    def enter_text(self, question):
        self.questions.append(question)
        key = self.keys.pop(0)
        return (key() or self.enter_text(question)) if callable(key) else key


class Asking(Typist):
    """Also makes one request while the machine draws, as soon as `when()` holds. `interrupt` is Ctrl-C."""

    def __init__(self, wish, when, *keys):
        super().__init__(*keys)
        self.wish, self.when, self.yes = wish, when, not keys

    def request(self):
        if not (self.wish and self.when()):
            return None
        wish, self.wish = self.wish, None
        if wish == "interrupt":
            raise KeyboardInterrupt
        return wish

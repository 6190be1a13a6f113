"""People at a simulated machine, and a small job for them."""

from typing import NamedTuple

import numpy as np

from robodraw import workbench
from robodraw.core.drawing import Drawing, Pen, transform
from robodraw.jobs import questions
from robodraw.jobs.job import connected
from robodraw.jobs.journal import Journal, open_journals
from robodraw.jobs.landmark import find_landmark
from robodraw.jobs.operator import Operator
from robodraw.jobs.plot import draw_sheets
from robodraw.jobs.rig import Rig
from robodraw.jobs.unfinished import find_job
from robodraw.machine.motion.program import compile_program
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet, save_taught_sheet
from robodraw.pipeline import Plan
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.rig import PORT, SimulatedHardware, SimulatedOperator
from tests.machine.bench import farthest, length, placed

RED = Pen("red", "#ff0000")


def unfinished():
    return [Journal.open(journal.folder) for journal in open_journals()]


class Requests:
    """Makes one request while the machine draws, as soon as `when()` holds. `interrupt` is Ctrl-C."""

    wish = None

    def asking(self, wish, when):
        self.wish, self.when = wish, when
        return self

    def request(self):
        if not (self.wish and self.when()):
            return None
        wish, self.wish = self.wish, None
        if wish == "interrupt":
            raise KeyboardInterrupt
        return wish


class Nobody(Requests, Operator):
    """Said --yes and left."""

    def __init__(self):
        self.events = []

    def tell(self, event):
        self.events.append(event)
        super().tell(event)


class Owner(Requests, SimulatedOperator):
    """`way` answers a lost position, where it is offered: origin, landmark or stop."""

    def __init__(self, sim, way="origin"):
        super().__init__(SimulatedHardware(sim))
        self.sim, self.way, self.questions = sim, way, []

    def answer(self, question):
        self.questions.append(question)
        if isinstance(question, questions.PlacePen) and self.way in question.places[1:]:
            if self.way == "landmark":
                self.sim.place(*self.landmark)
            return self.way
        return super().answer(question)


class Script(Nobody):
    """Gives these answers in turn. A function among them is called instead, and may return one."""

    yes, present = False, True

    def __init__(self, *answers):
        super().__init__()
        self.answers, self.questions = list(answers), []

    def answer(self, question):
        self.questions.append(question)
        answer = self.answers.pop(0)
        if callable(answer):
            return answer() or self.answer(question)
        assert answer in question.choices or question.pad or not question.choices, (answer, question)
        return answer


class Faulty(SimulatedHardware):
    """The fault counts its bytes from the opening of the port."""

    fault = None

    def open_port(self, port, link):
        opened = self.machine.open()
        if self.fault:
            self.machine.inject(self.fault)
        return opened


class Bench:
    """A machine with a small job on it. Its paper is taught where the profile asks for that."""

    def __init__(self, machine="grbl-servo", pens=(), changes=None, **options):
        self.profile = profile = load_profile(machine).changed(**changes or {})
        if changes:  # as a file that has gone, so that resuming keeps them
            self.profile = profile = profile.model_copy(update={"name": f"changed-{machine}"})
        self.surface = (0.004, -0.003, -20.0 if profile.arm else 0.0) if profile.pen.taught else None
        self.sheet = Sheet(size=(100, 100), corner=(0, 0), surface=self.surface)
        if self.surface:
            save_taught_sheet(profile, self.sheet)
        self.strokes = placed(profile)
        on_bed = [transform(stroke, np.linalg.inv(profile.axes.from_bed)) for stroke in self.strokes]
        self.drawing = Drawing(on_bed, (100, 100), "mm", list(pens))
        self.program = compile_program(self.drawing, profile, self.sheet)
        self.planned = (
            self.program.ink(profile).mapped(lambda bed: transform(bed, profile.axes.from_bed)).strokes
        )
        self.port = PORT
        self.renew(**options)

    @property
    def plan(self):
        return Plan(self.drawing, self.sheet, self.profile, 0.5, given=self.program)

    def renew(self, **options):
        self.sim = simulated_machine(self.profile, surface=self.surface, **options)

    def rig(self, operator=None, fault=None, **options):
        hardware = Faulty(self.sim)
        hardware.fault = fault
        return Rig(self.profile, self.port, operator or Nobody(), hardware=hardware, **options)

    def plot(self, operator=None, fault=None, copies=1, **options):
        return workbench.plot(self.rig(operator, fault, **options), [self.plan] * copies, "job.svg")

    def plot_watched(self, operator, *supervisors):
        rig = self.rig(operator)
        with connected(rig, Journal.new(rig, "job.svg", sheet=self.sheet), supervisors) as job:
            draw_sheets(job, [self.plan])

    def resume(self, operator=None, fault=None, **options):
        folder, rig = find_job(), self.rig(operator, fault)
        if getattr(operator, "way", None) == "landmark":
            drawn = self.program.ink(self.profile, Journal.open(folder).progress(0))
            if (point := find_landmark(drawn, self.program.ink(self.profile))) is not None:
                operator.landmark = transform(point[None], self.profile.axes.from_bed)[0]
        return workbench.resume(folder, rig.operator, hardware=rig.hardware, **options)

    def compare(self):
        self.sim.settle()
        drawn = self.sim.paper.strokes
        twice = length(drawn) / length(self.planned) - 1
        return Comparison(farthest(self.planned, drawn), farthest(drawn, self.planned), twice)


class Comparison(NamedTuple):
    missing: float  # mm from the planned ink to the nearest on the paper, at worst
    stray: float  # mm, the other way round
    twice: float  # share of the planned length

    @property
    def right(self):
        return self.missing <= 0.1 and self.stray <= 0.1 and self.twice <= 0.05

"""The real job, with the real sender, on a simulated machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from robodraw.core.drawing import Pen
from robodraw.jobs.job import Supervisor
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import Rehearsal
from robodraw.jobs.plot import plot
from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, taught_sheet
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.paper import Paper
from robodraw.simulator.preview.recording import Recording, recording_of


class DryRun(Rehearsal):
    """A simulated machine, and the operator who stands by it and notes each change of pen."""

    def __init__(self, profile: Profile, paper: Paper | None = None) -> None:
        self.profile = profile
        taught = taught_sheet(profile)
        self.machine = simulated_machine(profile, paper=paper, surface=taught.surface if taught else None)
        self.journal = Journal.unsaved(profile)
        self._pen_changes: list[tuple[float, Pen]] = []

    def plot(self, program: Program, supervisor: Supervisor | None = None) -> None:
        plot(self.machine.open(), program, self.profile, self, self.journal, supervisor)

    def recording(self, sheet: Sheet, pen_width: float) -> Recording:
        return recording_of(self.machine.paper.tracks, self._pen_changes, pen_width, sheet, self.profile)

    def true_z(self) -> float:
        return self.machine.body.z

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._pen_changes.append((self.machine.now, self.journal.record.pen or Pen()))
        yield

"""The whole jobs: plot a program, trace its outline, or resume a journal."""

from robodraw.jobs import steps
from robodraw.jobs.job import Job, Outcome, Supervisor
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import Operator
from robodraw.machine.drivers import Port
from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Profile


def plot(
    port: Port,
    program: Program,
    profile: Profile,
    operator: Operator,
    journal: Journal,
    supervisor: Supervisor | None = None,
    *,
    unlock: bool = False,
) -> Outcome:
    with Job(port, profile, operator, journal, supervisor, unlock=unlock) as job:
        job.begin(program)
        job.draw(program)
    return job.outcome


def resume(
    port: Port,
    journal: Journal,
    operator: Operator,
    supervisor: Supervisor | None = None,
    *,
    port_name: str | None = None,
    unlock: bool = False,
) -> Outcome:
    journal.claim()
    try:
        journal.update(port=port_name or journal.record.port)
        with Job(port, journal.profile, operator, journal, supervisor, unlock=unlock) as job:
            job.carry_on()
    finally:
        journal.close()
    return job.outcome


def outline(
    port: Port, program: Program, operator: Operator, journal: Journal, *, unlock: bool = False
) -> None:
    """Go around the ink's bounds with the pen up. The journal only lends its profile, sheet and port."""
    with Job(port, journal.profile, operator, journal, unlock=unlock) as job:
        tour = steps.outline(program, job.profile, journal.record.sheet)
        job.begin(program, "Trace its outline with the pen up?")
        job.run(tour)

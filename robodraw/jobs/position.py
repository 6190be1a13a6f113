"""Settling where the pen is before anything is drawn. A wrong guess here shifts the whole drawing."""

import logging
import math

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.jobs import steps
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import ENTER, Declined, Operator, Rehearsal
from robodraw.jobs.steering import Steering, travel
from robodraw.machine.drivers import Driver, MachineFault
from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import taught_sheet

log = logging.getLogger(__name__)

SAME_PLACE = 0.5  # mm


def require_taught(profile: Profile) -> None:
    if profile.pen.taught and not ((sheet := taught_sheet(profile)) and sheet.surface):
        raise RobodrawError(
            f"{profile.name} could drive its pen into the table, as it does not know the paper's height;"
            f" teach it with `robodraw calibrate paper --machine {profile.name}`."
        )


def origin_in_words(profile: Profile) -> str:
    x, y = profile.motion.rest
    touching = ", its tip on the paper" * profile.pen.touch_off
    if (x, y) != (0, 0) or not profile.bed:
        return f"X{x:g} Y{y:g}{touching}"
    corner = profile.bed.origin.replace("-", " ") + " corner" * (profile.bed.origin != "centre")
    return f"the origin (the sheet's {corner}{touching})"


class Locator:
    """Gives a machine its coordinates, and keeps what the journals on its port say of them true."""

    def __init__(self, machine: Driver, operator: Operator, journal: Journal, *, unlock: bool) -> None:
        self.machine, self.operator, self.journal, self.unlock = machine, operator, journal, unlock
        self.neighbours = journal.neighbours()
        if machine.restarted or machine.alarm:
            self._void_origins()

    def start(self, question: str, program: Program | None) -> None:
        """For a new job: home, or have the pen placed."""
        self._require_hands()
        self.clear_alarm()
        # After an interruption the pen is not at the origin, and the firmware may know that.
        left_here = [journal for journal in self.neighbours if not journal.record.disturbed]
        if self.operator.yes and not self.machine.can_home and self._restore(left_here):
            log.info("Keeping the origin of the interrupted job, which the machine still knows.")
        else:
            self.take_origin(question)
            self._touch_paper(program, 0)
        self._settle()

    def recover(self, program: Program, progress: float) -> None:
        """For an interrupted job: by the firmware's count, by homing, or by the user's word."""
        if not (self._restore([self.journal, *self.neighbours]) and self._believes_count(program, progress)):
            self._require_hands()
            self.clear_alarm()
            if self._finds_itself() or self.operator.yes:
                if not self._finds_itself():
                    origin = origin_in_words(self.machine.profile)
                    log.info("The machine does not know its place; taking the pen to be at %s.", origin)
                self.take_origin("Carry on?", new_job=False)
            else:
                self._ask_where()
            self._touch_paper(program, progress)
        self._settle()

    def clear_alarm(self) -> None:
        """A machine that can home is cleared by that. No other is unlocked on --yes alone."""
        machine = self.machine
        if not machine.alarm or machine.can_home:
            return
        locked = f"The machine is locked by an alarm ({machine.alarm})"
        if not self.unlock and self.operator.yes:
            raise RobodrawError(
                f"{locked}; remove the cause, put the pen at {origin_in_words(machine.profile)}"
                " and run again with --unlock."
            )
        if not self.unlock and not self.operator.agrees(f"{locked}. If the cause is removed, unlock it?"):
            raise Declined
        machine.unlock()

    def take_origin(self, question: str, *, new_job: bool = True) -> None:
        machine, profile = self.machine, self.machine.profile
        if not self._finds_itself():
            self._place_at_origin(question, new_job=new_job)
            return
        move = "move to its start pose" if profile.reach.absolute else "home"
        if not self.operator.confirm(
            f"The machine will first {move}; keep clear. " * machine.can_home + question
        ):
            raise Declined
        self.disturb()
        if machine.can_home:
            log.info("Homing; keep clear of the machine.")
            machine.home()

    def disturb(self) -> None:
        """The machine is about to leave the place where other jobs stopped."""
        for journal in self.neighbours:
            journal.update(disturbed=True, stopped_at=None)

    def note_stop(self, error: BaseException, *, drawing: bool) -> None:
        if isinstance(error, MachineFault) and not error.position_kept:
            self._void_origins()
        elif drawing and (not isinstance(error, MachineFault) or error.pen_lifted):
            self.journal.update(stopped_at=self.machine.position())

    def advice(self) -> str:
        """What the user must know of the pen's place before a resume."""
        record, profile = self.journal.record, self.machine.profile
        parked = record.stopped_at and math.dist(record.stopped_at[:2], profile.motion.rest) < SAME_PLACE
        if self._finds_itself() or (parked and not profile.pen.touch_off):
            return ""
        asks = f"resume asks where the pen is; with --yes, first put it at {origin_in_words(profile)}."
        if record.origin is None or self.machine.greeted or parked:
            return f"The machine will have lost its place, so {asks}"
        return f"Do not move the pen: the machine knows its place. If it has lost power by then, {asks}"

    def _finds_itself(self) -> bool:
        return self.machine.can_home or self.machine.profile.reach.absolute

    def _void_origins(self) -> None:
        """An origin is a value of the firmware's count. Once that is lost, no later move may revive it."""
        for journal in (self.journal, *self.neighbours):
            journal.update(origin=None)

    def _restore(self, journals: list[Journal]) -> bool:
        name = self.machine.profile.name
        origins = [j.record.origin for j in journals if j.record.origin and j.profile.name == name]
        return bool(origins) and self.machine.restore_origin(origins[0])

    def _believes_count(self, program: Program, progress: float) -> bool:
        """A count that was restarted and then jogged by another sender looks kept, but is off the path."""
        record, profile = self.journal.record, self.machine.profile
        x, y, _ = self.machine.position()
        known = profile.motion.rest, (record.stopped_at or profile.motion.rest)[:2]
        gap = min(steps.distance_ahead(program, progress, (x, y)), *(math.dist((x, y), at) for at in known))
        if gap <= SAME_PLACE or record.disturbed or profile.reach.absolute:
            if not self.operator.confirm("The machine has kept its place, if nobody pushed it. Carry on?"):
                raise Declined
            return True
        doubt = f"The machine reports X{x:.1f} Y{y:.1f}, which is not where the job left it"
        if self.machine.can_home:
            return False
        if self.operator.yes:
            raise RobodrawError(f"{doubt}; run `robodraw resume` without --yes to say where the pen is.")
        return self.operator.agrees(f"{doubt}. Is the pen really there?")

    def _settle(self) -> None:
        self.disturb()
        self.journal.update(origin=self.machine.origin, stopped_at=None, disturbed=False)

    def _place_at_origin(self, question: str, *, new_job: bool) -> None:
        machine, profile = self.machine, self.machine.profile
        # A restart would show Z0, so this is where the last job left the pen.
        raised = new_job and profile.pen.touch_off and abs(machine.position()[2] - profile.pen.up) < 0.02
        if not self.operator.yes:
            question = f"Put the pen at {origin_in_words(profile)}. {question} [y/n]"
            question += "\n  r: yes, but the pen is still raised as the last job left it." * raised
            raised = self._steer(question, ("y", "r") if raised else ("y",)) == "r"
        self._leave_stop()
        machine.set_position(*profile.motion.rest, machine.position()[2] if raised else None)

    def _ask_where(self) -> None:
        machine, journal, profile = self.machine, self.journal, self.machine.profile
        stopped_at, before = journal.record.stopped_at, machine.position()
        places = {"y": f"the pen is at {origin_in_words(profile)}"}
        if landmark := self._landmark():
            places["l"] = f"the pen {'touches' if profile.pen.touch_off else 'is over'} the point ringed in"
            places["l"] += f" {landmark[1]}"
        if stopped_at:
            places["s"] = "nothing has moved the pen since it stopped"
        choices = "".join(f"\n  {key}: {place}" for key, place in (places | {"n": "cancel"}).items())
        journal.update(origin=None)
        key = self._steer(f"The machine does not know its place. Press{choices}", tuple(places))
        self._leave_stop()
        if key == "s" and stopped_at:
            x, y, z = (np.add(stopped_at, machine.position()) - before).tolist()
            machine.set_position(x, y, z if profile.pen.touch_off else None)
        else:
            machine.set_position(*(landmark[0] if key == "l" and landmark else profile.motion.rest))

    def _steer(self, question: str, answers: tuple[str, ...]) -> str:
        steering = Steering(self.machine, self.operator, bounded=False, before_moving=self._leave_stop)
        if (key := steering.until(question, (*answers, "n"))) == "n":
            raise Declined
        return key

    def _leave_stop(self) -> None:
        self.disturb()
        self.journal.update(stopped_at=None)

    def _landmark(self) -> tuple[tuple[float, float], str] | None:
        from robodraw.jobs.landmark import find_landmark, show_landmark

        journal = self.journal
        batch = journal.record.batches[0]
        program = journal.program(batch)
        drawn = program.ink(journal.profile, journal.progress(batch))
        if not drawn.strokes or not journal.folder:
            return None
        landmark, path = find_landmark(drawn), journal.folder / "landmark.png"
        show_landmark(program.ink(journal.profile), drawn, landmark, path)
        x, y = transform(landmark[None], journal.profile.axes.from_bed)[0].tolist()
        return (x, y), str(path)

    def _loses_height(self) -> bool:
        """A 3D printer cannot home Z with a pen fitted, so its Z means nothing on a new connection."""
        profile = self.machine.profile
        return profile.pen.taught and not profile.reach.absolute

    def _require_hands(self) -> None:
        if self._loses_height() and not (self.operator.present or self.operator.rehearsal):
            raise RobodrawError(
                f"{self.machine.profile.name} cannot know the height of its pen until you lower it to the"
                " paper; run this in a terminal."
            )

    def _touch_paper(self, program: Program | None, progress: float) -> None:
        """Give Z its meaning again. The touch leaves a dot, so it is made where this pen's ink begins."""
        if not self._loses_height():
            return
        machine = self.machine
        if isinstance(self.operator, Rehearsal):
            machine.set_position(*machine.position()[:2], self.operator.true_z())
            return
        sheet = self.journal.record.sheet or taught_sheet(machine.profile)
        assert sheet and sheet.surface
        x, y = transform(np.ones((1, 2)), sheet.to_machine(machine.profile))[0].tolist()
        machine.pen_up()
        travel(machine, steps.first_ink(program, progress) if program else (x, y))
        question = "Lower the pen until it touches the paper, then press Enter (n: cancel)."
        if Steering(machine, self.operator, bounded=True).until(question, (ENTER, "n")) == "n":
            raise Declined
        x, y, _ = machine.position()
        machine.set_position(x, y, float(np.dot(sheet.surface, (x, y, 1))))

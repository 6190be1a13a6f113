"""Settling where the pen is before anything is drawn. A wrong guess here shifts the whole drawing."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from robodraw.jobs.events import Note
from robodraw.jobs.journal import open_journals
from robodraw.jobs.operator import Declined, Unanswered
from robodraw.jobs.pen_record import (
    SAME_PLACE,
    PenRecord,
    blank_record,
    find_record,
    is_parked,
    save_record,
)
from robodraw.jobs.questions import OfferHoming, Place, PlacePen, Purpose, Start, TouchPaper, Unlock
from robodraw.jobs.rig import Rig, same_port
from robodraw.jobs.steering import Steering
from robodraw.machine.drivers import Driver, MachineFault, Vector
from robodraw.machine.profile import Profile

SAME_HEIGHT = 0.05  # mm


class Landmark(NamedTuple):
    position: tuple[float, float]  # the machine's X and Y
    picture: Path


class InterruptedJob(NamedTuple):
    """What an interrupted job adds to the search for the pen."""

    is_on_path: Callable[[tuple[float, float]], bool]  # could the machine have run on to there by itself?
    landmark: Callable[[], Landmark | None]
    was_handled: bool  # the user was told to change the pen or the sheet


def origin_in_words(profile: Profile) -> str:
    x, y = profile.motion.rest
    touching = ", its tip on the paper" * profile.pen.touch_off
    if (x, y) != (0, 0) or not profile.bed:
        return f"X{x:g} Y{y:g}{touching}"
    corner = profile.bed.origin.replace("-", " ") + " corner" * (profile.bed.origin != "centre")
    return f"the origin (the sheet's {corner}{touching})"


def last_record(rig: Rig, former_port: str | None = None) -> PenRecord | None:
    """The machine's own record, or else the one that a journal of format 1 holds for it."""
    in_journals = (journal.record.pen_record for journal in open_journals())
    port = former_port or rig.port
    return find_record(rig, former_port) or next(
        (r for r in in_journals if r and same_port(r.port, port)), None
    )


class PenLocator:
    """Gives a machine its coordinates, and keeps the record of its pen true."""

    def __init__(self, machine: Driver, rig: Rig, former_port: str | None = None) -> None:
        self.machine, self.rig, self.operator = machine, rig, rig.operator
        found = last_record(rig, former_port)
        self.record, self._first_use = found or blank_record(rig), found is None
        told_to = machine.profile.motion.homing or machine.profile.reach.absolute
        self._homes = machine.can_home and told_to
        self._may_home = machine.can_home and not (rig.unlock or rig.pen_at)  # or the user has chosen not to
        self._moved = False  # on this connection
        self._counted = self._contradicted = False
        self._shift: Vector | None = None  # from the machine's coordinates to the true ones, if that is known
        if found and found.origin and (machine.restarted or machine.alarm):
            self.note(origin=None)  # or a later move could make the lost count look kept

    @property
    def finds_itself(self) -> bool:
        return self._homes or self.machine.profile.reach.absolute

    @property
    def loses_height(self) -> bool:
        """Homing cannot find the paper, and a 3D printer's Z means nothing on a new connection."""
        profile = self.machine.profile
        return (profile.pen.taught and not profile.reach.absolute) or (profile.pen.touch_off and self._homes)

    def start(self, purpose: Purpose) -> None:
        """For a new job: home, or have the pen placed."""
        self.offer_homing()
        self.find(purpose)

    def offer_homing(self) -> None:
        if self._may_home and not self._homes:
            default = "home" if self.machine.alarm or self.record.homed else "place"
            if (answer := self.operator.ask(OfferHoming(default=default))) == "no":
                raise Declined
            self._homes = answer == "home"

    def recover(self, job: InterruptedJob) -> bool:
        """For an interrupted job. Returns whether the firmware's count was kept, and with it the height."""
        self._homes |= self._may_home and self.record.homed  # the origin must be found as it was before
        self.follow()
        machine, record = self.machine, self.record
        plausible = self._counted and not self._contradicted and not record.doubt
        if plausible and record.position is None and not machine.profile.reach.absolute:
            plausible = job.is_on_path(machine.position()[:2])
        new_height = job.was_handled and machine.profile.pen.touch_off
        if plausible and not new_height and (self.finds_itself or self.rig.pen_at != "origin"):
            self.operator.require(Start(purpose="resume", first="kept"))
            self._settle()
            return True
        self.find("resume", job)
        return False

    def follow(self) -> None:
        """Take up the record's coordinates, by the firmware's count or else by the record's word."""
        machine, record = self.machine, self.record
        self._counted = record.origin is not None and machine.restore_origin(record.origin)
        here, self._shift, self._contradicted = machine.position(), None, False
        if self._counted:
            self._contradicted = record.position is not None and not self._same(here, record.position)
            self._shift = None if self._contradicted else (0.0, 0.0, 0.0)
        elif record.position is not None:
            x, y, z = np.subtract(record.position, here).tolist()
            self._shift = x, y, z

    def clear_alarm(self) -> None:
        """A machine that can home is cleared by that. No other is unlocked on --yes alone."""
        machine = self.machine
        if machine.alarm and not self._homes:
            if not self.rig.unlock:
                self.operator.require(Unlock(alarm=machine.alarm, origin=origin_in_words(machine.profile)))
            if not self._first_use:
                self.note(position=None, parked=False)  # an alarm may have cost steps
            machine.unlock()

    def home(self, purpose: Purpose) -> None:
        machine = self.machine
        self._homes = machine.can_home
        question = Start(purpose=purpose)
        if self._homes:
            question = replace(question, first="start pose" if machine.profile.reach.absolute else "home")
        self.operator.require(question)
        self.lose()
        if self._homes:
            self.operator.tell(Note("Homing; keep clear of the machine."))
            machine.home()
        self._settle(homed=self._homes)

    def lose(self) -> None:
        """The pen is about to go somewhere that cannot be followed."""
        self._shift, self._counted, self._first_use = None, False, False
        self._moved = True
        self.note(position=None, parked=False, origin=None)

    def release(self) -> None:
        """Let go of motors that would otherwise be held, so that the pen can be pushed by hand."""
        self.machine.release()
        if self.machine.restarted and self.record.origin:
            self._counted = False
            self.note(origin=None)

    def before_jogging(self) -> None:
        if not self._first_use:  # with no origin yet, steering is no different from pushing by hand
            self._moved = True
            self.note(position=None, parked=False, jogged=True)

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """While the machine waits for a person, its place is on record, in case that wait never ends."""
        self._note_position()
        yield
        self.note(position=None, parked=False)

    def close(self, error: BaseException | None) -> None:
        fault = error if isinstance(error, MachineFault) else None
        if fault and not fault.position_kept:
            if self._moved or not self._first_use:
                self.note(position=None, parked=False, origin=None)
        elif self._moved and (fault is None or fault.pen_lifted):
            self._note_position()

    def note(self, **changes: Any) -> None:
        changed = self.record.model_copy(update=changes)
        if changed != self.record or not changed.sequence:
            self.record = save_record(changed, self.rig)

    def advice(self) -> str:
        """What the user must know of the pen's place before a resume."""
        record, profile = self.record, self.machine.profile
        if self.finds_itself or (record.parked and not profile.pen.touch_off):
            return ""
        if self.operator.present and not self.operator.yes:  # so they will be asked
            known = record.position is not None or record.origin is not None
            return (
                "Do not move the pen."
                if known
                else "The machine has lost its place; you will be asked for it."
            )
        origin = f"lift it, put it at {origin_in_words(profile)} and pass --pen-at origin"
        if record.position is not None:
            return (
                f"Do not move the pen; with --yes, pass --pen-at stop to say so. If it has moved, {origin}."
            )
        if record.origin is not None:
            return f"Do not move the pen: the machine may still know its place. If it does not, {origin}."
        return f"The machine has lost its place, so resume asks where the pen is; with --yes, {origin}."

    def _note_position(self) -> None:
        position = None
        if self._shift is not None and not self.machine.alarm:
            x, y, z = np.add(self.machine.position(), self._shift).tolist()
            position = x, y, z
        self.note(position=position, parked=is_parked(position, self.machine.profile))

    def _same(self, first: Vector, second: Vector) -> bool:
        level = not self.machine.profile.pen.touch_off or abs(first[2] - second[2]) < SAME_HEIGHT
        return level and math.dist(first[:2], second[:2]) < SAME_PLACE

    def _settle(self, **changes: Any) -> None:
        self._shift, self._moved, self._first_use = (0.0, 0.0, 0.0), True, False
        self.note(position=None, parked=False, jogged=False, origin=self.machine.origin, doubt="", **changes)

    def find(self, purpose: Purpose, job: InterruptedJob | None = None) -> None:
        if self.loses_height and not self.operator.can_answer(TouchPaper()):
            raise Unanswered(TouchPaper())
        self.clear_alarm()
        if self.finds_itself:
            self.home(purpose)
        else:
            self.follow()
            self._place(purpose, job)

    def _place(self, purpose: Purpose, job: InterruptedJob | None) -> None:
        """By --pen-at, by a record that leaves no doubt, or by asking."""
        machine, profile = self.machine, self.machine.profile
        question, landmark = self._where(purpose, job), None
        if place := self.rig.pen_at:
            if place not in question.places and not (place == "stop" and self._shift):
                reason = question.doubt or "robodraw has not moved this machine before"
                raise Unanswered(replace(question, doubt=f"--pen-at stop cannot be followed. {reason}"))
            self.operator.require(Start(purpose=purpose))
            answer = str(place)
        else:
            if job and question.doubt and self.operator.can_answer(question) and (landmark := job.landmark()):
                question = replace(question, places=(*question.places, "landmark"), picture=landmark.picture)
            if self.operator.can_answer(question) and not question.doubt:
                self.release()
            answer = Steering(machine, self.operator, False, self.before_jogging).until(question)
            if answer == "origin" and self._shift and not self.operator.can_answer(question):
                # Only the record has spoken, and it may be of a stop just short of the origin.
                answer = "stop"
        if answer == "no":
            raise Declined
        if answer == "stop" and self._shift:
            x, y, z = np.add(machine.position(), self._shift).tolist()
            self.lose()
            machine.set_position(x, y, z if profile.pen.touch_off else None)
        elif answer != "reported":
            self.lose()
            machine.set_position(
                *(landmark.position if landmark and answer == "landmark" else profile.motion.rest)
            )
        self._settle(homed=self.record.homed and answer != "origin")

    def _where(self, purpose: Purpose, job: InterruptedJob | None) -> PlacePen:
        record, profile = self.record, self.machine.profile
        question = PlacePen(purpose=purpose, origin=origin_in_words(profile))
        if self._moved and record.position is None:  # `setup` has pushed it about on purpose
            return question
        at_origin = record.position and self._same(record.position, (*profile.motion.rest, profile.pen.down))
        if (self._first_use and job is None) or (at_origin and not self._contradicted and not record.doubt):
            return replace(question, default="origin")
        places: tuple[Place, ...] = ("origin", "stop") if self._shift else ("origin",)
        if self._contradicted:
            x, y, _ = self.machine.position()
            doubt = f"The machine reports X{x:.1f} Y{y:.1f}, which is not where robodraw left it"
            return replace(question, places=("origin", "reported"), doubt=doubt)
        if record.doubt or record.position is None:
            cut_off = "The machine was cut off while it moved, so its pen may be anywhere, and on the paper"
            return replace(question, places=places, doubt=record.doubt or cut_off)
        x, y, _ = record.position
        doubt = f"The pen was left at X{x:.1f} Y{y:.1f}, and the machine cannot tell if it is still there"
        if record.parked:
            doubt = (
                "The pen was left raised, and the machine cannot tell if it has been set on the paper since"
            )
        # Before a new sheet people push the carriage home, which only powered motors rule out.
        held = self._counted and math.isinf(self.machine.release_seconds)
        kept = job is None and held and not record.jogged and not profile.pen.touch_off
        return replace(question, places=places, doubt=doubt, default="stop" if kept else None)

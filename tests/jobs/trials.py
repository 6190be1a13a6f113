"""Plots that are interrupted at random, on machines and by owners that vary, and then finished."""

import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.jobs.questions import NewSheet, PlacePen, Unlock
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import save_taught_sheet
from robodraw.simulator.firmware import Fault, HostKilled
from robodraw.simulator.paper import Paper
from tests.jobs.owner import Bench, Comparison, Owner, unfinished
from tests.machine.bench import length

FAULTS = ["link", "reset", "kill", "error", "alarm"]
WISHES = ["pause", "pause", "park", "interrupt"]
ON_Z = {"lift": "z", "up": 3.0, "down": 0.0, "up_seconds": 0.0, "down_seconds": 0.0, "touch_off": True}


class Trial(NamedTuple):
    story: str
    paper: Comparison
    refusals: int
    moved_in_refusing: bool
    deepest: float  # mm that the pen was pushed into the paper

    @property
    def right(self):
        return self.paper.right and not self.moved_in_refusing and self.deepest < 0.1


class Hasty(Owner):
    """Answers with --yes, and leaves the carriage where it stopped."""

    yes = True


def pen_lifts(machine):
    """Changes to a profile, for every kind of lift that its dialect can have."""
    profile = load_profile(machine)
    pen = profile.pen
    if pen.taught or pen.lift == "z" or profile.host_plans:
        return [None]
    lifts = [None, {"pen": {"up": pen.down, "down": pen.up}}] if pen.lift == "servo" else [None]
    if pen.lift == "spindle":
        lifts.append({"pen": {"up": pen.up + (pen.down - pen.up) / 5}})
    return [*lifts, {"pen": ON_Z, "motion": {"homing": False}}]


def trials(machine, seed):
    """Endless. Each is on a new machine, with a home folder of its own."""
    chance, benches = random.Random(f"{machine} {seed}"), []
    for changes in pen_lifts(machine):
        with tempfile.TemporaryDirectory() as folder, storage.home_at(Path(folder)):
            bench = Bench(machine, changes=changes)
            bench.plot(Owner(bench.sim))
            benches.append((bench, bench.sim.bytes_received))
    while True:
        with tempfile.TemporaryDirectory() as folder, storage.home_at(Path(folder)):
            trial = _trial(*chance.choice(benches), chance)
        if trial:
            yield trial


def _trial(bench, size, chance):
    if bench.surface:
        save_taught_sheet(bench.profile, bench.sheet)
    damages = ["damage"] * (bench.profile.link.dialect in ("marlin", "dexarm"))
    kind, way = (
        chance.choice(FAULTS + damages + WISHES),
        chance.choice(["origin", "landmark", "stop", "yes", "yes"]),
    )
    longest = 0.005 if bench.profile.host_plans else 0.2  # a board that plans nothing refuses a slow link
    resets, delay = chance.random() < 0.5, chance.choice([0, chance.uniform(0, longest)])
    bench.renew(resets_on_open=resets, delay=delay)
    owner, fault = Owner(bench.sim), Fault(kind, chance.randrange(size)) if kind not in WISHES else None
    moment = None if fault else (chance.randrange(1, 9), chance.uniform(-0.3, 0.3))
    if moment:
        owner.asking(kind, _beside_pen_move(bench, owner, *moment))
    story = f"{bench.profile.pen.lift} pen, up {bench.profile.pen.up:g}: {fault or (kind, moment)}"
    story += f", resets_on_open={resets}, delay={delay!r}, way={way}"
    refusals, moved = 0, False
    try:
        bench.plot(owner, fault)
        if kind not in ("damage", "pause") and bench.compare().right:  # those need no second run
            return None  # it came too late to spoil anything
    except (RobodrawError, HostKilled):
        # Where it had not begun, touching the paper may still have left a dot.
        again = bench.resume if unfinished() else None if length(bench.sim.paper.strokes) else bench.plot
        try:
            if again and way == "yes":
                refusals, moved = _finish_with_yes(bench, again)
            elif again:
                again(Owner(bench.sim, way))
        except RobodrawError as error:  # the paper will show what is missing
            story += f", then: {error}"
    return Trial(story, bench.compare(), refusals, moved, bench.sim.deepest)


def _finish_with_yes(bench, again):
    """Do what each refusal says, but move the carriage only when nothing else is offered."""
    options, moved = {}, False
    for refusals in range(4):
        bench.sim.settle()
        before = bench.sim.true_position, length(bench.sim.paper.strokes)
        try:
            again(Hasty(bench.sim), **options)
        except RobodrawError as error:
            question = getattr(error, "question", None)
            if not isinstance(question, PlacePen | Unlock):
                raise
            moved |= before != (bench.sim.true_position, length(bench.sim.paper.strokes))
            options["unlock"] = isinstance(question, Unlock) or options.get("unlock", False)
            options["pen_at"] = "stop" if "stop" in getattr(question, "places", ()) else "origin"
            if options["pen_at"] == "origin":
                bench.sim.place(*bench.profile.motion.rest)
        else:
            return refusals, moved
    raise RobodrawError("It refused four times.")


def _beside_pen_move(bench, owner, number, offset):
    """Whether it is `offset` seconds after the pen's `number`th move, going by an undisturbed run."""
    if not hasattr(bench, "pen_moves"):
        sim = bench.sim
        bench.renew()
        with tempfile.TemporaryDirectory() as folder, storage.home_at(Path(folder)):
            if bench.surface:
                save_taught_sheet(bench.profile, bench.sheet)
            bench.plot(undisturbed := Owner(bench.sim))
        inked = [track.times[[0, -1]] for track in bench.sim.paper.tracks if track.inked][-4:]
        bench.pen_moves = [time - undisturbed.pen_changes[0][0] for times in inked for time in times]
        bench.sim = sim
    due = bench.pen_moves[number - 1] + offset
    return lambda: bool(owner.pen_changes) and bench.sim.now > owner.pen_changes[0][0] + due


class Feeder(Owner):
    """Lays a fresh sheet when asked for one that they have not laid yet, and keeps the pile."""

    def __init__(self, bench, pile):
        super().__init__(bench.sim, "stop")
        self.bench, self.pile = bench, pile

    def answer(self, question):
        if isinstance(question, NewSheet) and question.number > len(self.pile) + 1:
            take_sheet(self.bench, self.pile)
        return super().answer(question)


def take_sheet(bench, pile):
    pile.append(bench.compare())
    bench.sim.paper = bench.sim.body.paper = Paper()


def interrupted_batch(machine, chance, copies=3, reach=3000):
    """The sheets of a batch that is cut off again and again, within `reach` bytes, and how often that was."""
    bench, pile, stops = Bench(machine, resets_on_open=chance.random() < 0.5), [], 0
    while True:
        fault = Fault(chance.choice(["link", "kill", "reset", "error"]), chance.randrange(300, reach))
        try:
            if unfinished():
                bench.resume(Feeder(bench, pile), fault)
            elif not (pile or bench.sim.paper.strokes):
                bench.plot(Feeder(bench, pile), fault, copies)
            break
        except (RobodrawError, HostKilled):
            stops += 1
        finally:
            bench.sim._faults.clear()
    take_sheet(bench, pile)
    return pile, stops

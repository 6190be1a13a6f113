"""Weeks in a machine's life: commands in any order, cut off anywhere, by an owner who always says --yes."""

import random

import pytest

from robodraw import workbench
from robodraw.core.errors import RobodrawError
from robodraw.jobs.questions import Jog, PlacePen, Unlock
from robodraw.jobs.unfinished import discard_job, find_job
from robodraw.simulator.firmware import Fault, HostKilled
from tests.jobs.owner import Bench, Script, unfinished
from tests.jobs.trials import Hasty


def history(machine, seed, length=12):
    """Yields what has happened so far, after each thing that happens."""
    chance = random.Random(f"{machine} {seed}")
    bench = Bench(machine, resets_on_open=chance.random() < 0.5)
    workbench.outline(bench.rig(Hasty(bench.sim)), bench.plan, "job.svg")  # the first job sets the origin
    story = [f"resets_on_open={bench.sim.resets_on_open}"]
    for _ in range(length):
        deed = chance.choice(["plot", "plot", "resume", "resume", "outline", "jog", "discard", "power cut"])
        trouble = chance.choice([None, "interrupt", "park", "link", "kill", "reset", "alarm"])
        story.append((deed, trouble, byte := chance.randrange(900)))
        if deed == "power cut":
            bench.sim.settle()
            bench.sim.restart()
        elif deed == "discard" and unfinished():
            discard_job(find_job())
        elif deed in ("plot", "outline", "jog") or (deed == "resume" and unfinished()):
            _obeying_refusals(bench, deed, trouble, byte, story)
        yield bench, story


def _obeying_refusals(bench, deed, trouble, byte, story):
    options = {}
    for _ in range(3):
        sim, owner = bench.sim, Script(Jog(5, 5), Jog(0, 3), "quit") if deed == "jog" else Hasty(bench.sim)
        fault = Fault(trouble, byte) if trouble in ("link", "kill", "reset", "alarm") else None
        if trouble in ("interrupt", "park"):
            owner.asking(trouble, lambda sim=sim, due=sim.bytes_received + byte: sim.bytes_received > due)
        try:
            if deed == "jog":
                if not (sim.state == "Alarm" if hasattr(sim, "state") else bench.profile.motion.homing):
                    workbench.jog(bench.rig(owner, fault, unlock=True))
            elif deed == "outline":
                workbench.outline(bench.rig(owner, fault, **options), bench.plan, "job.svg")
            else:
                getattr(bench, deed)(owner, fault, **options)
            return
        except (RobodrawError, HostKilled, KeyboardInterrupt) as error:
            question = getattr(error, "question", None)
            if not isinstance(question, PlacePen | Unlock):
                return
            options["unlock"] = isinstance(question, Unlock) or options.get("unlock", False)
            options["pen_at"] = "stop" if "stop" in getattr(question, "places", ()) else "origin"
            story.append(dict(options))
            if options["pen_at"] == "origin":
                sim.place(*bench.profile.motion.rest)
        finally:
            sim.settle()
            sim._faults.clear()


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z", "marlin-servo", "axidraw-v3"])
@pytest.mark.parametrize("seed", range(3))
def test_no_history_ends_in_wrong_ink(machine, seed):
    for bench, story in history(machine, seed):
        assert not bench.sim.paper.strokes or bench.compare().stray < 0.1, story
        assert bench.sim.deepest < 0.1, story

from dataclasses import replace

import numpy as np
import pytest

from robodraw import workbench
from robodraw.core.drawing import Drawing, Pen
from robodraw.core.errors import RobodrawError
from robodraw.jobs.events import DrawingBegan, JobAhead
from robodraw.jobs.operator import Declined, Stopped
from robodraw.jobs.questions import ChangePen, Jog, Paused
from robodraw.jobs.supervisors import Supervisor
from robodraw.machine.motion.program import compile_program
from robodraw.machine.sheet import forget_taught_sheet
from robodraw.simulator.firmware import Fault
from tests.jobs.owner import RED, Bench, Nobody, Owner, Script, unfinished
from tests.machine.bench import farthest

TWO_PENS = [Pen(), Pen(), RED, RED]


def test_a_plot_shows_size_time_and_sheet_and_leaves_no_journal(home):
    bench, operator = Bench(), Nobody()
    outcome = bench.plot(operator)
    assert bench.compare().right
    assert (outcome.strokes, round(outcome.ink_mm)) == (4, 286)
    assert isinstance(ahead := operator.events[0], JobAhead)
    assert "40 x 38 mm" in ahead.text and "100 x 100 mm sheet (square)" in ahead.text
    assert not list((home / "journals").iterdir())


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z", "makelangelo5", "dexarm", "uarm-swift-pro"])
def test_nothing_moves_and_no_dot_is_left_unless_the_user_agrees(machine):
    bench = Bench(machine)
    with pytest.raises(Declined):
        bench.plot(Script("no"))
    assert bench.sim.job_seconds == 0 and not bench.sim.paper.strokes and not unfinished()


def test_a_pen_that_starts_down_is_lifted_before_it_is_jogged_or_moved():
    for operator in (Nobody(), Script(Jog(1), Jog(-1), "origin")):
        bench = Bench(pen_down=True, resets_on_open=False)
        bench.plot(operator)
        assert bench.compare().right


def test_the_origin_is_where_the_user_jogged_the_pen():
    bench = Bench(start=(-10, -1))
    bench.plot(Script(Jog(0, 1), Jog(10), "origin"))
    assert bench.compare().right


@pytest.mark.parametrize("machine", ["grbl-servo", "marlin-servo"])
def test_a_slow_servo_draws_whole_lines(machine):
    bench = Bench(machine, changes={"pen": {"up_seconds": 0.31, "down_seconds": 0.31}}, pen_seconds=0.3)
    bench.plot()
    assert bench.compare().right


def test_slow_lowering_steps_the_servo_down_and_draws_the_same():
    bench = Bench(changes={"pen": {"lowering_seconds": 0.3}})
    bench.sim.record = True
    bench.plot()
    assert len({line for line in bench.sim.lines if "M3" in line}) > 3
    assert bench.compare().right


@pytest.mark.parametrize(("machine", "pen"), [("grbl-z", {}), ("grbl-servo", {"up": 1000, "down": 0})])
def test_every_kind_of_pen_draws_the_same_and_ends_up(machine, pen):
    bench = Bench(machine, changes={"pen": pen}, resets_on_open=False)
    bench.planned += bench.sim.paper.strokes  # the dot of an inverted servo that was just switched on
    bench.plot()
    assert bench.compare().right and not bench.sim.pen_is_down


def test_a_drawing_beyond_the_firmwares_soft_limits_is_refused_before_any_motion(monkeypatch):
    bench = Bench()
    small = bench.profile.changed(bed={"width": 30})
    monkeypatch.setattr("robodraw.machine.drivers.gcode.grbl_reports.refined", lambda *_: small)
    with pytest.raises(RobodrawError, match=r"13\.00 mm beyond"):
        bench.plot()
    assert bench.sim.job_seconds == 0


def test_a_refused_line_stops_the_job_and_is_shown_with_its_meaning():
    bench = Bench()
    with pytest.raises(Stopped, match=r"(?s)refused `.+`: .*error:20.*robodraw resume"):
        bench.plot(fault=Fault("error", 300))
    assert not bench.sim.pen_is_down


def test_a_greeting_in_mid_job_stops_it():
    bench = Bench()
    with pytest.raises(Stopped, match="restarted"):
        bench.plot(fault=Fault("reset", 300))
    paper = bench.compare()
    assert paper.missing > 1 and paper.stray < 0.1


def test_a_pause_holds_at_once_with_the_pen_up_and_the_motors_on():
    bench = Bench()
    seen = []

    def look():
        bench.sim.idle(600)
        seen.append((bench.sim.true_position[0], bench.sim.pen_is_down, bench.sim.motors_powered))

    bench.plot(Script("origin", look, "done").asking("pause", lambda: bench.sim.true_position[0] > 15))
    [(x, pen_is_down, powered)] = seen
    assert x < 22 and not pen_is_down and powered  # the line runs on to 43
    assert bench.compare().right


def test_a_pen_change_parks_and_waits_with_the_motors_on():
    bench = Bench(pens=TWO_PENS)
    seen = []

    def look():
        bench.sim.idle(600)
        seen.append(
            (len(bench.sim.paper.strokes), bench.sim.motors_powered, *np.round(bench.sim.true_position, 2))
        )

    owner = Script("origin", look, "done")
    bench.plot(owner)
    assert seen == [(2, True, 0, 0)] and owner.questions[-1] == ChangePen(pen=RED)
    assert bench.compare().right


@pytest.mark.parametrize("resets", [True, False])
def test_with_nobody_there_a_pen_change_stops_the_job_for_resume(resets):
    bench = Bench(pens=TWO_PENS, resets_on_open=resets)
    with pytest.raises(Stopped, match=r"(?s)Put in the red pen.*motors are released"):
        bench.plot()
    assert len(bench.sim.paper.strokes) == 2
    bench.resume()
    assert bench.compare().right


def test_a_pen_that_nobody_was_asked_for_is_not_taken_to_be_in():
    bench, unheard = Bench(pens=TWO_PENS), Nobody()
    unheard.listening = False
    with pytest.raises(Stopped):
        bench.plot(unheard)
    with pytest.raises(Stopped, match="Put in the red pen"):
        bench.resume()
    assert len(bench.sim.paper.strokes) == 2


def test_a_supervisor_looks_at_a_still_machine_and_repairs_on_the_same_connection():
    bench = Bench(pens=TWO_PENS)
    patch = np.array([[60.0, 60.0], [70.0, 60.0]])

    class Looker(Supervisor):
        look_seconds = 1.0
        looks = []  # noqa: RUF012

        def after_pen(self, job, pen):
            assert not bench.sim.planner.blocks and bench.sim.true_position == pytest.approx((0, 0), abs=0.02)
            self.looks.append((pen.name, len(job.drawn().strokes)))
            if len(self.looks) == 2:
                job.draw(compile_program(Drawing([patch], (1, 1), "mm"), bench.profile, bench.sheet))

    bench.plot_watched(Owner(bench.sim), Looker())
    assert Looker.looks == [("black", 1), ("black", 2), ("red", 3), ("red", 4)]
    bench.planned.append(patch)
    assert bench.compare().right


def test_an_objection_stops_the_machine_until_it_is_answered():
    bench = Bench()

    class Watcher(Supervisor):
        reasons = ["A hand is in the way."]  # noqa: RUF012

        def objection(self, job):
            return self.reasons.pop() if self.reasons and bench.sim.true_position[0] > 15 else None

    owner = Script("origin", "done")
    bench.plot_watched(owner, Watcher())
    assert owner.questions[-1] == Paused(reason="A hand is in the way.") and bench.compare().right


def test_the_outline_goes_around_the_ink_with_the_pen_up():
    bench = Bench()
    workbench.outline(bench.rig(), bench.plan, "job.svg")
    path = [track.points for track in bench.sim.paper.tracks]
    assert farthest([np.array([[3, 3], [43, 3], [43, 41], [3, 41], [3, 3]])], path) < 0.05
    assert not bench.sim.paper.strokes and not unfinished()


@pytest.mark.parametrize("machine", ["uarm-swift-pro", "dexarm", "mirobot", "ender3"])
def test_a_pen_that_could_hit_the_table_does_not_draw_untaught(machine):
    bench = Bench(machine)
    program = bench.program
    bench.program = replace(program, surface=None)
    with pytest.raises(RobodrawError, match="calibrate paper"):
        bench.plot()
    bench.program = program
    forget_taught_sheet(bench.profile)
    with pytest.raises(RobodrawError, match="calibrate paper"):
        bench.plot()
    assert bench.sim.job_seconds == 0


def test_a_printer_does_not_guess_its_pens_height():
    bench = Bench("ender3")
    with pytest.raises(RobodrawError, match="lower it to the paper"):
        bench.plot()
    assert bench.sim.job_seconds == 0


def test_a_dexarm_announces_its_start_move_and_loses_no_line():
    bench, owner = Bench("dexarm"), Script("yes")
    bench.sim.record = True
    bench.plot(owner)
    moves = [line for line in bench.sim.lines if "M1112" in line or "G1 " in line]
    assert owner.questions[0].first == "start pose" and "M1112" in moves[0]
    assert bench.compare().right and bench.sim.deepest < 0.05


def test_an_arm_that_falls_mute_times_out():
    bench, operator = Bench("dexarm"), Nobody()

    def fall_mute(event):
        if isinstance(event, DrawingBegan):
            bench.sim.carry = bench.sim.say = lambda *_: None

    operator.tell = fall_mute
    with pytest.raises(Stopped, match=r"(?s)stopped answering.*may still be on the paper"):
        bench.plot(operator)


def test_an_arm_goes_around_its_base_and_is_refused_a_line_across_it():
    bench = Bench("uarm-swift-pro", start=(5, 140))
    bench.plot()
    assert min(np.hypot(*track.points.T).min() for track in bench.sim.paper.tracks[1:]) >= 130
    assert bench.compare().right
    for stroke in ([[0, 0]], [[-150, 20], [150, 20]]):
        with pytest.raises(RobodrawError, match="beyond the reach"):
            compile_program(Drawing([np.array(stroke, float)], (1, 1), "mm"), bench.profile, bench.sheet)


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z"])
def test_a_pen_is_seated_on_the_paper_during_its_change_and_raised_before_it_moves(machine):
    bench, seen = Bench(machine, pens=TWO_PENS), []
    bench.plot(Script("origin", "lower", lambda: seen.append(bench.sim.pen_is_down), "done"))
    bench.planned.append(np.zeros((1, 2)))  # the dot at the parking place
    assert seen == [True] and bench.compare().right


def test_a_stop_request_ends_the_job_where_it_is():
    bench = Bench(resets_on_open=False)
    with pytest.raises(Stopped):
        bench.plot(Nobody().asking("stop", lambda: bench.sim.true_position[0] > 15))
    assert not bench.sim.pen_is_down and bench.sim.true_position[0] > 15
    bench.resume()
    assert bench.compare().right

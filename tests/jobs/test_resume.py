"""Where the pen is taken to be after each kind of interruption."""

import contextlib
import shutil

import numpy as np
import pytest
from PIL import Image

from robodraw import workbench
from robodraw.core.drawing import Drawing, Pen
from robodraw.core.errors import RobodrawError
from robodraw.jobs.landmark import find_landmark
from robodraw.jobs.operator import Declined, Stopped, Unanswered
from robodraw.jobs.questions import Jog, PlacePen
from robodraw.jobs.unfinished import discard_job, find_job
from robodraw.machine.drivers import connect
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.jobs.owner import RED, Bench, Nobody, Owner, Script, unfinished


def interrupted(wish="interrupt", y=15, **options):
    bench = Bench(**options)
    with pytest.raises(Stopped) as stop:
        bench.plot(Nobody().asking(wish, lambda: bench.sim.true_position[1] > y))
    bench.advice = str(stop.value)
    return bench


def jog(bench, *jogs):
    workbench.jog(bench.rig(Script(*jogs, "quit")))


def places_offered_in_refusing(bench, command, **options):
    """Nothing may move meanwhile."""
    bench.sim.settle()
    before = bench.sim.job_seconds
    with pytest.raises(Unanswered, match="--pen-at") as refusal:
        command(**options)
    assert bench.sim.job_seconds == before
    return refusal.value.question.places


def test_ctrl_c_lifts_the_pen_saves_the_progress_and_names_resume():
    bench = interrupted(resets_on_open=False)
    assert not bench.sim.pen_is_down and "robodraw resume" in bench.advice and "Do not move" in bench.advice
    bench.resume()
    assert bench.compare().right and not unfinished()


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z", "marlin-servo"])
@pytest.mark.parametrize("place", ["origin", "stop"])
@pytest.mark.parametrize("then", ["resume", "plot", "discard and plot"])
def test_after_a_restart_yes_is_refused_until_the_pen_is_placed(machine, place, then):
    bench = interrupted(machine=machine, changes={"motion": {"homing": False}}, resets_on_open=True)
    command = bench.resume if then == "resume" else bench.plot
    if then == "discard and plot":
        discard_job(find_job())
    assert places_offered_in_refusing(bench, command) == ("origin", "stop")
    if place == "origin":
        bench.sim.place(0, 0)
    command(pen_at=place)
    paper = bench.compare()
    assert max(paper.missing, paper.stray) < 0.1 and bench.sim.deepest < 0.02


@pytest.mark.parametrize("then", ["resume", "plot"])
def test_after_a_kill_and_a_restart_nobody_knows_where_it_stopped(then):
    bench = Bench()
    with pytest.raises(HostKilled):
        bench.plot(fault=Fault("kill", 400))
    assert places_offered_in_refusing(bench, getattr(bench, then)) == ("origin",)
    assert places_offered_in_refusing(bench, getattr(bench, then), pen_at="stop") == ("origin",)


@pytest.mark.parametrize("ending", [HostKilled, Unanswered(PlacePen(purpose="plot", origin=""))])
def test_a_pause_that_never_ends_leaves_the_place_on_record(ending):
    def leave():
        raise ending

    bench = Bench()
    with pytest.raises((HostKilled, Stopped)):
        bench.plot(Script("origin", leave).asking("pause", lambda: bench.sim.true_position[1] > 15))
    assert places_offered_in_refusing(bench, bench.resume) == ("origin", "stop")
    bench.resume(pen_at="stop")
    assert bench.compare().right


@pytest.mark.parametrize("resets", [True, False])
@pytest.mark.parametrize("place", ["origin", "stop"])
@pytest.mark.parametrize("then", ["plot", "resume"])
def test_a_z_pen_that_was_left_raised_is_not_guessed_at(resets, place, then):
    bench = Bench("grbl-z", pens=[Pen(), Pen(), RED, RED] if then == "resume" else (), resets_on_open=resets)
    if then == "resume":
        with pytest.raises(Stopped, match="red pen"):
            bench.plot()
    else:
        bench.plot()
    assert places_offered_in_refusing(bench, getattr(bench, then)) == ("origin", "stop")
    if place == "origin":
        bench.sim.place(0, 0)
    getattr(bench, then)(pen_at=place)
    assert len(bench.sim.paper.strokes) == (8 if then == "plot" else 4)
    assert bench.compare().stray < 0.1 and bench.sim.deepest < 0.02


def test_a_parked_servo_pen_needs_no_word():
    bench = Bench()
    bench.plot()
    bench.plot()
    assert len(bench.sim.paper.strokes) == 8 and bench.compare().stray < 0.1


def test_the_record_follows_a_machine_to_a_port_with_a_new_name():
    bench = interrupted()
    bench.port = "replugged"
    bench.rig = lambda *given, rig=bench.rig, **more: _unplugged(rig(*given, **more))
    assert places_offered_in_refusing(bench, bench.plot) == ("origin", "stop")
    bench.resume(port="replugged", pen_at="stop")
    assert bench.compare().right


def _unplugged(rig):
    rig.hardware.ports = list
    return rig


def test_another_profile_on_the_same_port_does_not_forget_the_pen():
    bench = interrupted()
    bench.profile = Bench("grbl-z").profile
    assert places_offered_in_refusing(bench, bench.plot) == ("origin",)


def test_a_damaged_record_is_not_taken_for_a_parked_pen(home):
    bench = interrupted()
    for record in (home / "machines").iterdir():
        record.write_text("{")
    assert places_offered_in_refusing(bench, bench.plot) == ("origin",)


def test_a_new_plot_after_jogging_asks_whether_the_origin_has_moved():
    bench = Bench(resets_on_open=False)
    bench.plot()
    jog(bench, Jog(10, 10))
    assert places_offered_in_refusing(bench, bench.plot) == ("origin", "stop")
    bench.plot(pen_at="stop")
    assert bench.compare().stray < 0.1


def test_a_landmark_is_an_end_or_a_corner_and_a_circle_has_none():
    turn = np.linspace(0, 2 * np.pi, 200)
    circle, square = (
        20 * np.column_stack([np.cos(turn), np.sin(turn)]),
        np.array([[55.0, 0], [60, 0], [60, 9], [50, 9], [50, 0], [55, 0]]),
    )
    assert find_landmark(Drawing([circle]), Drawing([circle, square])) is None
    assert find_landmark(Drawing([circle[:100]]), Drawing([circle])) is None
    assert (
        find_landmark(Drawing([circle, square]), Drawing([circle, square])).tolist() in square[1:5].tolist()
    )


def test_parking_makes_resume_right_on_a_board_that_resets():
    bench = interrupted("park")
    bench.resume()
    assert bench.compare().right


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z"])
@pytest.mark.parametrize("way", ["origin", "landmark", "stop"])
def test_the_user_gives_a_lost_position_by_origin_landmark_or_word(machine, way):
    bench = interrupted(machine=machine, y=36)
    owner = Owner(bench.sim, way)
    bench.resume(owner)
    assert way in owner.questions[0].places
    assert bench.compare().right and bench.sim.deepest < 0.02


def test_jogs_before_saying_that_the_pen_was_not_moved_are_counted():
    bench = interrupted()
    bench.resume(Script(Jog(-1), Jog(0, 2), "stop"))
    assert bench.compare().right


@pytest.mark.parametrize("resets", [True, False])
def test_resume_moves_nothing_until_asked_and_loses_nothing_when_cancelled(resets):
    bench = interrupted(y=36, resets_on_open=resets)
    seconds = bench.sim.job_seconds
    with pytest.raises(Declined):
        bench.resume(Script("no"))
    assert bench.sim.job_seconds == seconds
    if resets:
        with Image.open(unfinished()[0].folder / "landmark.png") as picture:
            assert (255, 0, 0) in {colour for _, colour in picture.convert("RGB").getcolors()}
    bench.resume(Owner(bench.sim, "stop"))
    assert bench.compare().right


def test_an_interruption_at_every_line_leaves_no_gap_and_no_stray_ink(home):
    bench = Bench(resets_on_open=False)
    bench.plot()
    for byte in range(60, bench.sim.bytes_received - 30, 24):
        bench.renew(resets_on_open=False)
        shutil.rmtree(home)
        with pytest.raises((RobodrawError, HostKilled)):
            bench.plot(fault=Fault(("link", "kill")[byte // 24 % 2], byte))
        (bench.resume if unfinished() else bench.plot)(Owner(bench.sim, "stop"))
        assert bench.compare().right, byte


def test_a_resume_can_itself_be_killed():
    bench = interrupted(resets_on_open=False)
    for byte in (100, 170, 240):
        with pytest.raises(HostKilled):
            bench.resume(fault=Fault("kill", byte))
    bench.resume()
    paper = bench.compare()
    assert max(paper.missing, paper.stray) < 0.1


def test_an_alarm_is_not_unlocked_by_yes_and_its_count_is_not_trusted():
    bench = Bench(resets_on_open=False)
    bench.sim.record = True
    with pytest.raises(Stopped, match="alarm"):
        bench.plot(fault=Fault("alarm", 300))
    with pytest.raises(RobodrawError, match="--unlock"):
        bench.resume()
    assert "$X" not in bench.sim.lines
    bench.sim.place(0, 0)
    bench.resume(unlock=True, pen_at="origin")
    assert bench.compare().right


def test_jogging_does_not_lose_a_kept_position():
    bench = interrupted(resets_on_open=False)
    jog(bench, Jog(10, 10))
    bench.resume()
    assert bench.compare().right


def test_jogging_after_a_power_cut_does_not_revive_the_old_origin():
    bench = interrupted(resets_on_open=False)
    bench.sim.restart()
    bench.sim.place(10, 10)
    jog(bench, Jog(-10, -10))
    places_offered_in_refusing(bench, bench.resume)
    bench.resume(pen_at="origin")
    assert bench.compare().right


def test_a_count_that_is_off_the_jobs_path_is_not_taken_on_yes():
    bench = interrupted(resets_on_open=False)
    bench.sim.restart()
    connect(bench.sim.open(), bench.profile).jog(-20, -5)  # another sender
    assert places_offered_in_refusing(bench, bench.resume) == ("origin", "reported")
    bench.resume(Owner(bench.sim))
    assert bench.compare().right


def test_a_new_plot_trusts_a_kept_count_only_if_the_carriage_could_not_be_pushed():
    bench = interrupted(resets_on_open=False)
    assert places_offered_in_refusing(bench, bench.plot) == ("origin", "stop")
    bench.sim.settings[1] = 255
    bench.plot()
    assert bench.compare().stray < 0.1


def test_a_new_plot_keeps_the_unfinished_journal_and_the_origin():
    bench = interrupted(resets_on_open=False)
    [first] = unfinished()
    bench.plot(pen_at="stop")
    assert bench.compare().stray < 0.1
    assert [journal.name for journal in unfinished()] == [first.name]
    bench.resume()
    assert bench.compare().stray < 0.1 and not unfinished()


def test_a_plot_with_another_pen_in_between_makes_resume_ask_for_its_own():
    bench = interrupted("park")
    other = Bench(pens=[RED] * 4)
    other.plot()
    with pytest.raises(Stopped, match="Put in the black pen"):
        bench.resume()


def with_homing_on(machine):
    """The firmware has it on, and the profile does not."""
    bench = Bench(machine)
    bench.sim = simulated_machine(bench.profile.changed(motion={"homing": True}), start=(50, 50))
    bench.sim.settings[20], bench.sim.record = 1, True
    return bench


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z"])
def test_a_machine_with_homing_on_is_homed_and_never_unlocked(machine):
    bench = with_homing_on(machine)
    with pytest.raises(Stopped):
        bench.plot(Owner(bench.sim).asking("interrupt", lambda: len(bench.sim.paper.strokes) > 2))
    bench.resume(Owner(bench.sim))
    assert bench.sim.lines.count("$H") == 2 and "$X" not in bench.sim.lines
    assert bench.compare().right and bench.sim.deepest < 0.05


def test_a_z_pen_is_not_homed_when_nobody_could_then_lower_it():
    bench = with_homing_on("grbl-z")
    with pytest.raises(Unanswered, match="lower it to the paper"):
        bench.plot()
    assert bench.sim.job_seconds == 0


@pytest.mark.parametrize("kind", ["error", "reset"])
def test_a_fault_while_connecting_does_not_lift_a_pen_that_was_set_on_the_paper(kind):
    for byte in range(20, 50, 6):
        bench = Bench("grbl-z")
        bench.port = f"port {byte}"
        with contextlib.suppress(RobodrawError):
            bench.plot(Script("no"), Fault(kind, byte))
        assert bench.sim.body.z == 0, byte

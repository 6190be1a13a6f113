"""Where the pen is taken to be after each kind of interruption."""

import pytest
from PIL import Image

from robodraw.core.errors import RobodrawError
from robodraw.jobs.calibration.setup import jog_by_keys
from robodraw.jobs.job import Job, Stopped
from robodraw.jobs.journal import Journal, unfinished
from robodraw.jobs.operator import Declined
from robodraw.machine.drivers import connect
from robodraw.simulator.firmware import Fault, HostKilled
from tests.jobs.owner import PORT, RED, Asking, Bench, Owner, Typist


def interrupted(wish="interrupt", y=15, **options):
    bench = Bench(**options)
    with pytest.raises(Stopped) as stop:
        bench.plot(Asking(wish, lambda: bench.sim.true_position[1] > y))
    bench.advice = str(stop.value)
    return bench


def jog(bench, *keys):
    journal = Journal.new(bench.profile, PORT, "")
    with Job(bench.sim.open(), bench.profile, Typist(*keys, "q"), journal) as job:
        jog_by_keys(job)


def test_ctrl_c_lifts_the_pen_saves_the_progress_and_names_resume():
    bench = interrupted(resets_on_open=False)
    assert not bench.sim.pen_is_down and "robodraw resume" in bench.advice and "Do not move" in bench.advice
    bench.resume()
    assert bench.compare().right and not unfinished()


def test_on_a_board_that_resets_yes_means_that_the_pen_is_at_the_origin():
    bench = interrupted()
    assert "first put it at the origin" in bench.advice
    bench.sim.place(0, 0)
    bench.resume()
    assert bench.compare().right


def test_parking_makes_resume_right_on_a_board_that_resets():
    bench = interrupted("park")
    bench.resume()
    assert bench.compare().right


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z"])
@pytest.mark.parametrize("way", "yls")
def test_the_user_gives_a_lost_position_by_origin_landmark_or_word(machine, way):
    bench = interrupted(machine=machine, y=36)
    owner = Owner(bench.sim, way)
    bench.resume(owner)
    assert f"  {way}: " in owner.questions[0]
    assert bench.compare().right and bench.sim.deepest < 0.02


def test_jogs_before_saying_that_the_pen_was_not_moved_are_counted():
    bench = interrupted()
    bench.resume(Typist("left", "up", "up", "s"))
    assert bench.compare().right


@pytest.mark.parametrize("resets", [True, False])
def test_resume_moves_nothing_until_asked_and_loses_nothing_when_cancelled(resets):
    bench = interrupted(y=36, resets_on_open=resets)
    seconds = bench.sim.job_seconds
    with pytest.raises(Declined):
        bench.resume(Typist("n"))
    assert bench.sim.job_seconds == seconds
    if resets:
        with Image.open(unfinished()[0].folder / "landmark.png") as picture:
            assert (255, 0, 0) in {colour for _, colour in picture.convert("RGB").getcolors()}
    bench.resume(Owner(bench.sim, "s"))
    assert bench.compare().right


def test_an_interruption_at_every_line_leaves_no_gap_and_no_stray_ink():
    bench = Bench(resets_on_open=False)
    bench.plot()
    for byte in range(60, bench.sim.bytes_received - 30, 24):
        bench.renew(resets_on_open=False)
        with pytest.raises((RobodrawError, HostKilled)):
            bench.plot(fault=Fault(("link", "kill")[byte // 24 % 2], byte))
        bench.resume() if unfinished() else bench.plot()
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
    bench.resume(unlock=True)
    assert bench.compare().right


def test_jogging_does_not_lose_a_kept_position():
    bench = interrupted(resets_on_open=False)
    jog(bench, "3", "right", "up")
    bench.resume()
    assert bench.compare().right


def test_jogging_after_a_power_cut_does_not_revive_the_old_origin():
    bench = interrupted(resets_on_open=False)
    bench.sim.restart()
    bench.sim.place(10, 10)
    jog(bench, "3", "left", "down")
    bench.resume()
    assert bench.compare().right


def test_a_count_that_is_off_the_jobs_path_is_not_taken_on_yes():
    bench = interrupted(resets_on_open=False)
    bench.sim.restart()
    connect(bench.sim.open(), bench.profile).jog(-20, -5)  # another sender
    with pytest.raises(RobodrawError, match="not where the job left it"):
        bench.resume()
    bench.resume(Owner(bench.sim))
    assert bench.compare().right


def test_a_new_plot_keeps_the_unfinished_journal_and_the_origin():
    bench = interrupted(resets_on_open=False)
    [first] = unfinished()
    bench.plot()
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

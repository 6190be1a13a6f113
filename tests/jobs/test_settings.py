"""A job never runs on stale settings, or on another machine's."""

import pytest

import robodraw
from robodraw import workbench
from robodraw.core.errors import RobodrawError
from robodraw.jobs.calibration.saving import save_changes
from robodraw.jobs.operator import Stopped, Unanswered
from robodraw.jobs.questions import SameMachine
from robodraw.machine.defaults import Defaults, load_defaults, save_defaults
from robodraw.machine.drivers.ports import PortInfo
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import forget_taught_sheet, save_taught_sheet, taught_sheet
from robodraw.simulator.firmware import simulated_machine
from tests.jobs.owner import Bench, Nobody, unfinished

LINE = robodraw.Drawing([[(20, 20), (80, 20)]], size=(100, 60))


def parked(machine="grbl-servo", **options):
    bench = Bench(machine, **options)
    with pytest.raises(Stopped):
        bench.plot(Nobody().asking("park", lambda: len(bench.sim.paper.strokes) > 1))
    return bench


def test_resume_takes_the_height_of_a_paper_that_was_taught_again():
    bench = parked("uarm-swift-pro")
    a, b, c = bench.surface
    save_taught_sheet(
        bench.profile, bench.sheet.model_copy(update={"surface": (a, b, c + 4), "corner": (0.4, 0)})
    )
    earlier, bench.surface = bench.sim.paper, (a, b, c + 4)
    bench.renew(paper=earlier)
    bench.resume()
    assert bench.compare().right and bench.sim.deepest < 0.1


@pytest.mark.parametrize(("corner", "cause"), [((30, 0), "30 mm from"), (None, "forgotten")])
def test_resume_refuses_a_paper_that_is_elsewhere_or_unknown(corner, cause):
    bench = parked("uarm-swift-pro")
    forget_taught_sheet(bench.profile)
    if corner:
        save_taught_sheet(bench.profile, bench.sheet.model_copy(update={"corner": corner}))
    seconds = bench.sim.job_seconds
    with pytest.raises(RobodrawError, match=cause):
        bench.resume()
    assert bench.sim.job_seconds == seconds and unfinished()


def test_resume_takes_corrected_pen_values_and_says_so():
    bench, operator = parked(), Nobody()
    tuned = save_changes(bench.rig(), {"pen": {"down": 2000}})
    bench.sim = simulated_machine(tuned, paper=bench.sim.paper)  # on which 1000 leaves no ink
    bench.resume(operator)
    assert bench.compare().right
    assert any("pen.down" in event.text for event in operator.events)


def test_resume_refuses_a_changed_scale_unless_given_the_old_profile():
    bench = parked()
    save_changes(bench.rig(), {"axes": {"scale": [1.25, 1.25]}})
    with pytest.raises(RobodrawError, match=r"axes\.scale"):
        bench.resume()
    bench.resume(machine="grbl-servo")
    assert bench.compare().right


@pytest.mark.parametrize("sign", ["its record", "the old port", "its firmware"])
def test_a_job_is_not_sent_to_another_machine(sign):
    bench, other = parked("grbl-z"), Bench("grbl-servo" if sign != "its firmware" else "grblhal")
    other.port = "other"
    if sign == "its record":
        other.plot()
    hardware = other.rig().hardware
    hardware.ports = lambda: [PortInfo(bench.port, "", True)] * (sign == "the old port")
    seconds = other.sim.job_seconds
    with pytest.raises(Unanswered) as refusal:
        workbench.resume(unfinished()[0].folder, Nobody(), port="other", pen_at="origin", hardware=hardware)
    assert isinstance(refusal.value.question, SameMachine)
    assert other.sim.job_seconds == seconds and unfinished()[0].record.port == bench.port


def test_profiles_that_share_a_file_name_do_not_share_their_paper(tmp_path):
    profiles = [load_profile("dexarm")]
    for folder in "left", "right":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "dexarm.toml").write_text('extends = "uarm-swift-pro"')
        profiles.append(load_profile(tmp_path / folder / "dexarm.toml"))
    sheets = [Bench("dexarm").sheet.model_copy(update={"angle": angle}) for angle in range(3)]
    for profile, sheet in list(zip(profiles, sheets, strict=True))[1:]:
        assert taught_sheet(profile) is None
        save_taught_sheet(profile, sheet)
    assert [taught_sheet(profile) for profile in profiles] == sheets


def test_gcode_is_not_written_for_an_arm_that_was_not_taught(tmp_path):
    with pytest.raises(RobodrawError, match="calibrate paper"):
        robodraw.save(LINE, tmp_path / "out.gcode", "dexarm")
    assert (
        not list(tmp_path.glob("*.gcode"))
        and robodraw.save(LINE, tmp_path / "out.svg", "dexarm").strokes == 1
    )


def test_setting_up_again_keeps_the_tuned_profile_as_the_default():
    bench = Bench()
    save_defaults(Defaults(machine="grbl-servo", port=bench.port))
    save_changes(bench.rig(), {"pen": {"down": 700}})
    workbench.setup(Nobody(), "grbl-servo", bench.port, bench.rig().hardware)
    assert load_profile(load_defaults().machine).pen.down == 700


def test_speed_and_heights_hold_for_one_job_and_its_resume():
    assert robodraw.simulate(LINE, speed="600mm/min").seconds - robodraw.simulate(
        LINE
    ).seconds == pytest.approx(4.8, abs=0.1)
    bench = Bench()
    bench.sim.record = True
    options = robodraw.core.options.PlanOptions.parse(speed=10, pen_down=990)
    bench.profile = workbench.choose_rig("grbl-servo", "any", Nobody(), options).profile
    with pytest.raises(Stopped):
        workbench.plot(
            bench.rig(Nobody().asking("park", lambda: bench.sim.pen_is_down)), [bench.plan], "", options
        )
    bench.sim.lines.clear()
    bench.resume()
    sent = " ".join(bench.sim.lines)
    assert "S990" in sent and "F600" in sent and "S1000" not in sent


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"speed": 3000}, "mm/s"),
        ({"pen_up": 2000}, "other way round"),
        ({"machine": "grbl-z", "pen_down": -50}, "down"),
    ],
)
def test_overrides_that_cannot_be_meant_are_refused(options, cause):
    with pytest.raises(RobodrawError, match=cause):
        robodraw.simulate(LINE, **options)

import random
import re
import signal
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

from robodraw.core.drawing import Drawing, Span, remaining
from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers import MachineFault
from robodraw.machine.motion.program import DRAWN, Op
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile, profile_files
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.machine.bench import ONE_PER_DIALECT, assert_same_ink, farthest, length, program_of, ready, rig

INVERTED = {"pen": {"up": 1000, "down": 0}}


def spans_done(program, progress):
    """The ink that is on the paper after this many steps."""
    steps = int(progress)
    if steps <= 0:
        return []
    op, stroke = program.op[steps - 1], int(program.stroke[steps - 1])
    whole = stroke + 1 if op == Op.PEN_UP and steps > 1 else stroke
    spans = [Span(index, 0.0, np.inf) for index in range(min(whole, len(program.pens)))]
    if op in DRAWN or (progress > steps and program.op[steps] in DRAWN):
        ends = program.along[[steps - 1, min(steps, len(program) - 1)]]
        spans.append(Span(stroke, 0.0, np.interp(progress - steps, [0, 1], ends)))
    return spans


def left_to_draw(strokes, program, progress):
    return remaining(Drawing(strokes, (1, 1), "px"), spans_done(program, progress)).strokes


@pytest.mark.parametrize(
    ("name", "changes"), [*((name, None) for name in sorted(profile_files())), ("grbl-servo", INVERTED)]
)
def test_every_machine_leaves_the_same_ink_and_the_pen_up(name, changes):
    sim, machine, strokes, program = rig(name, changes)
    assert machine.stream(program)
    assert machine.progress == len(program)
    assert_same_ink([stroke for stroke in sim.paper.strokes if stroke.any()], strokes)
    assert not sim.pen_is_down and not sim.overflows and sim.deepest < 0.01
    assert sim.true_position == pytest.approx(sim.profile.motion.rest, abs=0.02)


@pytest.mark.parametrize("name", ["grbl-servo", "grbl-z", "marlin-servo", "uarm-swift-pro"])
def test_a_pen_found_down_is_lifted_before_any_move(name):
    sim, machine, strokes, program = rig(name, pen_down=True, resets_on_open=False)
    assert sim.pen_is_down
    machine.stream(program)
    assert_same_ink(sim.paper.strokes, strokes)


@pytest.mark.parametrize("name", ["grbl-servo", "marlin-servo"])
def test_a_slow_servo_draws_whole_lines_only_if_it_is_waited_for(name):
    for wait, whole in ((0.3, True), (0.1, False)):
        waits = {"pen": {"up_seconds": wait, "down_seconds": wait, "firmware_seconds": 0}}
        sim, machine, strokes, program = rig(name, waits, pen_seconds=0.3)
        machine.stream(program)
        assert (farthest(strokes, sim.paper.strokes) < 0.03) == whole
        assert (farthest(sim.paper.strokes, strokes) < 0.03) == whole


def test_slow_lowering_steps_a_servo_and_feeds_z_and_leaves_travel_alone():
    slowly = {"pen": {"lowering_seconds": 0.6}}
    sim, machine, strokes, program = rig("grbl-servo", slowly)
    machine.stream(program)
    assert [line for line in sim.lines if line.startswith("M3")][:8] == [
        f"M3 S{125 * n}" for n in range(1, 9)
    ]
    assert_same_ink(sim.paper.strokes, strokes)
    assert sim.job_seconds == pytest.approx(estimate_seconds(program, sim.profile), rel=0.03)
    sim, machine, strokes, program = rig("grbl-z", slowly)
    machine.stream(program)
    assert {line for line in sim.lines if "Z" in line[:3]} == {"G1Z0F300", "G1Z3F1000"}
    assert not any("F" in line for line in sim.lines if line.startswith("G0"))


@pytest.mark.parametrize("name", ["uarm-swift-pro", "dexarm", "mirobot"])
def test_an_arm_follows_a_tilted_sheet(name):
    sim, machine, strokes, program = rig(name, surface=(0.03, -0.02, -25.0))
    machine.stream(program)
    assert_same_ink(sim.paper.strokes, strokes)
    assert sim.deepest < 0.02


@pytest.mark.parametrize(
    ("name", "changes"), [*((name, None) for name in ONE_PER_DIALECT), ("grbl-servo", INVERTED)]
)
def test_pausing_anywhere_leaves_no_gap_no_stray_ink_and_nothing_drawn_twice(name, changes):
    sim, machine, strokes, program = rig(name, changes)
    chance, pauses = random.Random(0), 0
    while not machine.stream(program, lambda _: chance.random() < 0.06, start=machine.progress):
        assert not sim.pen_is_down
        pauses += 1
    assert pauses > 3
    assert_same_ink([stroke for stroke in sim.paper.strokes if stroke.any()], strokes, 0.05)
    assert length(sim.paper.strokes) < length(strokes) + 0.2 * pauses


def test_marlin_confirms_its_ink_by_its_counts_with_no_stops():
    sim, machine, *_ = rig("ender3")
    program = program_of([np.array([[5, y], [9, y], [95, y + 1]]) for y in range(7, 12)], sim.profile)
    sim.lines.clear()
    machine.stream(program)
    assert sum("M400" in line for line in sim.lines) < 9
    assert_same_ink(sim.paper.strokes, program.ink(sim.profile).strokes)


@pytest.mark.parametrize("counts", ["of the queue's end", "of other motors"])
def test_marlin_with_other_counts_is_waited_for_between_strokes_and_never_runs_ahead(counts):
    sim, machine, *_ = rig("ender3")
    usual = sim._position
    if counts == "of other motors":
        sim._position = lambda at=None: usual(np.multiply(at or sim.planner.target, 1.5).tolist())
    else:
        sim._position = lambda at=None: usual()
    strokes = [np.array([[5, y], [9, y], [15, y]]) for y in range(7, 107)]
    program = program_of(strokes, sim.profile)

    def watch(progress):
        assert program.stroke[min(int(progress), len(program) - 1)] <= len(sim.paper._closed) // 2 + 1

    machine.stream(program, watch)
    before_waits = [line for line, after in pairwise(sim.lines[20:]) if "M400" in after]
    assert len(before_waits) > 30 and not any("G1 X" in line for line in before_waits)


@pytest.mark.parametrize("name", ["marlin-servo", "ender3", "dexarm", "makelangelo5", "mirobot"])
def test_the_estimate_counts_the_stops_that_confirm_ink(name):
    sim, machine, _, program = rig(name)
    machine.move_to(z=sim.profile.pen.up if sim.profile.pen.taught else None)
    began = sim.now
    machine.stream(program)
    assert sim.now - began == pytest.approx(estimate_seconds(program, machine.profile), rel=0.08)


def test_a_stop_in_a_long_slow_move_is_a_real_time_hold():
    sim, machine, _, _ = rig(changes={"motion": {"draw_feed": 600}})
    program = program_of([np.array([[5, 5], [400, 5]] * 20, float)], sim.profile)
    asked = sim.now + 10
    assert not machine.stream(program, lambda _: sim.now > asked)
    assert sim.now - asked < 0.6 and not sim.pen_is_down
    assert spans_done(program, machine.progress)[-1].end == pytest.approx(length(sim.paper.strokes), abs=0.02)


@pytest.mark.parametrize("name", ["grbl-servo", "marlin-servo"])
def test_ctrl_c_lifts_the_pen_and_keeps_the_progress(name):
    sim, machine, strokes, program = rig(name)
    with pytest.raises(KeyboardInterrupt):
        machine.stream(program, lambda progress: progress > 4 and signal.raise_signal(signal.SIGINT))
    assert not sim.pen_is_down
    left = left_to_draw(strokes, program, machine.progress)
    assert length(left) + length(sim.paper.strokes) == pytest.approx(length(strokes), abs=0.1)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("name", ONE_PER_DIALECT)
def test_what_is_reported_is_on_the_paper_and_little_more_is(name):
    chance = random.Random(name)
    for kind in ("link", "kill", "reset", "error", "alarm"):
        sim, machine, strokes, program = rig(name)
        sim.inject(Fault(kind, chance.randrange(1500)))
        reports = [0.0]
        with pytest.raises(HostKilled if kind == "kill" else MachineFault):
            machine.stream(program, reports.append)
        sim.settle()
        assert reports == sorted(reports) and machine.progress >= reports[-1]
        drawn = sim.paper.strokes
        assert_same_ink(drawn + left_to_draw(strokes, program, machine.progress), strokes, 0.1)
        assert length(drawn + left_to_draw(strokes, program, reports[-1])) < 1.04 * length(strokes)


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("grbl-servo", r"not supported \(error:20\)"),
        ("grbl-0.9-servo", "unsupported command"),
        ("grblhal", "not supported"),
        ("marlin-servo", "Unknown command"),
        ("uarm-swift-pro", "out of reach"),
        ("mirobot", "out of reach"),
    ],
)
def test_a_refused_line_stops_the_job_and_is_shown_with_its_meaning(name, meaning):
    sim, machine, strokes, program = rig(name)
    sim.inject(Fault("error", 420))
    with pytest.raises(MachineFault, match=f"`.*[GM]\\d.*`.*{meaning}") as raised:
        machine.stream(program)
    assert raised.value.pen_lifted and raised.value.position_kept and not sim.pen_is_down
    assert farthest(sim.paper.strokes, strokes) < 0.03


@pytest.mark.parametrize(("kind", "words"), [("alarm", "limit switch"), ("reset", "restarted")])
def test_an_alarm_or_a_greeting_in_mid_job_stops_it_and_loses_the_position(kind, words):
    sim, machine, _, program = rig()
    sim.inject(Fault(kind, 500))
    with pytest.raises(MachineFault, match=words) as raised:
        machine.stream(program)
    assert raised.value.pen_lifted and not raised.value.position_kept and not sim.pen_is_down
    assert "$X" not in sim.lines


@pytest.mark.parametrize("name", ["grbl-servo", "dexarm", "uarm-swift-pro"])
def test_a_machine_that_falls_mute_times_out(name):
    sim, machine, _, program = rig(name)
    sim.say, began = lambda *_: None, sim.now
    with pytest.raises(MachineFault, match="stopped answering"):
        machine.stream(program)
    assert sim.now - began < 70


def test_an_ok_that_grbl_loses_ends_the_job_cleanly_and_does_not_hang_it():
    sim, machine, strokes, program = rig()
    say, count = sim.say, iter(range(10_000))
    sim.say = lambda *lines: None if lines == ("ok",) and next(count) == 50 else say(*lines)
    with pytest.raises(MachineFault, match="was lost") as raised:
        machine.stream(program)
    assert raised.value.pen_lifted
    machine.stream(program, start=machine.progress)
    assert_same_ink(sim.paper.strokes, strokes)


def test_a_hold_from_the_machines_own_button_is_waited_out():
    sim, machine, strokes, program = rig()
    began, presses = sim.now, [(2, b"!"), (60, b"~")]
    machine.stream(
        program, lambda _: presses and sim.now - began > presses[0][0] and sim.carry(presses.pop(0)[1])
    )
    assert sim.now - began > 60
    assert_same_ink(sim.paper.strokes, strokes)


def test_a_dexarm_is_woken_first_and_a_dropped_move_is_a_failure():
    sim, machine, _, program = rig("dexarm")
    machine.stream(program)
    sent = "\n".join(sim.lines)
    assert not re.search("G28|M889|M84", sent)
    assert sent.index("M1112") < sent.index("G1 ")
    with pytest.raises(MachineFault, match="beyond limit"):
        machine.move_to(0, 100)


def test_resuming_never_crosses_an_arms_inner_hole():
    _, machine, *_ = rig("uarm-swift-pro")
    machine.move_to(140, 140)
    machine.move_to(10, 200)
    program = program_of([np.array([[30, -200], [50, -200.0]])], machine.profile)
    with pytest.raises(RobodrawError, match="beyond the reach"):
        machine.stream(program, start=3.5)


def test_marlin_draws_all_of_a_job_whose_lines_arrive_damaged():
    sim, machine, strokes, program = rig("marlin-servo")
    for at in range(0, 6000, 97):
        sim.inject(Fault("damage", at))
    assert machine.stream(program)
    assert_same_ink(sim.paper.strokes, strokes)
    assert length(sim.paper.strokes) == pytest.approx(length(strokes), abs=0.1)


def test_marlin_recovers_from_a_lost_ok_without_repeating_the_line():
    sim, machine, strokes, program = rig("marlin-servo")
    say, count = sim.say, iter(range(10_000))
    sim.say = lambda *lines: None if lines == ("ok",) and next(count) % 50 == 20 else say(*lines)
    assert machine.stream(program)
    assert_same_ink(sim.paper.strokes, strokes)


@pytest.mark.parametrize("name", ["grbl-servo", "marlin-servo"])
def test_motors_stay_powered_while_held(name):
    sim, machine, strokes, program = rig(name)
    machine.stream(program)
    with machine.holding():
        sim.idle(600)
        assert sim.motors_powered and not sim.pen_is_down
    assert_same_ink(sim.paper.strokes, strokes)
    assert name != "grbl-servo" or sim.settings[1] == 25


@pytest.mark.parametrize("name", ["grbl-servo", "marlin-servo"])
@pytest.mark.parametrize("kind", ["reset", "alarm"])
def test_a_position_lost_while_stopping_is_no_pause(name, kind):
    sim, machine, _, program = rig(name)
    with pytest.raises(MachineFault) as raised:
        machine.stream(program, lambda progress: progress > 4 and not sim.inject(Fault(kind, 1)))
    assert not raised.value.position_kept


def test_a_restart_during_a_pause_is_noticed():
    sim, machine, *_ = rig()
    with pytest.raises(MachineFault, match="restarted"), machine.holding():
        sim.restart()
        sim.idle(5)


def test_a_long_job_streams_in_flat_memory_and_keeps_the_planner_fed():
    sim = simulated_machine(load_profile("grbl-servo"))
    sim.paper.trace = lambda *_: None
    angles = np.arange(9000) * 0.002
    program = program_of([100 + 60 * np.stack([np.cos(angles), np.sin(angles)], axis=1)], sim.profile)
    machine, used = ready(sim), []
    tracemalloc.start()
    machine.stream(program, lambda _: used.append(tracemalloc.get_traced_memory()[0]))
    tracemalloc.stop()
    assert max(used[len(used) // 2 :]) < 1.2 * max(used[: len(used) // 2])
    assert sim.job_seconds == pytest.approx(estimate_seconds(program, sim.profile), rel=0.02)
    assert not sim.overflows

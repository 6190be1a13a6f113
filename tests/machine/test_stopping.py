"""Stops that come late, are cut short, or must be prompt."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from robodraw.core.drawing import Drawing, transform
from robodraw.machine.drivers import MachineFault, connect
from robodraw.machine.motion.course import progress_at
from robodraw.machine.motion.program import Op, compile_program
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.sheet import Sheet
from robodraw.simulator.firmware import Fault, HostKilled
from tests.machine.bench import ONE_PER_DIALECT, assert_same_ink, length, program_of, rig, worst_stop

_TURN = np.linspace(0, 3, 200)
HOOK = np.vstack(
    [[[3, 3], [9, 3], [9, 5], [8, 5], [8, 9]], np.c_[5 + 3 * np.cos(_TURN), 9 + 3 * np.sin(_TURN)]]
)


def compiled(strokes, profile):
    return compile_program(Drawing(strokes), profile, Sheet(size=(100, 100), corner=(0, 0)))


@pytest.mark.parametrize("name", ["grbl-z", "grbl-0.9-servo"])
def test_whichever_line_is_refused_on_a_slow_link_no_corner_is_cut(name):
    for number in itertools.count():
        sim, machine, *_ = rig(name, {"motion": {"arcs": name == "grbl-z"}}, delay=0.2)
        program = compiled([HOOK], sim.profile)
        assert (Op.ANTICLOCKWISE in program.op) == (name == "grbl-z")
        sim._refuses = lambda lines=itertools.count(), number=number: next(lines) == number  # noqa: B008
        try:
            machine.stream(program)
            break
        except MachineFault:
            machine.stream(program, start=machine.progress)
        assert_same_ink([stroke for stroke in sim.paper.strokes if stroke.any()], [HOOK], 0.13)
    assert number > 15


def test_waiting_for_answers_at_corners_costs_nothing_behind_a_usb_bridges_latency():
    sim, machine, *_ = rig("grbl-0.9-servo", delay=0.008)
    x = np.arange(0, 150, 0.1)
    program = compiled([np.c_[5 + x, 20 + 3 * np.sin(x / 2)]], sim.profile)
    machine.stream(program)
    assert sim.job_seconds < 1.01 * estimate_seconds(program, sim.profile)


@pytest.mark.parametrize("kind", ["kill", "link"])
def test_a_pause_cut_off_at_any_byte_leaves_the_idle_delay_as_it_was(kind):
    for at in itertools.count():
        sim, machine, *_ = rig(resets_on_open=False)
        sim.inject(Fault(kind, at))
        try:
            with machine.holding():
                break
        except (HostKilled, MachineFault):
            sim.settle()
        assert sim.settings[1] == 25
        if at % 10 == 0:
            connect(sim.open(), sim.profile).move_to(1, 1)
            assert sim.settings[1] == 25 and sim.true_position == (1, 1)
    assert at > 40 and sim.motors_powered


@pytest.mark.parametrize("name", ["grbl-servo", "grbl-z", "marlin-servo", "axidraw-v3"])
def test_where_a_machine_came_to_rest_without_its_host_tells_how_much_it_drew(name):
    for at in range(300, 1500, 190):
        sim, machine, strokes, _ = rig(name, resets_on_open=False)
        program = compiled([transform(stroke, sim.profile.axes.from_bed) for stroke in strokes], sim.profile)
        sim.inject(Fault("kill", at))
        with pytest.raises(HostKilled):
            machine.stream(program)
        again = connect(sim.open(), sim.profile)
        assert again.restore_origin(machine.origin)
        again.stream(program, start=progress_at(program, sim.profile, machine.progress, again.position()[:2]))
        assert_same_ink([stroke for stroke in sim.paper.strokes if stroke.any()], strokes, 0.1)
        assert length(sim.paper.strokes) == pytest.approx(program.ink_length(), abs=0.3)


@pytest.mark.parametrize("name", ONE_PER_DIALECT)
def test_every_machine_can_be_made_to_stop_within_0_3_s(name):
    assert 0 < worst_stop(name, True, 12)[0] < 0.3


def test_a_prompt_stop_slows_only_a_machine_that_brakes_gently_and_also_a_files_own_feeds():
    assert not rig("grbl-servo")[1].stop_promptly()
    sim, machine, *_ = rig("fluidnc-pen")
    assert machine.stop_promptly()
    program = program_of([np.array([[0.0, 0], [100, 0]])], sim.profile)
    program = replace(program, feed=np.full(len(program), 2000.0))
    asked = sim.now + 3
    assert not machine.stream(program, lambda _: sim.now > asked)
    assert sim.true_position[0] < 3.3 * 3.75

"""Slow links, homing under soft limits, and what each firmware does without a word."""

import itertools
import random

import numpy as np
import pytest

from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers import connect
from robodraw.machine.motion.program import compile_program
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.machine.bench import ONE_PER_DIALECT, assert_same_ink, placed, program_of, ready, rig

INVERTED = {"pen": {"up": 90, "down": 0}}
DASHES = [np.array([[x, y], [x + 4, y]], float) for y in (0, 30) for x in range(0, 60, 12)]


def inked(sim):
    """Without the dot that a pen leaves where it lay as the machine started."""
    strokes = sim.paper.strokes
    return strokes[1:] if strokes and len(strokes[0]) == 1 else strokes


def pause_after(seconds, sim, machine, program):
    """Stream on, and return when the pause was asked for, or None if the job ended first."""
    asked = sim.now + seconds
    return None if machine.stream(program, lambda _: sim.now > asked, machine.progress) else asked


@pytest.mark.parametrize(("name", "delay"), [*zip(ONE_PER_DIALECT[:-2], itertools.cycle([0.1, 0.2]))])
def test_pauses_beside_pen_moves_on_a_slow_link_shift_nothing(name, delay):
    sim, machine, *_ = rig(name, delay=delay)
    strokes = placed(sim.profile, DASHES)
    program, chance = program_of(strokes, sim.profile), random.Random(name)
    for _ in range(8):
        pause_after(chance.uniform(0.5, 2) + 8 * delay, sim, machine, program)
        assert not sim.pen_is_down
    assert machine.stream(program, start=machine.progress)
    assert_same_ink(inked(sim), strokes, 0.05)


@pytest.mark.parametrize("delay", [0, 0.15])
@pytest.mark.parametrize("name", ["grbl-0.9-servo", "grblhal"])
def test_an_inverted_servo_stays_up_in_a_pause_during_travel(name, delay):
    sim, machine, *_ = rig(name, INVERTED, delay=delay, pen_seconds=0.001)
    strokes = [
        np.array([[250.0, y], [252, y]])[::step] - (240 * (step < 0), 0) for y, step in ((5, 1), (9, -1))
    ]
    program = program_of(strokes, sim.profile)
    for _ in range(4):
        asked = pause_after(1.5 + 8 * delay, sim, machine, program)
        assert delay or sim.body.last_moved - asked < 0.5
    machine.stream(program, start=machine.progress)
    assert_same_ink(inked(sim), strokes)


def test_an_inverted_servo_costs_no_time():
    sim, machine, *_ = rig("grbl-0.9-servo", INVERTED)
    program = program_of([np.array([[x, y], [x + 5, y]]) for y in (5.0, 150) for x in (5, 250)], sim.profile)
    began = sim.now
    machine.stream(program)
    assert sim.now - began == pytest.approx(estimate_seconds(program, sim.profile), rel=0.03)


@pytest.mark.parametrize("name", ["grbl-servo", "fluidnc-pen"])
def test_a_pause_holds_the_motors_and_a_kill_in_it_leaves_no_setting_changed(name):
    sim, machine, _, program = rig(name)
    settings = dict(sim.settings), dict(getattr(sim, "configuration", {}))
    machine.stream(program)
    assert sim.true_position == pytest.approx((0, 0), abs=0.02) and not sim.motors_powered
    with pytest.raises(HostKilled), machine.holding():
        sim.idle(600)
        sim.inject(Fault("kill"))
    assert sim.motors_powered
    assert (sim.settings, getattr(sim, "configuration", {})) == settings


def with_soft_limits(name, **changes):
    """The firmware has homing on, of which the profile knows nothing."""
    profile = load_profile(name).changed(**changes)
    sim = simulated_machine(profile.changed(motion={"homing": True}), start=(60, 70))
    sim.settings[20] = 1
    return sim, connect(sim.open(), profile)


@pytest.mark.parametrize(
    ("name", "pen"),
    [
        ("grbl-servo", {}),
        ("fluidnc-pen", {}),
        ("grbl-z", {"touch_off": False}),
        ("grbl-z", {"touch_off": False, "up": -2, "down": -9}),
    ],
)
def test_firmware_with_homing_on_is_homed_and_draws_within_its_soft_limits(name, pen):
    sim, machine = with_soft_limits(name, pen=pen)
    assert machine.alarm and machine.can_home
    for _ in range(2):
        machine.home()
    machine.stream(program_of(placed(sim.profile), sim.profile))
    assert_same_ink(inked(sim), placed(sim.profile))
    assert sim.deepest < 0.02


def test_a_driven_pen_draws_after_homing_only_once_it_has_touched_the_paper():
    sim, machine = with_soft_limits("grbl-z")
    program = program_of(placed(sim.profile), sim.profile)
    machine.home()
    machine.jog(dz=10)
    with pytest.raises(RobodrawError, match="height is not known"):
        machine.stream(program)
    machine.jog(dz=-sim.body.z)
    machine.set_position()
    machine.stream(program)
    assert_same_ink([stroke for stroke in inked(sim) if stroke.any()], placed(sim.profile))


def test_a_z_servo_that_the_soft_limits_keep_down_is_refused_before_homing_drags_it():
    sim, machine = with_soft_limits("grbl-pen-servo")
    with pytest.raises(RobodrawError, match=r"soft limits.*G10 L2 P1 Z-1\.5"):
        machine.home()
    assert sim.true_position == (60, 70)


def test_heights_outside_the_range_of_fluidncs_servo_are_refused():
    sim = simulated_machine(load_profile("midtbot"))
    with pytest.raises(RobodrawError, match="from -5 to 0"):
        connect(sim.open(), load_profile("fluidnc-pen"))


def test_a_stock_ender_3_goes_below_and_left_of_where_it_stood():
    sim = simulated_machine(load_profile("ender3"), start=(50, 50))
    port = sim.open()
    sim.idle(1)
    port.write(b"G1 X-5 Z-5\n")
    sim.settle()
    assert (sim.true_position, sim.body.z) == ((50, 50), 40)
    connect(sim.open(), sim.profile).jog(dx=-5, dz=-5)
    assert (sim.true_position, sim.body.z) == ((45, 50), 35)


def test_an_offset_that_other_software_left_on_a_dexarm_is_cleared():
    sim, *_ = rig("dexarm")
    sim.carry(b"G92 X10 Y280 Z30\n")
    ready(sim).stream(program_of(placed(sim.profile), sim.profile))
    assert_same_ink(sim.paper.strokes, placed(sim.profile))


def test_a_corner_that_a_makelangelos_belts_cannot_reach_is_refused():
    sim, machine, *_ = rig("makelangelo5")
    machine.move_to(200, -450)
    assert sim.true_position == pytest.approx((0, -482.65))
    line = Drawing([np.array([[0.0, 0], [200, -450]])], (1, 1))
    with pytest.raises(RobodrawError, match="beyond the reach"):
        compile_program(line, sim.profile, Sheet(size=(1, 1), corner=(0, 0)))


@pytest.mark.parametrize("name", ["idraw2-a3", "axidraw-v3", "nextdraw-8511"])
def test_the_machines_own_button_pauses_but_an_old_press_does_not(name):
    sim, machine, strokes, program = rig(name)
    sim.press_button()
    presses = [sim.now + 3]

    def watch(_):
        if presses and sim.now > presses[0]:
            presses.pop()
            sim.press_button()

    assert not machine.stream(program, watch)
    assert machine.button_pressed and not presses and not sim.pen_is_down
    assert machine.stream(program, start=machine.progress) and not machine.button_pressed
    assert_same_ink(sim.paper.strokes, strokes)

"""Homing a NextDraw by its one switch."""

import numpy as np
import pytest

from robodraw.machine.drivers import MachineFault, connect
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.machine.bench import assert_same_ink, placed, program_of

NEXTDRAW = load_profile("nextdraw-8511")
CORNERS = [(0, 0), (300, 0), (0, 218), (300, 218), (0, 1), (0, 3), (40, 44), (1, 0)]


@pytest.mark.parametrize("start", [*CORNERS, *np.random.default_rng(0).uniform(0, 218, (4, 2)).tolist()])
def test_it_finds_home_from_anywhere_with_its_pen_up_and_within_its_frame(start):
    sim = simulated_machine(NEXTDRAW, start=start, pen_down=True)
    machine = connect(sim.open(), NEXTDRAW)
    machine.home()
    assert sim.true_position == pytest.approx((0, 0), abs=0.02)
    assert machine.position() == pytest.approx((0, 0, 0), abs=0.01)
    path = np.concatenate([track.points for track in sim.paper.tracks])
    assert (path > -0.21).all() and (path < (300.21, 218.21)).all()
    assert not sim.paper.strokes and sim.pins_driven == {2}


def test_an_axidraw_taken_for_a_nextdraw_is_found_out_after_a_few_millimetres():
    sim = simulated_machine(load_profile("axidraw-v3"), version="3.0.3", start=(50, 50))
    with pytest.raises(MachineFault, match="does not let go; check that it is a NextDraw") as raised:
        connect(sim.open(), NEXTDRAW).home()
    assert not raised.value.position_kept and not sim.motors_powered
    assert sim.true_position == pytest.approx((52.5, 50))


def test_the_pause_button_ends_homing_at_once():
    sim = simulated_machine(NEXTDRAW, start=(200, 200))
    machine, carry = connect(sim.open(), NEXTDRAW), sim.carry
    sim.carry = lambda data: (carry(data), sim.body.x < 150 and sim.press_button())
    with pytest.raises(MachineFault, match="interrupted"):
        machine.home()
    assert sim.true_position[0] > 147 and not sim.motors_powered


@pytest.mark.parametrize("at", range(200, 3300, 600))
def test_homing_that_was_cut_off_is_done_again(at):
    sim = simulated_machine(NEXTDRAW, start=(20, 10))
    machine = connect(sim.open(), NEXTDRAW)
    sim.inject(Fault("kill", at))
    with pytest.raises(HostKilled):
        machine.home()
    machine = connect(sim.open(), NEXTDRAW)
    machine.home()
    machine.stream(program_of(placed(NEXTDRAW), NEXTDRAW))
    assert_same_ink(sim.paper.strokes, placed(NEXTDRAW))

"""What is particular to the EBB. It also takes the tests of ink, pauses and faults of every dialect."""

from types import SimpleNamespace

import numpy as np
import pytest

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers import MachineFault, connect, gcode_lines, identify, ports
from robodraw.machine.drivers.ebb.moves import MoveWriter
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.motion.velocities import velocities
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.machine.bench import assert_same_ink, farthest, program_of, rig

AXIDRAW = load_profile("axidraw-v3")
CORNER_JUMP = (8 * 762 * 0.0508) ** 0.5  # mm/s; the most that the makers' cornering allows
VERSIONS = [{"version": version} for version in ("2.5.3", "2.6.5", "2.8.1", "3.0.3")]
VERSIONS.append({"version": "3.0.3", "named_replies": True})


def scribble(seed, count=150):
    """Long and tiny moves, gentle and sharp turns."""
    chance = np.random.default_rng(seed)
    turns = chance.normal(0, chance.choice([0.05, 0.5, 3], count))
    walk = np.cumsum(np.exp(chance.uniform(-4.5, 1.5, count) + 1j * np.cumsum(turns)))
    return np.stack([150 + walk.real, 109 + walk.imag], axis=1)


@pytest.mark.parametrize("options", VERSIONS, ids=str)
def test_every_version_and_style_is_recognised_draws_the_plan_and_takes_the_estimated_time(options):
    sim, machine, *_ = rig("axidraw-v3", **options)
    strokes = [scribble(1), np.array([[20.0, 20.0]]), scribble(2)]
    program = program_of(strokes, sim.profile)
    assert machine.stream(program)
    assert_same_ink(sim.paper.strokes, strokes)
    assert sim.job_seconds == pytest.approx(estimate_seconds(program, machine.profile), rel=0.02)
    assert str(identify(sim.open())) == f"EBB {options['version']}"


@pytest.mark.parametrize("seed", range(8))
def test_moves_keep_within_the_limits_and_end_at_the_planned_step(seed):
    profile = AXIDRAW.changed(motion={"travel_feed": 30000} if seed % 2 else {})
    program = program_of([scribble(seed), scribble(seed + 100)], profile)
    moves = [move for move in MoveWriter(profile, (0, 0)).moves(program, (0, 0)) if move.text[:2] == "SM"]
    ms, *steps = np.array([move.text.split(",")[1:] for move in moves], int).T
    assert np.sum(steps, axis=1).tolist() == [0, 0]
    assert ms.min() >= 4 and ms.max() <= 15 and (np.abs(steps) <= 25 * ms).all()
    speed, rounding = np.hypot(*steps) / 80 / np.sqrt(2) / ms * 1000, 12.5 / ms
    assert (speed - rounding <= profile.motion.travel_feed / 60).all()
    allowed = 1143 * (ms[1:] + ms[:-1]) / 2000 + rounding[1:] + rounding[:-1]
    starts_or_stops = speed[1:] * speed[:-1] == 0
    assert (np.abs(np.diff(speed)) <= allowed + starts_or_stops * CORNER_JUMP).all()
    assert [move.done for move in moves] == sorted(move.done for move in moves)


def test_a_stroke_is_planned_whole_and_not_fifteen_moves_ahead():
    line = np.stack([np.linspace(10, 60, 201), np.full(201, 10.0)], axis=1)
    slow = AXIDRAW.changed(motion={"acceleration": 100})
    moves = velocities(program_of([line], slow), slow)
    assert moves.peak[1:-1].max() == pytest.approx(3012 / 60)


@pytest.mark.parametrize("name", ["axidraw-v3", "nextdraw-8511"])
@pytest.mark.parametrize("after", [0.6, 1.2, 2.4, 2.9])
def test_a_stop_brakes_along_the_path_within_0_3_s(name, after):
    sim, machine, *_ = rig(name)
    strokes = [np.array([[250.0, 100], [230, 100], [230, 10]])]
    program, asked = program_of(strokes, sim.profile), sim.now + after
    assert not machine.stream(program, lambda _: sim.now > asked)
    assert sim.body.last_moved - asked < 0.3 and not sim.pen_is_down
    steps = [line.split(",")[1:] for line in sim.lines if line[:2] == "SM" and not line.endswith(",0,0")]
    ms, *last = map(int, steps[-1])
    assert np.abs(last).max() / ms < 1.5, "it must have slowed to a crawl"
    machine.stream(program, start=machine.progress)
    assert_same_ink(sim.paper.strokes, strokes)


@pytest.mark.parametrize(
    ("name", "settings", "pen"),
    [
        ("axidraw-v3", "SC,8,8 SC,4,20641 SC,5,15248 SC,11,1618 SC,12,1079", (0.130, 0.146)),
        ("nextdraw-1117", "SC,8,1 SC,4,9720 SC,5,7560 SC,11,231 SC,12,154", (0.059, 0.061)),
    ],
)
def test_each_servo_gets_its_makers_values_before_it_first_moves_and_only_its_own_pin(name, settings, pen):
    sim, machine, _, program = rig(name)
    machine.stream(program)
    servo = [line for line in sim.lines if line[:2] in ("SC", "SP")]
    assert servo[:5] == settings.split() and sim.profile.pen_seconds == pen
    assert sim.pins_driven == {2 if sim.profile.pen.brushless else 1}


def test_a_missing_supply_is_named_before_anything_moves():
    sim = simulated_machine(AXIDRAW)
    sim.supplied = False
    with pytest.raises(RobodrawError, match="no power"):
        connect(sim.open(), AXIDRAW)
    assert not sim.pins_driven and sim.job_seconds == 0


@pytest.mark.parametrize("options", VERSIONS, ids=str)
def test_a_lost_supply_loses_the_position_though_the_counters_run_on(options):
    sim, machine, _, program = rig("axidraw-v3", **options)
    sim.inject(Fault("alarm", 1500))
    with pytest.raises(MachineFault, match="lost their power") as raised:
        machine.stream(program)
    assert not raised.value.position_kept
    assert (
        farthest(
            program.ink(sim.profile, machine.progress).mapped(lambda bed: bed * (1, -1)).strokes,
            sim.paper.strokes,
        )
        < 0.03
    )
    assert connect(sim.open(), AXIDRAW).restarted


@pytest.mark.parametrize("options", VERSIONS, ids=str)
def test_the_counters_give_the_position_after_a_lost_host(options):
    sim, machine, strokes, program = rig("axidraw-v3", **options)
    sim.inject(Fault("kill", 1700))
    with pytest.raises(HostKilled):
        machine.stream(program)
    again = connect(sim.open(settle=False), AXIDRAW)
    assert again.restore_origin(machine.origin)
    assert again.position()[:2] == pytest.approx(sim.true_position)
    again.stream(program, start=machine.progress)
    assert_same_ink(sim.paper.strokes, strokes)


@pytest.mark.parametrize("meddling", [b"EM,0,0\r", b"EM,2,2\r", b"SL,31\r", b"RESTART"])
def test_a_board_that_other_software_used_has_lost_its_origin_and_can_be_pushed(meddling):
    sim, machine, *_ = rig("axidraw-v3")
    machine.move_to(30, 30)
    sim.restart() if meddling == b"RESTART" else sim.carry(meddling)
    again = connect(sim.open(), AXIDRAW)
    assert not again.restore_origin(machine.origin) and not sim.motors_powered
    again.jog(dx=10)
    assert sim.true_position == pytest.approx((40, 30))


@pytest.mark.parametrize(
    ("real", "options", "chosen", "words"),
    [
        ("axidraw-v3", {"version": "2.4.6"}, "axidraw-v3", "2.5.0 or later"),
        ("axidraw-v3", {"delay": 0.05}, "axidraw-v3", "100 ms to answer"),
        ("axidraw-v3", {}, "grbl-servo", "runs EBB 2.8.1"),
        ("grbl-servo", {}, "axidraw-v3", "runs GRBL 1.1h"),
        ("marlin-servo", {}, "axidraw-v3", "runs Marlin"),
    ],
)
def test_what_cannot_work_is_refused_on_connecting(real, options, chosen, words):
    sim = simulated_machine(load_profile(real), **options)
    with pytest.raises(RobodrawError, match=words):
        connect(sim.open(), load_profile(chosen))
    assert sim.job_seconds == 0


def test_g_code_is_refused_for_it():
    with pytest.raises(RobodrawError, match="does not take G-code"):
        gcode_lines(program_of([scribble(0)], AXIDRAW), AXIDRAW)


def test_its_port_is_recognised(monkeypatch):
    board = SimpleNamespace(device="COM7", description="USB Serial Device", vid=0x04D8, pid=0xFD92)
    monkeypatch.setattr(ports, "comports", lambda: [board])
    (port,) = ports.list_ports()
    assert port.likely and "AxiDraw" in port.description

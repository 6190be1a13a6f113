import os
import sys

import pytest

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers import MachineFault, connect, identify
from robodraw.machine.drivers.ports import full_port_name, locked_port, open_port
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import Fault, HostKilled, simulated_machine
from tests.machine.bench import ONE_PER_DIALECT, assert_same_ink, farthest, placed, program_of, ready, rig

PROFILE = load_profile("grbl-servo")
needs_pty = pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")


@pytest.mark.parametrize("greets", [True, False])
@pytest.mark.parametrize("name", ONE_PER_DIALECT)
def test_boards_that_greet_stay_silent_or_boot_slowly_all_connect_and_nothing_moves(name, greets):
    sim = simulated_machine(load_profile(name), resets_on_open=greets)
    assert connect(sim.open(), sim.profile).identity.dialect == sim.profile.link.dialect
    sim.settle()
    assert sim.job_seconds == 0 and not sim.paper.strokes


@pytest.mark.parametrize(("noise", "advice"), [(b"", "switched on"), (b"\xf0\x9a\x01\n", "baud rate")])
def test_a_dead_or_garbled_port_times_out_with_advice(noise, advice):
    sim = simulated_machine(PROFILE, resets_on_open=False)
    port = sim.open()
    sim.carry = lambda _: port.arrived.extend(noise)
    with pytest.raises(RobodrawError, match=advice):
        identify(port)
    assert sim.now < 20


@pytest.mark.parametrize("greets", [True, False])
@pytest.mark.parametrize(
    ("real", "chosen", "named"),
    [
        ("marlin-servo", "grbl-servo", "Marlin 2.1"),
        ("grbl-servo", "marlin-servo", "GRBL 1.1h"),
        ("grbl-servo", "idraw2-a3", "GRBL 1.1h"),
        ("uarm-swift-pro", "grbl-0.9-servo", "uArm 4.10"),
        ("mirobot", "grbl-0.9-servo", "Mirobot"),
        ("dexarm", "ender3", "DexArm"),
    ],
)
def test_the_wrong_firmware_is_named_before_anything_moves(real, chosen, named, greets):
    sim = simulated_machine(load_profile(real), resets_on_open=greets)
    with pytest.raises(RobodrawError, match=f"{named}.* {chosen} "):
        connect(sim.open(), load_profile(chosen))
    assert sim.job_seconds == 0


def test_a_board_that_answers_before_it_has_greeted_connects():
    sim = simulated_machine(PROFILE, resets_on_open=False)
    sim.inject(Fault("reset", 7))
    assert connect(sim.open(), PROFILE).restarted


def test_a_close_relative_is_named_and_used(caplog):
    sim = simulated_machine(load_profile("grblhal"))
    ready(sim, PROFILE).stream(program_of(placed(PROFILE), PROFILE))
    assert "grblHAL" in caplog.text
    assert_same_ink(sim.paper.strokes, placed(PROFILE))


def test_a_pen_on_m3_is_refused_in_laser_mode():
    sim = simulated_machine(PROFILE)
    sim.record, sim.settings[32] = True, 1
    with pytest.raises(RobodrawError, match=r"laser mode \(\$32=1\)"):
        connect(sim.open(), PROFILE)
    assert all(line.startswith("$") for line in sim.lines)
    assert connect(sim.open(), load_profile("grbl-z"))


def test_an_alarm_is_reported_and_unlocked_only_when_asked():
    sim = simulated_machine(PROFILE)
    sim.record, sim.settings[22] = True, 1
    machine = connect(sim.open(), PROFILE)
    assert "homed" in machine.alarm
    with pytest.raises(MachineFault, match="alarm"):
        machine.pen_up()
    assert "$X" not in sim.lines
    machine.unlock()
    machine.jog(dx=5)
    assert sim.true_position == (5, 0)


@pytest.mark.parametrize("rest", [(0, 0), (420, 297)])
@pytest.mark.parametrize("pen", [{}, {"up": 1000, "down": 0}])
def test_homing_finds_the_origin_from_either_corner_without_dragging_the_pen(rest, pen):
    changes = {"motion": {"homing": True, "rest": rest}, "pen": pen}
    sim = simulated_machine(PROFILE.changed(**changes), start=(60, 70))
    sim.settings[20] = 1
    strokes = placed(sim.profile)
    ready(sim).stream(program_of(strokes, sim.profile))
    assert_same_ink([stroke for stroke in sim.paper.strokes if stroke.tolist() != [[60, 70]]], strokes)


def test_reported_speeds_refine_the_time_and_travel_counts_only_with_soft_limits():
    sim = simulated_machine(PROFILE.changed(motion={"travel_feed": 1000, "acceleration": 50}))
    sim.settings[130] = 201.0
    machine, program = ready(sim, PROFILE), program_of(placed(PROFILE), PROFILE)
    machine.stream(program)
    assert estimate_seconds(program, machine.profile) == pytest.approx(sim.job_seconds, rel=0.03)
    assert machine.profile.bed.width == 420
    sim.settings[20] = 1
    assert connect(sim.open(), PROFILE).profile.bed.width == 200


@pytest.mark.parametrize("settings", [{10: 0}, {10: 3}, {13: 1}])
def test_positions_are_read_in_every_style_of_report(settings):
    sim = simulated_machine(PROFILE)
    sim.settings |= settings
    machine = ready(sim)
    machine.move_to(20, 10)
    machine.set_position(5, 5)
    machine.stream(program_of(placed(PROFILE), PROFILE), lambda progress: progress > 3.5)
    assert 3.5 < machine.progress < 3.9
    assert machine.position()[:2] == pytest.approx((sim.true_position[0] - 15, 3), abs=0.01)


@pytest.mark.parametrize("name", ["grbl-servo", "grbl-0.9-servo", "marlin-servo"])
@pytest.mark.parametrize("cut", range(200, 212, 2))
def test_half_a_line_left_by_a_killed_host_is_never_run(name, cut):
    sim, machine, strokes, program = rig(name, resets_on_open=False)
    sim.inject(Fault("kill", cut + 150))
    with pytest.raises(HostKilled):
        machine.stream(program)
    again = connect(sim.open(settle=False), sim.profile)
    assert again.restore_origin(machine.origin)
    assert again.position()[:2] == pytest.approx(sim.true_position, abs=0.02)
    assert farthest(sim.paper.strokes, strokes) < 0.03


def test_a_queue_left_on_hold_is_dropped_and_the_position_kept():
    sim, machine, *_ = rig(resets_on_open=False)
    sim.carry(b"G1 X100 F600\n")
    sim.idle(1)
    sim.carry(b"!")
    again = connect(sim.open(), sim.profile)
    assert again.restore_origin(machine.origin)
    assert again.position()[0] == pytest.approx(sim.true_position[0], abs=0.01)
    assert sim.true_position[0] < 11


@pytest.mark.parametrize("name", ["grblhal", "marlin-servo"])
def test_a_board_that_restarted_unseen_has_lost_its_origin(name):
    sim, machine, *_ = rig(name, resets_on_open=False)
    machine.move_to(30, 30)
    sim.restart()
    assert not connect(sim.open(), sim.profile).restore_origin(machine.origin)


def test_ports_that_do_not_open_name_the_fix(tmp_path):
    with pytest.raises(RobodrawError, match="no port"):
        open_port(str(tmp_path / "ttyUSB0"), 115200)
    with pytest.raises(RobodrawError, match="robodraw ports"):
        open_port("nonsense://", 115200)


@pytest.mark.parametrize("url", ["rfc2217://", "socket://", "rfc2217://127.0.0.1"])
def test_a_network_port_with_no_number_is_refused_in_words(url):
    with pytest.raises(RobodrawError, match="host and port number"):
        open_port(url, 115200)


def test_a_windows_port_has_one_name_and_is_never_looked_up_as_a_file(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "lstat", None)
        names = {full_port_name(name) for name in ("COM3", "com3", "\\\\.\\COM3")}
    assert names == {"COM3"}


@needs_pty
@pytest.mark.parametrize("baud", [115200, 250000])
def test_a_port_is_locked_under_any_name_and_keeps_dtr_when_it_closes(tmp_path, baud):
    import termios

    master, slave = os.openpty()
    modes = termios.tcgetattr(slave)
    modes[2] |= termios.HUPCL
    termios.tcsetattr(slave, termios.TCSANOW, modes)
    (tmp_path / "link").symlink_to(os.ttyname(slave))
    with locked_port(os.ttyname(slave), baud), pytest.raises(RobodrawError, match="another robodraw"):
        locked_port(str(tmp_path / "link"), baud).__enter__()
    assert not termios.tcgetattr(slave)[2] & termios.HUPCL
    os.close(master)
    os.close(slave)


class InStep:
    """Passes every byte through a real port and waits for it there, so that only the virtual clock counts."""

    def __init__(self, far, real, master):
        self.far, self.real, self.master = far, real, master
        self.now, self.timeout, real.timeout = far.now, far.timeout, None

    @property
    def in_waiting(self):
        return self.far.in_waiting

    def read(self, size=1):
        return self.real.read(os.write(self.master, self.far.read(size)))

    def write(self, data):
        left = self.real.write(data)
        while left:
            left -= self.far.write(os.read(self.master, left))


@needs_pty
def test_ink_through_a_real_pseudo_terminal_equals_the_plan():
    sim, program = simulated_machine(PROFILE), program_of(placed(PROFILE), PROFILE)
    master, slave = os.openpty()
    with open_port(os.ttyname(slave), 115200) as port:
        with pytest.raises(RobodrawError, match="busy"):
            open_port(os.ttyname(slave), 115200)
        machine = connect(InStep(sim.open(), port, master), PROFILE)
        machine.set_position()
        assert not machine.stream(program, lambda progress: progress > 4)  # which sends control characters
        assert machine.stream(program, start=machine.progress)
    os.close(master)
    os.close(slave)
    assert_same_ink(sim.paper.strokes, placed(PROFILE))
    assert not sim.overflows

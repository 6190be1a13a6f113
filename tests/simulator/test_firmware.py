"""The simulated firmware against what real firmware was seen to do."""

import ast
import re

import numpy as np
import pytest

from robodraw.machine.drivers.gcode.marlin import checksummed
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.paper import Paper
from tests.machine.bench import length, rig


class Terminal:
    def __init__(self, name="grbl-servo", **motion):
        self.sim = simulated_machine(load_profile(name).changed(motion=motion))
        self.port = self.sim.open()
        self.greeting = self("", 12)

    def __call__(self, text, seconds=0.1):
        """The lines that come back within some time."""
        self.port.write(text.encode("latin-1"))
        self.sim.idle(seconds)
        return self.port.read(self.port.in_waiting).decode().splitlines()


def exchanges(path, first, last):
    """What was sent and the replies to it, between two headings of a transcript."""
    text = path.read_text()
    rows = re.findall(r"^ *[\d.]+ ([<>]) (.*)$", text[text.index(first) : text.index(last)], re.MULTILINE)
    pairs = []
    for direction, escaped in rows:
        data = ast.literal_eval(f"'''{escaped} '''")[:-1]
        if direction == ">":
            pairs.append((data, []))
        else:
            pairs[-1][1].extend(data.splitlines())
    return pairs


@pytest.mark.parametrize(
    ("name", "transcript", "first", "last"),
    [
        ("grbl-servo", "grbl-1.1h-streaming", "# status", "# ok comes before"),
        ("grbl-0.9-servo", "grbl-0.9i-servo-fork", "  2.005 >", "  4.148 >"),
        ("marlin-servo", "marlin-2.1.2.1", "# grbl probes", "# homing"),
        ("marlin-servo", "marlin-2.1.2.1", "# line numbers", "# M114 gives"),
        ("uarm-swift-pro", "uarm-swiftpro-4.10.0", "  0.898 >", "  0.905 >"),
        ("uarm-swift-pro", "uarm-swiftpro-4.10.0", "  0.980 > #8", "  2.090 >"),
    ],
)
def test_replies_equal_the_transcripts(shared, name, transcript, first, last):
    terminal = Terminal(name)
    for sent, replies in exchanges(shared / "firmware/transcripts" / f"{transcript}.txt", first, last):
        heard = terminal(sent, 1.5)
        # How full the buffer is in the middle of a line, and when extra fields come, is a matter of timing.
        unsteady = r",1\d\d(?=\|FS)|\|WCO[^>]*|\|Ov[^>]*"
        assert [re.sub(unsteady, "", line) for line in heard] == [
            re.sub(unsteady, "", line) for line in replies
        ], sent


def test_the_planner_takes_as_long_as_real_grbl_on_the_reference_path():
    grbl = Terminal(acceleration=500)
    angles = np.arange(1, 25) * np.pi / 12
    path = [
        (40, 0),
        (40, 40),
        (0, 40),
        (30, 10),
        (0, 0),
        *zip(20 * np.sin(angles), 20 - 20 * np.cos(angles), strict=True),
    ]
    for x, y in path:
        grbl.port.write(f"G1 X{x:.3f} Y{y:.3f} F4000\n".encode())
        while not grbl("", 0.005):
            pass
    grbl.sim.settle()
    assert grbl.sim.job_seconds == pytest.approx(6.502, abs=0.02)


def test_grbl_plans_fifteen_moves_and_drops_bytes_past_its_buffer():
    grbl = Terminal()
    assert grbl("G91 G1 X9 F60\n" + "X9\n" * 19) == ["ok"] * 15
    grbl = Terminal()
    assert grbl("G4 P1\n") == []
    assert grbl("G21 G90 G17\n" * 25, 2) == ["ok"] * 11
    assert grbl.sim.overflows


def test_grbl_holds_with_its_position_and_a_reset_then_clears_all_else():
    grbl = Terminal()
    grbl("G92 X100\nM3 S500\nG1 X200 F3000\n", 0.4)
    assert grbl("$$\n") == ["error:8"]
    assert grbl("!?", 0.3)[0].startswith("<Hold:1|")
    held = grbl("?")[0]
    assert held.startswith("<Hold:0|")
    assert grbl("M5\n", 1) == []
    assert grbl("\x18") == ["ok", "", "Grbl 1.1h ['$' for help]"]
    assert grbl("?") == [f"<Idle|{held.split('|')[1]}|FS:0,0|WCO:0.000,0.000,0.000>"]
    assert grbl("G1 X1\n") == ["error:22"]


@pytest.mark.parametrize(
    ("name", "alarm", "locked"),
    [
        ("grbl-servo", "ALARM:3", "error:9"),
        ("grbl-0.9-servo", "ALARM: Abort during cycle", "error: Alarm lock"),
    ],
)
def test_a_reset_in_motion_locks_grbl(name, alarm, locked):
    grbl = Terminal(name)
    grbl("G1 X100 F3000\n", 0.4)
    assert grbl("\x18", 1)[0] == alarm
    assert grbl("G0 X0\n") == [locked]
    assert grbl("$X\nG0 X0\n")[1:] == ["ok", "ok"]


def test_after_a_soft_limit_grbl_is_mute_until_a_reset_that_must_not_come_early():
    grbl = Terminal()
    assert grbl("$20=1\nG0 X900\n\x18", 0.1)[0] == "ok"
    grbl = Terminal()
    assert grbl("$20=1\nG0 X900\n") == ["ok", "ALARM:2"]
    assert grbl("\x18?", 1) == ["[MSG:Reset to continue]"]
    assert grbl("\x18") == ["ok", "", "Grbl 1.1h ['$' for help]", "[MSG:'$H'|'$X' to unlock]"]


def test_grbl_with_switches_starts_locked_and_homes_to_the_pull_off():
    grbl = Terminal(homing=True, rest=(420, 297))
    assert grbl.greeting[-1] == "[MSG:'$H'|'$X' to unlock]"
    assert grbl("$H\n", 5) == ["ok"]
    assert grbl("?")[0].startswith("<Idle|MPos:-1.000,-1.000")


def test_grblhal_has_sticky_errors_one_ending_for_cr_lf_and_a_lasting_offset():
    hal = Terminal("grblhal")
    assert hal("G21\r\n") == ["ok"]
    assert hal("G1 X1\nG0 X1\n\nG92 X5\n") == ["error:22", "error:22", "ok", "ok"]
    assert hal("\x18")[-1].startswith("GrblHAL 1.1f")
    assert hal("?")[0].endswith("WCO:-5.000,0.000,0.000>")


def test_marlin_moves_its_servo_at_once_reports_the_queues_end_and_says_busy():
    marlin = Terminal("marlin-servo")
    assert marlin("G1 X33 F600\nM114\nM280 P0 S30\n", 0.5)[1].startswith("X:33.00 ")
    assert marlin.sim.pen_is_down and marlin.sim.true_position[0] < 6
    assert marlin("M400\n", 4) == ["echo:busy: processing", "ok"]
    assert marlin("M280 P1 S90\n") == ["Error:Servo 1 out of range", "ok"]
    assert checksummed("N1 G1 X1") == "N1 G1 X1*96"
    assert marlin("M112\nM999\n", 3) == ["Error:Printer halted. kill() called!"]


def test_arms_answer_ok_to_moves_that_they_drop():
    mirobot = Terminal("mirobot")
    assert mirobot("M20 G90 G1 X200 Y0 Z170 F2000\n") == ["", "Locked status of each axis!", "ok"]
    assert re.fullmatch("GOAL OUT OF WORKSPACE.*!ok", mirobot("M50\nM20 G90 G1 X900 F2000\n")[-1])
    assert mirobot("\x18") == [] and "Grbl 0.9j ['$' for help]" in mirobot("%")
    dexarm = Terminal("dexarm")
    assert dexarm("G1 X0 Y300\n")[0].startswith("Send M1112")
    assert dexarm("M1112\nG1 X0 Y45\n", 9)[-2:] == ["XY beyond limit.....", "ok"]


def test_gain_and_backlash_part_the_true_position_from_the_believed():
    sim, machine, *_ = rig(gain=(0.8, 1.0), backlash=0.3)
    machine.move_to(100, 10)
    machine.move_to(y=5)
    assert machine.position()[:2] == (100, 5)
    assert sim.true_position == pytest.approx((79.85, 5.15))


def test_a_pen_runs_dry_and_the_tracks_keep_their_times():
    sim, machine, _, program = rig(paper=Paper(lambda _, drawn_mm: drawn_mm < 150))
    machine.stream(program)
    assert length(sim.paper.strokes) == pytest.approx(150, abs=0.2)
    times = np.concatenate([track.times for track in sim.paper.tracks])
    assert (np.diff(times) >= 0).all()

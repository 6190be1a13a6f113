import numpy as np
import pytest

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers import gcode_lines
from robodraw.machine.motion.program import Op
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import load_profile, profile_files
from robodraw.simulator.firmware import simulated_machine
from robodraw.sources.gcode import read_gcode
from tests.machine.bench import assert_same_ink, placed, program_of, ready

CLEAN = (
    "G21\nG90\nG0 X10 Y10\nM3 S1000\nG4 P0.15\nG1 X35.4 Y10 F2000\nG1 X35.4 Y35.4\nM5\nG4 P0.15\nG0 X0 Y0\n"
)
REFERENCE = load_profile("grbl-servo")
INK = [np.array([[10, 10], [35.4, 10], [35.4, 35.4]])]


@pytest.fixture
def read(tmp_path):
    def read(content, machine="grbl-servo", surface=None):
        path = tmp_path / "café!.gcode"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_gcode(path, load_profile(machine), None, surface)

    return read


def plotted(program, machine="grbl-servo"):
    sim = simulated_machine(load_profile(machine), surface=program.surface)
    sim.record = True
    assert ready(sim).stream(program)
    assert not sim.pen_is_down
    assert not set("".join(sim.lines)) & set("!~%(;") and "".join(sim.lines).isascii()
    return sim.paper.strokes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.lower().replace(" ", "\t"),
        f"%\n(café! (1).png?)\n\n{CLEAN}%".replace("G90", "G90 ; größer ~"),
        f"; café\n{CLEAN}".encode("latin-1"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(" F2000", ""),
        CLEAN.replace("M5\nG4 P0.15\nG0 X0 Y0\n", "M2\nG1 X90 Y90"),
        "N1 G00X10Y10\nN2 S1000 M03\nN3 G01X35.4F900\nN4 Y35.4\nN5 S0",
        "G0 X10 Y10\nG20 G91\nM3 S1000\nG1 X1 F60\nY1\nM5",
        "G0 X10 Y10\nG92 X0 Y0\nM3 S1000\nG1 X25.4 F900\nY25.4",
        "G0 Z5\nG0 X10 Y10\nG1 Z0 F900\nX35.4\nY35.4\nG0 Z5\nX0 Y0",
        "G91\nG0 X10 Y10\nG1 Z-2 F900\nX25.4\nY25.4\nG0 Z2\nX-9",
        "M3 S1000\nG0 Z0\nG0 X10 Y10\nG1 Z-1 F900\nX35.4\nY35.4\nG0 Z0\nX0 Y0\nM5",
    ],
)
def test_a_file_as_people_save_it_plots_as_the_clean_one(read, content):
    assert_same_ink(plotted(read(content)), INK)


@pytest.mark.parametrize("machine", ["grbl-servo", "marlin-servo"])
def test_arcs_and_dots_are_drawn(read, machine):
    program = read("G0 Z1\nX20 Y30\nZ0\nG2 I10 F900\nG0 Z1\nX5 Y5\nZ0\nZ1", machine)
    angles = np.linspace(0, 2 * np.pi, 300)
    circle = np.stack([30 + 10 * np.cos(angles), 30 + 10 * np.sin(angles)], axis=1)
    assert_same_ink(plotted(program, machine), [circle, np.array([[5.0, 5.0]])])


def test_a_slow_feed_is_kept_and_timed(read):
    program, profile = read(CLEAN.replace("F2000", "F300")), load_profile("grbl-servo")
    assert "G1 X35.4 Y10 F300" in gcode_lines(program, profile)
    assert estimate_seconds(program, profile) == pytest.approx(50.8 / 5 + 1.2, abs=0.3)


def test_a_pause_between_strokes_is_a_parked_pen_change(read):
    program = read(f"M0\n{CLEAN}M0\n{CLEAN}M0\n")
    assert program.xy[program.op == Op.CHANGE_PEN].tolist() == [[0, 0]]
    assert len(set(program.pens)) == 2


@pytest.mark.parametrize(
    "machine", [name for name in sorted(profile_files()) if not load_profile(name).host_plans]
)
def test_our_own_files_read_back(read, machine):
    profile = load_profile(machine)
    surface = (0.01, -0.02, -30.0) if profile.pen.taught else None
    written = program_of(placed(profile), profile, surface)
    program = read("\n".join(gcode_lines(written, profile)), machine, surface)
    assert len(program.pens) == len(written.pens)
    assert program.ink_length() == pytest.approx(written.ink_length(), abs=0.1)
    assert program.xy[program.op == Op.PEN_UP] == pytest.approx(written.xy[written.op == Op.PEN_UP], abs=1e-3)


@pytest.mark.parametrize(
    "line",
    ["G64 P0.01", "M7", "G28", "g28 x y", "$H", "$I", "?", "M889", "$32=1", "G53 G0 X-9", "M18", "M203 X900"],
)
def test_lines_for_the_files_own_machine_are_skipped_and_never_sent(read, caplog, line):
    caplog.set_level("INFO")
    assert list(gcode_lines(read(f"{line}\n{CLEAN}{line}"), REFERENCE)) == list(
        gcode_lines(read(CLEAN), REFERENCE)
    )
    assert caplog.text.count("Skipped") == 1


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("G81 X1 Y1 Z-1 R1", "G81 is not supported"),
        ("M98 P5", "M98 is not supported"),
        ("G1 X#1", "variables"),
        ("G1 X1,5", "decimal comma"),
        ("G1 X1e+30", "damaged"),
        ("G2 X0 Y0 I99999999999", "damaged"),
        ("G2 X20.5 Y0 I10", "does not end on its circle"),
        ("G0 X421", "1.00 mm beyond the reach.*--at.*--fit"),
        ("G91 G0 Y-2", "2.00 mm beyond the reach"),
        ("M3 S1000 G3 X20 Y0 I10", "10.00 mm beyond the reach"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_its_line(read, line, reason):
    with pytest.raises(RobodrawError, match=f"line 3 .*{reason}"):
        read(f"G21\nG90\n{line}\nM5\n{CLEAN}")


def test_one_refusal_has_every_cause(read):
    with pytest.raises(RobodrawError, match=r"line 1 .*1 more.*comma.*G68.*beyond the reach"):
        read(f"X1,5\nX2,5\nG68 R9\n{CLEAN}G0 X999")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "never lowers the pen"),
        ("G0 X5\nY5", "never lowers the pen"),
        (f"{CLEAN}G55\n{CLEAN}", "another work offset"),
        (CLEAN.encode("utf-16"), "not plain text"),
    ],
)
def test_a_file_that_is_no_drawing_is_refused(read, content, reason):
    with pytest.raises(RobodrawError, match=reason):
        read(content)

"""One drawing, written as many programs write it, is the same ink."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.machine.profile import load_profile
from robodraw.pipeline import plan_source
from robodraw.sources.gcode import read_gcode
from tests.machine.bench import assert_same_ink

PROFILE = load_profile("grbl-servo")
LIFTS = [  # up, down
    ("G0 Z5", "G1 Z-1"),
    ("G1 Z15", "G1 Z10"),
    ("G1 Z-20", "G1 Z-26"),
    ("G1 Z0.5", "G1 Z5"),
    ("G0 Z20\nG0 Z5", "G0 Z0.5\nG1 Z-0.1"),
    ("G91 G1 Z-10\nG90", "G91 G1 Z13\nG90"),
    ("M5", "M3 S1000"),
    ("M5", "M3"),
    ("G4 P0.2 M5", "G4 P0.2 M3 S255"),
    ("M3 S90", "M5"),
    ("M3 S20", "M3 S30"),
    ("M3 S160", "M3 S40"),
    ("M4", "M3"),
    ("M280 P0 S90 T50", "M280 P0 S25 T50"),
    ("M280 P1 S0", "M280 P1 S120"),
    ("M300 S50", "M300 S30"),
    ("M107", "M106"),
    ("M106 S255", "M106 S0"),
    ("M42 P4 S0", "M42 P4 S255"),
    ("M9", "M8"),
    ("PEN_UP", "PEN_DOWN"),
]
TRAVELS = ["G0 X{} Y{}", "G1 X{} Y{} F2500"]


def sketch(seed, dots):
    random = np.random.default_rng(seed)
    sizes = [3, *random.integers(1 if dots else 2, 7, random.integers(1, 12))]
    return [random.uniform(5, 200, (size, 2)).round(2) for size in random.permutation(sizes)]


def written(strokes, up, down, travel, draw="G1 X{} Y{} F1500", head="G21\nG90"):
    lines = [head, up]
    for first, *rest in strokes:
        lines += [travel.format(*first), down, *(draw.format(*point) for point in rest), up]
    return "\n".join([*lines, travel.format(0, 0), "M2", ""])


@pytest.fixture(scope="module")
def ink(tmp_path_factory):
    path = tmp_path_factory.mktemp("gcode") / "art.gcode"

    def ink(text, machine=PROFILE, **options):
        path.write_text(text)
        return read_gcode(path, machine, PlanOptions.parse(**options)).ink(machine)

    return ink


def assert_strokes(drawing, strokes):
    assert [stroke.round(4).tolist() for stroke in drawing.strokes] == [np.array(s).tolist() for s in strokes]


@pytest.mark.parametrize("travel", TRAVELS)
@pytest.mark.parametrize("lift", LIFTS)
@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_every_pen_lift_reads_back_as_the_same_ink(ink, lift, travel, seed):
    strokes = sketch(seed, dots=True)
    assert_strokes(ink(written(strokes, *lift, travel)), strokes)


@pytest.mark.parametrize(
    ("head", "travel", "draw"),
    [
        ("G21", "G0 X{} Y{}", "G1 X{} Y{}"),
        ("M3 S1000", "G0 X{} Y{}", "G1 X{} Y{} F900"),
        ("M4 S0", "G0 X{} Y{}", "G1 X{} Y{} S400"),
        ("M4 S0", "G1 X{} Y{} S0", "G1 X{} Y{} S400"),
        ("G0 Z30\nM3", "G0 X{} Y{}", "G1 X{} Y{}"),
        ("G21", "G1 X{} Y{} S0", "G1 X{} Y{} S0.5"),
        ("M83", "G1 X{} Y{}", "G1 X{} Y{} E0.4"),
    ],
)
@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_so_does_a_file_whose_moves_say_what_draws(ink, head, travel, draw, seed):
    strokes = sketch(seed, dots=False)
    assert_strokes(ink(written(strokes, "", "", travel, draw, head)), strokes)


@pytest.mark.parametrize("lift", [LIFTS[0], LIFTS[6], LIFTS[13]])
@pytest.mark.parametrize("move", TRAVELS)
@pytest.mark.parametrize("size", [1, 2, 4])
def test_stipples_hatching_and_lines_need_only_one_kind_of_move(ink, lift, move, size):
    strokes = np.random.default_rng(size).uniform(5, 200, (9, size, 2)).round(2)
    assert_strokes(ink(written(strokes, *lift, move, move)), strokes)


@pytest.mark.parametrize("other", ["M3 S12000", "M106 S255", "M5\nM3 S9000", "G91 G1 Z-2\nG90", "M300 S440"])
def test_another_output_that_changes_midway_is_not_taken_for_the_pen(ink, other):
    strokes, lift = sketch(1, False) + sketch(2, False), LIFTS[13]
    first, second = (written(part, *lift, TRAVELS[1])[:-3] for part in (strokes[:3], strokes[3:]))
    assert_strokes(ink(f"M107\nM5\nG1 Z0\n{first}{other}\n{second}"), strokes)


def test_joined_files_are_each_read_in_their_own_way(ink):
    first, second = sketch(3, True), sketch(4, True)
    text = written(first, *LIFTS[0], TRAVELS[0]) + "%\n\ufeff" + written(second, *LIFTS[9], TRAVELS[1])
    assert_strokes(ink(text), first + second)


def test_a_laser_draws_at_every_power_but_none(ink):
    powers = np.random.default_rng(0).integers(0, 30, 200)
    row = "\n".join(f"G1 X{x + 2} S{power}" for x, power in enumerate(powers))
    assert ink(f"M4 S0\nG0 X1 Y1\n{row}\nM5").ink_length == pytest.approx(np.count_nonzero(powers))


def test_a_ramp_draws_what_is_below_the_paper(ink):
    drawing = ink("G0 Z3\nG0 X10 Y10\nG1 X50 Z-1\nY30\nX10 Z1\nG0 Z3")
    assert_strokes(drawing, [[(40, 10), (50, 10), (50, 30), (30, 30)]])


def test_a_file_that_starts_with_its_pen_down_keeps_its_first_stroke(ink):
    strokes = [np.array([(9.0, 9), (20, 9), (20, 20), (9, 20), (9, 9)]), *sketch(5, False)]
    text = written(strokes, *LIFTS[0], TRAVELS[0]).replace("G0 Z5", "", 1).replace("G1 Z-1", "", 1)
    assert_strokes(ink(text.replace("Z-1", "Z0")), strokes)


@pytest.mark.parametrize(
    ("move", "end", "length"),
    [
        ("G1 X6.123233995736766e-15 Y10", (0, 10), 10),
        ("G1 X2e1", (20, 10), 10),
        ("G1X20.5E1.25", (20.5, 10), 10.5),
        ("N7 G1 X20*71", (20, 10), 10),
        ("G3 X10.003 Y10.003 R0.002", (10.003, 10.003), 0.004),
        ("G2 X30.1 R10", (30.1, 10), 31.57),
        ("G2 X30.1 I10", (30.1, 10), 31.45),
        ("G2 X30 R99999999", (30, 10), 20),
        ("G90.1 G2 X30 I20 J10", (30, 10), 31.42),
        ("G5 X30 I0 J20 P0 Q20", (30, 10), 40),
    ],
)
def test_numbers_and_curves_as_programs_write_them(ink, move, end, length):
    drawing = ink(f"G0 X10 Y10\nM3 S1000\n{move}\nM5")
    assert drawing.strokes[0][-1] == pytest.approx(end, abs=1e-5)
    assert drawing.ink_length == pytest.approx(length, abs=0.06)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        (
            "M280 S10\nG1 X5\nM280 S70\nG1 X15\nM280 S10\nG1 X35\nM280 S70\nG1 X75",
            {"M280 S10": 25, "M280 S70": 50},
        ),
        ("M3 S9\nG1 X5\nG0 X15\nG1 X35\nM5\nG0 X75\nM3 S9\nG1 X155\nM5", {"M3 S9": 115, "G1 M3 S9": 100}),
    ],
)
def test_two_plausible_readings_are_refused_until_the_user_says_which(ink, text, readings):
    with pytest.raises(RobodrawError) as refusal:
        ink(text)
    for command, length in readings.items():
        assert f'--draws-with "{command}"' in str(refusal.value)
        assert ink(text, draws_with=command).ink_length == pytest.approx(length)


def test_the_user_is_told_what_was_taken_for_up_and_down(ink, caplog):
    caplog.set_level("INFO")
    ink(written(sketch(6, False), "M300 S50", "M300 S30", TRAVELS[1]))
    assert "M300 S30 for pen down and M300 S50 for pen up" in caplog.text


def test_tools_and_prompts_are_pens(ink):
    body = written(sketch(7, False), *LIFTS[0], TRAVELS[0])[:-3]
    pens = ink(f"T1\n{body}T2 M6\n{body}M0 Ready red and click\n{body}; Pen: fine\nM0\n{body}").pens
    assert [pen.name for pen in dict.fromkeys(pens)] == ["black", "pen 2", "red", "fine"]


@pytest.mark.parametrize("machine", ["grbl-servo", "axidraw-v3", "idraw2-a3", "uarm-swift-pro"])
def test_another_machines_file_is_drawn_unmirrored_on_any(tmp_path, machine):
    letter = np.array([(20, 20), (20, 60), (40, 60)])
    (path := tmp_path / "near.nc").write_text(written([letter], *LIFTS[15], TRAVELS[0]))
    assert_same_ink(plan_source(path, load_profile(machine), PlanOptions()).drawing.strokes, [letter])


@pytest.mark.parametrize("machine", ["grbl-servo", "idraw2-a3", "uarm-swift-pro"])
def test_fit_lays_out_a_file_from_anywhere_the_right_way_round(tmp_path, machine):
    letter = np.array([(-500, -500), (-500, -100), (-300, -100)])
    (path := tmp_path / "far.nc").write_text(written([letter], *LIFTS[15], TRAVELS[0]))
    plan = plan_source(path, load_profile(machine), PlanOptions.parse(fit=True))
    low, high = plan.drawing.bounds
    assert high[1] - low[1] == pytest.approx(plan.sheet.size[1] - 20, abs=0.1)
    assert_same_ink(plan.drawing.strokes, [low + (letter + 500) / (200, 400) * (high - low)])

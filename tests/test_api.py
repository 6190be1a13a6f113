"""The Python API, as a script uses it."""

import json
import os

import numpy as np
import pytest

import robodraw
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import simulated_machine
from tests.machine.pty_machine import serve

ZIGZAG = [[(150, 100), (20, 100)], [(20, 20), (60, 20), (60, 50)], [(100, 70)]]


def test_drawings_compare_by_their_strokes_frame_and_pens():
    def drawing(strokes=ZIGZAG, **fields):
        return robodraw.Drawing([np.array(stroke, float) for stroke in strokes], **fields)

    assert drawing() == drawing()
    for other in drawing(ZIGZAG[:2]), drawing(ZIGZAG[::-1]), drawing(size=(148, 105)), drawing(pens="red"), 3:
        assert drawing() != other


def test_a_dry_run_has_what_json_prints(cli):
    robodraw.save(robodraw.Drawing(ZIGZAG), "zigzag.json")
    result = robodraw.simulate(robodraw.Drawing(ZIGZAG), output="zigzag.png")
    assert (result.strokes, result.ink_mm, result.kind, result.paper_mm) == (3, 200, "vector", (297, 210))
    printed = json.loads(cli("simulate", "zigzag.json", "--json").out)
    assert {"seconds", "ink_mm", "travel_mm", "kind", "paper_mm"} <= printed.keys()
    for name in printed.keys() - {"source", "outputs"}:
        assert printed[name] == json.loads(json.dumps(getattr(result, name))), name


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_a_script_plots_its_strokes_where_and_as_it_gave_them():
    sim = simulated_machine(load_profile("grbl-servo"))
    with serve(sim) as port:
        result = robodraw.plot(robodraw.Drawing(ZIGZAG, size=(297, 210), unit="mm"), "grbl-servo", port)
    assert (result.strokes, result.ink_mm, result.paper_mm) == (3, 200, (297, 210))
    for drawn, given in zip(sim.paper.strokes, ZIGZAG, strict=True):
        assert np.allclose(drawn[[0, -1]], np.array(given)[[0, -1]], atol=0.03)


def test_a_dry_run_leaves_nothing_in_the_users_folder(home):
    assert robodraw.simulate(robodraw.Drawing(ZIGZAG, (180, 120)), "ender3").ink_mm == 200
    assert not home.exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pen_widht": 1}, "try pen_width"),
        ({"seed": "x"}, "--seed"),
        ({"subject": "cat"}, "--drawn"),
        ({"skip": 2}, "--skip"),
        ({"skip": "some"}, "--skip"),
        ({"least_fit": 5}, "--least-fit cannot be 5"),
        ({"turns": 1.5}, "--turns cannot be 1.5"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(robodraw.RobodrawError, match=cause):
        robodraw.simulate(robodraw.Drawing(ZIGZAG), **options)


@pytest.mark.parametrize("points", [ZIGZAG, np.array(ZIGZAG[0]), [np.array(ZIGZAG[0])]])
@pytest.mark.parametrize("call", [robodraw.simulate, robodraw.trace])
def test_bare_strokes_are_not_taken_for_tiny_pictures(call, points):
    with pytest.raises(robodraw.RobodrawError, match=r"robodraw\.Drawing"):
        call(points)


def test_a_script_may_give_what_python_has_at_hand(tmp_path):
    for name in "ab":
        robodraw.save(robodraw.Drawing(ZIGZAG, pens="red"), tmp_path / f"{name}.json")
    result = robodraw.simulate(
        tmp_path.glob("?.json"), output=None, exhibit=False, margin=np.array([1e-5, 5])
    )
    assert (result.sheets, result.ink_mm, result.pens) == (2, 400, ["red"])


def test_strokes_may_come_from_a_generator():
    assert robodraw.simulate(robodraw.Drawing(stroke for stroke in ZIGZAG)).ink_mm == 200


@pytest.mark.parametrize("radius", [1, 500])
def test_strokes_around_zero_are_fitted_to_the_margins(radius):
    diamond = radius * np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)])
    result = robodraw.simulate(robodraw.Drawing([diamond]), fit=True)
    assert (result.width_mm, result.height_mm) == pytest.approx((190, 190), abs=0.1)


def test_a_port_may_be_a_path_and_a_camera_a_number(tmp_path):
    with pytest.raises(robodraw.RobodrawError, match="calibrate camera"):
        robodraw.plot(robodraw.Drawing(ZIGZAG), "grbl-servo", tmp_path / "port", camera=0)

"""What the first release stored opens whole. `home-v1` is a user's folder as that release wrote it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import robodraw
from robodraw.core.pens import Pen
from robodraw.jobs.unfinished import list_jobs
from robodraw.machine.choosing import choose_profile
from robodraw.machine.defaults import load_defaults
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import taught_sheet
from tests.jobs.owner import RED, Bench


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(Path(__file__).with_name("home-v1"), home)


def test_the_default_machine_has_its_tuning_and_its_paper():
    profile = choose_profile(None, real=True)
    assert (profile.name, load_defaults().port) == ("my-uarm-swift-pro", "simulated")
    assert (profile.pen.up, profile.motion.draw_feed) == (4, 1500)
    assert taught_sheet(profile).surface == (0.004, -0.003, -20)


def test_a_profile_in_a_file_keeps_its_paper_and_a_namesake_does_not_get_it(home, tmp_path):
    sheet = taught_sheet(load_profile(home / "bench-arm.toml"))
    assert (sheet.corner, sheet.angle, sheet.surface) == ((-50, 220), 2, (0.001, 0.002, -41.5))
    assert taught_sheet(load_profile(shutil.copy(home / "bench-arm.toml", tmp_path))) is None


def test_a_job_that_stopped_for_its_second_pen_is_finished():
    [job] = list_jobs()
    assert job.state == "stopped" and 0.1 < job.drawn < 0.9
    bench = Bench("my-uarm-swift-pro", pens=[Pen(), Pen(), RED, RED])
    bench.resume()
    bench.planned = bench.planned[2:]
    assert bench.compare().right and bench.sim.deepest < 0.1 and not list_jobs()


def test_a_saved_drawing_has_its_strokes_and_pens(home):
    drawing = robodraw.trace(home / "drawing.json")
    assert [pen.colour for pen in drawing.pens] == ["#000000", "#c00000"]
    assert np.allclose([np.ptp(stroke, axis=0) for stroke in drawing.strokes], [[40, 0], [0, 50]])

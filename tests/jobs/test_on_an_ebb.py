"""The jobs know nothing of G-code: each works on an AxiDraw's board too."""

import random

import numpy as np
import pytest

import robodraw
from robodraw import workbench
from robodraw.core.drawing import Pen
from robodraw.jobs.calibration.questions import ChooseProfile
from robodraw.jobs.questions import Jog
from robodraw.machine.defaults import load_defaults
from tests.jobs.owner import RED, Bench, Owner, Script
from tests.jobs.trials import interrupted_batch

AXIDRAW = "axidraw-v3"


def test_setup_asks_for_the_model_and_finds_nothing_to_change():
    bench = Bench(AXIDRAW)
    pen = [lambda: "yes" if bench.sim.pen_is_down else "no", lambda: "no" if bench.sim.pen_is_down else "yes"]

    def way():
        right, away = bench.profile.axes.to_bed(np.round([bench.sim.true_position]))[0]
        return "left" if right < 0 else "right" if right else "up" if away > 0 else "down"

    owner = Script(AXIDRAW, "yes", *pen, way, way, "origin", "keep", "no")
    workbench.setup(owner, None, bench.port, bench.rig().hardware)
    assert isinstance(owner.questions[0], ChooseProfile) and owner.questions[0].default is None
    assert load_defaults().machine == AXIDRAW


def test_jogging_moves_the_pen_as_seen_from_above():
    bench = Bench(AXIDRAW)
    workbench.jog(bench.rig(Script(Jog(10, -5), "quit")))
    assert bench.profile.axes.to_bed(np.array([bench.sim.true_position]))[0] == pytest.approx(
        (10, -5), abs=0.02
    )


def test_the_pen_is_tuned_in_percent():
    bench = Bench(AXIDRAW)
    tuned = workbench.calibrate_pen(bench.rig(Script("origin", "lower", "less", "done", "yes", "3")))
    assert tuned.pen.down == bench.profile.pen.down - 1 and len(bench.sim.paper.strokes) > 6


def test_two_pens_and_a_pause():
    bench = Bench(AXIDRAW, pens=[Pen(), Pen(), RED, RED])
    bench.plot(Owner(bench.sim).asking("pause", lambda: bench.sim.pen_is_down))
    assert bench.compare().right


def test_an_interrupted_batch():
    pile, stops = interrupted_batch(AXIDRAW, random.Random(1), copies=2, reach=40_000)
    assert stops and len(pile) == 2 and all(max(sheet.missing, sheet.stray) < 0.1 for sheet in pile)


def test_a_camera_has_a_skipping_pen_made_good():
    square = robodraw.Drawing([[(25, 25), (120, 25), (120, 80), (25, 80), (25, 25)]], size=(148, 105))
    result = robodraw.simulate(square, AXIDRAW, skip=0.15)
    assert result.repaired_mm > 10 and result.on_paper > 0.98

"""Slow stages are kept between plans, and that never shows in a plan."""

import logging

import numpy as np

from robodraw.core.options import PlanOptions
from robodraw.core.options.picture import PictureOptions
from robodraw.core.reuse import reusable, reusing


def test_a_stage_runs_again_only_when_what_it_reads_has_changed(caplog):
    runs = []

    @reusable(kept=2)
    def stage(pixels, options: PictureOptions):
        runs.append(options.faint)
        logging.getLogger("robodraw.stage").warning("Faint.")
        return pixels * options.faint

    with reusing():
        stage(np.ones(3), PlanOptions())[:] = 7
        assert stage(np.ones(3), PlanOptions(pen_width=2)).tolist() == [1, 1, 1]
        assert runs == [1] and caplog.messages == ["Faint."] * 2
        assert stage(np.ones(3), PlanOptions(faint=2)).tolist() == [2, 2, 2]
        assert stage(np.zeros(3), PlanOptions(faint=2)).tolist() == [0, 0, 0]
        stage(np.ones(3), PlanOptions())  # which the last two have pushed out
    stage(np.ones(3), PlanOptions())
    assert runs == [1, 2, 2, 1, 1]

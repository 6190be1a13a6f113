"""A quick slice of benchmarks/faults.py."""

from itertools import islice

import pytest

from tests.jobs.trials import trials
from tests.machine.bench import ONE_PER_DIALECT


@pytest.mark.parametrize("machine", ONE_PER_DIALECT)
def test_any_interruption_ends_with_the_right_ink(machine):
    for trial in islice(trials(machine, seed=1), 8):
        assert trial.right, trial

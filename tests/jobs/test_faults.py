"""A quick slice of benchmarks/faults.py."""

from itertools import islice

import pytest

from tests.jobs.owner import interruptions
from tests.machine.bench import ONE_PER_DIALECT


@pytest.mark.parametrize("machine", ONE_PER_DIALECT)
def test_resume_after_a_fault_at_any_byte_leaves_no_gap_and_no_stray_ink(machine):
    for story, paper in islice(interruptions(machine, seed=1), 8):
        assert paper.right, f"{story}: {paper}"

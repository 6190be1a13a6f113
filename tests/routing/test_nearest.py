import numpy as np
import pytest

from robodraw.planners.routing.nearest import nearest_order


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("count", [1, 5, 300])
def test_each_line_is_the_nearest_that_is_left(count, directed):
    ends = np.random.default_rng(count).uniform(0, 99, (2 * count, 2)) @ (1, 1j)
    left, pen = set(range(0, len(ends), 2 if directed else 1)), 0j
    for entry in nearest_order(ends, pen, directed).tolist():
        assert abs(ends[entry] - pen) == min(abs(ends[end] - pen) for end in left)
        left, pen = left - {entry, entry ^ 1}, ends[entry ^ 1]
    assert not left

import numpy as np
import pytest

from robodraw.vision.tiles import TILE, windows


@pytest.mark.parametrize("seed", range(12))
def test_windows_of_bounded_size_cover_what_is_wanted_once(seed):
    rng = np.random.default_rng(seed)
    wanted = rng.random(32 * rng.integers(1, 70, 2)) < 10.0 ** rng.uniform(-7, -3)
    covered = np.zeros(wanted.shape, np.uint8)
    for top, bottom, left, right in windows(wanted):
        assert max(bottom - top, right - left) <= TILE
        covered[top:bottom, left:right] += 1
    assert covered[wanted].all() and covered.max() <= 1


def test_the_blank_paper_between_two_corners_is_skipped():
    wanted = np.zeros((800, 800), bool)
    wanted[:60, :60] = wanted[-60:, -60:] = True
    assert sorted(windows(wanted)) == [[0, 96, 0, 96], [704, 800, 704, 800]]

"""A page's sure marks settle the doubtful ones that look like them."""

import numpy as np

from benchmarks.picture_samples import as_bytes, drawn
from robodraw.vision import consensus
from robodraw.vision.tidying import tidied


def rows(heights):
    return [np.array([(20.0, y), (620, y)]) for y in heights]


def test_a_doubtful_stretch_goes_with_the_other_marks_of_its_look():
    pen, ruling = rows(range(40, 440, 40)), rows(range(60, 440, 40))
    page = as_bytes(drawn(pen, ink=(30, 30, 110), page=drawn(ruling, ink=(220, 150, 150))))
    logits = np.full(page.shape[:2], -8, np.float32)
    logits[drawn(pen)[..., 0] < 128] = 4
    logits[drawn(ruling)[..., 0] < 128] = -2
    logits[239:242, 300:360], logits[259:262, 300:360] = -1, 1
    shifted = logits + consensus.shifts(page, logits, np.ones(logits.shape, bool))
    assert (shifted[240, 300:360] > 0).all()
    assert (shifted[260, 300:360] < 0).all()
    assert (shifted[250] < 0).all()


def test_a_long_faint_line_and_a_plain_dot_stay_but_a_small_doubtful_mark_goes():
    ink = np.zeros((60, 200), np.float32)
    ink[10:12, 10:190], ink[30:33, 20:23], ink[30:33, 60:63] = 0.75, 0.95, 0.75
    kept = tidied(ink) >= 0.5
    assert kept[10, 10:190].all() and kept[31, 21]
    assert not kept[:, 55:70][20:].any()

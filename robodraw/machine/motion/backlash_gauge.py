"""A test pattern that shows backlash to the eye, as a vernier does: a ruler cannot read a tenth of a mm."""

import numpy as np

from robodraw.core.drawing import Points

PAIRS = 10
PAIR_STEP = 0.1  # mm of backlash from one pair to the next
_PITCH, _RUN_UP, _HEIGHT = 6.0, 2.5, 5.0  # mm
_GAP = 0.3  # mm between each line and the middle of its pair


def backlash_gauge(across: bool) -> list[Points]:
    """Pairs of lines in a row about (0, 0), in bed mm, which must be drawn as they are and uncompensated.

    The two lines of a pair are reached from opposite sides, and planned k steps apart in pair k, from 0. So
    they are in line where the backlash is `k * PAIR_STEP`. With `across` the row runs from left to right and
    measures that direction; otherwise it runs from near to far.
    """
    strokes = []
    for pair in range(PAIRS):
        middle = (pair - (PAIRS - 1) / 2) * _PITCH
        for side in (1, -1):
            x = middle + side * pair * PAIR_STEP / 2
            strokes.append(
                np.array([[x - side * _RUN_UP, side * _HEIGHT], [x, side * _HEIGHT], [x, side * _GAP]])
            )
    return strokes if across else [stroke[:, ::-1] for stroke in strokes]

"""A test pattern that shows backlash to the eye, as a vernier does: a ruler cannot read a tenth of a mm."""

import numpy as np

from robodraw.core.drawing import Points

PAIRS = 10
PAIR_STEP = 0.1  # mm of backlash from one pair to the next
_PITCH, _RUN_UP, _HEIGHT = 4.5, 1.5, 4.0  # mm; the whole fits inside a square of 60 mm
_GAP = 0.3  # mm between each line and the middle of its pair
_ROW_OFFSET = -25.0  # mm from the centre, so that the two rows make an L


def backlash_gauge() -> list[Points]:
    """Two rows of line pairs about (0, 0), in bed mm: one from left to right, then one from near to far.

    The lines of a pair are reached from opposite sides, and planned `k * PAIR_STEP` apart in pair k, from 0.
    So, drawn as they are and uncompensated, they are in line where that is the backlash along the row.
    """
    row = []
    for pair in range(PAIRS):
        middle = (pair - (PAIRS - 1) / 2 + 1) * _PITCH
        for side in (1, -1):
            x, far = middle + side * pair * PAIR_STEP / 2, side * _HEIGHT
            row.append(
                np.array([[x - side * _RUN_UP, far], [x, far], [x, side * _GAP]]) + np.array([0, _ROW_OFFSET])
            )
    return row + [stroke[:, ::-1] for stroke in row]

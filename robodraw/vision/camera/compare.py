"""The sheet against the plan: where is the plan's ink missing, and where is ink that it does not explain?

Both sides are blurred first. That takes out the noise, and makes a line weigh the same in and out of focus.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from robodraw.core.drawing import Drawing, Pen, Points
from robodraw.core.ink import Darkness, Ink, Mask
from robodraw.core.render import render
from robodraw.vision import filters

BLUR = 0.3  # mm
CAMERA_BLURS = (0.8, 1.15, 1.6, 2.2, 3.0, 4.2)  # px that a view may have already
HALO = 2.5  # deviations of its blur, beyond which a line no longer shows
PLAY = 0.15  # mm that a line may lie beside its place, beyond what the blur allows
LARGEST_OFFSET = 6.0  # mm between where the machine drew and where the camera expects it
MISSING = 0.45  # of one line's weight
CLEAR = 8.0  # deviations of the noise that a line must weigh, for a gap in it to be told
FAINTEST = 0.012  # a line that takes less of the light than this is too pale, however still the picture
SAME_SHEET = 0.7  # of a sheet's ink, that is found again when it is the same one
CROWDING = (0.3, 0.8, 1.25, 1.6, 2.0, 2.5, 3.2, 4.0, np.inf)  # classes of expected weight, in lines


@dataclass(frozen=True)
class Comparison:
    present: (
        Ink  # on the plan's centre lines: 1 where it is on the paper, and unknown where it cannot be told
    )
    too_pale: bool
    line_weight: float  # of this pen, after blurring; 0 when nothing of it shows


def of_pen(drawing: Drawing, pen: Pen, first: int = 0) -> Drawing:
    """One pen's strokes, from the stroke `first` on."""
    pairs = zip(drawing.strokes[first:], drawing.pens[first:], strict=True)
    strokes = [stroke for stroke, own in pairs if own == pen]
    return replace(drawing, strokes=strokes, pens=[pen] * len(strokes))


def coverage(strokes: Sequence[Points], size: tuple[int, int], pen_width: float) -> Darkness:
    """The inked share of each pixel. Drawn at double size, or lines that touch would show seams."""
    double = render([2 * stroke + 0.5 for stroke in strokes], (2 * size[0], 2 * size[1]), 2 * pen_width)
    return filters.resize(double.darkness, size[::-1])


def find_offset(contrast: Darkness, planned: Darkness, scale: float, last: Points) -> Points | None:
    """How many pixels the ink lies from the plan; None when too little of the plan shows."""
    reach = round(LARGEST_OFFSET * scale)
    x, y, width, height = cv2.boundingRect((planned > 0).view(np.uint8))
    if not width:
        return None
    # Without the broad tones, which match about as well anywhere.
    seen, wanted = (filters.blur(p, BLUR * scale) - cv2.blur(p, (reach, reach)) for p in (contrast, planned))
    window = np.pad(seen, reach)[y : y + height + 2 * reach, x : x + width + 2 * reach]
    scores = cv2.matchTemplate(window, wanted[y : y + height, x : x + width], cv2.TM_CCORR_NORMED)
    offsets = np.stack(np.meshgrid(*[np.arange(-reach, reach + 1.0)] * 2), axis=-1)
    # Straight and evenly spaced lines match in many places: take the nearest to the last.
    scores *= 1 - 0.04 * np.hypot(*np.moveaxis(offsets - last, 2, 0)) / scale
    best = np.unravel_index(scores.argmax(), scores.shape)
    return np.asarray(offsets[best]) if scores[best] > 0.3 else None


def share_found(lines: Mask, marks: Mask, scale: float) -> float:
    """How much of `lines` is among the `marks`, on a sheet that may have been moved a little."""
    x, y, width, height = cv2.boundingRect(lines.view(np.uint8))
    if not width:
        return 1.0
    near, reach = filters.dilate(marks, filters.square(max(1.2 * scale, 3))), round(LARGEST_OFFSET * scale)
    if (in_place := float(near[lines].mean())) > 0.9:
        return in_place
    window = np.pad(near, reach)[y : y + height + 2 * reach, x : x + width + 2 * reach]
    wanted = lines[y : y + height, x : x + width]
    return float(
        cv2.matchTemplate(window.view(np.uint8), wanted.view(np.uint8), cv2.TM_CCORR).max() / lines.sum()
    )


def moved_back(view: Ink, offset: Points) -> Ink:
    assert view.known is not None
    matrix = np.column_stack([np.eye(2), -offset])
    darkness = cv2.warpAffine(view.darkness, matrix, view.size, flags=cv2.INTER_NEAREST)
    known = cv2.warpAffine(view.known.view(np.uint8), matrix, view.size, flags=cv2.INTER_NEAREST)
    return Ink(np.asarray(darkness, np.float32), np.asarray(known, bool))


class Inspection:
    """One look at the sheet, already moved onto the plan. `scale` is in pixels a millimetre."""

    def __init__(self, view: Ink, planned: Darkness, scale: float) -> None:
        assert view.known is not None
        self._scale = scale
        self._known = filters.erode(view.known, filters.square(2 * scale))
        focus = _camera_blur(view.darkness, planned * self._known)
        self._blur = max(BLUR * scale, 0.6 * focus)  # more for a soft picture, whose softness varies
        self._spread = float(np.hypot(self._blur, focus))
        halo = max(scale, HALO * self._spread)  # on a large sheet, a line's blur is wider than a millimetre
        self._bare = self._known & ~filters.dilate(planned > 0.1, filters.square(2 * halo))
        seen = filters.blur(view.darkness, self._blur)
        sample = seen[::3, ::3][self._bare[::3, ::3]]
        low, middle = np.percentile(sample, [16, 50]).tolist() if len(sample) > 100 else (-0.005, 0.0)
        self._seen, self._noise = seen - middle, middle - low

    def compare(self, lines: Darkness, centres: Mask, pen_width: float) -> Comparison:
        """For one pen's `lines`, at the pixels of their `centres`. `pen_width` is in pixels."""
        one_line = math.erf(pen_width / (2 * math.sqrt(2) * self._spread))
        at = centres & self._known
        weights = filters.blur(lines, self._spread) / np.float32(one_line)
        expected, seen = weights[at], self._seen[at]
        least = filters.erode(weights, filters.disc(2 * PLAY * self._scale + 1))[at]
        floor = max(CLEAR * self._noise, FAINTEST)

        # What a line looks like, alone and in crowds, is learnt from the part that does show.
        shows, curve = seen > floor / 2, [(0.0, 0.0)]
        for low, high in itertools.pairwise(CROWDING):
            chosen = shows & (expected > low) & (expected <= high)
            if chosen.sum() > max(0.01 * len(seen), 5):
                curve.append((float(np.median(expected[chosen])), float(np.percentile(seen[chosen], 60))))
        due, weight = np.interp(least, *np.transpose(curve)), float(np.interp(1, *np.transpose(curve)))
        # No trace at all is a dry pen; a trace that drowns in the noise is a pale one.
        trace = np.median(self._seen[at]) if at.any() else 0.0
        too_pale = bool(weight < floor and trace > max(self._noise / 2, FAINTEST / 4))

        darkness, known = np.ones(lines.shape, np.float32), self._known.copy()
        if too_pale:
            known[:] = False
        elif weight < floor:
            darkness[at] = seen > floor
        else:
            darkness[at] = due - seen < MISSING * np.minimum(due, weight)
            known[at] = due > 0.6 * floor
        return Comparison(Ink(darkness, known), too_pale, weight if weight >= floor else 0.0)

    def unexplained(self, before: Ink, line_weight: float) -> float:
        """About how many mm of line have appeared since `before`, away from the plan."""
        assert before.known is not None
        old = filters.dilate(filters.blur(before.darkness, self._blur), filters.square(self._scale))
        level = max(line_weight / 2, CLEAR * self._noise, FAINTEST)
        new = (
            self._bare
            & filters.erode(before.known, filters.square(2 * self._scale))
            & (self._seen - old > level)
        )
        marks = filters.Blobs.of(new)
        return float(marks.areas[1:][marks.extents[1:] > 4 * self._scale].sum()) / self._scale**2


def _camera_blur(seen: Darkness, planned: Darkness) -> float:
    """The blur with which the plan looks most like the view."""
    x, y, width, height = cv2.boundingRect(filters.dilate(planned > 0, filters.square(21)).view(np.uint8))
    if not width:
        return CAMERA_BLURS[0]
    seen, planned = seen[y : y + height, x : x + width], planned[y : y + height, x : x + width]

    def likeness(blur: float) -> float:
        wanted = filters.blur(planned, blur)
        return float((wanted * seen).sum() / np.sqrt((wanted * wanted).sum() + 1e-9))

    return max(CAMERA_BLURS, key=likeness)

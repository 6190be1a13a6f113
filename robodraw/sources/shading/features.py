"""The lines that make a photograph recognisable: outlines, and the dark accents of a face."""

import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Mask
from robodraw.core.render import render
from robodraw.sources.shading.follow import STEP, Grid, stamp
from robodraw.sources.shading.grid import PEN, Field, Gait, at, blur, lines_through_peaks
from robodraw.sources.shading.strokes import Clock, join, smoothed

_OUTLINE = Gait(toll=0.2, patience=1.0, steer=0.8, sharpest=0.6)
_ACCENT = Gait(toll=0.36, patience=0.2, steer=0.5, sharpest=0.6)
_FACE_WORTH = 5  # a line in a face, against one as strong elsewhere


def trace_features(
    tone: Grid, faces: Grid, free: Grid, clock: Clock, seconds: float, detail: float
) -> list[Points]:
    """The most telling lines that `seconds` buy, where the paper is `free` for them."""
    field = Field(*(blur(part, 2.5) for part in Field.along_edges(tone, 1.0)))
    outlines = _outlines(tone, faces, free, field, clock, seconds, detail)
    accents = _accents(tone, faces > 0.7, field, outlines) if faces.max() > 0.7 else []
    return outlines + accents[: int(seconds / 4 / clock.stop_seconds)]


def _outlines(
    tone: Grid, faces: Grid, free: Grid, field: Field, clock: Clock, seconds: float, detail: float
) -> list[Points]:
    # A difference of Gaussians peaks on thin dark lines and on the dark side of edges. It counts for less
    # in shadow, where the hatching shows the edge.
    masking = 0.4 + 0.3 * faces + (3 - 2.6 * faces) * blur(tone, 5).clip(0, 1)
    need = np.tanh((blur(tone, 0.8) - blur(tone, 2.4)) / masking * detail**0.5 / 0.12).clip(-0.3, 1)
    need = np.minimum(need, 1.3 * free - 0.3)
    # A line is darker than the light tones around it; a picture of little contrast can bear less of that.
    broad = blur(tone, 2 * PEN)
    error = ((0.33 - broad).clip(0, 0.33) ** 2 + 0.04 * (broad < 0.7)) * (1 - faces) * 3.5 * PEN * STEP
    variance = max(float(broad.var()), 1e-4)
    harm = error / np.float32(max(0.13 * (variance - 0.03), 0.02 * variance) * tone.size * detail)

    found = []
    for line, reward in lines_through_peaks(need, field, _OUTLINE, 1.5 * _OUTLINE.toll):
        reward *= 1 + (_FACE_WORTH - 1) * at(faces, line).mean()
        if reward > 2:
            stamp(need, line, 1.3, -4.5 * STEP)
            cost = (
                1.3 * (len(line) * STEP / clock.speed + clock.stop_seconds) / seconds + at(harm, line).sum()
            )
            found.append((reward / cost, cost, line))
    found.sort(key=lambda candidate: -candidate[0])
    affordable = np.searchsorted(np.cumsum([cost for _, cost, _ in found]), 1)
    lines = join([line for *_, line in found[:affordable]], 4, lambda middles, _: at(tone, middles) > 0.3)
    return smoothed(lines, 1)


def _accents(tone: Grid, faces: Mask, field: Field, outlines: list[Points]) -> list[Points]:
    """Solid ink for what is darkest in a face: pupils, lashes, nostrils and the corners of the mouth."""
    skin, darkest = np.percentile(tone[faces], [50, 99.7])
    depth = ((tone - skin) / max(darkest - skin, 0.1)).clip(0, 1) * faces * (tone - blur(tone, 6) > 0.1)
    need = (depth - render(outlines, (tone.shape[1], tone.shape[0]), PEN).darkness).astype(np.float32)
    accents = []
    for line, _ in lines_through_peaks(need, field, _ACCENT, 0.43):
        stamp(need, resample(line, 1), 0.7, -PEN)
        accents.append(line)
    return join(accents, 3.5, lambda middles, _: at(depth, middles) > 0.2)

"""Hair and fur: strands along its flow, loops where it is too curly to have one, or a few long locks."""

import math
from functools import cached_property

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.core.jit import jit
from robodraw.sources.shading.face_lines import combed
from robodraw.sources.shading.follow import STEP, Grid, sample, stamp
from robodraw.sources.shading.grid import PEN, Field, Gait, blur, lines_through_peaks, mean_within
from robodraw.sources.shading.hatching import LIFT_PRICE, OVERRUN, Hatching
from robodraw.sources.shading.outline import silhouette
from robodraw.sources.shading.sitters import Parts, ramp
from robodraw.sources.shading.strokes import Clock, smoothed
from robodraw.vision import filters

CURLY = 0.19  # agreement of its edges' directions, below which hair has no flow; straight hair has 0.6
FLOWING = 0.35, 0.55  # and between which it comes to have a plain one
FAIREST = 0.25  # the share of the paper that such hair covers, however fair it is
VISIBLE = 0.004  # the slope of the tone, for a cell, below which hair is too black for curls to show
CROPPED = 0.17  # face widths to the middle of the hair; any that is shorter has no room for curls
SHEEN = 0.1  # the contrast that is added between locks, however faint it is in the photograph
LOOP = 6.0  # cells, a curl's usual radius: the machine keeps most of its speed around it
DRIFT = 0.26  # of the pen's speed, at which a curl's centre moves on
PLAIN_HAIRLINE = 0.3  # of the tones; fair hair has no edge against the skin
SHORTEST_LOCK = 20  # cells
_LOCK = Gait(toll=0.03, patience=1.5, steer=0.15, sharpest=0.15)


class Hair:
    """All grids are in cells. Where the `area` shows no direction, strands take the `slant`."""

    def __init__(self, area: Mask, tone: Grid, edges: Field, slant: float, clock: Clock) -> None:
        self.area, self.tone, self.clock = area, tone, clock
        self.depth = filters.depth(np.pad(area, 1))[1:-1, 1:-1].copy()  # the frame is an edge too
        inside = (self.depth / 6 - 0.3).clip(0, 1) + 0.03  # its edge is no strand
        self.flow = Field(
            *(
                blur(part * inside, 5) + 2 * blur(part * inside, 14) + 0.0003 * usual
                for part, usual in zip(edges, (math.cos(2 * slant), math.sin(2 * slant)), strict=True)
            )
        )

    def is_curly(self, face_width: float) -> bool:
        inner = self.depth > 8
        if not inner.any() or self.depth.max() < CROPPED * face_width:
            return False
        agreement, slopes = self._grain(inner)
        return bool(np.median(agreement[inner]) < CURLY and np.median(slopes[inner]) > VISIBLE)

    def least_tone(self) -> Grid:
        """For fair hair, which would look like a hood if blank. What has no flow, such as a cap, has none."""
        agreement, _ = self._grain(self.depth > 4)
        return np.asarray(FAIREST * self.area * ramp(blur(agreement, 12), *FLOWING), np.float32)

    def _grain(self, within: Mask) -> tuple[Grid, Grid]:
        """How far the edges around each cell agree in direction, and how steep each is."""
        slopes = np.hypot(*self._fine_edges)
        together = np.hypot(*(blur(part * within, 12) for part in self._fine_edges))
        return together / (blur(slopes * within, 12) + 1e-6), slopes

    @cached_property
    def _fine_edges(self) -> Field:
        return Field.along_edges(self.tone, 1.0)

    def sheen(self) -> Grid:
        """What to add to its tone, so that strands gather into locks with light between them."""
        tone = combed(combed(self.tone, self.flow), self.flow)
        detail = (blur(tone, 1) - mean_within(tone, self.area, 9)) * (self.depth > 3)
        usual = np.sqrt(blur(detail**2, 16).clip(0))
        return np.asarray((detail * (1 + SHEEN / (usual + 0.015))).clip(-0.6, 0.4), np.float32)

    def strands(
        self, wanted: Grid, drawn: Grid, darkest: float, detail: float, seconds: float
    ) -> list[Points]:
        """With time to spare, they are up to `darkest` times as dark as is `wanted`."""
        if seconds <= 0 or not self.area.any():
            return []
        hatching = Hatching(self.flow, LIFT_PRICE * self.clock.stop_cells / detail, reach=4, stiffness=24)
        return hatching.draw(wanted, drawn * self.area, darkest, self.clock, seconds / OVERRUN)

    def curls(self, wanted: Grid, seconds: float) -> list[Points]:
        """A pen that circles about a centre, which wanders to where most ink is still needed."""
        random = np.random.default_rng(0)
        length = -np.log1p(-wanted.clip(0, 0.9)) / PEN  # loops cross each other, so a dark tone takes more
        length *= min(0.8 * seconds * self.clock.speed / max(float(length.sum()), 1), 1)
        need = blur(np.where(self.area, length, -0.05).astype(np.float32), LOOP / 2)
        inside = (self.depth > LOOP / 3) & (need > 0.03)
        lines, left = [], seconds
        while left > 0 and (need * inside).max() > 0.04:
            y, x = np.unravel_index(np.argmax(need * inside), need.shape)
            steps = math.ceil(min(left, 20) * self.clock.speed / STEP * 0.7)
            lines.append(_curled(need, self.depth, float(x), float(y), random.normal(size=(steps + 2, 2))))
            left -= self.clock.seconds(lines[-1:])
        return lines[: len(lines) - (left < 0)]

    def hairline(self, parts: Parts, skin: Mask, reach: float) -> list[Points]:
        """Where it is plainly darker than the face. A few locks alone would leave a dark head bald."""
        step = mean_within(self.tone, self.area, reach) - mean_within(self.tone, skin, reach)
        plain = (step > PLAIN_HAIRLINE) & (blur(parts.face, reach) > 0.25)
        plain &= blur(np.maximum(parts.features, parts.ears), reach / 2) < 0.1
        return silhouette(self.area, plain & (filters.depth(parts.body > 0.5) > reach / 2), 40)

    def locks(self, need: Grid, seconds: float) -> list[Points]:
        """A few long lines through the darkest of it, for a drawing with no time for tone."""
        need = blur(need, 1.5)
        found = []
        for line, reward in lines_through_peaks(need, self.flow, _LOCK, 2 * _LOCK.toll):
            if len(line) * STEP > SHORTEST_LOCK:
                stamp(need, line, 2.2, -3.5 * STEP)
                stamp(need, line, 9, -1.2 * STEP)  # so that the next lock goes elsewhere
                found.append((reward**0.5 * len(line) ** 0.5, line))
        return smoothed(self.clock.best(found, seconds), 4)


@jit
def _curled(need: Grid, depth: Grid, x: float, y: float, noise: Points) -> Points:
    """One line of loops, of a point for each row of `noise` at most. Its ink is taken from `need`."""
    points = np.empty((len(noise), 2))
    turn, heading, swell, radius, wasted = 6 * noise[0, 0], 6 * noise[0, 1], 0.0, LOOP / 2, 0.0
    for step in range(len(noise)):
        swell = 0.95 * swell + 0.09 * noise[step, 0]
        radius += 0.15 * (min(LOOP * math.exp(swell), sample(depth, x, y) + 0.4 * LOOP) - radius)
        turn += STEP / radius
        dx, dy = LOOP * math.cos(heading), LOOP * math.sin(heading)
        lean = sample(need, x + dx - dy, y + dy + dx) - sample(need, x + dx + dy, y + dy - dx)
        heading += min(max(2 * lean, -0.2), 0.2) + 0.05 * noise[step, 1]
        x, y = x + DRIFT * STEP * math.cos(heading), y + DRIFT * STEP * math.sin(heading)
        points[step, 0] = min(max(x + radius * math.cos(turn), 0), need.shape[1] - 1)
        points[step, 1] = min(max(y + radius * math.sin(turn), 0), need.shape[0] - 1)
        stamp(need, points[step : step + 1], LOOP / 2, -STEP)
        wasted = max(wasted - sample(need, x + dx, y + dy), 0.0)
        if step > 20 and (wasted > 1.5 or sample(depth, x, y) < 1.1):
            return points[: step + 1]
    return points

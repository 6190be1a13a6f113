"""What lies between the camera and the sheet, told from light and shadow whatever its colour.

Each frame is divided by a picture of the empty scene. Light and shadow multiply paper and desk alike, so the
quotient runs smoothly across the sheet's edge. Whatever reaches over the sheet has to cross that edge, and
hides it. So the edge both gives a thing away and shows which kinds of light are present.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.sources import Frame
from robodraw.vision.camera.surround import Plane, Surround, bridged, contrast, runs
from robodraw.vision.filters import Blobs

# Differences of logarithms, so 0.05 is about 5%.
SMOOTH = 0.08  # within three pixels; flicker and the fall of a lamp's light are gentler
SAME_LIGHT = 0.035
NOISE_LEVELS = 5.0  # of 255; they count for more on a dark desk
FAINTEST_EDGE = 0.05  # between paper and desk
CLEAR_EDGE = 0.25
DEEPEST_SHADOW = -1.0
SHADOW_TINT = 0.08
ON_DESK, A_MILLIMETRE = 0.05, 0.003  # more leeway there, as light is measured only up to the sheet's edge
SOLID_INK = 0.07  # over three pixels both ways; one line takes less
# Shares:
VANISHED, INTACT = 0.22, 0.3  # of an edge's step; where it is in plain sight, _STEP finds about half
DEEPER_SHADOW = 0.3  # by which a shadow may be deeper over the sheet than where it crosses the edge
FOLD = 5  # stations, at which a finger or a fold may show a step like the sheet's edge
SLANT = 6  # stations along the edge, between where a slanting shadow is seen on the desk and on the paper
_STEP = np.array([3 / 8, 0, -0.5, -0.5, 0, 0.5, 0.5, 0, -3 / 8], np.float32)  # blind to a slope
_TO_TONES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1]], np.float32)  # brightness and two tints


@dataclass(frozen=True)
class Obstacles:
    """Masks and planes over a Surround."""

    solid: Mask  # surely a thing
    unusual: Mask  # a thing, or a light that differs from that on most of the sheet
    hides_edge: Mask  # by station
    like_shadow: Mask
    like_paper: Mask
    logs: Plane  # of each colour, without the lines of ink
    lines: Plane  # how much light the lines of ink take
    has_sheet: bool  # False where the desk shows in its place


class ObstacleFinder:
    """Takes a few milliseconds a frame, so that it can watch while the machine draws."""

    def __init__(self, surround: Surround, empty: Frame | None, sheet_in_empty: Sheet) -> None:
        """`empty` shows desk and sheet without the machine. Without it, only the paper is watched."""
        self.surround = area = surround
        self.empty = np.zeros((*area.shape, 3), np.float32)
        self.compared = area.watched & (area.depth > area.play / 2)
        has_desk = False
        if empty is not None:
            logs, depth = area.logs(empty)[1], area.depth_in(sheet_in_empty)
            paper, desk = area.watched & (depth > area.play), area.watched & (depth < -area.play)
            has_desk = bool(paper.any() and desk.any())
            # Under another sheet than the pictured one, what the desk looks like has to be guessed.
            guessed = (area.depth > 0) != (depth > 0)
            guessed = area.grown(filters.opening(guessed, filters.square(3)), area.play)
            if has_desk and guessed.any():
                guess = np.where(area.depth[..., None] > 0, *(filters.extend(logs, m) for m in (paper, desk)))
                logs = np.where(guessed[..., None], filters.blur(guess, 0.8), logs)
            self.empty, self.compared = logs, self.compared | (area.watched & ~guessed)
        self._in_sight = area.watched[area.inner] & area.watched[area.outer] & has_desk
        self._steps = _steps_of(self.empty, area)
        sizes = np.abs(self._steps).max(axis=1)
        # On a pale desk its grain may pass for a step, where no edge is to be seen.
        self._shows_edge = self._in_sight & _is_intact(self._edge_steps(self.empty), self._steps)
        self.has_clear_edge = (self._shows_edge & (sizes > CLEAR_EDGE)).mean() > 0.6
        self._noise = np.zeros(area.shape, np.float32)
        if empty is not None:
            grain = contrast(self.empty) * (area.depth < -area.play)
            self._noise += NOISE_LEVELS / np.exp(filters.grey(self.empty)) + 0.3 * grain
        self._leeway = SAME_LIGHT + self._noise + (area.depth < 0) * (ON_DESK - A_MILLIMETRE * area.depth)
        self.forget_ink()

    def forget_ink(self) -> None:
        self._ours = self._theirs = np.zeros(self.surround.shape, np.float32)
        self.inked = self.crowded = np.zeros(self.surround.shape, bool)

    def take_as_ink(self, darkness: Plane) -> None:
        """This ink is on the sheet or soon will be, so its solid areas are not things lying there."""
        self._ours = np.maximum(self._ours, darkness)
        # Among these lines, an older one no longer stands out.
        self.crowded = filters.blur(self._ours, 1.5) > SOLID_INK
        self._find_solid_ink()

    def note_scribbles(self, seen: Obstacles) -> None:
        """A close scribble would pass for a thing in a frame that is less sharp."""
        self._theirs = seen.lines * self.surround.on_sheet
        self._find_solid_ink()

    def find(self, frame: Frame) -> Obstacles:
        area = self.surround
        lined, logs = area.logs(frame)
        change = logs - self.empty
        # Today's paper may be of another white, and the camera may have another curve.
        other_paper = _median((_steps_of(logs, area) - self._steps)[self._in_sight])
        expected = self._steps + other_paper
        due = np.abs(expected).max(axis=1)
        change += (area.depth < 0)[..., None] * other_paper
        has_edge = self._shows_edge & (due > FAINTEST_EDGE)
        edges = self._edge_steps(logs)
        cut = bridged(runs(has_edge & (np.abs(edges).max(axis=(1, 2)) < VANISHED * due), 3), FOLD)
        intact = _is_intact(edges, expected)

        smooth = contrast(change) < SMOOTH + self._noise
        bare = filters.opening(smooth & area.watched & area.on_sheet & ~self.inked, filters.square(3))
        stretches = Blobs.of(bare, connectivity=4)
        paper = self._open_paper(stretches, change)[::2, ::2]
        tones = np.asarray(cv2.transform(change, _TO_TONES), np.float32)
        low, usual, high = np.percentile(tones[::2, ::2][paper], [1, 50, 99], axis=0).astype(np.float32)
        tones, usual_lights = tones - usual, np.array([low, high]) - usual
        lit_stations = self._lit_stations(change, smooth, has_edge & intact, due)
        lights = _plausible(tones[area.inner][lit_stations], due[lit_stations], usual_lights)
        beyond = _beyond(tones, lights)
        lit = filters.strongest(beyond) < self._leeway
        lit |= stretches.mask(stretches.count(lit) > 0.5 * stretches.areas)

        solid = filters.opening(~lit & self.compared & ~self.inked, filters.square(3))
        # A sheet that lies a little off its place is no thing.
        at_edge = np.abs(area.depth) < area.play
        solid &= ~at_edge | area.grown(solid & ~at_edge, area.play)
        covers_edge = cut[area.nearest_station] & at_edge
        is_usual = (filters.strongest(_beyond(tones, usual_lights)) < self._leeway) & self.compared
        brightness, tint = tones[..., 0], np.maximum(beyond[..., 1], beyond[..., 2])
        is_dim = (brightness > DEEPEST_SHADOW) & (brightness < -SMOOTH) & ~covers_edge
        grey = filters.grey(logs)
        was, now = (_median(each[self._in_sight]).max() for each in (np.abs(self._steps), due[:, None]))
        return Obstacles(
            solid=solid | covers_edge,
            unusual=covers_edge | (area.watched & ~is_usual),
            hides_edge=cut,
            like_shadow=is_dim & (tint < SHADOW_TINT),
            like_paper=(brightness > 0) & (grey > np.median(grey[::2, ::2][paper]) - CLEAR_EDGE),
            logs=logs,
            lines=grey - filters.grey(lined),
            has_sheet=bool(was < CLEAR_EDGE or now > was / 3),
        )

    def hidden(self, seen: Obstacles) -> Mask:
        """Where ink cannot be read. Over solid ink a thing does not show, so it may go on for a little."""
        return np.asarray(
            seen.solid | (self.inked & self.surround.grown(seen.solid & self.surround.on_sheet, 12))
        )

    def _find_solid_ink(self) -> None:
        solid = filters.opening(self._ours + self._theirs > SOLID_INK, filters.square(3))
        self.inked = filters.dilate(solid, filters.square(5)) & (self.surround.depth > 0)

    def _edge_steps(self, logs: Plane) -> Plane:
        """(stations, places, colours): how much paler it gets inward, at places about the sheet's edge."""
        profiles = _along_edge(logs[self.surround.across])
        return np.asarray(np.lib.stride_tricks.sliding_window_view(profiles, len(_STEP), axis=1) @ _STEP)

    def _open_paper(self, stretches: Blobs, change: Plane) -> Mask:
        """The largest and brightest smooth stretch of the sheet."""
        on_sheet = self.surround.depth > 0
        brightness = np.exp(3 * filters.weakest(change)[on_sheet])
        weights = np.bincount(stretches.labels[on_sheet], brightness, minlength=2)
        weights[0] = 0
        return np.asarray(stretches.labels == weights.argmax()) if weights.any() else on_sheet

    def _lit_stations(self, change: Plane, smooth: Mask, shows_edge: Mask, due: Plane) -> Mask:
        """Those where paper and desk have changed alike, as only light makes them."""
        area = self.surround
        inner, outer = change[area.inner], change[area.outer]
        along = (np.arange(len(inner))[:, None] + np.arange(-SLANT, SLANT + 1)) % len(inner)
        limit = np.minimum(2 * SAME_LIGHT + self._noise[area.outer], due / 2)
        same = np.abs(inner[:, None] - outer[along]).max(axis=2) < limit[along]
        lit = (same & (shows_edge & smooth[area.outer])[along]).any(axis=1) & shows_edge & smooth[area.inner]
        confirmed = (np.abs(inner - np.roll(inner, 1, axis=0)).max(axis=1) < SMOOTH) & np.roll(lit, 1)
        return np.asarray(lit & confirmed)


def _steps_of(logs: Plane, area: Surround) -> Plane:
    """From the desk to the paper at each station, with the desk's grain evened out."""
    return _along_edge(_along_edge(logs[area.inner] - logs[area.outer]))


def _is_intact(edges: Plane, expected: Plane) -> Mask:
    return np.asarray((edges @ expected[..., None]).max(axis=(1, 2)) > INTACT * (expected**2).sum(axis=1))


def _along_edge(values: Plane) -> Plane:
    """The mean of each station and its two neighbours."""
    return np.asarray((values + np.roll(values, 1, axis=0) + np.roll(values, -1, axis=0)) / 3, np.float32)


def _median(rows: Plane) -> Plane:
    return np.asarray(np.median(rows, axis=0) if len(rows) else np.zeros(rows.shape[1]), np.float32)


def _beyond(tones: Plane, lights: Plane) -> Plane:
    """How far each tone is outside the range of these."""
    return np.asarray(np.maximum(lights.min(axis=0) - tones, tones - lights.max(axis=0)), np.float32)


def _plausible(lights: Plane, due: Plane, usual: Plane) -> Plane:
    """These lights and the usual ones. A faint edge is weak proof, so there a shadow must also be grey."""
    brightness = lights[:, 0]
    bright = np.vstack([usual, lights[brightness > -CLEAR_EDGE / 2]])
    is_grey = _beyond(lights, bright)[:, 1:].max(axis=1) < SHADOW_TINT
    proven = (brightness > DEEPEST_SHADOW) & (is_grey | (due > CLEAR_EDGE))
    return np.vstack([usual, lights[proven] * (1 + DEEPER_SHADOW)])

"""The lines of a sitter: eyes, brows, nostrils and lips, the jaw and folds."""

import math

import cv2
import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Mask
from robodraw.sources.fills import fill_region
from robodraw.sources.regions import region
from robodraw.sources.shading.brush import brushed
from robodraw.sources.shading.follow import STEP, Grid, stamp
from robodraw.sources.shading.grid import PEN, Field, Gait, as_points, at, blur, lines_through_peaks
from robodraw.sources.shading.irises import irises
from robodraw.sources.shading.outline import silhouette
from robodraw.sources.shading.sitters import Parts, ramp
from robodraw.sources.shading.strokes import Clock, join, smoothed
from robodraw.vision import filters

_CONTOUR = Gait(toll=0.22, patience=0.8, steer=0.8, sharpest=0.55)
_ZOOM = 2  # of the grid on which solid shapes are outlined
_SOLID = 0.8  # the sharpened tone from which a shape is filled
_USUAL_WIDTH = 250  # cells across a face; lines are looked for at a coarser scale in a larger one
_NARROWEST_MOUTH = 0.22  # face widths
_LIP_CORNER = 0.12  # of a mouth's width at each end, where the lower lip melts into the skin
_RAGGED_LIP = 0.006  # face widths from a smooth curve; an edge that strays further is not a lip's
_IRIS = 32  # per cent of an eye and its lids that is solid
_SOCKET = 0.07  # face widths around an animal's eye, in which more solid ink would spoil its shape
_BROWS = 0.15  # face widths from an eye, within which its lids and brow are lines and no solid shapes
_NOSTRIL = 0.1  # face widths; a longer mark on a person is a line
_MOUTH = 0.24, 0.32  # face widths from the eyes, between which a feature comes to be the mouth
_BESIDE_LIPS = 0.06, 0.02  # and from a person's lips; a bold line above them would be a moustache
_BOLDNESS = 1.7  # of a feature's line, against the ink that would match its tone
_WIDEST_MARK = 0.03  # face widths on each side of a line
_SEAM = 0.008  # of the tones in a cell, by which a plain edge is steeper than what is beside it
_WEAVE = 17  # cells over which the median is taken, so that a stripe or a fold is no seam
_PARTING = 1.5  # times the contrast that hides a line
_COMBINGS = 3
_WIDEST_DISC = 21  # cells; a wider one is slow, so the grid is reduced instead


def combed(tone: Grid, field: Field) -> Grid:
    """Smoothed along the field alone, which cleans an edge without blurring it."""
    angle = np.arctan2(field.sines, field.cosines) / 2
    y, x = np.indices(tone.shape, np.float32)
    sides = [(x + way * np.cos(angle), y + way * np.sin(angle)) for way in (-1.2, 1.2)]
    for _ in range(_COMBINGS):
        beside = [cv2.remap(tone, *side, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE) for side in sides]
        tone = np.asarray((tone + beside[0] + beside[1]) / 3, np.float32)
    return tone


def without_marks(tone: Grid, width: float) -> Grid:
    """The tone of the skin alone: without whatever is dark and narrower than `width`."""
    small = filters.scaled(blur(tone, 1), min(_WIDEST_DISC / width, 1))
    opened = filters.opening(small, filters.disc(min(width, _WIDEST_DISC)))
    return blur(filters.resize(opened, tone.shape), max(width / 9, 2))


def solids(tone: Grid, parts: Parts, width: float) -> tuple[list[Points], Mask]:
    """Eyes, nostrils and an animal's dark features; and where nothing else may go."""
    zone = ramp(blur(np.maximum(parts.features, parts.eyes), width / 60), 0.15, 0.4) * parts.body
    eyes = ramp(parts.eyes, 0.2, 0.6)
    # Measured from the skin or fur around it, an eye in shadow does not become a blot.
    around = without_marks(tone, width / 7).clip(0, 1)
    depth = (tone - 0.7 * around) / (1 - 0.7 * around)
    depth += (
        (0.7 + 0.9 * eyes) * (depth - blur(depth, width / 70)) + 0.26 * np.maximum(eyes, parts.hair) - 0.1
    )
    depth -= (
        (1 - eyes) * (1 - parts.coat) * ramp(blur(parts.face, width / 30), 0.85, 0.6)
    )  # hair beside a brow
    depth -= (1 - eyes) * 0.6 * ramp(tone - blur(tone, width / 10), 0.3, 0.1)  # nor does a dark coat
    broad = ramp(blur(tone, width / 90) - blur(tone, width / 25), 0.14, 0.04)
    depth -= (1 - eyes) * (1 - ramp(parts.hair, 0.3, 0.6)) * 0.5 * broad  # nor does an eye's socket
    blobs = filters.Blobs.of(parts.eyes > 0.55)
    for label in range(1, len(blobs.areas)):  # even a pale eye has a dark iris
        eye = blobs.labels == label
        short = _SOLID - float(np.percentile(depth[eye], 100 - _IRIS))
        depth += np.clip(short, -0.3, 0.35) * blur(eye.astype(np.float32), width / 100)
        middle = (inset := filters.depth(eye)) > 0.5 * inset.max()  # and a pale iris has a pupil
        short = _SOLID - float(np.percentile(depth[middle], 100 - _IRIS))
        depth += np.clip(short, 0, 0.8) * blur(middle.astype(np.float32), width / 100)
    pen = _ZOOM * PEN
    (inked, bare), lids = irises(tone, parts, _ZOOM)
    finished = filters.resize(inked | bare, tone.shape)
    traced = (parts.eyes > 0.4) & (filters.depth(~blobs.mask(blobs.count(finished) > 0)) > _SOCKET * width)
    brushwork = (filters.depth(parts.eyes < 0.5) < _BROWS * width) & ~traced
    zone *= ~brushwork | (parts.coat > 0.5)
    area = blur(filters.scaled(depth * zone, _ZOOM), 0.9) > _SOLID
    blobs, thick = filters.Blobs.of(area), filters.opening(area, filters.disc(pen))
    anyhow = filters.resize(traced | (parts.coat > 0.5), area.shape)
    compact = (blobs.extents < _ZOOM * _NOSTRIL * width) | (blobs.count(anyhow) > 0)
    area = blobs.mask((blobs.count(thick) > 2 * pen**2) & compact) & filters.dilate(thick, filters.disc(3))
    area &= (filters.depth(~inked) > _ZOOM * _SOCKET * width) | (filters.resize(parts.coat, area.shape) < 0.5)
    return _filled((area | inked) & ~bare) + lids, finished


def eye_lights(tone: Grid, parts: Parts) -> tuple[list[Points], Mask]:
    """Solid ink for a light pen, in the glints and the whites of the eyes; and where nothing else may go."""
    (inked, bare), _ = irises(blur(tone, 0.7), parts, _ZOOM)
    return _filled(filters.opening(bare, filters.disc(PEN))), filters.resize(inked | bare, tone.shape)


def _filled(area: Mask) -> list[Points]:
    """In cells, for an `area` on the finer grid."""
    pitch = 0.9 * _ZOOM * PEN
    strokes = fill_region(region(area, None, pitch), pitch) if area.any() else []
    return [resample((stroke + 0.5) / _ZOOM - 0.5, 1) for stroke in strokes]


def contours(
    tone: Grid,
    parts: Parts,
    free: Grid,
    width: float,
    tilt: float,
    clock: Clock,
    seconds: float,
    keenness: float,
) -> list[Points]:
    """The most telling lines that `seconds` buy, where the paper is `free` for them.

    A line needs least contrast in a feature, and most on bare skin, where it would be a wrinkle.
    """
    unit = max(width / _USUAL_WIDTH, 0.7)
    field = Field(*(blur(part, 2.5 * unit) for part in Field.along_edges(tone, unit)))
    features = ramp(blur(np.maximum(parts.features, parts.eyes), width / 50), 0.15, 0.5)
    from_eyes = np.minimum(filters.depth(parts.eyes < 0.5) / width, 1)
    brows, sockets = (features * part for part in _around_eyes(from_eyes, parts.coat, field, width, tilt))
    skin = ramp(blur(parts.face, width / 30), 0.6, 0.9) * (1 - features)
    face = blur(parts.face, width / 20)
    firm = np.maximum(features, (4 * face * (1 - face)) ** 2 * (1 - parts.hair))  # the jaw is a feature too
    shadow = blur(tone, 5).clip(0, 1) * (1 - 0.7 * firm)  # where the shading shows an edge
    masking = (0.075 - 0.03 * firm + 0.12 * shadow) / keenness + 0.09 * skin + 0.2 * sockets
    ridges = blur(tone, 0.9 * unit) - blur(tone, 2.4 * unit)
    ridges += brows * (blur(tone, 1.8 * unit) - blur(tone, 5 * unit) - ridges)  # they are broad and soft
    # However pale or blurred closed lips are, their firmest ridge is a line.
    if (lips := parts.lips > 0.5).any() and parts.lips.min() > -0.5:
        firmest = float(np.percentile((ridges / masking)[lips], 96))
        ridges *= 1 + (np.clip(_PARTING / max(firmest, 0.01), 1, 3) - 1) * blur(
            parts.lips.clip(0), width / 60
        )
    need = np.tanh(ridges / masking).clip(-0.3, 1)
    clothes = ramp(np.maximum(face, blur(parts.hair, width / 40)), 0.45, 0.25)
    need += clothes * (_seams(tone, unit, keenness) - need).clip(0)
    usual = float(np.median(tone[parts.face >= min(0.5, parts.face.max())]))
    gleam = features * ramp(blur(tone, 1.6 * unit) - min(usual, 0.3), -0.02, -0.15)  # teeth are left white
    thick_hair = ramp(blur(parts.hair, width / 25), 0.6, 0.9) * (1 - features)  # it has strands instead
    need -= 0.5 * ramp(blur(parts.lips, width / 80), 0.6, 0.9)  # only the parting, and no gloss
    need = (need * (1 - gleam) - 0.45 / keenness * thick_hair - 2 * (1 - free)).clip(-0.5)
    need = need.astype(np.float32)

    worth = 1 + 5 * features + 2 * ramp(blur(parts.face, width / 15), 0.05, 0.4)
    # A bold nose is unkind, and so is a bold fold.
    mouth = ramp(from_eyes, *_MOUTH)
    if (lips := np.abs(parts.lips) > 0.5).any():
        mouth *= np.maximum(ramp(filters.depth(~lips) / width, *_BESIDE_LIPS), parts.coat)
    marks = _marks(tone, width) * np.maximum(features * (0.6 + 0.4 * brows + 0.6 * mouth), 0.45 * parts.face)
    found = []
    for line, reward in lines_through_peaks(need, field, _CONTOUR, 1.5 * _CONTOUR.toll):
        if reward > 4 - 2.5 * at(features, line).mean():
            stamp(need, line, 1.3, -4.5 * STEP)
            found.append((reward * at(worth, line).mean(), line))

    def inked(allowed: float) -> list[Points]:
        lines = join(clock.best(found, allowed), 4, lambda middles, _: at(tone, middles) > 0.3)
        return [brushed(line, marks, _WIDEST_MARK * width) for line in smoothed(lines, 5)]

    lines, thin = inked(seconds), min(seconds, clock.seconds([line for _, line in found]))
    over = clock.seconds(lines) - seconds  # a swelling line takes longer
    return inked(max(thin - over, thin / 2)) if over > 0 else lines


def _seams(tone: Grid, unit: float, keenness: float) -> Grid:
    """The need for a line where one tone ends and another begins, as at a collar, however soft the edge."""
    levels = np.rint((tone.clip(-0.4, 1.2) + 0.4) * 150).astype(np.uint8)
    plain = cv2.medianBlur(levels, round(_WEAVE * unit) | 1) / np.float32(150)
    slope = np.hypot(*np.gradient(blur(np.asarray(plain, np.float32), 2 * unit))) * unit
    return np.asarray(np.tanh((slope - blur(slope, 3 * unit)) * keenness / _SEAM), np.float32)


def _around_eyes(away: Grid, coat: Grid, field: Field, width: float, tilt: float) -> tuple[Grid, Grid]:
    """Where a line would be a person's brow; and where it would be the rim of a socket, which ages a face."""
    near = ramp(away, 1.2 * _BROWS, 0.6 * _BROWS) * (1 - coat)
    down, across = np.gradient(blur(away, width / 60) * width)
    below = ramp(down * math.cos(tilt) - across * math.sin(tilt), -0.1, 0.4)
    level = np.cos(np.arctan2(field.sines, field.cosines) - 2 * tilt)
    upper = ramp(level, -0.2, 0.5) * (1 - below)
    return near * upper * ramp(away, 0.01, 0.04), near * (1 - upper) * ramp(away, 0, 0.01)


def smiles(tone: Grid, lips: Grid, width: float) -> list[Points]:
    """A line around the teeth of each."""
    if not (teeth := lips < -0.5).any():
        return []
    marks = 0.65 * _marks(tone, width)
    return [brushed(line, marks, _WIDEST_MARK * width) for line in silhouette(teeth, np.ones_like(teeth), 4)]


def _marks(tone: Grid, width: float) -> Grid:
    """The share of ink for a line, from how much darker than the skin it is."""
    skin = without_marks(tone, width / 9).clip(None, 0.7)
    return np.asarray(_BOLDNESS * (tone - skin) / (1 - skin), np.float32)


def lower_lips(lips: Grid, tilt: float, width: float) -> list[Points]:
    """One smooth line under each, since its edge is often too faint to be traced whole."""
    blobs = filters.Blobs.of(filters.closing(lips > 0.5, filters.disc(min(width / 10, _WIDEST_DISC))))
    lines, turn = [], np.exp(1j * tilt)
    for label in np.flatnonzero(blobs.extents[1:] > _NARROWEST_MOUTH * width) + 1:
        cells = np.argwhere(blobs.labels == label) @ (1j, 1) / turn
        columns = np.rint(cells.real - cells.real.min()).astype(int)
        lowest = np.full(columns.max() + 1, cells.imag.min())
        np.maximum.at(lowest, columns, cells.imag)
        along = np.arange(len(lowest))[(corner := round(_LIP_CORNER * len(lowest))) : len(lowest) - corner]
        curve = np.polynomial.Polynomial.fit(along, lowest[along], 3)
        if np.std(curve(along) - lowest[along]) < _RAGGED_LIP * width:
            line = (cells.real.min() + along + 1j * curve(along)) * turn
            lines.append(resample(as_points(line), STEP))
    return lines

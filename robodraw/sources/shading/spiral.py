"""A tone as a spiral from the middle of the frame, which swings wider and faster where it is darker."""

import math

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, at, blur
from robodraw.sources.shading.strokes import join, spans

PITCH = 5.4 * PEN  # between turns; the plain line covers PEN / PITCH of the paper
DARKEST = 4.0  # times as much line in black as in white
SWING = 0.46  # pitches to each side, at most
STEP = 0.3  # cells along the plain spiral between points, at the usual pitch


def spiral(tone: Grid, fineness: float, _: int) -> list[Points]:
    pitch = PITCH / fineness
    corner = np.array(tone.shape[::-1]) - 1.0
    step = STEP / fineness
    along = np.arange(0, math.pi * (np.hypot(*corner) / 2) ** 2 / pitch + step, step)
    angles = np.sqrt(4 * math.pi * along / pitch)
    outwards = np.column_stack([np.cos(angles), np.sin(angles)])
    plain = corner / 2 + outwards * (pitch * angles / (2 * math.pi))[:, None]
    darkness = at(blur(tone, pitch / 4), plain)

    # A wave of this steepest slope is as many times longer than its axis as the tone asks for.
    slopes = np.linspace(0, 2 * DARKEST, 64)
    stretches = np.hypot(1, slopes[:, None] * np.cos(np.linspace(0, math.pi, 32))).mean(axis=1)
    slope = np.interp(1 + (DARKEST - 1) * darkness, stretches, slopes)
    swing = np.maximum(pitch * SWING * darkness**0.6, 1e-6)
    phases = np.cumsum(slope / swing * step)
    line = (plain + outwards * (swing * np.sin(phases))[:, None]).clip(0, corner)
    inside = ((plain >= 0) & (plain <= corner)).all(axis=1)
    arcs = [line[start:end] for start, end in spans(inside) if end - start > 1]
    return join(arcs, 3 * pitch, lambda middles, _: np.minimum(middles, corner - middles).min(axis=1) < pitch)

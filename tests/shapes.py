"""Small strokes for tests, and the distance between two sets of them."""

import numpy as np

from robodraw.core.drawing import resample


def lines(*strokes):
    return [np.array(stroke, float) for stroke in strokes]


def circle(centre, radius, count=200):
    angles = np.linspace(0, 2 * np.pi, count) % (2 * np.pi)
    return np.asarray(centre) + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def furthest(strokes, others, step=0.5):
    """How far any part of `strokes` gets from `others`."""
    points = np.concatenate([*strokes, *(resample(stroke, step) for stroke in strokes)]) @ (1, 1j)
    starts = np.concatenate(others) @ (1, 1j)
    steps = np.concatenate([np.diff(other, axis=0, append=other[-1:]) for other in others]) @ (1, 1j)
    offsets = points[:, None] - starts
    shares = np.clip((offsets * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-18), 0, 1)
    return np.abs(offsets - shares * steps).min(axis=1).max()

"""What children draw: people, houses, trees, suns and rainbows, and anyone's doodle."""

import cv2
import numpy as np

from robodraw.core.drawing import Points
from robodraw.training.ink.dice import Dice, turned
from robodraw.training.ink.figures import SQUARE, Library, Strokes, blob, ring, rounded

Motif = list[Strokes]  # its parts from back to front, each hiding those before it; about 1 across, centred

TRIANGLE = np.array([[-1, 1], [0, -1], [1, 1], [-1, 1]])


def choose_motif(dice: Dice, library: Library) -> Motif:
    if dice.chance(0.45):
        doodle = max((dice.pick(library) for _ in range(5)), key=lambda strokes: sum(map(area, strokes)))
        return [[rounded(stroke, 1) for stroke in doodle]]
    return dice.pick([person, person, person, _house, _tree, _sun, _rainbow, _patch])(dice)


def area(stroke: Points) -> float:
    """That the stroke goes round, whether or not it closes."""
    return float(cv2.contourArea(stroke.astype(np.float32)))


def person(dice: Dice) -> Motif:
    head, girth, hip = dice.between(0.09, 0.22), dice.between(0.05, 0.2), dice.between(0.1, 0.3)
    neck, limb = 2 * head - 0.5, dice.pick([0, 0, 0.02, 0.035, 0.05])
    parts = []
    for side in (-1, 1):
        shoulder, thigh = np.array([side * girth * 0.7, neck + 0.06]), np.array([side * girth * 0.5, hip])
        hand, foot = (
            np.add(shoulder, (side * 0.2, dice.between(-0.2, 0.2))),
            np.array([side * (girth + 0.03), 0.48]),
        )
        for start, end in ((shoulder, hand), (thigh, foot)):
            across = turned(end - start, np.pi / 2) * limb / np.hypot(*(end - start))
            parts.append(
                [np.array([start - across, end - across, end + across, start + across][: 4 if limb else 2])]
            )
            fingers = [np.array([end, end + turned(end - start, turn) * 0.3]) for turn in (-0.8, 0, 0.8)]
            parts.append(fingers if dice.chance(0.4) else [ring(10) * dice.between(0.02, 0.05) + end])
    flare = 1 + dice.pick([0, 0.25, 0.5]) * SQUARE[:, 1:] * (1, 0)
    for top in np.linspace(neck, hip, dice.pick([2, 2, 3, 6]))[:-1]:  # a dress, a shirt, or stripes
        parts.append([SQUARE * flare * (girth, (hip - top) / 2) + (0, (hip + top) / 2)])
    face = np.array([0, neck - head])
    if dice.chance(0.4):
        parts.append([blob(dice, 1.5 * head) + face - (0, 0.3 * head)])
    elif dice.chance(0.7):
        parts.append([np.array([ray, ray * dice.between(1.2, 1.7)]) * head + face for ray in -ring(26)[:13]])
    eye = ring(9) * dice.pick([0.01, 0.1, 0.22])
    features = [ring(20), eye - (0.4, 0.2), eye - (-0.4, 0.2), ring(16)[1:8] * (0.5, 0.3) + (0, 0.3)]
    return [*parts, [stroke * head + face for stroke in features]]


def _house(dice: Dice) -> Motif:
    half, pane = dice.between(0.2, 0.45), dice.between(0.03, 0.08)
    parts = [[SQUARE * (half, 0.33) + (0, 0.17)], [TRIANGLE * (1.15 * half, 0.17) - (0, 0.33)]]
    for x in np.linspace(-half, half, dice.count(3, 6))[1:-1]:
        for y in np.arange(0, dice.between(0.05, 0.35), 3 * pane):
            bars = [np.array([[-1, 0], [1, 0]]), np.array([[0, -1], [0, 1]])] if pane > 0.05 else []
            parts.append([stroke * pane + (x, y) for stroke in [SQUARE, *bars]])
    return [*parts, [SQUARE * (0.07, 0.12) + (dice.between(-0.1, 0.1), 0.38)]]


def _tree(dice: Dice) -> Motif:
    """Or a flower, or a cloud."""
    lobes = 0.8 + dice.between(0.1, 0.4) * np.abs(np.sin(np.linspace(0, np.pi * dice.count(5, 10), 60)))
    crown = ring(60) * lobes[:, None] * (0.35, dice.between(0.15, 0.35)) - (0, 0.2)
    fruit = [ring(9) * 0.04 + dice.rng.normal((0, -0.2), 0.1) for _ in range(dice.pick([0, 0, 1, 5]))]
    trunk = SQUARE * (dice.between(0.01, 0.09), 0.3) + (0, 0.2)
    return [[trunk]] * dice.chance(0.7) + [[crown, *fruit]]


def _sun(dice: Dice) -> Motif:
    rays = [np.array([ray * 0.2, ray * dice.between(0.3, 0.45)]) for ray in ring(dice.count(8, 20))[1:]]
    return [rays, [ring(20) * 0.18]]


def _rainbow(dice: Dice) -> Motif:
    arc, band = -ring(41)[:21], dice.between(0.03, 0.07)
    return [[np.vstack([arc * (0.6 - k * band), arc[::-1] * (0.6 - (k + 1) * band)])] for k in range(5)]


def _patch(dice: Dice) -> Motif:
    """Leaves, spots and scraps of colour."""
    count = dice.pick([1, 3, 12])
    return [[blob(dice, 0.5 / count**0.6) + dice.rng.normal(0, 0.2, 2)] for _ in range(count)]

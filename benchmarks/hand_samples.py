"""A made-up writer, whose letters are the listed forms with some unsteadiness, and a photo of their sheet."""

import cv2
import numpy as np

from robodraw.core.render import render
from robodraw.sources.text.designed import built_in
from robodraw.sources.text.forms import forms

UNIT = 3.2  # px to a unit of the forms, in which a capital is 20 tall


def strokes_of(character, rng, unsteadiness=0.25):
    """In the units of the forms: y runs down, and the baseline is at 20."""
    for form in forms("latin.txt"):
        if form.character == character:
            return form.vary(rng, unsteadiness)
    glyph = built_in("print").samples(character)[0]
    return [stroke * (28, -28) + (0, 20) for stroke in glyph.strokes + glyph.marks]


def sheet(text, seed=0, slant=0.15, gap=14, degrees=3.0, scale=1.0, unsteadiness=0.25):
    """The photo, and the strokes of each character on it. A `_` closes the gap between its neighbours."""
    rng, placed, truth = np.random.default_rng(seed), [], {}
    for row, line in enumerate(text.splitlines()):
        x = 30.0
        for character in line.replace(" ", ""):
            if character == "_":
                x -= gap + 3
                continue
            strokes = [s @ [[1, 0], [-slant, 1]] for s in strokes_of(character, rng, unsteadiness)]
            across = np.concatenate(strokes)[:, 0]
            truth[character] = strokes
            placed += [s + np.array([x - across.min(), 35 + 46 * row + np.sin(x / 90)]) for s in strokes]
            x += np.ptp(across) + gap * rng.uniform(0.8, 1.2)
    turn = cv2.getRotationMatrix2D((0, 0), -degrees, UNIT * scale)[:, :2].T
    placed = [stroke @ turn for stroke in placed]
    corner = np.concatenate(placed).min(axis=0) - 90
    width, height = (np.concatenate(placed).max(axis=0) - corner + 90).astype(int)
    darkness = render([stroke - corner for stroke in placed], (width, height), 3.2 * scale).darkness
    light = np.linspace(190, 235, width) * (1 - 0.8 * cv2.GaussianBlur(darkness, (0, 0), 0.7))
    return np.clip(light + rng.normal(0, 2, light.shape), 0, 255).astype(np.uint8), truth

"""Tones set by the faces, so that each keeps its modelling and stays its own tone."""

import math

import numpy as np

from robodraw.core.options.picture import PictureOptions
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur, mean_within
from robodraw.sources.shading.sitters import Face, Parts, Sitters, faces_in, is_furred, ramp
from robodraw.vision import filters

LEAST_RANGE = 0.08  # of a face's tones; less would only magnify noise
# How dark skin is, against the whites of its own eyes and teeth, does not depend on the exposure. From that
# (0 for as light as they are) comes the share of the paper that its lit side covers. That is either none or
# enough to be ruled all over, since anything between comes out in blotches.
SKIN_DEPTHS, SKIN_INK = (0.15, 0.2, 0.3, 0.5), (0.0, 0.22, 0.28, 0.42)
LEAST_BLACK = 0.82  # of the way from lit skin to true black, or a softly lit face would get hard shadows
FILL_LIGHT = 0.6  # of the broad differences in a face's light is evened out
# Bare paper is put this share of the way from a coat's lightest fur to white: further for a black coat,
# whose gloss would look like white markings.
COATS, COAT_SHEENS = (0.6, 0.8), (0.2, 0.6)
LIT_WHITE, MOST_FILL = 0.7, 2.5  # the lightness of the whites of a lit face, and the most gain to get there
HAZE, HALO = 0.1, 0.15  # of the background's tone is left out, and more right beside a sitter
MOST_HAZE = 0.12  # of the spread of the picture's tones, so that the drawing still has them
EYE_WHITE = 0.4  # the darkest that the lightest part of an eye is drawn
EYE_GAIN = 2.0  # the most by which its contrast is raised to get there
DARK_MUZZLE = 0.5, 0.75  # the tones between which a muzzle comes to hide the nose
MUZZLE_SPREAD, MUZZLE_GAIN = 0.33, 3.0  # the deviation that its tones are given, and the most gain for that
LEAST_LIGHT = 0.2, 0.36  # that black is given on dark paper, in skin and in hair, or it would be lost
FEATURE_SHARPENING = 1.5
MIDDLE_TONE = 0.35  # which --contrast leaves as it is
BRIGHTNESS_STEP = 0.25  # of the tones, for each doubling of --brightness


def exposed(darkness: Grid, parts: Parts) -> Grid:
    """0 for bare paper and 1 for solid ink, with values past both. Each face sets the levels around it.

    `darkness` may have colour channels, and another size than `parts`.
    """
    tone = filters.resize(filters.grey(darkness), parts.face.shape)
    y, x = np.indices(tone.shape, np.float32)
    whites, spans, weights = np.zeros((3, *tone.shape))
    for face in faces_in(parts.face):
        white, black = _levels(blur(tone, face.width / 200), parts, face)
        weight = 1 / (0.1 + ((x - face.x) ** 2 + (y - face.y) ** 2) / face.width**2) ** 3
        whites += weight * white
        spans += weight * max(black - white, LEAST_RANGE)
        weights += weight
    shape = darkness.shape[:2] + (1,) * (darkness.ndim - 2)
    whites, spans = (filters.resize(sums / weights, shape).reshape(shape) for sums in (whites, spans))
    return np.asarray((darkness - whites) / spans, np.float32)


def staged(darkness: Grid, sitters: Sitters, face: Face) -> Grid:
    """For a whole frame: skin exposed by its face, a sitter in shadow lit, and a haze on the background."""

    def sized(plane: Grid) -> Grid:
        return filters.resize(plane, darkness.shape).reshape(darkness.shape[:2] + (1,) * (darkness.ndim - 2))

    parts, shown, subject = sitters
    tone = filters.resize(filters.grey(darkness), subject.shape)
    haze = (1 - subject) * (HAZE + HALO * (2 * blur(subject, face.width / 3)).clip(0, 1))
    haze *= min(MOST_HAZE * float(tone.std()) / max(float((tone * haze).std()), 1e-6), 1)
    inner = filters.depth(face.mask) > face.width / 8
    brightest = 1 - float(np.percentile(tone[inner if inner.any() else face.mask], 0.5))
    fill = float(np.clip(LIT_WHITE / max(brightest, 0.01), 1, MOST_FILL)) - 1
    lit = darkness - fill * sized(subject) * (1 - darkness) * (2 * darkness).clip(0, 1)  # lights are spared
    scene = lit.clip(0) * sized(1 - haze)
    shown = np.maximum(shown, subject * (2 * blur(shown, face.width / 8)).clip(0, 1))  # or it would be a mask
    return np.asarray(scene + sized(shown) * (exposed(darkness, parts).clip(-0.3, 1.1) - scene), np.float32)


def with_fill_light(tone: Grid, parts: Parts, width: float) -> Grid:
    """The side of a face that is turned from the light is brought towards the other, or it looks bearded."""
    skin = (parts.face > 0.5) & (np.maximum(parts.hair, parts.features) < 0.5) & (parts.body > 0.5)
    if not skin.any():
        return tone
    broad, usual = mean_within(tone, skin, width / 7), mean_within(tone, skin, width / 1.5)
    near = ramp(blur(skin.astype(np.float32), width / 7), 0.02, 0.4) * ramp(tone, 1.1, 0.8)
    return np.asarray(tone - FILL_LIGHT * near * (broad - usual).clip(-0.1), np.float32)


def with_clear_eyes(tone: Grid, parts: Parts) -> Grid:
    """An eye in shadow gets more of the range. An animal's has no white, and is left as it is."""
    blobs = filters.Blobs.of((parts.eyes > 0.6) & (parts.coat < 0.5))
    for label in range(1, len(blobs.areas)):
        eye, size = blobs.labels == label, math.sqrt(blobs.areas[label])
        light, dark = np.percentile(tone[eye], [6, 94]).tolist()
        if light > EYE_WHITE:
            stretched = dark - (dark - tone) * min((dark - EYE_WHITE) / max(dark - light, 0.01), EYE_GAIN)
            tone = tone + 0.8 * blur(eye.astype(np.float32), size / 8) * (stretched - tone)
    return tone


def with_clear_nose(tone: Grid, parts: Parts, width: float) -> Grid:
    """A black nose on a black muzzle differs from it by very little, so that little is magnified."""
    nose = parts.features * (1 - parts.lips) * parts.coat
    if nose.max() < 0.5:
        return tone
    around = mean_within(tone, nose > 0.5, width / 10)
    spread = np.sqrt(mean_within((tone - around) ** 2, nose > 0.5, width / 10).clip(1e-4))
    stretched = 1 - (around + spread / 2 - tone) * (MUZZLE_SPREAD / spread).clip(1, MUZZLE_GAIN)
    share = ramp(blur(nose, width / 30), 0.1, 0.6) * ramp(around, *DARK_MUZZLE)
    return np.asarray(tone + share * (stretched - tone), np.float32)


def as_lights(light: Grid, parts: Parts) -> Grid:
    """For a light pen, which cannot outline the features, so they are sharpened instead."""
    width = math.sqrt(max(float(parts.face.sum()), 1) / max(len(faces_in(parts.face)), 1))
    least = LEAST_LIGHT[0] + (LEAST_LIGHT[1] - LEAST_LIGHT[0]) * parts.hair * (1 - parts.features)
    edges = (light - blur(light, width / 20)) * blur(parts.features, width / 30)
    return np.asarray(least + (1 - least) * light + FEATURE_SHARPENING * edges, np.float32)


def adjusted(tone: Grid, options: PictureOptions) -> Grid:
    """With `--brightness` and `--contrast`. It comes after any levelling, which would undo them."""
    shift = MIDDLE_TONE * (1 - options.contrast) - BRIGHTNESS_STEP * math.log2(options.brightness)
    return tone * np.float32(options.contrast) + np.float32(shift)


def ink_ratio(after: Grid, before: Grid) -> float:
    """How much more ink an adjusted tone takes, and so how much more time it is given."""
    return (float(after.clip(0, 1).mean()) + 0.02) / (float(before.clip(0, 1).mean()) + 0.02)


def _levels(tone: Grid, parts: Parts, face: Face) -> tuple[float, float]:
    """The tones of the picture that become paper and solid ink."""
    inner = filters.depth(face.mask & (parts.body > 0.5)) > face.width / 30  # clear of any light behind it

    def percentile(where: Grid | bool, share: float) -> float:
        chosen = inner & (np.asarray(where) > 0.5)
        return float(np.percentile(tone[chosen if chosen.any() else face.mask], share))

    black = percentile(True, 99.3)
    around = face.mask | (filters.depth(~face.mask) < face.width / 4) & (parts.body > 0.5)
    black += max(float(np.percentile(tone[around], 96)) - black, 0) / 2  # dark hair keeps some of its own
    if is_furred(face, parts):
        sheen = float(np.interp(percentile(True, 50), COATS, COAT_SHEENS))
        return (1 - sheen) * percentile(True, 3), black
    skin = 1 - np.maximum(parts.hair, parts.features)
    whitest = min(percentile(parts.features, 0.5), percentile(skin, 2))
    lit = percentile(skin, 25)
    ink = float(np.interp(1 - (1 - lit) / max(1 - whitest, 0.01), SKIN_DEPTHS, SKIN_INK))
    black = max(black, lit + LEAST_BLACK * (1 - lit))
    return (lit - ink * black) / (1 - ink), black

"""Lips differ from skin more in colour than in tone, so greys lose them. Lengths are in face widths."""

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.sources.shading.almonds import ALONG, Almond, Shapes, best_almond, downwards, tones
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, faces_in, is_furred, ramp
from robodraw.sources.shading.strokes import Floats
from robodraw.vision import filters
from robodraw.vision.files import Pixels

AROUND = 0.03, 0.1  # from the map of the mouth, between which there is only skin
YELLOW = 0.6  # of CIELAB's b* is taken from its a*, since skin in shadow is redder but yellower too
FAINTEST = 2.5, 5.0  # differences in that redness, between which lips come to be seen
SMALLER_LIP = 0.3  # of the larger, at least; a nostril or a blemish is less
SOFTNESS = 1 / 130
SMILES = Shapes((0, -0.05, 0, -0.05, 0, 0.14, 0), (0.1, 0.08, 0.1, 0.08, 0.07, 0.09, 0.1), 0.015)
MOUTH_SPAN = 3.3  # deviations of its map, from corner to corner
PALEST_SKIN = 0.12  # redness is measured against the skin's own, or this if that is less
EDGE = 1 / 100  # from a lip's edge, where the colours on each side of it are read
DARK_LINE = 2.5  # the worth of a shadow along that edge, against its change of colour
TALL = 0.1  # a broad smile's opening
TOOTHY = 0.25  # that change times how much paler the inside is; gloss on a lip has about half of this


def with_exact_lips(pixels: Pixels, parts: Parts) -> Parts:
    """For `parts` that say only where a mouth is. Lips that are no redder than the skin are left out."""
    lips = parts.lips * (parts.coat >= 0.5)  # an animal's mouth stays as it is
    if pixels.ndim == 2:
        return parts._replace(lips=lips)
    lightness, red, yellow = filters.channels(
        np.asarray(cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2LAB), np.float32)
    )
    teeth = np.zeros(lips.shape, bool)
    for face in faces_in(parts.face):
        mouth = face.mask & (parts.lips > 0.5)
        away = filters.depth(~mouth) / face.width
        skin = face.mask & (away > AROUND[0]) & (away < AROUND[1]) & (parts.body > 0.5)
        if is_furred(face, parts) or not (mouth.any() and skin.any()):
            continue
        redness = blur(np.asarray(red - YELLOW * yellow, np.float32), SOFTNESS * face.width)
        likely = blur(parts.lips, face.width / 30)
        usual, full = float(np.percentile(redness[skin], 70)), float(np.percentile(redness[mouth], 85))
        share = (
            (redness - usual) / max(full - usual, FAINTEST[0]) * ramp(likely, 0.05, 0.5) * (away < AROUND[1])
        )
        found = ramp(blur(share.clip(0, 1), SOFTNESS * face.width), 0.35, 0.6)
        blobs = filters.Blobs.of(found > 0.05)
        found *= blobs.mask(blobs.areas > SMALLER_LIP * blobs.areas[1:].max(initial=0))
        lips = np.maximum(lips, found * float(np.interp(full - usual, FAINTEST, (0, 1))))
        teeth |= _teeth(lightness, red, mouth, skin, face.width)
    return parts._replace(lips=np.where(teeth, np.float32(-1), lips))


def _teeth(lightness: Grid, red: Grid, mouth: Mask, skin: Mask, width: float) -> Mask:
    """The opening of a smile, if there is one. It is less red than skin, and has lips on both sides."""
    red = blur(np.asarray(red / (lightness + 16), np.float32), width / 200)  # the same in light and in shade
    usual = float(np.median(red[skin]))
    red = (red - usual) / max(usual, PALEST_SKIN)
    dark = -blur(lightness, width / 250) / max(float(np.median(lightness[skin])), 1)
    cells = np.argwhere(mouth) @ (1j, 1)
    way = np.exp(0.5j * np.angle(((cells - cells.mean()) ** 2).sum()))
    span = way * max(MOUTH_SPAN * (cells / way).real.std(), 1)

    def edges(opening: Almond) -> tuple[Floats, Floats]:
        """For each arc, how much redder it is outside than inside, and how dark a line it lies in."""
        arcs, middle = np.array(opening), tones(red, opening.across(0.5)[0])
        inwards = EDGE * width * np.array([downwards(opening.upper), -downwards(opening.lower)])
        redder = tones(red, arcs - inwards) - 0.3 * tones(red, arcs + inwards) - 0.7 * middle
        redder *= (opening.heights / (2 * EDGE * width)).clip(0, 1)
        line = tones(dark, arcs) - np.maximum(*(tones(dark, arcs + way * inwards) for way in (-2, 2)))
        return redder.mean(axis=-1), line.mean(axis=-1)

    def worth(opening: Almond) -> Floats:
        redder, line = edges(opening)
        lip = tones(red, opening.across(0.6, 0.8)).clip(0).mean(axis=0) * opening.heights / (TALL * width)
        seen = redder.min(axis=0) + redder.mean(axis=0) + DARK_LINE * line.sum(axis=0) - lip.mean(axis=-1)
        return np.asarray(seen * np.sqrt(opening.width / abs(span)))

    opening = best_almond(cells.mean(), span, SMILES, worth)
    paler = -tones(red, opening.across(0.5)[0][len(ALONG) // 4 : -len(ALONG) // 4]).mean()
    return opening.inside(mouth.shape) & bool(max(edges(opening)[0].min(), 0) * paler > TOOTHY)

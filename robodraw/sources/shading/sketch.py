"""A photograph as pen lines: features first, then as much tone as the machine's time allows."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Points, pack
from robodraw.sources.shading.exposure import adjusted, ink_ratio
from robodraw.sources.shading.features import trace_features
from robodraw.sources.shading.follow import Grid, scatter
from robodraw.sources.shading.grid import PEN, Field, blur, cells_a_pixel, ink_of, links, rescaled, scaled
from robodraw.sources.shading.hatching import Hatching
from robodraw.sources.shading.likeness import Likeness, PenRole
from robodraw.sources.shading.sitters import Sitters, faces_in
from robodraw.sources.shading.strokes import Clock, allowed_seconds
from robodraw.vision import filters

_USUAL_TIME = 0.545  # of what it would take to black in the whole frame
_DARKEST = 0.8  # the share of the paper that the deepest shadow covers; more only soaks it
_LEAST_FACE = 60  # cells, or 20 mm for a 0.5 mm pen; a smaller face only gets more outlines
_HEADS_SHARE = 0.85  # of the time, at most
# The correlation with the photograph's tones that is kept when its lights are whitened, then sharpened.
_KEPT_WHITENING, _KEPT_SHARPENING = 0.9915, 0.982


class _Look(NamedTuple):
    outline_share: float  # of the time
    slant: float  # of the lines where the picture has no direction, in degrees clockwise
    slant_weight: float
    form_sigma: float  # how broad the forms are that lines follow, in cells
    lift_price: float  # the reward that a line must earn for each cell that a lift's time would draw
    reach: float
    stiffness: int


_LOOKS = {
    "sketch": _Look(
        0.25, slant=-50, slant_weight=0.02, form_sigma=9, lift_price=0.046, reach=5, stiffness=12
    ),
    "flow": _Look(
        0.07, slant=-10, slant_weight=0.025, form_sigma=24, lift_price=0.12, reach=16, stiffness=16
    ),
}


def sketch(tone: Grid, context: Context, sitters: Sitters | None, role: PenRole) -> list[Points]:
    """Unordered strokes, in the pixels of `tone`, that look like it from a step away."""
    options = context.options
    look = _LOOKS["flow" if options.style == "flow" else "sketch"]
    scale = cells_a_pixel(tone, context.pen_width)
    clock = Clock(context.costs, scale)
    given = scaled(tone, scale)
    level, depth = _levelled(given)
    fine = adjusted(level, options)
    usual = _USUAL_TIME * tone.size * scale**2 / PEN / clock.speed * ink_ratio(fine, level)
    seconds = allowed_seconds(options, usual)
    hurry = max(usual / seconds, 1)

    heads: list[Points] = []
    faces, free = np.zeros_like(fine), np.ones_like(fine)
    if sitters:
        sitters = sitters.resized(fine.shape)
        faces = blur(sitters.parts.face, 4 * PEN) * role.outlines
        found = faces_in(sitters.parts.face)
        if options.style != "flow" and found and found[0].width > _LEAST_FACE:
            heads = _heads(adjusted(given, options), sitters, clock, role, seconds, hurry)
            free = 1 - sitters.shown * sitters.parts.body
            seconds, faces = max(seconds - clock.seconds(heads), 1e-3), faces * (free > 0.99)

    share = min(look.outline_share * hurry**0.6, 0.8)  # in a hurry, outlines say most
    features = trace_features(fine, faces, free, clock, share * seconds, options.detail * hurry)

    # Less time means lines further apart, and they are placed best on a grid that is as much coarser.
    coarse = hurry**-0.55
    thin = filters.opening(fine, filters.disc(7)) - fine  # a face's thin lines are drawn already
    plain = fine + faces * thin
    sharpened = scaled(_sharpened(plain) * free, coarse)
    outlines = rescaled(features, fine, sharpened)
    hatch_clock = Clock(context.costs, scale * math.sqrt(sharpened.size / fine.size))
    price = look.lift_price * hatch_clock.stop_seconds * hatch_clock.speed / max(options.detail, 1)
    hatching = Hatching(
        _form(scaled(fine, coarse), outlines, look, options.seed),
        price,
        look.reach,
        look.stiffness,
    ).draw(
        sharpened,
        ink_of(outlines, sharpened.shape),
        min(_DARKEST / max(float(np.percentile(level + faces * thin, 90)), 0.75), 1.5 * depth),
        hatch_clock,
        max(seconds - clock.seconds(features), 0),
    )
    return rescaled(heads + features, fine, tone) + rescaled(hatching, sharpened, tone)


def _heads(
    tone: Grid, sitters: Sitters, clock: Clock, role: PenRole, seconds: float, hurry: float
) -> list[Points]:
    """The sitters' heads, drawn as in a portrait. In a hurry they keep more of their time than the scene."""
    left, top, width, height = cv2.boundingRect((sitters.shown * sitters.parts.body > 0.02).view(np.uint8))
    window = np.s_[max(top - 8, 0) : top + height + 8, max(left - 8, 0) : left + width + 8]
    likeness = Likeness(tone[window].copy(), sitters.mapped(lambda plane: plane[window].copy()), clock, role)
    usual = likeness.full_seconds()
    lines = likeness.draw(min(usual / hurry**0.6, _HEADS_SHARE * seconds), usual)
    return [np.add(line, (window[1].start, window[0].start)) for line in lines]


def _levelled(tone: Grid) -> tuple[Grid, float]:
    """The tone with 0 for bare paper and 1 for the shadows, and how dark those were.

    Paper stands for as dark a tone as it can while what is left to draw still resembles the whole.
    """
    values = filters.thumbnail(blur(tone, 2 * PEN), 200).ravel()
    black = max(float(np.percentile(values, 99.5)), 0.25)
    white = 0.0
    for candidate in np.linspace(0, min(float(np.median(values)), black - 0.25), 32).tolist():
        shown = np.where(values - candidate > 0.17 * (black - candidate), values - candidate, 0)
        if _resemblance(shown, values) > _KEPT_WHITENING:
            white = candidate
    return (tone - white) / (black - white), black


def _sharpened(tone: Grid) -> Grid:
    """Lines blur small things, so those are exaggerated as far as the picture can bear."""
    base, seen = blur(tone, 3 * PEN), blur(tone, 2 * PEN).ravel()
    for strength in 2.5, 2.2, 1.9, 1.6, 1.3:
        sharp: Grid = base.clip(0) + strength * (tone - base)
        if _resemblance(blur(sharp.clip(0, 1.3), 2 * PEN).ravel(), seen) > _KEPT_SHARPENING:
            break
    return sharp


def _resemblance(one: Grid, other: Grid) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if min(one.std(), other.std()) > 1e-3 else 0.0


def _form(tone: Grid, outlines: list[Points], look: _Look, seed: int) -> Field:
    """Along outlines and edges, more and more loosely away from them, and at the look's slant beyond."""
    points, offsets = pack(outlines)
    steps = np.diff(points, axis=0) @ (1, 1j)
    doubled = steps**2 / (np.abs(steps) + 1e-9) * links(offsets)
    slant = np.exp(2j * math.radians(look.slant + np.random.default_rng(abs(seed)).uniform(-4, 4)))
    parts = []
    for edges, part in zip(Field.along_edges(tone, 2.0), (np.real, np.imag), strict=True):
        beside = np.zeros_like(tone)
        scatter(beside, points[1:], np.ascontiguousarray(part(doubled)))
        near = 0.15 * blur(beside, 4) + 0.5 * blur(edges, 0.4 * look.form_sigma)
        far = blur(edges, look.form_sigma) + 2 * blur(edges, 3 * look.form_sigma)
        parts.append(near + far + look.slant_weight * float(part(slant)))
    return Field(*parts)

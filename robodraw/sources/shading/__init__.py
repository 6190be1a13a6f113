"""A photograph as pen lines: features first, then as much tone as the machine's time allows."""

import math
from typing import Literal, NamedTuple

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points, pack
from robodraw.core.ink import Darkness
from robodraw.sources.shading.features import find_faces, trace_features
from robodraw.sources.shading.follow import Grid, scatter
from robodraw.sources.shading.grid import PEN, Field, blur, ink_of, links
from robodraw.sources.shading.hatching import Hatching
from robodraw.sources.shading.strokes import Clock
from robodraw.vision import filters

_USUAL_TIME = 0.545  # of what it would take to black in the whole frame
_DARKEST = 0.8  # the share of the paper that the deepest shadow covers; more only soaks it
_MOST_CELLS = 4e6  # about A1 for a 0.5 mm pen; a larger sheet is shaded as if for a wider pen
_LEAST_SIDE = 8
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


def shade(tone: Darkness, context: Context, style: Literal["sketch", "flow"]) -> Drawing:
    """Unordered strokes, in the pixels of `tone`, that look like it from a step away."""
    options, look = context.options, _LOOKS[style]
    scale = min(PEN / context.pen_width, math.sqrt(_MOST_CELLS / tone.size))
    clock = Clock(context.costs, scale)
    usual = _USUAL_TIME * tone.size * scale**2 / PEN / clock.speed
    seconds = usual * options.detail**0.6 if options.minutes is None else 0.95 * 60 * options.minutes

    fine, depth = _levelled(_scaled(tone, scale))
    faces = find_faces(fine)
    hurry = max(usual / seconds, 1)
    share = min(look.outline_share * hurry**0.6, 0.8)  # in a hurry, outlines say most
    features = trace_features(fine, faces, clock, share * seconds, options.detail * hurry)

    # Less time means lines further apart, and they are placed best on a grid that is as much coarser.
    coarse = hurry**-0.55
    plain = fine + faces * (filters.opening(fine, filters.disc(7)) - fine)  # a face's thin lines are drawn
    sharpened = _scaled(_sharpened(plain), coarse)
    outlines = _rescaled(features, fine, sharpened)
    hatch_clock = Clock(context.costs, scale * math.sqrt(sharpened.size / fine.size))
    price = look.lift_price * hatch_clock.stop_seconds * hatch_clock.speed / max(options.detail, 1)
    hatching = Hatching(
        _form(_scaled(fine, coarse), outlines, look, options.seed),
        price,
        look.reach,
        look.stiffness,
    ).draw(
        sharpened,
        ink_of(outlines, sharpened.shape),
        min(_DARKEST / max(float(np.percentile(plain, 90)), 0.75), 1.5 * depth),
        hatch_clock,
        max(seconds - clock.seconds(features), 0),
    )
    strokes = _rescaled(features, fine, tone) + _rescaled(hatching, sharpened, tone)
    return Drawing(strokes, (tone.shape[1], tone.shape[0]), "px")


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


def _scaled(grid: Grid, scale: float) -> Grid:
    return filters.resize(grid, tuple(max(round(side * scale), _LEAST_SIDE) for side in grid.shape))


def _rescaled(strokes: list[Points], source: Grid, target: Grid) -> list[Points]:
    stretch = np.divide(target.shape, source.shape)[::-1]
    return [(stroke + 0.5) * stretch - 0.5 for stroke in strokes]

"""A photograph as pen lines: features first, then as much tone as the machine's time allows."""

import math
from typing import NamedTuple

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Points, pack
from robodraw.sources.shading.cast import Cast
from robodraw.sources.shading.exposure import adjusted, ink_ratio
from robodraw.sources.shading.features import trace_features
from robodraw.sources.shading.follow import Grid, scatter
from robodraw.sources.shading.grid import PEN, Field, blur, cells_a_pixel, ink_of, links, rescaled, scaled
from robodraw.sources.shading.hatching import LIFT_PRICE, Hatching
from robodraw.sources.shading.likeness import PenRole
from robodraw.sources.shading.sitters import Sitters
from robodraw.sources.shading.strokes import Clock, allowed_seconds
from robodraw.vision import filters

_USUAL_TIME = 0.545  # of what it would take to black in the whole frame
_DARKEST = 0.8  # the share of the paper that the deepest shadow covers; more only soaks it
_FACES_EXTRA = 0.5  # of their time is added to the usual, so that a close-up's hair is not starved
_RECEDING = 0.4  # how much of its outlines, its sharpening and its form a sitter's background loses
_FACES_SHARE = 0.6  # of the time, at most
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
        0.25, slant=-50, slant_weight=0.02, form_sigma=9, lift_price=LIFT_PRICE, reach=5, stiffness=12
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

    cast = Cast(adjusted(given, options), sitters, clock, role, ruled=options.style != "flow")
    for_faces = min(cast.seconds / hurry**0.6, _FACES_SHARE * seconds)
    seconds = max(seconds - for_faces * (1 if options.minutes else 1 - _FACES_EXTRA), 1e-3)
    fine, faces, free, behind = cast.with_eyes(fine), cast.small_faces, cast.free, _RECEDING * cast.background

    share = min(look.outline_share * hurry**0.6, 0.8)  # in a hurry, outlines say most
    features = trace_features(
        fine, faces, free * (1 - behind), clock, share * seconds, options.detail * hurry
    )

    # Less time means lines further apart, and they are placed best on a grid that is as much coarser.
    coarse = hurry**-0.55
    thin = filters.opening(fine, filters.disc(7)) - fine  # a face's thin lines are drawn already
    plain = fine + faces * thin
    sharp = _sharpened(plain)
    sharpened = scaled((sharp + behind * (plain - sharp)) * free, coarse)
    outlines = rescaled(features, fine, sharpened)
    hatch_clock = Clock(context.costs, scale * math.sqrt(sharpened.size / fine.size))
    hatching = Hatching(
        _form(scaled(fine, coarse), scaled(1 - behind, coarse), outlines, look, options.seed),
        look.lift_price * hatch_clock.stop_cells / max(options.detail, 1),
        look.reach,
        look.stiffness,
    ).draw(
        sharpened,
        ink_of(outlines, sharpened.shape),
        min(_DARKEST / max(float(np.percentile(level + faces * thin, 90)), 0.75), 1.5 * depth),
        hatch_clock,
        max(seconds - clock.seconds(features), 0),
    )
    scene = features + rescaled(hatching, sharpened, fine)
    return rescaled(scene + cast.draw(scene, for_faces), fine, tone)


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


def _form(tone: Grid, shaped: Grid, outlines: list[Points], look: _Look, seed: int) -> Field:
    """Along outlines and edges, more and more loosely away from them, and at the look's slant beyond.

    Where it is less `shaped`, the slant comes sooner.
    """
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
        parts.append(shaped * (near + far) + look.slant_weight * float(part(slant)))
    return Field(*parts)

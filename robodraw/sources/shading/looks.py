"""The styles that make a tone from one kind of mark: dots, one unbroken line, or a spiral."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Points
from robodraw.sources.shading.exposure import adjusted
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, blur, cells_a_pixel, rescaled, scaled
from robodraw.sources.shading.spiral import spiral
from robodraw.sources.shading.stipple import stipple
from robodraw.sources.shading.strokes import Clock, allowed_seconds
from robodraw.sources.shading.unbroken import unbroken
from robodraw.vision import filters

TRIES = 5  # at a drawing that takes the time allowed
LEAST_RANGE = 0.5  # of the tones; a flat picture is not stretched further than this is
PALE_SKIN = 0.2  # the tone that a sitter's white is given, since a face of few marks shows nothing
COARSEST = 0.02


class LookRecipe(NamedTuple):
    draw: Callable[[Grid, float, int], list[Points]]  # from a tone in cells, a fineness and a seed
    sharpening: float  # for the small things that its marks would blur
    finest: float  # past this, marks run together


LOOKS = {
    "stipple": LookRecipe(stipple, 0.8, 4.0),
    "unbroken": LookRecipe(unbroken, 0.5, 1.15),
    "spiral": LookRecipe(spiral, 1.2, 1.5),
}


def draw_look(tone: Grid, context: Context, shown: Grid | None) -> list[Points]:
    """A look's time grows about as its fineness, which is 1 unless `--detail` or `--minutes` sets it."""
    options, look = context.options, LOOKS[context.options.style]
    scale = cells_a_pixel(tone, context.pen_width)
    fine, clock = scaled(tone, scale), Clock(context.costs, scale)
    if shown is None:
        white, black = np.percentile(blur(fine, 2 * PEN), [1, 99.5]).tolist()
        white = max(min(white, black - LEAST_RANGE), 0)
        fine = np.asarray((fine - white) / max(black - white, LEAST_RANGE), np.float32)
        fine += look.sharpening * (fine - blur(fine, 5 * PEN))
    else:  # a face has set the levels, and its features need more help than a scene
        fine = fine.clip(-0.2, 1)
        fine = PALE_SKIN + (1 - PALE_SKIN) * fine + (look.sharpening + 1.2) * (fine - blur(fine, 7 * PEN))
    fine = adjusted(fine, options).clip(0, 1)
    if shown is not None:
        fine *= filters.resize(shown, fine.shape)

    fineness = min(options.detail**0.6, look.finest)
    lines = look.draw(fine, fineness, abs(options.seed))
    if options.minutes is not None:
        seconds = allowed_seconds(options)
        for _ in range(TRIES):
            room = seconds / max(clock.seconds(lines), 1e-9)
            if 1 <= room < 1.12 or (room > 1 and fineness == look.finest):
                break
            fineness = min(max(fineness * (0.96 * room) ** 1.1, COARSEST), look.finest)
            lines = look.draw(fine, fineness, abs(options.seed))
        if clock.seconds(lines) > seconds:
            lines = clock.best([(1, line) for line in lines], seconds)
    return rescaled(lines, fine, tone)

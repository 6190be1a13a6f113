"""A photograph's tones as pen lines, in each style. The strokes come unordered, in the pixels of the tone."""

from dataclasses import replace

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.sources.shading import face_lines
from robodraw.sources.shading.exposure import adjusted, as_lights, ink_ratio
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import cells_a_pixel, rescaled, scaled
from robodraw.sources.shading.likeness import Likeness, PenRole
from robodraw.sources.shading.looks import LOOKS, draw_look
from robodraw.sources.shading.outline import silhouette
from robodraw.sources.shading.sitters import Sitters
from robodraw.sources.shading.sketch import sketch
from robodraw.sources.shading.strokes import Clock, allowed_seconds

__all__ = ["LOOKS", "draw_portrait", "shade"]

_PLAIN_ROLE = PenRole()
_ALONE = 0.99  # of the ink
_LIGHT_GAMMA, _LIGHT_COVER = (
    1.6,
    0.75,
)  # light ink on dark paper looks far brighter than the share that it covers


def shade(
    tone: Grid,
    context: Context,
    sitters: Sitters | None = None,
    role: PenRole = _PLAIN_ROLE,
    shown: Grid | None = None,
) -> Drawing:
    """The whole frame, in the style of the options. `shown` fades one of the LOOKS out."""
    if role.light:
        tone, context = _for_light_ink(tone, context)
    if context.options.style in LOOKS:
        return _drawing(draw_look(tone, context, shown), tone)
    return _drawing(sketch(tone, context, sitters, role._replace(detail=context.options.detail)), tone)


def draw_portrait(
    tone: Grid, sitters: Sitters, context: Context, role: PenRole, usual: float, share: float
) -> Drawing:
    """Only the sitters. `usual` is the time, in seconds, that they were composed for.

    This pen has a `share` of the ink, and so of that time.
    """
    scale = cells_a_pixel(tone, context.pen_width)
    level, clock = scaled(tone, scale), Clock(context.costs, scale)
    first: list[Points] = []
    sitters = sitters.resized(level.shape)
    shown = sitters.shown * sitters.subject
    if role.light:
        finished = np.zeros(level.shape, bool)
        if share > _ALONE:  # no dark pen draws the eyes, or the edge of dark hair
            first, finished = face_lines.eye_lights(1 - level, sitters.parts)
            first += silhouette(sitters.subject > 0.5, sitters.shown > 0.2)
        level, context = _for_light_ink(as_lights(level, sitters.parts) * ~finished, context)
    fine = adjusted(level, context.options)
    usual *= share * ink_ratio(fine * shown, level * shown)
    seconds = allowed_seconds(context.options, usual)
    first = clock.best([(len(line) ** 0.5, line) for line in first], seconds / 2)
    likeness = Likeness(fine, sitters, clock, role._replace(detail=context.options.detail))
    lines = first + likeness.draw(seconds - clock.seconds(first), usual)
    return _drawing(rescaled(lines, fine, tone), tone)


def _for_light_ink(tone: Grid, context: Context) -> tuple[Grid, Context]:
    """A brighter picture takes more light ink, not less."""
    options = replace(context.options, brightness=1 / context.options.brightness)
    return _LIGHT_COVER * tone.clip(0, 1.1) ** _LIGHT_GAMMA, replace(context, options=options)


def _drawing(strokes: list[Points], tone: Grid) -> Drawing:
    return Drawing(strokes, (tone.shape[1], tone.shape[0]), "px")

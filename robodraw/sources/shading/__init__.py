"""A photograph's tones as pen lines, in each style. The strokes come unordered, in the pixels of the tone."""

from dataclasses import replace

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.sources.shading.exposure import adjusted, ink_ratio
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import cells_a_pixel, rescaled, scaled
from robodraw.sources.shading.likeness import Likeness, PenRole
from robodraw.sources.shading.looks import LOOKS, draw_look
from robodraw.sources.shading.sitters import Sitters
from robodraw.sources.shading.sketch import sketch
from robodraw.sources.shading.strokes import Clock, allowed_seconds

__all__ = ["LOOKS", "draw_portrait", "shade"]

_PLAIN_ROLE = PenRole()
_DARK_HAIR = 0.25  # the light that black is given in a portrait, or it would be lost in the paper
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


def draw_portrait(tone: Grid, sitters: Sitters, context: Context, role: PenRole, usual: float) -> Drawing:
    """Only the sitters. `usual` is the time, in seconds, that they were composed for."""
    if role.light:
        tone, context = _for_light_ink(_DARK_HAIR + (1 - _DARK_HAIR) * tone, context)
    options, scale = context.options, cells_a_pixel(tone, context.pen_width)
    level = scaled(tone, scale)
    fine = adjusted(level, options)
    sitters = sitters.resized(fine.shape)
    shown = sitters.shown * sitters.subject
    usual *= ink_ratio(fine * shown, level * shown)
    seconds = allowed_seconds(options, usual)
    likeness = Likeness(fine, sitters, Clock(context.costs, scale), role._replace(detail=options.detail))
    return _drawing(rescaled(likeness.draw(seconds, usual), fine, tone), tone)


def _for_light_ink(tone: Grid, context: Context) -> tuple[Grid, Context]:
    """A brighter picture takes more light ink, not less."""
    options = replace(context.options, brightness=1 / context.options.brightness)
    return _LIGHT_COVER * tone.clip(0, 1.1) ** _LIGHT_GAMMA, replace(context, options=options)


def _drawing(strokes: list[Points], tone: Grid) -> Drawing:
    return Drawing(strokes, (tone.shape[1], tone.shape[0]), "px")

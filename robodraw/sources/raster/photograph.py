"""A photograph to layers: its tones shared out among the pens, for the paper that they draw on."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.pens import Pen, lightness, pen_for, rgb
from robodraw.sources.layer import Layer
from robodraw.sources.portrait.finding import sitters_in_scene
from robodraw.sources.portrait.model import model_on_disk
from robodraw.sources.raster.colours import separate_tones
from robodraw.sources.raster.styles import tell_pens
from robodraw.sources.shading import LOOKS, shade
from robodraw.sources.shading.exposure import staged
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.likeness import PenRole
from robodraw.sources.shading.sitters import SITTER_FACE, faces_in
from robodraw.vision import filters
from robodraw.vision.files import Pixels

log = logging.getLogger(__name__)

SLANTS = -40, 35, -10, 70  # degrees, for the darkest pen and those after it
SLIGHTEST = 0.01  # the share of the ink below which a pen is not worth changing to


def photograph_layers(pixels: Pixels, context: Context) -> list[Layer]:
    """The whole frame."""
    options, darkness = context.options, darkness_of(pixels)
    model = None if options.style in LOOKS else model_on_disk(options.portrait_model)
    sitters = None if options.style in LOOKS else sitters_in_scene(pixels, model)
    faces = faces_in(sitters.parts.face) if sitters else []
    hint = "--style lines traces it as a drawing."
    if sitters and faces and faces[0].width > SITTER_FACE * max(sitters.shown.shape):
        darkness = staged(darkness, sitters, faces[0])
        hint = "--style portrait draws only the head and shoulders, on blank paper."
    elif model is None:
        hint += " Profiles and pets are recognised only with the model that --style portrait downloads."
    if options.style == "auto":
        found = f" with a face{' (found by the portrait model)' * bool(model)}" if faces else ""
        log.info("Read as a photograph%s, so it is outlined and shaded. %s", found, hint)
    return pen_layers(darkness, context, lambda tone, own, role: shade(tone, own, sitters, role))


def darkness_of(pixels: Pixels) -> Grid:
    return np.asarray(1 - pixels / np.float32(255), np.float32)


def pen_layers(
    darkness: Grid, context: Context, draw: Callable[[Grid, Context, PenRole], Drawing]
) -> list[Layer]:
    """What `draw` makes of each pen's tone, in its share of the time."""
    options = context.options
    tones = _tones(darkness, options)
    amounts = {pen: float(tone.clip(0).mean()) for pen, tone in tones.items()}
    total = max(sum(amounts.values()), 1e-9)
    by_darkness = sorted((pen for pen in tones if amounts[pen] > SLIGHTEST * total), key=_lightness)
    layers, strokes = [], 0
    for pen in (pen for pen in tones if pen in by_darkness):
        rank, light = by_darkness.index(pen), _is_light(pen, options)
        role = PenRole(SLANTS[rank % len(SLANTS)], outlines=rank == 0 and not light, light=light)
        own = replace(options, minutes=options.minutes and options.minutes * amounts[pen] / total)
        drawing = draw(tones[pen], replace(context, options=own), role)
        strokes += len(drawing.strokes)
        layers.append(Layer(pen, replace(drawing, pens=[pen] * len(drawing.strokes))))
    if options.minutes and layers and not strokes:
        raise RobodrawError(f"No ink fits in --minutes {options.minutes:g}; allow more time.")
    if options.paper_colour is None and options.paper_shown != "#ffffff":
        log.info(
            "White ink is taken to be for black paper, so it draws the lights; --paper-colour names another."
        )
    tell_pens(layers, context)
    return layers


def _tones(darkness: Grid, options: PlanOptions) -> dict[Pen, Grid]:
    """Pens darker than the paper draw what is darker, and lighter ones what is lighter."""
    pens, paper = options.pens or (Pen(),), lightness(options.paper_shown)
    if isinstance(pens, int):
        return _separated(darkness, pens) if paper > 0.5 else _separated_lights(1 - darkness, pens)
    lights = tuple(pen for pen in pens if _is_light(pen, options))
    darks = tuple(pen for pen in pens if pen not in lights)
    if not (lights and darks):
        return _separated_lights(1 - darkness, lights) if lights else _separated(darkness, darks)
    paper = min(max(paper, 0.1), 0.9)
    tones = _separated_lights((1 - darkness - paper) / (1 - paper), lights)
    tones |= _separated((darkness - 1 + paper) / paper, darks)
    return {pen: tones[pen] for pen in pens}


def _separated(darkness: Grid, pens: tuple[Pen, ...] | int) -> dict[Pen, Grid]:
    if isinstance(pens, tuple) and len(pens) == 1:  # which keeps the tones past black and white
        return {pens[0]: filters.grey(darkness)}
    return separate_tones(np.rint(255 * (1 - darkness.clip(0, 1))).astype(np.uint8), pens)


def _separated_lights(light: Grid, pens: tuple[Pen, ...] | int) -> dict[Pen, Grid]:
    """Light inks add up on dark paper as their opposites do on white."""
    if isinstance(pens, int):
        return {_opposite(pen): tone for pen, tone in _separated(light, pens).items()}
    opposites = tuple(_opposite(pen)._replace(name=pen.name) for pen in pens)
    return dict(zip(pens, _separated(light, opposites).values(), strict=True))


def _opposite(pen: Pen) -> Pen:
    return pen_for([255 - channel for channel in rgb(pen)])


def _lightness(pen: Pen) -> float:
    return lightness(pen.colour)


def _is_light(pen: Pen, options: PlanOptions) -> bool:
    return _lightness(pen) > lightness(options.paper_shown)

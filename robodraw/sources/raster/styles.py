"""Artwork or a photograph to layers, a pen at a time."""

import logging

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Pen, Points
from robodraw.core.ink import Darkness, Mask
from robodraw.sources.layer import Layer
from robodraw.sources.raster import colours
from robodraw.sources.raster.marks import Figures
from robodraw.sources.raster.solids import dabs_and_dots, lines_beside, solid_areas
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork, Tints
from robodraw.vision.files import Pixels
from robodraw.vision.palette import absorbed, vividness

log = logging.getLogger(__name__)

PALEST_HATCH = 0.08  # of the paper covered; a paler tint is only outlined
LIKE_DEEPEST = 0.6  # of the deepest colouring's tone; one crayon varies by so much
OUTLINED = 0.015  # of the picture's side: colouring that ends this near to a line has it for an outline
SOLID_TINT = 0.7  # hatching closer than this would only look like a bad fill
LINE_CLEARANCE = 2  # pen widths that hatching keeps from a drawn line, which would be lost in it


def traced_layers(artwork: Artwork, context: Context) -> list[Layer]:
    """For each pen, the Ink of its lines and then the strokes that fill its areas."""
    style, pen_width = context.options.style, context.pen_width
    shares, tint_pens = colours.separate(artwork, context.options.pens or (Pen(),))
    layers = []
    for pen, darkness in shares.items():
        strokes: list[Points] = []
        if style != "lines":
            strokes = _tints(artwork, pen, tint_pens, pen_width)
            solid = solid_areas(darkness, pen_width, style == "filled", artwork.solid)
            if solid is not None:
                strokes += _cover(solid, darkness, pen_width)
                darkness = lines_beside(darkness, solid, pen_width)
            if artwork.solid is not None and (found := dabs_and_dots(darkness, pen_width)):
                strokes += _cover(found[1], None, pen_width)
                darkness = darkness * ~found[0]
        ink = artwork.lines(darkness)
        if ink.mask.any():
            layers.append(Layer(pen, ink))
        if strokes:
            layers.append(Layer(pen, Drawing(strokes, ink.size, "px", pens=[pen] * len(strokes))))
    if style == "auto":
        filled = any(isinstance(layer.content, Drawing) for layer in layers)
        log.info(
            "Read as %s: each line is drawn once%s. --style sketch shades it as a photograph instead%s.",
            artwork.description,
            ", and areas are filled or hatched" * filled,
            ", and --style lines fills nothing" * filled,
        )
    tell_pens(layers, context)
    return layers


def shaded_layers(pixels: Pixels, context: Context) -> list[Layer]:
    from robodraw.sources.raster.photograph import photograph_layers  # which line drawings do without

    return photograph_layers(pixels, context)


def tell_pens(layers: list[Layer], context: Context) -> None:
    if context.options.pens is not None:
        pens = dict.fromkeys(layer.pen for layer in layers)
        log.info("Pens, in order: %s.", ", ".join(f"{pen.name} ({pen.colour})" for pen in pens))


def _tints(artwork: Artwork, pen: Pen, tint_pens: list[Pen], pen_width: float) -> list[Points]:
    """The strokes for those areas of flat colour that fall to this pen."""
    if (tints := artwork.tints) is None:
        return []
    coverages = np.array(
        [colours.tint_coverage(*each) for each in zip(tints.colours[1:], tint_pens, strict=True)]
    )
    if artwork.solid is not None:
        coverages = _with_pale_colouring(coverages, tints, artwork.darkness >= 0.5)
    strokes: list[Points] = []
    clear_of_lines = None  # measured only for a pen that hatches
    for label, (chosen, coverage) in enumerate(zip(tint_pens, coverages, strict=True), 1):
        if chosen != pen or coverage < PALEST_HATCH:
            continue
        area = tints.labels == label
        if coverage < SOLID_TINT:
            if clear_of_lines is None:
                clear_of_lines = filters.depth(artwork.darkness < 0.5) > LINE_CLEARANCE * pen_width
            area = _room_to_hatch(area & clear_of_lines, pen_width / coverage - pen_width)
        if area.any():
            strokes += _cover(area, None, pen_width, coverage, tints.slants[(label - 1) % len(tints.slants)])
    return strokes


def _with_pale_colouring(coverages: Figures, tints: Tints, inked: Mask) -> Figures:
    """Where all the colouring on a sheet is pale, the deepest is hatched, unless that would hide a face.

    A tint that has no outline may be only the colour of a lamp.
    """
    inside, marks = filters.depth(tints.labels > 0), filters.Blobs.of(inked)
    features = (marks.count(inside <= 1) == 0) & (marks.extents > inside.max() / 2)
    drawn_on = np.isin(np.arange(1, len(tints.colours)), tints.labels[marks.mask(features)])
    vivid = vividness(absorbed(tints.colours[1:]))[:, 0] > 0.5
    edges, lined = (inside > 0) & (inside < 2), filters.depth(~inked) < OUTLINED * max(inked.shape)
    outlined = np.bincount(tints.labels[edges], lined[edges] - 0.5, len(tints.colours))[1:] >= 0
    deepest = vivid & outlined & ~drawn_on & (coverages >= LIKE_DEEPEST * coverages.max())
    return np.where(deepest, coverages.clip(PALEST_HATCH), coverages)


def _room_to_hatch(area: Mask, gap: float) -> Mask:
    """Hatching that crosses a face, or that has room for one line alone, would be taken for the drawing."""
    middle = filters.depth(area) > gap / 2
    return filters.depth(~middle) <= gap / 2 if middle.any() else middle


def _cover(
    area: Mask, darkness: Darkness | None, pen_width: float, coverage: float = 1, degrees: float = 45
) -> list[Points]:
    from robodraw.sources.fills import fill_region, hatch_region  # shapely, which line drawings do without
    from robodraw.sources.regions import region

    shape = region(area, darkness, pen_width)
    if coverage >= SOLID_TINT:
        return fill_region(shape, pen_width)
    return hatch_region(shape, pen_width, pen_width / coverage, degrees)

"""Crayon, felt pen and wash on paper, as areas of a few flat colours."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.artwork import SLANTS, Artwork, Tints
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs, Regions
from robodraw.vision.light import exposed
from robodraw.vision.palette import LUMA, absorbed, hues
from robodraw.vision.patches import STREAKS, Patches, sorted_by_crayon
from robodraw.vision.segmentation import LIKELY
from robodraw.vision.tints import DARKEST_TINT

SIDE = 800  # px at which areas are worked out; the other lengths here are at this size
LINE_REACH = 6  # px; colouring that ends this near to a line is outlined by it
ROOM = 3 * LINE_REACH  # px from its edge; a narrower patch has no room for an outline and hatching too
BROAD = 3  # line widths; crossings and doubled lines are narrower
DARK_COLOUR = 165  # the level of grey below which a small patch looks inked in: red does, and orange does not
FAINTEST_EDGE = 20  # levels by which a colour must change at an edge; less is uneven light
ONE_CRAYON = 70  # levels by which a colour varies with the pressure
VOTERS = 100  # the largest patches, which decide for those of their colour; all pairs could fill the memory


def with_colouring(artwork: Artwork, pixels: Pixels, tint: Darkness, solid: Darkness) -> Artwork:
    """Each patch of one colour becomes a tint or solid ink, as a whole, by the two probabilities.

    A line is added wherever a tint has a clear edge in the picture's own `pixels`, but no outline.
    """
    darkness, shape = artwork.darkness, artwork.darkness.shape
    if (tint + solid).max() < 0.5:
        return artwork
    small = filters.rgb(filters.scaled(artwork.colours, SIDE / max(shape)))
    zoom = shape[0] / len(small)
    tint, solid = filters.resize(tint, small.shape), filters.resize(solid, small.shape)
    inked = filters.resize(filters.dilate(darkness >= 0.5, filters.square(zoom)), small.shape)
    firm = filters.erode(small, filters.NEARBY)  # the eye takes a streaky patch for its firmer strokes
    other = _in_other_colours(firm, inked, solid > tint)
    tint, solid = tint + solid * other, solid * ~other
    seeds = (tint > solid) & (tint + solid > 0.5)
    if not seeds.any():
        return artwork
    # Ink that is far wider than the picture's lines is the colouring itself.
    width = max(filters.line_width(inked & ~other & (solid < 0.5)), STREAKS)
    broad = filters.opening(inked, filters.disc(BROAD * width)) | inked & other
    lines = filters.dilate(inked, filters.TOUCHING) & ~broad
    likely = Blobs.of(filters.closing(tint + solid > LIKELY, filters.NEARBY))
    coloured = likely.mask(likely.count(seeds & ~lines) > 0)
    broad &= coloured
    crayons = sorted_by_crayon(small, coloured, lines)
    if not crayons.any():
        return artwork
    cores = filters.middles(filters.depth(inked)) & ~coloured
    pen = np.median(small[cores], axis=0) if cores.any() else np.zeros(3)
    filled, as_drawn = _in_ink(Patches.of(small, crayons, lines), pen, width, solid > tint, broad | lines)
    patches = Patches.of(firm, crayons * ~(filled | as_drawn), filters.dilate(lines, filters.NEARBY), lines)
    labels, palette = patches.in_flat_colours()

    shapes = filters.resize(filters.blur(filled.astype(np.float32), 1), shape)
    cleared = filters.dilate(broad, filters.NEARBY) & filters.dilate(labels > 0, filters.NEARBY) & ~filled
    strokes = as_drawn & (filters.grey(small) < pen @ LUMA + (255 - pen @ LUMA) * LIKELY)
    cleared |= _unseen_lines(small, inked & ~cleared & (labels > 0), width)
    darkness = np.maximum(darkness * ~filters.resize(cleared, shape), shapes)
    darkness = np.maximum(
        darkness, filters.resize(filters.blur(strokes.astype(np.float32), STREAKS / 2), shape)
    )
    solid = np.maximum(filters.resize(solid * (labels == 0), shape), shapes)
    if not labels.any():
        return replace(artwork, darkness=darkness, solid=solid)
    tints = Tints(_enlarged(labels, shape), palette, _slants(labels, palette))
    edges = filters.spread(tints.labels, filters.square(max(2 * zoom, 3))) > 0
    # Where pale colouring was partly taken for paper, evening out the light has made a false edge.
    photo = exposed(filters.resize(pixels, small.shape))
    edges &= filters.resize(_unlined_edges(photo, labels, palette, inked & ~cleared | filled, cleared), shape)
    return replace(artwork, darkness=np.maximum(darkness, edges), solid=solid, tints=tints)


def with_touches(artwork: Artwork, ink: Darkness, area: Darkness) -> Artwork:
    """A plain touch of colour becomes ink if it was lost between the probabilities of a line and an area."""
    small = filters.blur(filters.rgb(filters.scaled(artwork.colours, SIDE / max(ink.shape))), 1)
    chroma, drawn = filters.chroma(small), filters.resize(artwork.marked, small.shape)
    edge = np.maximum(filters.dilate(chroma, filters.square(2 * LINE_REACH)) // 2, FAINTEST_EDGE)
    plain = (chroma > 2 * FAINTEST_EDGE) & (filters.depth(~drawn) > LINE_REACH)
    pieces, area = Blobs.of((chroma > edge) & ~drawn), filters.resize(area, small.shape)
    vivid = pieces.mask(pieces.count(plain) > 0)
    # One that a line crosses is judged as a whole, since half a mouth is worse than none.
    wholes = Blobs.of(filters.dilate(vivid, filters.disc(2 * LINE_REACH)))
    touches = Regions(wholes.labels * vivid, wholes.count(vivid))
    likely = touches.means(area + (1 - area) * filters.resize(ink, small.shape))[:, 0] > LIKELY
    lost = touches.mask(likely & (touches.count(plain) > LINE_REACH**2))
    if artwork.solid is None or not lost.any():
        return artwork
    added = filters.resize(filters.blur(filters.dilate(lost, filters.TOUCHING) * np.float32(1), 1), ink.shape)
    solid = np.maximum(
        artwork.solid, added * filters.resize(area * (filters.grey(small) < DARK_COLOUR), ink.shape)
    )
    return replace(artwork, darkness=np.maximum(artwork.darkness, added), solid=solid)


def _in_other_colours(firm: Pixels, inked: Mask, solid: Mask) -> Mask:
    """The broad `solid` areas that are pale, or are neither black nor of the colour of their mark's lines."""
    marks, depths = Blobs.of(inked), filters.depth(inked)
    middles = filters.middles(depths)
    narrow = middles & (depths < ROOM)
    lone = marks.count(narrow) < marks.extents / 2  # a shape with hardly any lines is in its own pen
    lines, grey = narrow | middles & marks.mask(lone), filters.grey(firm)
    pens = Regions(marks.labels * lines, marks.count(lines)).means(firm)
    own = _alike(firm, pens[marks.labels]) & (grey < DARK_COLOUR)
    other = inked & solid & ~own & (filters.strongest(firm) >= DARKEST_TINT)
    broad = filters.opening(other, filters.disc(2 * ROOM))
    if broad.any():  # a paler one must not come out darker
        paler = grey > np.median(grey[broad]) + FAINTEST_EDGE
        broad = filters.opening(other | inked & solid & paler, filters.disc(2 * ROOM))
    return filters.dilate(broad, filters.disc(ROOM))


def _unseen_lines(small: Pixels, lines: Mask, width: float) -> Mask:
    """Those that are no darker than both of their sides: the edge of a streak, or the rim of a wash."""
    ridges = filters.strongest(filters.closing(small, filters.square(2 * BROAD * width)) - small)
    pieces = Blobs.of(lines)
    unseen = pieces.mask(~pieces.mostly(filters.dilate(ridges > 2 * FAINTEST_EDGE, filters.TOUCHING)))
    return filters.dilate(unseen, filters.NEARBY)


def _alike(colours: NDArray[Any], others: NDArray[Any], within: float = ONE_CRAYON) -> Mask:
    """Whether one crayon could have left both, by their depth and their hue."""
    off = (colours - others).astype(np.float32)
    most, least = filters.strongest(off), filters.weakest(off)
    return np.asarray(np.maximum(most, 0) - np.minimum(least, 0) < within)


def _in_ink(
    patches: Patches, pen: NDArray[np.float64], width: float, solid: Mask, inked: Mask
) -> tuple[Mask, Mask]:
    """The pixels of the patches to fill, and of those to leave as lines. The lines have the colour `pen`."""
    own = _alike(patches.colours[None], pen)[0]
    # Two hearts in one crayon are both filled, or neither.
    votes, voters = patches.count(solid) - patches.areas / 2, 1 + np.argsort(patches.areas[1:])[-VOTERS:]
    fellows = _alike(patches.colours[:, None], patches.colours[voters], ONE_CRAYON / 2)
    inked_in = np.where(fellows.any(axis=1), fellows @ votes[voters], votes) > 0
    areas = Blobs.of(patches.labels > 0)
    narrow = patches.mostly(
        areas.mask(areas.count(filters.depth(patches.labels > 0) > max(ROOM, width)) == 0)
    )
    levels = patches.colours @ LUMA
    dark = levels < DARK_COLOUR
    filled = inked_in & dark | (patches.colours.max(axis=1) < DARKEST_TINT)
    # With no room for hatching, as in lips, a dark patch is filled, unless it is in the drawing's own pen.
    filled |= dark & np.where(narrow, ~own, patches.mostly(inked) & own)
    deepest_hatched = levels[1:][(~filled & ~narrow & (patches.areas > 0))[1:]].min(initial=255)
    filled &= narrow | (levels < deepest_hatched + FAINTEST_EDGE)
    return patches.mask(filled), patches.mask(own & narrow)


def _unlined_edges(small: Pixels, labels: Pixels, palette: Pixels, inked: Mask, cleared: Mask) -> Mask:
    """A band along each stretch of border that needs a line, reaching on to the lines at its ends.

    That includes any where ink was `cleared` to be hatched. A stretch is judged as a whole, since half an
    outline is worse than none.
    """
    reach = filters.disc(2 * LINE_REACH)
    steps = filters.strongest(filters.spread(filters.blur(small, STREAKS), filters.disc(3 * LINE_REACH)))
    whole = filters.strongest(filters.spread(palette[labels], filters.TOUCHING))
    clear = steps > np.maximum(whole / 2, FAINTEST_EDGE)
    borders = (whole > FAINTEST_EDGE) & ~filters.dilate(inked, reach)
    outer = filters.dilate(labels == 0, filters.TOUCHING)
    # A pale patch may get no hatching, so one that stands alone needs an outline however soft its edge is.
    areas = Blobs.of(labels > 0)
    alone = areas.mostly(filters.chroma(palette[labels]) > FAINTEST_EDGE)
    alone &= areas.count(outer & borders) > areas.count(outer & ~borders)
    clear |= filters.dilate(areas.mask(alone), filters.TOUCHING) & outer
    needed = cleared.copy()
    for border, shortest in (
        (borders & outer, LINE_REACH),
        (borders & ~outer & (whole > ONE_CRAYON), 2 * ROOM),
    ):
        stretches = Blobs.of(border)
        needed |= stretches.mask(stretches.mostly(clear) & (stretches.extents > shortest))
    return filters.dilate(needed, reach)


def _slants(labels: Pixels, palette: Pixels) -> tuple[int, ...]:
    """One for each hue, the commonest first. By its tones, one crayon would make a patchwork."""
    groups = hues(absorbed(palette[1:]))
    areas = np.bincount(groups, np.bincount(labels.ravel(), minlength=len(palette))[1:])
    return tuple(np.take(SLANTS, np.argsort(np.argsort(-areas))[groups], mode="wrap").tolist())


def _enlarged(labels: Pixels, shape: tuple[int, ...]) -> Pixels:
    """With smooth borders: each pixel takes the label that is commonest around it."""
    best, enlarged = np.zeros(shape[:2], np.uint8), np.zeros(shape[:2], np.uint8)
    for label in np.unique(labels):
        share = filters.resize(filters.blur((labels == label) * np.uint8(255), STREAKS / 2), shape)
        enlarged[share > best] = label
        best = np.asarray(cv2.max(best, share), np.uint8)
    return enlarged

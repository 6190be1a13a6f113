"""A photo or scan to artwork, as the ink network reads it; or the verdict that it is a photograph."""

import math
from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.core.options.picture import PictureOptions
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.bold_print import print_darkness
from robodraw.vision.colouring import find_tints, outlined
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.gaps import bridges, slivers
from robodraw.vision.light import balanced
from robodraw.vision.network import LOG_LEVELS, Ground, InkNet, Planes, contrast_of, detail_of
from robodraw.vision.segmentation import Segmentation, load_network, overview, segment
from robodraw.vision.sheet_finding import sheet_corners, straighten

WIDEST_LINE = 9  # px; wider lines are reduced to this, so that the network sees more of what is around them
WIDE_LINES = 85  # the percentile of the lines that counts as their width
THINNEST_LINE = 2  # px that the network gives to any line, however fine
FEWEST_PIXELS = 500**2  # a smaller picture of thin lines is enlarged, so that they do not run together
MOST_UNEXPLAINED = 0.26  # in a drawing; most have under 0.1, and most photographs over 1
SCENE_WEIGHT = 8  # the network knows only stand-ins for photographs, so it is slow to call a real one a scene
LIGHT_RANGE = (-0.9, 0.45)  # in log brightness: how far shadows and lamps take paper from its median
LIGHT_TINT = 0.2  # and how far they shift the log ratio of two of its colours
BARE = 0.2  # the probability of ink below which a pixel shows the paper
SURE = 0.85  # a mark is kept only if the network is this sure of some part of it
LIKELY = 0.25  # the probability from which an area is put forward, for its colour or its width to decide
VIVID = 100  # levels between the strongest and the weakest channel of a clear colour
PENCIL = 120  # the level, on white paper, above which lines are pale enough to skip
LONGEST_GAP = 4  # line widths
MOST_DOUBT = 3  # logits that the trial may take off; a fine line that it cannot see has far more
PATCH_SIDE = 200  # px at which paper is carried over what is hidden
FIRM_LINES = 90  # the percentile of the ink that faint marks are compared with
FAR_CLOSER = 1.4  # times the trial's scale, from which the trial sees much that the close reading does not
FIRM = 0.75  # of the picture's contrast: a line this dark is not doubted, even along a rule
FIRM_BIAS = 2  # logits in its favour, if it is joined to ink that is as sure as that
FAINT_BIAS = 1.2  # logits for each factor of e in --faint
FAINT_STEP = 0.2  # of the firm lines' contrast: what --faint 0.5 leaves out


def read_paper(pixels: Pixels, options: PictureOptions) -> Artwork | None:
    """None if the style is `auto` and the picture is a photograph."""
    network = load_network(options.ink_weights)
    view = overview(network, pixels)
    doubted = options.style == "auto" and unexplained(pixels, view) > MOST_UNEXPLAINED
    corners = sheet_corners(pixels, view.page)
    if corners is None:
        return None if doubted else _read_page(network, pixels, view, options.faint)
    sheet, back = straighten(pixels, corners)
    view = overview(network, sheet)
    # A cluttered desk leaves much unexplained, but a sheet with a drawing on it settles the matter.
    if doubted and (unexplained(sheet, view) > MOST_UNEXPLAINED or view.ink.max() < SURE):
        return None
    page = _read_page(network, sheet, view, options.faint)
    return replace(page, description=f"{page.description}, on a desk", to_pixels=back @ page.to_pixels)


def unexplained(pixels: Pixels, view: Segmentation) -> float:
    """How much of the page is not ink or colouring on one sheet of paper.

    That is what the network takes for a scene, and what it takes for paper but has not the paper's colour.
    """
    if print_darkness(pixels) is not None:
        return 0
    ground = view.ground
    paper, scene = ground[..., Ground.PAPER], ground[..., Ground.SCENE]
    page = 1 - ground[..., Ground.SURROUND]
    bare = (paper + scene > 0.5) & (filters.resize(view.ink, paper.shape) < BARE)
    if not bare.any():
        return float(SCENE_WEIGHT * scene.sum() / page.sum())
    small = filters.dilate(filters.resize(pixels, view.ink_logits.shape), filters.square(3))  # without lines
    logs = np.atleast_3d(LOG_LEVELS[filters.resize(small, paper.shape)])
    shift = logs - np.median(logs[bare], axis=0)
    brighter = shift.mean(axis=2)
    unlike = (np.ptp(shift, axis=2) > LIGHT_TINT) | (brighter > LIGHT_RANGE[1]) | (brighter < LIGHT_RANGE[0])
    return float((SCENE_WEIGHT * scene + paper * unlike).sum() / page.sum())


def paper_darkness(pixels: Pixels, known: Mask | None = None) -> Darkness:
    """The marks in a view that is all one sheet. `known` is False where something else is in the way."""
    if known is None:
        return _sure_marks(segment(load_network(), pixels).ink)
    if not known.any():
        return np.zeros(known.shape, np.float32)
    # What is hidden must neither set the contrast nor leave an edge, so paper is laid over it.
    small = filters.thumbnail(pixels, PATCH_SIDE)
    seen = filters.erode(filters.resize(known, small.shape), filters.square(3))
    if seen.any():
        paper = filters.extend(np.asarray(cv2.medianBlur(small, 5), np.uint8), seen)
        pixels = np.asarray(cv2.copyTo(pixels, known.view(np.uint8), filters.resize(paper, pixels.shape)))
    return _sure_marks(segment(load_network(), pixels).ink * known)


def _read_page(network: InkNet, original: Pixels, view: Segmentation, faint: float) -> Artwork:
    size = math.prod(original.shape[:2])
    trial = segment(network, filters.scaled(original, min(math.sqrt(FEWEST_PIXELS / size), 1)), faint)
    pixels = filters.scaled(original, _reading_scale(trial, original.shape))
    close = segment(network, pixels, faint)
    ground = _ground(close, view)
    solid = filters.resize(ground[..., Ground.SOLID], pixels.shape)
    on_page = filters.resize(ground[..., Ground.SURROUND] < 0.5, pixels.shape)
    logits = close.ink_logits + FAINT_BIAS * math.log(faint)
    firm = detail_of(pixels) > FIRM * contrast_of(pixels)
    runs = Blobs.of(firm)
    logits += FIRM_BIAS * runs.mask(runs.count(logits > FIRM_BIAS) > 0)
    if len(pixels) > FAR_CLOSER * len(trial.ink_logits):
        # From close by, one rule of a lined page looks like a drawn line. The trial saw many of them at once.
        doubt = filters.dilate(trial.ink_logits, filters.square(3)).clip(-MOST_DOUBT, 0)
        logits += filters.resize(doubt, pixels.shape) * ~firm
    ink = replace(close, ink_logits=logits).ink
    # From close by, the inside of a large shape looks like dark paper.
    darkness = _sure_marks(np.maximum(ink, filters.erode(solid, filters.square(3))) * on_page)

    inked = darkness >= 0.5
    bare = (ground[..., Ground.PAPER] > SURE) & ~filters.resize(
        filters.dilate(inked, filters.square(5)), ground.shape
    )
    colours, light_on_dark = balanced(pixels, bare, inked)
    if faint < 1 and inked.any():
        contrast = filters.dilate(255 - filters.weakest(colours), filters.square(5))
        darkness *= contrast >= np.percentile(contrast[inked], FIRM_LINES) * FAINT_STEP * (1 / faint - 1)
    if inked.any() and np.median(filters.weakest(colours)[inked]) > PENCIL:
        width = filters.line_width(inked)
        darkness = np.maximum(darkness, bridges(darkness, width, LONGEST_GAP * width))
        darkness[slivers(darkness, width)] = 1
    # The network is often torn between solid ink and strong colouring, which the colour itself settles.
    area = filters.resize(ground[..., Ground.SOLID] + ground[..., Ground.TINT], pixels.shape) > LIKELY
    vivid = area & (filters.strongest(colours) - filters.weakest(colours) > VIVID)
    painted = filters.opening(vivid, filters.square(2 * WIDEST_LINE))
    painted = filters.dilate(painted, filters.square(2 * WIDEST_LINE)) & vivid
    darkness *= ~painted
    tinted = painted | filters.resize(ground[..., Ground.TINT] > LIKELY, pixels.shape)
    tints = find_tints(colours, tinted, darkness >= 0.5)
    if not vivid.any() and (black := print_darkness(original)) is not None:
        # The network takes swelling lines for a pen's, and loses large blacks. Here the shapes can decide.
        black *= filters.resize(view.page, original.shape)
        darkness = np.maximum(filters.resize(darkness, original.shape), black)
        return Artwork(darkness, filters.resize(colours, original.shape), "a drawing on paper")
    return Artwork(
        darkness if tints is None else outlined(darkness, tints),
        colours,
        "a drawing on a dark ground" if light_on_dark else "a drawing on paper",
        tints,
        solid > LIKELY,
        filters.scaling(pixels.shape, original.shape),
    )


def _reading_scale(trial: Segmentation, shape: tuple[int, ...]) -> float:
    """The factor that brings the lines within the widths that the network knows best."""
    size, trial_scale = math.prod(shape[:2]), len(trial.ink_logits) / shape[0]
    solid = filters.resize(trial.ground[..., Ground.SOLID], trial.ink_logits.shape) > 0.5
    widths = filters.line_widths(filters.depth(np.pad((trial.ink_logits > 0) & ~solid & trial.page, 1)))
    wide = (float(np.percentile(widths, WIDE_LINES)) if len(widths) else 0) - THINNEST_LINE
    enlarged = np.clip(math.sqrt(FEWEST_PIXELS / size), 1, 2)
    return float(min(enlarged, WIDEST_LINE * trial_scale / wide) if wide > 0 else enlarged)


def _ground(close: Segmentation, view: Segmentation) -> Planes:
    """The overview knows what an area is, and the close view where it ends; each is sure where it knows."""
    logits = (close.ground_logits + cv2.resize(view.ground_logits, close.ground_logits.shape[1::-1])) / 2
    logits[..., Ground.SCENE] = -np.inf
    return replace(close, ground_logits=logits).ground


def _sure_marks(ink: Darkness) -> Darkness:
    marks = Blobs.of(ink >= 0.5)
    return marks.keep(ink, marks.count(ink > SURE) > 0)

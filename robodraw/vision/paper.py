"""A photo or scan to artwork, as the ink network reads it; or the verdict that it is a photograph."""

import math
from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.drawing import Points, transform
from robodraw.core.ink import Darkness, Mask
from robodraw.core.options.picture import PictureOptions
from robodraw.vision import consensus, filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.colouring import DARK_COLOUR, ONE_CRAYON, with_colouring, with_touches
from robodraw.vision.files import Pixels
from robodraw.vision.holes import without_holes
from robodraw.vision.light import GRAIN, balanced
from robodraw.vision.network import Ground, InkNet, Planes, contrast_in, detail_of
from robodraw.vision.printed import as_printed, is_printed
from robodraw.vision.scales import WIDEST_LINE, clearest
from robodraw.vision.segmentation import (
    LIKELY,
    Segmentation,
    is_photograph,
    load_network,
    overview,
    segment,
)
from robodraw.vision.sheet_finding import sheet_corners, straighten, widened
from robodraw.vision.specks import without_dust
from robodraw.vision.tidying import (
    MARGIN,
    SURE,
    sure_marks,
    tidied,
    with_clean_margins,
    without_curled_edges,
    without_knots,
)
from robodraw.vision.whole_lines import with_whole_lines
from robodraw.vision.writing import Writing

TRIAL_PIXELS = 500**2  # at which the lines are measured
NEAR_DOUBT, FAR_DOUBT = 0.12, 0.03  # the least probability that each leaves to any kind of ground
PATCH_SIDE = 200  # px at which paper is carried over what is hidden; light changes no faster
FAINT_STEP = 0.2  # of the firm lines' contrast: what --faint 0.5 leaves out
FIRM_LINES = 90  # the percentile of the ink that counts as firm, so that one blot does not


def read_paper(pixels: Pixels, options: PictureOptions) -> Artwork | None:
    """None if the style is `auto` and the picture is a photograph."""
    network = load_network(options.ink_weights)
    view = overview(network, pixels)
    doubted = options.style == "auto" and is_photograph(network, pixels)
    corners = sheet_corners(pixels, view.page)
    if corners is None:
        return None if doubted else _read_page(network, pixels, view, options.faint)
    sheet, back = straighten(pixels, widened(corners, _plain_marks(view, pixels.shape)))
    view = overview(network, sheet)
    # A desk is a scene, but a sheet that has a drawing or fills most of the view settles the matter.
    incidental = view.ink.max() < 1 - LIKELY and sheet.size < pixels.size / 2
    if doubted and (incidental or is_photograph(network, sheet)):
        return None
    page = _read_page(network, sheet, view, options.faint)
    darkness, description = without_curled_edges(page.darkness), f"{page.description}, on a desk"
    return replace(page, darkness=darkness, description=description, to_pixels=back @ page.to_pixels)


def paper_darkness(pixels: Pixels, known: Mask | None = None) -> Darkness:
    """The marks in a view that is all one sheet. `known` is False where something else is in the way."""
    if known is None:
        return sure_marks(segment(load_network(), pixels).ink)
    if not known.any():
        return np.zeros(known.shape, np.float32)
    # What is hidden must neither set the contrast nor leave an edge, so paper is laid over it.
    small = filters.thumbnail(pixels, PATCH_SIDE)
    seen = filters.erode(filters.resize(known, small.shape), filters.TOUCHING)
    if seen.any():
        paper = filters.extend(np.asarray(cv2.medianBlur(small, len(filters.NEARBY)), np.uint8), seen)
        pixels = np.asarray(cv2.copyTo(pixels, known.view(np.uint8), filters.resize(paper, pixels.shape)))
    return sure_marks(segment(load_network(), pixels).ink * known)


def _plain_marks(view: Segmentation, shape: tuple[int, ...]) -> Points:
    """Where the overview is sure of ink or colouring that is well on the page, in a picture of this shape."""
    marked = np.maximum(view.ink, filters.resize(view.ground[..., Ground.TINT], view.ink.shape)) > 1 - LIKELY
    marked &= filters.erode(view.surround < LIKELY, filters.NEARBY)
    return transform(np.argwhere(marked)[:, ::-1].astype(float), filters.scaling(marked.shape, shape))


def _read_page(network: InkNet, original: Pixels, view: Segmentation, faint: float) -> Artwork:
    """Light marks on a dark ground are read in the negative, as the network knows dark ones far better."""
    small = filters.scaled(original, min(math.sqrt(TRIAL_PIXELS / math.prod(original.shape[:2])), 1))
    trial = segment(network, small, faint)
    if not _is_light_on_dark(small, trial):
        return _read_marks(network, original, view, trial, faint)
    negative, trial = filters.inverted(original), segment(network, filters.inverted(small), faint)
    marks = _read_marks(network, negative, overview(network, negative), trial, faint)
    return replace(marks, description="a drawing on a dark ground")


def _is_light_on_dark(pixels: Pixels, seen: Segmentation) -> bool:
    """Whether the firm marks are lighter than what is around them, or the ground itself looks inked in."""
    detail = detail_of(pixels)
    marks, firm = detail[(seen.ink > SURE) & seen.page], contrast_in(detail) / 2
    lighter, darker = (np.count_nonzero(sign * marks > firm) for sign in (1, -1))
    return bool(lighter > darker or seen.ground[..., Ground.SOLID].mean() > 1 - LIKELY)


def _read_marks(
    network: InkNet, original: Pixels, view: Segmentation, trial: Segmentation, faint: float
) -> Artwork:
    pixels, close = clearest(network, original, trial, faint)
    seen = replace(close, ground_logits=_agreed_ground(close, trial, view))
    seen = _without_false_desks(seen, filters.resize(pixels, view.ink_logits.shape))
    ground = seen.ground
    on_paper = filters.resize(ground[..., Ground.PAPER] > 0.5, pixels.shape)
    shifts = consensus.shifts(pixels, seen.ink_logits, on_paper)
    colours = balanced(pixels, seen.bare & filters.resize(_open_paper(view), ground.shape))
    solid = filters.resize(ground[..., Ground.SOLID], pixels.shape)
    solid *= filters.erode(filters.weakest(colours), filters.NEARBY) < DARK_COLOUR  # or it is only a shadow
    on_page = 1 - filters.resize(filters.dilate(ground[..., Ground.SURROUND], filters.NEARBY), pixels.shape)
    lines = with_whole_lines(seen.ink_logits + shifts, pixels, on_page > 0.5, keep_rules=faint > 1)
    # From close by, the inside of a large shape looks like dark paper.
    ink = np.maximum(lines, filters.erode(solid, filters.TOUCHING))
    whole = _whole_shapes(colours, solid > 0.5)
    solid = np.maximum(solid, whole)
    darkness = without_dust(tidied(np.maximum(np.minimum(ink, 2 * on_page), whole)), original)
    inset = filters.resize(_inset(view), darkness.shape)
    darkness = with_clean_margins(darkness, np.maximum(seen.ink, solid), inset > MARGIN)

    inked = darkness >= 0.5
    if faint < 1 and inked.any():
        contrast = filters.dilate(255 - filters.weakest(colours), filters.NEARBY)
        darkness *= contrast >= np.percentile(contrast[inked], FIRM_LINES) * FAINT_STEP * (1 / faint - 1)
    to_pixels = filters.scaling(pixels.shape, original.shape)
    artwork = Artwork(darkness, colours, "a drawing on paper", solid=solid, to_pixels=to_pixels)
    artwork = with_colouring(artwork, pixels, ground[..., Ground.TINT], ground[..., Ground.SOLID])
    artwork = with_touches(artwork, seen.ink * on_page, ground[..., Ground.TINT] + ground[..., Ground.SOLID])
    artwork = artwork if faint > 1 else without_holes(artwork, inset)
    artwork = as_printed(artwork) if is_printed(colours, inked) else artwork
    if writing := Writing.of(artwork.darkness, seen.ink > SURE):
        return replace(artwork, ridges=writing.ridges(seen.ink_logits, colours))
    return artwork if artwork.solid is None else replace(artwork, darkness=without_knots(artwork.darkness))


def _without_false_desks(seen: Segmentation, small: Pixels) -> Segmentation:
    """A desk is darker than the sheet beside it. What is not may be paper beyond a large outline."""
    desks = filters.Blobs.of(filters.resize(seen.ground[..., Ground.SURROUND], small.shape) > LIKELY)
    bare = filters.resize(seen.bare, small.shape)
    if not (bare.any() and desks.labels.any()):
        return seen
    beside = filters.depth(~bare) < MARGIN / 2 * min(bare.shape)
    alike = filters.weakest(small / filters.extend(small, bare).clip(1)) > 1 - GRAIN
    false = desks.mask(desks.count(beside & alike) > desks.count(beside) / 2)
    if not false.any():
        return seen
    logits = seen.ground_logits.copy()
    logits[filters.resize(false, logits.shape), Ground.SURROUND] = -np.inf
    return replace(seen, ground_logits=logits)


def _open_paper(view: Segmentation) -> Mask:
    """Where the overview has paper and at most lines; from close by, the inside of a shape looks bare too."""
    inked_in = filters.opening(view.ink_logits > 0, filters.square(WIDEST_LINE))
    return (view.ground[..., Ground.PAPER] > 1 - LIKELY) & ~filters.resize(inked_in, view.ground.shape)


def _whole_shapes(colours: Pixels, solid: Mask) -> Mask:
    """The flat areas that are mostly `solid`. The network may doubt a corner that is plain to see."""
    if not solid.any():
        return solid
    grey = filters.grey(colours)
    alike = np.abs(grey - np.float32(np.median(grey[solid]))) < ONE_CRAYON / 2
    areas = filters.Blobs.of(filters.opening(alike, filters.square(2 * WIDEST_LINE)))
    return areas.mask(areas.mostly(solid))


def _agreed_ground(close: Segmentation, trial: Segmentation, view: Segmentation) -> Planes:
    """As logits. The overview knows what an area is, and the nearer views where it ends."""
    near = (close.ground + filters.resize(trial.ground, close.ground.shape)) / 2
    far, inland = filters.resize(view.ground, near.shape), filters.resize(_inset(view), near.shape) > MARGIN
    for ground in near, far:  # there, what looks like a hole is a shape that was filled in
        ground[..., Ground.SOLID] += ground[..., Ground.SURROUND] * inland
        ground[..., Ground.SURROUND] *= ~inland
    # What is a line on paper in the overview may be narrow colouring, but it is no desk.
    line = filters.resize(view.ink, near.shape) * far[..., Ground.PAPER]
    far[..., : Ground.SURROUND] += line[..., None] * (near - far)[..., : Ground.SURROUND]
    # From close by, the inside of a large shape looks like a desk or dark paper.
    inside = filters.resize(filters.erode(view.ground[..., Ground.SOLID], filters.TOUCHING), near.shape) > 0.5
    near[inside] = far[inside]
    return np.log((near + NEAR_DOUBT) * (far + FAR_DOUBT))


def _inset(view: Segmentation) -> Planes:
    """The distance from the frame or any desk, as a share of the shorter side."""
    beyond = filters.Blobs.of(np.pad(~view.page, 1, constant_values=True))
    inset = filters.depth(beyond.labels != beyond.labels[0, 0])[1:-1, 1:-1]
    return np.asarray(inset / np.float32(min(view.page.shape)))

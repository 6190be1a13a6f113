"""A photo or scan to artwork, as the ink network reads it; or the verdict that it is a photograph."""

import math
from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.core.options.picture import PictureOptions
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.colouring import find_tints
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.light import balanced
from robodraw.vision.network import Ground, InkNet, contrast_of, detail_of
from robodraw.vision.segmentation import LIKELY, Segmentation, is_photograph, load_network, overview, segment
from robodraw.vision.sheet_finding import sheet_corners, straighten
from robodraw.vision.specks import without_dust

WIDEST_LINE = 9  # px; wider lines are reduced to this, so that the network sees more of what is around them
WIDE_LINES = 85  # the percentile of the lines that counts as their width, so that a few blots do not
THINNEST_LINE = 2  # px that the network gives to any line, however fine
FEWEST_PIXELS = 500**2  # a smaller picture of thin lines is enlarged, so that they do not run together
SURE = 0.9  # a mark must be this sure somewhere: the strictest level that generated scenes allow
SURE_PIXELS = 3  # that a mark must have; noise reaches one or two
FIRM = 0.75  # of the picture's contrast: a line this dark is as dark as any
FIRM_BIAS = 2  # logits in favour of a doubtful line, whose middle alone may look like a rule
VIVID = 80  # levels between the channels: a crayon has more, and a stain less
JET_BLACK = 40  # the level on white paper; pens in a photo are paler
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
    sheet, back = straighten(pixels, corners)
    view = overview(network, sheet)
    # A desk is a scene, but a sheet that has a drawing or fills most of the view settles the matter.
    incidental = view.ink.max() < 1 - LIKELY and sheet.size < pixels.size / 2
    if doubted and (incidental or is_photograph(network, sheet)):
        return None
    page = _read_page(network, sheet, view, options.faint)
    return replace(page, description=f"{page.description}, on a desk", to_pixels=back @ page.to_pixels)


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


def _read_page(network: InkNet, original: Pixels, view: Segmentation, faint: float) -> Artwork:
    """Light marks on a dark ground are read in the negative, as the network knows dark ones far better."""
    small = filters.scaled(original, min(math.sqrt(FEWEST_PIXELS / math.prod(original.shape[:2])), 1))
    trial = segment(network, small, faint)
    if not _is_light_on_dark(small, trial):
        return _read_marks(network, original, view, trial, faint)
    negative, trial = filters.inverted(original), segment(network, filters.inverted(small), faint)
    marks = _read_marks(network, negative, overview(network, negative), trial, faint)
    return replace(marks, description="a drawing on a dark ground")


def _is_light_on_dark(pixels: Pixels, seen: Segmentation) -> bool:
    """Whether the firm marks are lighter than what is around them, or the ground itself looks inked in."""
    detail = detail_of(pixels)[(seen.ink > SURE) & seen.page]
    lighter, darker = (np.count_nonzero(sign * detail > contrast_of(pixels) / 2) for sign in (1, -1))
    return bool(lighter > darker or seen.ground[..., Ground.SOLID].mean() > 1 - LIKELY)


def _read_marks(
    network: InkNet, original: Pixels, view: Segmentation, trial: Segmentation, faint: float
) -> Artwork:
    pixels = filters.scaled(original, _reading_scale(trial, original.shape))
    close = segment(network, pixels, faint)
    # The overview knows what an area is, and the close view where it ends; each is sure where it knows.
    ground_logits = (close.ground_logits + filters.resize(view.ground_logits, close.ground_logits.shape)) / 2
    # A firm line that runs on from sure ink gets the benefit of the doubt.
    firm = Blobs.of(-detail_of(pixels) > FIRM * contrast_of(pixels))
    favour = firm.mask(firm.count(close.ink > SURE) >= SURE_PIXELS)
    # So does a line that the close view alone takes for the edge of a pale desk.
    mistaken = close.ground[..., Ground.SURROUND] * filters.resize(view.page, ground_logits.shape)
    favour = np.maximum(favour, filters.resize(mistaken, pixels.shape), dtype=np.float32)
    seen = Segmentation(close.ink_logits + math.log(faint) + FIRM_BIAS * favour, ground_logits)
    ground = seen.ground
    # From close by, the inside of a large shape looks like dark paper.
    inside = filters.resize(filters.erode(view.ground[..., Ground.SOLID], filters.NEARBY), ground.shape)
    solid = filters.resize(np.maximum(ground[..., Ground.SOLID], inside), pixels.shape)
    ink = np.maximum(seen.ink, filters.erode(solid, filters.TOUCHING))
    darkness = sure_marks(np.where(seen.page, ink, ink.clip(max=SURE)))  # a mark must be sure on the page
    darkness = without_dust(darkness, original)
    # A gap between two passes of a pencil must be sure too, or they are one line.
    gaps = Blobs.of(darkness < 0.5, connectivity=4)
    darkness[gaps.mask(gaps.count(darkness < 1 - SURE) == 0)] = SURE

    inked = darkness >= 0.5
    colours = balanced(pixels, seen.bare)
    if faint < 1 and inked.any():
        contrast = filters.dilate(255 - filters.weakest(colours), filters.NEARBY)
        darkness *= contrast >= np.percentile(contrast[inked], FIRM_LINES) * FAINT_STEP * (1 / faint - 1)
    # The overview misses narrow colouring, and the close view alone would take a stain for it.
    vivid = filters.resize(filters.strongest(colours) - filters.weakest(colours), ground.shape) > VIVID
    tinted = (ground[..., Ground.TINT] > LIKELY) | vivid & (close.ground[..., Ground.TINT] > LIKELY / 3)
    tints, darkness = find_tints(colours, tinted, darkness)
    # In printer's black, outlines are exact, and the shapes alone tell lines from areas, as in digital art.
    printed = inked.any() and np.median(filters.strongest(colours)[inked]) < JET_BLACK
    to_pixels = filters.scaling(pixels.shape, original.shape)
    return Artwork(darkness, colours, "a drawing on paper", tints, None if printed else solid, to_pixels)


def _reading_scale(trial: Segmentation, shape: tuple[int, ...]) -> float:
    """The factor that brings the lines within the widths that the network knows best."""
    size, trial_scale = math.prod(shape[:2]), len(trial.ink_logits) / shape[0]
    solid = filters.resize(trial.ground[..., Ground.SOLID], trial.ink_logits.shape) > 0.5
    widths = filters.line_widths(filters.depth(np.pad((trial.ink_logits > 0) & ~solid & trial.page, 1)))
    wide = (float(np.percentile(widths, WIDE_LINES)) if len(widths) else 0) - THINNEST_LINE
    enlarged = np.clip(math.sqrt(FEWEST_PIXELS / size), 1, 2)
    return float(min(enlarged, WIDEST_LINE * trial_scale / wide) if wide > 0 else enlarged)


def sure_marks(ink: Darkness, sure: float = SURE) -> Darkness:
    """Without the marks that are nowhere more probable than this."""
    marks = Blobs.of(ink >= 0.5)
    return marks.keep(ink, marks.count(ink > sure) >= SURE_PIXELS)

"""What kind of picture this is: made on a computer, a photo of paper, or a photograph of a scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.light import Light

CALM = 24  # levels within five pixels; more is the edge of a mark
LIGHT_DETAIL = 0.25  # as a share of dark detail; either this...
MIDDLE_TONES = 0.2  # ...or this share of the frame makes a scene
RINGING = 12  # levels that JPEG leaves around a flat colour


def flat_page(pixels: Pixels) -> Pixels | None:
    """The page's colour, a level a channel, if the picture consists of a few flat colours."""
    grey = filters.grey(pixels)
    counts = filters.histogram(grey)
    peaks = _around(counts, 1)
    flat = (peaks > 0.6 * _around(counts, 8)) & (peaks > 0.002 * grey.size)
    if not flat.any():
        return None
    on_frame = _around(np.bincount(filters.rim(grey), minlength=256).astype(float), 1)
    # The page is both large and at the frame; between two such colours, it is the lighter.
    votes = flat * (peaks / grey.size + 0.45 * on_frame / len(filters.rim(grey))) * np.linspace(0.55, 1, 256)
    level = int(np.argmax(votes + counts / grey.size / 100))
    between = np.asarray(cv2.LUT(grey, (_around(flat.astype(float), RINGING) == 0).view(np.uint8))).view(bool)
    calm = filters.spread(grey, filters.square(5)) <= CALM
    graded = np.count_nonzero(between & calm | filters.erode(between, filters.square(11)))
    marked = grey.size - _around(counts, RINGING)[level]
    if peaks[flat].sum() < 0.25 * grey.size or graded > np.clip(
        0.25 * marked, 0.015 * grey.size, 0.06 * grey.size
    ):
        return None
    if pixels.ndim == 2:
        return np.array([level], np.uint8)
    on_page = np.abs(grey[::2, ::2].astype(np.int16) - level) <= 1
    sample = pixels[::2, ::2][on_page] if on_page.any() else pixels[grey == level]
    return np.asarray(np.median(sample[:: 1 + len(sample) // 500], axis=0), np.uint8)


def _around(counts: NDArray[np.float64], reach: int) -> NDArray[np.float64]:
    return np.convolve(counts, np.ones(2 * reach + 1), "same")


def light_on_dark(pixels: Pixels) -> bool:
    """Whether the marks in a photo are lighter than what they are drawn on."""
    grey = filters.thumbnail(filters.grey(pixels), 500)
    if np.median(grey) > 150:
        return False
    marks = filters.blur(grey, 1).astype(np.float32) - cv2.medianBlur(grey, 31)
    return bool(np.square((marks - 6).clip(0)).sum() > 2 * np.square((-marks - 6).clip(0)).sum())


def inverted(pixels: Pixels) -> Pixels:
    """Light for dark, keeping each hue."""
    if pixels.ndim == 2:
        return 255 - pixels
    shift = np.int16(255) - filters.weakest(pixels) - filters.strongest(pixels)
    return (pixels + shift[..., None]).astype(np.uint8)


def is_scene(pixels: Pixels, light: Light, paper: Mask, was_dark: bool = False) -> bool:
    """Paper is even and has only dark marks on it. A scene has light detail too, and broad middle tones.

    Less is asked of a picture that `was_dark` before inverting: more of those are scenes than blackboards.
    """
    small = filters.blur(filters.thumbnail(pixels, 300), 0.8)
    lit, on_paper = filters.resize(light, small.shape), filters.resize(paper, small.shape)
    if not _like_a_sheet(lit, on_paper):
        return True
    grey = filters.grey(small)
    contrast = np.asarray(1 - grey / filters.grey(lit), np.float32)
    if np.mean(((contrast < 0.08) | (contrast > 0.6))[on_paper]) < 0.45:  # little is either bare or ink
        return True
    broad = filters.opening(contrast, filters.square(9))
    middle = (broad > 0.1) & (broad < 0.65) & on_paper
    backdrop = filters.rim(grey)
    if np.mean(backdrop == np.median(backdrop)) > 0.8 and middle.sum() > 0.3 * (contrast > 0.1).sum():
        return True  # a shaded object, cut out on a plain backdrop
    detail = _light_detail(grey, contrast, broad, on_paper) / LIGHT_DETAIL
    tones = middle.mean() / MIDDLE_TONES * (1 if detail > 0.1 else 0.4)  # colouring-in has no light detail
    return bool(detail + tones > (0.6 if was_dark else 1))


def _like_a_sheet(lit: Light, on_paper: Mask) -> bool:
    """Convex and of one hue; and pale, if there is a desk around it."""
    if on_paper.mean() < 0.1:
        return False
    hull = cv2.convexHull(cv2.findNonZero(on_paper.view(np.uint8)))
    logs = np.log(lit[on_paper] + 20).reshape(on_paper.sum(), -1)
    pale = on_paper.mean() > 0.9 or np.ptp(logs.mean(axis=0)) < 0.7
    return bool(
        pale and on_paper.sum() > 0.85 * cv2.contourArea(hull) and np.std(logs[:, 0] - logs[:, -1]) < 0.12
    )


def _light_detail(grey: Pixels, contrast: Darkness, broad: Darkness, on_paper: Mask) -> float:
    """How much stands out lighter than its surroundings, against how much stands out darker."""
    ink = contrast > 0.45
    # Beside firm ink the paper itself is light detail, so that part is counted by its ink alone.
    apart = ~filters.dilate(ink | ~on_paper, filters.square(9))
    detail = (grey.astype(np.float32) - cv2.medianBlur(grey, 15))[apart]
    grain = max(4, 3 * float(np.median(np.abs(detail)))) if apart.any() else 4
    lighter, darker = (np.square((sign * detail - grain).clip(0)).sum() for sign in (1, -1))
    inked = 20 * ink.sum() + 200 * (ink & (broad < 0.08)).sum()  # a line on bare paper counts most
    return float(lighter / (darker + inked + 0.02 * grain**2 * grey.size))


def is_dithered(pixels: Pixels) -> bool:
    """Whether black and white alternate so finely that they stand for tones."""
    grey = filters.grey(pixels)
    flips = np.abs(grey[1::4].astype(np.int16) - grey[:-1:4]) > 128
    return min(grey.shape) >= 100 and bool(flips.mean() > 0.2)


def has_tones(pixels: Pixels) -> bool:
    """Whether brightness ranges further than a lamp or a shadow would take a blank sheet."""
    low, high = np.percentile(filters.thumbnail(filters.grey(pixels), 64), [1, 99])
    return bool(high - low > 100 and low < 0.25 * high)

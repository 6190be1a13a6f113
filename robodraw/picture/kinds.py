"""What kind of picture this is: made on a computer, a photo of paper, or a photograph of a scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.ink import Mask
from robodraw.picture import filters
from robodraw.picture.files import Pixels
from robodraw.picture.light import Light

CALM = 24  # levels within five pixels; more is the edge of a mark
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


def is_scene(pixels: Pixels, light: Light, paper: Mask) -> bool:
    """Paper is even and has only dark marks on it. A scene has light detail too, and broad middle tones."""
    small = filters.blur(filters.thumbnail(pixels, 300), 0.8)
    grey, lit, on_paper = (
        filters.grey(small),
        filters.resize(light, small.shape),
        filters.resize(paper, small.shape),
    )
    if on_paper.mean() < 0.1:
        return True
    hull = cv2.convexHull(cv2.findNonZero(on_paper.view(np.uint8)))
    hues = np.log(lit[on_paper] + 20).reshape(on_paper.sum(), -1)
    if on_paper.sum() < 0.85 * cv2.contourArea(hull) or np.std(hues[:, 0] - hues[:, -1]) > 0.12:
        return True
    contrast = 1 - grey / filters.grey(lit)
    # Beside solid ink the paper itself is the light detail, and a thumbnail blurs the two into grey.
    apart = ~filters.dilate((contrast > 0.6) | ~on_paper, filters.square(9))
    middle = filters.opening(contrast, filters.square(9)) > 0.1
    detail = (grey.astype(np.float32) - cv2.medianBlur(grey, 15))[apart]
    grain = max(4, 3 * float(np.median(np.abs(detail)))) if apart.any() else 0
    lighter, darker = (np.square((sign * detail - grain).clip(0)).sum() for sign in (1, -1))
    darker += 30 * (contrast > 0.6).sum() + 0.02 * grey.size
    return bool(lighter / darker / 0.25 + (middle & apart).mean() / 0.2 > 1)

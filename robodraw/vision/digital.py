"""A picture made on a computer to darkness: black lines on white come through exactly as they are."""

import cv2
import numpy as np

from robodraw.core.ink import Darkness
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.ruling import ruling, tell_dropped
from robodraw.vision.specks import despeckle

FAINTEST_INK = 8  # levels of 255; less is a blank page
FAINT_LINE = 0.2  # of the darkest ink: above JPEG's ringing, below a hairline's anti-aliasing


def difference(pixels: Pixels, page: Pixels) -> Pixels:
    """How far each pixel is from the page's colour in its furthest channel, so that yellow counts too."""
    blank = np.tile(page, (len(pixels), pixels.shape[1])).reshape(pixels.shape)
    return filters.strongest(np.asarray(cv2.absdiff(pixels, blank), np.uint8))


def flat_darkness(contrast: Pixels) -> Darkness:
    """From the `difference` to the page: the darkest ink becomes 1, and faint lines are brought up to it."""
    contrast = _unblocked(contrast)
    counts = filters.histogram(contrast)
    highest = int(np.flatnonzero(counts)[-1])
    if highest < FAINTEST_INK:
        return np.zeros(contrast.shape, np.float32)
    marked = np.cumsum(counts[highest // 4 :])
    strength = highest // 4 + int(np.searchsorted(marked, 0.95 * marked[-1]))
    if strength < 230:
        contrast = np.asarray(cv2.convertScaleAbs(contrast, alpha=255 / strength), np.uint8)
    return despeckle(_with_faint_lines(contrast, max(FAINT_LINE, FAINTEST_INK / 2 / strength)))


def _unblocked(contrast: Pixels) -> Pixels:
    """Smooth a picture that was enlarged by repeating its pixels: the pen would follow every step."""
    down = _block_size(contrast)
    if not down or abs(_block_size(np.ascontiguousarray(contrast.T)) - down) > 0.1:
        return contrast
    return filters.blur(contrast, 0.45 * down)


def _block_size(contrast: Pixels) -> float:
    """The beat, from 2 to 6 rows, at which rows differ from the next; 0 if there is none."""
    if len(contrast) < 200:
        return 0
    changes = cv2.absdiff(contrast[1:], contrast[:-1])[:, ::2].sum(axis=1, dtype=np.int32)
    spectrum = np.abs(np.fft.rfft(changes, 4 * len(changes)))
    beats = spectrum > max(0.5 * spectrum[0], 5 * np.sort(spectrum)[len(spectrum) // 2])
    beats[: len(spectrum) // 30] = False  # the drawing's own coarse shape
    beat = 4 * len(changes) / beats.argmax() if beats.any() else 0
    return float(beat) if beat < 6.5 else 0


def _with_faint_lines(contrast: Pixels, floor: float) -> Darkness:
    """Put the edge of a hairline or a grey line at half of its own peak, where it would be lost."""
    darkness = contrast * np.float32(1 / 255)
    lowest = round(255 * floor)
    faint = (contrast >= lowest) & (contrast < 140) & (filters.dilate(contrast, filters.square(3)) < 190)
    if not faint.any():
        return darkness
    hairline = contrast - filters.opening(contrast, filters.square(3)) >= lowest
    narrow = contrast - filters.opening(contrast, filters.square(widest_line(contrast.shape))) >= lowest
    crests = faint & (hairline | narrow & (filters.dilate(contrast, filters.square(3)) - contrast < 6))
    if crests.sum() < 4:
        return darkness
    if crests.sum() > 4 * max(crests.shape) and (rules := ruling(darkness, floor / 2)) is not None:
        tell_dropped()
        darkness[darkness < rules + floor / 2] = 0
        crests &= darkness > 0
    peak = filters.dilate(contrast * crests, filters.square(3))
    near = peak > 0
    lifted = darkness.copy()
    lifted[near] = np.minimum(darkness[near] * 230 / peak[near], 1)
    # Ringing and smudges leave short crests with no firm ink in them.
    marks = Blobs.of(lifted >= 0.5)
    real = marks.mask((marks.extents > 10) | (marks.count(darkness >= 0.5) > 0))
    return np.where(real, lifted, darkness)


def widest_line(shape: tuple[int, ...]) -> float:
    """A pale mark wider than this is an area of colour."""
    return max(9, max(shape[:2]) / 60)

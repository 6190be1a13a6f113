"""A photo or scan of paper to darkness, under uneven light, grain and JPEG."""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.light import Light, paper_light, survey
from robodraw.vision.pencil import bridges, merge_overdrawn
from robodraw.vision.ruling import ruling, tell_dropped
from robodraw.vision.specks import despeckle

__all__ = ["clean_paper", "paper_darkness", "paper_light"]

FAINTEST_LINE = 0.03  # of the paper's brightness
GRAIN_MARGIN = 3.0  # standard deviations of the grain that a line's edge stands above
CLEAR_SIGNAL = 16  # smoothing stops once typical ink stands this many deviations above the grain
SMOOTHING_GAIN = 1.05  # or once more of it clears firm ink by less than this factor
PENCIL = 0.5  # paler lines than this are grainy in themselves
SOLID_INK = 0.8  # ink this dark does not skip


def paper_darkness(pixels: Pixels, known: Mask | None = None) -> Darkness:
    """The marks just as they lie on the paper. `known` is False where something else is in view."""
    return _darkness(pixels, *survey(pixels, known), tidy=False)


def clean_paper(pixels: Pixels, light: Light, paper: Mask) -> Darkness:
    """The drawing as it was meant: without ruled lines, and with broken and overdrawn lines mended."""
    return _darkness(pixels, light, paper, tidy=True)


def _darkness(pixels: Pixels, light: Light, paper: Mask, tidy: bool) -> Darkness:
    if not paper.any():
        return np.zeros(paper.shape, np.float32)
    contrast, grain, strength = _smoothed(_contrast(pixels, light) * paper, paper)
    # Close rules pass for coarse grain; only the spread among the brightest pixels is free of them.
    fine_grain = min(grain, float(np.ptp(np.percentile(_sample(contrast, paper), [3, 25]))))
    rules = ruling(contrast, max(GRAIN_MARGIN * fine_grain, FAINTEST_LINE)) if tidy else None
    grain = grain if rules is None else fine_grain
    brightness = filters.grey(light)
    dimness = np.maximum(np.float32(np.median(_sample(brightness, paper))) / brightness, 1)
    floor = np.maximum(GRAIN_MARGIN * grain * dimness, FAINTEST_LINE)
    if rules is not None and pixels.ndim == 3:
        channel = _rules_own_channel(_taken(pixels, light), contrast, rules, floor)
        if channel is not None:
            return _darkness(pixels[..., channel], light[..., channel], paper, tidy)
    if rules is not None:
        tell_dropped()
        floor = np.maximum(floor, floor / 2 + rules)
        strength = _strength(contrast, contrast > 1.5 * floor)
    width = filters.line_width(contrast > np.maximum(strength / 2, floor))
    darkness = _levelled(contrast, np.maximum(0.8 * floor if rules is None else floor, 0.1 * strength), width)
    marks = Blobs.of(darkness >= 0.5)
    clear = contrast > np.maximum(1.5 * floor, 0.2 * strength)
    darkness = despeckle(marks.keep(darkness, marks.count(clear) > 0))
    if tidy and width > 8:  # a worn felt tip leaves hairlines along its edges
        darkness = filters.closing(darkness, filters.disc(min(width, max(paper.shape) / 80) / 4))
    if tidy and (strength < SOLID_INK or rules is not None):
        nib = min(width, max(paper.shape) / 150)
        darkness = np.maximum(merge_overdrawn(darkness, nib), bridges(darkness, nib, 3 * nib + 6))
    return _without_smudges(darkness, clear, contrast > np.maximum(2 * floor, 0.5 * strength), width)


def _taken(pixels: Pixels, light: Light) -> Light:
    """The share of the light that ink takes, in each channel."""
    return np.asarray(1 - pixels / light, np.float32)


def _contrast(pixels: Pixels, light: Light) -> Darkness:
    """Single channels are noisy, and count only for real colour."""
    taken = _taken(pixels, light)
    if pixels.ndim == 2:
        return taken
    return np.maximum(filters.grey(taken), 0.85 * filters.strongest(filters.blur(taken, 0.8)) - 0.05)


def _rules_own_channel(taken: Light, contrast: Darkness, rules: Darkness, floor: Darkness) -> int | None:
    """Coloured rules fade in the channel of their own colour. None if some of the writing would too."""
    written = contrast > 1.5 * floor + rules
    channel = int(np.argmin(taken[(rules > 0) & ~written].sum(axis=0)))
    faded = filters.blur(taken[..., channel], 0.8)[written] < 0.4 * contrast[written]
    return channel if written.any() and faded.mean() < 0.02 else None


def _smoothed(raw: Darkness, paper: Mask) -> tuple[Darkness, float, float]:
    """The contrast, smoothed no more than its grain asks for; the grain's deviation; the ink's strength."""
    best: tuple[Darkness, float, float] | None = None
    for sigma in (0.5, 0.9, 1.2, 1.6):
        contrast = filters.blur(raw, sigma)
        middle, grain = _grain(contrast, paper)
        contrast -= middle
        strength = _strength(contrast, contrast > max(5 * grain, FAINTEST_LINE))
        if best and best[2] > PENCIL and strength * best[1] < SMOOTHING_GAIN * best[2] * grain:
            break  # the grain is blotches, such as writing that shows through, and blur only costs detail
        best = contrast, grain, strength
        if strength > CLEAR_SIGNAL * grain and (strength > PENCIL or sigma > 0.5):
            break
    assert best
    return best


def _sample(plane: Darkness, paper: Mask) -> Darkness:
    values = plane[paper]
    return values[:: 1 + len(values) // 100_000]


def _grain(contrast: Darkness, paper: Mask) -> tuple[float, float]:
    """The median and the deviation of bare paper. Its bright side may be clipped, so the dark one counts."""
    sample = _sample(contrast, paper)
    low, middle = np.percentile(sample, [10, 40])
    middle, high = np.percentile(sample[sample < middle + 6 * (middle - low) + FAINTEST_LINE], [50, 80])
    return float(middle), float(high - middle) / 0.84


def _strength(contrast: Darkness, marked: Mask) -> float:
    """The contrast in the middle of the firmer lines."""
    return float(np.percentile(contrast[marked], 90)) if marked.any() else 0.0


def _levelled(contrast: Darkness, floor: Darkness, width: float) -> Darkness:
    """Put each line's edge, faint or firm, at half of its own peak."""
    peak = filters.blur(filters.dilate(contrast, filters.square(width + 4)), 1)
    # A faint line would stop short of a firm one that it meets, so along its crest less is enough.
    ridges = _ridges(contrast, max(width / 3, 1))
    crest = ridges > np.maximum(0.75 * filters.dilate(ridges, filters.square(3)), 0.15 * contrast)
    edge = np.maximum(peak * (0.53 - 0.3 * filters.blur(crest.astype(np.float32), 0.6)), floor)
    darkness: Darkness = (0.5 * contrast / edge).clip(0, 1)
    return darkness


def _ridges(contrast: Darkness, sigma: float) -> Darkness:
    """The strongest downward curvature, scaled so that a line of about `sigma` gives a third of its peak."""
    smooth = filters.blur(contrast, sigma)
    xx, yy, xy = (
        cv2.Sobel(smooth, cv2.CV_32F, *order, scale=sigma**2 / 4) for order in ((2, 0), (0, 2), (1, 1))
    )
    return np.asarray(np.sqrt((xx - yy) ** 2 / 4 + xy**2) - (xx + yy) / 2, np.float32)


def _without_smudges(darkness: Darkness, clear: Mask, firm: Mask, width: float) -> Darkness:
    """The smaller a mark, the firmer it must be: that keeps dots and long faint lines, and drops grain."""
    marks = Blobs.of(darkness >= 0.5)
    dots = (marks.count(firm) > 0) & (marks.areas >= min(0.3 * width**2, max(12, 0.1 * width**2)))
    lines = (marks.count(clear) > 2 * width) & (marks.extents > 6 * width + 6)
    # The first light passes of a sketch survive as short echoes beside the line that replaced them.
    long = marks.extents > 20 * width
    beside = marks.count(filters.depth(~marks.mask(long)) < 2 * width + 2) > 0.8 * marks.areas
    echoes = beside & ~long & (marks.count(firm) < 0.5 * marks.areas)
    return marks.keep(darkness, (dots | lines) & ~echoes)

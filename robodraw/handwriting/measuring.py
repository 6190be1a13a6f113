"""The baseline, the size and the slant of a person's characters, from where they stand on the page."""

import string
from collections.abc import Sequence

import numpy as np
from scipy.stats import theilslopes

from robodraw.core.drawing import Points, resample
from robodraw.handwriting.usual import usual
from robodraw.sources.text.glyph import CAP_HEIGHT
from robodraw.sources.text.hand import Hand

Strokes = list[Points]

ON_BASELINE = 0.03  # ems; a character whose usual bottom is this near stands on the baseline
MAY_DESCEND = "fjzGJQYZ"  # in some hands
DESCENT = 0.12  # ems; one of those does descend if it goes lower than this
TALL = 0.65  # ems; capitals, figures and ascenders vary least in size from hand to hand
EVENING = 0.6  # how far a letter is brought towards the size of its kind; alone, people write it less evenly
STEEP = 0.7  # ems across for each em up; a line that leans more is no stem


def in_ems(lines: Sequence[Sequence[tuple[str, Strokes]]], hand: Hand) -> list[list[Strokes]]:
    """From a page's levelled pixels to ems, with y up from the baseline, at the size of what `hand` holds."""
    standing = [_on_baseline(line) for line in lines]
    found = [
        (character, _heights(strokes))
        for line, stood in zip(lines, standing, strict=True)
        for (character, _), strokes in zip(line, stood, strict=True)
    ]
    em = _em(found, hand)
    sizes = _kind_sizes([(character, (top - bottom) / em) for character, (bottom, top) in found])
    return [
        [
            _settled(character, [stroke / em for stroke in strokes], sizes)
            for (character, _), strokes in zip(line, stood, strict=True)
        ]
        for line, stood in zip(lines, standing, strict=True)
    ]


def slant_of(shapes: Sequence[Strokes]) -> float:
    """The median lean of the lines that are near upright, in shapes with y up."""
    steps = np.concatenate([np.diff(resample(stroke, 0.1), axis=0) for shape in shapes for stroke in shape])
    steps = steps[np.abs(steps[:, 1]) > 1e-6]
    leans, slant = steps[:, 0] / steps[:, 1], 0.0
    for _ in range(3):  # the window follows the slant, or a steep one would be cut off on one side
        near = np.abs(leans - slant) < STEEP
        if near.any():
            slant = float(
                np.quantile(leans[near], 0.5, weights=np.abs(steps[near, 1]), method="inverted_cdf")
            )
    return float(np.clip(slant, -STEEP, STEEP))


def _stands(character: str) -> bool:
    known = usual(character)
    return known is not None and abs(known.bottom) <= ON_BASELINE and character not in MAY_DESCEND


def _on_baseline(line: Sequence[tuple[str, Strokes]]) -> list[Strokes]:
    """Each character from its own left end and the baseline, which is fitted to those that stand on it."""
    points = [np.concatenate(strokes) for _, strokes in line]
    feet = np.array([(each[:, 0].mean(), each[:, 1].max()) for each in points])
    stands = np.array([_stands(character) for character, _ in line])
    known = [usual(character) for character, _ in line]
    if not stands.any():  # then each says where the baseline would be, were it of the usual shape
        feet[:, 1] += [
            np.ptp(each[:, 1]) * form.bottom / (form.top - form.bottom) if form and not form.is_small else 0.0
            for each, form in zip(points, known, strict=True)
        ]
    if stands.sum() < sum(form is None for form in known) or not stands.any():
        stands = np.array([form is None or not form.is_small for form in known])
    x, y = feet[stands].T if stands.any() else feet.T
    slope = float(theilslopes(y, x)[0]) if len(x) >= 4 else 0.0
    shapes = []
    for (_, strokes), (middle, _), each in zip(line, feet, points, strict=True):
        nearest = np.argsort(np.abs(x - middle))[:7]
        baseline = np.median(y[nearest] + slope * (middle - x[nearest]))
        shapes.append([(stroke - (each[:, 0].min(), baseline)) * (1, -1) for stroke in strokes])
    return shapes


def _heights(strokes: Sequence[Points]) -> tuple[float, float]:
    y = np.concatenate(strokes)[:, 1]
    return float(y.min()), float(y.max())


def _em(found: list[tuple[str, tuple[float, float]]], hand: Hand) -> float:
    """Pixels to the em: by what the hand has already, or else by tall letters, or by any."""
    again, tall, others, foreign = [], [], [], []
    for character, (bottom, top) in found:
        known = usual(character)
        if known and known.is_small:
            continue
        if stored := hand.characters.get(character):
            height = np.median([np.ptp(np.concatenate(sample.strokes)[:, 1]) for sample in stored])
            again.append((top - bottom) / max(height, 0.05))
        if known is None:
            foreign.append(top - bottom)
        elif known.top >= TALL and _stands(character) and not known.dots:
            tall.append((top - bottom) / CAP_HEIGHT)
        else:
            others.append((top - bottom) / max(known.top - known.bottom, 0.05))
    for estimates in again, tall:
        if len(estimates) >= 3:
            return float(np.median(estimates))
    if len(foreign) > len(tall + others):
        return float(np.quantile(foreign, 0.8)) / CAP_HEIGHT
    if tall + others:
        return float(np.median(tall + others))
    return max(top - bottom for _, (bottom, top) in found) / 0.2 or 1.0  # a sheet of commas and quotes


def _kind(character: str) -> str:
    """Letters of one kind are about equally tall in any one hand."""
    for kind in "acemnorsuvwx", "bdhkl", "gpqy", "ABCDEFHIKLMNOPRSTUVWX", string.digits:
        if character in kind:
            return kind
    return ""


def _kind_sizes(heights: list[tuple[str, float]]) -> dict[str, float]:
    kinds: dict[str, list[float]] = {}
    for character, height in heights:
        kinds.setdefault(_kind(character), []).append(height)
    sizes = {kind: float(np.median(own)) for kind, own in kinds.items() if kind and len(own) >= 3}
    if string.digits in sizes:  # they come last on a sheet, where people run out of room
        sizes[string.digits] = max(sizes[string.digits], TALL)
    return sizes


def _settled(character: str, strokes: Strokes, sizes: dict[str, float]) -> Strokes:
    """Set down on the baseline if it belongs there, and evened in size. Its shape is not touched."""
    bottom, top = _heights(strokes)
    stands = _stands(character) or (character in MAY_DESCEND and bottom > -DESCENT)
    height = max(top - bottom, 0.05)
    scale = (sizes.get(_kind(character), height) / height) ** EVENING
    held = top if _kind(character) == "gpqy" else bottom
    if stands:
        rest = 0.0
    elif _kind(character) == "gpqy":  # their bowls are as high as the small letters
        rest = min(top, 1.05 * sizes.get(_kind("a"), top))
    else:
        rest = held
    return [(stroke - (0, held)) * scale + (0, rest) for stroke in strokes]

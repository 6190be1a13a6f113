"""Sharing a picture out among coloured pens."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Pen
from robodraw.core.ink import Darkness, Mask
from robodraw.core.pens import pen_for, rgb
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.pencil import bridges

Absorbed = NDArray[np.float32]  # (n, 3): the share of red, green and blue light that an ink takes

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
GREY = 0.06  # chroma that JPEG and white balance give to black
VIVID = 0.4  # chroma from which a colour is all hue: a pen's line is rarely as pure as its name
DISTINCT = 0.35  # colours that look closer than this are not worth a pen each
SAMPLES = 4000
TINT_IN_BLACK = 0.4  # a colour in a pen of another hue is hatched this much lighter, to keep lines legible


def separate(artwork: Artwork, wanted: list[Pen] | int) -> dict[Pen, Darkness]:
    """Every pen's share of the ink; some may have none."""
    if isinstance(wanted, list) and len(wanted) == 1:
        return {wanted[0]: artwork.darkness}
    mask = artwork.darkness >= 0.5
    width = filters.line_width(mask)
    inks = _ink_colours(artwork, mask, width)
    pens = _find_pens(_with_tints(inks, artwork), wanted) if isinstance(wanted, int) else wanted
    labels = np.zeros(mask.shape, np.uint8)
    labels[mask] = _nearest(_looks(inks), _looks(_of_pens(pens)))
    # Where two inks meet or cross, their blend looks like a third.
    settled = np.zeros_like(mask)
    marks = Blobs.of(mask)
    for index in range(len(pens)):
        pieces = Blobs.of(mask & (labels == index))
        mark_areas = np.zeros_like(pieces.areas)
        mark_areas[pieces.labels] = marks.areas[marks.labels]
        solid = pieces.count(filters.erode(pieces.labels > 0, filters.square(5))) > 4 * width
        settled |= pieces.mask(solid | (pieces.extents > 4 * width + 4) | (pieces.areas > mark_areas / 3))
    labels = filters.extend(labels, settled) if settled.any() else labels
    shares = {}
    for index, pen in enumerate(pens):
        share = artwork.darkness * (labels == index)
        # A line that another colour crosses goes on underneath it.
        shares[pen] = np.maximum(share, np.minimum(bridges(share, width, 4 * width + 4), artwork.darkness))
    return shares


def tint_pen(colour: Pixels, pens: list[Pen]) -> tuple[Pen, float]:
    """The pen for an area of flat colour, and the share of the paper that it should cover."""
    tint, inks = _absorbed(colour[None]), _of_pens(pens)
    index = int(_nearest(_looks(tint), _looks(inks))[0])
    hues = _looks(np.vstack([tint, inks[index]]))[:, :3]
    if np.linalg.norm(hues[1]) > DISTINCT and np.linalg.norm(hues[0] - hues[1]) < 2 * DISTINCT:
        return pens[index], float(tint.sum() / inks[index].sum())
    return pens[index], TINT_IN_BLACK * float(tint[0] @ LUMA)


def separate_tones(pixels: Pixels, wanted: list[Pen] | int) -> dict[Pen, Darkness]:
    """A photograph as each pen's tone, such that the inks add up to its colours."""
    if isinstance(wanted, list) and len(wanted) == 1:
        return {wanted[0]: filters.tone(pixels)}
    small = filters.thumbnail(pixels, 900)
    colours = _absorbed(small.reshape(small.shape[0] * small.shape[1], -1))
    pens = _photograph_pens(colours, wanted) if isinstance(wanted, int) else wanted
    weights = np.sqrt(LUMA + 0.2)
    inks = _of_pens(pens) * weights
    left, tones = colours * weights, np.zeros((len(pens), len(colours)), np.float32)
    # Least squares with tones from 0 to 1, a pen at a time. Darkest first, so that grey is drawn in black.
    for _ in range(8):
        for index in np.argsort(-inks.sum(axis=1)):
            ink = inks[index]
            tone = (tones[index] + (left @ ink - 0.01) / max(ink @ ink, 1e-3)).clip(0, 1)
            left -= np.outer(tone - tones[index], ink)
            tones[index] = tone
    planes = tones.reshape(-1, *small.shape[:2])
    return {pen: filters.resize(plane, pixels.shape) for pen, plane in zip(pens, planes, strict=True)}


def _absorbed(colours: NDArray[np.generic]) -> Absorbed:
    return np.broadcast_to(1 - colours.astype(np.float32) / 255, (len(colours), 3))


def _of_pens(pens: list[Pen]) -> Absorbed:
    return _absorbed(np.array([rgb(pen) for pen in pens]))


def _ink_colours(artwork: Artwork, mask: Mask, width: float) -> Absorbed:
    """The colour of each inked pixel, taken mostly from the middle of its line."""
    light = artwork.light
    if light is None:
        light = np.full(1, 255, np.float32)
    elif light.ndim == 3:  # a cast may be the lamp's, which ink shares, or the paper's, which ink hides
        light = np.sqrt(light * filters.strongest(light)[..., None])
    absorbed = (1 - artwork.colours / light).clip(0, 1).reshape(*mask.shape, -1)
    weight = (mask * (absorbed.sum(axis=2) ** 3 + 1e-4)).astype(np.float32)
    sigma = float(np.clip(width / 3, 0.8, 2 if artwork.light is None else 4))
    sums = filters.blur(absorbed * weight[..., None], sigma).reshape(absorbed.shape)[mask]
    inks = sums / filters.blur(weight, sigma)[mask][:, None]
    if artwork.light is not None and len(inks):  # a camera never sees ink as dark as it is
        inks *= np.clip(0.95 / np.percentile(inks, 99), 1, 1.35)
    return np.broadcast_to(inks.clip(0, 1), (len(inks), 3))


def _with_tints(inks: Absorbed, artwork: Artwork) -> Absorbed:
    sample = inks[:: 1 + len(inks) // SAMPLES]
    if artwork.tints is None:
        return sample
    areas = np.sqrt(np.bincount(artwork.tints.labels.ravel(), minlength=len(artwork.tints.colours))[1:])
    repeats = np.ceil(areas * SAMPLES / max(areas.sum(), 1)).astype(int)
    return np.vstack([sample, np.repeat(_absorbed(artwork.tints.colours[1:]), repeats, axis=0)])


def _looks(inks: Absorbed) -> NDArray[np.float32]:
    """Hue in three columns, which a thin or faint line shares with a firm one; then darkness."""
    chroma = (inks - inks.mean(axis=1, keepdims=True)) / np.maximum(inks.max(axis=1, keepdims=True), 0.05)
    amount = np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-6
    hue = chroma / amount * np.interp(amount, (GREY, VIVID), (0, 1))
    return np.column_stack([hue, 0.8 * inks @ LUMA]).astype(np.float32)


def _nearest(looks: NDArray[np.float32], centres: NDArray[np.float32]) -> NDArray[np.intp]:
    nearest: NDArray[np.intp] = (np.square(centres).sum(axis=1) - 2 * looks @ centres.T).argmin(axis=1)
    return nearest


def _clusters(looks: NDArray[np.float32], most: int) -> list[Mask]:
    """k-means, adding one centre at a time where it gains most, for as long as it is a distinct colour."""
    centres = looks.mean(axis=0, keepdims=True)
    candidates = looks[:: 1 + len(looks) // 200]
    to_candidates = np.square(looks[:, None] - candidates).sum(axis=2)
    while len(centres) < most:
        errors = np.square(looks - centres[_nearest(looks, centres)]).sum(axis=1)
        trial = np.vstack(
            [centres, candidates[np.minimum(to_candidates, errors[:, None]).sum(axis=0).argmin()]]
        )
        for _ in range(10):
            labels = _nearest(looks, trial)
            trial = np.array([looks[labels == label].mean(axis=0) for label in np.unique(labels)])
        gaps = np.linalg.norm(trial[:, None] - trial, axis=2) + np.eye(len(trial))
        if (
            len(trial) <= len(centres)
            or gaps.min() < DISTINCT
            or np.bincount(labels).min() < len(looks) / 200
        ):
            break
        centres = trial
    labels = _nearest(looks, centres)
    return [labels == label for label in np.unique(labels)]


def _find_pens(inks: Absorbed, count: int) -> list[Pen]:
    """Lightest first: a dark pen may cross a light one's line without fouling its tip."""
    found = []
    for members in _clusters(_looks(inks), count):
        darkness = inks[members] @ LUMA
        found.append(inks[members][darkness >= np.median(darkness)].mean(axis=0))
    pens = [pen_for((255 * (1 - ink)).tolist()) for ink in sorted(found, key=lambda ink: float(ink @ LUMA))]
    names = [pen.name for pen in pens]
    return [
        pen._replace(name=f"{pen.name} {pen.colour}") if names.count(pen.name) > 1 else pen for pen in pens
    ]


def _photograph_pens(colours: Absorbed, count: int) -> list[Pen]:
    """Black for the shadows, and the commonest hues at full strength."""
    sample = colours[:: 1 + len(colours) // SAMPLES]
    pure = sample - sample.min(axis=1, keepdims=True)
    pure = pure[pure.max(axis=1) > 0.1]
    if count == 1 or len(pure) < len(sample) / 100:
        return [Pen()]
    return [*_find_pens(0.1 + 0.8 * pure / pure.max(axis=1, keepdims=True), count - 1), Pen()]

"""Sharing a picture's pixels out among coloured pens."""

import cv2
import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.ink import Darkness, Mask
from robodraw.core.pens import MOST_PENS, Pen, rgb
from robodraw.sources.colours import assign_pens
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.palette import LUMA, RAREST, SAMPLES, Absorbed, absorbed, distinct_colours, vividness

Wanted = tuple[Pen, ...] | int

VOTES = 1000  # that a picture's colours share by how much of each there is
CROSSING = 4  # line widths: the most that two lines share where they cross
DIRECTIONS = 12  # in which a line is followed through a crossing
SAME_HUE = 0.75  # the cosine between a tint's hue and a pen's, from which that pen can colour it in
TINT_IN_BLACK = 0.4  # a colour in a pen of another hue is hatched this much lighter, to keep lines legible
TONE_COST = 0.01  # a pen that would gain less than this is not used, which keeps tones clean

TINY = 1e-3  # of the light: under a level, and it keeps white from dividing by zero
PEN_RANGE = (0.1, 0.9)  # the least and the most of a channel that real ink takes
LONGEST_REACH = 20  # px to each side of a crossing; more is slow, and only solid areas would ask for it
DULLNESS = 0.3  # of the light: the most by which a picture is taken to have dulled a colour
TONE_SIDE = 900  # px at which a photograph is shared out
TONE_ROUNDS = 8  # after which the shares have settled
COLOURFUL = 0.1  # the chroma from which a pixel of a photograph has a hue


def separate(artwork: Artwork, wanted: Wanted) -> tuple[dict[Pen, Darkness], list[Pen]]:
    """Every pen's share of the ink, which may be none; and the pen for each tint."""
    tints = absorbed(artwork.tints.colours[1:]) if artwork.tints else np.empty((0, 3), np.float32)
    if not isinstance(wanted, int) and len(wanted) == 1:
        return {wanted[0]: artwork.darkness}, [wanted[0]] * len(tints)
    mask = artwork.darkness >= 0.5
    width = filters.line_width(mask)
    inks, members = tints[:0], np.empty(0, np.int64)
    if mask.any():
        inks, members = distinct_colours(_ink_colours(artwork, mask, width), MOST_PENS)
    amounts = np.bincount(members)
    if artwork.tints:
        areas = np.bincount(artwork.tints.labels.ravel(), minlength=len(tints) + 1)[1:]
        amounts = np.concatenate([amounts, 2 * width * np.sqrt(np.pi * areas)])  # as much as an outline
    pens, chosen = _choose_pens(np.vstack([inks, tints]), amounts, wanted)
    labels = np.zeros(mask.shape, np.uint8)
    labels[mask] = chosen[members]
    labels = _settled(labels, mask, width)
    shares = {pen: _share(artwork.darkness, labels == index, width) for index, pen in enumerate(pens)}
    return shares, [pens[index] for index in chosen[len(inks) :]]


def tint_coverage(colour: Pixels, pen: Pen) -> float:
    """The share of the paper that this pen should cover to stand for a flat colour."""
    both = np.vstack([absorbed(colour[None]), absorbed(np.array([rgb(pen)]))])
    (tint, ink), hues = both, both - both.mean(axis=1, keepdims=True)
    if vividness(both).min() > 0 and hues[0] @ hues[1] > SAME_HUE * np.linalg.norm(hues, axis=1).prod():
        return float(tint.sum() / ink.sum())
    return TINT_IN_BLACK * float(tint @ LUMA)


def separate_tones(pixels: Pixels, wanted: Wanted) -> dict[Pen, Darkness]:
    """A photograph as each pen's tone, such that the inks add up to its colours."""
    if not isinstance(wanted, int) and len(wanted) == 1:
        return {wanted[0]: filters.tone(pixels)}
    small = filters.thumbnail(pixels, TONE_SIDE)
    colours = absorbed(small.reshape(small.shape[0] * small.shape[1], -1))
    pens = _photograph_pens(colours, wanted) if isinstance(wanted, int) else wanted
    weights = np.sqrt(LUMA + LUMA.mean() / 2)  # the eye's, evened out so that blue still counts
    inks = absorbed(np.array([rgb(pen) for pen in pens])) * weights
    left, tones = colours * weights, np.zeros((len(pens), len(colours)), np.float32)
    # Least squares with tones from 0 to 1, a pen at a time. Darkest first, so that grey is drawn in black.
    for _ in range(TONE_ROUNDS):
        for index in np.argsort(-inks.sum(axis=1)):
            ink = inks[index]
            tone = (tones[index] + (left @ ink - TONE_COST) / max(ink @ ink, TINY)).clip(0, 1)
            left -= np.outer(tone - tones[index], ink)
            tones[index] = tone
    planes = tones.reshape(-1, *small.shape[:2])
    return {pen: filters.resize(plane, pixels.shape) for pen, plane in zip(pens, planes, strict=True)}


def _choose_pens(inks: Absorbed, amounts: np.typing.ArrayLike, wanted: Wanted) -> tuple[list[Pen], Indices]:
    """The pens, and which draws each ink. Found ones go lightest first, so that no tip is fouled."""
    if not isinstance(wanted, int):
        # A blue pen's line is a dull blue in a picture, yet it is to get the blue pen and not the black.
        pure = inks - inks.min(axis=1, keepdims=True)
        pure /= pure.max(axis=1, keepdims=True).clip(TINY)
        inks = inks + (np.maximum(pure, inks - DULLNESS) - inks) * np.sqrt(vividness(inks))
    votes = np.ceil(VOTES * np.divide(amounts, np.sum(amounts))).clip(1).astype(int)
    colours = np.rint(255 * (1 - inks.clip(0, 1))).astype(np.uint8)
    pens, chosen = assign_pens(colours.repeat(votes, axis=0), wanted)
    chosen = chosen[np.cumsum(votes) - 1]
    if not isinstance(wanted, int):
        return pens, chosen
    order = np.argsort([-(rgb(pen) @ LUMA) for pen in pens])
    return [pens[index] for index in order], np.argsort(order)[chosen]


def _ink_colours(artwork: Artwork, mask: Mask, width: float) -> Absorbed:
    """The colour of each inked pixel, taken mostly from the middle of its line."""
    taken = np.atleast_3d(1 - artwork.colours / np.float32(255))
    weight = (mask * (taken.sum(axis=2) ** 3 + TINY**2)).astype(np.float32)
    sigma = max(min(width, CROSSING**2) / CROSSING, 1)
    sums = filters.blur(taken * weight[..., None], sigma).reshape(taken.shape)[mask]
    inks = sums / filters.blur(weight, sigma)[mask][:, None]
    return np.broadcast_to(inks.clip(0, 1), (len(inks), 3))


def _settled(labels: Pixels, mask: Mask, width: float) -> Pixels:
    """Where two inks meet or cross, their blend looks like a third; it goes to its neighbours."""
    settled = np.zeros_like(mask)
    marks = Blobs.of(mask)
    for label in np.unique(labels[mask]):
        pieces = Blobs.of(mask & (labels == label))
        mark_areas = np.zeros_like(pieces.areas)
        mark_areas[pieces.labels] = marks.areas[marks.labels]
        settled |= pieces.mask((pieces.extents > CROSSING * (width + 1)) | (pieces.areas > mark_areas / 3))
    return filters.extend(labels, settled) if settled.any() else labels


def _share(darkness: Darkness, own: Mask, width: float) -> Darkness:
    """One pen's ink. A line that another colour crosses goes on underneath it."""
    lines, reach = own & (darkness >= 0.5), round(min(CROSSING * (width + 1) / 2, LONGEST_REACH))
    if not lines.any():
        return darkness * own
    for angle in np.linspace(0, np.pi, DIRECTIONS, endpoint=False):
        x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
        run = np.zeros((2 * reach + 1,) * 2, np.uint8)
        cv2.line(run, (reach - x, reach - y), (reach + x, reach + y), (1,))
        own = own | filters.closing(lines, run | run[::-1, ::-1])
    return darkness * own


def _photograph_pens(colours: Absorbed, count: int) -> list[Pen]:
    """Black for the shadows, and the commonest hues at full strength."""
    sample = colours[:: 1 + len(colours) // SAMPLES]
    pure = sample - sample.min(axis=1, keepdims=True)
    pure = pure[pure.max(axis=1) > COLOURFUL]
    if count == 1 or len(pure) < RAREST * len(sample):
        return [Pen()]
    hues, members = distinct_colours(
        PEN_RANGE[0] + np.ptp(PEN_RANGE) * pure / pure.max(axis=1, keepdims=True), count - 1
    )
    return [*_choose_pens(hues, np.bincount(members), max(count - 1, 2))[0], Pen()]

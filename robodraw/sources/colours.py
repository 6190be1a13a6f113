"""Where colours become pens, for every kind of source."""

import logging

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.pens import Pen, pen_for, rgb

log = logging.getLogger(__name__)

Colours = NDArray[np.uint8]  # (n, 3)

MOST_UNASKED_PENS = 8
SAME_COLOUR = 40  # as a distance in RGB
NEARLY_WHITE = 240


def assign_pens(colours: Colours, asked: tuple[Pen, ...] | int | None) -> tuple[list[Pen], Indices]:
    """The pens, and which of them draws each mark. With none `asked` for, each clear colour gets its own."""
    if isinstance(asked, tuple):
        return list(asked), nearest(colours, np.array([rgb(pen) for pen in asked]))
    inks = main_colours(colours, asked or MOST_UNASKED_PENS + 1)
    if too_many := asked is None and len(inks) > MOST_UNASKED_PENS:
        log.info("There are too many colours for a pen each, so one pen draws all; --pens picks several.")
    if asked == 1 or too_many or inks.min() > NEARLY_WHITE:
        return [Pen()], np.zeros(len(colours), np.int64)
    pens = [pen_for(ink) for ink in inks]
    names = [pen.name for pen in pens]
    pens = [Pen(f"{name} {code}" if names.count(name) > 1 else name, code) for name, code in pens]
    return pens, nearest(colours, inks)


def main_colours(colours: Colours, most: int) -> Indices:
    """The commonest colour, then each time the one that those so far serve worst."""
    palette, _, uses = _palette(colours)
    alike = palette // 32 @ (64, 8, 1)
    pooled = np.bincount(alike, uses)[alike] + uses  # the shades of one colour count together
    inks = [palette[np.argmax(pooled)]]
    gaps = np.full(len(palette), np.inf)
    while len(inks) < most:
        gaps = np.minimum(gaps, np.linalg.norm(palette - inks[-1], axis=1))
        if gaps.max() < SAME_COLOUR:
            break
        inks.append(palette[np.argmax((gaps >= SAME_COLOUR) * gaps**2 * np.sqrt(pooled))])
    return np.array(inks)


def nearest(colours: Colours, inks: Indices) -> Indices:
    """Which of the inks each colour is most like."""
    palette, place, _ = _palette(colours)
    gaps = palette[:, None] - inks
    unlike = (gaps**2).sum(axis=2) - 0.25 * gaps.sum(axis=2) ** 2  # hue counts for more than lightness
    return np.asarray(unlike.argmin(axis=1)[place])


def _palette(colours: Colours) -> tuple[Indices, Indices, Indices]:
    """The different colours, each mark's place among them, and how often each is used."""
    packed, place, uses = np.unique(colours @ (1 << 16, 1 << 8, 1), return_inverse=True, return_counts=True)
    return packed[:, None] >> (16, 8, 0) & 255, place, uses

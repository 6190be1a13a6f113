"""Which of an SVG's layers are drawn, and with which pens."""

import logging
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robodraw.drawing import Indices, Pen
from robodraw.errors import RobodrawError
from robodraw.ink import Mask
from robodraw.picture.pens import parse_pens, pen_for, rgb
from robodraw.picture.svg.scene import NONE, FileLayer

log = logging.getLogger(__name__)

Colours = NDArray[np.uint8]  # (n, 3)

_MOST_UNASKED_PENS = 8
_SAME_COLOUR = 40  # as a distance in RGB


def choose_layers(layers: Sequence[FileLayer], wanted: str | None) -> Mask:
    """Whether each layer is drawn. The last entry, at index NONE, is for shapes outside every layer."""
    if wanted is None:
        notes = [
            layer.label.startswith("%") for layer in layers
        ]  # AxiDraw's mark for what is not to be plotted
        if any(notes):
            log.info("Left out the layers whose names start with %; name them in --layers to draw them.")
        return ~_with_sublayers(layers, notes)
    top = [layer for layer in layers if layer.parent == NONE]
    numbered = any(_number(layer) is not None for layer in top)
    chosen: list[FileLayer] = []
    whole_name = any(layer.label == wanted for layer in layers)  # it may hold a comma
    for word in [wanted] if whole_name else wanted.split(","):
        word = word.strip().lower()
        found = [
            layer for layer in layers if word and word in (layer.label.strip().lower(), layer.id.lower())
        ]
        if word.isdecimal():
            found += [
                layer
                for place, layer in enumerate(top, 1)
                if (_number(layer) if numbered else place) == int(word)
            ]
        if not found:
            names = ", ".join(
                repr(layer.label) if layer.label else str(place) for place, layer in enumerate(top[:20], 1)
            )
            advice = f"choose from {names}" if top else "it has none, so leave out --layers"
            raise RobodrawError(f"The SVG has no layer {word!r}; {advice}.")
        chosen += found
    return _with_sublayers(layers, [layer in chosen for layer in layers])


def choose_pens(
    colours: Colours, in_layer: Indices, layers: Sequence[FileLayer], wanted: str | None
) -> tuple[list[Pen], Indices]:
    """The pens, and which of them draws each mark."""
    asked = None if wanted is None else parse_pens(wanted)
    packed, colour_of, uses = np.unique(
        colours @ (1 << 16, 1 << 8, 1), return_inverse=True, return_counts=True
    )
    palette = packed[:, None] >> (16, 8, 0) & 255
    most = _MOST_UNASKED_PENS + 1 if asked is None else asked if isinstance(asked, int) else len(asked)
    inks = _main_colours(palette, uses, most)
    tops = np.array([*(_top(layers, index) for index in range(len(layers))), NONE])[in_layer]

    if asked is not None and most > 1 and len(inks) == 1:  # only the layers can tell the pens apart
        used, place = np.unique(tops, return_inverse=True)
        if len(used) == most and NONE not in used:
            return asked if isinstance(asked, list) else [
                _layer_pen(pen_for(inks[0]), layers, top) for top in used
            ], place
    if isinstance(asked, list):
        return asked, _nearest(palette, np.array([rgb(pen) for pen in asked]))[colour_of]
    if asked is None and len(inks) == most:
        log.info("The SVG has too many colours for a pen each, so one pen draws it; --pens picks several.")
    if asked == 1 or (asked is None and len(inks) == most) or inks.min() > 240:
        return [Pen()], np.zeros(len(colours), np.int64)

    pens, pen_of = [pen_for(ink) for ink in inks], _nearest(palette, inks)[colour_of]
    names = [pen.name for pen in pens]
    pens = [
        pen._replace(name=f"{pen.name} {pen.colour}") if names.count(pen.name) > 1 else pen for pen in pens
    ]
    if asked is None:
        pens, pen_of = _split_numbered(pens, pen_of, tops, layers)
        if len(pens) > 1:
            log.info("Using %d pens, by the SVG's colours and numbered layers; --pens 1 uses one.", len(pens))
    return pens, pen_of


def _split_numbered(
    pens: list[Pen], pen_of: Indices, tops: Indices, layers: Sequence[FileLayer]
) -> tuple[list[Pen], Indices]:
    """Plotter artists number a layer for each pen, so one colour in two numbered layers is two pens."""
    first_with: dict[int | None, int] = {None: NONE}
    numbered = np.array(
        [*(first_with.setdefault(_number(layer), i) for i, layer in enumerate(layers)), NONE]
    )[tops]
    pens = list(pens)
    for index, pen in enumerate(list(pens)):
        among = np.unique(numbered[(pen_of == index) & (numbered != NONE)])
        if len(among) > 1:
            pens[index] = _layer_pen(pen, layers, among[0])
            for top in among[1:]:
                pen_of[(pen_of == index) & (numbered == top)] = len(pens)
                pens.append(_layer_pen(pen, layers, top))
    return pens, pen_of


def _main_colours(palette: Indices, uses: Indices, most: int) -> Indices:
    """The commonest colour, then each time the one that those so far serve worst."""
    alike = palette // 32 @ (64, 8, 1)
    pooled = np.bincount(alike, uses)[alike] + uses  # the shades of one colour count together
    inks = [palette[np.argmax(pooled)]]
    gaps = np.full(len(palette), np.inf)
    while len(inks) < most:
        gaps = np.minimum(gaps, np.linalg.norm(palette - inks[-1], axis=1))
        if gaps.max() < _SAME_COLOUR:
            break
        inks.append(palette[np.argmax((gaps >= _SAME_COLOUR) * gaps**2 * np.sqrt(pooled))])
    return np.array(inks)


def _nearest(palette: Indices, inks: Indices) -> Indices:
    gaps = palette[:, None] - inks
    unlike = (gaps**2).sum(axis=2) - 0.25 * gaps.sum(axis=2) ** 2  # hue counts for more than lightness
    return np.asarray(unlike.argmin(axis=1))


def _layer_pen(pen: Pen, layers: Sequence[FileLayer], index: int) -> Pen:
    return pen._replace(name=f"layer {layers[index].label or index + 1}")


def _number(layer: FileLayer) -> int | None:
    match = re.match(r"\s*(\d{1,6})", layer.label)
    return int(match[1]) if match else None


def _top(layers: Sequence[FileLayer], index: int) -> int:
    return index if layers[index].parent == NONE else _top(layers, layers[index].parent)


def _with_sublayers(layers: Sequence[FileLayer], marked: list[bool]) -> Mask:
    marks = np.array([*marked, False])
    for index, layer in enumerate(layers):
        marks[index] |= marks[layer.parent]
    return marks

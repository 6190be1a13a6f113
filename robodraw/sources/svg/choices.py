"""Which of an SVG's layers are drawn, and with which pens."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from robodraw.core.drawing import Indices, Pen
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Mask
from robodraw.core.pens import pen_for
from robodraw.sources.colours import Colours, assign_pens, main_colours
from robodraw.sources.svg.tree import NONE, FileLayer

log = logging.getLogger(__name__)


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
    colours: Colours, in_layer: Indices, layers: Sequence[FileLayer], asked: tuple[Pen, ...] | int | None
) -> tuple[list[Pen], Indices]:
    """The pens, and which of them draws each mark: by its colour, and failing that by its layer."""
    tops = np.array([*(_top(layers, index) for index in range(len(layers))), NONE])[in_layer]
    used, place = np.unique(tops, return_inverse=True)
    count = len(asked) if isinstance(asked, tuple) else asked or 0
    if 1 < count == len(used) and NONE not in used and len(inks := main_colours(colours, count)) == 1:
        by_layer = [_layer_pen(pen_for(inks[0]), layers, top) for top in used]
        return list(asked) if isinstance(asked, tuple) else by_layer, place
    pens, pen_of = assign_pens(colours, asked)
    if asked is None and (len(pens) > 1 or len(main_colours(colours, 2)) == 1):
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

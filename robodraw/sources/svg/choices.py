"""Which of an SVG's layers are drawn, and with which pens."""

import logging
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from robodraw.core.drawing import Indices, Pen
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Mask
from robodraw.core.pens import pen_for
from robodraw.sources.colours import Colours, assign_pens, main_colours
from robodraw.sources.svg.document import INKSCAPE, tag
from robodraw.sources.svg.scene import NONE, FileLayer

log = logging.getLogger(__name__)

_DEFAULT_NAME = re.compile(r"(layer|ebene|calque|capa|livello|laag|camada)?[ _]?\d*", re.IGNORECASE)


def layer_groups(root: Element, wanted: str | None) -> dict[Element, FileLayer]:
    """Inkscape's layers or else the outermost groups, looking inside any that only wraps the rest.

    Any other group is a layer too if `--layers` names it.
    """
    every = root.findall(".//{*}g")
    marked = {group for group in every if group.get(f"{INKSCAPE}groupmode") == "layer"}
    groups = inner = [] if marked else [child for child in root if tag(child) == "g"]
    while len(inner) == 1:
        inner = [child for child in inner[0] if tag(child) == "g"]
    names = {word.strip().lower() for word in [wanted, *wanted.split(",")]} - {""} if wanted else set()
    named = (
        [group for group in every if names & {_label(group).lower(), group.get("id", "").lower()}]
        if names
        else []
    )
    return {
        group: FileLayer(
            _label(group), group.get("id", ""), NONE, group in marked, "data-pen" in group.attrib
        )
        for group in (*marked, *(inner or groups), *named)
    }


def _label(group: Element) -> str:
    return " ".join((group.get(f"{INKSCAPE}label") or group.get("data-name") or group.get("id", "")).split())


def choose_layers(layers: Sequence[FileLayer], wanted: str | None) -> Mask:
    """Whether each layer is drawn. The last entry, at index NONE, is for shapes outside every layer."""
    if wanted is None:
        notes = [
            layer.label.startswith("%") and not layer.is_pen for layer in layers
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
    if asked is None and NONE not in used and all(layers[top].is_pen for top in used):
        first = np.unique(place, return_index=True)[1]
        saved = [
            Pen(layers[top].label, pen_for(ink.tolist()).colour)
            for top, ink in zip(used, colours[first], strict=True)
        ]
        if (colours == colours[first][place]).all():  # or else it has been edited since
            return saved, place
    count = len(asked) if isinstance(asked, tuple) else asked or 0
    if 1 < count == len(used) and NONE not in used and len(inks := main_colours(colours, count)) == 1:
        by_layer = [_layer_pen(pen_for(inks[0]), layers, top) for top in used]
        return list(asked) if isinstance(asked, tuple) else by_layer, place
    pens, pen_of = assign_pens(colours, asked)
    if asked is None and (len(pens) > 1 or len(main_colours(colours, 2)) == 1):
        pens, pen_of = _split_numbered(pens, pen_of, tops, layers)
        if len(pens) > 1:
            log.info("Using %d pens, by the SVG's colours and numbered layers; --pens 1 uses one.", len(pens))
    if len(pens) > 1 and not isinstance(asked, tuple):
        pens = _named_by_layer(pens, pen_of, tops, layers)
    return pens, pen_of


def _named_by_layer(
    pens: list[Pen], pen_of: Indices, tops: Indices, layers: Sequence[FileLayer]
) -> list[Pen]:
    """A pen that draws all of one layer, and nothing else, is named by that layer and its colour."""
    named = list(pens)
    for index, pen in enumerate(pens):
        own = np.unique(tops[pen_of == index])
        if len(own) != 1 or own[0] == NONE or (pen_of[tops == own[0]] != index).any():
            continue
        layer = layers[own[0]]
        if layer.marked and not _DEFAULT_NAME.fullmatch(layer.label):
            says_colour = pen.name.lower() in layer.label.lower() or pen.name.startswith(layer.label)
            name = max(layer.label, pen.name, key=len) if says_colour else f"{layer.label} ({pen.name})"
            named[index] = pen._replace(name=name)
    return named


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
    label = layers[index].label
    if not label or label.isdecimal():
        return pen._replace(name=f"layer {label or index + 1}")
    twin = any(layer.label == label for layer in layers[:index])
    return pen._replace(name=f"{label} ({index + 1})" if twin else label)


def _number(layer: FileLayer) -> int | None:
    match = re.match(r"(?:layer )?(\d{1,6})", layer.label)  # robodraw's own files once had that word
    return int(match[1]) if match else None


def _top(layers: Sequence[FileLayer], index: int) -> int:
    return index if layers[index].parent == NONE else _top(layers, layers[index].parent)


def _with_sublayers(layers: Sequence[FileLayer], marked: list[bool]) -> Mask:
    marks = np.array([*marked, False])
    for index, layer in enumerate(layers):
        marks[index] |= marks[layer.parent]
    return marks

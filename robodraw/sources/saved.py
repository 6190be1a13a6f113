"""Strokes that are in order already: a `Drawing` from a script, or the JSON that `trace` writes."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import ValidationError

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.pens import Pen, named_pen, rgb
from robodraw.core.stored import Positive, Stored, explain
from robodraw.sources.colours import assign_pens
from robodraw.sources.layer import Layer
from robodraw.sources.source import Kind

OVERHANG = 0.01  # of the ink's size; a line along the frame's edge is still inside


class DrawingFile(Stored):
    format: Literal[1] = 1
    unit: Literal["px", "mm"] = "mm"
    size: tuple[Positive, Positive]
    pen_width: Positive | None = None
    strokes: list[list[tuple[float, float]]]
    pens: list[Pen] = []  # noqa: RUF012 (pydantic copies defaults)


def read_drawing(path: Path) -> Drawing:
    try:
        saved = DrawingFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8 text")
        raise RobodrawError(f"Cannot read {path}: {reason}; check the file.") from error
    except ValidationError as error:
        raise RobodrawError(
            f"{path} is not a drawing as `robodraw trace` writes it: {explain(error)}."
        ) from error
    return Drawing([np.array(stroke) for stroke in saved.strokes], saved.size, saved.unit, saved.pens)


class SavedDrawing:
    """A drawing in mm is a page, with a pixel a millimetre. One in pixels is laid out as a picture.

    A frame that does not hold its ink, as with coordinates around zero, is no guide to scaling it. The ink's
    own box is then what is `rescaled`.
    """

    kind: Kind = "vector"

    def __init__(self, drawing: Drawing, *, rescaled: bool = False) -> None:
        self._drawing = _checked(drawing)
        self.size = self.picture_size = self._drawing.size
        self.to_picture = np.eye(3)
        self.mm_per_pixel = 1.0 if drawing.unit == "mm" else None
        if self.mm_per_pixel:
            self._drawing = self._drawing.mapped(lambda mm: mm * (1, -1) + (-0.5, self.size[1] - 0.5))
        low, high = self._drawing.bounds
        if rescaled and max(*-low, *(high - self.size)) > OVERHANG * (high - low).max():
            self._drawing = self._drawing.mapped(lambda points: points - low - 0.5)
            width, height = np.maximum(high - low, (high - low).max() / 1000 or 1.0).tolist()
            self.size = width, height
            self.to_picture[:2, 2] = low + 0.5

    def layers(self, context: Context) -> list[Layer]:
        options, pens = context.options, self._drawing.pens
        if options.crop:
            raise RobodrawError("--crop is for pictures and SVG; leave it out for a ready drawing.")
        if options.pens:
            colours = {pen: rgb(pen) for pen in set(pens)}
            chosen, pen_of = assign_pens(np.array([colours[pen] for pen in pens], np.uint8), options.pens)
            pens = [chosen[index] for index in pen_of.tolist()]
        strokes: dict[Pen, list[Points]] = {}
        for pen, stroke in zip(pens, self._drawing.strokes, strict=True):
            strokes.setdefault(pen, []).append(stroke)
        ordered = options.method != "fast"
        return [
            Layer(pen, Drawing(own, self.size, "px", [pen] * len(own)), authored=True, ordered=ordered)
            for pen, own in strokes.items()
        ]


def _checked(drawing: Drawing) -> Drawing:
    """As the rest of robodraw expects it, from what a script may hand over: lists, tuples, pens by name."""
    if drawing.unit not in ("px", "mm"):
        raise RobodrawError(f"A drawing's unit cannot be {drawing.unit!r}; use 'mm' or 'px'.")
    if (size := _numbers([drawing.size])) is None or size.min() <= 0:
        raise RobodrawError(f"A drawing's size cannot be {drawing.size}; give its width and its height.")
    if not len(drawing.strokes):
        raise RobodrawError("The drawing has no strokes; add at least one.")
    strokes = []
    for index, stroke in enumerate(drawing.strokes):
        if (points := _numbers(stroke)) is None:
            raise RobodrawError(
                f"Stroke {index} is not a list of one or more points (x, y) of finite numbers; mend it."
            )
        strokes.append(points)
    for given in drawing.pens:
        if not isinstance(given, str) and not (
            isinstance(given, tuple) and [*map(type, given)] == [str, str]
        ):
            raise RobodrawError(
                f"A pen cannot be {given!r}; give a colour such as 'red', or a name and a colour."
            )
    pens = {pen: named_pen(pen) if isinstance(pen, str) else Pen(*pen) for pen in set(drawing.pens)}
    for pen in pens.values():
        rgb(pen)  # which refuses what is no colour, before it can reach a preview
    width, height = size[0].tolist()
    return replace(drawing, strokes=strokes, size=(width, height), pens=[pens[pen] for pen in drawing.pens])


def _numbers(rows: object) -> Points | None:
    try:
        points = np.asarray(rows).astype(np.float64, casting="same_kind", copy=False)
    except (ValueError, TypeError):
        return None
    return points if points.shape[1:] == (2,) and len(points) and np.isfinite(points).all() else None

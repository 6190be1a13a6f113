"""Text as a source: a `.txt` file or `--text`, written in a single-line font and broken into pages."""

import logging
import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Pen
from robodraw.core.errors import RobodrawError
from robodraw.core.units import MM_PER_PIXEL
from robodraw.sources.layer import Layer
from robodraw.sources.source import Kind
from robodraw.sources.text.paragraph import SetLine, TextBlock, paginate, stack, wrap
from robodraw.sources.text.typesetter import Typesetter
from robodraw.sources.text.writing import FontWriter

log = logging.getLogger(__name__)

MOST_CHARACTERS = 200_000  # about 100 sheets, and a week of the machine's time


@dataclass(frozen=True)
class TextPage:
    """Its frame is the block of its lines, in pixels of 1/96 inch."""

    drawing: Drawing
    kind: Kind = "vector"
    mm_per_pixel: float = MM_PER_PIXEL

    @property
    def size(self) -> tuple[float, float]:
        return self.drawing.size

    @property
    def picture_size(self) -> tuple[float, float]:
        return self.drawing.size

    @property
    def to_picture(self) -> NDArray[np.float64]:
        return np.eye(3)

    def layers(self, context: Context) -> list[Layer]:
        pens = context.options.pens
        pen = pens[0] if isinstance(pens, tuple) else Pen()
        return [Layer(pen, self.drawing, authored=True, ordered=True)]


def set_pages(
    text: str, room: tuple[float, float], align: float, typesetter: Typesetter, fixed_width: bool
) -> list[TextPage]:
    """The pages of a text in a column of `room` mm. With `--fit`, its lines stay whole and fill the room."""
    options = typesetter.options
    text = _normalised(text if typesetter.row is None else typesetter.row.fill(_normalised(text)))
    if len(text) > MOST_CHARACTERS:
        raise RobodrawError(f"The text has over {MOST_CHARACTERS:,} characters; split it into several files.")
    writer = typesetter.writer()
    writer.font.spell(text)  # which names all that is missing at once
    size, spacing = options.text_size or writer.font.size, options.line_spacing
    fit = options.fit or (not fixed_width and _is_sized_by_height(text, room, typesetter))
    width, height = (math.inf, math.inf) if fit else (room[0] / size, room[1] / size)
    pages = [
        page
        for part in text.split("\f")
        for page in paginate(wrap(part.strip("\n"), writer, width), height, spacing)
    ]
    if not pages:
        raise RobodrawError("The text is blank; give some words to write.")
    column = width if fixed_width and not fit else None
    blocks = [stack(page, spacing, align, column) for page in pages]
    if fit:
        size = min(float(np.divide(room, block.size).min()) for block in blocks)
    else:
        _require_room([line for page in pages for line in page], blocks, room, size)
    return [_page(block, size) for block in blocks]


def _is_sized_by_height(text: str, room: tuple[float, float], typesetter: Typesetter) -> bool:
    """`--height` alone makes a few words that tall, as it does a picture. For more, it ends their column."""
    options = typesetter.options
    if not options.height or options.width or options.text_size or not text.strip():
        return False
    lines = wrap(text.strip("\n"), FontWriter(typesetter.writer().font), math.inf)
    width, height = stack(lines, options.line_spacing, 0.0).size
    if width * room[1] / height > room[0]:
        log.info("The lines are too long to be as tall as --height; --text-size sets their size.")
        return False
    return True


def _normalised(text: str) -> str:
    """With one kind of line break. A form feed stays, and starts a new sheet."""
    return re.sub("\r\n?|[\v\x85\u2028\u2029]", "\n", text)


def _require_room(
    lines: list[SetLine], blocks: list[TextBlock], room: tuple[float, float], size: float
) -> None:
    widest, tallest = max(lines, key=lambda line: line.width), max(block.size[1] for block in blocks)
    largest = min(room[0] / widest.width, room[1] / tallest)
    if size > largest + 1e-6:
        what = (
            f'"{widest.text.strip()[:60]}" is wider' if widest.width * size > room[0] else "a line is taller"
        )
        raise RobodrawError(
            f"At this size {what} than the {room[0]:.0f} x {room[1]:.0f} mm that the text has; use a"
            f" --text-size of up to {math.floor(largest * 10) / 10:g}mm, or give it more room."
        )


def _page(block: TextBlock, size: float) -> TextPage:
    scale = size / MM_PER_PIXEL
    drawing = Drawing(block.strokes, (block.size[0] * scale, block.size[1] * scale), "px")
    return TextPage(drawing.mapped(lambda ems: ems * scale - 0.5))

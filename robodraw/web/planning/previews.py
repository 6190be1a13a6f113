"""The small pictures of a source: the whole of it, to crop, and a thumbnail of each style.

They are decoded pixels or our own strokes, so no file of a user's ever reaches a browser.
"""

import functools
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image

from robodraw.core import storage
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions, Style
from robodraw.core.render import render
from robodraw.pipeline import trace_source
from robodraw.sources.portrait.model import is_downloaded
from robodraw.vision.files import NotARaster, load
from robodraw.web.state import Point, PreviewsView, SourceType

DRAWING_STYLES = ("lines", "filled", "sketch", "flow")  # the others need a photograph's tones
PICTURE_SIDE = 1200  # px
THUMBNAIL_SIDE = 240  # px
THUMBNAIL_PEN = 1.0  # mm on A4: twice a usual pen, so that single lines still show, and a quarter of the work
LINE_WIDTH = 1.3  # px; about what that pen leaves on a thumbnail


class Previews:
    """Keeps those of the latest source, so that moving or sizing it makes none again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sizes: dict[str, Point | None] = {}  # by name; None where nothing could be made

    def make(
        self, source: Path, options: PlanOptions, source_type: SourceType | None
    ) -> Iterator[PreviewsView]:
        """Yields all that is ready, each time that there is more."""
        whole = PlanOptions(method="fast", page=options.page, fit=True)
        picture = _name(source, whole)
        part = replace(
            whole, crop=options.crop, pen_width=THUMBNAIL_PEN, portrait_model=options.portrait_model
        )
        styles = {style: replace(part, style=style) for style in get_args(Style) if style != "auto"}
        self._keep_only({picture, *(_name(source, styled) for styled in styles.values())})
        if picture not in self._sizes:
            self._sizes[picture] = self._whole(source, whole, picture)
        if (size := self._sizes[picture]) is None:
            yield PreviewsView()
            return
        # A thumbnail that was made before the picture was read another way stays on offer.
        offered = [
            style
            for style, styled in styles.items()
            if _suits(style, source_type) or style == options.style or _name(source, styled) in self._sizes
        ]
        has_model = options.portrait_model or is_downloaded()  # a thumbnail never starts a download
        awaited = [style for style in offered if styles[style].frames_sitters and not has_model]
        view = PreviewsView(picture=picture, picture_size=size, offered=offered, needs_download=awaited)
        for style in (style for style in offered if style not in awaited):
            if (name := _name(source, styles[style])) not in self._sizes:
                yield view
                self._sizes[name] = self._traced(source, styles[style], name, THUMBNAIL_SIDE, to_ink=True)
            view = view.model_copy(update={"styles": view.styles | {style: self._sizes[name] and name}})
        yield view

    def _whole(self, source: Path, options: PlanOptions, name: str) -> Point | None:
        try:
            loaded = load(source, PICTURE_SIDE**2, page=options.page)
        except NotARaster:
            return self._traced(source, options, name, PICTURE_SIDE, to_ink=False)
        except RobodrawError:
            return None
        image = Image.fromarray(loaded.pixels)
        image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
        self._save(image, name)
        return loaded.size

    def _traced(self, source: Path, options: PlanOptions, name: str, side: int, to_ink: bool) -> Point | None:
        try:
            drawing = trace_source(source, options, None)
        except RobodrawError:
            return None
        self._save(_rendered(drawing, side, to_ink), name)
        return drawing.size

    def _save(self, image: Image.Image, name: str) -> None:
        with storage.replacing(self._folder / name) as scratch:
            image.save(scratch, quality=85)

    def _keep_only(self, names: set[str]) -> None:
        for name in self._sizes.keys() - names:
            del self._sizes[name]
            (self._folder / name).unlink(missing_ok=True)


@functools.cache
def previews_in(folder: Path) -> Previews:
    return Previews(folder)


def _suits(style: str, source_type: SourceType | None) -> bool:
    return source_type != "vector" and (source_type != "drawing" or style in DRAWING_STYLES)


def _name(source: Path, options: PlanOptions) -> str:
    return f"{hashlib.sha256(ascii((source, options)).encode()).hexdigest()[:16]}.jpg"


def _rendered(drawing: Drawing, side: int, to_ink: bool) -> Image.Image:
    low, high = drawing.bounds if to_ink else np.array([(0, 0), drawing.size]) - 0.5
    scale = side / max(float((high - low).max()), 1e-6)
    width, height = np.maximum(np.ceil((high - low) * scale), 1).astype(int).tolist()
    strokes = drawing.mapped(lambda px: (px - low) * scale - 0.5).strokes
    darkness = render(strokes, (width, height), max(side / 600, LINE_WIDTH)).darkness
    return Image.fromarray((255 - 235 * darkness).astype(np.uint8))

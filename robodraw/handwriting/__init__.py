"""Fonts that need `dor` to find their strokes: a TTF or OTF font, and a person's hand from a photo."""

from pathlib import Path

from robodraw.core.options import PlanOptions
from robodraw.sources.text.font import Font


def trace_font(path: Path, face: int, options: PlanOptions) -> Font:
    from robodraw.handwriting.outlines import outline_font  # here, as it brings torch

    return outline_font(path, face, options)

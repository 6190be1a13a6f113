"""A page of a PDF as pixels, whether a scanner or a drawing program wrote it."""

import math
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from robodraw.core.errors import RobodrawError
from robodraw.vision.pages import page_index

PIXELS_A_POINT = 300 / 72  # a page counts as a picture of 300 dpi, for --crop and for traced strokes
MOST_PIXELS = 30e6  # that a page is rendered at
SHARPER = 2  # times the pixels that are enough, which is the middle of what other files are reduced to


def render_page(
    path: Path, page: str | None, enough: float, part: float
) -> tuple[Image.Image, tuple[int, int]]:
    """The page as a viewer shows it, annotations included, and its size. See `files.load` for the rest."""
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            document.init_forms()
            chosen = document[page_index(path, page, len(document))]
            width, height = (max(round(side * PIXELS_A_POINT), 1) for side in chosen.get_size())
            share = min(SHARPER * enough / min(width * height, part), MOST_PIXELS / (width * height), 1)
            image = chosen.render(PIXELS_A_POINT * math.sqrt(share)).to_pil().convert("RGB")
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise RobodrawError(f"{path} is locked with a password; save a copy without one.") from None
        raise RobodrawError(f"{path} is damaged or cut short; save or copy it again.") from error
    return image, (width, height)
